package fourier

import (
	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/passes/internal/lower/code"
	"github.com/aotc/aotc/passes/internal/tuning"
)

// A shape is a length as rows times columns, which are near its square root if it is smooth: if it has no large prime factor.
type shape struct{ n, rows, columns, smooth code.Num }

func factorise(n code.Num) shape {
	w := n.Writer()
	rest, rows, factor := w.Var(n), w.Var(w.Int(1)), w.Var(w.Int(2))
	w.While(func() code.Num { return rest.Get().AtLeast(2).And(factor.Get().AtMost(tuning.LargestRadix)) }, func() {
		f := factor.Get()
		w.IfElse(rest.Get().Rem(f).IsZero(), func() {
			rest.Set(rest.Get().Div(f))
			rows.Set(code.Work(rows.Get(), rows.Get(), f).Le(n.As(ir.F64)).Choose(rows.Get().Mul(f), rows.Get()))
		}, func() { factor.Add(w.Int(1)) })
	})
	return shape{n, rows.Get(), n.Div(rows.Get()), rest.Get().AtMost(1)}
}

// A plan transforms a signal of smooth length in four steps. It takes the signal as a matrix, transforms the columns,
// multiplies element (k, j) by the root for k*j, transposes, and transforms the columns again.
type plan struct {
	shape
	// Down and across are the roots for the two transforms. Vector k of fine has the root for k*j in lane j.
	down, across, fine pair
}

func newPlan(room *pool, s shape) plan {
	return plan{s, room.take(s.rows), room.take(s.columns), room.take(s.rows.Times(lanesOf(room.start)))}
}

func (p plan) fill() {
	w := p.n.Writer()
	fillRoots(p.down, p.rows, w.Int(1), p.rows)
	fillRoots(p.across, p.columns, w.Int(1), p.columns)
	w.For(w.Int(0), p.rows, func(k code.Num) { fillRoots(vector(p.fine, k), w.Int(lanesOf(p.fine.re)), k, p.n) })
}

func (p *plan) passTo(f code.Function) code.Function {
	return p.fine.passTo(p.across.passTo(p.down.passTo(f.With(&p.n, &p.rows, &p.columns))))
}

// transform writes the transform of a signal to another, which does not overlap it.
func (p plan) transform(to, from pair) {
	w := p.n.Writer()
	to.passTo(from.passTo(p.passTo(w.Function("Fourier transform")))).Body(func() {
		p.inStrips(p.columns, p.rows, func(room, first, end code.Num) { p.firstHalf(to, from, room, first, end) })
		p.inStrips(p.rows, p.columns, func(room, first, end code.Num) { p.secondHalf(to, room, first, end) })
	})
}

// inStrips shares some columns of the given height among threads, and gives each the room for a strip.
func (p plan) inStrips(columns, height code.Num, body func(room, first, end code.Num)) {
	w, like := p.n.Writer(), p.fine.re
	counter := pool{like, w.Int(0)}
	newStrip(&counter, height)
	w.Tasks(columns, p.n.As(ir.F64).Times(tuning.PassesCost/2), tuning.StripsInTask*lanesOf(like), func(first, end code.Num) {
		w.WithRoom(like.DType(), counter.used, func(room code.Num) { body(room, first, end) })
	})
}

// A strip is a vector's width of columns, as much again to work in, and a root for each row.
type strip struct{ x, spare, coarse pair }

func newStrip(room *pool, height code.Num) strip {
	n := height.Times(lanesOf(room.start))
	return strip{room.take(n), room.take(n), room.take(height)}
}

// transform reads the strip that starts at a column of a matrix, and transforms its columns.
func (s strip) transform(matrix, roots pair, height, width, column code.Num) {
	w, lanes := column.Writer(), lanesOf(s.x.re)
	only := w.First(width.Sub(column), lanes)
	w.For(w.Int(0), height, func(i code.Num) {
		row := matrix.move(i.Mul(width).Add(column))
		row.re.Skip(lanes).PrefetchLater()
		row.im.Skip(lanes).PrefetchLater()
		vector(s.x, i).store(row.load(only), all(s.x))
	})
	transformLanes(s.x, s.spare, roots, height)
}

func (p plan) firstHalf(to, from pair, room, first, end code.Num) {
	w, lanes := p.n.Writer(), lanesOf(room)
	to.passTo(from.passTo(p.passTo(w.Serial("first half of a Fourier transform", &room, &first, &end)))).Body(func() {
		s := newStrip(&pool{room, w.Int(0)}, p.rows)
		w.Steps(first, end, lanes, func(column code.Num) {
			s.transform(from, p.down, p.rows, p.columns, column)
			fillRoots(s.coarse, p.rows, column, p.n)
			w.For(w.Int(0), p.rows, func(k code.Num) {
				twiddle := vector(p.fine, k).load(all(s.x)).mul(s.coarse.at(k))
				vector(s.x, k).store(vector(s.x, k).load(all(s.x)).mul(twiddle), all(s.x))
			})
			rows, count := to.move(column.Mul(p.rows)), end.Sub(column).Min(w.Int(lanes))
			code.Copy(code.Rows(rows.re, p.rows), code.Rows(s.x.re, w.Int(lanes)).T(), count, p.rows)
			code.Copy(code.Rows(rows.im, p.rows), code.Rows(s.x.im, w.Int(lanes)).T(), count, p.rows)
		})
	})
}

func (p plan) secondHalf(x pair, room, first, end code.Num) {
	w, lanes := p.n.Writer(), lanesOf(room)
	x.passTo(p.passTo(w.Serial("second half of a Fourier transform", &room, &first, &end))).Body(func() {
		s := newStrip(&pool{room, w.Int(0)}, p.columns)
		w.Steps(first, end, lanes, func(column code.Num) {
			s.transform(x, p.across, p.columns, p.rows, column)
			only := w.First(end.Sub(column), lanes)
			w.For(w.Int(0), p.columns, func(k code.Num) { x.move(k.Mul(p.rows).Add(column)).store(vector(s.x, k).load(all(s.x)), only) })
		})
	})
}
