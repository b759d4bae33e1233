package deriv

import (
	"slices"

	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/passes/internal/flow"
	"github.com/aotc/aotc/passes/internal/tuning"
)

// A sum of no terms reaches nothing. This file has the conditions on sizes that say so.

// positive returns whether n is more than 0.
func positive(b *ir.Builder, n ir.Size) *ir.Value { return b.Apply(ir.Lt, b.Int(0), b.DimValue(n)) }

// testedSize undoes positive.
func testedSize(p *ir.Value) (n ir.Size, ok bool) {
	if op := p.Op; op != nil && op.Fn == ir.Lt && op.Args[1].From(ir.DimValue) != nil {
		zero, constant := op.Args[0].Uniform()
		return op.Args[1].Op.Sizes[0], constant && zero == 0
	}
	return ir.Size{}, false
}

// combined applies And, Or or Max to two values, leaving out one that is nil or that repeats the other.
func combined(b *ir.Builder, fn ir.Fn, p, q *ir.Value) *ir.Value {
	switch {
	case p == nil:
		return q
	case q == nil, p == q:
		return p
	}
	m, pTests := testedSize(p)
	if n, qTests := testedSize(q); pTests && qTests && m.Equal(n) {
		return p
	}
	return b.Apply(fn, p, q)
}

// onSizes reports whether the condition p only tests axes for being empty.
func onSizes(p *ir.Value) bool {
	seen := flow.Set{}
	for work := []*ir.Value{p}; len(work) > 0; work = work[1:] {
		p := work[0]
		if _, tests := testedSize(p); tests || seen[p] {
			continue
		}
		if seen[p] = true; p.From(ir.Elementwise) == nil || p.Op.Fn != ir.And && p.Op.Fn != ir.Or {
			return false
		}
		work = append(work, p.Op.Args...)
	}
	return true
}

// positiveUnlessEmpty reports whether n is known to be positive if an array of the given shape has any elements.
func positiveUnlessEmpty(n ir.Size, shape ir.Shape) bool {
	if ir.Int(1).AtMost(n) {
		return true
	}
	return slices.ContainsFunc(shape, func(axis ir.Size) bool {
		// As 4h is positive if h is, so h is if 4h is.
		terms := axis.Terms()
		return axis.AtMost(n) || len(terms) == 1 && terms[0].Coef > 0 && axis.AtMost(n.Mul(ir.Int(terms[0].Coef)))
	})
}

// holdsUnlessEmpty reports whether the condition p, which may be nil, says nothing of an array
// of the given shape, because the array is empty wherever p is false.
func holdsUnlessEmpty(p *ir.Value, shape ir.Shape) bool {
	var holds func(p *ir.Value, depth int) bool
	holds = func(p *ir.Value, depth int) bool {
		n, tests := testedSize(p)
		switch op := p.Op; {
		case tests:
			return positiveUnlessEmpty(n, shape)
		case op == nil || depth == 0:
			return false
		case op.Fn == ir.And && op.Kind == ir.Elementwise:
			return holds(op.Args[0], depth-1) && holds(op.Args[1], depth-1)
		case op.Fn == ir.Or && op.Kind == ir.Elementwise:
			return holds(op.Args[0], depth-1) || holds(op.Args[1], depth-1)
		}
		return false
	}
	return p != nil && holds(p, tuning.SearchDepth)
}
