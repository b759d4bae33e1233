package advice

import (
	"fmt"
	"slices"
	"strings"

	"github.com/aotc/aotc/ir"
)

// Clash returns the last axis at which two shapes cannot be broadcast together, counted back from -1, or 0 if they can.
func Clash(x, y ir.Shape) int {
	for back := 1; back <= min(len(x), len(y)); back++ {
		if m, n := x[len(x)-back], y[len(y)-back]; !m.Equal(n) && !m.Is(1) && !n.Is(1) {
			return -back
		}
	}
	return 0
}

// Operands is the remedy for two arrays that cannot be broadcast together, as m and n differ. Product says that they were to be multiplied.
func (s Setting) Operands(x, y *ir.Value, m, n ir.Size, product bool) string {
	dot := ""
	if product && multiplies(x.Shape, y.Shape) {
		dot = "Mul goes element by element, and the matrix product is Dot"
	}
	small, large := y, x
	if x.Rank() < y.Rank() {
		small, large = x, y
	}
	if calls := unsqueezes(small, large.Shape); calls != "" {
		why := "shapes line up at their last axes"
		if reduction(small) != nil {
			why = "a reduction drops its axes, and " + why
		}
		return Or(fmt.Sprintf("%s: give the %s %s", why, small.Type, calls), dot)
	}
	if order := permutation(small.Shape, large.Shape); order != nil {
		return Or(fmt.Sprintf("its axes are in another order: give the %s %s", small.Type, Transpose(order...)), dot)
	}
	if dot != "" {
		return dot
	}
	remedy := s.Sizes(m, n)
	if remedy == Rename(m, n) && x.Rank() > 1 && x.Rank() == y.Rank() && Clash(x.Shape, y.Shape) == -x.Rank() {
		return Or(remedy, fmt.Sprintf("to pair each row of one with each of the other, give the %s Unsqueeze(1)", x.Type))
	}
	return remedy
}

// reduction returns the op that x comes from by arithmetic alone, as a mean or a norm does, if that is a Reduce.
func reduction(x *ir.Value) *ir.Op {
	for x.From(ir.Elementwise) != nil {
		x = x.Op.Args[0]
	}
	return x.From(ir.Reduce)
}

// unsqueezes spells the calls that line x up with a shape of more axes. It is empty if none would.
func unsqueezes(x *ir.Value, shape ir.Shape) string {
	if x.Rank() >= len(shape) || x.Rank() == 0 {
		return ""
	}
	places := embedding(x.Shape, shape)
	if op := reduction(x); op != nil && op.Args[0].Shape.Equal(shape) { // which settles it where sizes repeat
		places = ir.OtherAxes(len(shape), op.Axes)
	}
	if places == nil {
		return ""
	}
	var calls []string
	for _, axis := range ir.OtherAxes(len(shape), places) {
		if axis > places[0] { // broadcasting adds those before
			calls = append(calls, call("Unsqueeze", axis-places[0]))
		}
	}
	return strings.Join(calls, ".")
}

// embedding returns the last axes of large that small's can stand for, in order, or nil.
func embedding(small, large ir.Shape) []int {
	places, axis := make([]int, len(small)), len(large)
	for i, n := range slices.Backward(small) {
		for axis--; axis >= 0 && !n.Is(1) && !n.Equal(large[axis]); {
			axis--
		}
		if places[i] = axis; axis < 0 {
			return nil
		}
	}
	return places
}

// permutation returns the order of x's axes that lines them up with the last of a shape, or nil. An axis of size 1 fits anywhere.
func permutation(x, shape ir.Shape) []int {
	if len(x) > len(shape) {
		return nil
	}
	shape = shape[len(shape)-len(x):]
	order := slices.Repeat([]int{-1}, len(x))
	for _, fits := range []func(m, n ir.Size) bool{ir.Size.Equal, func(m, n ir.Size) bool { return m.Is(1) || n.Is(1) }} {
		for to, n := range shape {
			for from, m := range x {
				if order[to] < 0 && !slices.Contains(order, from) && fits(m, n) {
					order[to] = from
				}
			}
		}
	}
	// Two sizes that merely dodge each other, by way of 1s, are no sign of a transpose.
	matched := slices.ContainsFunc(ir.Range(0, len(x)), func(to int) bool { return order[to] >= 0 && !shape[to].Is(1) && x[order[to]].Equal(shape[to]) })
	if slices.Contains(order, -1) || slices.IsSorted(order) || !matched {
		return nil
	}
	return order
}

// Aligning spells the calls after which x can be broadcast to a shape. It is empty if it knows of none.
func Aligning(x *ir.Value, shape ir.Shape) string {
	if calls := unsqueezes(x, shape); calls != "" {
		return calls
	}
	if order := permutation(x.Shape, shape); order != nil && Fits(x.Shape.Pick(order), shape) {
		return Transpose(order...)
	}
	for axis, n := range x.Shape {
		if n.Is(1) && Fits(without(x.Shape, axis), shape) {
			return call("Squeeze", axis)
		}
	}
	return ""
}

