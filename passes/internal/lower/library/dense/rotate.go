package dense

import (
	"math"

	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/passes/internal/lower/code"
	"github.com/aotc/aotc/passes/internal/tuning"
)

// A sweep of the QR iteration rotates each pair of neighbouring vectors in turn. One at a time, that would read all
// the vectors for a few operations on each element. So the rotations are logged, and many sweeps are applied to a part
// of the vectors that fits the level 1 cache.

// A rotation takes (x, y) to (cx+sy, cy-sx).
type rotation struct{ c, s code.Num }

// rotationOf returns the rotation that takes (x, y) to (length, 0). They are f64, and too small for their squares to overflow.
func rotationOf(x, y code.Num) (_ rotation, length code.Num) {
	const tiny, boost = 0x1p-450, 0x1p600
	w := x.Writer()
	norm := w.Var(x.MulAdd(x, y.Square()).Sqrt())
	c, s := w.Var(x.Div(norm.Get())), w.Var(y.Div(norm.Get()))
	w.If(norm.Get().Lt(x.Like(tiny)), func() {
		x, y := x.Scaled(boost), y.Scaled(boost)
		boosted := x.MulAdd(x, y.Square()).Sqrt()
		c.Set(boosted.IsZero().Choose(x.Like(1), x.Div(boosted)))
		s.Set(boosted.IsZero().Choose(x.Like(0), y.Div(boosted)))
		norm.Set(boosted.Scaled(1 / boost))
	})
	return rotation{c.Get(), s.Get()}, norm.Get()
}

func (r rotation) apply(x, y code.Num) (code.Num, code.Num) {
	return r.c.MulAdd(x, r.s.Mul(y)), r.c.Mul(y).LessProduct(r.s, x)
}

// A basis is n padded rows, of which the first n elements are rotated, and the log of what is yet to be done to them.
type basis struct {
	vectors code.Matrix
	log     code.Matrix // a row for each sweep, with c and s for each pair
}

func takeBasis(b code.Batch, vectors code.Matrix, n ir.Size) basis {
	return basis{vectors, takeRows(b, ir.Int(tuning.LoggedSweeps), n.Mul(ir.Int(2)))}
}

// record logs the rotation of vectors i and i+1.
func (b basis) record(sweep, i code.Num, r rotation) {
	b.log.Set(sweep, i.Times(2), r.c.As(b.log.DType()))
	b.log.Set(sweep, i.Times(2).Plus(1), r.s.As(b.log.DType()))
}

// catchUp applies some sweeps. Each has a row in ranges, with its first pair and the end of its pairs.
func (b basis) catchUp(ranges code.Matrix, sweeps, n code.Num) {
	w, vectors := n.Writer(), stripVectors
	if !w.IsWide() {
		vectors /= 2
	}
	width := vectors * lanesOf(b.log.Start)
	w.Function("rotations", &b.vectors, &b.log, &ranges, &sweeps, &n).Body(func() {
		low, high := w.Var(n), w.Var(w.Int(0))
		w.For(w.Int(0), sweeps, func(k code.Num) {
			low.Set(low.Get().Min(ranges.At(k, w.Int(0))))
			high.Set(high.Get().Max(ranges.At(k, w.Int(1)).Add(k)))
		})
		first, end := low.Get(), high.Get()
		w.Tasks(n, code.Work(n, end.Sub(first), sweeps).Times(4), width, func(from, to code.Num) {
			rows := end.Plus(1).Min(n).Sub(first)
			w.WithRoom(b.log.DType(), rows.Max(w.Int(0)).Times(width), func(room code.Num) {
				w.Steps(from, to, width, func(column code.Num) {
					// In a copy the rows lie side by side. Far apart, each would take an entry of the TLB.
					strip := code.Rows(room, w.Int(width))
					code.Copy(strip, b.vectors.From(first, column), rows, w.Int(width))
					sweepStrip(room.Move(first.Times(-width)), b.log, ranges, sweeps, first, end, vectors)
					code.Copy(b.vectors.From(first, column), strip, rows, w.Int(width))
				})
			})
		})
	})
}

// sweepStrip applies some sweeps to dense rows of so many vectors, a window at a time. Each sweep stays one pair behind the last, whose results it needs.
func sweepStrip(strip code.Num, log, ranges code.Matrix, sweeps, first, end code.Num, vectors int) {
	w := strip.Writer()
	w.Serial("rotations of a strip", &strip, &log, &ranges, &sweeps, &first, &end).Body(func() {
		w.Steps(first, end, tuning.RotationWindow, func(top code.Num) {
			w.For(w.Int(0), sweeps, func(k code.Num) {
				from, to := top.Sub(k).Max(ranges.At(k, w.Int(0))), top.Sub(k).Plus(tuning.RotationWindow).Min(ranges.At(k, w.Int(1)))
				rotateStrip(code.Rows(strip, w.Int(vectors*lanesOf(strip))), log.Row(k), from, to, vectors)
			})
		})
	})
}

// rotateStrip applies the rotations first..end of one sweep to so many vectors of each row.
func rotateStrip(strip code.Matrix, log, first, end code.Num, vectors int) {
	w, lanes := log.Writer(), lanesOf(log)
	w.If(first.Lt(end), func() {
		carried := ir.Map(ir.Range(0, vectors), func(j int) code.Var { return w.Var(strip.Row(first).Skip(j * lanes).Load(lanes)) })
		w.For(first, end, func(i code.Num) {
			r := rotation{log.At(i.Times(2)), log.At(i.Times(2).Plus(1))}
			for j, x := range carried {
				done, next := r.apply(x.Get(), strip.Row(i.Plus(1)).Skip(j*lanes).Load(lanes))
				strip.Row(i).Skip(j * lanes).Store(done)
				x.Set(next)
			}
		}).Short()
		for j, x := range carried {
			strip.Row(end).Skip(j * lanes).Store(x.Get())
		}
	})
}

