// Package calls decides which work is a function. Inline puts a callee's body in place of the calls that
// would cost more than they save, and Share makes a callee of the work that a program repeats.
package calls

import (
	"slices"

	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/passes/internal/lanes"
	"github.com/aotc/aotc/passes/internal/simplify"
	"github.com/aotc/aotc/passes/internal/tuning"
)

// A Policy says how much build time is worth spending to spare calls. Its numbers are weights.
type Policy struct {
	// Budget is what copying one callee to all its calls may add, and LoopBudget the same for one that a loop calls.
	Budget, LoopBudget int
	// Shared is the least that is made a callee because it is repeated.
	Shared int
}

// The policies.
var (
	Tuned = Policy{tuning.InlineBudget, tuning.LoopInlineBudget, tuning.SharedWeight}
	// Eager keeps every call that it can and shares all that it can, so that small programs test them.
	Eager = Policy{-1, -1, 0}
)

// Weight estimates the time that op itself takes to compile, where an addition takes 1.
func Weight(op *ir.Op) int {
	if op.Kind == ir.Elementwise && op.Fn.IsElementary() || op.Kind == ir.Reduce || op.Kind == ir.Dot || op.Kind.IsLoop() {
		return tuning.HeavyOp
	}
	return 1
}

func weightOf(r *ir.Region) (total int) {
	r.Walk(func(op *ir.Op) { total += Weight(op) })
	return total
}

// Inline replaces the calls of each callee that is small, is called from one place, or touches only a part of a
// large array. Nothing is fused, tiled or updated in place across a call. It returns f itself if it changes nothing.
//
//	y = call {exp x}, a; z = add y, b  =>  y = exp a; z = add y, b
func (p Policy) Inline(f *ir.Func) *ir.Func {
	chosen := p.worthInlining(f)
	if len(chosen) == 0 {
		return f
	}
	var rule ir.Rule
	rule = func(b *ir.Builder, op *ir.Op, args []*ir.Value) []*ir.Value {
		switch {
		case op.Kind == ir.Call && chosen[op.Callee.Digest()]:
			return b.InlineWith(b.CalleeBody(op), args, rule)
		case op.Kind == ir.Call && op.Callee.Holds(ir.Call):
			return b.CopyCall(op, "inlined", args, rule)
		}
		return b.CopyWith(op, args, rule)
	}
	return f.Transform(rule)
}

// InlineAll replaces every call, for a machine that has none.
func InlineAll(f *ir.Func) *ir.Func {
	if len(f.Callees()) == 0 {
		return f
	}
	return f.Transform(ir.InlineCalls)
}

// InlineIntoLanes replaces the calls in each map whose steps will run in the lanes of a vector. A lane can make no call.
func InlineIntoLanes(f *ir.Func) *ir.Func {
	callsInLanes := func(op *ir.Op) bool { return inLanes(op) && op.Contains(ir.Is(ir.Call)) }
	if len(f.Callees()) == 0 || !f.Body.Contains(callsInLanes) {
		return f
	}
	return simplify.Func(f.Transform(InlineWithin(callsInLanes)))
}

func inLanes(op *ir.Op) bool {
	_, fits := lanes.Fit(op)
	return fits
}

// InlineWithin returns the rule that replaces every call within the chosen ops.
func InlineWithin(chosen func(*ir.Op) bool) ir.Rule {
	var outside ir.Rule
	outside = func(b *ir.Builder, op *ir.Op, args []*ir.Value) []*ir.Value {
		if chosen(op) {
			return ir.InlineCalls(b, op, args)
		}
		return b.CopyWith(op, args, outside)
	}
	return outside
}

// worthInlining decides for the innermost callees first, so that each is weighed with what has been copied into it.
func (p Policy) worthInlining(f *ir.Func) map[ir.Digest]bool {
	sites, inLoop := map[ir.Digest]int{}, map[ir.Digest]bool{}
	var count func(r *ir.Region, repeated bool)
	count = func(r *ir.Region, repeated bool) {
		for _, op := range r.Ops {
			if op.Kind == ir.Call {
				d := op.Callee.Digest()
				sites[d], inLoop[d] = sites[d]+1, inLoop[d] || repeated
			}
			for _, inner := range op.Regions {
				count(inner, repeated || op.Kind.IsLoop())
			}
		}
	}
	count(f.Body, false)
	for _, c := range slices.Backward(f.Callees()) { // callers first
		count(c.Body, inLoop[c.Digest()])
	}
	chosen, weights := map[ir.Digest]bool{}, map[ir.Digest]int{}
	for _, c := range f.Callees() {
		weight := weightOf(c.Body)
		c.Body.Walk(func(op *ir.Op) {
			if op.Kind == ir.Call && chosen[op.Callee.Digest()] {
				weight += weights[op.Callee.Digest()]
			}
		})
		weights[c.Digest()] = weight
		budget := p.Budget
		if inLoop[c.Digest()] {
			budget = p.LoopBudget
		}
		if added := (sites[c.Digest()] - 1) * weight; added <= budget || touchesPart(c) {
			chosen[c.Digest()] = true
		}
	}
	return chosen
}
