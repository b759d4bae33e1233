package aot

import (
	"go/token"
	"reflect"
	"slices"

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
	g := graphIn(x.leaves, y.leaves)
	if !token.IsIdentifier(name) || !token.IsExported(name) {
		fail("use a Go identifier that starts with a capital letter", "%q cannot be the name of a method of the host", name)
	}
	b, e := g.builder(), g.export
	signature := export.Callback{
		Name: name, Pos: b.Pos, In: g.describe("in", reflect.ValueOf(&in).Elem()), Out: g.describe("out", reflect.ValueOf(&like).Elem()),
	}
	number := slices.IndexFunc(e.Callbacks, func(c export.Callback) bool { return c.Name == name })
	if number < 0 {
		number, e.Callbacks = len(e.Callbacks), append(e.Callbacks, signature)
	}
	if first := e.Callbacks[number]; !sameTree(first.In, signature.In) || !sameTree(first.Out, signature.Out) {
		fail("give the two callbacks different names", "%s takes %v and gives %v here, but has another signature on line %d",
			name, x.leaves, y.leaves, first.Pos.Line)
	}
	return unflatten[Y](y, g.wrapAll(b.Emit(ir.Attrs{Kind: ir.Callback, Index: number}, g.useAll(x.leaves), y.types())))
}

func sameTree(a, b export.Tree) bool {
	return a.Name == b.Name && a.Form == b.Form && a.Kept == b.Kept && a.Type.Equal(b.Type) && slices.EqualFunc(a.Children, b.Children, sameTree)
}
