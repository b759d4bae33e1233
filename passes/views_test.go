package passes_test

import (
	"testing"

	"github.com/aotc/aotc/frontend/aot"
	"github.com/aotc/aotc/internal/test/testkit"
	"github.com/aotc/aotc/passes"
)

func TestAnUpdatedViewLeavesEitherSideOfABranch(t *testing.T) {
	type form struct {
		view func(x, i array) array
		back func(x, part, i array) array
	}
	for name, f := range map[string]form{
		"a transpose": {func(x, _ array) array { return x.Transpose() }, func(_, part, _ array) array { return part.Transpose() }},
		"a reshape":   {func(x, _ array) array { return x.Reshape(-1) }, func(x, part, _ array) array { return part.Reshape(x.Shape()...) }},
		"a row":       {func(x, i array) array { return x.At(i) }, func(x, part, i array) array { return x.Set(part, i) }},
	} {
		for _, first := range []bool{true, false} {
			p := testkit.Trace(t, "x:f64[n,n]", func(x array) array {
				return aot.For(x.Dim(0), x, func(i, y array) array {
					y = y.AddAt(1, i, i)
					sides := []func() array{
						func() array { return f.view(y, i).Set(y.At(i, 0), i) },
						func() array { return f.view(y, i).ZerosLike() },
					}
					if !first {
						sides[0], sides[1] = sides[1], sides[0]
					}
					return f.back(y, aot.Cond(y.At(i, 1).Gt(0), sides[0], sides[1]), i)
				})
			})
			x := testkit.Random(1, 4, 4)
			want, err := p.Interpret(passes.Expanded, x)
			if err != nil {
				t.Fatal(err)
			}
			got, err := p.Interpret(passes.Scheduled, x)
			if err != nil {
				t.Fatalf("%s: %v", name, err)
			}
			expectClose(t, name, got, want)
		}
	}
}
