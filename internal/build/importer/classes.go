package importer

import (
	"cmp"
	"fmt"

	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/jaxfile"
)

// shareFieldNames gives a class's fields the names that they have in an equal tree. A file names only those that lead
// to an array which is used, so a state that is an argument could otherwise differ in type from the one that is returned.
func shareFieldNames(functions []*function) {
	alike := map[string][]*jaxfile.Tree{}
	var describe func(t *jaxfile.Tree) string
	describe = func(t *jaxfile.Tree) string {
		var keys []string
		if t.Kind == jaxfile.Dict {
			keys = childNames(t)
		}
		description := digest(fmt.Appendf(nil, "%d %q %q %d %q %q", t.Kind, t.Class, t.Leaf.Element, len(t.Leaf.Shape), keys, ir.Map(t.Children, describe)))
		if t.Kind == jaxfile.Class {
			alike[description] = append(alike[description], t)
		}
		return description
	}
	for _, f := range functions {
		ir.Map(append([]*jaxfile.Tree{f.result}, f.params...), describe)
	}
	for _, trees := range alike {
		if names, agree := agreedNames(trees); agree {
			for _, t := range trees {
				for i, child := range t.Children {
					child.Name = names[i]
				}
			}
		}
	}
}

func childNames(t *jaxfile.Tree) []string {
	return ir.Map(t.Children, func(child *jaxfile.Tree) string { return child.Name })
}

// agreedNames fails for a class whose instances choose their own fields.
func agreedNames(trees []*jaxfile.Tree) (names []string, agree bool) {
	names = childNames(trees[0])
	for _, t := range trees {
		for i, name := range childNames(t) {
			if names[i] = cmp.Or(names[i], name); name != "" && name != names[i] {
				return nil, false
			}
		}
	}
	return names, true
}
