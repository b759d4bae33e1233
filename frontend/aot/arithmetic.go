package aot

import (
	"math"

	"github.com/aotc/aotc/ir"
)

// Add returns x+y.
func (x Array) Add(y Operand) Array { return apply(ir.Add, x, y) }

// Sub returns x-y.
func (x Array) Sub(y Operand) Array { return Sub(x, y) }

// Mul returns x*y.
func (x Array) Mul(y Operand) Array { return apply(ir.Mul, x, y) }

// Div returns x/y. Integers round toward zero, and dividing one by zero fails the call.
func (x Array) Div(y Operand) Array { return Div(x, y) }

// Rem returns the remainder of x/y, which has the sign of x, as with Go's % and math.Mod.
func (x Array) Rem(y Operand) Array {
	if x.typ().DType.IsFloat() {
		return apply(ir.Mod, x, y)
	}
	return divide(ir.Rem, x, y)
}

// Sub returns x-y, where x may be a number.
func Sub(x, y Operand) Array { return apply(ir.Sub, x, y) }

// Div returns x/y, where x may be a number.
func Div(x, y Operand) Array { return divide(ir.Div, x, y) }

func divide(fn ir.Fn, x, y Operand) Array {
	xy := aligned(x, y)
	if c, known := xy[1].v.Uniform(); xy[1].typ().DType.IsInt() && (!known || c == 0) {
		xy[1].g.check(xy[1].Ne(0).All(), "integer division by zero")
	}
	return apply(fn, xy[0], xy[1])
}

// Neg returns -x.
func (x Array) Neg() Array { return apply(ir.Neg, x) }

// Abs returns the magnitude of x. Its slope at 0 is 0.
func (x Array) Abs() Array { return apply(ir.Abs, x) }

// Sign returns -1, 0 or 1, or NaN for NaN.
func (x Array) Sign() Array {
	one := x.need(ir.Numbers).OnesLike()
	return Where(x.Gt(0), one, Where(x.Lt(0), one.Neg(), StopGradient(x)))
}

// Square returns x*x.
func (x Array) Square() Array { return x.Mul(x) }

// Floor rounds down.
func (x Array) Floor() Array { return apply(ir.Floor, x) }

// Ceil rounds up.
func (x Array) Ceil() Array { return x.need(ir.Floats).Neg().Floor().Neg() }

// Round rounds to the nearest whole number, and halves to the even one.
func (x Array) Round() Array { return apply(ir.Round, x) }

// Maximum returns the larger of x and y, or NaN if either is. Equal operands share the derivative.
func Maximum(x, y Operand) Array { return apply(ir.Max, x, y) }

// Minimum returns the smaller of x and y, or NaN if either is. Equal operands share the derivative.
func Minimum(x, y Operand) Array { return apply(ir.Min, x, y) }

// Clamp returns the value from low to high that is nearest to x.
func (x Array) Clamp(low, high Operand) Array { return Minimum(Maximum(x, low), high) }

// Where returns x where p is true and y elsewhere. Both are evaluated, but what is
// discarded has no derivative: the slope of Where(x.Gt(0), x.Sqrt(), 0) at -1 is 0.
func Where(p Array, x, y Operand) Array {
	g := p.need(ir.Bools).g
	xy := g.unify(x, y)
	return g.wrap(g.builder().Apply(ir.Select, g.useAll(broadcast(p, xy[0], xy[1]))...))
}

// Eq returns x == y.
func (x Array) Eq(y Operand) Array { return apply(ir.Eq, x, y) }

// Ne returns x != y.
func (x Array) Ne(y Operand) Array { return apply(ir.Ne, x, y) }

// Lt returns x < y.
func (x Array) Lt(y Operand) Array { return apply(ir.Lt, x, y) }

// Le returns x <= y.
func (x Array) Le(y Operand) Array { return apply(ir.Le, x, y) }

// Gt returns x > y.
func (x Array) Gt(y Operand) Array { return apply(ir.Lt, y, x) }

// Ge returns x >= y.
func (x Array) Ge(y Operand) Array { return apply(ir.Le, y, x) }

// IsNaN reports which elements are NaN.
func (x Array) IsNaN() Array { return x.Ne(x) }

// IsInf reports which elements are infinite.
func (x Array) IsInf() Array {
	if !x.typ().DType.IsFloat() {
		return x.IsNaN()
	}
	return x.Abs().Eq(math.Inf(1))
}

// And returns x && y for bools, and x & y for integers.
func (x Array) And(y Operand) Array { return apply(ir.And, x, y) }

// Or returns x || y for bools, and x | y for integers.
func (x Array) Or(y Operand) Array { return apply(ir.Or, x, y) }

// Not returns !x for bools, and ^x for integers.
func (x Array) Not() Array { return apply(ir.Not, x) }

// Xor returns x != y for bools, and x ^ y for integers.
func (x Array) Xor(y Operand) Array { return apply(ir.Xor, x, y) }

// Shl returns x << n. As in Go, a count of the width or more gives 0, and a negative one fails the call.
func (x Array) Shl(n Operand) Array {
	count, wide := x.shiftCount(n)
	return Where(wide, 0, apply(ir.Shl, x, count))
}

// Shr returns x >> n, as Go does: the sign of a signed integer fills the top.
func (x Array) Shr(n Operand) Array {
	count, wide := x.shiftCount(n)
	shifted := apply(ir.Shr, x, count)
	if x.typ().DType.IsSigned() {
		return shifted
	}
	return Where(wide, 0, shifted)
}

// shiftCount returns n limited to x's width less one, and where it was more.
func (x Array) shiftCount(n Operand) (count, wide Array) {
	t := x.need(ir.Ints).typ().DType
	count, last := x.g.unify(n)[0].need(ir.Ints), 8*t.Bytes()-1
	if c, known := count.v.Uniform(); !known || count.v.DType.Int(c) < 0 {
		Assert(count.Ge(0), "a shift count is negative")
	}
	return Minimum(count, last).As(DType(t)), count.Gt(last)
}
