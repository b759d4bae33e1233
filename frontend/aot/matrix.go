package aot

import (
	"github.com/aotc/aotc/frontend/internal/advice"
	"github.com/aotc/aotc/ir"
)

// zeroed returns x where keep is true, and 0 or false elsewhere.
func (x Array) zeroed(keep Array) Array { return keep.picks(x, x.g.Zeros(x.DType())) }

// offDiagonal returns how far above the main diagonal each element is.
func (x Array) offDiagonal() Array { return x.needRank(2).positions(-1).Sub(x.positions(-2)) }

// Tril returns x with zeros above its k-th diagonal. The main diagonal is 0, and those
// above it are positive. The matrices are x's last two axes.
func (x Array) Tril(k Size) Array { return x.zeroed(x.offDiagonal().Le(k)) }

// Triu returns x with zeros below its k-th diagonal, counted as for [Array.Tril].
func (x Array) Triu(k Size) Array { return x.zeroed(x.offDiagonal().Ge(k)) }

// Diagonal returns the main diagonal of the matrices in x's last two axes. NumPy's
// default is the first two.
func (x Array) Diagonal() Array {
	g := x.needRank(2).g
	i := g.wrap(g.builder().Iota(x.Dim(-2).size().Min(x.Dim(-1).size())))
	return x.moveAxis(-1, 0).moveAxis(-1, 0).gather(i, i).moveAxis(0, -1)
}

// Diag returns the square matrix that has the vector x as its diagonal, or one for each
// vector along x's last axis. Unlike NumPy's diag it never extracts one: that is [Array.Diagonal].
func (x Array) Diag() Array {
	return x.needRank(1).Unsqueeze(-2).zeroed(x.g.Eye(Bool, x.Dim(-1)))
}

// Trace returns the sum of the main diagonal of the matrices in x's last two axes.
func (x Array) Trace() Array { return x.Diagonal().Sum(-1) }

// Outer returns the matrix of products x[i]*y[j]. The vectors lie along the last axis,
// and the other axes are broadcast, where NumPy's outer would flatten them.
func Outer(x, y Array) Array { return x.needRank(1).Unsqueeze(-1).Mul(y.needRank(1).Unsqueeze(-2)) }

// Cross returns the cross product of vectors along the last axis, whose size must be the
// constant 3. The other axes are broadcast.
func Cross(x, y Array) Array {
	part := func(v Array, i int) Array {
		if n, three := v.needRank(1).Dim(-1).size(), ir.Int(3); !n.Equal(three) {
			remedy := advice.Or("the vectors lie along the last axis: Transpose them there, or Pad those in a plane with a 0", advice.Rename(n, three))
			failSizes(n, three, remedy, "cannot take the cross product of %s and %s", x, y)
		}
		return v.Slice(-1, i%3, i%3+1)
	}
	return Concat(-1, ir.Map(ir.Range(0, 3), func(i int) Array {
		return part(x, i+1).Mul(part(y, i+2)).Sub(part(x, i+2).Mul(part(y, i+1)))
	})...)
}