// A band is a diagonal and the elements next to it, in f64: a symmetric tridiagonal matrix, or an upper bidiagonal one.
type band struct{ diagonal, next, n code.Num }

func takeBand(b code.Batch, n ir.Size) band {
	return band{b.Take(ir.F64, n), b.Take(ir.F64, n), b.Dim(n)}
}

// diagonalise sweeps until nothing is left beside the diagonal, and reports whether that came to pass. Top is the largest
// element of the matrix. A sweep is given its number in the log, and the first and last rows of a part that does not split.
func (b band) diagonalise(top code.Num, bases []basis, sweep func(number, low, high code.Num)) (converged code.Num) {
	w := b.n.Writer()
	epsilon := ByPrecision(bases[0].log.Start, 0x1p-24, 0x1p-53).As(ir.F64)
	ranges := code.Rows(w.Stack(ir.I64, 2*tuning.LoggedSweeps), w.Int(2))
	high, logged, stalls, left := w.Var(b.n.Plus(-1)), w.Var(w.Int(0)), w.Var(w.Int(0)), w.Var(b.n.Times(sweepsForEachValue).Plus(spareSweeps))
	going := func() code.Num { return high.Get().AtLeast(1).And(left.Get().AtLeast(1)) }
	w.While(going, func() {
		// An element is negligible beside its neighbours, which keeps small values accurate. If that stalls, beside the whole matrix will do.
		// It may then be a few roundings too, since no shift can tell apart values that are so close.
		stalled := stalls.Get().AtLeast(patience)
		floor, tolerance := stalled.Choose(top.Square(), top.Like(0)), stalled.Choose(epsilon.Max(top.Like(unresolved)), epsilon)
		low := w.Var(high.Get())
		w.While(func() code.Num {
			i := low.Get().Plus(-1).Max(w.Int(0))
			neighbours := b.diagonal.At(i).Mul(b.diagonal.At(i.Plus(1))).Abs()
			return low.Get().AtLeast(1).And(b.next.At(i).Square().Gt(neighbours.Max(floor).Mul(tolerance.Square())))
		}, func() { low.Add(w.Int(-1)) })
		w.If(low.Get().AtLeast(1), func() { b.next.Set(low.Get().Plus(-1), top.Like(0)) })
		w.IfElse(low.Get().Eq(high.Get()), func() {
			high.Add(w.Int(-1))
			stalls.Set(w.Int(0))
		}, func() {
			ranges.Set(logged.Get(), w.Int(0), low.Get())
			ranges.Set(logged.Get(), w.Int(1), high.Get())
			sweep(logged.Get(), low.Get(), high.Get())
			logged.Add(w.Int(1))
			stalls.Add(w.Int(1))
			left.Add(w.Int(-1))
		})
		w.If(logged.Get().AtLeast(tuning.LoggedSweeps).Or(going().Not()), func() {
			for _, basis := range bases {
				basis.catchUp(ranges, logged.Get(), b.n)
			}
			logged.Set(w.Int(0))
		})
	})
	return high.Get().AtMost(0)
}

// A value takes two sweeps or so. LAPACK gives up after 30 for each. Sweeps with no shift, which a
// matrix of any size may need, go only at the rate of the ratios between its values.
const (
	sweepsForEachValue = 30
	spareSweeps        = 500
	patience           = 8
)

// unresolved is the relative gap between two values that the rounding errors of a sweep, which is in f64, can hide.
const unresolved = 0x1p-50

// normalise divides some padded rows by the power of two that brings their largest element near 1. It returns
// that power and the new largest, in f64. The largest is not finite if some element is not.
func normalise(m code.Matrix, rows, length code.Num) (unit, top code.Num) {
	const exponentBits = 0x7ff << 52
	w := rows.Writer()
	each := func(body func(row, v code.Num)) {
		w.For(w.Int(0), rows, func(i code.Num) { eachVector(m.Start, w.Int(0), length, func(v, _ code.Num) { body(m.Row(i), v) }) })
	}
	tops := w.Var(w.Float(indexType(m.Start), 0).Splat(lanesOf(m.Start)))
	each(func(row, v code.Num) { tops.Set(tops.Get().Max(vectorAt(row, v).Abs().Bits(indexType(row)))) })
	top = tops.Get().Fold(ir.Max).Bits(m.DType()).As(ir.F64)
	unit = top.Bits(ir.I64).And(w.Wrap(w.B.Int(exponentBits))).Bits(ir.F64).Max(top.Like(0x1p-1022)).Min(top.Like(0x1p1022))
	inverse := top.Like(1).Div(unit)
	each(func(row, v code.Num) { row.Set(v, vectorAt(row, v).As(ir.F64).Mul(inverse).As(m.DType())) })
	return unit, top.Mul(inverse)
}

// orNaN runs solve if top is finite. Unless that reports success, it fills the last arrays of an item, from the given one on, with NaN.
func orNaN(b code.Batch, item code.Item, results int, top code.Num, solve func() code.Num) {
	solved := b.Var(b.Bool(false))
	b.If(top.Lt(top.Like(math.Inf(1))), func() { solved.Set(solve()) })
	b.If(solved.Get().Not(), func() {
		for i := results; i < len(item); i++ {
			code.Fill(item[i].Start, b.Dim(b.Dims(i).Elements()), item[i].Start.Like(math.NaN()))
		}
	})
}
