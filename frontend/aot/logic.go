package aot

import (
	"math"

	"github.com/aotc/aotc/ir"
)

// Where returns x where p is true and y elsewhere. Both are evaluated, but what is
// discarded has no derivative: the slope of Where(x.Gt(0), x.Sqrt(), 0) at -1 is 0.
func Where(p Array, x, y Operand) Array {
	g := p.need(ir.Bools).g
	xy := g.unify(x, y)
	if g.b.ForPattern && xy[0].typ().DType.IsFloat() {
		p = p.unary((*ir.Builder).Undecided)
	}
	return p.picks(xy[0], xy[1])
}

// picks is Where for a condition that is part of an operation's meaning. A sparse derivative counts only the side that it picks.
func (x Array) picks(then, otherwise Array) Array {
	return x.g.wrap(x.g.builder().Apply(ir.Select, x.g.useAll(broadcast(x, then, otherwise))...))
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
func (x Array) Shl(n Operand) Array { return x.shift(ir.Shl, n) }

// Shr returns x >> n, as Go does: the sign of a signed integer fills the top.
func (x Array) Shr(n Operand) Array { return x.shift(ir.Shr, n) }

func (x Array) shift(fn ir.Fn, n Operand) Array {
	t := x.need(ir.Ints).typ().DType
	count, last := x.g.unify(n)[0].need(ir.Ints), 8*t.Bytes()-1
	switch c, known := count.v.Uniform(); {
	case !known || count.v.DType.Int(c) < 0:
		Assert(count.Ge(0), "a shift count is negative")
	case c <= ir.Scalar(last):
		return apply(fn, x, count.As(DType(t)))
	}
	shifted := apply(fn, x, Minimum(count, last).As(DType(t)))
	if fn == ir.Shr && t.IsSigned() {
		return shifted
	}
	return Where(count.Gt(last), 0, shifted)
}
