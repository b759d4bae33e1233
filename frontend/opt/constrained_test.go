package opt_test

import (
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/aotc/aotc/frontend/aot"
	"github.com/aotc/aotc/frontend/opt"
	"github.com/aotc/aotc/frontend/plain"
	"github.com/aotc/aotc/internal/test/testkit"
)

type (
	constraints = opt.Constraints[array]
	constrained = opt.ConstrainedResult[array]
)

// A collectionSolver is Constrained, compiled for all of the collection.
type collectionSolver struct{ *testkit.Program }

func newCollectionSolver(t *testing.T) collectionSolver {
	const signature = "which:i64 x0:f64[n] lower:f64[n] upper:f64[n] zero:f64[e] nonNegative:f64[i] units:f64[2] limit:i64"
	return collectionSolver{testkit.Trace(t, signature, func(which, x0, lower, upper, zero, nonNegative, units, limit array) constrained {
		part := func(i int, x array) array {
			aot.Assert(x.Lt(lower).Or(x.Gt(upper)).And(lower.Le(upper)).Not(), "evaluated outside the bounds")
			return plain.Call(collection, which, x.Pad(0, 0, mostUnknowns).Slice(0, 0, mostUnknowns))[i].Mul(units.At(min(i, 1)))
		}
		return opt.Constrained(x0, opt.Settings{MaxIter: limit, Lower: lower, Upper: upper, Zero: zero, NonNegative: nonNegative}, constraints{
			Zero:        func(x array) array { return part(1, x).Slice(0, 0, zero.Dim(0)) },
			NonNegative: func(x array) array { return part(2, x).Slice(0, 0, nonNegative.Dim(0)) },
		}, func(x array) array { return part(0, x) })
	})}
}

// An attempt is an exercise with its settings. The units multiply the objective and the constraints.
type attempt struct {
	exercise
	zero, nonNegative vector
	units             [2]float64
	limit             int
}

func (e exercise) attempt() attempt {
	return attempt{e, make(vector, e.equations), make(vector, e.inequalities), [2]float64{1, 1}, 1000}
}

func (e exercise) bounds() (lower, upper vector) {
	spread := func(bound vector, none float64) vector {
		if len(bound) > 1 {
			return bound
		}
		return slices.Repeat(append(bound, none)[:1], len(e.start))
	}
	return spread(e.lower, -inf), spread(e.upper, inf)
}

type outcome struct {
	x, zero, nonNegative vector
	value                float64
	iters, status        int
}

func (s collectionSolver) solve(t *testing.T, a attempt) outcome {
	t.Helper()
	lower, upper := a.bounds()
	got, err := s.Native(testkit.Variants()-1, a.which, a.start, lower, upper, a.zero, a.nonNegative, a.units[:], a.limit)
	if err != nil {
		t.Fatalf("%s: %v", a.name, err)
	}
	scalar := func(i int) float64 { return testkit.Floats(got[i])[0] }
	o := outcome{testkit.Floats(got[0]), testkit.Floats(got[5]), testkit.Floats(got[6]), scalar(1) / a.units[0], int(scalar(2)), int(scalar(4))}
	if (scalar(3) == 1) != (o.status == opt.Converged) || o.iters > a.limit {
		t.Errorf("%s: Converged is %v with the status %d, after %d of %d steps", a.name, scalar(3), o.status, o.iters, a.limit)
	}
	return o
}

// expectOptimum solves an attempt, and checks the conditions for a solution in plain Go.
func (s collectionSolver) expectOptimum(t *testing.T, a attempt) outcome {
	t.Helper()
	o := s.solve(t, a)
	if o.status != opt.Converged || !(math.Abs(o.value-a.optimum) <= 1e-7*max(1, math.Abs(a.optimum))) {
		t.Errorf("%s in the units %v: got %+v, want the value %v", a.name, a.units, o, a.optimum)
		return o
	}
	var x [mostUnknowns]float64
	copy(x[:], o.x)
	multiplier := a.units[1] / a.units[0]
	_, zero, nonNegative := collection(a.which, x)
	for i := range a.equations {
		if math.Abs(zero[i]) > 1e-7 {
			t.Errorf("%s: equation %d is %v", a.name, i, zero[i])
		}
	}
	for i, y := range o.nonNegative {
		if nonNegative[i] < -1e-7 || y < 0 || y*multiplier*nonNegative[i] > 1e-7*max(1, math.Abs(a.optimum)) {
			t.Errorf("%s: inequality %d is %v, with the multiplier %v", a.name, i, nonNegative[i], y)
		}
	}
	lagrangian := func(j int, h float64) float64 {
		x := x
		x[j] += h
		f, zero, nonNegative := collection(a.which, x)
		for i, y := range slices.Concat(o.zero, o.nonNegative) {
			f -= y * multiplier * slices.Concat(zero[:a.equations], nonNegative[:])[i]
		}
		return f
	}
	lower, upper := a.bounds()
	for j := range o.x {
		const h = 1e-5
		if slope := (lagrangian(j, h) - lagrangian(j, -h)) / (2 * h); slope > 1e-4 && x[j] > lower[j]+h || slope < -1e-4 && x[j] < upper[j]-h {
			t.Errorf("%s: with the multipliers %v and %v, element %d of the Lagrangian's gradient is %v", a.name, o.zero, o.nonNegative, j, slope)
		}
	}
	return o
}

