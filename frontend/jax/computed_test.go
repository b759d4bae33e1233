package jax_test

import (
	"io/fs"
	"strings"
	"testing"

	"github.com/aotc/aotc/frontend/aot"
	"github.com/aotc/aotc/frontend/jax"
	"github.com/aotc/aotc/internal/test/testkit"
	"github.com/aotc/aotc/passes"
)

// withComputedSizes returns x with a computed size in place of each that is not static.
func withComputedSizes(x aot.Array) aot.Array {
	for axis := range x.Rank() {
		if _, static := x.Dim(axis).Static(); !static {
			x = x.Slice(axis, 0, x.Graph().Ones(aot.Bool, x.Dim(axis)).Nonzero().Dim(0))
		}
	}
	return x
}

func TestArgumentsMayHaveComputedSizes(t *testing.T) {
	for _, module := range modules {
		files := must(fs.Glob(openArchive(module), "*.jax"))
		for _, file := range files[:testkit.Amount(3, len(files))] {
			name := strings.TrimSuffix(file, ".jax")
			t.Run(name, func(t *testing.T) {
				r := readRecording(module, "", name)
				f := func(x arrays) arrays { return jax.Call(x[0].Graph(), r.file, x...) }
				args := testkit.Args(list(r.cases[0], "x", r.f.In))
				want := must(testkit.Trace(t, signature("x", r.f.In, "x"), f).Interpret(passes.Expanded, args...))
				p := testkit.Trace(t, signature("x", r.f.In, "x"), func(x arrays) arrays {
					return f(aot.MapTree(func(x ...aot.Array) aot.Array { return withComputedSizes(x[0]) }, x))
				})
				got, err := p.Interpret(passes.Simplified, args...)
				if err != nil {
					t.Fatal(err)
				}
				testkit.Expect(t, got, testkit.Args(want)...)
			})
		}
	}
}
