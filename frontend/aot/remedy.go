package aot

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"

	"github.com/aotc/aotc/frontend/internal/advice"
	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/ir/export"
)

// This file chooses the remedy for a fault from the values at hand.

// adviseInstead is deferred by a function that has seen a mistake which some check under it will report. It replaces that check's remedy.
func adviseInstead(remedy string) {
	if r := recover(); r != nil {
		if err, ok := r.(*ir.Error); ok {
			err.Remedy = remedy
		}
		panic(r)
	}
}

// A mapping is a Vmap or Scan whose function is being traced.
type mapping struct {
	name string
	rows ir.Size
}

// mapOver notes a mapping, until the function that it returns is called.
func (g *Graph) mapOver(name string, rows ir.Size) (done func()) {
	outer := g.mapping
	g.mapping = mapping{name, rows}
	return func() { g.mapping = outer }
}

func (g *Graph) setting() advice.Setting {
	params := ir.Map(export.Leaves(g.export.Params...), func(leaf export.Tree) advice.Param { return advice.Param{Name: leaf.Name, Shape: leaf.Type.Shape} })
	if !g.inMapping() {
		return advice.Setting{Params: params}
	}
	return advice.Setting{Params: params, Mapper: g.mapping.name, Rows: g.mapping.rows}
}

// inMapping reports whether the body being traced is of a Vmap or Scan that the user wrote, and not a library.
func (g *Graph) inMapping() bool { return g.mapping.name != "" && g.mapping.name == g.bodyCall.name }

// operandsRemedy is for arrays that cannot be broadcast together, as m and n differ.
func operandsRemedy(xs []Array, m, n ir.Size) string {
	s := xs[0].g.setting()
	for i, y := range xs {
		if j := slices.IndexFunc(xs[:i], func(x Array) bool { return advice.Clash(x.v.Shape, y.v.Shape) != 0 }); j >= 0 {
			return s.Operands(xs[j].v, y.v, m, n, caller().name == "Mul")
		}
	}
	return s.Sizes(m, n)
}

// stretchRemedy is for an array that cannot be broadcast to a shape.
func (x Array) stretchRemedy(shape ir.Shape, otherwise string) string {
	if calls := advice.Aligning(x.v, shape); calls != "" {
		return fmt.Sprintf("to line its axes up with those, give the %s %s", x, calls)
	}
	return otherwise
}

// axisRemedy is for an axis that is not among the given number. That is more than x has where one is to be added.
func (x Array) axisRemedy(rank int) string {
	remedy := fmt.Sprintf("its axes count from 0 to %d, or back from -1", rank-1)
	switch {
	case rank > x.Rank():
		return fmt.Sprintf("the new axis may be from 0 to %d, and -1 is the last", rank-1)
	case rank == 0:
		remedy = "a scalar has no axes"
	case rank == 1:
		remedy = "a vector has only axis 0, and Unsqueeze(1) makes it a column"
	}
	if g := x.g; g.inMapping() && x.v.Op == nil && x.v.Owner == g.b.Region {
		return fmt.Sprintf("%s gives its function a row, which lacks the first axis, so each other is one lower: %s", g.mapping.name, remedy)
	}
	return remedy
}

// goValueRemedy is for a Go value that was given in place of an array.
func goValueRemedy(t reflect.Type, otherwise string) string {
	elem := t
	for elem != nil && (elem.Kind() == reflect.Slice || elem.Kind() == reflect.Array) {
		elem = elem.Elem()
	}
	if elem == nil {
		return otherwise
	}
	if _, numbers := naturalTypes[elem.Kind()]; numbers {
		return "make an array of it with g.Const, where g is x.Graph() for any array x"
	}
	if elem == arrayType && t != elem {
		return "make one array of several with aot.Stack(0, xs...) or aot.Concat"
	}
	return otherwise
}

// numberRemedy is for a Go number or bool that cannot be an element of type t.
func numberRemedy(v reflect.Value, t ir.DType) string {
	switch {
	case v.Kind() == reflect.Bool:
		return "write 1 or 0, or compare the array to get bools, as in Ne(0)"
	case t == ir.Bool:
		return "convert the array first, with As(aot.F64) or As(aot.I64); the opposite of a mask is Not"
	}
	return "convert the array first, with As(aot.F64); for arithmetic on integers, in which Div rounds toward zero, write a Go int"
}

