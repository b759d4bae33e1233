package opt_test

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/aotc/aotc/frontend/aot"
	"github.com/aotc/aotc/frontend/opt"
	"github.com/aotc/aotc/internal/test/testkit"
	"github.com/aotc/aotc/ir"
)

// A disguise states a problem in other units. Unknowns take the two scales by turns.
type disguise struct {
	name           string
	scales         [2]float64
	offset         float64 // of the unknowns
	factor, addend float64 // of the objective, or of the residuals, to which the addend is one more
}

func disguises(dtype ir.DType) []disguise {
	scale, factor, offset := 1e20, 1e30, 1e9
	if dtype == ir.F32 {
		scale, factor, offset = 1e10, 1e15, 1e2
	}
	ones := [2]float64{1, 1}
	return []disguise{
		{"plain", ones, 0, 1, 0},
		{"huge unknowns", [2]float64{scale, scale}, 0, 1, 0},
		{"tiny unknowns", [2]float64{1 / scale, 1 / scale}, 0, 1, 0},
		{"mixed unknowns", [2]float64{scale, 1 / scale}, 0, 1, 0},
		{"offset unknowns", ones, offset, 1, 0},
		{"huge objective", ones, 0, factor, 0},
		{"tiny objective", ones, 0, 1 / factor, 0},
		{"offset objective", ones, 0, 1, offset},
		{"all tiny", [2]float64{1 / scale, 1 / scale}, 0, 1 / factor, 0},
	}
}

// beyond reports whether a problem is past the limits that the manual states, so that nothing is promised.
func beyond(solver string, dtype ir.DType, s standard, d disguise) bool {
	narrow := slices.Contains([]string{"PowellBadlyScaled", "BrownBadlyScaled", "Meyer", "ExactMeyer"}, s.name)
	if narrow && (dtype == ir.F32 || d.offset != 0 || solver == "GradientDescent") {
		return true
	}
	if s.name == "PowellSingular" && solver == "GradientDescent" && dtype == ir.F32 && d.offset != 0 {
		return true // its valley narrows without end
	}
	// In f32, Wood's path meets a saddle to within rounding. Box's exponentials can underflow.
	return dtype == ir.F32 && (s.name == "Wood" && (solver != "LeastSquares" || d.offset != 0) || s.name == "Box" && d.name == "mixed unknowns")
}

// slow reports whether a solver may fail to reach the minimum, so long as it says so.
func slow(solver string, s standard, d disguise) bool {
	return solver == "GradientDescent" || solver == "LBFGS" && d.name == "mixed unknowns" && (s.name == "PowellBadlyScaled" || s.name == "Saddle")
}

func TestStandardProblemsInAnyUnits(t *testing.T) {
	for _, solver := range []string{"LBFGS", "GradientDescent", "Newton", "LeastSquares"} {
		for _, dtype := range []ir.DType{ir.F64, ir.F32} {
			t.Run(solver+"/"+dtype.String(), func(t *testing.T) {
				if solver != "LBFGS" || dtype != ir.F64 {
					testkit.Long(t)
				}
				t.Parallel()
				p := disguised(t, solver, dtype)
				for i, s := range standards {
					for _, d := range disguises(dtype) {
						if !beyond(solver, dtype, s, d) {
							solveStandard(t, p, i, d, slow(solver, s, d))
						}
					}
				}
			})
		}
	}
}

// disguised returns a program that solves any standard in any disguise, and gives the plain sum of squares and the status.
func disguised(t *testing.T, solver string, dtype ir.DType) *testkit.Program {
	signature := fmt.Sprintf("index:i64 start:%s[n] scales:%[1]s[n] offset:%[1]s factor:%[1]s addend:%[1]s", dtype)
	return testkit.Trace(t, signature, func(index, start, scales, offset, factor, addend array) (_, _ array) {
		residuals := func(x array) array { return residualsOf(standards, index, x.Sub(offset).Div(scales)) }
		x0 := start.Mul(scales).Add(offset)
		var r opt.Result[array]
		if minimise := minimisers[solver]; minimise != nil {
			r = minimise(x0, opt.Settings{}, func(x array) array { return residuals(x).Square().Sum().Mul(factor).Add(addend) })
		} else {
			r = opt.LeastSquares(x0, opt.Settings{}, func(x array) array { return aot.Concat(0, residuals(x).Mul(factor), list(addend)) })
		}
		return residuals(r.X).Square().Sum(), r.Status
	})
}

