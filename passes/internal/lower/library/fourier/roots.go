package fourier

import (
	"math"

	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/passes/internal/lower/code"
)

// root returns exp(-2πik/n) as a t, for 0 <= k < n that are whole numbers in f64. The nearest quarter
// turn is taken out exactly, and the Taylor series of what is left then needs few terms.
func root(k, n code.Num, t ir.DType) pair {
	terms := 9 // the next is below 2^-58 at an eighth of a turn
	if t == ir.F32 {
		terms = 6 // and here below 2^-33
	}
	quarters := k.Mul(n.Like(4).Div(n)).Round()
	angle := k.Times(4).Sub(quarters.Mul(n)).Mul(n.Like(math.Pi / 2).Div(n))
	square := angle.Square()
	series := func(first int) code.Num {
		sum := angle.Like(0)
		for i := terms - 1; i >= 0; i-- {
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
			table.move(k).store(root(turns, n.As(ir.F64), table.re.DType()), code.Mask{Lanes: lanes})
		})
	})
}
