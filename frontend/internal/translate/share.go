package translate

import "github.com/aotc/aotc/ir"

// sharing gives equal expressions one value, and makes each check once. The compiler would do so later, but
// package loops must see now that the two x[i] in `if x[i] > top { top = x[i] }` are one.
type sharing struct {
	values     map[expression]*ir.Value
	sizeValues map[string]*ir.Value
	checked    map[check]*ir.Region // where each has been made
}

// A check is a condition that must hold, always or given another.
type check struct{ ok, given *ir.Value }

type expression struct {
	kind  ir.Kind
	fn    ir.Fn
	dtype ir.DType
	args  [3]*ir.Value
	data  ir.Scalar
}

func newSharing() sharing {
	return sharing{map[expression]*ir.Value{}, map[string]*ir.Value{}, map[check]*ir.Region{}}
}

// shared emits an op that has one result, unless an equal one is in scope.
func (t *translator) shared(attrs ir.Attrs, result ir.Type, args []*ir.Value) *ir.Value {
	key := expression{kind: attrs.Kind, fn: attrs.Fn, dtype: result.DType}
	if len(attrs.Data) > 0 {
		key.data = attrs.Data[0]
	}
	whole := copy(key.args[:], args) == len(args)
	if v := t.values[key]; whole && v != nil && t.isInScope(v) {
		return v
	}
	v := t.b.Emit(attrs, args, []ir.Type{result})[0]
	if whole {
		t.values[key] = v
	}
	return v
}

func (t *translator) elementwise(fn ir.Fn, result ir.DType, args ...*ir.Value) *ir.Value {
	return t.shared(ir.Attrs{Kind: ir.Elementwise, Fn: fn}, ir.Type{DType: result}, args)
}

func (t *translator) scalarConstant(dtype ir.DType, x ir.Scalar) *ir.Value {
	return t.shared(ir.Attrs{Kind: ir.Const, Data: []ir.Scalar{x}}, ir.Type{DType: dtype}, nil)
}

func (t *translator) size(n ir.Size) *ir.Value {
	if v := t.sizeValues[n.String()]; v == nil || !t.isInScope(v) {
		t.sizeValues[n.String()] = t.b.DimValue(n)
	}
	return t.sizeValues[n.String()]
}

// isChecked reports whether ok is known to hold where another condition does.
func (t *translator) isChecked(ok, given *ir.Value) bool {
	both := given.From(ir.Elementwise)
	return t.encloses(t.checked[check{ok, given}]) || both != nil && both.Fn == ir.And && t.isChecked(ok, both.Args[0])
}

// isInScope reports whether the current region may use v.
func (t *translator) isInScope(v *ir.Value) bool { return t.encloses(v.Owner) }

// encloses reports whether r is the current region, or one around it.
func (t *translator) encloses(r *ir.Region) bool {
	b := t.b
	for b != nil && b.Region != r {
		b = b.Parent
	}
	return b != nil
}
