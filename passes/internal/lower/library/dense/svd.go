package dense

import (
	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/passes/internal/lower/code"
	"github.com/aotc/aotc/passes/internal/tuning"
)

// SVD is the kernel for [ir.SVD]. It takes the matrix, or its transpose if that is taller. Reflections make that
// bidiagonal, the QR iteration makes it diagonal, and its rotations and then the reflections are applied to two identities.
func SVD(b code.Batch) {
	rows, columns := b.Dims(0)[0], b.Dims(0)[1]
	short, long := rows.Min(columns), rows.Max(columns)
	n, m, spare, tall := b.Dim(short), b.Dim(long), short.Add(ir.Int(rowsAtOnce)), b.Dim(rows).Ge(b.Dim(columns))
	b.Each(qrWork(long, short).Mul(ir.Int(2*tuning.IterationCost)), func() func(code.Item) {
		a, vs, work := takeRows(b, spare, long), takeRows(b, spare, spare), takeRows(b, ir.Int(2), long)
		left, right := takeBasis(b, takeRows(b, short, long), short), takeBasis(b, takeRows(b, short, short), short)
		t, blocks := takeBand(b, short), takeReflector(b, short, short, long)
		return func(item code.Item) {
			clearRows(a, b.Dim(spare))
			b.IfElse(tall, func() { code.Copy(a, item[0].T(), n, m) }, func() { code.Copy(a, item[0], n, m) })
			unit, top := normalise(a, n, m)
			orNaN(b, item, 1, top, func() code.Num {
				clearRows(vs, b.Dim(spare))
				t.bidiagonalise(a, vs.Below(b.Int(1)), work, m)
				setIdentity(left.vectors, n)
				setIdentity(right.vectors, n)
				converged := t.diagonalise(top, []basis{left, right}, func(number, low, high code.Num) { bidiagonalSweep{t, left, right, number, low, high}.run() })
				t.takeValues(item[1].Start, right.vectors, unit)
				blocks.applyAll(a, n, left.vectors, n, m, false)
				blocks.applyAll(vs.Below(b.Int(1)), n, right.vectors, n, n, false)
				code.Copy(code.Rows(tall.Choose(item[2].Start, item[3].Start), m), left.vectors, n, m)
				code.Copy(code.Rows(tall.Choose(item[3].Start, item[2].Start), n), right.vectors, n, n)
				return converged
			})
		}
	})
}

// takeValues writes the magnitudes of the diagonal, and gives their signs to some vectors.
func (t band) takeValues(values code.Num, vectors code.Matrix, unit code.Num) {
	w := t.n.Writer()
	w.For(w.Int(0), t.n, func(i code.Num) {
		value, row := t.diagonal.At(i), vectors.Row(i)
		values.Set(i, value.Abs().Mul(unit).As(values.DType()))
		w.If(value.Lt(value.Like(0)), func() { eachVector(row, w.Int(0), t.n, func(v, _ code.Num) { row.Set(v, vectorAt(row, v).Neg()) }) })
	})
}

// bidiagonalise has a column of length m in each row of a, and then rows of zeros. The reflections of the
// columns take their place. Those across them go to vs, whose rows are zeros, as is the one before them.
//
// A reflection across by v takes v[i] times one vector, p, from column i. That is put off until the next
// pass, which also finds the next v and adds up what p needs, so the matrix is read once for each step.
func (t band) bidiagonalise(a, vs, work code.Matrix, m code.Num) {
	w := m.Writer()
	w.Serial("bidiagonal form", &t.diagonal, &t.next, &t.n, &a, &vs, &work, &m).Body(func() {
		n, p, image := t.n, work.Row(w.Int(0)), work.Row(w.Int(1))
		clearRows(work, w.Int(2))
		w.For(w.Int(0), n, func(j code.Num) {
			u, last, across, after := a.Row(j), vs.Row(j.Plus(-1)), vs.Row(j), j.Plus(1)
			eachVector(u, j, m, func(v, _ code.Num) {
				u.Set(v, vectorAt(u, v).LessProduct(last.At(j), vectorAt(p, v)))
				image.Set(v, u.Like(0).Splat(lanesOf(u)))
			})
			t.diagonal.Set(j, makeReflection(u, j, m).As(ir.F64))
			w.Steps(after, n, rowsAtOnce, func(top code.Num) { reflectColumns(a.Below(top), last.Move(top), across.Move(top), p, u, image, j, m) })
			first := across.At(after)
			length := makeReflection(across, after, n)
			t.next.Set(j, length.As(ir.F64))
			// So short a row is far below the rounding errors, and its products in image have underflowed.
			w.If(length.Abs().Lt(ByPrecision(u, 0x1p-50, 0x1p-450)), func() { code.Fill(across, n, u.Like(0)) })
			shrink := Quotient(across.At(after), first.Sub(length)).Times(2)
			eachVector(u, j, m, func(v, _ code.Num) {
				p.Set(v, vectorAt(image, v).LessProduct(length, vectorAt(a.Row(after), v)).Mul(shrink))
			})
		})
	})
}