// sizeRemedy is for something that was given as a size, and is not one.
func sizeRemedy(n Size) string {
	switch v := reflect.ValueOf(n); {
	case n == nil:
		return "no size or bound may be left out: the end of an axis is x.Dim(axis)"
	case v.Type() == arrayType:
		return "take the size from x.Dim(axis), or make it a parameter of type aot.Dim; mask.Nonzero().Dim(0) is one that the call computes; " +
			"for k elements from a place that is computed, write x.At(g.Iota(aot.I64, k).Add(start))"
	case v.Type() == reflect.TypeFor[[]Size]():
		return "spread the list with ..., as in x.Shape()..."
	case v.Kind() == reflect.Slice || v.Kind() == reflect.Array:
		return "give the sizes one by one, or put them in an []aot.Size and spread that with ..."
	}
	return "convert a Go number with int(...), and do arithmetic on a Dim with its methods, such as Div"
}

// indexRemedy is for an index of the wrong kind. It is empty for any other.
func indexRemedy(i Operand) string {
	switch v := reflect.ValueOf(i); {
	case i == nil, v.Kind() == reflect.String:
		return "there is no : or None: take a range with Slice, a column with Transpose().At(j), and add an axis with Unsqueeze"
	case v.CanFloat():
		return "write a Go int, or convert the number with int(...)"
	}
	return ""
}

// looksSwapped reports whether an update was given its index before its value, as NumPy writes them.
func (x Array) looksSwapped(v Operand, index []Operand) bool {
	isInteger := func(x Operand) bool {
		if a, ok := x.(Array); ok {
			return a.v != nil && a.v.DType.IsInt()
		}
		return isSize(x)
	}
	_, valueIsArray := v.(Array)
	last := index[len(index)-1]
	isFloat := reflect.ValueOf(last).CanFloat() || isFloatArray(last)
	return x.typ().DType.IsFloat() && isInteger(v) && (isFloat || valueIsArray && isSize(last))
}

// reshapeRemedy is for a shape that has too many elements for x, or too few. Others is the product of its other sizes, if one was -1.
func (x Array) reshapeRemedy(to ir.Shape, others *ir.Size) string {
	have := x.typ().Shape.Elements()
	_, static := have.Static()
	switch {
	case others != nil && static:
		return advice.Or(fmt.Sprintf("-1 can stand only for a whole number, and %s is not a multiple of %s", have, others), "Pad or Slice the array first")
	case others != nil:
		return fmt.Sprintf("%s must be a multiple of %s in every call: write it so in the //aotc:export line, as in %[2]s*k, and add a parameter k aot.Dim", have, others)
	}
	return advice.Or(fmt.Sprintf("it has %s elements and the shape has %s: write -1 for one size, and it is worked out", have, to.Elements()), advice.Rename(have, to.Elements()))
}

// squeezeRemedy is for an axis whose size is not 1.
func (x Array) squeezeRemedy(axis int) string {
	shape := x.typ().Shape
	if one := slices.IndexFunc(shape, func(n ir.Size) bool { return n.Is(1) }); one >= 0 {
		return fmt.Sprintf("the axis of size 1 is %d: write Squeeze(%[1]d)", one)
	}
	return advice.Or("only an axis of size 1 can be removed: take one element with At, or reduce the axis", advice.Rename(shape[axis], ir.Int(1)))
}

// transposeRemedy is for a list of axes that leaves some out.
func (x Array) transposeRemedy(order []int) string {
	if len(order) != 2 {
		return fmt.Sprintf("list each of its %d axes once, or none to reverse them", x.Rank())
	}
	return fmt.Sprintf("list every axis once: to swap those two, write %s", advice.Transpose(advice.Swapped(x.Rank(), order[0], order[1])...))
}

// sliceRemedy is for the bounds of a slice, should they be out of order or out of range.
func sliceRemedy(axis int, start, end ir.Size) string {
	for _, bound := range []ir.Size{start, end} {
		if back, static := bound.Static(); static && back < 0 {
			return fmt.Sprintf("a bound does not count back from the end: for %d write x.Dim(%d).Sub(%d)", back, axis, -back)
		}
	}
	if !end.Equal(start) && end.AtMost(start) {
		return "the arguments are the axis, the start and the end, and not a length; to go backwards, use Reverse"
	}
	return fmt.Sprintf("a slice is never cut short: keep its bounds from 0 to x.Dim(%d), or Pad the array first", axis)
}

// newAxisRemedy is for a Concat along an axis that its first array lacks.
func newAxisRemedy(axis int, xs []Array) string {
	first := xs[0]
	if i := slices.IndexFunc(xs, func(x Array) bool { return x.Rank() > first.Rank() }); i >= 0 && axis < xs[i].Rank() {
		return first.g.setting().Concat(axis, first.typ(), xs[i].typ())
	}
	if axis == first.Rank() {
		return fmt.Sprintf("Concat joins along an axis that they have: to make a new one, write aot.Stack(%d, ...)", axis)
	}
	return first.axisRemedy(first.Rank())
}

