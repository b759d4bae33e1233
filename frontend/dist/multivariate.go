package dist

import (
	"slices"

	"github.com/aotc/aotc/frontend/aot"
	"github.com/aotc/aotc/frontend/internal/common"
	"github.com/aotc/aotc/frontend/linalg"
	"github.com/aotc/aotc/frontend/random"
	"github.com/aotc/aotc/ir"
)

// MultivariateNormal is the Gaussian distribution of vectors along the last axis. Set exactly one of Covariance and Cholesky,
// which have a matrix in their last two axes. Any axes before those broadcast.
type MultivariateNormal struct {
	Mean       aot.Operand // a vector, or one number for all elements; nil means 0
	Covariance aot.Operand // positive definite. Its symmetric part is used
	Cholesky   aot.Operand // the l for which l lᵀ is the covariance, with a positive diagonal. Only its lower triangle is read
}

func (d MultivariateNormal) spec() spec {
	const name = "MultivariateNormal"
	return specOf(name, optional("Mean", d.Mean, 0), oneOf(name, required("Covariance", d.Covariance), required("Cholesky", d.Cholesky)))
}

// factor checks the fields' shapes. It returns the Cholesky factors, their diagonals, and which of them are valid.
func (d MultivariateNormal) factor(mean, matrix aot.Array) (l, diagonal, valid aot.Array) {
	s := d.spec()
	name := s.fields[1].name
	if matrix.Rank() < 2 || matrix.Dim(-1) != matrix.Dim(-2) {
		common.Refuse("for independent elements use dist.Normal, or make a diagonal matrix with Diag",
			"dist.%s: %s needs a square matrix in its last two axes, not %s", s.name, name, matrix)
	}
	if mean.Rank() > 0 {
		needSameLength(s.name, "Mean", mean, name, matrix)
	}
	l = eachMatrix(matrix, func(a aot.Array) aot.Array {
		if d.Covariance != nil {
			return linalg.Cholesky(a)
		}
		return a.Tril(0)
	})
	diagonal = eachMatrix(l, aot.Array.Diagonal)
	return l, diagonal, diagonal.Gt(0).All(-1).And(l.Abs().Lt(inf).All(-2, -1))
}

func eachMatrix(a aot.Array, f func(aot.Array) aot.Array) aot.Array {
	if a.Rank() == 2 {
		return f(a)
	}
	return aot.Vmap(a, func(a aot.Array) aot.Array { return eachMatrix(a, f) })
}

// byMatrix applies f to each matrix of l and all the vectors of x that it broadcasts to, as columns. No matrix is repeated.
// The leading axes of x include those of l.
func byMatrix(l, x aot.Array, f func(l, columns aot.Array) aot.Array) aot.Array {
	if l.Rank() == 2 {
		vectors := places(x.Graph(), batchOf(x)).Reshape(-1).Dim(0)
		return f(l, x.Reshape(vectors, x.Dim(-1)).Transpose()).Transpose().Reshape(x.Shape()...)
	}
	if isOne(l.Dim(0)) {
		return byMatrix(l.Squeeze(0), x, f)
	}
	axis := x.Rank() + 1 - l.Rank()
	toFront := slices.Concat([]int{axis}, ir.Range(0, axis), ir.Range(axis+1, x.Rank()))
	back := slices.Concat(ir.Range(1, axis+1), []int{0}, ir.Range(axis+1, x.Rank()))
	return aot.Vmap([2]aot.Array{l, x.Transpose(toFront...)}, func(v [2]aot.Array) aot.Array { return byMatrix(v[0], v[1], f) }).Transpose(back...)
}

// LogProb returns the logarithm of the density at each vector of x.
func (d MultivariateNormal) LogProb(x aot.Operand) aot.Array {
	s := d.spec().at(required("x", x))
	v := s.arrays(s.graph(), s.floatType())
	l, diagonal, valid := d.factor(v[1], v[2])
	needSameLength(s.name, "x", v[0], s.fields[2].name, v[2])
	distance := v[0].Sub(v[1]).BroadcastTo(commonShape(v[0], v[1], diagonal)...)
	valid = valid.And(isNumber(distance).All(-1))
	// An infinite element would meet a zero of the factor, or another infinity, and make a NaN.
	infinite := distance.IsInf()
	z := byMatrix(l, aot.Where(infinite, 0, distance), linalg.SolveLower)
	inside := z.Mul(-0.5).Mul(z).Sum(-1).Sub(diagonal.Log().Add(logRootTwoPi).Sum(-1))
	return onlyIf(valid, aot.Where(infinite.Any(-1).And(valid), -inf, inside))
}

// Sample returns vectors of a float type. The shape does not include their axis.
func (d MultivariateNormal) Sample(key aot.Array, dtype aot.DType, shape ...aot.Size) aot.Array {
	spec := d.spec()
	v := spec.arrays(key.Graph(), spec.floatType())
	mean := v[0]
	l, diagonal, valid := d.factor(mean, v[1])
	valid = valid.And(mean.BroadcastTo(commonShape(mean, diagonal)...).Abs().Lt(inf).All(-1))
	s := spec.sampler(dtype, shape, valid).needFloats()
	z := random.Normal(key, l.DType(), append(s.shape, l.Dim(-1))...)
	return onlyIf(valid.Unsqueeze(-1), byMatrix(l, z, aot.Array.Dot).Add(mean)).As(dtype)
}
