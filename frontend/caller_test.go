package frontend_test

import (
	"testing"

	"github.com/aotc/aotc/frontend/aot"
	"github.com/aotc/aotc/internal/test/testkit"
)

func TestAFaultInAReturnedFunctionNamesItsMaker(t *testing.T) {
	for want, f := range map[string]func(array) array{
		"VJP: the result and its cotangent differ": func(x array) array {
			_, pullback := aot.VJP(x, array.Exp)
			return pullback(x.Sum())
		},
		"Ravel: needs a vector of shape [n]": func(x array) array {
			_, unravel := aot.Ravel(x)
			return unravel(x.Sum())
		},
	} {
		expectBuildError(t, testkit.BuildError("x:f64[n]", f), "caller_test.go:", want)
	}
}

// Go inlines As, and so takes the closure in it for one of this test's.
func TestAFaultInAnInlinedMethodNamesTheUsersLine(t *testing.T) {
	err := testkit.BuildError("x:f64[n]", func(x array) array { return x.As(99) })
	expectBuildError(t, err, "caller_test.go:", "As: DType(99) is not an element type")
}
