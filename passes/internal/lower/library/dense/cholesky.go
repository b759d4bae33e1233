package dense

import (
	"math"

	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/passes/internal/lower/code"
	"github.com/aotc/aotc/passes/internal/lower/library/product"
	"github.com/aotc/aotc/passes/internal/tuning"
)

// Cholesky is the kernel for [ir.Cholesky].
func Cholesky(b code.Batch) {
	size := b.Dims(0)[0]
	n := b.Dim(size)
	smallOrLarge(b, 1, cube(size), n.AtMost(tuning.LaneSide), func() func(code.Item) {
		scales := takeVector(b, size, b.Lanes(b.DType().Bytes()))
		return func(item code.Item) { plainCholesky(item[1], item[0], scales, n) }
	}, func() func(code.Item) {
		scales, panel := takeVector(b, size, 1), takePanel(b, size)
		return func(item code.Item) {
			b.IfElse(n.AtMost(tuning.PlainSide),
				func() { plainCholesky(item[1], item[0], scales, n) },
				func() { vectorCholesky(item[1], item[0], scales, panel, n) })
		}
	})
}

func vectorCholesky(l, a, scales, panel code.Matrix, n code.Num) {
	w := n.Writer()
	if !a.Across.Is(1) {
		a = a.T()
	}
	extreme := w.Bool(true)
	if a.Across.Is(1) {
		extreme = hasExtremeDiagonal(a, n)
	}
	w.IfElse(fitsSquare(n).And(extreme.Not()), func() { squareCholesky(l, a, n) }, func() { blockedCholesky(l, a, scales, panel, n, extreme) })
}

// takePanel returns room for a leaf's columns, each as a padded row.
func takePanel(b code.Batch, n ir.Size) code.Matrix {
	return takeRows(b, n.Min(ir.Int(tuning.LeafColumns)), n)
}

func plainCholesky(l, a, scales code.Matrix, n code.Num) {
	w := n.Writer()
	w.Serial("plain Cholesky", &l, &a, &scales, &n).Body(func() {
		scaledLower(l, a, scales, n)
		w.For(w.Int(0), n, func(j code.Num) {
			rest := func(i code.Num) code.Num {
				sum := w.Var(l.At(i, j))
				w.For(w.Int(0), j, func(k code.Num) { sum.Set(sum.Get().LessProduct(l.At(j, k), l.At(i, k))) }).Short()
				return sum.Get()
			}
			root := PositiveRoot(rest(j))
			l.Set(j, j, root)
			divide := func(x code.Num) code.Num { return x.Div(root) }
			if l.Lanes > 1 { // dividing whole vectors would take longer than all else
				divide = root.Like(1).Div(root).Mul
			}
			w.For(j.Plus(1), n, func(i code.Num) {
				l.Set(i, j, divide(rest(i)))
				l.Set(j, i, root.Like(0))
			}).Short()
		})
		unscale(l, scales, n)
	})
}

// PositiveRoot is NaN for a pivot of 0 or infinity too, as the matrix is then not positive definite.
func PositiveRoot(pivot code.Num) code.Num {
	return IsPositive(pivot).Choose(pivot.Sqrt(), pivot.Like(math.NaN()))
}

// IsPositive reports whether x is above 0 and finite.
func IsPositive(x code.Num) code.Num { return x.Gt(x.Like(0)).And(x.Lt(x.Like(math.Inf(1)))) }

// scaledLower sets the lower triangle of l to that of a's symmetric part, with its rows and columns scaled for headroom.
func scaledLower(l, a, scales code.Matrix, n code.Num) {
	w, top := n.Writer(), n.Like(0)
	w.For(top, n, func(i code.Num) {
		own, _ := Headroom(a.At(i, i), 0.5)
		scales.Set(top, i, own)
		w.For(top, i.Plus(1), func(j code.Num) {
			scale := own.Mul(scales.At(top, j))
			l.Set(i, j, a.At(i, j).Mul(scale).Add(a.At(j, i).Mul(scale)).Scaled(0.5))
		})
	})
}

func unscale(l, scales code.Matrix, n code.Num) {
	w, top := n.Writer(), n.Like(0)
	w.For(top, n, func(i code.Num) {
		scale := scales.At(top, i)
		w.If(scale.Ne(scale.Like(1)).Fold(ir.Or), func() { w.For(top, i.Plus(1), func(j code.Num) { l.Set(i, j, l.At(i, j).Div(scale)) }) })
	})
}

