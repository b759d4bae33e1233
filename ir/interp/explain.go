package interp

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/aotc/aotc/ir"
)

// This file puts the events that nan.go records into words.

// A NaN is an error that says where one came from.
type NaN struct {
	// Summary is one line, with the place and the op. Details has more, each line indented and after a newline.
	Summary, Details string
	// Infinities says in the same way where those among the op's operands came from.
	Infinities string
	// Result and Index say which element of the results it reached, if it did.
	Result int
	Index  []int
}

func (n *NaN) Error() string { return n.Summary + n.Details + n.Infinities }

// FirstNaN explains the NaNs of the last Run, which must have traced them. Of those that are in its results, at places where
// the given results have NaNs too, it takes the one that was made first, and reached is true. Otherwise it takes the first that
// was computed at all, or returns nil. The explanation is a [*NaN].
func (m *Machine) FirstNaN(results []Array) (reached bool, explanation error) {
	t := m.tracer
	if t == nil { // the arguments were refused before it started
		return false, nil
	}
	first, result, offset := -1, 0, 0
	for i, a := range t.results[:min(len(results), len(t.results))] {
		for j, x := range a.Data[:min(len(a.Data), len(results[i].Data))] {
			if classOf(a.DType, x) == notANumber && classOf(a.DType, results[i].Data[j]) == notANumber && (first < 0 || eventOf(x) < first) {
				first, result, offset = eventOf(x), i, j
			}
		}
	}
	if first >= 0 {
		n := m.explain(t.events[first])
		n.Result, n.Index = result, indexAt(t.results[result].Shape, offset)
		return true, n
	}
	computed := func(e event) bool { return e.class == notANumber && e.op != nil && e.op.Kind != ir.Const }
	if first = slices.IndexFunc(t.events, computed); first < 0 {
		return false, nil
	}
	return false, m.explain(t.events[first])
}

func (m *Machine) explain(e event) *NaN {
	if e.op == nil {
		return &NaN{Summary: "a NaN in the results came from the arguments: " + m.argument(e)}
	}
	n := &NaN{Summary: e.summary("a NaN"), Details: e.details()}
	if e.fn == ir.Select || e.stands {
		return n
	}
	var causes []int
	for _, x := range e.operands {
		if isMark(e.dtype, x) && !slices.Contains(causes, eventOf(x)) {
			causes = append(causes, eventOf(x))
		}
	}
	for i, number := range causes {
		what := "the infinity"
		if len(causes) > 1 {
			what = fmt.Sprintf("the %s infinity", [...]string{"first", "second", "third"}[i])
		}
		if cause := m.tracer.events[number]; cause.op == nil {
			n.Infinities += fmt.Sprintf("\n%s came from the arguments: %s", what, m.argument(cause))
		} else {
			n.Infinities += "\n" + cause.summary(what) + cause.details()
		}
	}
	return n
}

// argument names the element that an event with no op stands for.
func (m *Machine) argument(e event) string {
	if e.argument < len(m.Names) {
		return m.Names[e.argument] + Subscript(indexAt(e.shape, e.offset))
	}
	return fmt.Sprintf("number %d%s", e.argument, Subscript(indexAt(e.shape, e.offset)))
}

func (e event) summary(what string) string {
	pos, name := e.op.Pos, e.op.Operation().String()
	switch {
	case e.op.Kind == ir.Const:
		return fmt.Sprintf("%s: a constant holds %s", pos, what)
	case pos.Of != ir.Operation{}:
		name = "the derivative of " + pos.Of.String()
	}
	return fmt.Sprintf("%s: %s made %s", pos, name, what)
}

func (e event) details() string {
	text := "\n\tin the value"
	if e.op.Pos.Derivative {
		text = "\n\tin a derivative"
	}
	if e.stands {
		return text + "; after so many NaNs and infinities, its index and steps were not kept" + e.op.Pos.Chain()
	}
	if index := e.index(); len(index) > 0 {
		text += ", at index " + Subscript(index)
	}
	if formula := e.formula(); formula != "" {
		text += ": " + formula + e.whichTerms()
	}
	return text + e.context()
}

