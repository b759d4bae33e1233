package frontend_test

import (
	"math"
	"testing"

	"github.com/aotc/aotc/internal/test/testkit"
	"github.com/aotc/aotc/passes"
)

// The interpreter is what aottest runs, so a user's test sees its powers.
func TestTheInterpretersPow(t *testing.T) {
	t.Parallel()
	p := testkit.Trace(t, "x:f64[n] y:f64[n]", elementary["Pow"].f)
	pow := func(x, y vector) testkit.Value {
		got, err := p.Interpret(passes.Expanded, x, y)
		if err != nil {
			t.Fatal(err)
		}
		return got[0]
	}
	s := readSamples(t)[[2]string{"Pow", "f64"}]
	s.check(t, "interpreted, Pow", pow(s.x, s.y), 4)

	for _, c := range [][3]float64{{2, 10, 1024}, {10, 22, 1e22}, {-3, 5, -243}, {9, 2.5, 243}, {2, -1074, 0x1p-1074}, {-2, 1025, math.Inf(-1)}, {0.5, 1e300, 0}} {
		if got := testkit.Floats(pow(vector{c[0]}, vector{c[1]}))[0]; got != c[2] {
			t.Errorf("%v to the power %v is %v, want %v", c[0], c[1], got, c[2])
		}
	}
}
