package dense

import (
	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/passes/internal/lower/code"
	"github.com/aotc/aotc/passes/internal/lower/library/product"
	"github.com/aotc/aotc/passes/internal/tuning"
)

// The derivatives of Cholesky's factor follow the factorisation step by step, forward or backward.
// So each takes about twice its work, where the formula with triangular solves takes twelve times.

// CholeskyTangent is the kernel for [ir.CholeskyTangent].
func CholeskyTangent(b code.Batch) {
	eachSlope(b, func(s slope) {
		code.SharedCopy(s.change, s.given, s.n, s.n)
		b.Blocks(s.n, tuning.LeafColumns, func(j, width code.Num) {
			s.leaf(j, width, s.tangentPanel)
			u := UpdateAfter(j.Add(width), s.n)
			b.If(u.End.Lt(s.n), func() {
				u.lowerProduct(s.change, s.change, s.l, s.n)
				u.lowerProduct(s.change, s.l, s.change, s.n)
			})
		})
	})
}

// CholeskyCotangent is the kernel for [ir.CholeskyCotangent].
func CholeskyCotangent(b code.Batch) {
	eachSlope(b, func(s slope) {
		b.IfElse(fitsSquare(s.n), func() { squareCotangent(s.change, s.l, s.given, s.n) }, s.blockedCotangent)
	})
}

func (s slope) blockedCotangent() {
	w := s.n.Writer()
	code.SharedCopy(s.change, s.given, s.n, s.n)
	w.BlocksDown(s.n, tuning.LeafColumns, func(j, width code.Num) {
		u := UpdateAfter(j.Add(width), s.n)
		w.If(u.End.Lt(s.n), func() {
			updated, done, rows := s.change.From(u.End, u.End), s.change.From(u.End, u.First), s.n.Sub(u.End)
			product.Of(done, updated, s.l.From(u.End, u.First), rows, u.Count, u.Span()).Subtract()
			product.Of(done, updated.T(), s.l.From(u.End, u.First), u.Count, rows, u.Span()).Subtract()
		})
		s.leaf(j, width, s.cotangentPanel)
	})
}

// A slope turns a change of the matrix into one of the factor l, or the other way. It works on a copy of the one that is given.
type slope struct {
	l, given, change code.Matrix
	// These hold a leaf of each.
	panel, changes code.Matrix
	n              code.Num
}

func eachSlope(b code.Batch, body func(slope)) {
	size := b.Dims(0)[0]
	b.Each(cube(size), func() func(code.Item) {
		s := slope{panel: takePanel(b, size), changes: takePanel(b, size), n: b.Dim(size)}
		return func(item code.Item) {
			s.l, s.given, s.change = item[0], item[1], item[2]
			body(s)
		}
	})
}

func (s slope) leaf(j, width code.Num, body func(width, length code.Num)) {
	loadRows(s.panel, s.l.From(j, j).T(), width, s.n.Sub(j))
	loadRows(s.changes, s.change.From(j, j).T(), width, s.n.Sub(j))
	body(width, s.n.Sub(j))
	storePanel(s.change, s.changes, j, width, s.n)
}

func (s slope) tangentPanel(width, length code.Num) {
	width.Writer().For(width.Like(0), width, func(j code.Num) {
		rest := func(row code.Num, lanes int) code.Num {
			own := s.changes.Address(j, row).Load(lanes)
			return lessEarlier(lessEarlier(own, s.changes, s.panel, j, row, lanes), s.panel, s.changes, j, row, lanes)
		}
		root := s.panel.At(j, j)
		rise := rest(j, 1).Div(root.Times(2))
		setColumn(s.changes, j, length, rise, func(v code.Num) code.Num {
			return rest(v, lanesOf(root)).LessProduct(rise, vectorAt(s.panel.Row(j), v)).Div(root)
		})
	})
}

func (s slope) cotangentPanel(width, length code.Num) {
	w := width.Writer()
	w.Down(w.Int(0), width, func(j code.Num) {
		root, column := s.panel.At(j, j), s.changes.Row(j)
		direct := column.At(j)
		setColumn(s.changes, j, length, root.Like(0), func(v code.Num) code.Num { return vectorAt(column, v).Div(root) })
		column.Set(j, direct.Sub(dot(column, s.panel.Row(j), j, length)).Div(root.Times(2)))
		w.For(w.Int(0), j, func(k code.Num) {
			earlier, factor := s.changes.Row(k), s.panel.At(k, j)
			eachVector(column, j, length, func(v, _ code.Num) { earlier.Set(v, vectorAt(earlier, v).LessProduct(factor, vectorAt(column, v))) })
			earlier.Set(j, earlier.At(j).Sub(dot(column, s.panel.Row(k), j, length)))
		})
	})
}

// dot multiplies the vectors of two padded rows that hold from..to.
func dot(x, y, from, to code.Num) code.Num {
	sum := x.Writer().Var(x.Like(0).Splat(lanesOf(x)))
	eachVector(x, from, to, func(v, _ code.Num) { sum.AddProduct(vectorAt(x, v), vectorAt(y, v)) })
	return sum.Get().Fold(ir.Add)
}