// stackRemedy is for two arrays of different shapes.
func stackRemedy(x, y Array) string {
	const rule = "Stack takes arrays of one shape"
	if x.Rank() != y.Rank() {
		return rule + ": BroadcastTo the smaller, or use Concat: " + x.g.setting().Concat(0, x.typ(), y.typ())
	}
	if calls := advice.Rearranging(y.v.Shape, x.v.Shape); calls != "" {
		return fmt.Sprintf("%s: give the %s %s", rule, y, calls)
	}
	axis := slices.IndexFunc(ir.Range(0, x.Rank()), func(i int) bool { return !x.v.Shape[i].Equal(y.v.Shape[i]) })
	return advice.Or(fmt.Sprintf("%s: to join them end to end, write aot.Concat(%d, ...)", rule, axis), advice.Rename(x.v.Shape[axis], y.v.Shape[axis]))
}

// takeRemedy is for indices of TakeAlong that have too few axes for x, or too many.
func (x Array) takeRemedy(axis int, index Array) string {
	if advice.Fits(index.v.Shape, x.v.Shape.Pick(ir.OtherAxes(x.Rank(), []int{axis}))) && index.Rank() == x.Rank()-1 {
		return fmt.Sprintf("for one element at each place, give the indices Unsqueeze(%d), and the result Squeeze(%[1]d)", axis)
	}
	return "add axes with Unsqueeze; to take whole rows use At, and for another axis Transpose it to the front"
}

// rowsRemedy is for two arrays that a Vmap or Scan cannot run over together.
func rowsRemedy(first, x Array) string {
	const capture = "let the function capture an array that is the same for every row"
	for _, pair := range [][2]Array{{x, first}, {first, x}} {
		shape := pair[0].v.Shape
		if axis := slices.IndexFunc(shape, pair[1].v.Shape[0].Equal); axis > 0 {
			order := append([]int{axis}, ir.OtherAxes(len(shape), []int{axis})...)
			return fmt.Sprintf("it runs over the first axis of each: %s, or give the %s %s to run over its axis %d", capture, pair[0], advice.Transpose(order...), axis)
		}
	}
	return advice.Or(capture, advice.Rename(first.v.Shape[0], x.v.Shape[0]))
}

// matchRemedy is for an array that must have the type want. For a carry, that is the type that it starts with.
func matchRemedy(want ir.Type, got Array, carry bool) string {
	first, second, have := "the first", "the second", got.typ()
	if carry {
		first, second = "the initial carry", "the step's result"
	}
	repeated := have.Rank() > want.Rank() && want.Rank() > 0 && slices.ContainsFunc(want.Shape, have.Shape[0].Equal) && have.Shape[0].Equal(have.Shape[1])
	switch calls := advice.Rearranging(have.Shape, want.Shape); {
	case have.Shape.Equal(want.Shape) && have.DType.IsFloat() && !want.DType.IsFloat():
		return fmt.Sprintf("convert %s with %s; g.Const(0) is an integer, and g.Const(0.0) an f64", first, advice.As(have.DType))
	case have.Shape.Equal(want.Shape):
		return fmt.Sprintf("convert %s with %s, or %s with %s", second, advice.As(want.DType), first, advice.As(have.DType))
	case carry && got.v.From(ir.Concat) != nil && want.Shape.Elements().AtMost(have.Shape.Elements()):
		return "a carry cannot grow: let Scan stack a result for each step, or start from zeros of the full size and Set each"
	case repeated || want.Rank() == 2 && want.Shape[1].Is(1) && have.Shape.Equal(ir.Shape{want.Shape[0], want.Shape[0]}):
		return fmt.Sprintf("a vector and a column broadcast to a matrix such as %s: where they meet, give the column Squeeze(1) or the vector Unsqueeze(1)", have.Shape)
	case calls != "":
		return fmt.Sprintf("give the %s %s, to match %s", have, calls, first)
	case advice.Fits(have.Shape, want.Shape):
		return fmt.Sprintf("give %s the shape %s, with BroadcastTo, or %s the shape %s", second, want.Shape, first, have.Shape)
	case advice.Fits(want.Shape, have.Shape):
		return fmt.Sprintf("give %s the shape %s, with BroadcastTo or ZerosLike, or reduce %s", first, have.Shape, second)
	case have.Rank() == want.Rank():
		axis := have.Rank() + advice.Clash(want.Shape, have.Shape)
		if axis < have.Rank() {
			return cmp.Or(advice.Rename(want.Shape[axis], have.Shape[axis]), "give them one shape: Pad the shorter, or Slice the longer")
		}
	}
	return "give them one shape, with BroadcastTo or Reshape"
}
