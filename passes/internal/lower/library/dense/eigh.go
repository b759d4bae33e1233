package dense

import (
	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/passes/internal/lower/code"
	"github.com/aotc/aotc/passes/internal/tuning"
)

// Eigh is the kernel for [ir.Eigh]. Reflections make the matrix tridiagonal, the QR iteration makes that
// diagonal, and its rotations and then the reflections are applied to the identity.
func Eigh(b code.Batch) {
	size := b.Dims(0)[0]
	n, spare := b.Dim(size), size.Add(ir.Int(rowsAtOnce))
	b.Each(cube(size).Mul(ir.Int(tuning.IterationCost)), func() func(code.Item) {
		a, us, work := takeRows(b, spare, size), takeRows(b, spare, size), takeRows(b, ir.Int(2), size)
		t, vectors, blocks := takeBand(b, size), takeBasis(b, a, size), takeReflector(b, size, size, size)
		return func(item code.Item) {
			clearRows(a, b.Dim(spare))
			code.Copy(a, item[0], n, n)
			unit, top := normalise(a, n, n)
			orNaN(b, item, 1, top, func() code.Num {
				clearRows(us, b.Dim(spare))
				t.tridiagonalise(a, us.Below(b.Int(1)), work)
				setIdentity(a, n)
				converged := t.diagonalise(top, []basis{vectors}, func(number, low, high code.Num) { t.symmetricSweep(vectors, number, low, high) })
				blocks.applyAll(us.Below(b.Int(1)), n, a, n, n, false)
				b.For(b.Int(0), n, func(i code.Num) { item[1].Start.Set(i, t.diagonal.At(i).Mul(unit).As(b.DType())) })
				code.Copy(item[2], a, n, n)
				return converged
			})
		}
	})
}

// tridiagonalise reflects a, which is followed by rows of zeros, from both sides. The reflections go to us, whose rows are zeros,
// as is the one before them.
//
// A reflection by u takes upᵀ + puᵀ from the matrix, where p comes from the matrix times u. That is put
// off until the pass which multiplies by the next u, so the matrix is read once for each.
func (t band) tridiagonalise(a, us, work code.Matrix) {
	w := t.n.Writer()
	w.Serial("tridiagonal form", &t.diagonal, &t.next, &t.n, &a, &us, &work).Body(func() {
		n, p, image := t.n, work.Row(w.Int(0)), work.Row(w.Int(1))
		clearRows(work, w.Int(2))
		w.For(w.Int(0), n, func(j code.Num) {
			last, u := us.Row(j.Plus(-1)), us.Row(j)
			eachVector(u, j, n, func(v, _ code.Num) {
				u.Set(v, vectorAt(a.Row(j), v).LessProduct(last.At(j), vectorAt(p, v)).LessProduct(p.At(j), vectorAt(last, v)))
			})
			t.diagonal.Set(j, u.At(j).As(ir.F64))
			t.next.Set(j, makeReflection(u, j.Plus(1), n).As(ir.F64))
			code.Fill(image, work.Down, u.Like(0))
			w.Steps(j.Plus(1).RoundDown(rowsAtOnce), n, rowsAtOnce, func(top code.Num) { updateAndMultiply(a, top, n, last, p, u, image) })
			code.Fill(image, j.Plus(1), u.Like(0))
			along := dot(u, image, j, n)
			eachVector(u, j, n, func(v, _ code.Num) { p.Set(v, vectorAt(image, v).LessProduct(along, vectorAt(u, v)).Times(2)) })
		})
	})
}

// updateAndMultiply takes last pᵀ + p lastᵀ from a few rows of a, and adds their share of a u to image. Only
// the upper triangle is kept, and whole squares on the diagonal, so each element beyond those stands for two.
func updateAndMultiply(a code.Matrix, top, n, last, p, u, image code.Num) {
	side := max(lanesOf(u), rowsAtOnce)
	at := func(x code.Num) []code.Num {
		return ir.Map(ir.Range(0, rowsAtOnce), func(i int) code.Num { return x.At(top.Plus(i)) })
	}
	lasts, ps, units, sums := at(last), at(p), at(u), zeroSums(u)
	visit := func(from, to code.Num, mirrored bool) {
		eachVector(u, from, to, func(v, _ code.Num) {
			total, last, p, u := vectorAt(image, v), vectorAt(last, v), vectorAt(p, v), vectorAt(u, v)
			for i, sum := range sums {
				x := vectorAt(a.Row(top.Plus(i)), v).LessProduct(lasts[i], p).LessProduct(ps[i], last)
				a.Row(top.Plus(i)).Set(v, x)
				sum.AddProduct(x, u)
				total = x.MulAdd(units[i], total)
			}
			if mirrored {
				image.Set(v, total)
			}
		})
	}
	square := top.RoundDown(side)
	visit(square, square.Plus(side), false)
	visit(square.Plus(side), n, true)
	for i, sum := range sums {
		image.Set(top.Plus(i), image.At(top.Plus(i)).Add(sum.Get().Fold(ir.Add)))
	}
}

// symmetricSweep makes one step of the QR iteration, shifted by the eigenvalue of the last 2×2 square that is nearer its corner.
func (t band) symmetricSweep(vectors basis, number, low, high code.Num) {
	w, d, e := low.Writer(), t.diagonal, t.next
	corner, beside := d.At(high), e.At(high.Plus(-1))
	half := d.At(high.Plus(-1)).Sub(corner).Scaled(0.5)
	_, radius := rotationOf(half, beside)
	shift := corner.Sub(beside.Mul(beside.Div(half.Add(half.Lt(half.Like(0)).Choose(radius.Neg(), radius)))))
	// Lead is what the next rotation gathers the bulge into, and moved what the last one took from the diagonal.
	lead, moved, c, s := w.Var(d.At(low).Sub(shift)), w.Var(half.Like(0)), w.Var(half.Like(1)), w.Var(half.Like(1))
	w.For(low, high, func(i code.Num) {
		bulge, kept := s.Get().Mul(e.At(i)), c.Get().Mul(e.At(i))
		r, length := rotationOf(lead.Get(), bulge)
		w.If(i.Gt(low), func() { e.Set(i.Plus(-1), length) })
		own := d.At(i).Sub(moved.Get())
		mixed := d.At(i.Plus(1)).Sub(own).MulAdd(r.s, r.c.Mul(kept.Times(2)))
		moved.Set(r.s.Mul(mixed))
		d.Set(i, own.Add(moved.Get()))
		lead.Set(r.c.MulAdd(mixed, kept.Neg()))
		c.Set(r.c)
		s.Set(r.s)
		vectors.record(number, i, r)
	})
	d.Set(high, d.At(high).Sub(moved.Get()))
	e.Set(high.Plus(-1), lead.Get())
}
