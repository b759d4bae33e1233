package hlo

import (
	"math"

	"github.com/aotc/aotc/ir"
)

// The arithmetic here takes real values too, so that the factorisations in dense.go serve both.

func (e emitter) linear(fn ir.Fn, operands ...value) value {
	return partwise(func(parts ...*ir.Value) *ir.Value { return e.Apply(fn, parts...) }, operands...)
}

// scaled multiplies or divides by a real number.
func (e emitter) scaled(fn ir.Fn, x value, by *ir.Value) value {
	return x.each(func(v *ir.Value) *ir.Value { return e.Apply(fn, v, by) })
}

// bilinear extends a product of real arrays to complex ones.
func (e emitter) bilinear(x, y value, times func(x, y *ir.Value) *ir.Value) value {
	if !x.isComplex() {
		return plain(times(x.Value, y.Value))
	}
	return value{e.Apply(ir.Sub, times(x.Value, y.Value), times(x.im, y.im)), e.Apply(ir.Add, times(x.Value, y.im), times(x.im, y.Value))}
}

func (e emitter) times(x, y value) value {
	return e.bilinear(x, y, func(x, y *ir.Value) *ir.Value { return e.Apply(ir.Mul, x, y) })
}

func (e emitter) conjugate(x value) value {
	if x.isComplex() {
		x.im = e.Apply(ir.Neg, x.im)
	}
	return x
}

// larger returns the greater magnitude of x's two parts, or 1 if that cannot be scaled by.
func (e emitter) larger(x value) *ir.Value {
	top := e.Apply(ir.Max, e.Apply(ir.Abs, x.Value), e.Apply(ir.Abs, x.im))
	usable := e.Apply(ir.And, e.Apply(ir.Lt, e.scalar(top, 0), top), e.Apply(ir.Lt, top, e.scalar(top, math.Inf(1))))
	return e.Apply(ir.Select, usable, top, e.scalar(top, 1))
}

func (e emitter) squaredSize(x value) *ir.Value { return e.times(x, e.conjugate(x)).Value }

// magnitude scales x first, so that its square is in range.
func (e emitter) magnitude(x value) *ir.Value {
	if !x.isComplex() {
		return e.Apply(ir.Abs, x.Value)
	}
	scale := e.larger(x)
	return e.Apply(ir.Mul, scale, e.Apply(ir.Sqrt, e.squaredSize(e.scaled(ir.Div, x, scale))))
}

// over divides. A complex divisor that is real divides each part, which is right for 0 and infinity too.
func (e emitter) over(x, y value) value {
	if !y.isComplex() {
		return e.scaled(ir.Div, x, y.Value)
	}
	scale := e.larger(y)
	unit := e.scaled(ir.Div, y, scale)
	general := e.scaled(ir.Div, e.times(x, e.scaled(ir.Div, e.conjugate(unit), e.squaredSize(unit))), scale)
	return e.choose(e.isZero(plain(y.im)), e.scaled(ir.Div, x, y.Value), general)
}

func (e emitter) isZero(x value) *ir.Value {
	return e.Apply(ir.Not, e.convert(x, elementType{part: ir.Bool}).Value)
}

