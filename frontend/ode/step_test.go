package ode_test

import (
	"strings"
	"testing"

	"github.com/aotc/aotc/frontend/aot"
	"github.com/aotc/aotc/frontend/ode"
	"github.com/aotc/aotc/internal/test/testkit"
)

func TestRK4Step(t *testing.T) {
	t.Parallel()
	// One step is exact for a cubic in t, and gives five terms of the series of exp.
	f := func(t array, y swing) swing { return swing{t.Pow(3).Mul(4), y.v} }
	p := testkit.Trace(t, "v:f64[n] h:f64", func(v, h array) (_, _, _ array) {
		step := func(h array) swing { return ode.RK4Step(f, swing{h.ZerosLike(), v}, 1, h) }
		return step(h).x, step(h).v, aot.Grad(h, func(h array) array { return step(h).x })
	})
	testkit.Expect(t, p.Run(vector{1, -3}, 2), 80, vector{7, -21}, 108)

	for _, step := range []string{"f32", "f64[2]"} {
		err := testkit.BuildError("v:f64 h:"+step, func(v, h array) array { return ode.RK4Step(f, swing{v, v}, 0, h).x })
		if err == nil || !strings.Contains(err.Error(), "must each be one f64, not "+step) {
			t.Errorf("a step of type %s gave the error %v", step, err)
		}
	}
}
