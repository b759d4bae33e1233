package interior

import (
	"math"

	"github.com/aotc/aotc/frontend/aot"
	"github.com/aotc/aotc/frontend/internal/common"
)

// fullAccuracy is about the least fraction of a right-hand side that rounding lets a solve leave.
const fullAccuracy = 1e-13

// A solution is an approximate one of a linear system, with its weighted residual.
type solution struct{ v, residual aot.Array }

// solve undoes what factor did to the matrix, by iterative refinement, until the residual is down to a fraction of b.
// It returns the fraction that is left too. If the matrix is singular and the system has solutions, it finds one of them.
func (s system) solve(a factored, b aot.Array, fraction float64) (v, left aot.Array) {
	type problem struct {
		a           factored
		b, fraction aot.Array
	}
	type state struct {
		solution
		size, before aot.Array
	}
	// A round that leaves more than this much of the residual is a sign that some directions need acceleration.
	const slow = 0.1
	g := b.Graph()
	found := aot.Call(problem{a, b, g.Const(fraction)}, func(p problem) [2]aot.Array {
		first := solution{p.b.ZerosLike(), p.b.Mul(p.a.weights)}
		whole := common.Largest(first.residual)
		goal := whole.Mul(p.fraction)
		last := aot.While(state{first, whole, g.Const(math.Inf(1))}, func(r state) aot.Array {
			return r.size.Gt(goal).And(r.size.Lt(r.before.Mul(slow)))
		}, func(r state) state {
			c := s.correct(p.a, r.residual)
			next := solution{r.v.Add(c.v), r.residual.Sub(c.removes)}
			return state{next, common.Largest(next.residual), r.size}
		})
		best := aot.Cond(last.size.Gt(goal), func() solution { return s.accelerate(p.a, last.solution, goal) }, func() solution { return last.solution })
		return [2]aot.Array{best.v, aot.Where(whole.Eq(0), 0, common.Largest(best.residual).Div(whole))}
	})
	return found[0], found[1]
}

// A correction is a change to a solution, and what that removes from its residual.
type correction struct{ v, removes aot.Array }

// correct returns the correction that the factors give for a residual.
func (s system) correct(a factored, residual aot.Array) correction {
	return aot.Call(residual, func(residual aot.Array) correction {
		v := s.plan.Solve(a.factors, residual.Div(a.weights))
		return correction{v, s.times(a.entries, v).Add(a.diagonal.Mul(v)).Mul(a.weights)}
	})
}

// accelerate goes on refining by the generalised conjugate residual method, which takes the best combination of its corrections.
// It needs about one round for each direction in which the true matrix is much smaller than what factor added to it.
func (s system) accelerate(a factored, from solution, goal aot.Array) solution {
	const mostRounds = 10
	// A correction that removes less than this much of a residual is mostly rounding: the matrix is singular.
	const least = 1e-7
	type state struct {
		solution
		past      correction // what they remove is orthonormal
		count, on aot.Array
	}
	g := goal.Graph()
	none := g.Zeros(aot.F64, mostRounds, from.v.Dim(0))
	return aot.While(state{from, correction{none, none}, g.Zeros(aot.I64), g.Ones(aot.Bool)}, func(r state) aot.Array { return r.on }, func(r state) state {
		c := aot.For(r.count, s.correct(a, r.residual), func(i aot.Array, c correction) correction {
			shared := c.removes.Mul(r.past.removes.At(i)).Sum()
			return correction{c.v.Sub(r.past.v.At(i).Mul(shared)), c.removes.Sub(r.past.removes.At(i).Mul(shared))}
		})
		size := length(c.removes)
		c = correction{c.v.Div(size), c.removes.Div(size)}
		// A negative share is the sign of a negative curvature that factor has hidden. To follow it would be to go uphill.
		// One that is almost 0 would only lead to the same correction again.
		share := c.removes.Mul(r.residual).Sum()
		useful := share.Gt(length(r.residual).Mul(1e-3)).And(size.Gt(share.Mul(least)))
		next := common.Choose(useful, solution{r.v.Add(c.v.Mul(share)), r.residual.Sub(c.removes.Mul(share))}, r.solution)
		past := correction{r.past.v.Set(c.v, r.count), r.past.removes.Set(c.removes, r.count)}
		return state{next, past, r.count.Add(1), useful.And(common.Largest(next.residual).Gt(goal))}
	}, aot.MaxSteps(mostRounds)).solution
}
