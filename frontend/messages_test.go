package frontend_test

import (
	"testing"

	"github.com/aotc/aotc/frontend/aot"
	"github.com/aotc/aotc/internal/test/testkit"
)

func TestErrorsListOperands(t *testing.T) {
	for want, f := range map[string]func(x, y array) array{
		"cannot broadcast f64[n] and f64[k] together: n and k are different sizes": func(x, y array) array { return x.Add(y) },
		`cannot match the axes of f64[n] and f64[k] to "i,i->"`:                    func(x, y array) array { return aot.Einsum("i,i->", x, y) },
	} {
		expectBuildError(t, testkit.BuildError("x:f64[n] y:f64[k]", f), "messages_test.go:", want)
	}
}

// A mask that was converted with As would build, and pick elements 0 and 1.
func TestMaskAsIndex(t *testing.T) {
	for name, f := range map[string]func(x array) array{
		"At":        func(x array) array { return x.At(x.Gt(0)) },
		"Set":       func(x array) array { return x.Set(0, x.Gt(0)) },
		"AddAt":     func(x array) array { return x.AddAt(1, x.Gt(0)) },
		"TakeAlong": func(x array) array { return x.TakeAlong(0, x.Gt(0)) },
	} {
		expectBuildError(t, testkit.BuildError("x:f64[n]", f), "messages_test.go:", name+": cannot index with the mask bool[n]\n\tuse Where")
	}
}
