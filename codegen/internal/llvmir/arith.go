package llvmir

import (
	"github.com/llir/llvm/ir/enum"
	"github.com/llir/llvm/ir/types"
	"github.com/llir/llvm/ir/value"

	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/ir/loop"
)

var comparisons = map[ir.Fn]struct {
	float            enum.FPred
	signed, unsigned enum.IPred
}{
	ir.Eq: {enum.FPredOEQ, enum.IPredEQ, enum.IPredEQ},
	ir.Ne: {enum.FPredUNE, enum.IPredNE, enum.IPredNE},
	ir.Lt: {enum.FPredOLT, enum.IPredSLT, enum.IPredULT},
	ir.Le: {enum.FPredOLE, enum.IPredSLE, enum.IPredULE},
}

func (f *function) compare(fn ir.Fn, t ir.DType, x, y value.Value) value.Value {
	switch c := comparisons[fn]; {
	case t.IsFloat():
		return f.at.NewFCmp(c.float, x, y)
	case t.IsSigned():
		return f.at.NewICmp(c.signed, x, y)
	default:
		return f.at.NewICmp(c.unsigned, x, y)
	}
}

// apply has the meaning of ir.Fn.Eval. No float operation has a fast-math flag.
func (f *function) apply(in *loop.Instr, args []value.Value) value.Value {
	t := in.Args[len(args)-1].Type
	x, y := args[0], args[len(args)-1]
	switch in.Fn {
	case ir.Eq, ir.Ne, ir.Lt, ir.Le:
		return f.compare(in.Fn, t.DType, x, y)
	case ir.Select:
		chosen := f.choose(t, x, args[1], y)
		if f.recurrent[in] {
			chosen.Metadata = append(chosen.Metadata, asBranch)
		}
		return chosen
	case ir.Bitcast:
		return f.cast(x, typeOf(in.Type))
	case ir.Convert:
		return f.convert(x, t, in.Type)
	case ir.Max, ir.Min:
		wins := f.compare(ir.Lt, t.DType, x, y)
		if in.Fn == ir.Max {
			wins = f.compare(ir.Lt, t.DType, y, x)
		}
		best := f.choose(t, wins, x, y)
		if !t.DType.IsFloat() {
			return best
		}
		return f.at.NewSelect(f.compare(ir.Ne, t.DType, x, x), x, best)
	default:
		if t.DType.IsFloat() {
			return f.float(in.Fn, args)
		}
		return f.integer(in.Fn, t, x, y)
	}
}

var floatIntrinsics = map[ir.Fn]string{ir.Abs: "fabs", ir.Sqrt: "sqrt", ir.Floor: "floor", ir.Round: "nearbyint", ir.FMA: "fma"}

func (f *function) float(fn ir.Fn, args []value.Value) value.Value {
	x, y := args[0], args[len(args)-1]
	switch fn {
	case ir.Add:
		return f.at.NewFAdd(x, y)
	case ir.Sub:
		return f.at.NewFSub(x, y)
	case ir.Mul:
		return f.at.NewFMul(x, y)
	case ir.Div:
		return f.at.NewFDiv(x, y)
	case ir.Neg:
		return f.at.NewFNeg(x)
	default:
		return f.intrinsic(floatIntrinsics[fn], []types.Type{x.Type()}, x.Type(), args...)
	}
}

func (f *function) integer(fn ir.Fn, t loop.Type, x, y value.Value) value.Value {
	zero := filled(t, 0)
	switch fn {
	case ir.Add:
		return f.at.NewAdd(x, y)
	case ir.Sub:
		return f.at.NewSub(x, y)
	case ir.Mul:
		return f.at.NewMul(x, y)
	case ir.Neg:
		return f.at.NewSub(zero, x)
	case ir.Abs:
		return f.at.NewSelect(f.compare(ir.Lt, t.DType, x, zero), f.at.NewSub(zero, x), x)
	case ir.And:
		return f.at.NewAnd(x, y)
	case ir.Or:
		return f.at.NewOr(x, y)
	case ir.Xor:
		return f.at.NewXor(x, y)
	case ir.Not:
		return f.at.NewXor(x, filled(t, t.DType.FromInt(-1)))
	case ir.Div, ir.Rem:
		return f.divide(fn, t, x, y)
	default:
		count := f.at.NewAnd(y, filled(t, ir.Scalar(8*t.DType.Bytes()-1)))
		switch {
		case fn == ir.Shl:
			return f.at.NewShl(x, count)
		case t.DType.IsSigned():
			return f.at.NewAShr(x, count)
		}
		return f.at.NewLShr(x, count)
	}
}

// divide keeps 0, and for signed types -1, away from the instruction, which would trap.
func (f *function) divide(fn ir.Fn, t loop.Type, x, y value.Value) value.Value {
	zero, one := filled(t, 0), filled(t, 1)
	byZero := f.compare(ir.Eq, t.DType, y, zero)
	if !t.DType.IsSigned() {
		y = f.at.NewSelect(byZero, one, y)
		if fn == ir.Rem {
			return f.at.NewURem(x, y)
		}
		return f.at.NewSelect(byZero, zero, f.at.NewUDiv(x, y))
	}
	special := f.at.NewOr(byZero, f.compare(ir.Eq, t.DType, y, filled(t, t.DType.FromInt(-1))))
	safe := f.at.NewSelect(special, one, y)
	if fn == ir.Rem {
		return f.at.NewSRem(x, safe)
	}
	return f.at.NewSelect(special, f.at.NewMul(x, y), f.at.NewSDiv(x, safe))
}

func (f *function) convert(x value.Value, from, to loop.Type) value.Value {
	in, out, t := from.DType, to.DType, typeOf(to)
	switch {
	case out == ir.Bool:
		return f.compare(ir.Ne, in, x, filled(from, 0))
	case in == ir.Bool && out.IsFloat() && to.Lanes > 1: // one instruction, where LLVM's conversion takes three
		return f.at.NewSelect(x, filled(to, out.FromFloat(1)), filled(to, 0))
	case in == ir.F32 && out == ir.F64:
		return f.at.NewFPExt(x, t)
	case in == ir.F64 && out == ir.F32:
		return f.at.NewFPTrunc(x, t)
	case in.IsFloat() && out.IsSigned():
		return f.intrinsic("fptosi.sat", []types.Type{t, x.Type()}, t, x)
	case in.IsFloat():
		return f.intrinsic("fptoui.sat", []types.Type{t, x.Type()}, t, x)
	case f.Arch == ARM64 && out == ir.F32 && in.Bytes() == 8:
		return f.at.NewFPTrunc(f.convert(f.roundToOdd(x, from), from, loop.Type{DType: ir.F64, Lanes: to.Lanes}), t)
	case out.IsFloat() && in.IsSigned():
		return f.at.NewSIToFP(x, t)
	case out.IsFloat():
		return f.at.NewUIToFP(x, t)
	case in.Bytes() == out.Bytes():
		return x
	case in.Bytes() > out.Bytes():
		return f.at.NewTrunc(x, t)
	case in.IsSigned():
		return f.at.NewSExt(x, t)
	}
	return f.at.NewZExt(x, t)
}
