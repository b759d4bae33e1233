package dist

import (
	"github.com/aotc/aotc/frontend/aot"
	"github.com/aotc/aotc/frontend/internal/common"
)

// Positive maps free numbers to positive ones, by exp. The log-Jacobian has an element for each.
//
// A sampler or an optimiser moves the free numbers. To keep a density the same, add the log-Jacobian to its logarithm:
//
//	sigma, logJacobian := dist.Positive(free)
//	return dist.Exponential{Rate: 1}.LogProb(sigma).Add(logJacobian).Sum()
func Positive(free aot.Array) (x, logJacobian aot.Array) {
	common.NeedFloats("dist.Positive", free.DType())
	return free.Exp(), free
}

// PositiveInverse returns the free numbers that [Positive] maps to x. They are NaN for a negative x.
func PositiveInverse(x aot.Array) aot.Array {
	common.NeedFloats("dist.PositiveInverse", x.DType())
	return x.Log()
}

// bounds are those of a bounded map.
type bounds struct{ low, high, hasLow, hasHigh, valid aot.Array }

func boundsOf(name string, x field, low, high aot.Operand) bounds {
	s := specOf(name, x, optional("low", low, -inf), optional("high", high, inf))
	v := s.arrays(s.graph(), s.floatType())
	commonShape(v...) // so that an error names all three shapes
	return bounds{low: v[1], high: v[2], hasLow: v[1].Gt(-inf), hasHigh: v[2].Lt(inf), valid: v[1].Lt(v[2])}
}

// choose returns the result that suits the bounds that are finite.
func (b bounds) choose(both, onlyLow, onlyHigh, neither aot.Array) aot.Array {
	return onlyIf(b.valid, aot.Where(b.hasLow, aot.Where(b.hasHigh, both, onlyLow), aot.Where(b.hasHigh, onlyHigh, neither)))
}

// Bounded maps free numbers to ones between low and high, by a sigmoid. The log-Jacobian has an element for each.
//
// The bounds broadcast with free, and may depend on other parameters. One that is nil or infinite is no bound: x is then
// low+exp(free), high-exp(free), or free itself. Both results are NaN unless low < high.
func Bounded(free aot.Array, low, high aot.Operand) (x, logJacobian aot.Array) {
	b := boundsOf("Bounded", required("free", free), low, high)
	c, distance := chanceOfLogit(free), free.Exp()
	x = b.choose(between(b.low, b.high, c.p, c.q), b.low.Add(distance), b.high.Sub(distance), free)
	return x, b.choose(c.logP.Add(c.logQ).Add(logWidth(b.low, b.high)), free, free, free.ZerosLike())
}

// BoundedInverse returns the free numbers that [Bounded] maps to x. They are infinite at a bound, and NaN beyond.
func BoundedInverse(x aot.Array, low, high aot.Operand) aot.Array {
	b := boundsOf("BoundedInverse", required("x", x), low, high)
	above, below := x.Sub(b.low).Log(), b.high.Sub(x).Log()
	return b.choose(above.Sub(below), above, below, x)
}

func needFloatVectors(owner, name string, x aot.Array) {
	common.NeedFloats("dist."+owner, x.DType())
	needVectors(owner, name, x)
}

// isFirst reports which places along x's last axis are the first.
func isFirst(x aot.Array) aot.Array { return x.Graph().Iota(aot.I64, x.Dim(-1)).Eq(0) }

// Ordered maps free vectors, along the last axis, to ascending ones. The first element is kept, and the exp of
// each other is the step up to it. The log-Jacobian has an element for each vector.
func Ordered(free aot.Array) (x, logJacobian aot.Array) {
	needFloatVectors("Ordered", "free", free)
	first := isFirst(free)
	return aot.Where(first, free, free.Exp()).CumSum(-1), aot.Where(first, 0, free).Sum(-1)
}

// OrderedInverse returns the free vectors that [Ordered] maps to x. They have a NaN where x descends.
func OrderedInverse(x aot.Array) aot.Array {
	needFloatVectors("OrderedInverse", "x", x)
	before := x.Pad(-1, 1, 0).Slice(-1, 0, x.Dim(-1))
	return aot.Where(isFirst(x), x, x.Sub(before).Log())
}

// Simplex maps free vectors of n elements, along the last axis, to positive ones of n+1 that add up to 1. Zeros give equal shares.
// The log-Jacobian is that of the first n shares, which is what [Dirichlet] needs, and has an element for each vector.
//
// Each free number decides what part of the remainder its share takes. So those of a Dirichlet vector are independent.
func Simplex(free aot.Array) (x, logJacobian aot.Array) {
	needFloatVectors("Simplex", "free", free)
	part := chanceOfLogit(free.Sub(logSharesAfter(free)))
	logX := part.logP.Pad(-1, 0, 1).Add(part.logQ.CumSum(-1).Pad(-1, 1, 0))
	return logX.Exp(), logX.Sum(-1)
}

// SimplexInverse returns the free vectors that [Simplex] maps to x, or to the multiple of it that adds up to 1.
// They have a NaN if x has a negative element.
func SimplexInverse(x aot.Array) aot.Array {
	needFloatVectors("SimplexInverse", "x", x)
	n := x.Dim(-1)
	x = onlyIf(x.Ge(0), x)
	shares, after := x.Slice(-1, 0, n.Sub(1)), x.Slice(-1, 1, n).Reverse(-1).CumSum(-1).Reverse(-1)
	return shares.Log().Sub(after.Log()).Add(logSharesAfter(shares))
}

// logSharesAfter returns the logarithm of how many shares come after that of each free number.
func logSharesAfter(free aot.Array) aot.Array {
	return aot.Sub(free.Dim(-1), free.Graph().Iota(free.DType(), free.Dim(-1))).Log()
}
