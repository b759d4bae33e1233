package translate

import (
	"go/types"
	"slices"

	"github.com/aotc/aotc/frontend/internal/gosrc"
	"github.com/aotc/aotc/ir"
)

// AnyLength is the length of a slice's axis in a Form.
const AnyLength = -1

// A Form says which arrays can stand for a Go type.
type Form struct {
	DType   ir.DType
	Lengths []int64
}

// FormOf returns the form of a number or bool, or of slices and arrays of them. Any other type has none.
func FormOf(typ types.Type, args gosrc.TypeArgs) (form Form, ok bool) {
	for seen := []types.Type{}; !slices.Contains(seen, typ); {
		seen = append(seen, typ)
		switch u := resolve(typ, args).Underlying().(type) {
		case *types.Slice:
			form.Lengths, typ = append(form.Lengths, AnyLength), u.Elem()
		case *types.Array:
			form.Lengths, typ = append(form.Lengths, u.Len()), u.Elem()
		case *types.Basic:
			number, ok := numberTypes[u.Kind()]
			form.DType = number.DType
			return form, ok
		}
	}
	return form, false
}

// argument returns the Go value of this type that has the elements of x.
func (t *translator) argument(x *ir.Value, typ types.Type) value {
	if x.DType.IsFloat() {
		t.inputs = append(t.inputs, x)
	}
	if _, isSlice := t.underlying(typ).(*types.Slice); isSlice {
		return t.allocate(t.rows(x, t.elemType(typ), 1), t.b.DimValue(x.Shape[0]))
	}
	return t.rows(x, typ, 0)
}

// rows returns x as an array of values of this type, along so many axes.
func (t *translator) rows(x *ir.Value, typ types.Type, axes int) value {
	switch u := t.underlying(typ).(type) {
	case *types.Slice:
		lengths := t.b.Broadcast(t.b.DimValue(x.Shape[axes]), x.Shape[:axes], nil)
		return record{rowLengths: number{lengths}, rowElements: t.rows(x, u.Elem(), axes+1)}
	case *types.Array:
		return t.rows(x, u.Elem(), axes+1)
	}
	if number := t.numberType(typ); number.narrow > 0 {
		spare := t.constant(x.DType, int64(32-number.narrow))
		t.checkAll(t.b.Apply(ir.Eq, x, t.b.Apply(ir.Shr, t.b.Apply(ir.Shl, x, spare), spare)), "an argument does not fit in "+typeString(typ))
	}
	return number{x}
}

func (t *translator) checkAll(ok *ir.Value, message string) {
	t.check(t.b.Reduce(ir.And, ok, ir.Range(0, ok.Rank())), message)
}

// result returns the array for a value that the function has returned.
func (t *translator) result(v value) *ir.Value {
	s, isSlice := v.(slice)
	if !isSlice {
		return scalarOf(v)
	}
	t.b.Pos = s.made
	return t.matrix(t.elements(s, t.resultLength(s)))
}

// resultLength returns the length of a result. Unless it follows from the export's sizes, the call computes it.
func (t *translator) resultLength(s slice) ir.Size {
	n, known := t.asSize(s.length)
	if _, bound := t.boundIn(t.b, ir.Shape{n}); known && !bound {
		t.trace.Require(ir.Size{}, n, "the length of this slice")
		return n
	}
	if !s.isPadded() || s.byData {
		return t.sizeFor(s.length)
	}
	// It is one of several slices, such as nil on one path. The longest gives the shape.
	n = t.backingSize(s)
	t.check(t.apply(ir.Eq, s.length, t.b.DimValue(n)), "the function returns a slice of length {0}, but its result has length {1} on another path",
		s.length, t.b.DimValue(n))
	return n
}

// matrix returns the array for some elements, which may be rows.
func (t *translator) matrix(v value) *ir.Value {
	rows, areRows := v.(record)
	if !areRows {
		return scalarOf(v)
	}
	lengths, x := scalarOf(rows[rowLengths]), t.matrix(rows[rowElements])
	t.checkAll(t.b.Apply(ir.Eq, lengths, t.b.DimValue(x.Shape[lengths.Rank()])), "the function returns rows of different lengths")
	return x
}