// context lists the calls and the steps of loops that e was in, innermost first.
func (e event) context() (text string) {
	// A chain that is longer than this is given whole, after the steps, since Chain then shortens it.
	const longChain = 10
	at := e.op.Pos
	for s := e.step; s != nil; s = s.outer {
		callers := at.Callers()
		for ; len(callers) > len(s.loop.Pos.Callers()) && len(callers) <= longChain; at, callers = callers[0], callers[1:] {
			if callers[0] != s.loop.Pos.Value() { // the step says more of the loop's own call
				text += strings.TrimSuffix(at.Chain(), callers[0].Chain())
			}
		}
		if block := s.outer; block != nil && block.loop.Index > 0 {
			s = &step{s.loop, s.number + block.number*block.loop.Index, block.outer}
		}
		// A loop of plain Go may have become a Vmap. No function was given to that one, so it is not in the chain.
		if s.loop.Mapped && slices.Contains(append(e.op.Pos.Callers(), e.op.Pos.Value()), s.loop.Pos.Value()) {
			text += fmt.Sprintf("\n\tin element %d of the Vmap at %s", s.number, s.loop.Pos)
		} else {
			text += fmt.Sprintf("\n\tin step %d of the loop at %s", s.number, s.loop.Pos)
		}
	}
	return text + at.Chain()
}

// index returns that of the element. A Dot of a vector has an axis of 1 that the program did not write.
func (e event) index() []int {
	shape := e.shape
	if rows := len(shape) - 2; e.op.Kind == ir.Dot {
		shape = slices.Concat(shape[:rows], slices.DeleteFunc(slices.Clone(shape[rows:]), func(n int) bool { return n == 1 }))
	}
	return indexAt(shape, e.offset)
}

var operators = map[ir.Fn]string{ir.Add: " + ", ir.Sub: " - ", ir.Mul: " * ", ir.Div: " / "}

// formula returns the operation with its operands' values.
func (e event) formula() string {
	switch {
	case e.op.Routine == ir.Cholesky && e.class == notANumber && e.operands[0] == 0:
		return "the matrix is not positive definite"
	case e.fn == ir.NoFn:
		return ""
	case e.fn == ir.Select:
		return "it chose a constant NaN"
	}
	operands := ir.Map(e.operands[:e.fn.Arity()], func(x ir.Scalar) string { return e.dtype.Format(unmarked(e.dtype, x)) })
	if operator, infix := operators[e.fn]; infix {
		return strings.Join(operands, operator)
	}
	return fmt.Sprintf("%s(%s)", e.fn, strings.Join(operands, ", "))
}

// whichTerms says which of the terms of a reduction or a product the operands were, if that is known.
func (e event) whichTerms() string {
	switch first, second := int(e.terms[0]), int(e.terms[1]); {
	case first < 0 || second < 0:
		return ""
	case e.op.Kind == ir.Reduce:
		return fmt.Sprintf(", the operand's elements %s and %s", Subscript(e.termIndex(first)), Subscript(e.termIndex(second)))
	case first == second:
		return fmt.Sprintf(", term %d of the sum", first)
	default:
		return fmt.Sprintf(", terms %d and %d of the sum", first, second)
	}
}

// termIndex returns the index in a Reduce's operand of one of the element's terms.
func (e event) termIndex(term int) []int {
	index := indexAt(e.shape, e.offset)
	for i, at := range indexAt(ir.Map(e.op.Axes, func(axis int) int { return e.operand[axis] }), term) {
		index = slices.Insert(index, e.op.Axes[i], at)
	}
	return index
}

func indexAt(shape []int, offset int) []int {
	index := make([]int, len(shape))
	for axis, n := range slices.Backward(shape) {
		index[axis], offset = offset%n, offset/n
	}
	return index
}

// Subscript returns an index as [1,2], and nothing for that of a scalar.
func Subscript(index []int) string {
	if len(index) == 0 {
		return ""
	}
	return "[" + strings.Join(ir.Map(index, strconv.Itoa), ",") + "]"
}
