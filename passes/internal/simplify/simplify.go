// Package simplify shrinks a program without changing its results: it folds
// constants, shares equal ops, hoists invariants out of loops and drops what is
// unused. Floats keep their IEEE meaning, so x+0 and x*0 stay.
package simplify

import (
	"slices"

	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/passes/internal/tuning"
)

// Func returns f simplified.
func Func(f *ir.Func) *ir.Func {
	for round := 0; !f.Simple && round < tuning.SimplifyRounds; round++ {
		before := weight(f)
		f = Prune(rewrite(f))
		f.Simple = weight(f) == before
	}
	return f
}

func weight(f *ir.Func) (n int) {
	f.Body.Walk(func(op *ir.Op) { n += 1 + len(op.Args) + len(op.Results) })
	return n
}

func rewrite(f *ir.Func) *ir.Func {
	return Rebuild(f, func(b *ir.Builder, params []*ir.Value) []*ir.Value { return b.InlineWith(f.Body, params, control) })
}

// Rebuild is [ir.Func.Rebuild] with a builder that folds, shares and hoists each op as it is emitted.
func Rebuild(f *ir.Func, build func(b *ir.Builder, params []*ir.Value) []*ir.Value) *ir.Func {
	ops := 0
	f.Body.Walk(func(*ir.Op) { ops++ })
	s := simplifier{seen: make(map[key][]*ir.Op, ops)}
	return f.Rebuild(func(b *ir.Builder, params []*ir.Value) []*ir.Value {
		b.Rewrite = s.emit
		return build(b, params)
	})
}

// WithinLines only shares the equal ops of each position, and drops what is unused. So each op that is left is one that its line wrote.
func WithinLines(f *ir.Func) *ir.Func {
	s := simplifier{seen: map[key][]*ir.Op{}, withinLines: true}
	return Prune(f.Rebuild(func(b *ir.Builder, params []*ir.Value) []*ir.Value {
		b.Rewrite = s.share
		return b.Inline(f.Body, params)
	}))
}

type simplifier struct {
	seen        map[key][]*ir.Op
	withinLines bool
}

// A key narrows down the ops that may be equal.
type key struct {
	region *ir.Region
	kind   ir.Kind
	fn     ir.Fn
	args   [3]*ir.Value
	data   ir.Scalar
}

func (s *simplifier) emit(b *ir.Builder, op *ir.Op) []*ir.Value {
	if op.Kind == ir.Assert {
		if ok, known := op.Args[0].Uniform(); known && ok != 0 {
			return nil
		}
	}
	if op.Kind.Has(ir.OneArray) {
		if v := fold(b, op); v != nil {
			return []*ir.Value{v}
		}
	}
	return s.share(hoist(b, op), op)
}

// share appends op, unless its region has one that gives the same results.
func (s *simplifier) share(b *ir.Builder, op *ir.Op) []*ir.Value {
	if op.Contains(happensEachTime) {
		return b.Append(op)
	}
	k := key{region: b.Region, kind: op.Kind, fn: op.Fn}
	copy(k.args[:], op.Args)
	for _, x := range op.Data {
		k.data = 31*k.data + x
	}
	for _, old := range s.seen[k] {
		if (!s.withinLines || old.Pos.Value() == op.Pos.Value()) && same(old, op) {
			if old.Pos.Derivative && !op.Pos.Derivative { // the program needs it with or without the derivative
				old.Pos = op.Pos
			}
			return slices.Clone(old.Results)
		}
	}
	s.seen[k] = append(s.seen[k], op)
	return b.Append(op)
}

// happensEachTime reports whether op does something that an equal op before it cannot stand for.
func happensEachTime(op *ir.Op) bool {
	return op.Kind == ir.Callback || op.Kind == ir.Record || op.Prints()
}

// same reports whether two ops of one kind give the same results. A second check
// of one condition cannot fail, so its message does not matter.
func same(a, b *ir.Op) bool {
	return slices.Equal(a.Args, b.Args) && slices.EqualFunc(a.Results, b.Results, func(x, y *ir.Value) bool { return x.Equal(y.Type) }) &&
		slices.Equal(a.Axes, b.Axes) && a.Sizes.Equal(b.Sizes) && slices.Equal(a.Names, b.Names) && slices.Equal(a.Data, b.Data) &&
		a.Carries == b.Carries && (a.Index == b.Index || a.Kind == ir.Assert) && a.Reverse == b.Reverse && a.Ends == b.Ends &&
		a.Checkpoint == b.Checkpoint && a.Blocks == b.Blocks && a.Mapped == b.Mapped && a.Unfilled == b.Unfilled && a.Rules == b.Rules &&
		a.Transposable == b.Transposable && a.Refusal == b.Refusal &&
		a.Routine == b.Routine && a.Shortcut == b.Shortcut && a.Usage == b.Usage && (a.Callee == nil || a.Callee.Digest() == b.Callee.Digest()) &&
		slices.EqualFunc(a.Regions, b.Regions, sameRegion)
}

func sameRegion(a, b *ir.Region) bool { return len(a.Ops) == len(b.Ops) && a.String() == b.String() }

// hoist returns the builder that op belongs in. Work that is the same on every
// step leaves a loop, so that differentiation does not repeat it.
//
//	scan(h, xs; w) { e = exp w; mul h, e }  =>  e = exp w; scan(h, xs; e) { mul h, e }
//
// Ops that can fail or take unbounded time stay inside: the loop may run zero times.
func hoist(b *ir.Builder, op *ir.Op) *ir.Builder {
	if !hoistable(op) {
		return b
	}
	local := func(v *ir.Value) bool { return v.Owner == b.Region }
	for (b.Within.IsLoop() || branchInLoop(b) && indexes(op)) && !slices.ContainsFunc(op.Args, local) {
		b = b.Parent
	}
	return b
}

func hoistable(op *ir.Op) bool {
	return !op.Contains(ir.Is(ir.While, ir.Sized, ir.Assert, ir.Replay)) && !op.Contains(happensEachTime)
}

func branchInLoop(b *ir.Builder) bool {
	return b.Within == ir.Switch && (b.Parent.Within.IsLoop() || branchInLoop(b.Parent))
}

// indexes reports whether op reads one element, or may work out which. Such ops also
// leave a branch in a loop, so that a tape can hold the element and not its whole array.
func indexes(op *ir.Op) bool {
	return len(op.Results) == 1 && op.Results[0].Rank() == 0 &&
		(op.Kind == ir.Gather || op.Kind.Has(ir.Pointwise) && op.Results[0].DType.IsInt())
}
