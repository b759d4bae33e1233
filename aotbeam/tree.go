package aotbeam

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
)

// A tree describes a type that can be summed.
type tree struct {
	form  form
	name  string  // of the field that holds it, if any
	parts []*tree // a struct's fields, or a list's one element
}

type form int

const (
	scalarForm form = iota
	vectorForm      // a slice or an array of scalars
	matrixForm
	denseForm
	listForm // a slice or an array of anything else
	structForm
)

// newTree describes t, which is at that path. It has a codec, and so does not contain itself.
func newTree(t reflect.Type, path string) (*tree, error) {
	switch kind := t.Kind(); {
	case isScalar(t):
		return &tree{form: scalarForm}, nil
	case (kind == reflect.Slice || kind == reflect.Array) && isScalar(t.Elem()):
		return &tree{form: vectorForm}, nil
	case kind == reflect.Slice || kind == reflect.Array:
		element, err := newTree(t.Elem(), path+"[]")
		return &tree{form: listForm, parts: []*tree{element}}, err
	case kind != reflect.Struct || t == timeType:
		return nil, fmt.Errorf("%s is a %v\n\tsum only numbers, and structs, arrays and slices of them", cmp.Or(path, "it"), t)
	case isMatrix(t):
		return &tree{form: matrixForm}, nil
	case isDense(t):
		return &tree{form: denseForm}, nil
	}
	whole := &tree{form: structForm}
	for field := range t.Fields() {
		part, err := newTree(field.Type, join(path, field.Name))
		if err != nil {
			return nil, err
		}
		part.name = field.Name
		whole.parts = append(whole.parts, part)
	}
	return whole, nil
}

// A route leads from a tree's root to one of its parts. It is made into text only on demand.
type route []turn

// A turn is to a field, or if that is blank, to an element.
type turn struct {
	field string
	index int
}

func (r route) String() (path string) {
	for _, t := range r {
		if t.field != "" {
			path = join(path, t.field)
		} else {
			path += fmt.Sprintf("[%d]", t.index)
		}
	}
	return cmp.Or(path, "the value")
}

// walk visits the leaves of v in order. A list counts as a leaf with a length and no elements, and comes before what is in it.
func (t *tree) walk(v reflect.Value, at route, visit func(form, reflect.Value, route) error) error {
	if t.form == structForm {
		for i, part := range t.parts {
			if err := part.walk(v.Field(i), append(at, turn{field: part.name}), visit); err != nil {
				return err
			}
		}
		return nil
	}
	if err := visit(t.form, v, at); err != nil || t.form != listForm {
		return err
	}
	for i := range v.Len() {
		if err := t.parts[0].walk(v.Index(i), append(at, turn{index: i}), visit); err != nil {
			return err
		}
	}
	return nil
}

// read appends the sizes of the leaf v to shape. Its elements are a slice, a scalar, or for a list the zero Value.
func (f form) read(v reflect.Value, shape []int) (_ []int, elements reflect.Value, _ error) {
	switch f {
	case vectorForm:
		return append(shape, v.Len()), v.Slice(0, v.Len()), nil
	case listForm:
		return append(shape, v.Len()), reflect.Value{}, nil
	case matrixForm:
		m := matrixOf(v)
		elements, ok := m.elements()
		if !ok {
			return nil, elements, fmt.Errorf("has %d elements, which do not make %d rows and %d columns with stride %d", m.data.Len(), m.rows, m.cols, m.stride)
		}
		return append(shape, m.rows, m.cols), elements, nil
	case denseForm:
		sizes, data := view[int](v.FieldByName("Shape")), v.FieldByName("Data")
		elements, ok := denseElements(sizes, data)
		if !ok {
			return nil, elements, fmt.Errorf("has %d elements, which do not make the shape %v", data.Len(), sizes)
		}
		return append(shape, sizes...), elements, nil
	}
	return shape, v, nil
}

// allocate gives the zero leaf v that shape and count of elements.
func (f form) allocate(v reflect.Value, shape []int, count int) {
	switch f {
	case vectorForm, listForm:
		count = shape[0]
	case matrixForm:
		v.FieldByName("Rows").SetInt(int64(shape[0]))
		v.FieldByName("Cols").SetInt(int64(shape[1]))
		v.FieldByName("Stride").SetInt(int64(shape[1]))
		v = v.FieldByName("Data")
	case denseForm:
		v.FieldByName("Shape").Set(reflect.ValueOf(slices.Clone(shape)))
		v = v.FieldByName("Data")
	}
	if v.Kind() == reflect.Slice {
		v.Set(reflect.MakeSlice(v.Type(), count, count))
	}
}
