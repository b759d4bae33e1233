package linalg

import (
	"math"

	"github.com/aotc/aotc/frontend/aot"
	"github.com/aotc/aotc/frontend/internal/common"
	"github.com/aotc/aotc/ir"
)

// Eigh and SVD are defined by Jacobi's method, which rotates pairs of rows until the matrix is diagonal. It takes more
// arithmetic than the kernels do, but each of its steps works on the whole matrix at once.

// maxSweeps is far more than the ten or so that a matrix takes, as the error is squared in each of the last few.
const maxSweeps = 60

// A rotation turns each row with its partner, or leaves it alone if that is itself.
type rotation struct{ partner, c, s aot.Array }

// partners returns a pairing of n rows. The rounds 0 to n-1 have each pair once.
func partners(rows, round aot.Array) aot.Array {
	n := rows.Dim(0)
	return round.Add(n).Sub(indices(rows, 0)).Rem(n)
}

// diagonalising returns the least rotation that makes each pair's symmetric 2×2 matrix diagonal, and whether any is needed.
// An element beside the diagonal is negligible if it is within some roundings of its neighbours, or is below the floor.
func diagonalising(partner, diagonal, beside, roundings, floor aot.Array) (_ rotation, needed aot.Array) {
	own, other := indices(partner, 0), diagonal.At(partner)
	beside = beside.At(aot.Minimum(own, partner)) // the same for both, whatever the rounding
	least := aot.Maximum(diagonal.Abs().Sqrt().Mul(other.Abs().Sqrt()).Mul(roundings.Mul(common.Epsilon(beside))), floor)
	turns := own.Ne(partner).And(beside.Abs().Gt(least))
	half := diagonal.Sub(other).Mul(0.5)
	radius := aot.Stack(0, half, beside).Norm(0)
	ahead := half.Gt(0).Or(half.Eq(0).And(own.Lt(partner)))
	tangent := aot.Where(turns, beside.Div(half.Add(aot.Where(ahead, radius, radius.Neg()))), 0)
	c := aot.Div(1, tangent.Square().Add(1).Sqrt())
	return rotation{partner, c, tangent.Mul(c)}, turns.Any()
}

func (r rotation) apply(rows aot.Array) aot.Array {
	return rows.Mul(r.c.Unsqueeze(1)).Add(rows.At(r.partner).Mul(r.s.Unsqueeze(1)))
}

// A jacobi is a matrix that is being rotated, and the product of the rotations.
type jacobi struct{ matrix, turned, busy, sweeps aot.Array }

// converge sweeps through all the pairs of a's rows until step finds nothing to do. Busy is then false.
func converge(a aot.Array, step func(j jacobi, partner aot.Array) (matrix aot.Array, _ rotation, needed aot.Array)) jacobi {
	g := a.Graph()
	first := jacobi{a, identity(a), g.Ones(aot.Bool), g.Zeros(aot.I64)}
	return aot.While(first, func(j jacobi) aot.Array { return j.busy.And(j.sweeps.Lt(maxSweeps)) }, func(j jacobi) jacobi {
		j.busy, j.sweeps = g.Zeros(aot.Bool), j.sweeps.Add(1)
		return aot.For(a.Dim(0), j, func(round aot.Array, j jacobi) jacobi {
			matrix, r, needed := step(j, partners(a, round))
			return jacobi{matrix, r.apply(j.turned), j.busy.Or(needed), j.sweeps}
		})
	})
}

// floor returns the size below which an element of a matrix near 1 is left alone. At first small values are
// given their own digits. If that has not ended soon, it is their rounding errors that are being chased.
func (j jacobi) floor(late float64) aot.Array {
	const patience = 20
	return aot.Where(j.sweeps.Gt(patience), late, j.matrix.Graph().Full(j.matrix.DType(), common.ByPrecision(j.matrix, 0x1p-100, 0x1p-900)))
}

// normalised returns a divided by the power of two that is nearest its largest element, and that exponent.
func normalised(a aot.Array) (scaled, shift aot.Array) {
	shift = finiteOrZero(exponent(common.Largest(a)))
	return ldexp(a, shift.Neg()), shift
}

// unlessFailed returns results, or NaN for them all if a is not finite or the iteration has not converged.
func (j jacobi) unlessFailed(a aot.Array, results ...aot.Array) []aot.Array {
	return ir.Map(results, func(x aot.Array) aot.Array { return aot.Where(common.Finite(a).And(j.busy.Not()), x, math.NaN()) })
}

func defineEigh(params []aot.Array) []aot.Array {
	a, shift := normalised(params[0])
	last := converge(a, func(j jacobi, partner aot.Array) (aot.Array, rotation, aot.Array) {
		own := indices(a, 0)
		r, needed := diagonalising(partner, j.matrix.Diagonal(), j.matrix.At(own, partner), shift.OnesLike(), j.floor(common.Epsilon(a)))
		// What a rotation leaves of the element that it was made for is only rounding.
		removed := partner.Unsqueeze(1).Eq(own).And(r.s.Ne(0))
		return aot.Where(removed, 0, symmetric(r.apply(r.apply(j.matrix).Transpose()))), r, needed
	})
	return last.unlessFailed(a, ldexp(last.matrix.Diagonal(), shift), last.turned)
}

// defineSVD rotates the shorter side's vectors until they are orthogonal. Their lengths are then the values.
func defineSVD(params []aot.Array) []aot.Array {
	a, shift := normalised(params[0])
	g, m, n := a.Graph(), a.Dim(0), a.Dim(1)
	short, long := g.Iota(aot.I64, common.Extreme(g, ir.Size.Min, m, n)), common.Extreme(g, ir.Size.Max, m, n)
	tall, along := g.Full(aot.I64, m).Ge(n), g.Iota(aot.I64, long)
	// A definition has no checks, so an index that is out of range gives 0.
	vectors := aot.Where(tall, a.At(along, short.Unsqueeze(1)), a.At(short.Unsqueeze(1), along))
	last := converge(vectors, func(j jacobi, partner aot.Array) (aot.Array, rotation, aot.Array) {
		const roundings = 4 // that a sum of products of unit vectors is off by
		squares, products := j.matrix.Square().Sum(1), j.matrix.Mul(j.matrix.At(partner)).Sum(1)
		r, needed := diagonalising(partner, squares, products, g.Full(a.DType(), roundings), j.floor(math.Pow(common.Epsilon(a), 2)))
		return r.apply(j.matrix), r, needed
	})
	// Dividing by the lengths would not do for those that are 0, or are only rounding.
	values := last.matrix.Norm(1)
	order := values.Neg().ArgSort(0)
	qr := householder(last.matrix.At(order).Transpose())
	longSide, shortSide := qr[0].Mul(aot.Where(qr[1].Diagonal().Lt(0), -1, values.OnesLike())).Transpose(), last.turned.At(order)
	either := func(first aot.Array, length aot.Dim) aot.Array {
		i, j := short.Unsqueeze(1), g.Iota(aot.I64, length)
		return aot.Where(first, longSide.At(i, j), shortSide.At(i, j))
	}
	return last.unlessFailed(a, ldexp(values.At(order), shift), either(tall, m), either(tall.Not(), n))
}
