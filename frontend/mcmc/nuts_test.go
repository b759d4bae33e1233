package mcmc_test

import (
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/aotc/aotc/frontend/aot"
	"github.com/aotc/aotc/frontend/mcmc"
	"github.com/aotc/aotc/frontend/random"
	"github.com/aotc/aotc/internal/test/testkit"
	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/passes"
)

func keyFor(x array) array { return random.NewKey(x.Graph(), 1) }

var brief = mcmc.Settings{Warmup: 30, Draws: 5}

func TestDensitiesThatCannotBeSampled(t *testing.T) {
	t.Parallel()
	cases := []struct {
		name       string
		x0         vector
		logDensity func(x array) array
		want       string // in the error; if it is empty, a divergence will do
	}{
		{"no density", vector{0}, func(x array) array { return x.Log().Sum() }, "the start has no density: logDensity is -Inf"},
		{"NaN", vector{-1}, func(x array) array { return x.Log().Sum() }, "the start has no density: logDensity is NaN"},
		{"a pole", vector{0}, func(x array) array { return x.Log().Neg().Sum() }, "the start has no density: logDensity is NaN or +Inf"},
		{"NaN in x0", vector{1, nan}, func(x array) array { return x.At(0).Square().Neg() }, "the start has no density: x0 has a NaN"},
		{"an infinite gradient", vector{0}, func(x array) array { return x.Sqrt().Neg().Sum() }, "the start has no finite gradient"},
		{"flat", vector{1, 2}, func(x array) array { return x.Graph().Const(0.0) }, "improper"},
		{"a single point", vector{0}, func(x array) array { return aot.Where(x.Eq(0), 0.0, -inf).Sum() }, "no step is short enough"},
		{"a slope", vector{1}, func(x array) array { return x.Sum() }, ""},
		{"the wrong sign", vector{1}, func(x array) array { return x.Square().Sum() }, ""},
		{"half flat", vector{1}, func(x array) array { return x.Sigmoid().Log().Sum() }, ""},
		{"one flat unknown", vector{1, 1}, func(x array) array { return x.At(0).Square().Neg() }, "improper"},
	}
	p := testkit.Trace(t, "x:f64[n] which:i64", func(x, which array) array {
		r := mcmc.NUTS(keyFor(x), x, mcmc.Settings{}, func(x array) array {
			var each []func() array
			for _, c := range cases {
				each = append(each, func() array { return c.logDensity(x) })
			}
			return aot.Switch(which, each...)
		})
		return r.Divergent.Any()
	})
	for i, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			got, err := try(p, c.x0, i)
			if c.want != "" {
				wantError(t, err, c.want, "nuts_test.go")
			} else if err == nil && testkit.Floats(got[0])[0] == 0 {
				t.Errorf("there is no error and no divergence")
			}
		})
	}
}

func TestAPathThatMeetsNoNumberIsDivergent(t *testing.T) {
	t.Parallel()
	// Beyond 1, the density or only its gradient is the given value.
	p := testkit.Trace(t, "x:f64 value:f64 slope:f64", func(x, value, slope array) [2]array {
		r := mcmc.NUTS(keyFor(x), x, mcmc.Settings{}, func(x array) array {
			return standardNormal(x).Add(aot.CustomJVP(x,
				func(x array) array { return aot.Where(x.Gt(1), value, 0) },
				func(x, _, dx array) array { return dx.Mul(aot.Where(x.Gt(1), slope, 0)) }))
		})
		return [2]array{r.Draws.Max(), r.Divergent.As(aot.F64).Mean()}
	})
	for _, c := range [][2]float64{{-inf, 0}, {nan, 0}, {inf, 0}, {0, nan}, {0, inf}, {-2000, 0}} {
		got := ir.Map(run(t, p, 0, c[0], c[1]), testkit.Floats)
		if largest, divergent := got[0][0], got[1][0]; !(largest > 0.9 && largest <= 1 && divergent > 0.1 && divergent < 0.7) {
			t.Errorf("with a density and slope of %v, the largest draw is %v, and %v of them are divergent", c, largest, divergent)
		}
	}
}

