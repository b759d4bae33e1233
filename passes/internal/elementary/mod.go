package elementary

import (
	"math"

	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/ir/loop"
)

// mod is exact. It is long division in f64, about 48 bits of the quotient at a time.
func mod(x, y num) num {
	b, t := x.b, x.dtype()
	valid := x.finite().and(y.abs().above(0))
	divisor := valid.and(y.finite()).choose(y.abs(), y.c(1)).as(ir.F64)
	left := b.Var(valid.and(y.finite()).choose(x.abs(), x.c(0)).as(ir.F64).v)
	b.Repeat(func(b *loop.Builder) {
		r, d := num{b, b.Get(left)}, num{b, divisor.v}
		more := d.op(ir.Le, r)
		b.Do(loop.Exit, 0, b.Apply(ir.Not, more.anyLane()))
		high, _ := reduceLog(r)
		low, _ := reduceLog(d)
		// A third of the gap in exponents is always within range.
		_, third := high.sub(low).plus(-48).atLeast(0).plus(1).nearest(1.0 / 3)
		scale := powerOfTwo(more.choose(third, third.c(0)))
		d = d.mul(scale).mul(scale).mul(scale)
		rest := r.div(d).op(ir.Floor).neg().fma(d, r)
		b.Set(left, more.choose(rest.below(0).choose(rest.add(d), rest), r).v)
	})
	return valid.choose(y.finite().choose(num{b, b.Get(left)}.as(t).signed(x), x), x.c(math.NaN()))
}
