package weights

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/aotc/aotc/internal/arrayfile/keypath"
)

func isLeaf(t reflect.Type) bool {
	_, ok := leaves[t]
	return ok
}

// isTree reports whether a type has parts that members fill. A []float32 is both a leaf and
// a tree: it stands for a vector and for a slice of scalars, and only the file can tell which.
func isTree(t reflect.Type) bool {
	return t.Kind() == reflect.Slice || t.Kind() == reflect.Array || t.Kind() == reflect.Struct && !isLeaf(t)
}

// placesOf returns the places that a type has for members.
func placesOf(t reflect.Type) (*keypath.Tree, error) {
	paths, err := leafPaths(t, "", nil)
	places := new(keypath.Tree)
	for _, path := range paths {
		places.Add(path)
	}
	return places, err
}

// leafPaths lists the leaves of t, which is at path and inside the given types. The index 0 stands for all.
func leafPaths(t reflect.Type, path string, inside []reflect.Type) ([]string, error) {
	var paths []string
	if isLeaf(t) {
		paths = append(paths, path)
	}
	switch {
	case slices.Contains(inside, t):
		return nil, fmt.Errorf("the type %s holds itself, which no generated type does", t)
	case !isTree(t) && isLeaf(t):
		return paths, nil
	case !isTree(t):
		return nil, fmt.Errorf("%s is of type %s, which no member can fill\n\tpass a struct of a generated package; for a GPU, load the host's struct and upload it", shown(path), t)
	case t.Kind() != reflect.Struct:
		below, err := leafPaths(t.Elem(), path+"[0]", append(inside, t))
		return append(paths, below...), err
	}
	for field := range t.Fields() {
		if field.IsExported() {
			below, err := leafPaths(field.Type, path+"."+field.Name, append(inside, t))
			if err != nil {
				return nil, err
			}
			paths = append(paths, below...)
		}
	}
	return paths, nil
}

// shown returns a path as messages give it.
func shown(path string) string { return strings.TrimPrefix(path, ".") }
