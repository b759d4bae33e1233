package aot

import (
	"fmt"
	"go/token"
	"reflect"
	"strings"

	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/ir/export"
)

// formOf returns what a Go type is in a tree that generated code takes or returns.
func formOf(t reflect.Type, path string) export.Form {
	switch {
	case t == arrayType:
		return export.Leaf
	case t.Kind() == reflect.Slice:
		return export.Slice
	case t.Kind() == reflect.Array:
		return export.Array
	case t.Kind() != reflect.Struct || t == dimType:
		failNotATree(path, t)
	}
	for field := range t.Fields() {
		if !field.IsExported() {
			fail("start its name with a capital letter", "the field %s.%s is unexported, so the generated package cannot have it", path, field.Name)
		}
	}
	return export.Struct
}

// describe returns the structure of a result, or of what a callback takes or gives.
func (g *Graph) describe(name string, v reflect.Value) export.Tree {
	return g.describeAt(name, name, v)
}

func (g *Graph) describeAt(name, path string, v reflect.Value) export.Tree {
	t := export.Tree{Name: name, Form: formOf(v.Type(), path)}
	switch t.Form {
	case export.Leaf:
		leaf, _ := reflect.TypeAssert[Array](v)
		if leaf.g == nil {
			fail(unsetRemedy, "%s is not set", path)
		}
		t.Type = g.use(leaf).Type
	case export.Struct:
		for field, value := range v.Fields() {
			t.Children = append(t.Children, g.describeAt(field.Name, path+"."+field.Name, value))
		}
	default:
		for i := range v.Len() {
			t.Children = append(t.Children, g.describeAt("", fmt.Sprintf("%s[%d]", path, i), v.Index(i)))
		}
	}
	t.Kept = keptName(g.pkg, v.Type(), t)
	return t
}

// keptName returns the name of a struct type if the generated package can use it:
// the type is the user's own, is not generic, and has tags that describe tree.
func keptName(pkg string, t reflect.Type, tree export.Tree) string {
	if tree.Form != export.Struct || t.PkgPath() != pkg || strings.Contains(t.Name(), "[") || !token.IsExported(t.Name()) || !agrees(t, "", tree) {
		return ""
	}
	return t.Name()
}

// agrees reports whether each leaf of tree has the element type and the rank of its tag in t.
func agrees(t reflect.Type, tag string, tree export.Tree) bool {
	if tree.Form == export.Leaf {
		tagged, err := ir.ParseType(tag)
		return err == nil && tagged.DType == tree.Type.DType && tagged.Rank() == tree.Type.Rank()
	}
	for i, child := range tree.Children {
		if tree.Form == export.Struct {
			if field := t.Field(i); !agrees(field.Type, tagOf(field, "x"), child) {
				return false
			}
		} else if !agrees(t.Elem(), tag, child) {
			return false
		}
	}
	return tree.Form == export.Struct || len(tree.Children) > 0
}
