package translate

import (
	"go/ast"
	"go/types"
	"slices"

	"github.com/aotc/aotc/frontend/internal/gosrc"
	"github.com/aotc/aotc/ir"
)

// A numberType is a Go number or bool type. The IR has no integers narrower than 32 bits, so those are kept widened.
type numberType struct {
	ir.DType
	narrow int // the width in bits of such an integer, and otherwise 0
}

var numberTypes = map[types.BasicKind]numberType{
	types.Bool: {DType: ir.Bool}, types.Float32: {DType: ir.F32}, types.Float64: {DType: ir.F64},
	types.Int: {DType: ir.I64}, types.Int64: {DType: ir.I64}, types.Int32: {DType: ir.I32}, types.Int16: {ir.I32, 16}, types.Int8: {ir.I32, 8},
	types.Uint: {DType: ir.U64}, types.Uint64: {DType: ir.U64}, types.Uint32: {DType: ir.U32}, types.Uint16: {ir.U32, 16}, types.Uint8: {ir.U32, 8},
	types.Uintptr: {DType: ir.U64},
}

// resolve returns the type that a type parameter stands for, or else typ.
func resolve(typ types.Type, args gosrc.TypeArgs) types.Type {
	typ = types.Unalias(typ)
	if param, ok := typ.(*types.TypeParam); ok && args[param] != nil {
		return resolve(args[param], args)
	}
	return types.Default(typ)
}

func (t *translator) underlying(typ types.Type) types.Type {
	return resolve(typ, t.frame.typeArgs).Underlying()
}

// typeOf returns the underlying type of an expression, and refuses one that is outside the subset.
func (t *translator) typeOf(e ast.Expr) types.Type {
	typ := t.info().TypeOf(e)
	if typ == nil {
		typ = types.Typ[types.Invalid]
	}
	t.admit(e, types.ExprString(e), typ)
	return t.underlying(typ)
}

func (t *translator) numberType(typ types.Type) numberType {
	return numberTypes[t.underlying(typ).(*types.Basic).Kind()]
}

// admit refuses something of a type that is outside the subset.
func (t *translator) admit(node ast.Node, what string, typ types.Type) {
	if kind, remedy := t.objection(typ, nil); kind != "" {
		t.refuse(node, remedy, "%s: its type is %s, and %s are not supported", what, typeString(typ), kind)
	}
}

func typeString(typ types.Type) string { return types.TypeString(typ, (*types.Package).Name) }

// objection names what keeps a type out of the subset, if anything does. It is part of the outer ones.
func (t *translator) objection(typ types.Type, outer []types.Type) (kind, remedy string) {
	if _, unknown := resolve(typ, t.frame.typeArgs).(*types.TypeParam); unknown {
		return "type parameters that the signature does not show", "call it from a function that is not generic, and give that to Call or Map"
	}
	typ = t.underlying(typ)
	if slices.Contains(outer, typ) {
		return "types that contain themselves", "keep the nodes in one slice, and link them by their indices"
	}
	var parts []types.Type
	switch typ := typ.(type) {
	case *types.Basic:
		return basicObjection(typ)
	case *types.Struct:
		parts = ir.Map(slices.Collect(typ.Fields()), (*types.Var).Type)
	case *types.Tuple:
		parts = ir.Map(slices.Collect(typ.Variables()), (*types.Var).Type)
	case *types.Slice:
		parts = []types.Type{typ.Elem()}
	case *types.Array:
		if t.holdsSlices(typ.Elem()) {
			return "arrays that hold slices", "use a slice or a struct in place of the array"
		}
		parts = []types.Type{typ.Elem()}
	case *types.Pointer:
		return "pointers", "pass values, and return what changes"
	case *types.Map:
		return "maps", "use a slice, or a switch"
	case *types.Signature:
		return "function values", "declare the function at the top level, and call it by its name"
	case *types.Chan:
		return "channels", "use a loop; aotc shares independent steps among threads"
	default:
		return "interfaces", "use a concrete type or a type parameter; in place of an error, return a bool or panic"
	}
	for _, part := range parts {
		if kind, remedy = t.objection(part, append(outer, typ)); kind != "" {
			break
		}
	}
	return kind, remedy
}

func basicObjection(typ *types.Basic) (kind, remedy string) {
	switch _, known := numberTypes[typ.Kind()]; {
	case known, typ.Kind() == types.UntypedNil:
		return "", ""
	case typ.Info()&types.IsString != 0:
		return "strings", "use an integer constant for each case"
	case typ.Info()&types.IsComplex != 0:
		return "complex numbers", "use a struct of two floats"
	}
	return "such types", "use numbers, bools, structs, arrays and slices"
}

func (t *translator) holdsSlices(typ types.Type) bool {
	switch typ := t.underlying(typ).(type) {
	case *types.Slice:
		return true
	case *types.Array:
		return t.holdsSlices(typ.Elem())
	case *types.Struct:
		return slices.ContainsFunc(slices.Collect(typ.Fields()), func(f *types.Var) bool { return t.holdsSlices(f.Type()) })
	}
	return false
}

// elemType returns the type of the elements of a slice or array.
func (t *translator) elemType(typ types.Type) types.Type {
	return t.underlying(typ).(interface{ Elem() types.Type }).Elem()
}

// zero returns the zero value of a type or, given some axes, an array of them.
func (t *translator) zero(typ types.Type, axes ...ir.Size) value {
	switch typ := t.underlying(typ).(type) {
	case *types.Struct:
		return record(ir.Map(slices.Collect(typ.Fields()), func(f *types.Var) value { return t.zero(f.Type(), axes...) }))
	case *types.Array:
		return t.zero(typ.Elem(), append(slices.Clip(axes), ir.Int(typ.Len()))...)
	case *types.Slice:
		elements := t.zero(typ.Elem(), append(slices.Clip(axes), ir.Int(0))...)
		if len(axes) == 0 {
			return t.allocate(elements, t.b.Int(0))
		}
		return record{rowLengths: t.zero(types.Typ[types.Int], axes...), rowElements: elements}
	}
	return number{t.b.Zeros(ir.Type{DType: t.numberType(typ).DType, Shape: axes})}
}