// Rearranging spells the one call that turns the shape x into another. It is empty if there is none.
func Rearranging(x, shape ir.Shape) string {
	if order := permutation(x, shape); order != nil && x.Pick(order).Equal(shape) {
		return Transpose(order...)
	}
	method, more, fewer := "Squeeze", x, shape
	if len(x) < len(shape) {
		method, more, fewer = "Unsqueeze", shape, x
	}
	for axis, n := range more {
		if n.Is(1) && without(more, axis).Equal(fewer) {
			return call(method, axis)
		}
	}
	return ""
}

// Fits reports whether x can be broadcast to a shape.
func Fits(x, shape ir.Shape) bool {
	return len(x) <= len(shape) && slices.EqualFunc(x, shape[len(shape)-len(x):], func(m, n ir.Size) bool { return m.Is(1) || m.Equal(n) })
}

func without(shape ir.Shape, axis int) ir.Shape {
	return shape.Pick(ir.OtherAxes(len(shape), []int{axis}))
}

// inner returns the size that a matrix product sums over, in its right operand.
func inner(right ir.Shape) ir.Size { return right[max(len(right)-2, 0)] }

func batch(shape ir.Shape) ir.Shape { return shape[:max(len(shape)-2, 0)] }

func multiplies(left, right ir.Shape) bool {
	return len(left) > 0 && len(right) > 0 && left[len(left)-1].Equal(inner(right)) && Clash(batch(left), batch(right)) == 0
}

// Dot is the remedy for a matrix product whose inner sizes differ.
func (s Setting) Dot(x, y ir.Type) string {
	left, right := x.Shape, y.Shape
	if len(left) > 2 && right.Equal(without(left, len(left)-2)) {
		return fmt.Sprintf("for a batch of vectors, give the %s Unsqueeze(-1), and the product Squeeze(-1)", y)
	}
	var fixes []string
	flip := func(shape ir.Shape) []int { return Swapped(len(shape), len(shape)-2, len(shape)-1) }
	if len(right) > 1 && multiplies(left, right.Pick(flip(right))) {
		fixes = append(fixes, "give the right operand "+Transpose(flip(right)...))
	}
	if len(left) > 1 && multiplies(left.Pick(flip(left)), right) {
		fixes = append(fixes, "give the left operand "+Transpose(flip(left)...))
	}
	if multiplies(right, left) {
		fixes = append(fixes, "swap the operands")
	}
	m, n := left[len(left)-1], inner(right)
	switch {
	case len(left) == 2 && m.Is(1) && len(right) == 1:
		return Or(strings.Join(fixes, ", or "), "for an outer product, give the right operand Unsqueeze(0)")
	case left.Equal(right):
		return Or(strings.Join(fixes, ", or "), "the product of element by element is Mul")
	case len(fixes) > 0:
		return "the last axis on the left must match the rows on the right: " + strings.Join(fixes, ", or ")
	case len(left) == 1 && len(right) == 1 && s.Mapper == "":
		return Or(s.Sizes(m, n), "the product of each pair is aot.Outer")
	}
	return s.Sizes(m, n)
}

// Concat is the remedy for two arrays that cannot be joined along an axis of the first.
func (s Setting) Concat(axis int, x, y ir.Type) string {
	small, large := y, x
	if x.Rank() < y.Rank() {
		small, large = x, y
	}
	switch large.Rank() - small.Rank() {
	case 0:
	case 1:
		for _, missing := range append([]int{axis}, ir.Range(0, large.Rank())...) {
			if without(large.Shape, missing).Equal(small.Shape) {
				return fmt.Sprintf("give the %s %s, and join along axis %d", small, call("Unsqueeze", missing), missing)
			}
		}
		fallthrough
	default:
		return fmt.Sprintf("they need as many axes: add some to the %s with Unsqueeze, or flatten both with Reshape(-1)", small)
	}
	differ := slices.DeleteFunc(ir.Range(0, x.Rank()), func(i int) bool { return x.Shape[i].Equal(y.Shape[i]) })
	at := differ[slices.IndexFunc(differ, func(i int) bool { return i != axis })]
	switch order := permutation(y.Shape, x.Shape); {
	case y.Shape[at].Is(1) || x.Shape[at].Is(1):
		return Or(joinElsewhere(differ), "Concat does not broadcast, so stretch an axis of size 1 with BroadcastTo")
	case order != nil && without(y.Shape.Pick(order), axis).Equal(without(x.Shape, axis)):
		return fmt.Sprintf("its axes are in another order: give the %s %s", y, Transpose(order...))
	}
	return Or(joinElsewhere(differ), s.Sizes(x.Shape[at], y.Shape[at]))
}

func joinElsewhere(differ []int) string {
	if len(differ) > 1 {
		return ""
	}
	return fmt.Sprintf("only the axis of the join may differ, so to put them side by side write aot.Concat(%d, ...)", differ[0])
}
