package code

import (
	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/ir/loop"
	"github.com/aotc/aotc/passes/internal/lower/emit"
)

// A Num is a scalar, a vector or a pointer. Its methods add instructions wherever its Writer has got to.
// A scalar that meets a vector is spread over the lanes.
type Num struct {
	w  *Writer
	in *loop.Instr
}

// Writer returns the writer that x belongs to.
func (x Num) Writer() *Writer { return x.w }

// Instr returns the instruction that gives x.
func (x Num) Instr() *loop.Instr { return x.in }

// DType returns the type of x's lanes, or of what it points to.
func (x Num) DType() ir.DType { return x.in.Type.DType }

// Static returns the value of an integer or a bool that is known at build time.
func (x Num) Static() (int, bool) {
	if x.in.Kind != loop.Const {
		return 0, false
	}
	return int(x.DType().Int(x.in.Data[0])), true
}

// Loose returns x with nothing known of it at build time.
func (x Num) Loose() Num { return x.w.Var(x).Get() }

// Loosen makes each of the host's numbers Loose. A GPU's kernel that uses them then has the same text for all its uses, and the module has that once.
func Loosen(numbers ...*Num) {
	for _, x := range numbers {
		*x = x.Loose()
	}
}

// Is reports whether x is known to be n.
func (x Num) Is(n int) bool {
	value, known := x.Static()
	return known && value == n
}

// Like returns a scalar constant of x's type.
func (x Num) Like(c float64) Num { return x.w.Float(x.DType(), c) }

func (x Num) apply(fn ir.Fn, others ...Num) Num {
	return x.w.Wrap(x.w.B.Apply(fn, append([]*loop.Instr{x.in}, ir.Map(others, func(y Num) *loop.Instr { return y.in })...)...))
}

// Add returns x+y.
func (x Num) Add(y Num) Num { return x.apply(ir.Add, y) }

// Sub returns x-y.
func (x Num) Sub(y Num) Num { return x.apply(ir.Sub, y) }

// Mul returns x*y.
func (x Num) Mul(y Num) Num { return x.apply(ir.Mul, y) }

// Div returns x/y.
func (x Num) Div(y Num) Num { return x.apply(ir.Div, y) }

// Rem returns x%y.
func (x Num) Rem(y Num) Num { return x.apply(ir.Rem, y) }

// MulAdd returns x*y+z.
func (x Num) MulAdd(y, z Num) Num { return x.w.Wrap(x.w.B.MultiplyAdd(x.in, y.in, z.in)) }

// LessProduct returns x-y*z.
func (x Num) LessProduct(y, z Num) Num { return y.Neg().MulAdd(z, x) }

// Square returns x*x.
func (x Num) Square() Num { return x.Mul(x) }

// Neg returns -x.
func (x Num) Neg() Num { return x.apply(ir.Neg) }

// Abs returns |x|.
func (x Num) Abs() Num { return x.apply(ir.Abs) }

// Sqrt returns the square root.
func (x Num) Sqrt() Num { return x.apply(ir.Sqrt) }

// Round returns the nearest whole number.
func (x Num) Round() Num { return x.apply(ir.Round) }

// Min returns the lesser, or NaN if either is.
func (x Num) Min(y Num) Num { return x.apply(ir.Min, y) }

// Max returns the greater, or NaN if either is.
func (x Num) Max(y Num) Num { return x.apply(ir.Max, y) }

// Plus adds a constant.
func (x Num) Plus(n int) Num { return x.Add(x.Like(float64(n))) }

// Times multiplies by a whole constant.
func (x Num) Times(n int) Num { return x.Mul(x.Like(float64(n))) }

// Scaled multiplies a float by a constant.
func (x Num) Scaled(c float64) Num { return x.Mul(x.Like(c)) }

// Over divides by a constant.
func (x Num) Over(n int) Num { return x.Div(x.Like(float64(n))) }

// CeilOver divides a count by a constant, and rounds up.
func (x Num) CeilOver(n int) Num { return x.Plus(n - 1).Over(n) }

// CeilDiv divides a count by a positive one, and rounds up.
func (x Num) CeilDiv(y Num) Num { return x.Add(y).Plus(-1).Div(y) }

// CeilLog2 returns the least b for which a count is at most 2 to the power b.
func (x Num) CeilLog2() Num {
	return x.w.Wrap(emit.Log2(x.w.B, x.Max(x.Like(1)).Times(2).Plus(-1).As(ir.F64).in, 0))
}

// TwoTo returns 2 to the power x.
func (x Num) TwoTo() Num { return x.Like(1).Shl(x) }

