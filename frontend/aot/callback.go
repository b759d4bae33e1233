package aot

import (
	"go/token"
	"reflect"
	"slices"
	"strconv"

	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/ir/export"
)

// Callback calls the host's method of the given name with in, and returns what it
// writes, which has the types and shapes of like. It runs once each time that it is
// reached, in program order, on the goroutine of the call, even if its result is
// unused. One name has one signature. The elements of like are not read, and either
// tree may be [None]. Differentiating through it needs a rule, such as [CustomVJP].
func Callback[X, Y any](name string, in X, like Y) Y {
	x, y := flatten(in), flatten(like)
	return unflatten[Y](y, graphIn(x.leaves, y.leaves).callback(name, x, y))
}

// listCallback is Callback for a number of arrays that is not known when Go compiles its caller.
func (g *Graph) listCallback(name string, in, like []Array) []Array {
	asTree := func(leaves []Array) tree {
		t := arrayType
		if len(leaves) != 1 {
			t = reflect.StructOf(ir.Map(ir.Range(0, len(leaves)), func(i int) reflect.StructField {
				return reflect.StructField{Name: "Item" + strconv.Itoa(i), Type: arrayType}
			}))
		}
		v := reflect.New(t).Elem()
		eachLeaf(v, "", func(leaf *Array, _ string) { *leaf, leaves = leaves[0], leaves[1:] })
		return newTree(v)
	}
	return g.callback(name, asTree(in), asTree(like))
}

func (g *Graph) callback(name string, x, y tree) []Array {
	if !token.IsIdentifier(name) || !token.IsExported(name) {
		fail("use a Go identifier that starts with a capital letter", "%q cannot be the name of a method of the host", name)
	}
	b, e := g.builder(), g.export
	trees := []export.Tree{g.describe("in", x.like), g.describe("out", y.like)}
	e.NameComputed(trees) // so that uses with different computed sizes have one signature
	signature := export.Callback{Name: name, Pos: b.Pos, In: trees[0], Out: trees[1]}
	number := slices.IndexFunc(e.Callbacks, func(c export.Callback) bool { return c.Name == name })
	if number < 0 {
		number, e.Callbacks = len(e.Callbacks), append(e.Callbacks, signature)
	}
	if first := e.Callbacks[number]; !sameTree(first.In, signature.In) || !sameTree(first.Out, signature.Out) {
		fail("give the two callbacks different names", "%s takes %v and gives %v here, but has another signature on line %d",
			name, x.leaves, y.leaves, first.Pos.Line)
	}
	attrs := ir.Attrs{Kind: ir.Callback, Index: number, Sizes: g.computedAxes(slices.Concat(x.types(), y.types())...)}
	return g.wrapAll(b.Emit(attrs, g.useAll(x.leaves), y.types()))
}

func sameTree(a, b export.Tree) bool {
	return a.Name == b.Name && a.Form == b.Form && a.Kept == b.Kept && a.Type.Equal(b.Type) && slices.EqualFunc(a.Children, b.Children, sameTree)
}
