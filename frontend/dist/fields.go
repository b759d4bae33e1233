package dist

import (
	"slices"
	"strings"

	"github.com/aotc/aotc/frontend/aot"
	"github.com/aotc/aotc/frontend/internal/advice"
	"github.com/aotc/aotc/frontend/internal/common"
	"github.com/aotc/aotc/ir"
)

// A spec is a distribution as the user wrote it.
type spec struct {
	name   string
	fields []field
}

func specOf(name string, fields ...field) spec { return spec{name, fields} }

// A field is an operand of a distribution, or its x.
type field struct {
	name  string
	value aot.Operand
	// anyType allows an array of integers or bools.
	anyType bool
	// whole says that only whole numbers have a meaning, so there is no derivative by it.
	whole bool
}

func required(name string, value aot.Operand) field { return field{name: name, value: value} }

func optional(name string, value, otherwise aot.Operand) field {
	if value == nil {
		value = otherwise
	}
	return required(name, value)
}

func count(name string, value aot.Operand) field {
	return field{name: name, value: value, anyType: true, whole: true}
}

// oneOf returns the field that is set, of several that each give a parameter in another form.
func oneOf(distribution string, forms ...field) field {
	names := func(fields []field) []string { return ir.Map(fields, func(f field) string { return f.name }) }
	set := slices.DeleteFunc(slices.Clone(forms), func(f field) bool { return f.value == nil })
	if len(set) != 1 {
		has := "none"
		if len(set) > 1 {
			has = strings.Join(names(set), " and ")
		}
		common.Refuse("they are forms of one parameter: set one, and leave the rest nil",
			"dist.%s: needs exactly one of the fields %s, but has %s", distribution, strings.Join(names(forms), ", "), has)
	}
	return set[0]
}

// at returns s with x before its fields.
func (s spec) at(x field) spec { return spec{s.name, slices.Concat([]field{x}, s.fields)} }

func isFloat(t aot.DType) bool { return t == aot.F32 || t == aot.F64 }

// graph returns the trace that the fields belong to.
func (s spec) graph() *aot.Graph {
	return common.Tracer.GraphOf(ir.Map(s.fields, func(f field) aot.Operand { return f.value })...)
}

// floatType returns the type of the float arrays among the fields, or F64 if there are none.
func (s spec) floatType() aot.DType {
	t, first := aot.F64, -1
	for i, f := range s.fields {
		switch a, isArray := f.value.(aot.Array); {
		case !isArray || !isFloat(a.DType()):
		case first < 0:
			t, first = a.DType(), i
		case a.DType() != t:
			common.Refuse(advice.Convert(common.TypeOf(a), ir.DType(t)), "dist.%s: %s is %s, but %s is %s",
				s.name, s.fields[first].name, s.fields[first].value, f.name, a)
		}
	}
	return t
}

// arrays returns the fields as arrays of the float type t. Each keeps its own shape, so that work on a scalar is done once.
func (s spec) arrays(g *aot.Graph, t aot.DType) []aot.Array {
	return ir.Map(s.fields, func(f field) aot.Array {
		switch v := f.value.(type) {
		case nil:
			common.Refuse("give it an Array or a number", "dist.%s: %s is not set, and has no default", s.name, f.name)
		case bool:
			if f.anyType {
				return g.Const(v).As(t)
			}
		case aot.Array:
			if !f.anyType && !isFloat(v.DType()) {
				common.Refuse(advice.Domain(ir.DType(v.DType()), ir.Floats), "dist.%s: %s needs floats, not %s", s.name, f.name, v)
			}
			if f.whole {
				v = aot.StopGradient(v)
			}
			return v.As(t)
		}
		return g.Full(t, f.value)
	})
}

// needVectors refuses a scalar in place of an array that has a vector along its last axis.
func needVectors(owner, name string, x aot.Array) {
	if x.Rank() == 0 {
		common.Refuse("give it a vector along its last axis; BroadcastTo repeats a number", "dist.%s: %s needs a vector, not the scalar %s", owner, name, x)
	}
}

// needSameLength refuses vectors of another length than the last axis of a field. Unlike other axes, these do not stretch.
func needSameLength(owner, name string, x aot.Array, fieldName string, field aot.Array) {
	if needVectors(owner, name, x); x.Dim(-1) != field.Dim(-1) {
		common.Refuse(advice.Setting{}.Sizes(common.Tracer.Size(x.Dim(-1)), common.Tracer.Size(field.Dim(-1))),
			"dist.%s: %s is %s and %s is %s, but their last axes must be equal", owner, name, x, fieldName, field)
	}
}

// commonShape returns the shape that arrays broadcast to.
func commonShape(xs ...aot.Array) []aot.Size { return common.Tracer.Broadcast(xs...)[0].Shape() }

// batchOf returns the shape of x without its last axis.
func batchOf(x aot.Array) []aot.Size { return slices.Clip(x.Shape()[:x.Rank()-1]) }
