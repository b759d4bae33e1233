package passes

import (
	"fmt"
	"math"

	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/passes/internal/simplify"
)

// This file holds a program to its MaxOps as it is expanded. Each level of derivatives
// can multiply its size, so a short trace may have no end.

const (
	// slack is how many times its limit a program may be before it is simplified.
	slack = 4
	// heavy is the weight of an op that becomes a long formula or a kernel of its own. LLVM
	// takes far longer over one than over an addition; docs/limits.md has figures.
	heavy = 20
)

// withAllowance returns f with the limit that its expansion is held to. A solver's checks, the error control of an
// adaptive solve's derivatives and a checkpoint's two forms each copy the user's function, which the user cannot help.
func withAllowance(f *ir.Func) *ir.Func {
	const copies = 5 // measured: 3.6 for LeastSquares around an adaptive solve, which is the most
	if !f.Body.Contains(func(op *ir.Op) bool { return op.Kind == ir.Root || op.Kind == ir.Adaptive || op.Checkpoint }) {
		return f
	}
	allowed := *f
	allowed.MaxOps = min(f.MaxOps, math.MaxInt/copies) * copies
	return &allowed
}

func one(*ir.Op) int { return 1 }

func weight(op *ir.Op) int {
	if op.Kind == ir.Elementwise && op.Fn.IsElementary() || op.Kind == ir.Reduce || op.Kind == ir.Dot || op.Kind.IsLoop() {
		return heavy
	}
	return 1
}

func exceeds(f *ir.Func, weigh func(*ir.Op) int) bool {
	total := 0
	f.Body.Walk(func(op *ir.Op) { total += weigh(op) })
	return f.MaxOps > 0 && total > f.MaxOps
}

// refuse blames the line that most of f comes from.
func refuse(f *ir.Func) {
	var worst ir.Pos
	lines := map[ir.Pos]int{}
	f.Body.Walk(func(op *ir.Op) {
		if lines[op.Pos] += weight(op); lines[op.Pos] > lines[worst] {
			worst = op.Pos
		}
	})
	panic(&ir.Error{
		Pos: worst,
		Message: fmt.Sprintf("the program has more than %d ops once derivatives are expanded, counting %d for each elementary function, reduction, product and loop",
			f.MaxOps, heavy),
		Remedy: "use aot.For in place of a Go loop, nest fewer derivatives, or raise ops under [limits] in aotc.toml",
	})
}

// limited returns f, if it is within its limit.
func limited(f *ir.Func, weigh func(*ir.Op) int) *ir.Func {
	if exceeds(f, weigh) {
		refuse(f)
	}
	return f
}

// checkWeight checks a program that is fully expanded. It simplifies it only if it must.
func checkWeight(f *ir.Func) {
	if exceeds(f, weight) {
		limited(simplify.Func(f), weight)
	}
}

// grow is f.Transform, and gives up as soon as the result is far too large.
func grow(f *ir.Func, rule ir.Rule) *ir.Func {
	return f.Rebuild(func(b *ir.Builder, params []*ir.Value) []*ir.Value {
		ops := 0
		b.Rewrite = func(b *ir.Builder, op *ir.Op) []*ir.Value {
			if ops++; f.MaxOps > 0 && ops/slack > f.MaxOps {
				refuse(f)
			}
			return b.Append(op)
		}
		return b.InlineWith(f.Body, params, rule)
	})
}
