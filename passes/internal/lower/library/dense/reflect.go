package dense

import (
	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/passes/internal/lower/code"
	"github.com/aotc/aotc/passes/internal/lower/library/product"
	"github.com/aotc/aotc/passes/internal/tuning"
)

// A Householder reflection is I - 2uuᵀ for a unit vector u, or the identity if u is 0. Each u is a padded row with
// zeros before its head, and what it is applied to is padded rows too.

// makeReflection replaces a padded row, from its head on, by the u that reflects that part onto its first
// axis, and clears what is before the head. It returns the one element of the image. The signs are LAPACK's.
func makeReflection(row, head, length code.Num) code.Num {
	image := row.Writer().Stack(row.DType(), 1)
	writeReflection(row, head, length, image)
	return image.Load(1)
}

// writeReflection works in f64, whose range is enough for the squares of any f32.
func writeReflection(row, head, length, image code.Num) {
	w, lanes := row.Writer(), lanesOf(row)
	w.Serial("reflection", &row, &head, &length, &image).Body(func() {
		first, zeros := row.At(head).As(ir.F64), w.Float(ir.F64, 0).Splat(lanes)
		code.Fill(row, head.Plus(1), row.Like(0))
		tail := func(v code.Num) code.Num { return vectorAt(row, v).As(ir.F64) }
		tops, squares := w.Var(zeros), w.Var(zeros)
		total := w.Var(addUp(row, head, length, []code.Var{squares}, func(v code.Num) {
			tops.Set(Greater(tail(v).Abs(), tops.Get()))
			squares.AddProduct(tail(v), tail(v))
		})[0])
		top := tops.Get().Fold(ir.Max)
		scale := RangeFactor(top.Max(first.Abs()))
		w.If(scale.Ne(scale.Like(1)), func() {
			squares.Set(zeros)
			total.Set(addUp(row, head, length, []code.Var{squares}, func(v code.Num) { squares.Add(tail(v).Mul(scale).Square()) })[0])
		})
		r := reflect(first.Mul(scale), total.Get(), top)
		eachVector(row, head, length, func(v, _ code.Num) { row.Set(v, tail(v).Mul(scale).Mul(r.shrink).As(row.DType())) })
		row.Set(head, r.head.As(row.DType()))
		image.Store(r.image.Div(scale).As(row.DType()))
	})
}

// RangeFactor returns the power of two by which numbers up to top must be multiplied, for their squares to be added up.
func RangeFactor(top code.Num) code.Num {
	far, factor := ByPrecision(top, 0x1p40, 0x1p400), ByPrecision(top, 0x1p90, 0x1p600)
	one := top.Like(1)
	return top.Gt(far).Choose(one.Div(factor), top.Lt(one.Div(far)).Choose(factor, one))
}

// A reflection has the first element of u, the factor that gives the others from those of the vector, and the vector's image.
type reflection struct{ head, shrink, image code.Num }

// reflect is given a vector's first element, and the sum of squares and the largest magnitude of the others.
func reflect(first, squares, top code.Num) reflection {
	none, zero := top.IsZero().And(squares.IsZero()), first.Like(0)
	length := first.MulAdd(first, squares).Sqrt()
	image := first.Lt(zero).Choose(length, length.Neg())
	lead := first.Sub(image)
	shrink := first.Like(1).Div(lead.MulAdd(lead, squares).Sqrt())
	return reflection{none.Choose(zero, lead.Mul(shrink)), none.Choose(zero, shrink), none.Choose(first, image)}
}

// rowsAtOnce is how many rows share the loads of a vector, and hide the delay of each other's sums.
const rowsAtOnce = 4

