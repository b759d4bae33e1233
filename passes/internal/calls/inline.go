// Package calls decides which work is a function. Inline puts a callee's body in place of the calls that
// would cost more than they save, and Share makes a callee of the work that a program repeats.
package calls

import (
	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/passes/internal/lanes"
	"github.com/aotc/aotc/passes/internal/simplify"
	"github.com/aotc/aotc/passes/internal/tuning"
)

// A Policy says how much build time is worth spending to spare calls. Its numbers are weights.
type Policy struct {
	// Budget is what copying one callee to all its calls may add, and HotBudget the same where a call would cost more.
	Budget, HotBudget int
	// Shared is the least that is made a callee because it is repeated.
	Shared int
	// KeepPositions says that each repeat is a callee with its own positions, which [Separate] must then keep from the others.
	KeepPositions bool
}

// The policies.
var (
	Tuned = Policy{Budget: tuning.InlineBudget, HotBudget: tuning.HotInlineBudget, Shared: tuning.SharedWeight}
	// Eager keeps every call that it can and shares all that it can, so that small programs test them.
	Eager = Policy{Budget: -1, HotBudget: -1}
)

// Weight estimates the time that op itself takes to compile, where an addition takes 1.
func Weight(op *ir.Op) int {
	if op.Kind == ir.Elementwise && op.Fn.IsElementary() || ir.Is(ir.Reduce, ir.Dot, ir.AddDot, ir.Builtin)(op) || op.Kind.IsLoop() {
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
	verdicts := p.judge(f)
	if len(verdicts) == 0 {
		return f
	}
	var ruleIn func(s setting) ir.Rule
	ruleIn = func(s setting) ir.Rule {
		return func(b *ir.Builder, op *ir.Op, args []*ir.Value) []*ir.Value {
			switch {
			case op.Kind != ir.Call:
				return b.CopyWith(op, args, ruleIn(s.inside(op)))
			case verdicts[op.Callee.Digest()].inlines(s):
				return b.InlineCall(op, args, ruleIn(s))
			case op.Callee.Holds(ir.Call):
				return b.CopyCall(op, "inlined", args, ruleIn(setting{}))
			}
			return ir.Copy(b, op, args)
		}
	}
	return f.Transform(ruleIn(setting{}))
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
	var rule ir.Rule
	rule = func(b *ir.Builder, op *ir.Op, args []*ir.Value) []*ir.Value {
		if callsInLanes(op) {
			return ir.InlineCalls(b, op, args)
		}
		return b.CopyWith(op, args, rule)
	}
	return simplify.Func(f.Transform(rule))
}

func inLanes(op *ir.Op) bool {
	_, fits := lanes.Fit(op)
	return fits
}