func (e emitter) onComplex(name string, x, y value) value {
	unity := e.filled(x, 1)
	switch name {
	case "add", "subtract":
		return e.linear(sameFns[name], x, y)
	case "negate":
		return e.linear(ir.Neg, x)
	case "multiply":
		return e.times(x, y)
	case "divide":
		return e.over(x, y)
	case "abs":
		return plain(e.magnitude(x))
	case "sign":
		return e.choose(e.isZero(x), x, e.scaled(ir.Div, x, e.magnitude(x)))
	case "sqrt":
		return e.complexRoot(x)
	case "rsqrt":
		return e.over(unity, e.complexRoot(x))
	case "exponential":
		return e.complexExp(x)
	case "exponential_minus_one": // the real part is expm1(a) cos b + (cos b - 1)
		half := e.Apply(ir.Sin, e.Apply(ir.Mul, x.im, e.scalar(x.im, 0.5)))
		fall := e.Apply(ir.Mul, e.Apply(ir.Mul, half, half), e.scalar(half, 2))
		return value{e.Apply(ir.Sub, e.Apply(ir.Mul, e.Apply(ir.Expm1, x.Value), e.Apply(ir.Cos, x.im)), fall), e.complexExp(x).im}
	case "log":
		return e.complexLog(x)
	case "log_plus_one": // near 0, the real part is half of log1p(2a + a² + b²)
		far := e.complexLog(e.linear(ir.Add, x, unity))
		near := e.Apply(ir.Log1p, e.Apply(ir.Add, e.Apply(ir.Add, x.Value, x.Value), e.squaredSize(x)))
		small := e.Apply(ir.Lt, e.squaredSize(x), e.scalar(near, 0.25))
		return value{e.Apply(ir.Select, small, e.Apply(ir.Mul, near, e.scalar(near, 0.5)), far.Value), far.im}
	case "power":
		vanishes := e.Apply(ir.And, e.isZero(x), e.Apply(ir.Lt, e.scalar(y.Value, 0), y.Value))
		return e.choose(e.isZero(y), unity, e.choose(vanishes, e.filled(x, 0), e.complexExp(e.times(y, e.complexLog(x)))))
	case "logistic":
		return e.over(unity, e.linear(ir.Add, unity, e.complexExp(e.linear(ir.Neg, x))))
	case "sine":
		return e.complexSin(x)
	case "cosine":
		return e.complexCos(x)
	case "tanh":
		return e.complexTanh(x)
	case "tan":
		return e.complexTanh(x.mirrored()).mirrored()
	}
	e.lacks(otherWay, "the op %s for complex numbers", name)
	return value{}
}

// mirrored exchanges the two parts. Around a circular function that is odd, that gives the hyperbolic one, and the reverse.
func (v value) mirrored() value { return value{v.im, v.Value} }

func (e emitter) complexSin(x value) value {
	return value{e.Apply(ir.Mul, e.Apply(ir.Sin, x.Value), e.Apply(ir.Cosh, x.im)), e.Apply(ir.Mul, e.Apply(ir.Cos, x.Value), e.Apply(ir.Sinh, x.im))}
}

func (e emitter) complexCos(x value) value {
	return e.conjugate(value{e.Apply(ir.Mul, e.Apply(ir.Cos, x.Value), e.Apply(ir.Cosh, x.im)), e.Apply(ir.Mul, e.Apply(ir.Sin, x.Value), e.Apply(ir.Sinh, x.im))})
}

// complexTanh is (tanh a + i tan b) / (1 + i tanh a tan b), multiplied out so that nothing overflows or cancels.
func (e emitter) complexTanh(x value) value {
	h, t := e.Apply(ir.Tanh, x.Value), e.Apply(ir.Tan, x.im)
	onePlusSquare := func(v *ir.Value) *ir.Value { return e.Apply(ir.Add, e.scalar(v, 1), e.Apply(ir.Mul, v, v)) }
	above := value{e.Apply(ir.Mul, h, onePlusSquare(t)), e.Apply(ir.Mul, t, e.Apply(ir.Sech2, x.Value))}
	return e.scaled(ir.Div, above, onePlusSquare(e.Apply(ir.Mul, h, t)))
}

func (e emitter) complexExp(x value) value {
	y := e.scaled(ir.Mul, value{e.Apply(ir.Cos, x.im), e.Apply(ir.Sin, x.im)}, e.Apply(ir.Exp, x.Value))
	return value{y.Value, e.Apply(ir.Select, e.isZero(plain(x.im)), x.im, y.im)} // not infinity times 0
}

func (e emitter) complexLog(x value) value {
	return value{e.Apply(ir.Log, e.magnitude(x)), e.Apply(ir.Atan2, x.im, x.Value)}
}

// complexRoot finds the larger part of the root first, as the other would cancel. The sign of a zero chooses the side of the cut.
func (e emitter) complexRoot(x value) value {
	half := func(v *ir.Value) *ir.Value { return e.Apply(ir.Mul, v, e.scalar(v, 0.5)) }
	large := e.Apply(ir.Sqrt, e.Apply(ir.Add, half(e.magnitude(x)), half(e.Apply(ir.Abs, x.Value))))
	small := e.Apply(ir.Select, e.isZero(x), large, e.Apply(ir.Div, half(e.Apply(ir.Abs, x.im)), large))
	root, bits := e.choose(e.Apply(ir.Lt, x.Value, e.scalar(large, 0)), value{small, large}, value{large, small}), e.signed(x.im)
	return e.choose(e.Apply(ir.Lt, bits, e.scalar(bits, 0)), e.conjugate(root), root)
}
