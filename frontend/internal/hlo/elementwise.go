package hlo

import (
	"math"
	"slices"

	"github.com/aotc/aotc/ir"
)

// sameFns are the ops that mean what one of the IR's functions does.
var sameFns = map[string]ir.Fn{
	"add": ir.Add, "subtract": ir.Sub, "multiply": ir.Mul, "negate": ir.Neg, "abs": ir.Abs, "maximum": ir.Max, "minimum": ir.Min,
	"and": ir.And, "or": ir.Or, "xor": ir.Xor, "not": ir.Not, "floor": ir.Floor, "round_nearest_even": ir.Round,
	"sqrt": ir.Sqrt, "cbrt": ir.Cbrt, "exponential": ir.Exp, "exponential_minus_one": ir.Expm1, "log": ir.Log, "log_plus_one": ir.Log1p,
	"sine": ir.Sin, "cosine": ir.Cos, "tan": ir.Tan, "atan2": ir.Atan2, "tanh": ir.Tanh, "logistic": ir.Sigmoid,
}

// fnFor returns the function that an op of that name applies to elements of type t, if it has one.
func fnFor(name string, t ir.DType) ir.Fn {
	switch fn := sameFns[name]; {
	case t == ir.Bool && (fn == ir.Add || fn == ir.Max):
		return ir.Or
	case t == ir.Bool && (fn == ir.Mul || fn == ir.Min):
		return ir.And
	default:
		return fn
	}
}

var otherElementwise = []string{
	"select", "clamp", "compare", "complex", "real", "imag", "divide", "remainder", "power", "sign", "rsqrt", "ceil", "round_nearest_afz",
	"is_finite", "shift_left", "shift_right_logical", "shift_right_arithmetic", "popcnt", "count_leading_zeros", "reduce_precision",
}

func isElementwise(name string) bool {
	return sameFns[name] != ir.NoFn || slices.Contains(otherElementwise, name)
}

func (s site) elementwise() value {
	if gradient := s.choleskyGradient(); gradient != nil {
		return plain(gradient)
	}
	args := s.alike(s.args)
	x, y := args[0], args[len(args)-1]
	switch name := s.op.Name; {
	case name == "select" && len(s.unpacked) > 0 && !y.isComplex() && diagonalOf(x.Value) == belowDiagonal:
		return s.choose(x.Value, args[1], y.each(s.onlyUpper))
	case name == "select" && !y.isComplex() && trilOf(args[1].Value) != nil && diagonalOf(x.Value) == lowerTriangle && is(y.Value, 0):
		return args[1]
	case name == "select":
		return s.choose(x.Value, args[1], y)
	case name == "compare":
		return plain(s.compare(x, y))
	case name == "complex":
		return value{x.Value, y.Value}
	case name == "real":
		return plain(x.Value)
	case name == "imag":
		return plain(s.convert(x, elementType{x.DType, true}).im)
	case x.isComplex():
		return s.onComplex(name, x, y)
	case sameFns[name] != ir.NoFn:
		return plain(s.Apply(fnFor(name, x.DType), flatten(args)...))
	case name == "clamp":
		return plain(s.Apply(fnFor("minimum", x.DType), s.Apply(fnFor("maximum", x.DType), x.Value, args[1].Value), y.Value))
	case x.DType.IsFloat():
		return plain(s.onFloats(x.Value, y.Value))
	default:
		return plain(s.onIntegers(x.Value, y.Value))
	}
}

func (e emitter) choose(p *ir.Value, x, y value) value {
	return partwise(func(xy ...*ir.Value) *ir.Value { return e.Apply(ir.Select, p, xy[0], xy[1]) }, x, y)
}

func (s site) onFloats(x, y *ir.Value) *ir.Value {
	switch s.op.Name {
	case "divide":
		return s.Apply(ir.Div, x, y)
	case "remainder":
		return s.Apply(ir.Mod, x, y)
	case "power":
		return s.power(x, y)
	case "rsqrt":
		return s.Apply(ir.Div, s.scalar(x, 1), s.Apply(ir.Sqrt, x))
	case "sign":
		return s.withSignOf(x, s.scalar(x, 1))
	case "ceil":
		return s.Apply(ir.Neg, s.Apply(ir.Floor, s.Apply(ir.Neg, x)))
	case "round_nearest_afz":
		size := s.Apply(ir.Abs, x)
		down := s.Apply(ir.Floor, size)
		up := s.Apply(ir.Le, s.scalar(x, 0.5), s.Apply(ir.Sub, size, down))
		return s.withSignOf(x, s.Apply(ir.Add, down, s.Convert(up, x.DType)))
	case "is_finite":
		return s.Apply(ir.Lt, s.Apply(ir.Abs, x), s.scalar(x, math.Inf(1)))
	case "reduce_precision":
		return s.reducePrecision(x, s.number("exponent_bits"), s.number("mantissa_bits"))
	}
	s.malformed("it is given %s", x.Type)
	return nil
}

// power multiplies for the commonest exponents, as XLA does.
func (e emitter) power(x, y *ir.Value) *ir.Value {
	switch {
	case is(y, 1):
		return x
	case is(y, 2):
		return e.Apply(ir.Mul, x, x)
	case is(y, 3):
		return e.Apply(ir.Mul, e.Apply(ir.Mul, x, x), x)
	}
	return e.Apply(ir.Pow, x, y)
}

// withSignOf returns size or its negative, or x itself if that is a zero or a NaN.
func (e emitter) withSignOf(x, size *ir.Value) *ir.Value {
	none := e.scalar(x, 0)
	return e.Apply(ir.Select, e.Apply(ir.Lt, none, x), size, e.Apply(ir.Select, e.Apply(ir.Lt, x, none), e.Apply(ir.Neg, size), x))
}

// directions are those of a comparison, by their numbers.
var directions = []string{"EQ", "NE", "GE", "GT", "LE", "LT"}

// totalOrder is the type of comparison that tells -0 from 0, and puts NaNs beyond the infinities.
const totalOrder = 2

func (s site) compare(xs, ys value) *ir.Value {
	direction, x, y := directions[s.number("comparison_direction")], xs.Value, ys.Value
	switch {
	case xs.isComplex() && direction == "EQ":
		return s.Apply(ir.And, s.Apply(ir.Eq, x, y), s.Apply(ir.Eq, xs.im, ys.im))
	case xs.isComplex() && direction == "NE":
		return s.Apply(ir.Or, s.Apply(ir.Ne, x, y), s.Apply(ir.Ne, xs.im, ys.im))
	case xs.isComplex():
		s.lacks("compare their parts", "an order of complex numbers")
	case x.DType == ir.Bool, s.number("compare_type") == totalOrder:
		x, y = s.ordered(x), s.ordered(y)
	}
	if direction[0] == 'G' {
		x, y = y, x
	}
	return s.Apply(map[string]ir.Fn{"EQ": ir.Eq, "NE": ir.Ne, "GE": ir.Le, "GT": ir.Lt, "LE": ir.Le, "LT": ir.Lt}[direction], x, y)
}