// LowBits returns the lowest n bits of x.
func (x Num) LowBits(n Num) Num { return x.And(n.TwoTo().Plus(-1)) }

// Odd returns x or x+1. Rows that are an odd distance apart start in different banks of a GPU's shared memory.
func (x Num) Odd() Num { return x.Or(x.Like(1)) }

// RoundDown returns the last multiple of a power of two.
func (x Num) RoundDown(unit int) Num { return x.And(x.Like(float64(-unit))) }

// RoundUp returns the next multiple of a power of two.
func (x Num) RoundUp(unit int) Num { return x.Plus(unit - 1).RoundDown(unit) }

// Eq returns x == y.
func (x Num) Eq(y Num) Num { return x.apply(ir.Eq, y) }

// Ne returns x != y.
func (x Num) Ne(y Num) Num { return x.apply(ir.Ne, y) }

// Lt returns x < y.
func (x Num) Lt(y Num) Num { return x.apply(ir.Lt, y) }

// Le returns x <= y.
func (x Num) Le(y Num) Num { return x.apply(ir.Le, y) }

// Gt returns x > y.
func (x Num) Gt(y Num) Num { return y.Lt(x) }

// Ge returns x >= y.
func (x Num) Ge(y Num) Num { return y.Le(x) }

// IsZero returns x == 0.
func (x Num) IsZero() Num { return x.Eq(x.Like(0)) }

// IsNaN returns x != x.
func (x Num) IsNaN() Num { return x.Ne(x) }

// AtMost compares x with a constant.
func (x Num) AtMost(n int) Num { return x.Le(x.Like(float64(n))) }

// AtLeast compares x with a constant.
func (x Num) AtLeast(n int) Num { return x.Ge(x.Like(float64(n))) }

// And is of bools, or of each bit.
func (x Num) And(y Num) Num {
	if x.Is(0) || y.Is(0) {
		return x.Like(0)
	}
	return x.apply(ir.And, y)
}

// Or is of bools, or of each bit.
func (x Num) Or(y Num) Num {
	if x.DType() == ir.Bool && (x.Is(1) || y.Is(1)) {
		return x.Like(1)
	}
	return x.apply(ir.Or, y)
}

// Xor is of bools, or of each bit.
func (x Num) Xor(y Num) Num { return x.apply(ir.Xor, y) }

// Not is of a bool, or of each bit.
func (x Num) Not() Num { return x.apply(ir.Not) }

// Shl shifts left by less than x's width.
func (x Num) Shl(by Num) Num { return x.apply(ir.Shl, by.As(x.DType())) }

// Shr shifts right by less than x's width.
func (x Num) Shr(by Num) Num { return x.apply(ir.Shr, by.As(x.DType())) }

// Choose returns then where x is true, and otherwise where it is not.
func (x Num) Choose(then, otherwise Num) Num {
	if !then.in.Type.Pointer {
		return x.apply(ir.Select, then, otherwise)
	}
	chosen := x.w.Var(otherwise)
	x.w.If(x, func() { chosen.Set(then) })
	return chosen.Get()
}

// As converts x.
func (x Num) As(t ir.DType) Num { return x.w.Wrap(x.w.B.Convert(x.in, t)) }

// Bits gives x's bits another type of the same width.
func (x Num) Bits(t ir.DType) Num {
	if x.DType() == t {
		return x
	}
	return x.w.Wrap(x.w.B.Cast(ir.Bitcast, t, x.in))
}

// Splat returns a scalar in each of some lanes.
func (x Num) Splat(lanes int) Num { return x.w.Wrap(x.w.B.Splat(x.in, lanes)) }

// Combine applies a function of two operands, such as a reduction's.
func (x Num) Combine(fn ir.Fn, y Num) Num { return x.apply(fn, y) }

// Fold combines the lanes with fn.
func (x Num) Fold(fn ir.Fn) Num { return x.w.Wrap(x.w.B.Fold(fn, x.in)) }

// Shuffle returns, in each lane i, lane from(i) of x followed by y.
func (x Num) Shuffle(y Num, from func(i int) int) Num {
	return x.w.Wrap(x.w.B.Shuffle(x.in, y.in, ir.Map(ir.Range(0, x.in.Type.Lanes), from)))
}

// Exchange treats x and y as the rows of a matrix, and transposes each 2×2 square of blocks that are width lanes wide.
//
//	[a b c d] [e f g h], width 1  =>  [a e c g] [b f d h]
func Exchange(x, y Num, width int) (first, second Num) {
	lanes := x.in.Type.Lanes
	pick := func(i int) int { return i&^width + i&width/width*lanes }
	return x.Shuffle(y, pick), x.Shuffle(y, func(i int) int { return pick(i) + width })
}
