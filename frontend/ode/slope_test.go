package ode_test

import (
	"strings"
	"testing"

	"github.com/aotc/aotc/frontend/ode"
	"github.com/aotc/aotc/internal/test/testkit"
)

// Each slope here has as many elements as its state, but in the wrong places.
func TestASlopeMustHaveTheShapesOfItsState(t *testing.T) {
	type pair = [2]array
	for want, f := range map[string]func(array, pair) pair{
		"f64[m,n] where its derivative has f64[n,m]": func(_ array, y pair) pair { return pair{y[0].Transpose(), y[1]} },
		"f64[m,n] where its derivative has f64[k]":   func(_ array, y pair) pair { return pair{y[1], y[0]} },
	} {
		err := testkit.BuildError("a:f64[m,n] b:f64[k]", func(a, b array) pair { return ode.RK4(f, pair{a, b}, b, 1) })
		if err == nil || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), "slope_test.go:") {
			t.Errorf("got the error %v, want a line of the test and %q", err, want)
		}
	}
}
