// Package simplify shrinks a program without changing its results: it folds
// constants, shares equal ops, hoists invariants out of loops and drops what is
// unused. Floats keep their IEEE meaning, so x+0 and x*0 stay.
package simplify

import (
	"fmt"
	"slices"
	"strings"

	"github.com/aotc/aotc/ir"
)

// maxRounds bounds the work. A round that prunes a loop can expose more to the next.
const maxRounds = 6

// Func returns f simplified.
func Func(f *ir.Func) *ir.Func {
	for range maxRounds {
		before := weight(f)
		if f = Prune(rewrite(f)); weight(f) == before {
			break
		}
	}
	return f
}

func weight(f *ir.Func) (n int) {
	f.Body.Walk(func(op *ir.Op) { n += 1 + len(op.Args) + len(op.Results) })
	return n
}

func rewrite(f *ir.Func) *ir.Func {
	s := simplifier{seen: map[key][]*ir.Op{}, numbers: map[*ir.Value]int{}}
	return f.Rebuild(func(b *ir.Builder, params []*ir.Value) []*ir.Value {
		b.Rewrite = s.emit
		return b.InlineWith(f.Body, params, control)
	})
}

type simplifier struct {
	seen    map[key][]*ir.Op
	numbers map[*ir.Value]int
}

type key struct {
	region *ir.Region
	op     string
}

func (s *simplifier) emit(b *ir.Builder, op *ir.Op) []*ir.Value {
	if op.Kind == ir.Assert {
		if ok, known := op.Args[0].Uniform(); known && ok != 0 {
			return nil
		}
	}
	if op.Kind < ir.Scan {
		if v := fold(b, op); v != nil {
			return []*ir.Value{v}
		}
	}
	b = hoist(b, op)
	if op.Contains(ir.Is(ir.Callback, ir.Record)) {
		return b.Append(op)
	}
	k := key{b.Region, s.describe(op)}
	for _, old := range s.seen[k] {
		if slices.EqualFunc(old.Regions, op.Regions, sameRegion) {
			return slices.Clone(old.Results)
		}
	}
	s.seen[k] = append(s.seen[k], op)
	return b.Append(op)
}

func sameRegion(a, b *ir.Region) bool { return len(a.Ops) == len(b.Ops) && a.String() == b.String() }

// describe returns text that is equal for ops that, if their regions are equal, give the same results.
func (s *simplifier) describe(op *ir.Op) string {
	var text strings.Builder
	attrs := op.Attrs
	if op.Kind == ir.Assert {
		attrs.Index = 0 // a second check of one condition cannot fail
	}
	fmt.Fprint(&text, attrs, op.Data, ir.Types(op.Results))
	for _, v := range op.Args {
		if s.numbers[v] == 0 {
			s.numbers[v] = len(s.numbers) + 1
		}
		fmt.Fprint(&text, " ", s.numbers[v])
	}
	return text.String()
}

// hoist returns the builder that op belongs in. Work that is the same on every
// step leaves a loop, so that differentiation does not repeat it.
//
//	scan(h, xs; w) { e = exp w; mul h, e }  =>  e = exp w; scan(h, xs; e) { mul h, e }
//
// Ops that can fail or take unbounded time stay inside: the loop may run zero times.
func hoist(b *ir.Builder, op *ir.Op) *ir.Builder {
	if op.Contains(ir.Is(ir.While, ir.Sized, ir.Assert, ir.Callback, ir.Record, ir.Replay)) {
		return b
	}
	local := func(v *ir.Value) bool { return v.Owner == b.Region }
	for (b.Within.IsLoop() || branchInLoop(b) && indexes(op)) && !slices.ContainsFunc(op.Args, local) {
		b = b.Parent
	}
	return b
}

func branchInLoop(b *ir.Builder) bool {
	return b.Within == ir.Switch && (b.Parent.Within.IsLoop() || branchInLoop(b.Parent))
}

// indexes reports whether op reads one element, or may work out which. Such ops also
// leave a branch in a loop, so that a tape can hold the element and not its whole array.
func indexes(op *ir.Op) bool {
	return len(op.Results) == 1 && op.Results[0].Rank() == 0 &&
		(op.Kind == ir.Gather || op.Kind <= ir.Elementwise && op.Results[0].DType.IsInt())
}
