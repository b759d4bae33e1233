package aot

import (
	"fmt"
	"reflect"
	"slices"
	"strconv"

	"github.com/aotc/aotc/ir"
)

// Print writes the label and a tree's values to standard error each time it is reached, with enough digits to read
// them back. Under a derivative it prints the value, once. It needs no host.
//
//	aot.Print("layer", l) // layer: {W: [[1 2] [3 4]], B: [0.5 NaN]}
//
// x may also be a Dim, and a tree may hold Dims and Go numbers, bools and strings, as []any{i, x} does.
// To write the label alone, pass the [Graph].
func Print(label string, x any) {
	if g, ok := x.(*Graph); ok {
		g.print([]ir.Piece{{Text: label + "\n"}}, nil)
		return
	}
	var l line
	if label != "" {
		l.text = label + ": "
	}
	l.add("x", reflect.ValueOf(&x).Elem())
	if len(l.arrays) == 0 {
		fail("to write the label alone, pass the *aot.Graph; a Go value is known at build time, so it can go in the label",
			"the %T holds no Array or Dim, so nothing says which program it belongs to", x)
	}
	graphIn(l.arrays).print(append(l.pieces, ir.Piece{Text: l.text + "\n"}), l.arrays)
}

// print emits a Print. Equal ones share a number, so that the bodies that hold them are equal.
func (g *Graph) print(pieces []ir.Piece, arrays []Array) {
	b, e, values := g.builder(), g.export, g.useAll(arrays)
	if g.silent {
		return
	}
	number := slices.IndexFunc(e.Prints, func(known []ir.Piece) bool { return slices.Equal(known, pieces) })
	if number < 0 {
		number, e.Prints = len(e.Prints), append(e.Prints, pieces)
	}
	b.Emit(ir.Attrs{Kind: ir.Print, Index: number}, values, nil)
}

// silently traces with every Print left out.
func (g *Graph) silently(trace func()) {
	defer func(outer bool) { g.silent = outer }(g.silent)
	g.silent = true
	trace()
}

// printedAt prints what f prints on args, now and once. It returns f without that, to be evaluated there many times.
func (f function) printedAt(args []Array) function {
	g := f.g
	g.uncounted(func() { f.region = g.builder().Printed(f.region, g.useAll(slices.Concat(args, f.captures))) })
	return f
}

// silenced returns f without what it prints, to be evaluated again where it has already run.
func (f function) silenced() function {
	f.g.uncounted(func() { f.region = f.g.builder().Silenced(f.region) })
	return f
}

// uncounted traces what the user cannot help, such as the copies that a Print calls for. It does not count against the limits.
func (g *Graph) uncounted(trace func()) {
	limits, used := g.limits, g.used
	defer func() { g.limits, g.used = limits, used }()
	g.limits.Ops, g.limits.Constants = 0, 0
	trace()
}

// A line is what a Print writes, as far as it is known.
type line struct {
	pieces []ir.Piece
	arrays []Array // one for each piece
	text   string  // what follows the last of them
}

// add appends v, which is addressable, and which a message calls by its path.
func (l *line) add(path string, v reflect.Value) {
	v = reflect.NewAt(v.Type(), v.Addr().UnsafePointer()).Elem() // unexported fields too
	switch kind := v.Kind(); {
	case v.Type() == arrayType:
		l.addArray(path, v.Interface().(Array))
	case v.Type() == dimType:
		d := v.Interface().(Dim)
		size := d.size()
		l.addArray(path, d.g.wrap(d.g.builder().DimValue(size)))
	case kind == reflect.Struct:
		l.addAll("{", v.NumField(), "}", func(i int) {
			name := v.Type().Field(i).Name
			l.text += name + ": "
			l.add(path+"."+name, v.Field(i))
		})
	case kind == reflect.Slice, kind == reflect.Array:
		l.addAll("[", v.Len(), "]", func(i int) { l.add(path+"["+strconv.Itoa(i)+"]", v.Index(i)) })
	case kind == reflect.Interface && v.IsNil():
		l.text += "nil"
	case kind == reflect.Interface:
		held := reflect.New(v.Elem().Type()).Elem()
		held.Set(v.Elem())
		l.add(path, held)
	case v.CanInt(), v.CanUint(), v.CanFloat(), kind == reflect.Bool, kind == reflect.String:
		l.text += fmt.Sprint(v)
	default:
		fail("pass an aot.Array, or a struct, slice or Go array of them", "%s has type %s, which cannot be printed", path, v.Type())
	}
}

func (l *line) addArray(path string, x Array) {
	if x.g == nil {
		fail(unsetRemedy, "%s is not set", path)
	}
	piece := ir.Piece{Text: l.text, DType: x.DType().String(), Rank: x.Rank()}
	l.pieces, l.arrays, l.text = append(l.pieces, piece), append(l.arrays, x), ""
}

// addAll appends n items between brackets. Commas tell them from the elements of an array, which have only spaces.
func (l *line) addAll(opening string, n int, closing string, item func(i int)) {
	l.text += opening
	for i := range n {
		if i > 0 {
			l.text += ", "
		}
		item(i)
	}
	l.text += closing
}