func TestSizesAreBoundByTheCall(t *testing.T) {
	t.Parallel()
	p := testkit.Trace(t, "x:f64[n] accept:f64 warmup draws depth", func(x, accept array, warmup, draws, depth aot.Dim) mcmc.Result[array] {
		s := mcmc.Settings{Warmup: warmup, Draws: draws, MaxDepth: depth, TargetAccept: accept}
		return mcmc.NUTS(keyFor(x), x, s, func(x array) array {
			return standardNormal(x.Mul(x.Graph().Iota(aot.I64, x.Dim(0)).Rem(6).As(aot.F64).Exp()))
		})
	})
	for _, c := range [][3]int{{0, 0, 0}, {0, 200, 10}, {2, 0, 0}, {2, 200, 0}, {2, 0, 10}} {
		got := run(t, p, testkit.Random(1, c[0]), 0.8, c[1], c[2], 10)
		if !slices.Equal(got[0].Shape, []int{c[2], c[0]}) || slices.Contains(testkit.Floats(got[1]), 1) {
			t.Errorf("for the sizes %v, got the draws %v, of which these diverged: %v", c, got[0], got[1])
		}
	}
	x := testkit.Random(1, 6)
	few, more := testkit.Floats(run(t, p, x, 0.8, 200, 10, 10)[0]), testkit.Floats(run(t, p, x, 0.8, 200, 20, 10)[0])
	if !slices.Equal(few, more[:len(few)]) {
		t.Errorf("a longer chain starts with %v, not %v", more, few)
	}
	for depth := 1; depth <= 4; depth++ {
		got := ir.Map(run(t, p, x, 0.8, 0, 100, depth), testkit.Floats)
		// With no warm-up the step suits the narrowest unknown, so nearly every path is cut short.
		if steps, most := got[4][0], 100*(math.Exp2(float64(depth))-1); slices.Max(got[2]) != float64(depth) || steps < 0.9*most || steps > most+20 {
			t.Errorf("with a MaxDepth of %d there were %v steps, and the depths %v", depth, steps, got[2])
		}
	}
	for _, depth := range []int{0, 31} {
		_, err := try(p, x, 0.8, 10, 10, depth)
		wantError(t, err, "MaxDepth")
	}
	for _, accept := range (vector{0, 1, 80, nan}) {
		_, err := try(p, x, accept, 10, 10, 10)
		wantError(t, err, "TargetAccept must be above 0 and below 1")
	}
	t.Run("memory does not grow with the path or the warm-up", func(t *testing.T) {
		const n, depth, vectors = 3000, 8, 3*8 + 40 // the marks, and all else
		args := []any{testkit.Random(1, n), 0.8, 19, 1, depth}
		if got := run(t, p, args...); testkit.Floats(got[2])[0] != depth {
			t.Errorf("the depth is %v", got[2])
		}
		if _, err := p.Within(testkit.Cost{Work: 1 << 30, Memory: 8 * n * vectors}, args...); err != nil {
			t.Error(err)
		}
	})
}

func TestTheUnknownsAreAnyTreeOfFloats(t *testing.T) {
	t.Parallel()
	type tree struct {
		Scalar array
		Parts  []array
		None   aot.None
	}
	p := testkit.Trace(t, "a:f32 b:f64[2,k] c:f64[0]", func(a, b, c array) [2]tree {
		r := mcmc.NUTS(keyFor(a), tree{Scalar: a, Parts: []array{b, c}}, mcmc.Settings{Draws: 20_000}, func(x tree) array {
			means := x.Scalar.Graph().Iota(aot.F64, b.Dim(1).Mul(2)).Reshape(b.Shape()...)
			return standardNormal(x.Scalar.Add(5)).As(aot.F64).Add(standardNormal(x.Parts[0].Sub(means)))
		})
		return [2]tree{
			aot.MapTree(func(x ...array) array { return x[0].Mean(0) }, r.Draws),
			aot.MapTree(func(x ...array) array { return x[0].Variance(0) }, r.Draws),
		}
	})
	got := run(t, p, 0, testkit.Random(1, 2, 3), vector{})
	for i, want := range []testkit.Value{
		testkit.Array(ir.F32, -5), testkit.Array(ir.F64, []vector{{0, 1, 2}, {3, 4, 5}}), testkit.Array(ir.F64, vector{}),
		testkit.Array(ir.F32, 1), testkit.Array(ir.F64, []vector{{1, 1, 1}, {1, 1, 1}}),
	} {
		if err := testkit.CompareWithin(got[i], want, 0.06); err != nil {
			t.Errorf("result %d: %v", i, err)
		}
	}
	for _, dense := range []bool{false, true} {
		empty := testkit.Trace(t, "x:f64", func(x array) array {
			return mcmc.NUTS(keyFor(x), aot.None{}, mcmc.Settings{Warmup: 30, Draws: 2, Dense: dense}, func(aot.None) array { return x }).Divergent
		})
		testkit.Expect(t, interpret(t, empty, 1), []bool{false, false})
	}
}

