package elementary

import (
	"math"
	"slices"

	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/ir/loop"
)

// A num is a value being computed: floats, integers or bools. Its methods build instructions.
type num struct {
	b *loop.Builder
	v *loop.Instr
}

func (x num) dtype() ir.DType { return x.v.Type.DType }

// pick returns the constant that suits x's precision.
func (x num) pick(single, double float64) float64 {
	if x.dtype().Bytes() == 4 {
		return single
	}
	return double
}

// c returns a constant of x's element type.
func (x num) c(value float64) num { return num{x.b, x.b.Float(x.dtype(), value)} }

func (x num) op(fn ir.Fn, others ...num) num {
	return num{x.b, x.b.Apply(fn, slices.Insert(ir.Map(others, func(y num) *loop.Instr { return y.v }), 0, x.v)...)}
}

func (x num) add(y num) num          { return x.op(ir.Add, y) }
func (x num) sub(y num) num          { return x.op(ir.Sub, y) }
func (x num) mul(y num) num          { return x.op(ir.Mul, y) }
func (x num) div(y num) num          { return x.op(ir.Div, y) }
func (x num) fma(y, z num) num       { return x.op(ir.FMA, y, z) }
func (x num) plus(c float64) num     { return x.add(x.c(c)) }
func (x num) times(c float64) num    { return x.mul(x.c(c)) }
func (x num) inverse() num           { return x.c(1).div(x) }
func (x num) neg() num               { return x.op(ir.Neg) }
func (x num) abs() num               { return x.op(ir.Abs) }
func (x num) round() num             { return x.op(ir.Round) }
func (x num) below(c float64) num    { return x.op(ir.Lt, x.c(c)) }
func (x num) above(c float64) num    { return x.c(c).op(ir.Lt, x) }
func (x num) is(c float64) num       { return x.op(ir.Eq, x.c(c)) }
func (x num) finite() num            { return x.abs().below(math.Inf(1)) }
func (x num) and(y num) num          { return x.op(ir.And, y) }
func (x num) or(y num) num           { return x.op(ir.Or, y) }
func (x num) choose(yes, no num) num { return x.op(ir.Select, yes, no) }
func (x num) left(n float64) num     { return x.op(ir.Shl, x.c(n)) }
func (x num) right(n float64) num    { return x.op(ir.Shr, x.c(n)) }
func (x num) as(t ir.DType) num      { return num{x.b, x.b.Convert(x.v, t)} }
func (x num) anyLane() *loop.Instr   { return x.b.Fold(ir.Or, x.v) }
func (x num) sqrt() num              { return x.op(ir.Sqrt) }

// except returns x, with rare(v) in the lanes where p holds. A vector that has no such lane skips that work.
func (x num) except(p, v num, rare func(v num) num) num {
	result := x.b.Var(x.v)
	x.b.If(p.anyLane(), func(b *loop.Builder) {
		b.Set(result, b.Apply(ir.Select, p.v, rare(num{b, v.v}).v, x.v))
	})
	return num{x.b, x.b.Get(result)}
}

// atLeast and atMost keep a NaN.
func (x num) atLeast(c float64) num { return x.c(c).op(ir.Max, x) }
func (x num) atMost(c float64) num  { return x.c(c).op(ir.Min, x) }

var sameWidth = map[ir.DType]ir.DType{ir.F32: ir.I32, ir.I32: ir.F32, ir.F64: ir.I64, ir.I64: ir.F64}

// bits reads a float as a signed integer, or the other way.
func (x num) bits() num { return num{x.b, x.b.Cast(ir.Bitcast, sameWidth[x.dtype()], x.v)} }

// signed returns x, negated where the sign bit of s is set.
func (x num) signed(s num) num {
	return x.bits().op(ir.Xor, s.bits().and(s.c(math.Copysign(0, -1)).bits())).bits()
}

func (x num) fractionBits() float64 { return x.pick(23, 52) }
func (x num) bias() float64         { return x.pick(127, 1023) }

// powerOfTwo returns 2^k for an integer k within the normal exponents.
func powerOfTwo(k num) num { return k.plus(k.bias()).left(k.fractionBits()).bits() }

// shifter is a number whose last bit is worth 1, so that adding it rounds to an integer.
func (x num) shifter() num { return x.c(x.pick(0x1.8p23, 0x1.8p52)) }

// nearest returns x*c rounded to a whole number, as a float and as an integer.
func (x num) nearest(c float64) (float, integer num) {
	t := x.fma(x.c(c), x.shifter())
	return t.sub(x.shifter()), t.bits().sub(x.shifter().bits())
}

// float converts a small integer, which AVX2 cannot do for 64 bits in one instruction.
func (x num) float() num {
	shifter := x.bits().shifter()
	return x.add(shifter.bits()).bits().sub(shifter)
}

// A polynomial has coefficients for each precision, lowest power first.
type polynomial struct{ single, double []float64 }

func (p polynomial) at(x num) num {
	coefficients := p.double
	if x.dtype() == ir.F32 {
		coefficients = p.single
	}
	sum := x.c(coefficients[len(coefficients)-1])
	for _, c := range slices.Backward(coefficients[:len(coefficients)-1]) {
		sum.v = x.b.MultiplyAdd(sum.v, x.v, x.c(c).v)
	}
	return sum
}

// onHalfLine maps an x from 0 to infinity to (x-middle)/(x+middle), from -1 to 1, where one polynomial can serve it all.
func (x num) onHalfLine(middle float64) num { return x.c(-2 * middle).div(x.plus(middle)).plus(1) }

// A pair is the unevaluated sum of a number and a correction to it.
type pair struct{ hi, lo num }

func exactSum(x, y num) pair {
	sum := x.add(y)
	fromY := sum.sub(x)
	return pair{sum, x.sub(sum.sub(fromY)).add(y.sub(fromY))}
}

func exactProduct(x, y num) pair {
	product := x.mul(y)
	return pair{product, x.fma(y, product.neg())}
}

func (p pair) add(q pair) pair {
	sum := exactSum(p.hi, q.hi)
	return pair{sum.hi, sum.lo.add(p.lo.add(q.lo))}
}

func (p pair) mul(q pair) pair {
	product := exactProduct(p.hi, q.hi)
	return pair{product.hi, p.hi.fma(q.lo, p.lo.fma(q.hi, product.lo))}
}

// split returns the constant hi+lo as a pair in x's precision.
func (x num) split(hi, lo float64) pair {
	first := x.dtype().Float(x.dtype().FromFloat(hi))
	return pair{x.c(first), x.c(hi - first + lo)}
}

// What rounding to float64 takes from these constants.
const (
	ln2Rest    = math.Ln2 - 0x1.62e42fefa39efp-1
	halfPiRest = math.Pi/2 - 0x1.921fb54442d18p0
)
