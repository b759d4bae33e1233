package fourier

import (
	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/passes/internal/lower/code"
)

// Since jk = (j² + k² - (k-j)²)/2, a transform of any length is a convolution between two products with the
// chirp exp(-πik²/n). The convolution is done by transforms of a smooth length.

// convolutionLength returns the least length that leaves room for 2n-1 terms and is 5, 6 or 8 times a power of two.
func convolutionLength(n code.Num) code.Num {
	w, least := n.Writer(), n.Times(2).Plus(-1)
	unit := w.Var(w.Int(1))
	w.While(func() code.Num { return unit.Get().Times(8).Lt(least) }, func() { unit.Add(unit.Get()) })
	five, six := unit.Get().Times(5), unit.Get().Times(6)
	return five.Ge(least).Choose(five, six.Ge(least).Choose(six, unit.Get().Times(8)))
}

// A chirp has n terms. Its filter is the transform of its conjugate, on both sides of 0, and the other two are to work in.
type chirp struct {
	n                               code.Num
	terms, filter, signal, spectrum pair
}

func newChirp(room *pool, n, length code.Num) chirp {
	return chirp{n, room.take(n), room.take(length), room.take(length), room.take(length)}
}

func (c chirp) fill(p plan) {
	w, t := c.n.Writer(), c.terms.re.DType()
	lanes, period := w.Lanes(ir.F64.Bytes()), c.n.Times(2)
	// Each lane keeps k² modulo the period, and what is added to that when k moves on by a vector.
	k, wrap := w.Count(ir.I64, lanes), func(x code.Num) code.Num { return x.Lt(period).Choose(x, x.Sub(period)) }
	square, rise, bend := w.Var(k.Square().Rem(period)), w.Var(k.Times(2*lanes).Plus(lanes*lanes).Rem(period)), w.Int(2*lanes*lanes).Rem(period)
	w.Steps(w.Int(0), c.n, lanes, func(i code.Num) {
		c.terms.move(i).store(rootsOf(period.As(ir.F64), t).at(square.Get().As(ir.F64)), code.Mask{Lanes: lanes})
		square.Set(wrap(square.Get().Add(rise.Get())))
		rise.Set(wrap(rise.Get().Add(bend)))
	})
	c.clearFrom(w.Int(0), p.n)
	scale, one := w.Float(ir.F64, 1).Div(p.n.As(ir.F64)).As(t), code.Mask{Lanes: 1}
	w.For(w.Int(0), c.n, func(i code.Num) {
		term := c.terms.at(i)
		conjugate := pair{term.re.Mul(scale), term.im.Mul(scale).Neg()}
		c.signal.move(i).store(conjugate, one)
		c.signal.move(i.IsZero().Choose(i, p.n.Sub(i))).store(conjugate, one)
	})
	p.transform(c.filter, c.signal)
}

func (c chirp) clearFrom(i, end code.Num) {
	code.Fill(c.signal.re.Move(i), end.Sub(i), c.signal.re.Like(0))
	code.Fill(c.signal.im.Move(i), end.Sub(i), c.signal.re.Like(0))
}

func (c chirp) transform(p plan, to, from pair) {
	multiply(c.signal, from, c.terms, c.n)
	c.clearFrom(c.n, p.n)
	p.transform(c.spectrum, c.signal)
	multiply(c.spectrum, c.spectrum, c.filter, p.n)
	p.transform(c.signal.swapped(), c.spectrum.swapped())
	multiply(to, c.signal, c.terms, c.n)
}

func multiply(to, x, y pair, n code.Num) {
	w := n.Writer()
	to.passTo(x.passTo(y.passTo(w.Serial("complex products", &n)))).Body(func() {
		w.Vectors(n, lanesOf(to.re), func(i code.Num, only code.Mask) {
			to.move(i).store(x.move(i).load(only).mul(y.move(i).load(only)), only)
		})
	})
}