// shifted is a chain whose data and start may differ from another's.
func shifted(key, data array, s mcmc.Settings) mcmc.Result[array] {
	return mcmc.NUTS(key, data, s, func(x array) array { return standardNormal(x.Sub(data)).Sub(x.Sum().Softplus()) })
}

func TestChainsUnderVmapDrawWhatEachDoesAlone(t *testing.T) {
	t.Parallel()
	for _, size := range []string{"n", "3"}[:testkit.Amount(1, 2)] {
		for _, dense := range []bool{false, true}[:testkit.Amount(1, 2)] {
			s := mcmc.Settings{Warmup: 200, Draws: 50, Dense: dense}
			chain := func(x [2]array) mcmc.Result[array] { return shifted(random.NewKey(x[0].Graph(), x[0]), x[1], s) }
			one := testkit.Trace(t, "seed:i64 data:f64["+size+"]", func(seed, data array) mcmc.Result[array] { return chain([2]array{seed, data}) })
			all := testkit.Trace(t, "seeds:i64[c] data:f64[c,"+size+"]", func(seeds, data array) mcmc.Result[array] { return aot.Vmap([2]array{seeds, data}, chain) })
			seeds, data := []int{4, 5, 6}, []vector{{1, 2, 3}, {1, 2, 3}, {-4, 0, 9}}
			together, alone := ir.Map(run(t, all, seeds, data), testkit.Floats), make([]vector, 5)
			for i := range seeds {
				for k, result := range run(t, one, seeds[i], data[i]) {
					alone[k] = append(alone[k], testkit.Floats(result)...)
				}
			}
			if !slices.EqualFunc(together, alone, slices.Equal) {
				t.Errorf("got %v under Vmap, and %v alone", together, alone)
			}
			wantThreads(t, all)
		}
	}
}

// wantThreads checks that each chain's whole loop is a step of a map, and so a task for a thread.
func wantThreads(t *testing.T, p *testkit.Program) {
	t.Helper()
	isChain := func(op *ir.Op) bool { return op.Kind == ir.While && op.Regions[0].Contains(ir.Is(ir.While)) }
	if !p.At(passes.Scheduled).Body.Contains(func(op *ir.Op) bool {
		return op.IsMap() && slices.ContainsFunc(op.Regions[0].Ops, isChain)
	}) {
		t.Error("the chains do not share the threads")
	}
}

func TestEveryTargetAgrees(t *testing.T) {
	t.Parallel()
	for _, dense := range []bool{false, true}[:testkit.Amount(1, 2)] {
		p := testkit.Trace(t, "data:f64[c,2]", func(data array) mcmc.Result[array] {
			return aot.Vmap(data, func(data array) mcmc.Result[array] {
				return shifted(keyFor(data), data, mcmc.Settings{Warmup: 20, Draws: 3, MaxDepth: 3, Dense: dense})
			})
		})
		if dense {
			p.Archs = nil
		}
		data := testkit.Random(1, 2, 2)
		want := interpret(t, p, data)
		agree := func(got []testkit.Value, err error) {
			t.Helper()
			for i := 0; err == nil && i < len(want); i++ {
				err = testkit.Compare(got[i], want[i], 1e-6) // the paths magnify rounding
			}
			if err != nil {
				t.Error(err)
			}
		}
		agree(try(p, data))
		agree(p.OnGPU(data))
		if testkit.IsLong() && !dense {
			agree(p.Native(0, data))
			agree(p.On(testkit.Go, data))
		}
	}
}

