// Package advice words the remedies for arrays whose shapes or types do not fit. It tries the
// fixes that are usual, such as a new axis or a transpose, and names those that would work.
package advice

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/aotc/aotc/ir"
)

// A Setting is what is known of the place where sizes disagree. The zero Setting knows nothing.
type Setting struct {
	// Params has the shapes of the export's parameters, by their names.
	Params []Param
	// Mapper is Vmap or Scan inside a function that is given to one, and Rows the size that it runs over.
	Mapper string
	Rows   ir.Size
}

// Param is an array that an export takes.
type Param struct {
	Name  string
	Shape ir.Shape
}

// Or joins the remedies that are not empty.
func Or(remedies ...string) string {
	return strings.Join(slices.DeleteFunc(remedies, func(r string) bool { return r == "" }), "; ")
}

// Rename says how the export's directive would make two sizes equal. It is empty if it cannot.
// If the call computes one of them, it says what to do instead.
func Rename(m, n ir.Size) string {
	declared := func(n ir.Size) bool { return !slices.ContainsFunc(n.Names(), ir.IsBound) }
	first, firstBare := m.Bare()
	second, secondBare := n.Bare()
	switch {
	case !declared(m) || !declared(n):
		return "a size that the call computes equals no other: index each array with the same result of Nonzero; " +
			"or, if one is never longer, Slice the other to its Dim"
	case firstBare && secondBare:
		return "if they are always equal, give them the same name in the //aotc:export line"
	case firstBare && !n.Mentions(first):
		return fmt.Sprintf("if %s is always %s, write that in its place in the //aotc:export line", m, n)
	case secondBare && !m.Mentions(second):
		return Rename(n, m)
	}
	return ""
}

// Sizes is the remedy for two sizes that must be equal, where no change of axes would help.
func (s Setting) Sizes(m, n ir.Size) string {
	mapped := ""
	if s.Mapper != "" && (m.Equal(s.Rows) || n.Equal(s.Rows)) {
		mapped = fmt.Sprintf("%[1]s runs over the first axis, of size %[2]s, and a row lacks it: give %[1]s each array that has that axis, in a slice or struct, "+
			"or Transpose its argument to run over columns", s.Mapper, s.Rows)
	}
	for _, p := range s.Params {
		if i, j := slices.IndexFunc(p.Shape, m.Equal), slices.IndexFunc(p.Shape, n.Equal); i >= 0 && j >= 0 {
			return cmp.Or(mapped, fmt.Sprintf("%s is axis %d of %s, and %s is its axis %d: see whether an array was reduced, indexed or made along the wrong axis", m, i, p.Name, n, j))
		}
	}
	if remedy := Or(mapped, Rename(m, n)); remedy != "" {
		return remedy
	}
	excess, known := m.Sub(n).Static()
	if !known {
		return "check how each size came about: they must be equal for all values of their names"
	}
	return fmt.Sprintf("one is longer by %d: check the sizes, or Slice the longer or Pad the shorter", max(excess, -excess))
}

// call spells a call of a method with numbers for its arguments.
func call(method string, args ...int) string {
	return method + "(" + strings.Join(ir.Map(args, strconv.Itoa), ", ") + ")"
}

// Transpose spells the call that puts axes in the given order.
func Transpose(order ...int) string {
	if len(order) == 2 {
		order = nil
	}
	return call("Transpose", order...)
}

// Swapped returns the axes of an array, with two of them exchanged.
func Swapped(rank, i, j int) []int {
	order := ir.Range(0, rank)
	order[i], order[j] = j, i
	return order
}

// As spells the call that converts an array to t.
func As(t ir.DType) string {
	if t == ir.Bool {
		return "Ne(0)"
	}
	return "As(aot." + strings.ToUpper(t.String()) + ")"
}

// Convert is the remedy for an array of type x where the elements must be t, as those of another array are.
func Convert(x ir.Type, t ir.DType) string {
	const rule = "arrays are never promoted: "
	switch {
	case x.DType == ir.Bool:
		return fmt.Sprintf(rule+"convert the %s with %s, or choose by it with aot.Where", x, As(t))
	case t == ir.Bool, x.DType.IsFloat() && !t.IsFloat():
		return fmt.Sprintf(rule+"convert the %s array with %s", t, As(x.DType))
	case x.DType.IsFloat() == t.IsFloat():
		return fmt.Sprintf(rule+"convert the %s with %s, or the %s array with %s", x, As(t), t, As(x.DType))
	}
	return fmt.Sprintf(rule+"convert the %s with %s", x, As(t))
}

// Domain is the remedy for elements of type t where they must be in d.
func Domain(t ir.DType, d ir.Domain) string {
	switch {
	case d == ir.Floats:
		return "convert it first, with As(aot.F64) or As(aot.F32)"
	case d.Has(ir.Bool):
		return "compare it to get bools, as in Ne(0) or Gt(0)"
	case t == ir.Bool:
		return "convert it first, with As(aot.I64) to count what is true, or with As(aot.F64)"
	}
	return "convert it with As(aot.I64), which rounds toward zero, or declare it as i64"
}
