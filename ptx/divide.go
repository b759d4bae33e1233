package ptx

import (
	"fmt"
	"math"
	mathbits "math/bits"

	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/ir/loop"
)

// A GPU has no instruction that divides integers, or that multiplies 64 bits. ptxas makes a call of
// about a hundred instructions for the first and takes three for the second, even with a power of two.

// byConstant prints a product, quotient or remainder of x by a small positive constant. It returns "" for anything else.
func (k *kernel) byConstant(in *loop.Instr, x string) string {
	t, y := in.Type.DType, in.Args[len(in.Args)-1]
	if y.Kind != loop.Const || t.Int(y.Data[0]) < 1 || t.Int(y.Data[0]) > math.MaxInt32 {
		return ""
	}
	switch n := int(t.Int(y.Data[0])); {
	case in.Fn == ir.Mul:
		return k.times(t, x, n)
	case in.Fn != ir.Div && in.Fn != ir.Rem:
		return ""
	case n&(n-1) != 0:
		return k.quotient(in.Fn, t, x, k.constant(t, y.Data[0]))
	default:
		return k.byPowerOfTwo(in.Fn, t, x, n)
	}
}

// times multiplies by a positive constant.
func (k *kernel) times(t ir.DType, x string, n int) string {
	if n&(n-1) != 0 {
		return k.op(t, "mul.lo."+signed(t), x, fmt.Sprint(n))
	}
	return k.op(t, "shl."+bits(t), x, fmt.Sprint(mathbits.TrailingZeros(uint(n))))
}

// byPowerOfTwo shifts. That rounds down, so n-1 is first added to a negative x.
func (k *kernel) byPowerOfTwo(fn ir.Fn, t ir.DType, x string, n int) string {
	raised := x
	if t.IsSigned() {
		negative := k.op(t, "shr."+typeNames[t], x, fmt.Sprint(8*t.Bytes()-1))
		raised = k.op(t, "add."+signed(t), x, k.op(t, "and."+bits(t), negative, fmt.Sprint(n-1)))
	}
	quotient := k.op(t, "shr."+typeNames[t], raised, fmt.Sprint(mathbits.TrailingZeros(uint(n))))
	if fn == ir.Div {
		return quotient
	}
	return k.op(t, "sub."+signed(t), x, k.times(t, quotient, n))
}

// divide keeps 0, and for signed types -1, away from the instruction, whose result PTX leaves open.
func (k *kernel) divide(fn ir.Fn, t ir.DType, x, y string) string {
	special := k.compare(ir.Eq, t, y, "0")
	if t.IsSigned() {
		special = k.op(ir.Bool, "or.pred", special, k.compare(ir.Eq, t, y, "-1"))
	}
	result := k.quotient(fn, t, x, k.choose(t, special, "1", y))
	if fn == ir.Rem {
		return result
	}
	return k.choose(t, special, k.op(t, "mul.lo."+signed(t), x, y), result)
}

// quotient prints a Div or Rem whose result PTX defines. Indices nearly always fit 32 bits, and are then divided in a fifth of the time.
func (k *kernel) quotient(fn ir.Fn, t ir.DType, x, y string) string {
	name := fn.String() + "." + typeNames[t]
	if t.Bytes() < 8 {
		return k.op(t, name, x, y)
	}
	long := k.compare(ir.Ne, t, k.op(t, "shr.u64", k.op(t, "or.b64", x, y), "32"), "0")
	divisor := k.op(ir.U32, "max.u32", k.fromWord(ir.U32, y), "1")
	result := k.toWord(ir.U32, k.op(ir.U32, fn.String()+".u32", k.fromWord(ir.U32, x), divisor))
	k.when(long, name, result, x, y)
	return result
}
