package aot

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/aotc/aotc/ir"
)

// A labelled array has a letter for each axis. The axes under an ellipsis get
// negative numbers for letters, counted from its end.
type labelled struct {
	Array
	labels []rune
}

var einsumTerm = regexp.MustCompile(`^([a-zA-Z]*)(\.\.\.)?([a-zA-Z]*)$`)

const einsumRemedy = `write it as in NumPy, such as "ij,jk->ik" or "...i,...i->..."`

// Einsum multiplies arrays and sums over axes as NumPy's einsum does, with the same
// notation. The arrays are contracted two at a time, from the left.
func Einsum(spec string, xs ...Array) Array {
	inputs, output, explicit := strings.Cut(strings.ReplaceAll(spec, " ", ""), "->")
	texts := strings.Split(inputs, ",")
	if len(texts) != len(xs) {
		fail(einsumRemedy, "%q names %d arrays, but there are %d", spec, len(texts), len(xs))
	}
	terms, sizes := make([]labelled, len(xs)), map[rune]ir.Size{}
	var all []rune
	for i, x := range xs {
		terms[i] = labelled{x.need(ir.Numbers), einsumLabels(texts[i], func(letters int) int { return x.Rank() - letters })}
		xs[0].g.operand(x, xs[0].typ().DType) // all must have one element type
		if len(terms[i].labels) != x.Rank() {
			fail(einsumRemedy, "%q does not name the axes of %s", texts[i], x)
		}
		for axis, label := range terms[i].labels {
			n := x.typ().Shape[axis]
			if old, seen := sizes[label]; !seen || old.Is(1) {
				sizes[label] = n
			} else if !n.Is(1) && !n.Equal(old) {
				failSizes(old, n, x.einsumSizeRemedy(texts[i], label, old, n), "cannot match the axes of %s to %q", listed(xs), spec)
			}
		}
		all = append(all, terms[i].labels...)
	}
	result := einsumResult(all, output, explicit)

	shapeOf := func(labels []rune) ir.Shape { return ir.Map(labels, func(l rune) ir.Size { return sizes[l] }) }
	var product labelled
	for i, t := range terms {
		later := slices.Concat(append(ir.Map(terms[i+1:], func(t labelled) []rune { return t.labels }), result)...)
		t.Array = t.stretch(shapeOf(t.labels))
		t = t.diagonals().keep(slices.Concat(later, product.labels))
		if i > 0 {
			t = product.times(t, later, shapeOf)
		}
		product = t
	}
	return product.arranged(result)
}

// einsumSizeRemedy is for a label that stands for the size n in x, whose term is text, and for another before.
func (x Array) einsumSizeRemedy(text string, label rune, old, n ir.Size) string {
	if label > 0 && slices.ContainsFunc(x.v.Shape, old.Equal) {
		return fmt.Sprintf("%c already stands for %s, which is another axis of %s: put the letters of %q in the order of its axes", label, old, x, text)
	}
	return x.g.setting().Sizes(old, n)
}

// einsumLabels reads one term. An ellipsis stands for as many axes as dots gives for the number of letters.
func einsumLabels(text string, dots func(letters int) int) []rune {
	parts := einsumTerm.FindStringSubmatch(text)
	if parts == nil {
		fail(einsumRemedy, "cannot read %q", text)
	}
	labels := []rune(parts[1])
	if parts[2] != "" {
		for i := -dots(len(parts[1]) + len(parts[3])); i < 0; i++ {
			labels = append(labels, rune(i))
		}
	}
	return append(labels, []rune(parts[3])...)
}

// einsumResult returns the labels of the result, given all those of the inputs.
func einsumResult(all []rune, output string, explicit bool) []rune {
	distinct := slices.Compact(slices.Sorted(slices.Values(all)))
	if !explicit {
		return slices.DeleteFunc(distinct, func(l rune) bool { return l > 0 && slices.Contains(all[slices.Index(all, l)+1:], l) })
	}
	dots, _ := slices.BinarySearch(distinct, 0)
	result := einsumLabels(output, func(int) int { return dots })
	for i, l := range result {
		if !slices.Contains(all, l) || slices.Index(result, l) < i {
			fail(einsumRemedy, "the result's axis %c is repeated, or is in no input", l)
		}
	}
	return result
}

// arranged returns x with its axes in the order of labels.
func (x labelled) arranged(labels []rune) Array {
	return x.Transpose(ir.Map(labels, func(l rune) int { return slices.Index(x.labels, l) })...)
}

// filter returns x's labels for which test holds.
func (x labelled) filter(test func(rune) bool) []rune {
	return slices.DeleteFunc(slices.Clone(x.labels), func(l rune) bool { return !test(l) })
}

// diagonals leaves one axis for each label.
func (x labelled) diagonals() labelled {
	for j, l := range x.labels {
		if i := slices.Index(x.labels, l); i < j {
			rest := slices.Concat(x.labels[:i], x.labels[i+1:j], x.labels[j+1:], []rune{l})
			return labelled{x.moveAxis(j, -1).moveAxis(i, -1).Diagonal(), rest}.diagonals()
		}
	}
	return x
}

// keep sums over the axes that are not needed.
func (x labelled) keep(needed []rune) labelled {
	axes := slices.DeleteFunc(ir.Range(0, len(x.labels)), func(axis int) bool { return slices.Contains(needed, x.labels[axis]) })
	if len(axes) == 0 {
		return x
	}
	return labelled{x.Sum(axes...), x.filter(func(l rune) bool { return slices.Contains(needed, l) })}
}

// times multiplies x by y, and sums over the axes that they share and that are not needed.
func (x labelled) times(y labelled, needed []rune, shapeOf func([]rune) ir.Shape) labelled {
	shared := func(l rune) bool { return slices.Contains(x.labels, l) && slices.Contains(y.labels, l) }
	own := func(l rune) bool { return !shared(l) }
	batch := x.filter(func(l rune) bool { return shared(l) && slices.Contains(needed, l) })
	k := x.filter(func(l rune) bool { return shared(l) && !slices.Contains(needed, l) })
	m, n := x.filter(own), y.filter(own)
	left, right := x.arranged(slices.Concat(batch, m, k)), y.arranged(slices.Concat(batch, k, n))
	return labelled{contract(left, right, shapeOf(batch), shapeOf(m), shapeOf(k), shapeOf(n)), slices.Concat(batch, m, n)}
}
