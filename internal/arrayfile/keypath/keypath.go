// Package keypath finds the place in a Go struct that a member of a file is named for.
//
// A place is a Go path, such as .Layers[0].Kernel. A name is a path of Python's keys, and these all find that place:
//
//	layers/0/kernel    layers.0.kernel    Layers[0].Kernel    ['layers'][0]['kernel']    .layers[0].kernel
//
// A key may itself hold a slash or a point, as Haiku's mlp/~/linear_0 does, so only the struct can tell where it ends.
package keypath

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// A Tree is a set of places, in which one index stands for all. Its zero value is empty.
type Tree struct {
	isPlace bool
	fields  map[string][]field // by the folded name
	longest int                // the most characters in a field's name
	element *Tree
}

type field struct {
	name string
	*Tree
}

// Add adds a place.
func (t *Tree) Add(path string) {
	for path != "" {
		key, rest := Cut(path)
		if path[0] == '[' {
			t.element = cmp.Or(t.element, new(Tree))
			t = t.element
		} else {
			t = t.addField(key)
		}
		path = rest
	}
	t.isPlace = true
}

func (t *Tree) addField(name string) *Tree {
	for _, f := range t.fields[fold(name)] {
		if f.name == name {
			return f.Tree
		}
	}
	if t.fields == nil {
		t.fields = map[string][]field{}
	}
	f := field{name, new(Tree)}
	t.fields[fold(name)] = append(t.fields[fold(name)], f)
	t.longest = max(t.longest, utf8.RuneCountInString(name))
	return f.Tree
}

// A match is one way to read a name, or the start of one.
type match struct {
	path     string
	miscased int // how many keys differ from their fields in case, past the first letter
	steps    int // how many keys the name was cut into
}

// better prefers the right case, and then to take a slash or a point for the end of a key.
func better(a, b match) int {
	return cmp.Or(cmp.Compare(a.miscased, b.miscased), cmp.Compare(b.steps, a.steps))
}

// Find returns the place for a member's name, if there is one. It is an error if two fit equally well.
func (t *Tree) Find(name string) (path string, found bool, err error) {
	var matches []match
	if name == "" || startsStep(name) {
		matches = t.match(matches, match{}, name)
	}
	if len(matches) == 0 {
		matches = t.match(matches, match{}, "/"+name)
	}
	slices.SortStableFunc(matches, better)
	switch {
	case len(matches) == 0:
		return "", false, nil
	case len(matches) > 1 && better(matches[0], matches[1]) == 0:
		return "", false, fmt.Errorf("the member %.200q could fill either %s or %s\n\tname it by its keys in their own case, as jax.tree_util.keystr does",
			name, strings.TrimPrefix(matches[0].path, "."), strings.TrimPrefix(matches[1].path, "."))
	}
	return matches[0].path, true, nil
}

// match appends each way in which the rest of a name leads from t to a place.
func (t *Tree) match(matches []match, sofar match, rest string) []match {
	if rest == "" && t.isPlace {
		return append(matches, sofar)
	}
	follow := func(child *Tree, step string, miscased bool, rest string) {
		next := match{sofar.path + step, sofar.miscased, sofar.steps + 1}
		if miscased {
			next.miscased++
		}
		matches = child.match(matches, next, rest)
	}
	for key, rest := range keys(rest) {
		names := []string{FieldName(key)}
		if index, err := strconv.ParseUint(key, 10, 31); err == nil {
			digits := strconv.FormatUint(index, 10)
			// The elements of a tuple are fields if their types differ.
			names = append(names, "Item"+digits)
			if t.element != nil {
				follow(t.element, "["+digits+"]", false, rest)
			}
		}
		for _, name := range names {
			for _, f := range t.fields[fold(name)] {
				follow(f.Tree, "."+f.name, f.name != name, rest)
			}
		}
		if utf8.RuneCountInString(key) >= t.longest {
			break
		}
	}
	return matches
}

// FieldName returns the name of the field that aotc import makes for a key.
func FieldName(key string) string {
	name := []rune(strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return r
		}
		return '_'
	}, key))
	if len(name) == 0 || !unicode.IsUpper(unicode.ToUpper(name[0])) {
		return "X" + string(name)
	}
	name[0] = unicode.ToUpper(name[0])
	return string(name)
}

// fold gives one spelling to names that differ only in case.
func fold(name string) string { return strings.ToLower(strings.ToUpper(name)) }
