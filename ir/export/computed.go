package export

import (
	"slices"
	"strconv"
	"strings"

	"github.com/aotc/aotc/ir"
)

// A result, or a callback's array, may have a size that the call computes. In a Tree such a size has a name
// of its own, which no argument binds. In the function it is one that a Sized op binds.

// IsComputed reports whether a size in one of e's trees is known only once the call has computed it.
func (e *Export) IsComputed(n ir.Size) bool { return slices.ContainsFunc(n.Names(), e.isUnbound) }

func (e *Export) isUnbound(name string) bool { return !slices.Contains(e.Func.Sizes, name) }

// NameComputed gives the computed sizes in some trees the names that users see: k, k2, k3 and so on, in order of first use.
func (e *Export) NameComputed(trees []Tree) {
	with, last := map[string]ir.Size{}, 0
	next := func() string {
		if last++; last == 1 {
			return "k"
		}
		return "k" + strconv.Itoa(last)
	}
	var visit func(t *Tree)
	visit = func(t *Tree) {
		for _, name := range e.computedIn(t.Type.Shape) {
			if _, named := with[name]; !named {
				shown := next()
				for !e.isUnbound(shown) || slices.ContainsFunc(e.Params, func(p Tree) bool { return p.Name == shown }) {
					shown = next()
				}
				with[name] = ir.Name(shown)
			}
		}
		t.Type = t.Type.Subst(with)
		for i := range t.Children {
			visit(&t.Children[i])
		}
	}
	for i := range trees {
		visit(&trees[i])
	}
}

// computedIn returns the names of the computed sizes in a shape, each once.
func (e *Export) computedIn(shape ir.Shape) (names []string) {
	for _, n := range shape {
		for _, name := range n.Names() {
			if e.isUnbound(name) && !slices.Contains(names, name) {
				names = append(names, name)
			}
		}
	}
	return names
}

// ComputedNames returns the names of the computed sizes in some of e's trees.
func (e *Export) ComputedNames(trees ...Tree) []string {
	var all ir.Shape
	for _, leaf := range Leaves(trees...) {
		all = append(all, leaf.Type.Shape...)
	}
	return e.computedIn(all)
}

// ComputedNote returns a sentence for the reader of some trees' shapes that says which sizes are computed, or "" if none is.
func (e *Export) ComputedNote(trees ...Tree) string {
	names := e.ComputedNames(trees...)
	switch last := len(names) - 1; last {
	case -1:
		return ""
	case 0:
		return "Each call computes the size " + names[0] + "."
	default:
		return "Each call computes the sizes " + strings.Join(names[:last], ", ") + " and " + names[last] + "."
	}
}

// HasComputedSizes reports whether any result, or any array of a callback, has one.
func (e *Export) HasComputedSizes() bool {
	return len(e.ComputedNames(e.Results...)) > 0 ||
		slices.ContainsFunc(e.Callbacks, func(c Callback) bool { return len(e.ComputedNames(c.In, c.Out)) > 0 })
}
