package deriv

import "github.com/aotc/aotc/ir"

// A partial is the derivative of an elementwise op by one operand.
type partial struct {
	// scale multiplies by the derivative.
	scale func(t *ir.Value) *ir.Value
	// mask, if not nil, is false where the op discards the operand.
	mask *ir.Value
}

// formula builds elementwise expressions of one element type.
type formula struct {
	*ir.Builder
	dtype ir.DType
}

func (f formula) number(x float64) *ir.Value { return f.Full(ir.Type{DType: f.dtype}, x) }

func (f formula) times(factor *ir.Value) partial {
	return partial{scale: func(t *ir.Value) *ir.Value { return f.Apply(ir.Mul, t, factor) }}
}

func (f formula) over(divisor *ir.Value) partial {
	return partial{scale: func(t *ir.Value) *ir.Value { return f.Apply(ir.Div, t, divisor) }}
}

func unchanged(t *ir.Value) *ir.Value { return t }

// partialOf returns the derivative of y = fn(args) by args[i].
func partialOf(b *ir.Builder, fn ir.Fn, args []*ir.Value, y *ir.Value, i int) partial {
	f, x := formula{b, y.DType}, args[i]
	switch {
	case fn == ir.Add, fn == ir.Convert, (fn == ir.Sub || fn == ir.Mod) && i == 0, fn == ir.FMA && i == 2:
		return partial{scale: unchanged}
	case fn == ir.Neg, fn == ir.Sub:
		return partial{scale: func(t *ir.Value) *ir.Value { return b.Apply(ir.Neg, t) }}
	case fn == ir.Mul, fn == ir.FMA:
		return f.times(args[1-i])
	case fn == ir.Div && i == 0:
		return f.over(args[1])
	case fn == ir.Div:
		return f.times(b.Apply(ir.Neg, b.Apply(ir.Div, y, x)))
	case fn == ir.Select && i == 1:
		return partial{unchanged, args[0]}
	case fn == ir.Select:
		return partial{unchanged, b.Apply(ir.Not, args[0])}
	case fn == ir.Max, fn == ir.Min:
		// Tied operands get a half each, and a NaN result gives NaN.
		tie := b.Apply(ir.Select, b.Apply(ir.Eq, args[0], args[1]), f.number(0.5), f.number(1))
		p := f.times(b.Apply(ir.Select, b.Apply(ir.Eq, y, y), tie, y))
		p.mask = contends(b, fn, x, y)
		return p
	case fn == ir.Pow:
		return f.powPartial(args[0], args[1], y, i)
	case fn == ir.Atan2:
		return f.anglePartial(args[0], args[1], i)
	case fn == ir.Mod:
		return f.times(b.Apply(ir.Round, b.Apply(ir.Div, b.Apply(ir.Sub, y, args[0]), x)))
	case fn == ir.Polygamma:
		order, _ := args[0].Uniform()
		return f.times(b.Apply(fn, f.number(f.dtype.Float(order)+1), x))
	}
	return f.unaryPartial(fn, x, y)
}

func (f formula) unaryPartial(fn ir.Fn, x, y *ir.Value) partial {
	of := func(fn ir.Fn) *ir.Value { return f.Apply(fn, x) }
	scaled := func(c float64, v *ir.Value) *ir.Value { return f.Apply(ir.Mul, f.number(c), v) }
	one := f.number(1)
	switch fn {
	case ir.Abs:
		return f.times(f.sign(x))
	case ir.Sqrt:
		return f.times(f.Apply(ir.Div, f.number(0.5), y)) // which cannot overflow, and serves every tangent
	case ir.Exp:
		return f.times(y)
	case ir.Expm1:
		return f.times(of(ir.Exp))
	case ir.Log:
		return f.over(f.within(x, y))
	case ir.Log1p:
		return f.over(f.within(f.Apply(ir.Add, x, one), y))
	case ir.Sin:
		return f.times(of(ir.Cos))
	case ir.Cos:
		return f.times(scaled(-1, of(ir.Sin)))
	case ir.Tan:
		return f.times(f.Apply(ir.Add, one, f.Apply(ir.Mul, y, y)))
	case ir.Asin, ir.Acos:
		leg := f.Apply(ir.Sqrt, f.Apply(ir.FMA, scaled(-1, x), x, one))
		if fn == ir.Acos {
			leg = scaled(-1, leg)
		}
		return f.over(leg)
	case ir.Sinh:
		return f.times(of(ir.Cosh))
	case ir.Cosh:
		return f.times(of(ir.Sinh))
	case ir.Tanh:
		return f.times(of(ir.Sech2))
	case ir.Sech2:
		return f.times(f.Apply(ir.Mul, scaled(-2, y), of(ir.Tanh)))
	case ir.Sigmoid:
		return f.times(scaled(0.25, f.Apply(ir.Sech2, scaled(0.5, x))))
	case ir.Softplus:
		return f.times(of(ir.Sigmoid))
	case ir.Asinh:
		return f.over(f.hyperbolicLeg(x, 1))
	case ir.Acosh:
		return f.over(f.within(f.hyperbolicLeg(x, -1), y))
	case ir.Atanh:
		return f.over(f.within(f.Apply(ir.FMA, scaled(-1, x), x, one), y))
	case ir.Cbrt:
		// Dividing twice keeps the next derivative from being 0 times infinity at the ends.
		return f.times(f.Apply(ir.Div, f.Apply(ir.Div, f.number(1.0/3), y), y))
	default:
		return f.times(f.specialSlope(fn, x, y))
	}
}