// reflectColumns brings a few columns up to date, and reflects them by u. It writes element j of
// each to heads, and adds each column times that to image.
func reflectColumns(a code.Matrix, last, heads, p, u, image, j, m code.Num) {
	w, sums, places := m.Writer(), zeroSums(u), ir.Range(0, rowsAtOnce)
	columns := ir.Map(places, func(i int) code.Num { return a.Row(w.Int(i)) })
	lasts := ir.Map(places, func(i int) code.Num { return last.At(w.Int(i)) })
	along := ir.Map(addUp(u, j, m, sums, func(v code.Num) {
		p, u := vectorAt(p, v), vectorAt(u, v)
		for i, column := range columns {
			x := vectorAt(column, v).LessProduct(lasts[i], p)
			column.Set(v, x)
			sums[i].AddProduct(x, u)
		}
	}), twice)
	firsts := ir.Map(places, func(i int) code.Num { return columns[i].At(j).LessProduct(along[i], u.At(j)) })
	eachVector(u, j, m, func(v, _ code.Num) {
		total, u := vectorAt(image, v), vectorAt(u, v)
		for i, column := range columns {
			column.Move(a.Down.Times(rowsAtOnce)).Move(v).PrefetchLater()
			x := vectorAt(column, v).LessProduct(along[i], u)
			column.Set(v, x)
			total = x.MulAdd(firsts[i], total)
		}
		image.Set(v, total)
	})
	for i, first := range firsts {
		heads.Set(w.Int(i), first)
	}
}

// A bidiagonalSweep is one step of the QR iteration on the rows low to high.
type bidiagonalSweep struct {
	band
	left, right       basis
	number, low, high code.Num
}

// run uses no shift if that would drown the smallest element of the diagonal. A zero there then comes out at the end.
func (s bidiagonalSweep) run() {
	w := s.low.Writer()
	least, most := w.Var(s.diagonal.At(s.high).Abs()), w.Var(s.diagonal.At(s.high).Abs())
	w.For(s.low, s.high, func(i code.Num) {
		size := s.diagonal.At(i).Abs()
		least.Set(size.Lt(least.Get()).Choose(size, least.Get()))
		most.Set(Greater(Greater(size, s.next.At(i).Abs()), most.Get()))
	})
	w.IfElse(least.Get().Le(most.Get().Scaled(0x1p-53)), s.unshifted, s.shifted)
}

// shifted is Golub and Kahan's step. The shift is the lesser singular value of the last 2×2 square.
func (s bidiagonalSweep) shifted() {
	w, d, e := s.low.Writer(), s.diagonal, s.next
	upper, lower, beside := d.At(s.high.Plus(-1)).Abs(), d.At(s.high).Abs(), e.At(s.high.Plus(-1))
	_, sum := rotationOf(upper.Add(lower), beside)
	_, difference := rotationOf(upper.Sub(lower), beside)
	shift, first := upper.Mul(lower.Div(sum.Add(difference))).Times(2), d.At(s.low)
	lead, bulge := w.Var(first.Sub(shift).Mul(first.Add(shift).Div(first))), w.Var(e.At(s.low))
	w.For(s.low, s.high, func(i code.Num) {
		after := i.Plus(1)
		right, length := rotationOf(lead.Get(), bulge.Get())
		w.If(i.Gt(s.low), func() { e.Set(i.Plus(-1), length) })
		own, beside := right.apply(d.At(i), e.At(i))
		left, length := rotationOf(own, right.s.Mul(d.At(after)))
		beside, below := left.apply(beside, right.c.Mul(d.At(after)))
		d.Set(i, length)
		d.Set(after, below)
		lead.Set(beside)
		w.If(after.Lt(s.high), func() {
			bulge.Set(left.s.Mul(e.At(after)))
			e.Set(after, left.c.Mul(e.At(after)))
		})
		s.right.record(s.number, i, right)
		s.left.record(s.number, i, left)
	})
	e.Set(s.high.Plus(-1), lead.Get())
}

// unshifted is Demmel and Kahan's step, which subtracts nothing, and so keeps the digits of small values.
func (s bidiagonalSweep) unshifted() {
	w, d, e := s.low.Writer(), s.diagonal, s.next
	rightC, leftC, leftS := w.Var(d.Like(1)), w.Var(d.Like(1)), w.Var(d.Like(0))
	w.For(s.low, s.high, func(i code.Num) {
		right, length := rotationOf(d.At(i).Mul(rightC.Get()), e.At(i))
		w.If(i.Gt(s.low), func() { e.Set(i.Plus(-1), leftS.Get().Mul(length)) })
		left, length := rotationOf(leftC.Get().Mul(length), d.At(i.Plus(1)).Mul(right.s))
		d.Set(i, length)
		rightC.Set(right.c)
		leftC.Set(left.c)
		leftS.Set(left.s)
		s.right.record(s.number, i, right)
		s.left.record(s.number, i, left)
	})
	last := d.At(s.high).Mul(rightC.Get())
	d.Set(s.high, last.Mul(leftC.Get()))
	e.Set(s.high.Plus(-1), last.Mul(leftS.Get()))
}
