package linalg

import (
	"math"

	"github.com/aotc/aotc/frontend/aot"
	"github.com/aotc/aotc/frontend/internal/common"
)

// Expm returns the exponential of a square matrix. If any element is NaN or infinite, all of the result is NaN.
// So it is where rounding has left no digit, as in a rotation by 1e20 radians.
//
// It takes a Padé approximant of exp(t a), where t is a power of two that makes t a small, and squares
// that until t is 1. So its time grows with the logarithm of a's norm. Its derivatives are those of these steps.
func Expm(a aot.Array) aot.Array {
	needSquare("Expm", a)
	return aot.Call(a, exponential)
}

func exponential(a aot.Array) aot.Array {
	finite := common.Finite(a)
	e := evolve(aot.Where(finite, a, 0))
	unknown := a.Sum().Mul(math.NaN()).Exp() // whose derivatives are NaN too, at every order
	return aot.Where(finite.And(e.doublings.Lt(hopeless(a))), e.rate.Add(e.ones.Diag()), unknown)
}

// hopeless is how many doublings bring a unit of rounding to 1/4.
func hopeless(a aot.Array) float64 { return -math.Log2(common.Epsilon(a)) - 2 }

// evolve returns the evolution of a finite matrix at t = 1.
func evolve(a aot.Array) evolution {
	fixed := aot.StopGradient(a)
	squarings := squaringsFor(fixed)
	t := aot.Pow(2, squarings.Neg())
	eigenvalues := fixed.Diagonal() // if it is triangular
	isTriangular := fixed.Tril(-1).Eq(0).All().Or(fixed.Triu(1).Eq(0).All())
	atRisk := squarings.Ge(hopeless(a)) // otherwise the doublings are not worth counting

	first := evolution{t, eigenvalues.OnesLike(), padeRate(a, t), t.ZerosLike()}
	return aot.For(squarings.As(aot.I64), first, func(_ aot.Array, e evolution) evolution {
		e = e.dropDecayedOnes().squared()
		e.doublings = e.doublings.Add(aot.Cond(atRisk, e.mixes, t.ZerosLike))
		return e.shifted(e.ones, aot.Cond(isTriangular, func() aot.Array { return e.diagonalError(eigenvalues) }, eigenvalues.ZerosLike))
	})
}

// padeReach is the largest 1-norm that the approximant is given. Within it, the first term of the error, and
// of its first two derivatives, is below 5 units of rounding. The denominator's diagonal also dominates its columns, so Solve
// exchanges no rows, and zeros that the structure of a implies stay exact.
const padeReach = 0.75

// padeDegree is the least odd degree that has that reach. A higher one would need as many products, counting
// the squarings that it saves, and would round worse. It does not depend on the norm, so a Vmap has no branch for it.
func padeDegree(a aot.Array) int { return int(common.ByPrecision(a, 5, 7)) }

// squaringsFor returns how often a must be halved to come within padeReach, as a float.
func squaringsFor(a aot.Array) aot.Array {
	const room = 32 // halvings that keep the sum of a column from overflowing
	norm := common.Largest(a.Abs().Mul(math.Ldexp(1, -room)).Sum(0))
	return aot.Maximum(norm.Log().Mul(math.Log2E).Add(room-math.Log2(padeReach)).Ceil(), 0)
}

// padeRate returns (exp(t a) - I)/t. With b = t a, the approximant is (even + b odd)/(even - b odd),
// where even and odd are polynomials in b². So the rate is 2 a odd/(even - b odd), and has no cancellation.
// Most of that is a itself, so only the rest is solved for, whose rounding errors are smaller.
func padeRate(a, t aot.Array) aot.Array {
	degree := padeDegree(a)
	coefficients := []float64{1}
	for k := range degree {
		coefficients = append(coefficients, coefficients[k]*float64(degree-k)/float64((2*degree-k)*(k+1)))
	}
	b := a.Mul(t)
	square := b.Dot(b)
	power, even, odd := square, a.ZerosLike(), a.ZerosLike() // without their first terms, which are I and I/2
	for k := 2; k < degree; k += 2 {
		if k > 2 {
			power = power.Dot(square)
		}
		even, odd = even.Add(power.Mul(coefficients[k])), odd.Add(power.Mul(coefficients[k+1]))
	}
	excess := even.Sub(b.Mul(0.5).Add(b.Dot(odd))) // of the denominator over I
	return a.Add(Solve(identity(a).Add(excess), a.Dot(odd.Mul(2).Sub(excess))))
}

// An evolution is exp(t a), held as Diag(ones) + t rate, where each of ones is 1 or 0.
//
// One huge element of a makes t tiny, and exp(t a) itself would then round the others away against the 1s of its
// diagonal, or let them underflow. That is called overscaling. In this form they keep all their digits.
type evolution struct {
	t, ones, rate aot.Array
	doublings     aot.Array // how many squarings have doubled its rounding errors
}

// squared returns the evolution at 2t.
func (e evolution) squared() evolution {
	linear := e.rate.Mul(e.ones.Unsqueeze(1).Add(e.ones).Mul(0.5))
	e.t, e.rate = e.t.Mul(2), linear.Add(e.rate.Mul(e.t.Mul(0.5)).Dot(e.rate))
	return e
}

// shifted returns e with other ones, and with a vector added to the diagonal of its rate.
func (e evolution) shifted(ones, shift aot.Array) evolution {
	e.ones, e.rate = ones, e.rate.Add(shift.Diag())
	return e
}

// dropDecayedOnes holds an element of the diagonal as itself once it is below 1/2, where a difference from 1
// would start to lose its digits. That waits until 1/t is in range, which is for a few steps at most.
func (e evolution) dropDecayedOnes() evolution {
	inRange := e.t.Ge(common.ByPrecision(e.t, 0x1p-126, 0x1p-1022))
	decayed := e.ones.Eq(1).And(e.rate.Diagonal().Mul(e.t).Lt(-0.5)).And(inRange)
	return e.shifted(aot.Where(decayed, 0, e.ones), aot.Where(decayed, aot.Div(1, e.t), 0))
}

// diagonalError returns what the diagonal of the rate lacks, for a triangular matrix with the given diagonal.
// Adding that at each step keeps the squarings from doubling its rounding errors. It has no derivative.
func (e evolution) diagonalError(eigenvalues aot.Array) aot.Array {
	z := eigenvalues.Mul(e.t)
	miss := aot.Where(e.ones.Eq(1), z.Expm1(), z.Exp()).Div(e.t).Sub(aot.StopGradient(e.rate).Diagonal())
	return aot.Where(miss.Abs().Lt(math.Inf(1)), miss, 0)
}

// mixes is 1 if some coordinates feed each other, and otherwise 0. That is when a squaring doubles the errors:
// it does not in what is triangular, has decayed, or is still near the identity.
func (e evolution) mixes() aot.Array {
	const faint = 0x1p-11 // a rotation's coupling, the square of its sine, is above this except near whole half turns
	x := aot.StopGradient(e.rate).Mul(e.t)
	coupled := x.Mul(x.Transpose()).Abs().Triu(1).Sum().Gt(faint)
	returned := e.ones.Eq(0).And(x.Diagonal().Abs().Gt(0.5)).Any() // as at those half turns: only others can have fed it
	return coupled.Or(returned).As(x.DType())
}
