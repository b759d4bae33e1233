package opt_test

import (
	"math"
	"testing"

	"github.com/aotc/aotc/frontend/aot"
	"github.com/aotc/aotc/frontend/opt"
	"github.com/aotc/aotc/internal/test/testkit"
)

// On the floor of these valleys the gradient is tiny beside that at the start, far from the minimum.
func TestTheFloorOfAValleyIsNoSolution(t *testing.T) {
	line := func(p aot.Array) aot.Array {
		times := p.Graph().Iota(aot.F64, 30).Mul(1000).Add(1.7e9)
		return times.Mul(p.At(1)).Add(p.At(0)).Sub(times.Mul(2e-3).Sub(3.4e6)).Square().Sum()
	}
	saturation := func(p aot.Array) aot.Array {
		s := p.Graph().Iota(aot.F64, 12).Add(1).Mul(1e-7)
		return s.Mul(p.At(0)).Div(s.Add(p.At(1))).Sub(s.Mul(2e-9).Div(s.Add(5e-7))).Square().Sum()
	}
	for _, c := range []struct {
		name         string
		solve        func(aot.Array, opt.Settings, func(aot.Array) aot.Array) opt.Result[aot.Array]
		f            func(aot.Array) aot.Array
		start, want  []float64
		mustConverge bool
	}{
		{"a line through Unix times", opt.GradientDescent[aot.Array], line, []float64{0, 0}, []float64{-3.4e6, 2e-3}, false},
		{"a rate in moles", opt.LBFGS[aot.Array], saturation, []float64{1e-3, 1e-3}, []float64{2e-9, 5e-7}, true},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			p := testkit.Trace(t, "x:f64[n]", func(x aot.Array) (aot.Array, aot.Array) {
				r := c.solve(x, opt.Settings{}, c.f)
				return r.X, r.Converged
			})
			got, err := p.Native(0, c.start)
			if err != nil {
				t.Fatal(err)
			}
			x, converged := testkit.Floats(got[0]), got[1].Data[0] != 0
			solved := math.Abs(x[0]/c.want[0]-1) < 1e-6 && math.Abs(x[1]/c.want[1]-1) < 1e-6
			if converged != solved || c.mustConverge && !converged {
				t.Errorf("got %v, converged %t; the minimum is at %v", x, converged, c.want)
			}
		})
	}
}
