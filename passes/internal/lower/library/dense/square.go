package dense

import (
	"math"

	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/passes/internal/lower/code"
	"github.com/aotc/aotc/passes/internal/tuning"
)

// A matrix that is no wider than a leaf has so little work that its time goes in waiting: for roots, for sums across lanes,
// and for loads that follow narrower stores. These forms of Cholesky's kernels treat each row as one vector, and have none of those in their steps.

// A square is room on the stack for such a matrix. Its rows are only read and written whole, or read an element at a time.
type square struct {
	code.Matrix
	n code.Num
}

// fitsSquare reports whether a matrix of side n can be one.
func fitsSquare(n code.Num) code.Num {
	return n.AtMost(tuning.LeafColumns).And(n.Writer().Bool(n.Writer().HasVectors()))
}

func newSquare(t ir.DType, n code.Num) square {
	w := n.Writer()
	return square{code.Rows(w.Stack(t, tuning.LeafColumns*tuning.LeafColumns), w.Int(tuning.LeafColumns)), n}
}

func (s square) row(i code.Num) code.Num { return s.Row(i).Load(tuning.LeafColumns) }

// used returns the mask of a row's elements.
func (s square) used() code.Mask { return s.n.Writer().First(s.n, tuning.LeafColumns) }

// around returns, in each lane, one of three numbers: that for the columns before j, for j, or for those after it.
func (s square) around(j, before, at, after code.Num) code.Num {
	t := indexType(s.Start)
	column := j.Writer().Count(t, tuning.LeafColumns)
	return column.Lt(j.As(t)).Choose(before, column.Eq(j.As(t)).Choose(at, after))
}

// with returns a row whose element j is x.
func (s square) with(row, j, x code.Num) code.Num { return s.around(j, row, x, row) }

// squareCholesky factorises a, whose rows are dense and whose diagonal has headroom. It finds l √D from the factors of l D lᵀ,
// so all the roots are taken at once, at the end. Only the upper triangle is computed. Each step copies its row to the column below the diagonal.
func squareCholesky(l, a code.Matrix, n code.Num) {
	w := n.Writer()
	w.Serial("Cholesky of a square", &l, &a, &n).Body(func() {
		s, top, zero := newSquare(l.DType(), n), w.Int(0), l.Start.Like(0)
		used := s.used()
		code.Copy(s.Matrix, a.T(), n, n)
		w.For(top, n, func(i code.Num) { s.Row(i).Store(used.Load(s.Row(i)).Add(used.Load(a.Row(i))).Scaled(0.5)) }).Short()
		pivots := w.Var(zero.Like(1).Splat(tuning.LeafColumns))
		w.For(top, n, func(j code.Num) {
			pivot := s.At(j, j)
			pivots.Set(s.with(pivots.Get(), j, pivot))
			ratios := s.row(j).Div(pivot)
			w.For(j.Plus(1), n, func(i code.Num) {
				row, shared := s.row(i), s.At(j, i)
				s.Row(i).Store(s.around(j, row, shared, row.LessProduct(shared, ratios)))
			}).Short()
		})
		roots := rootsOfPivots(s, pivots.Get())
		w.For(top, n, func(i code.Num) { used.Store(l.Row(i), s.around(i, s.row(i).Div(roots), roots, zero)) }).Short()
	})
}

// rootsOfPivots is NaN from the first pivot that is not positive, as the later ones were made from it.
func rootsOfPivots(s square, pivots code.Num) code.Num {
	column := s.n.Writer().Count(indexType(s.Start), tuning.LeafColumns)
	firstBad := IsPositive(pivots).Choose(column.Like(tuning.LeafColumns), column).Fold(ir.Min)
	return column.Lt(firstBad).Choose(pivots.Sqrt(), pivots.Like(math.NaN()))
}

// squareCotangent turns the cotangent of the factor l into that of the matrix. That is the lower triangle, with its diagonal halved, of the
// symmetric g for which g l has the lower triangle of dl. Column j of that equation gives row j of g from the rows below it.
func squareCotangent(da, l, dl code.Matrix, n code.Num) {
	w := n.Writer()
	w.Serial("Cholesky's cotangent of a square", &da, &l, &dl, &n).Body(func() {
		g, top, zero := newSquare(l.DType(), n), w.Int(0), l.Start.Like(0)
		used := g.used()
		code.Copy(g.Matrix, dl.T(), n, n)
		known := w.Var(zero.Splat(tuning.LeafColumns)) // the terms of the next column's equations that the rows below it give
		w.Down(top, n, func(j code.Num) {
			inverse, next := zero.Like(1).Div(l.At(j, j)), j.Plus(-1).Max(top)
			rest := w.Var(g.At(j, j))
			row := g.around(j, zero, zero, used.Load(g.Row(j)).Sub(known.Get()).Mul(inverse))
			g.Row(j).Store(row)
			known.Set(zero.Splat(tuning.LeafColumns))
			w.For(j.Plus(1), n, func(k code.Num) {
				shared := g.At(j, k)
				below := g.with(g.row(k), j, shared)
				g.Row(k).Store(below)
				rest.Set(rest.Get().LessProduct(l.At(k, j), shared))
				known.AddProduct(l.At(k, next), below)
			}).Short()
			row = g.with(row, j, rest.Get().Mul(inverse))
			g.Row(j).Store(row)
			known.AddProduct(l.At(j, next), row)
		})
		w.For(top, n, func(i code.Num) { used.Store(da.Row(i), g.around(i, g.row(i), g.row(i).Scaled(0.5), zero)) }).Short()
	})
}