func solveStandard(t *testing.T, p *testkit.Program, index int, d disguise, mayFail bool) {
	s := standards[index]
	scales := ir.Map(ir.Range(0, len(s.start)), func(i int) float64 { return d.scales[i%2] })
	got, err := p.Native(testkit.Variants()-1, index, s.start, scales, d.offset, d.factor, d.addend)
	if err != nil {
		t.Fatal(err)
	}
	// An offset objective hides a gain of its own last digit.
	tolerance := 1e-9 + d.addend*1e-15
	if got[0].DType == ir.F32 {
		tolerance = 1e-4
	}
	sum, status := testkit.Floats(got[0])[0], int(got[1].Data[0])
	solved := slices.ContainsFunc(s.minima, func(least float64) bool { return math.Abs(sum-least) <= tolerance*max(least, 1) })
	if status == opt.Converged && !solved || status != opt.Converged && !mayFail {
		t.Errorf("%s, %s: got the sum %v and status %d, want one of %v", s.name, d.name, sum, status, s.minima)
	}
}

// onEveryTarget is near, and in the long tests checks the plain Go and the PTX too.
func onEveryTarget(t *testing.T, p *testkit.Program, args []any, tolerance float64, want ...any) {
	t.Helper()
	near(t, p, args, tolerance, want...)
	if !testkit.IsLong() {
		return
	}
	p.Archs = nil
	inGo := func(args ...any) ([]testkit.Value, error) { return p.On(testkit.Go, args...) }
	for name, run := range map[string]func(...any) ([]testkit.Value, error){"Go": inGo, "PTX": p.OnGPU} {
		results, err := run(args...)
		if err != nil {
			t.Fatal(err)
		}
		for i, got := range results {
			if err := testkit.CompareWithin(got, testkit.Array(got.DType, want[i]), tolerance); err != nil {
				t.Errorf("%s, %v: result %d: %v", name, args, i, err)
			}
		}
	}
}

func TestAPeakAtAUnixTime(t *testing.T) {
	t.Parallel()
	p := testkit.Trace(t, "centre:f64 height:f64", func(g *aot.Graph, centre, height array) (_, _ array) {
		times, shift := g.Iota(aot.F64, 41).Sub(20).Add(centre), g.Const(vector{0, 1, 0}).Mul(centre)
		bell := func(p array) array { return times.Sub(p.At(1)).Div(p.At(2)).Square().Neg().Exp().Mul(p.At(0)) }
		data := bell(g.Const(vector{2, 0, 5}).Add(shift))
		r := opt.LeastSquares(g.Const(vector{1, 3, 7.5}).Add(shift).Set(height, 0), opt.Settings{}, func(p array) array { return bell(p).Sub(data) })
		return r.X.At(0), r.Status
	})
	for _, centreAndHeight := range [][]any{{1.7e9, 1}, {1.7e12, 1}, {0, 1e-20}, {1.7e9, 0}} {
		onEveryTarget(t, p, centreAndHeight, 1e-9, 2, opt.Converged)
	}
}

// A shape is a function of one unknown, with a start. Its minimum is NaN if it has none.
type shape struct {
	name           string
	f              func(x array) array
	start, minimum float64
}

func TestRampsMaximaAndBottomlessObjectives(t *testing.T) {
	nan := math.NaN()
	shapes := []shape{
		{"a long ramp", func(x array) array { return x.Exp().Sub(x) }, -100, 0},
		{"a ramp with no Hessian", func(x array) array { return x.Exp().Sub(x) }, -1e6, 0},
		{"a start by a pole", func(x array) array { return x.Mul(10).Sub(x.Log()) }, 1e-20, 0.1},
		{"a maximum", func(x array) array { return x.Square().Sub(4).Square() }, 0, 2},
		{"cancelling terms", func(x array) array { return x.Square().Sub(x.Mul(0.2)).Add(0.01) }, 5, 0.1},
		{"a slope", func(x array) array { return x }, 0, nan},
		{"a slope that dwindles", func(x array) array { return x.Log().Neg() }, 1, nan},
		{"an inflection", func(x array) array { return x.Square().Mul(x) }, 0, nan},
	}
	each(t, minimisers, func(t *testing.T, minimise solver) {
		longUnless(t, "Newton")
		p := testkit.Trace(t, "index:i64 x0:f64 factor:f64", func(index, x0, factor array) (_, _ array) {
			r := minimise(x0, opt.Settings{MaxIter: 150}, func(x array) array {
				return aot.Switch(index, ir.Map(shapes, func(s shape) func() array { return func() array { return s.f(x) } })...).Mul(factor)
			})
			return aot.Where(r.Converged, r.X.Abs(), nan), r.Status.Eq(opt.Converged)
		})
		for i, s := range shapes {
			for _, factor := range []float64{1, 1e-30, 1e30} {
				if math.IsNaN(s.minimum) && factor != 1 && !testkit.IsLong() {
					continue
				}
				onEveryTarget(t, p, []any{i, s.start, factor}, 2e-6, s.minimum, !math.IsNaN(s.minimum))
			}
		}
	})
}

