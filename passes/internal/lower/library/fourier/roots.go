package fourier

import (
	"math"

	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/passes/internal/lower/code"
)

// roots computes the nth roots of unity, for an n that is a whole number in f64.
type roots struct {
	n                   code.Num
	perQuarter, radians code.Num // 4/n, and a quarter turn over n
	terms               int
	result              ir.DType
}

func rootsOf(n code.Num, t ir.DType) roots {
	terms := 9 // the next is below 2^-58 at an eighth of a turn
	if t == ir.F32 {
		terms = 6 // and here below 2^-33
	}
	return roots{n, n.Like(4).Div(n), n.Like(math.Pi / 2).Div(n), terms, t}
}

// at returns exp(-2πik/n), for a whole 0 <= k < n in f64. The nearest quarter
// turn is taken out exactly, and the Taylor series of what is left then needs few terms.
func (r roots) at(k code.Num) pair {
	n, t := r.n, r.result
	quarters := k.Mul(r.perQuarter).Round()
	angle := k.Times(4).Sub(quarters.Mul(n)).Mul(r.radians)
	square := angle.Square()
	series := func(first int) code.Num {
		sum := angle.Like(0)
		for i := r.terms - 1; i >= 0; i-- {
			sum = sum.MulAdd(square, angle.Like(float64(1-2*(i%2))/factorial(2*i+first)))
		}
		return sum
	}
	cos, sin := series(0), series(1).Mul(angle)
	is := func(q float64) code.Num { return quarters.Eq(n.Like(q)) }
	odd := is(1).Or(is(3))
	re, im := odd.Choose(sin, cos), odd.Choose(cos, sin)
	return pair{is(1).Or(is(2)).Choose(re.Neg(), re).As(t), is(2).Or(is(3)).Choose(im, im.Neg()).As(t)}
}

func factorial(n int) float64 {
	product := 1.0
	for i := 2; i <= n; i++ {
		product *= float64(i)
	}
	return product
}

// fillRoots writes exp(-2πi k step/n) for the first count k, and something for the rest of the last vector.
func fillRoots(table pair, count, step, n code.Num) {
	w := n.Writer()
	table.passTo(w.Serial("roots of unity", &count, &step, &n)).Body(func() {
		lanes := w.Lanes(ir.F64.Bytes())
		w.Steps(w.Int(0), count, lanes, func(k code.Num) {
			turns := w.Count(ir.I32, lanes).As(ir.F64).Add(k.As(ir.F64)).Mul(step.As(ir.F64))
			table.move(k).store(rootsOf(n.As(ir.F64), table.re.DType()).at(turns), code.Mask{Lanes: lanes})
		})
	})
}
