package aot

import (
	"reflect"
	"slices"
	"strconv"

	"github.com/aotc/aotc/frontend/internal/advice"
	"github.com/aotc/aotc/ir"
)

var arrayType = reflect.TypeFor[Array]()

// A tree is a Go value taken apart into its leaves. It is not generic, because Go would compile its methods
// again for each type in the user's package, after each edit. They were half of that package's code.
type tree struct {
	like   reflect.Value
	leaves []Array
	paths  []string // of the leaves, from the root
}

func flatten[X any](x X) tree { return newTree(reflect.ValueOf(&x).Elem()) }

// unflatten returns a value of t's structure that has the given leaves. t must have come from an X.
func unflatten[X any](t tree, leaves []Array) (x X) {
	t.fill(reflect.ValueOf(&x).Elem(), leaves)
	return x
}

// newTree takes over v, which is addressable.
func newTree(v reflect.Value) tree {
	t := tree{like: v}
	// Slices are copied as they are visited, so later changes to the user's do not reach t.
	eachLeaf(v, "", func(leaf *Array, path string) {
		if leaf.g == nil {
			fail(unsetRemedy, "%s is not set", t.leafName(path))
		}
		t.leaves, t.paths = append(t.leaves, *leaf), append(t.paths, path)
	})
	return t
}

// leafName names the leaf at a path, for a message.
func (t tree) leafName(path string) string {
	if path == "" {
		return "an Array"
	}
	return t.like.Type().String() + path
}

// eachLeaf visits the leaves of v, which is addressable, and gives v slices of its own.
func eachLeaf(v reflect.Value, path string, visit func(leaf *Array, path string)) {
	v = reflect.NewAt(v.Type(), v.Addr().UnsafePointer()).Elem() // unexported fields too
	switch {
	case v.Type() == arrayType:
		visit((*Array)(v.Addr().UnsafePointer()), path)
	case v.Kind() == reflect.Struct && v.Type() != dimType:
		for i := range v.NumField() {
			eachLeaf(v.Field(i), path+"."+v.Type().Field(i).Name, visit)
		}
	case v.Kind() == reflect.Slice, v.Kind() == reflect.Array:
		if v.Kind() == reflect.Slice && v.Len() > 0 {
			v.Set(reflect.AppendSlice(reflect.Zero(v.Type()), v))
		}
		for i := range v.Len() {
			eachLeaf(v.Index(i), path+"["+strconv.Itoa(i)+"]", visit)
		}
	default:
		failNotATree("x"+path, v.Type())
	}
}

func failNotATree(path string, t reflect.Type) {
	const rule = "a tree is an aot.Array, or a struct, slice or Go array of trees; let the function capture anything else"
	fail(advice.Or(goValueRemedy(t, ""), rule), "%s has type %s, which cannot be part of a tree", path, t)
}

// fill gives v t's structure, and the given leaves.
func (t tree) fill(v reflect.Value, leaves []Array) {
	v.Set(t.like)
	eachLeaf(v, "", func(leaf *Array, _ string) { *leaf, leaves = leaves[0], leaves[1:] })
}

// types may be asked of a tree from a body that has ended.
func (t tree) types() []ir.Type {
	return ir.Map(t.leaves, func(x Array) ir.Type { return x.v.Type })
}

// alike returns the leaves of other, which must have t's structure.
func (t tree) alike(other tree, what string) []Array {
	if !slices.Equal(t.paths, other.paths) {
		fail("give their slices the same lengths", "%s have different structures, with the leaves %v and %v", what, t.paths, other.paths)
	}
	return other.leaves
}

// matching returns the leaves of other, which must have t's structure and types.
func (t tree) matching(other tree, what string) []Array {
	leaves := t.alike(other, what)
	for i, want := range t.types() {
		if leaf := leaves[i]; !want.Equal(leaf.typ()) {
			if what == carryBeforeAndAfter || what == resultsOfBranches {
				leaf.g.needToStay([]*ir.Value{leaf.v})
			}
			where := ""
			if t.paths[i] != "" {
				where = " at " + t.paths[i]
			}
			fail(matchRemedy(want, leaf, what == carryBeforeAndAfter), "%s differ%s: %s and %s", what, where, want, leaf)
		}
	}
	return leaves
}

// graphIn returns the trace that some leaves belong to.
func graphIn(leaves ...[]Array) *Graph { return graphOf(asOperands(slices.Concat(leaves...))...) }

func asOperands(xs []Array) []Operand { return ir.Map(xs, func(x Array) Operand { return x }) }

// MapTree applies f to the matching leaves of trees of one structure, and returns a tree
// of its results. f is given one leaf from each tree, in the order of xs.
func MapTree[X any](f func(leaves ...Array) Array, xs ...X) X {
	if len(xs) == 0 {
		fail("give at least one", "there are no trees")
	}
	t := flatten(xs[0])
	all := ir.Map(xs, func(x X) []Array { return t.alike(flatten(x), "the trees") })
	return unflatten[X](t, ir.Map(ir.Range(0, len(t.leaves)), func(i int) Array {
		return f(ir.Map(all, func(leaves []Array) Array { return leaves[i] })...)
	}))
}

// Ravel joins the elements of x's leaves, which must have one element type, into a
// vector: leaf by leaf, each in row-major order. unravel turns such a vector back into a tree.
func Ravel[X any](x X) (flat Array, unravel func(Array) X) {
	t := flatten(x)
	types := t.types()
	flat = Concat(0, ir.Map(t.leaves, Array.asVector)...)
	length := flat.typ().Shape
	return flat, func(flat Array) X {
		if !flat.typ().Shape.Equal(length) {
			fail("give it a vector like the one that Ravel returned", "needs a vector of shape %s, not %s", length, flat)
		}
		var start ir.Size
		return unflatten[X](t, ir.Map(types, func(leaf ir.Type) Array {
			from := start
			start = start.Add(leaf.Shape.Elements())
			return flat.unary(func(b *ir.Builder, v *ir.Value) *ir.Value {
				return b.Reshape(b.Slice(v, 0, from, leaf.Shape.Elements()), leaf.Shape)
			})
		}))
	}
}
