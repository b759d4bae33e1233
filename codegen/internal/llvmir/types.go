package llvmir

// This file spells the loop IR's types and constants.

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	ll "github.com/llir/llvm/ir"
	"github.com/llir/llvm/ir/constant"
	"github.com/llir/llvm/ir/types"
	"github.com/llir/llvm/ir/value"

	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/ir/loop"
)

func element(t ir.DType) types.Type {
	return [...]types.Type{types.I1, types.I32, types.I64, types.I32, types.I64, types.Float, types.Double}[t]
}

// stored returns the type that t has in memory, where a bool is a byte.
func stored(t ir.DType) types.Type {
	if t == ir.Bool {
		return types.I8
	}
	return element(t)
}

func lanesOf(t types.Type, lanes int) types.Type {
	if lanes == 1 {
		return t
	}
	return types.NewVector(uint64(lanes), t)
}

func typeOf(t loop.Type) types.Type {
	if t.Pointer {
		return types.NewPointer(stored(t.DType))
	}
	return lanesOf(element(t.DType), t.Lanes)
}

// literal is a constant given by its text. llir's own floats are not exact.
type literal struct {
	typ  types.Type
	text string
}

func (l literal) IsConstant()      {}
func (l literal) Type() types.Type { return l.typ }
func (l literal) Ident() string    { return l.text }
func (l literal) String() string   { return l.typ.String() + " " + l.text }

func scalarText(t ir.DType, x ir.Scalar) string {
	switch {
	case t.IsFloat():
		return fmt.Sprintf("0x%016X", math.Float64bits(t.Float(x)))
	case t == ir.U32:
		t = ir.I32
	}
	return strconv.FormatInt(t.Int(x), 10)
}

// sequence returns the elements of a vector or array constant.
func sequence(elem types.Type, t ir.DType, data []ir.Scalar) string {
	return strings.Join(ir.Map(data, func(x ir.Scalar) string { return elem.String() + " " + scalarText(t, x) }), ", ")
}

func vector(t loop.Type, lane func(i int) ir.Scalar) constant.Constant {
	if t.Lanes == 1 {
		return literal{typeOf(t), scalarText(t.DType, lane(0))}
	}
	return literal{typeOf(t), "<" + sequence(element(t.DType), t.DType, ir.Map(ir.Range(0, t.Lanes), lane)) + ">"}
}

func filled(t loop.Type, x ir.Scalar) constant.Constant {
	return vector(t, func(int) ir.Scalar { return x })
}

func i64(n int64) constant.Constant { return constant.NewInt(types.I64, n) }

func i32(n int) constant.Constant { return constant.NewInt(types.I32, int64(n)) }

// mangle returns the suffix that names t in an overloaded intrinsic.
func mangle(t types.Type) string {
	switch t := t.(type) {
	case *types.VectorType:
		return fmt.Sprint("v", t.Len, mangle(t.ElemType))
	case *types.PointerType:
		return "p0" + mangle(t.ElemType)
	}
	return strings.NewReplacer("float", "f32", "double", "f64").Replace(t.String())
}

// intrinsic calls an LLVM intrinsic that is overloaded on the given types.
func (f *function) intrinsic(name string, overloads []types.Type, result types.Type, args ...value.Value) value.Value {
	name = "llvm." + name + "." + strings.Join(ir.Map(overloads, mangle), ".")
	if f.intrinsics[name] == nil {
		f.intrinsics[name] = f.module.NewFunc(name, result, ir.Map(args, func(x value.Value) *ll.Param { return ll.NewParam("", x.Type()) })...)
	}
	return f.at.NewCall(f.intrinsics[name], args...)
}
