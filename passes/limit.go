package passes

import (
	"fmt"
	"math"

	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/passes/internal/calls"
	"github.com/aotc/aotc/passes/internal/tuning"
)

// This file holds a program to its MaxOps as it is expanded. Each level of derivatives
// can multiply its size, so a short trace may have no end.

// slack is how many times its limit a program may be before it is simplified.
const slack = 4

// A limit bounds the ops of a program. Both its numbers are 0 if there is none.
type limit struct{ stated, allowed int }

// limitOf returns the limit for expanding f. A solver's checks, the error control of an adaptive solve's
// derivatives, the sweeps of a sparse one, a checkpoint's two forms and a Print each copy the user's function, which the user cannot help.
func limitOf(f *ir.Func) limit {
	const copies = 5 // the most that was measured is 3.6, for LeastSquares around an adaptive solve
	if f.Body.Contains(func(op *ir.Op) bool {
		return ir.Is(ir.Root, ir.Adaptive, ir.Reach)(op) || op.Checkpoint || op.Prints()
	}) {
		return limit{f.MaxOps, min(f.MaxOps, math.MaxInt/copies) * copies}
	}
	return limit{f.MaxOps, f.MaxOps}
}

func one(*ir.Op) int { return 1 }

// walk visits f's ops, and those of each callee once.
func walk(f *ir.Func, visit func(*ir.Op)) {
	for _, g := range f.WithCallees() {
		g.Body.Walk(visit)
	}
}

func (l limit) exceeds(f *ir.Func, weigh func(*ir.Op) int) bool {
	total := 0
	walk(f, func(op *ir.Op) { total += weigh(op) })
	return l.allowed > 0 && total > l.allowed
}

// refuse blames the line that most of f comes from, by the chain that most of that does.
func (l limit) refuse(f *ir.Func) {
	var worst ir.Pos
	lines, chains, busiest := map[ir.Pos]int{}, map[ir.Pos]int{}, map[ir.Pos]ir.Pos{}
	walk(f, func(op *ir.Op) {
		line := ir.Pos{File: op.Pos.File, Line: op.Pos.Line}
		if lines[line] += calls.Weight(op); lines[line] > lines[worst] {
			worst = line
		}
		if chains[op.Pos] += calls.Weight(op); chains[op.Pos] > chains[busiest[line]] {
			busiest[line] = op.Pos
		}
	})
	panic(&ir.Error{
		Pos: busiest[worst],
		Message: fmt.Sprintf("the program has more than %d ops once derivatives are expanded, counting %d for each elementary function, reduction, product and loop",
			l.stated, tuning.HeavyOp),
		Remedy: "use aot.For in place of a Go loop, nest fewer derivatives, or raise ops under [limits] in aotc.toml",
	})
}

// limited returns f, if it is within its limit.
func (l limit) limited(f *ir.Func, weigh func(*ir.Op) int) *ir.Func {
	if l.exceeds(f, weigh) {
		l.refuse(f)
	}
	return f
}

// checkWeight checks a program that is fully expanded. It simplifies it only if it must.
func (l limit) checkWeight(f *ir.Func, simplify func(*ir.Func) *ir.Func) *ir.Func {
	if l.exceeds(f, calls.Weight) {
		return l.limited(simplify(f), calls.Weight)
	}
	return f
}

// grow is f.Transform, and gives up as soon as the result is far too large.
func (l limit) grow(f *ir.Func, rule ir.Rule) *ir.Func {
	return f.Rebuild(func(b *ir.Builder, params []*ir.Value) []*ir.Value {
		ops := 0
		b.Rewrite = func(b *ir.Builder, op *ir.Op) []*ir.Value {
			if ops++; l.allowed > 0 && ops/slack > l.allowed {
				l.refuse(f)
			}
			return b.Append(op)
		}
		return b.InlineWith(f.Body, params, rule)
	})
}
