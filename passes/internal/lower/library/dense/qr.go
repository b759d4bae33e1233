package dense

import (
	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/passes/internal/lower/code"
	"github.com/aotc/aotc/passes/internal/tuning"
)

// QR is the kernel for [ir.QR]. It keeps each column as a padded row.
func QR(b code.Batch) {
	rows, columns := b.Dims(0)[0], b.Dims(0)[1]
	m, n := b.Dim(rows), b.Dim(columns)
	smallOrLarge(b, 1, qrWork(rows, columns), m.AtMost(tuning.LaneSide), func() func(code.Item) {
		return func(item code.Item) {
			plainTriangularise(item[0], item[2], item[0], m, n, b.Int(0))
			plainQ(item[1], item[0], m, n)
		}
	}, func() func(code.Item) {
		us, q, blocks := takeRows(b, columns, rows), takeRows(b, columns, rows), takeReflector(b, columns, columns, rows)
		return func(item code.Item) {
			loadRows(us, item[0].T(), n, m)
			blocks.triangularise(us, item[2], m, n, n)
			setIdentity(q, n)
			blocks.applyAll(us, n, q, n, m, true)
			code.SharedCopy(item[1], q.T(), m, n)
		}
	})
}

// Triangularise is the kernel for [ir.Triangularise]. The right side is reflected as more columns of the matrix, so q is never formed.
func Triangularise(b code.Batch) {
	rows, columns, sides := b.Dims(0)[0], b.Dims(0)[1], b.Dims(1)[1]
	m, n, k, all := b.Dim(rows), b.Dim(columns), b.Dim(sides), columns.Add(sides)
	smallOrLarge(b, 2, qrWork(rows, all), m.Max(k).AtMost(tuning.LaneSide), func() func(code.Item) {
		return func(item code.Item) {
			plainTriangularise(item[0], item[2], item[1], m, n, k)
			b.For(b.Int(0), n, func(i code.Num) { b.For(b.Int(0), k, func(j code.Num) { item[3].Set(i, j, item[1].At(i, j)) }) })
		}
	}, func() func(code.Item) {
		us, blocks := takeRows(b, all, rows), takeReflector(b, columns, all, rows)
		return func(item code.Item) {
			loadRows(us, item[0].T(), n, m)
			loadRows(us.Below(n), item[1].T(), k, m)
			blocks.triangularise(us, item[2], m, n, n.Add(k))
			code.Copy(item[3], us.Below(n).T(), n, k)
		}
	})
}

func qrWork(m, n ir.Size) ir.Size { return m.Mul(n).Mul(n.Add(ir.Int(tuning.MoveCost))) }

// triangularise turns the first n rows of us, of length m, into reflections, which it applies to the rest of all. It writes the triangle to upper.
func (r reflector) triangularise(us, upper code.Matrix, m, n, all code.Num) {
	w := n.Writer()
	w.Function("QR", &r.gram, &r.solved, &r.along, &us, &upper, &m, &n, &all).Body(func() {
		w.Blocks(n, tuning.LeafColumns, func(first, width code.Num) {
			end := first.Add(width)
			code.Copy(upper.From(w.Int(0), first), us.Below(first).T(), first, width)
			w.For(first, end, func(j code.Num) {
				code.Fill(upper.Row(j), j, us.Start.Like(0))
				w.For(first, j, func(i code.Num) { upper.Set(i, j, us.At(j, i)) }).Short()
				upper.Set(j, j, makeReflection(us.Row(j), j, m))
				reflectRows(us.Row(j), us.Below(j.Plus(1)), end.Sub(j).Plus(-1), j, m)
			})
			// Within a block the order is the recursive one. A whole block, or the last, goes on to all the rows that are left.
			u, whole := UpdateAfter(end, n), end.RoundDown(tuning.ReflectionBlock).Eq(end).Or(end.Eq(n))
			from, count := whole.Choose(first.RoundDown(tuning.ReflectionBlock), u.First), whole.Choose(all.Sub(end), u.Count)
			w.If(count.AtLeast(1), func() { r.apply(us, from, end, us.Below(end), count, m, false) })
		})
	})
}

// plainTriangularise turns the columns of a into reflections, and applies them to k columns of b.
func plainTriangularise(a, upper, b code.Matrix, m, n, k code.Num) {
	w := n.Writer()
	w.Serial("plain QR", &a, &upper, &b, &m, &n, &k).Body(func() {
		w.For(w.Int(0), n, func(j code.Num) {
			w.For(w.Int(0), n, func(i code.Num) { upper.Set(i, j, i.Lt(j).Choose(a.At(i, j), a.Start.Like(0))) }).Short()
			top := largest(m.Sub(j).Plus(-1), a, func(i code.Num) code.Num { return a.At(j.Add(i).Plus(1), j) })
			scale, squares := RangeFactor(top.Max(a.At(j, j).Abs())), w.Var(top.Like(0).Splat(a.Lanes))
			w.For(j.Plus(1), m, func(i code.Num) { squares.Add(a.At(i, j).Mul(scale).Square()) }).Short()
			r := reflect(a.At(j, j).Mul(scale), squares.Get(), top)
			w.For(j.Plus(1), m, func(i code.Num) { a.Set(i, j, a.At(i, j).Mul(scale).Mul(r.shrink)) }).Short()
			a.Set(j, j, r.head)
			upper.Set(j, j, r.image.Div(scale))
			plainReflect(a, j, m, a, j.Plus(1), n)
			plainReflect(a, j, m, b, w.Int(0), k)
		})
	})
}

// plainReflect applies the reflection in column j of us to some columns of x.
func plainReflect(us code.Matrix, j, m code.Num, x code.Matrix, first, end code.Num) {
	w := j.Writer()
	w.For(first, end, func(c code.Num) {
		sum := w.Var(us.Start.Like(0).Splat(us.Lanes))
		w.For(j, m, func(i code.Num) { sum.AddProduct(us.At(i, j), x.At(i, c)) }).Short()
		along := sum.Get().Times(2)
		w.For(j, m, func(i code.Num) { x.Set(i, c, x.At(i, c).LessProduct(along, us.At(i, j))) }).Short()
	})
}

func plainQ(q, us code.Matrix, m, n code.Num) {
	w := n.Writer()
	w.Serial("plain Q", &q, &us, &m, &n).Body(func() {
		w.For(w.Int(0), m, func(i code.Num) { w.For(w.Int(0), n, func(j code.Num) { q.Set(i, j, i.Eq(j).As(q.DType())) }).Short() })
		w.Down(w.Int(0), n, func(j code.Num) { plainReflect(us, j, m, q, j, n) })
	})
}