func TestRootsInAnyUnits(t *testing.T) {
	t.Parallel()
	p := testkit.Trace(t, "x0:f64 square:f64 factor:f64 unit:f64", func(x0, square, factor, unit array) (_, _ array) {
		r := opt.Root(x0.Mul(unit), opt.Settings{}, func(x array) array { return x.Div(unit).Square().Sub(square).Mul(factor) })
		return r.X.Div(unit).Abs(), r.Status
	})
	for _, units := range [][2]float64{{1, 1}, {1e30, 1}, {1e-30, 1}, {1, 1e20}, {1, 1e-20}} {
		for _, start := range []float64{5, 0} {
			onEveryTarget(t, p, []any{start, 2, units[0], units[1]}, 1e-12, math.Sqrt2, opt.Converged)
		}
		onEveryTarget(t, p, []any{5, 0, units[0], units[1]}, 1e-7, 0, opt.Converged)
		onEveryTarget(t, p, []any{5, -1, units[0], units[1]}, 1e-7, 0, opt.Stalled)
	}
}

func TestATinyStart(t *testing.T) {
	t.Parallel()
	p := testkit.Trace(t, "x0:f32", func(x0 array) (_, _ array) {
		r := opt.LeastSquares(x0, opt.Settings{}, func(x array) array { return x.Sub(3) })
		return r.X, r.Status
	})
	onEveryTarget(t, p, []any{1e-20}, 0, 3, opt.Converged)
}

func TestATolIsAbsoluteButNoBarToASolution(t *testing.T) {
	t.Parallel()
	p := testkit.Trace(t, "factor:f64 tol:f64", func(factor, tol array) (_, _ array) {
		r := opt.LBFGS(factor.OnesLike(), opt.Settings{Tol: tol}, func(x array) array { return x.Square().Sub(2).Square().Mul(factor) })
		return r.X, r.Status
	})
	onEveryTarget(t, p, []any{1e-10, 1e-8}, 0, 1, opt.Converged)
	onEveryTarget(t, p, []any{1, 1e-300}, 1e-15, math.Sqrt2, opt.Converged)
}

func TestAWarmStartNeedsNoSteps(t *testing.T) {
	t.Parallel()
	p := testkit.Trace(t, "x0:f64 factor:f64", func(x0, factor array) array {
		return opt.LBFGS(x0, opt.Settings{MaxIter: 0}, func(x array) array { return x.Square().Sub(2).Square().Mul(factor) }).Status
	})
	near(t, p, []any{math.Sqrt2, 1}, 0, opt.Converged)
	near(t, p, []any{math.Sqrt2 + 1e-10, 1}, 0, opt.Converged)
	near(t, p, []any{1.4, 1e-30}, 0, opt.IterationLimit)
}

func TestBoundsAndDerivativesInMixedUnits(t *testing.T) {
	testkit.Long(t)
	each(t, minimisers, func(t *testing.T, minimise solver) {
		p := testkit.Trace(t, "a:f64 units:f64[2] upper:f64[2]", func(a, units, upper array) (_, _ array) {
			return aot.JVP(a, a.OnesLike(), func(a array) array {
				s := opt.Settings{MaxIter: 20_000, Upper: upper.Mul(units)}
				return squared(minimise)(units.Mul(0.5), s, func(x array) array { return rosenbrock(a)(x.Div(units)).Mul(1e-15) }).X.Div(units)
			})
		})
		for _, units := range []vector{{1e-20, 1e20}, {1e20, 1e20}} {
			onEveryTarget(t, p, []any{1.3, units, vector{9, 9}}, 1e-6, vector{1.3, 1.69}, vector{1, 2.6})
			onEveryTarget(t, p, []any{1.3, units, vector{0.75, 9}}, 1e-6, vector{0.75, 0.5625}, vector{0, 0})
		}
	})
}

// Among so many unknowns, some nudges cancel.
func TestManyUnknownsAtAnOffset(t *testing.T) {
	testkit.Long(t)
	t.Parallel()
	p := testkit.Trace(t, "x0:f64[n]", func(g *aot.Graph, x0 array) (_, _ array) {
		n := x0.Dim(0)
		miss := func(x array) array { return x.Sub(x0).Sub(g.Iota(aot.F64, n).Mul(0.3).Sin()) }
		r := opt.LBFGS(x0, opt.Settings{}, func(x array) array {
			u := miss(x)
			return u.Slice(0, 1, n).Sub(u.Slice(0, 0, n.Sub(1))).Square().Sum().Mul(10).Add(u.Cosh().Sum())
		})
		return miss(r.X).Abs().Max(), r.Status
	})
	near(t, p, []any{slices.Repeat(vector{1e9}, 3000)}, 1e-5, 0, opt.Converged)
}