func TestTheDensityIsTracedAndCompiledOnce(t *testing.T) {
	t.Parallel()
	traces := 0
	p := testkit.Trace(t, "x:f64[n]", func(x array) array {
		return mcmc.NUTS(keyFor(x), x, brief, func(x array) array {
			traces++
			aot.Callback("Count", x, aot.None{})
			return standardNormal(x)
		}).Gradients
	})
	copies, calls := 0, 0
	p.At(passes.Scheduled).Body.Walk(func(op *ir.Op) {
		if op.Kind == ir.Callback {
			copies++
		}
	})
	if traces != 1 || copies != 1 {
		t.Errorf("it is traced %d times, and has %d copies", traces, copies)
	}
	p.Host = func(int, []testkit.Value, []testkit.Value) error {
		calls++
		return nil
	}
	got := interpret(t, p, vector{1, 2})
	testkit.Expect(t, got, calls)
}

func TestNothingHasADerivative(t *testing.T) {
	t.Parallel()
	for name, f := range map[string]func(x array) array{
		"NUTS by its start": func(x array) array { return mcmc.NUTS(keyFor(x), x, brief, standardNormal).Draws.Sum() },
		"NUTS by its data": func(x array) array {
			return mcmc.NUTS(keyFor(x), x.ZerosLike(), brief, func(y array) array { return standardNormal(y.Sub(x)) }).Step
		},
		"NUTS under Vmap": func(x array) array {
			return aot.Vmap(x, func(x array) array { return shifted(keyFor(x), x, brief).Draws }).Sum()
		},
		"RHat": mcmc.RHat,
		"ESS":  mcmc.ESS,
	} {
		want := "mcmc." + strings.Fields(name)[0] + " has no derivative"
		wantError(t, testkit.BuildError("x:f64[2,n]", func(x array) array { return aot.Grad(x, f) }), want, "StopGradient", "nuts_test.go")
		wantError(t, testkit.BuildError("x:f64[2,n]", func(x array) array {
			_, slope := aot.JVP(x, x, f)
			return slope
		}), want)
	}
	// Draws may still be constants of a loss, as they are in Monte Carlo EM.
	got := interpret(t, testkit.Trace(t, "x:f64[2]", func(x array) [2]array {
		_, draws, gradient := aot.ValueAndGradAux(x, func(x array) (array, array) {
			draws := aot.StopGradient(shifted(keyFor(x), x, brief).Draws)
			return draws.Mul(x).Sum(), draws
		})
		return [2]array{gradient, draws.Sum(0)}
	}), vector{1, 2})
	if testkit.Expect(t, got[:1], got[1]); math.Abs(testkit.Floats(got[1])[0]) == 0 {
		t.Error("nothing was drawn")
	}
}

func TestMistakesAreBuildErrors(t *testing.T) {
	t.Parallel()
	with := func(s mcmc.Settings) func(array) array {
		return func(x array) array { return mcmc.NUTS(keyFor(x), x, s, standardNormal).Draws }
	}
	of := func(logDensity func(array) array) func(array) array {
		return func(x array) array { return mcmc.NUTS(keyFor(x), x, brief, logDensity).Draws }
	}
	for want, f := range map[string]func(x array) array{
		"logDensity must return a scalar, not f64[n]":  of(array.Neg),
		"logDensity's result: needs floats, not bool":  of(func(x array) array { return x.Gt(0).All() }),
		"logDensity is nil":                            of(nil),
		"NUTS: needs floats, not i64":                  func(x array) array { return with(brief)(x.As(aot.I64)) },
		"a key must be u32[2], not u32[4,2]":           func(x array) array { return mcmc.NUTS(random.Split(keyFor(x), 4), x, brief, standardNormal).Draws },
		"TargetAccept must be a scalar":                func(x array) array { return with(mcmc.Settings{TargetAccept: x})(x) },
		"Warmup":                                       with(mcmc.Settings{Warmup: -1}),
		"Draws":                                        with(mcmc.Settings{Draws: 1e3}),
		"MaxDepth":                                     with(mcmc.Settings{MaxDepth: 0}),
		"MaxDepth must be at most 30, not 40":          with(mcmc.Settings{MaxDepth: 40}),
		"TargetAccept must be above":                   with(mcmc.Settings{TargetAccept: 80}),
		"ProgressEvery":                                with(mcmc.Settings{Progress: func(_, _ array) {}, ProgressEvery: 0}),
		"RHat: needs [chains, draws, ...], not f64[n]": func(x array) array { return mcmc.RHat(x.Neg()) },
	} {
		wantError(t, testkit.BuildError("x:f64[n]", f), want, "nuts_test.go")
	}
}
