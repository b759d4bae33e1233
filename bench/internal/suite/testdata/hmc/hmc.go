package model

import (
	"github.com/aotc/aotc/frontend/aot"
	"github.com/aotc/aotc/frontend/random"
)

const (
	maxLeapfrogs = 32
	targetAccept = 0.9
)

// A density gives the logarithm of a probability density at a vector.
type density = func(q aot.Array) aot.Array

// A draw is where a move ended, and the chance with which it was accepted.
type draw struct{ q, accept aot.Array }

// move makes one Hamiltonian move from q. Step has a greatest length for each element,
// which is the same as having a diagonal mass matrix.
func move(key aot.Array, f density, q, step aot.Array) draw {
	type phase struct{ q, p, logDensity, grad aot.Array }
	energy := func(s phase) aot.Array { return s.p.Dot(s.p).Mul(0.5).Sub(s.logDensity) }
	keys := random.Split(key, 4)
	// Some steps are short, so that the chain gets out of the places where the density is narrow.
	step = step.Mul(random.Uniform(keys.At(3), aot.F64))
	half := step.Mul(0.5)

	from := phase{q: q, p: random.Normal(keys.At(0), aot.F64, q.Shape()...)}
	from.logDensity, from.grad = aot.ValueAndGrad(q, f)
	// A path of a fixed length might come back to its start every time.
	to := aot.For(random.Integers(keys.At(1), 1, maxLeapfrogs+1), from, func(_ aot.Array, s phase) phase {
		s.p = s.p.Add(half.Mul(s.grad))
		s.q = s.q.Add(step.Mul(s.p))
		s.logDensity, s.grad = aot.ValueAndGrad(s.q, f)
		s.p = s.p.Add(half.Mul(s.grad))
		return s
	})
	accept := aot.Minimum(energy(from).Sub(energy(to)).Exp(), 1)
	accept = aot.Where(accept.IsNaN(), 0, accept)
	return draw{aot.Where(random.Uniform(keys.At(2), aot.F64).Lt(accept), to.q, q), accept}
}

// tune makes n moves from q, and scales the step after each so that targetAccept of them
// come to be accepted. It returns the path, and the step at its end.
func tune(key aot.Array, f density, q, step aot.Array, n aot.Dim) (path, tuned aot.Array) {
	type state struct{ q, step aot.Array }
	last, path := aot.Scan(state{q, step}, key.Graph().Iota(aot.I64, n), func(s state, i aot.Array) (state, aot.Array) {
		d := move(random.Fold(key, i), f, s.q, s.step)
		gain := i.As(aot.F64).Add(1).Pow(-0.6)
		return state{d.q, s.step.Mul(d.accept.Sub(targetAccept).Mul(gain).Exp())}, d.q
	})
	return path, last.step
}

// chain warms up from q, and then returns draws. The first half of the warm-up finds the
// density's width along each axis, and the second half finds a step in proportion to that.
func chain(key aot.Array, f density, q aot.Array, warmup, draws aot.Dim) draw {
	keys, n := random.Split(key, 3), warmup.Div(2)
	path, _ := tune(keys.At(0), f, q, q.OnesLike().Mul(0.1), n)
	width := path.Slice(0, n.Div(2), n).Variance(0).Sqrt()
	path, step := tune(keys.At(1), f, path.At(n.Sub(1)), width.Mul(0.5), n)
	_, all := aot.Scan(path.At(n.Sub(1)), random.Split(keys.At(2), draws), func(q, key aot.Array) (aot.Array, draw) {
		d := move(key, f, q, step)
		return d.q, d
	})
	return all
}
