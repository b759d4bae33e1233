package ptx

import (
	"fmt"

	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/ir/loop"
)

var typeNames = [...]string{ir.I32: "s32", ir.I64: "s64", ir.U32: "u32", ir.U64: "u64", ir.F32: "f32", ir.F64: "f64"}

// signed returns the name for an operation on t that is the same with and without a sign.
func signed(t ir.DType) string { return fmt.Sprint("s", 8*t.Bytes()) }

// apply has the meaning of ir.Fn.Eval.
func (k *kernel) apply(in *loop.Instr, args []string) string {
	t, x, y := in.Args[len(args)-1].Type.DType, args[0], args[len(args)-1]
	switch in.Fn {
	case ir.Eq, ir.Ne, ir.Lt, ir.Le:
		return k.compare(in.Fn, t, x, y)
	case ir.Select:
		return k.choose(t, x, args[1], y)
	case ir.Bitcast:
		return x
	case ir.Convert:
		return k.convert(x, t, in.Type.DType)
	case ir.And, ir.Or, ir.Xor, ir.Not:
		return k.op(t, in.Fn.String()+"."+bits(t), args...)
	default:
		if t.IsFloat() {
			return k.float(in.Fn, t, args)
		}
		if result := k.byConstant(in, x); result != "" {
			return result
		}
		return k.integer(in.Fn, t, args)
	}
}

func (k *kernel) compare(fn ir.Fn, t ir.DType, x, y string) string {
	switch {
	case t == ir.Bool && fn == ir.Ne:
		return k.op(t, "xor.pred", x, y)
	case t == ir.Bool:
		return k.op(t, "not.pred", k.compare(ir.Ne, t, x, y))
	case t.IsFloat() && fn == ir.Ne:
		return k.op(ir.Bool, "setp.neu."+typeNames[t], x, y)
	}
	return k.op(ir.Bool, "setp."+fn.String()+"."+typeNames[t], x, y)
}

func (k *kernel) choose(t ir.DType, p, yes, no string) string {
	if t != ir.Bool {
		return k.op(t, "selp."+bits(t), yes, no, p)
	}
	chosen := k.op(t, "mov.pred", no)
	k.when(p, "mov.pred", chosen, yes)
	return chosen
}

func (k *kernel) float(fn ir.Fn, t ir.DType, args []string) string {
	name, x, y := typeNames[t], args[0], args[len(args)-1]
	switch fn {
	case ir.Neg, ir.Abs:
		return k.op(t, fn.String()+"."+name, x)
	case ir.Floor:
		return k.op(t, "cvt.rmi."+name+"."+name, x)
	case ir.Round:
		return k.op(t, "cvt.rni."+name+"."+name, x)
	case ir.Max, ir.Min:
		// PTX's own drop a NaN.
		low, high := x, y
		if fn == ir.Max {
			low, high = y, x
		}
		return k.choose(t, k.op(ir.Bool, "or.pred", k.compare(ir.Lt, t, low, high), k.compare(ir.Ne, t, x, x)), x, y)
	default:
		return k.op(t, fn.String()+".rn."+name, args...)
	}
}

func (k *kernel) integer(fn ir.Fn, t ir.DType, args []string) string {
	x, y := args[0], args[len(args)-1]
	switch fn {
	case ir.Mul:
		return k.op(t, "mul.lo."+signed(t), x, y)
	case ir.Max, ir.Min:
		return k.op(t, fn.String()+"."+typeNames[t], x, y)
	case ir.Div, ir.Rem:
		return k.divide(fn, t, x, y)
	case ir.Shl, ir.Shr:
		if t.Bytes() == 8 {
			y = k.fromWord(ir.U32, y)
		}
		count := k.op(ir.U32, "and.b32", y, fmt.Sprint(8*t.Bytes()-1))
		if fn == ir.Shl {
			return k.op(t, "shl."+bits(t), x, count)
		}
		return k.op(t, "shr."+typeNames[t], x, count)
	default:
		if fn == ir.Abs && !t.IsSigned() {
			return x
		}
		return k.op(t, fn.String()+"."+signed(t), args...)
	}
}

func (k *kernel) convert(x string, from, to ir.DType) string {
	names := typeNames[to] + "." + typeNames[from]
	switch {
	case to == ir.Bool:
		return k.compare(ir.Ne, from, x, k.constant(from, 0))
	case from == ir.Bool:
		return k.choose(to, x, k.constant(to, to.FromInt(1)), "0")
	case from == ir.F32 && to == ir.F64:
		return k.op(to, "cvt."+names, x)
	case to.IsFloat():
		return k.op(to, "cvt.rn."+names, x)
	case from.IsFloat():
		// The instruction saturates, but what it gives for NaN depends on the types.
		return k.choose(to, k.compare(ir.Ne, from, x, x), "0", k.op(to, "cvt.rzi."+names, x))
	case from.Bytes() == to.Bytes():
		return x
	case from.Bytes() > to.Bytes():
		return k.fromWord(to, x)
	case from.IsSigned():
		return k.op(to, "cvt.s64.s32", x)
	}
	return k.toWord(from, x)
}