// blockedCholesky takes the slow way in, with scaling, if a's diagonal is extreme or its rows are not dense.
func blockedCholesky(l, a, scales, panel code.Matrix, n, extreme code.Num) {
	w := n.Writer()
	w.Function("Cholesky", &l, &a, &scales, &panel, &n, code.Known(&extreme)).Body(func() {
		w.IfElse(extreme, func() { scaledLower(l, a, scales, n) }, func() { symmetricLower(l, a, n) })
		w.Blocks(n, tuning.LeafColumns, func(j, width code.Num) {
			loadRows(panel, l.From(j, j).T(), width, n.Sub(j))
			choleskyPanel(panel, width, n.Sub(j))
			storePanel(l, panel, j, width, n)
			u := UpdateAfter(j.Add(width), n)
			w.If(u.End.Lt(n), func() { u.lowerProduct(l, l, l, n) })
		})
		w.If(extreme, func() { unscale(l, scales, n) })
	})
}

// lowerProduct takes the product of x's columns that are done with the transpose of y's from the next columns of to.
func (u Update) lowerProduct(to, x, y code.Matrix, n code.Num) {
	product.Of(to.From(u.End, u.End), x.From(u.End, u.First), y.From(u.End, u.First).T(), n.Sub(u.End), u.Span(), u.Count).Lower().Subtract()
}

// symmetricLower is scaledLower with no scaling. It turns a few rows of aᵀ round at a time.
func symmetricLower(l, a code.Matrix, n code.Num) {
	w := n.Writer()
	w.Tasks(n, code.Work(n, n).Times(tuning.MoveCost), tuning.TransposeBlock, func(first, end code.Num) {
		w.Steps(first, end, tuning.TransposeBlock, func(top code.Num) {
			bottom := top.Plus(tuning.TransposeBlock).Min(end)
			code.Copy(l.Below(top), a.T().Below(top), bottom.Sub(top), bottom)
			w.For(top, bottom, func(i code.Num) {
				w.Vectors(bottom, lanesOf(l.Start), func(j code.Num, only code.Mask) {
					only.Store(l.Address(i, j), only.Load(l.Address(i, j)).Add(only.Load(a.Address(i, j))).Scaled(0.5))
				})
			})
		})
	})
}

// storePanel copies a leaf's columns back to l, from the diagonal down, and clears the rest of its rows.
func storePanel(l, panel code.Matrix, j, width, n code.Num) {
	end := j.Add(width)
	code.Copy(l.From(j, j), panel.T(), n.Sub(j), width)
	n.Writer().For(j, end, func(i code.Num) { code.Fill(l.Address(i, end), n.Sub(end), l.Start.Like(0)) })
}

// setColumn sets column j of a panel to 0 above the diagonal, to the given element on it, and below to what a function of the vector gives.
func setColumn(panel code.Matrix, j, length, diagonal code.Num, below func(v code.Num) code.Num) {
	eachVector(panel.Start, j.Like(0), length, func(v, index code.Num) {
		at := j.As(index.DType())
		panel.Row(j).Set(v, index.Gt(at).Choose(below(v), index.Eq(at).Choose(diagonal, diagonal.Like(0))))
	})
}

// lessEarlier takes from an element or a vector of column j the terms that the earlier columns of x and y give it.
func lessEarlier(start code.Num, x, y code.Matrix, j, row code.Num, lanes int) code.Num {
	w := j.Writer()
	sum := w.Var(start)
	w.For(w.Int(0), j, func(k code.Num) { sum.Set(sum.Get().LessProduct(y.At(k, j), x.Address(k, row).Load(lanes))) }).Short()
	return sum.Get()
}

func choleskyPanel(panel code.Matrix, width, length code.Num) {
	width.Writer().For(width.Like(0), width, func(j code.Num) {
		root := PositiveRoot(lessEarlier(panel.At(j, j), panel, panel, j, j, 1))
		setColumn(panel, j, length, root, func(v code.Num) code.Num {
			return lessEarlier(vectorAt(panel.Row(j), v), panel, panel, j, v, lanesOf(root)).Div(root)
		})
	})
}
