package deriv

import (
	"slices"

	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/passes/internal/flow"
)

// A root is a point x at which g(x; w) = 0. By the implicit function theorem its
// tangent solves J dx = -(dg/dw) dw, where J = dg/dx. That solution is a Root too,
// of a linear equation, so derivatives of every order follow and none looks inside
// a solver.
type root struct {
	op       *ir.Op
	x        *ir.Value
	captures []*ir.Value
}

func newRoot(op *ir.Op, x *ir.Value, args []*ir.Value) root {
	if op.Regions[0].Contains(ir.Is(ir.Callback)) {
		panic(&ir.Error{
			Pos: op.Pos, Message: "cannot differentiate a solver whose objective has a Callback: the derivative would run it again",
			Remedy: "make the callback before the solver, or wrap the solver's result in aot.StopGradient",
		})
	}
	return root{op, x, args[1:]}
}

func (r root) args() []*ir.Value { return slices.Concat([]*ir.Value{r.x}, r.captures) }

func (r root) forward(b *ir.Builder, dw []*ir.Value) *ir.Value {
	_, dg := pushForward(b, r.op.Regions[0], r.args(), slices.Concat([]*ir.Value{nil}, dw))
	if dg[0] == nil {
		return nil
	}
	return r.solve(b, b.Apply(ir.Neg, dg[0]), false)
}

// backward returns the cotangent of each capture.
func (r root) backward(b *ir.Builder, active flow.Set, c cotangent) []cotangent {
	seed := cotangent{value: b.Apply(ir.Neg, r.solve(b, c.clean(b), true))}
	if c.partly() {
		seed.mask = b.Broadcast(c.reachedAlong(b, r.x.Shape, r.op.Axes), r.x.Shape, r.op.Axes)
		seed.dirty = true
	}
	g := r.op.Regions[0]
	moving := active.Indices(g.Params[1:])
	_, cts := pullBack(b, g, r.args(), ir.Map(moving, func(i int) int { return i + 1 }), []cotangent{seed})
	return flow.Spread(len(r.captures), moving, cts)
}

// solve returns the v for which J v = rhs, with J transposed if asked.
func (r root) solve(b *ir.Builder, rhs *ir.Value, transposed bool) (v *ir.Value) {
	asDerivative(b, func() { v = r.linearRoot(b, rhs, transposed) })
	return v
}

func (r root) linearRoot(b *ir.Builder, rhs *ir.Value, transposed bool) *ir.Value {
	t := r.x.Type
	residual := b.Body([]ir.Type{t}, func(b *ir.Builder, v []*ir.Value) []*ir.Value {
		return []*ir.Value{b.Apply(ir.Sub, r.times(b, v[0], transposed), rhs)}
	})
	solvers := slices.Clone(r.op.Regions[1:])
	if transposed {
		slices.Reverse(solvers)
	}
	v := b.Inline(solvers[0], []*ir.Value{r.x, rhs}, r.captures)
	solvers = ir.Map(solvers, func(solver *ir.Region) *ir.Region {
		return b.Body([]ir.Type{t, t}, func(b *ir.Builder, params []*ir.Value) []*ir.Value {
			return b.Inline(solver, []*ir.Value{r.x, params[1]}, r.captures)
		})
	})
	return b.Emit(r.op.Attrs, v, []ir.Type{t}, residual, solvers[0], solvers[1])[0]
}

func (r root) times(b *ir.Builder, v *ir.Value, transposed bool) *ir.Value {
	if transposed {
		_, cts := pullBack(b, r.op.Regions[0], r.args(), []int{0}, []cotangent{{value: v}})
		return cts[0].realValue(b, v.Type)
	}
	g, dg := pushForward(b, r.op.Regions[0], r.args(), []*ir.Value{v})
	return orZeros(b, dg, g)[0]
}
