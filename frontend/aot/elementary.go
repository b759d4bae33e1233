package aot

import "github.com/aotc/aotc/ir"

// Sqrt returns the square root of x.
func (x Array) Sqrt() Array { return apply(ir.Sqrt, x) }

// Cbrt returns the cube root of x, which may be negative.
func (x Array) Cbrt() Array { return apply(ir.Cbrt, x) }

// Exp returns e to the power x.
func (x Array) Exp() Array { return apply(ir.Exp, x) }

// Expm1 returns exp(x)-1, accurately for small x.
func (x Array) Expm1() Array { return apply(ir.Expm1, x) }

// Log returns the natural logarithm of x.
func (x Array) Log() Array { return apply(ir.Log, x) }

// Log1p returns log(1+x), accurately for small x.
func (x Array) Log1p() Array { return apply(ir.Log1p, x) }

// Sin returns the sine of x radians.
func (x Array) Sin() Array { return apply(ir.Sin, x) }

// Cos returns the cosine of x radians.
func (x Array) Cos() Array { return apply(ir.Cos, x) }

// Tan returns the tangent of x radians.
func (x Array) Tan() Array { return apply(ir.Tan, x) }

// Asin returns the inverse sine of x, in radians.
func (x Array) Asin() Array { return apply(ir.Asin, x) }

// Acos returns the inverse cosine of x, in radians.
func (x Array) Acos() Array { return apply(ir.Acos, x) }

// Atan returns the inverse tangent of x, in radians.
func (x Array) Atan() Array { return Atan2(x, 1) }

// Atan2 returns the angle of the point (x, y), from -π to π.
func Atan2(y, x Operand) Array { return apply(ir.Atan2, y, x) }

// Sinh returns the hyperbolic sine of x.
func (x Array) Sinh() Array { return apply(ir.Sinh, x) }

// Cosh returns the hyperbolic cosine of x.
func (x Array) Cosh() Array { return apply(ir.Cosh, x) }

// Tanh returns the hyperbolic tangent of x.
func (x Array) Tanh() Array { return apply(ir.Tanh, x) }

// Asinh returns the inverse hyperbolic sine of x.
func (x Array) Asinh() Array { return apply(ir.Asinh, x) }

// Acosh returns the inverse hyperbolic cosine of x, or NaN below 1.
func (x Array) Acosh() Array { return apply(ir.Acosh, x) }

// Atanh returns the inverse hyperbolic tangent of x: infinite at ±1, and NaN beyond.
func (x Array) Atanh() Array { return apply(ir.Atanh, x) }

// Sigmoid returns 1/(1+exp(-x)).
func (x Array) Sigmoid() Array { return apply(ir.Sigmoid, x) }

// Softplus returns log(1+exp(x)), without overflow.
func (x Array) Softplus() Array { return apply(ir.Softplus, x) }

// LogAddExp returns log(exp(x)+exp(y)), without overflow.
func LogAddExp(x, y Operand) Array {
	xy := aligned(x, y)
	first := xy[0].need(ir.Floats).Ge(xy[1]).Or(xy[0].IsNaN())
	high, low := Where(first, xy[0], xy[1]), Where(first, xy[1], xy[0])
	atLimit := Where(high.Gt(0), high, StopGradient(high))
	return Where(high.IsInf().And(low.Eq(high)), atLimit, high.Add(low.Sub(high).Softplus()))
}

// Erf returns the error function of x.
func (x Array) Erf() Array { return apply(ir.Erf, x) }

// Erfc returns 1-erf(x), accurately for large x.
func (x Array) Erfc() Array { return apply(ir.Erfc, x) }

// ErfInv returns the inverse of the error function: infinite at ±1, and NaN beyond.
func (x Array) ErfInv() Array { return apply(ir.ErfInv, x) }

// NormalCDF returns the probability that a standard normal variable is below x.
func (x Array) NormalCDF() Array { return apply(ir.NormalCDF, x) }

// LogNormalCDF returns the logarithm of NormalCDF, accurately even where that rounds to 0 or 1.
func (x Array) LogNormalCDF() Array { return apply(ir.LogNormalCDF, x) }

// Lgamma returns the logarithm of the magnitude of the gamma function.
func (x Array) Lgamma() Array { return apply(ir.Lgamma, x) }

// Digamma returns the derivative of Lgamma. It is -Inf at 0, +Inf at -0, and NaN at the negative integers.
func (x Array) Digamma() Array { return apply(ir.Digamma, x) }

// Pow returns x to the power y. For integers, a negative y fails the call.
func (x Array) Pow(y Operand) Array { return Pow(x, y) }

// Pow returns x to the power y, where x may be a number.
func Pow(x, y Operand) Array {
	xy := aligned(x, y)
	base, exponent := xy[0].need(ir.Numbers), xy[1]
	t := base.typ().DType
	if product := ir.SmallPower(base.g.builder().Apply, base.v, exponent.v); product != nil {
		return base.g.wrap(product)
	}
	if t.IsFloat() {
		return apply(ir.Pow, base, exponent)
	}
	Assert(exponent.Ge(0), "an integer is raised to a negative power")
	type state struct{ product, square, bits Array }
	return While(state{base.OnesLike(), base, exponent}, func(s state) Array { return s.bits.Ne(0).Any() }, func(s state) state {
		return state{Where(s.bits.And(1).Eq(1), s.product.Mul(s.square), s.product), s.square.Square(), s.bits.Div(2)}
	}).product
}