// reflectRows applies one reflection, whose head is at from, to some rows.
func reflectRows(u code.Num, m code.Matrix, count, from, length code.Num) {
	w := u.Writer()
	m = m.Loose()
	w.Serial("rows reflected", &u, &m, &count, &from, &length).Body(func() {
		w.Steps(w.Int(0), count, rowsAtOnce, func(top code.Num) {
			// Past the last row it takes that row again, so all loads come before the stores.
			rows := ir.Map(ir.Range(0, rowsAtOnce), func(i int) code.Num { return m.Row(top.Plus(i).Min(count.Plus(-1))) })
			sums := zeroSums(u)
			along := ir.Map(addUp(u, from, length, sums, func(v code.Num) {
				for i, row := range rows {
					sums[i].AddProduct(vectorAt(row, v), vectorAt(u, v))
				}
			}), twice)
			eachVector(u, from, length, func(v, _ code.Num) {
				unit := vectorAt(u, v)
				for i, old := range ir.Map(rows, func(row code.Num) code.Num { return vectorAt(row, v) }) {
					rows[i].Set(v, old.LessProduct(along[i], unit))
				}
			})
		})
	})
}

// zeroSums returns a vector of sums for each of rowsAtOnce.
func zeroSums(like code.Num) []code.Var {
	return ir.Map(ir.Range(0, rowsAtOnce), func(int) code.Var { return like.Writer().Var(like.Like(0).Splat(lanesOf(like))) })
}

// A reflector applies blocks of reflections as matrix products, and has the scratch memory for that.
type reflector struct{ gram, solved, along code.Matrix }

// takeReflector returns one for so many reflections in all, to be applied to rows of a given number and length.
func takeReflector(b code.Batch, reflections, rows, length ir.Size) reflector {
	block := reflections.Min(ir.Int(tuning.ReflectionBlock))
	return reflector{takeRows(b, block, block), takeRows(b, block, length), takeRows(b, rows, block)}
}

// apply applies the reflections first..end of us to some rows: in that order, or else backward. None has its head before its own number.
//
// Their product is I - UᵀTU, where the rows of U are the vectors, and T⁻¹ is one triangle of UUᵀ with ½ on the diagonal.
func (r reflector) apply(us code.Matrix, first, end code.Num, m code.Matrix, count, length code.Num, backward bool) {
	w := first.Writer()
	w.Function("reflections", &r.gram, &r.solved, &r.along, &us, &first, &end, &m, &count, &length).For(code.Choice(backward)).Body(func() {
		each := w.For
		if backward {
			each = w.Down
		}
		w.IfElse(count.AtMost(tuning.FewReflectedRows), func() {
			each(first, end, func(j code.Num) { reflectRows(us.Row(j), m, count, j, length) })
		}, func() {
			u, m, n, length := us.From(first, first), m.From(w.Int(0), first), end.Sub(first), length.Sub(first)
			product.Of(r.gram, u, u.T(), n, length, n).Long().Store()
			w.For(w.Int(0), n, func(i code.Num) { r.gram.Set(i, i, u.Start.Like(0.5)) })
			code.Copy(r.solved, u, n, length)
			Triangle{Lower: backward}.substitute(r.gram, r.solved, n, length)
			product.Of(r.along, m, u.T(), count, length, n).Long().Store()
			product.Of(m, r.along, r.solved, count, n, length).Subtract()
		})
	})
}

// applyAll multiplies some rows by the transpose of the product of n reflections. If they start
// as those of the identity, no reflection changes a row before its own.
func (r reflector) applyAll(us code.Matrix, n code.Num, m code.Matrix, count, length code.Num, identity bool) {
	w := n.Writer()
	block := n.AtMost(2*tuning.ReflectionBlock).Choose(w.Int(tuning.LeafColumns), w.Int(tuning.ReflectionBlock))
	w.Down(w.Int(0), n.CeilDiv(block), func(i code.Num) {
		first, skipped := i.Mul(block), w.Int(0)
		if identity {
			skipped = first
		}
		r.apply(us, first, first.Add(block).Min(n), m.Below(skipped), count.Sub(skipped), length, true)
	})
}