// hyperbolicLeg returns √(x²+c) for c = ±1. Where that rounds to |x|, it is so written, as the square might overflow.
func (f formula) hyperbolicLeg(x *ir.Value, c float64) *ir.Value {
	size := f.Apply(ir.Abs, x)
	return f.Apply(ir.Select, f.Apply(ir.Lt, f.number(0x1p28), size), size, f.Apply(ir.Sqrt, f.Apply(ir.FMA, x, x, f.number(c))))
}

// powPartial returns the derivative of z = x^y. At x = 0 the formulas hold 0 times
// infinity, and the factor that is infinite is replaced where the limit is 0.
func (f formula) powPartial(x, y, z *ir.Value, i int) partial {
	zero, one := f.number(0), f.number(1)
	atZero := f.Apply(ir.Eq, x, zero)
	if i == 0 {
		constant := f.Apply(ir.And, atZero, f.Apply(ir.Eq, y, zero))
		lowered := f.Apply(ir.Select, constant, zero, f.Apply(ir.Sub, y, one))
		return f.times(f.Apply(ir.Mul, y, f.Apply(ir.Pow, x, lowered)))
	}
	constant := f.Apply(ir.And, atZero, f.Apply(ir.Lt, zero, y))
	return f.times(f.Apply(ir.Mul, z, f.Apply(ir.Log, f.Apply(ir.Select, constant, one, x))))
}

// anglePartial returns the derivative of atan2(y, x). The operands are scaled by a
// constant, so that their squares neither overflow nor vanish.
func (f formula) anglePartial(y, x *ir.Value, i int) partial {
	largest := f.number(f.dtype.Float(f.dtype.Highest() - 1))
	scale := f.StopGradient(f.Apply(ir.Min, f.Apply(ir.Max, f.Apply(ir.Abs, x), f.Apply(ir.Abs, y)), largest))
	x, y = f.Apply(ir.Div, x, scale), f.Apply(ir.Div, y, scale)
	other := x
	if i == 1 {
		other = f.Apply(ir.Neg, y)
	}
	return f.times(f.Apply(ir.Div, f.Apply(ir.Div, other, f.Apply(ir.Add, f.Apply(ir.Mul, x, x), f.Apply(ir.Mul, y, y))), scale))
}

// within returns x where y is a number, and NaN where x is outside the domain of
// the function that gave y.
func (f formula) within(x, y *ir.Value) *ir.Value {
	return f.Apply(ir.Select, f.Apply(ir.Eq, y, y), x, y)
}

// sign returns -1 or 1, or x itself with no derivative where that is 0 or NaN.
func (f formula) sign(x *ir.Value) *ir.Value {
	zero := f.number(0)
	rest := f.Apply(ir.Select, f.Apply(ir.Lt, x, zero), f.number(-1), f.StopGradient(x))
	return f.Apply(ir.Select, f.Apply(ir.Lt, zero, x), f.number(1), rest)
}

// contends is false where x lost to extreme, the result of Max or Min.
func contends(b *ir.Builder, fn ir.Fn, x, extreme *ir.Value) *ir.Value {
	if fn == ir.Min {
		x, extreme = extreme, x
	}
	return b.Apply(ir.Not, b.Apply(ir.Lt, x, extreme))
}

// extremePartial returns the derivative of y, a Max or Min reduction, by each
// element of x. Ties share it evenly.
func extremePartial(b *ir.Builder, op *ir.Op, x, y *ir.Value) partial {
	y = b.Unreduce(y, x.Shape, op.Axes)
	wins := b.Convert(b.Apply(ir.Eq, x, y), x.DType)
	ties := b.Unreduce(b.Reduce(ir.Add, wins, op.Axes), x.Shape, op.Axes)
	p := formula{b, x.DType}.times(b.Apply(ir.Div, wins, ties))
	p.mask = contends(b, op.Fn, x, y)
	return p
}