func TestConstrainedOnACollection(t *testing.T) {
	t.Parallel()
	s := newCollectionSolver(t)

	t.Run("optima", func(t *testing.T) {
		for _, e := range slices.Concat(hockSchittkowski, awkward) {
			s.expectOptimum(t, e.attempt())
		}
	})
	t.Run("no multipliers exist", func(t *testing.T) {
		o := s.solve(t, exercise{"13", 13, 0, 1, vector{-2, -2}, vector{0}, nil, 1}.attempt())
		if !(math.Abs(o.value-1) < 1e-5) {
			t.Errorf("got %+v, want the value 1", o)
		}
	})
	t.Run("a start at an inflection of a periodic function", func(t *testing.T) {
		if o := s.expectOptimum(t, exercise{"9", 9, 1, 0, vector{0, 0}, nil, nil, -0.5}.attempt()); math.Abs(o.x[1]) > 1000 {
			t.Errorf("got %+v, want one of the nearer minima", o)
		}
	})
	t.Run("units", func(t *testing.T) {
		for _, e := range hockSchittkowski {
			for _, units := range [][2]float64{{1e-6, 1}, {1e6, 1}, {1, 1e-6}, {1, 1e6}, {1e-9, 1e9}} {
				a := e.attempt()
				a.units = units
				s.expectOptimum(t, a)
			}
		}
	})
	t.Run("warm starts", func(t *testing.T) {
		for _, e := range hockSchittkowski {
			a := e.attempt()
			cold := s.solve(t, a)
			a.start = cold.x
			warm := s.expectOptimum(t, a)
			a.zero, a.nonNegative = cold.zero, cold.nonNegative
			guessed := s.expectOptimum(t, a)
			// A wrong guess must do no harm.
			a.zero, a.nonNegative = slices.Repeat(vector{7}, e.equations), slices.Repeat(vector{-7}, e.inequalities)
			misled := s.expectOptimum(t, a)
			if max(warm.iters, guessed.iters, misled.iters) > min(3, cold.iters/2) {
				t.Errorf("%s: %d steps from cold, and %d, %d and %d from the answer", e.name, cold.iters, warm.iters, guessed.iters, misled.iters)
			}
		}
	})
	t.Run("statuses", func(t *testing.T) {
		for want, exercises := range map[int][]exercise{
			opt.Infeasible: {
				{"a curve outside a disc", outsideDisc, 1, 1, vector{2, 1}, nil, nil, 0},
				{"parallel lines", crossedLines, 2, 0, vector{0, 0}, nil, nil, 0},
				{"a line outside the bounds", crossedLines, 1, 0, vector{0, 0}, nil, vector{0.49999}, 0},
				{"an equation that almost has a root", noRoot, 1, 0, vector{1, 2}, nil, nil, 0},
				{"inequalities that almost meet", narrowGap, 0, 2, vector{0, 0}, nil, nil, 0},
				{"crossed bounds", 6, 1, 0, vector{0, 0}, vector{0, 2}, vector{1}, 0},
				{"no unknowns", crossedLines, 1, 0, vector{}, nil, nil, 0},
			},
			opt.Stalled: {
				{"a ray", ray, 0, 1, vector{0, 0}, nil, nil, 0},
				{"a slope that fades", logarithm, 0, 0, vector{2}, vector{1}, nil, 0},
			},
			opt.NotFinite: {
				{"a start outside the domain", steepWall, 1, 0, vector{-1, 2}, nil, nil, 0},
				{"a start of NaN", 6, 1, 0, vector{math.NaN(), 2}, nil, nil, 0},
			},
		} {
			for _, e := range exercises {
				if o := s.solve(t, e.attempt()); o.status != want || o.iters > 200 {
					t.Errorf("%s: got %+v, want the status %d within 200 steps", e.name, o, want)
				}
			}
		}
	})
	t.Run("too few steps", func(t *testing.T) {
		for _, e := range slices.Concat(hockSchittkowski, awkward) {
			a := e.attempt()
			for a.limit = range s.solve(t, a).iters {
				if o := s.solve(t, a); o.status != opt.IterationLimit {
					t.Errorf("%s with MaxIter %d: got %+v", e.name, a.limit, o)
				}
			}
		}
	})
}

func TestConstrainedRefusesWhatItCannotUse(t *testing.T) {
	sum := func(x array) array { return x.Sum() }
	for want, f := range map[string]func(x array) array{
		"the objective must be a scalar, not f64[3]": func(x array) array { return opt.Constrained(x, opt.Settings{}, constraints{}, array.Sin).X },
		"needs floats, not bool": func(x array) array {
			return opt.Constrained(x, opt.Settings{}, constraints{NonNegative: func(x array) array { return x.Ge(0) }}, sum).X
		},
		"Settings.Zero is f64[3], but there are 1 such constraints": func(x array) array {
			return opt.Constrained(x, opt.Settings{Zero: x}, constraints{Zero: sum}, sum).X
		},
		"LBFGS: has no constraints": func(x array) array { return opt.LBFGS(x, opt.Settings{Zero: x}, sum).X },
		"Root: has no constraints":  func(x array) array { return opt.Root(x, opt.Settings{NonNegative: x}, array.Sin).X },
	} {
		if err := testkit.BuildError("x:f64[3]", f); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got the error %v, want %q", err, want)
		}
	}
}
