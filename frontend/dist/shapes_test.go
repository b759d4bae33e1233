package dist_test

import (
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/aotc/aotc/frontend/aot"
	"github.com/aotc/aotc/frontend/dist"
	"github.com/aotc/aotc/internal/test/testkit"
	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/passes"
)

func TestTypesOfResults(t *testing.T) {
	testkit.Trace(t, "k:i32[n] b:bool[n] p:f32[m,1] alpha:f32[m,3]", func(k, b, p, alpha array) array {
		key := keyOf(k, 1)
		for want, results := range map[string][]array{
			"f64[n]":     {dist.Poisson{Rate: 2}.LogProb(k), dist.Binomial{N: k.Dim(0), Prob: 0.5}.LogProb(b), dist.NegativeBinomial{N: k, Mean: 1}.LogProb(3)},
			"f32[m,n]":   {dist.Bernoulli{Logit: p}.LogProb(b), dist.Binomial{N: k, Prob: p}.LogProb(k), dist.Categorical{Logits: alpha.Unsqueeze(1)}.LogProb(k)},
			"f32[m,1]":   {dist.Bernoulli{Prob: p}.LogProb(true), dist.Uniform{}.LogProb(p), dist.StudentT{DF: k.Dim(0)}.LogProb(p), dist.Gamma{Shape: p}.Sample(key, aot.F32)},
			"f64[m,5]":   {dist.Normal{Mean: p}.Sample(key, aot.F64, 5), dist.Beta{Alpha: 1, Beta: p}.Sample(key, aot.F64, p.Dim(0), 5)},
			"f32[7,m,3]": {dist.Dirichlet{Alpha: alpha}.Sample(key, aot.F32, 7, 1)},
			"u32[m]":     {dist.Categorical{Probs: alpha}.Sample(key, aot.U32)},
		} {
			for i, got := range results {
				if got.String() != want {
					t.Errorf("result %d of those that should be %s is %s", i, want, got)
				}
			}
		}
		return k
	})
}

// An integer count keeps its digits beside an F32 parameter.
func TestLargeIntegersWithF32(t *testing.T) {
	got := interpret(t, testkit.Trace(t, "n:i64[] p:f32[]", func(n, p array) array {
		return dist.Binomial{N: n, Prob: p}.LogProb(stack(n, n.Sub(1), n.Add(1)))
	}), 1_000_000_000_001, 1)
	if !slices.Equal(got[0], []float64{0, -inf, -inf}) {
		t.Errorf("got %v", got)
	}
}

func TestBatchesOfVectors(t *testing.T) {
	for name, logProb := range map[string]func(x, p array) array{
		"Dirichlet":   func(x, p array) array { return dist.Dirichlet{Alpha: p.Mul(9).Exp()}.LogProb(x.Softmax(-1)) },
		"Categorical": func(x, p array) array { return dist.Categorical{Logits: p}.LogProb(x.Gt(0).As(aot.I64).Sum(-1)) },
		"MultivariateNormal": func(x, p array) array {
			covariance := p.Unsqueeze(-1).Mul(p.Unsqueeze(-2)).Add(p.Graph().Eye(aot.F64, p.Dim(-1)))
			return dist.MultivariateNormal{Mean: p, Covariance: covariance}.LogProb(x)
		},
	} {
		t.Run(name, func(t *testing.T) {
			p := testkit.Trace(t, "x:f64[a,b,1,d] p:f64[1,b,c,d]", func(x, p array) (all [4]array) {
				oneByOne := func(p array) array {
					return aot.Vmap(x, func(x array) array {
						return aot.Vmap([2]array{x, p.At(0)}, func(v [2]array) array {
							return aot.Vmap(v[1], func(p array) array { return logProb(v[0].At(0), p) })
						})
					})
				}
				for i, f := range []func(array) array{func(p array) array { return logProb(x, p) }, oneByOne} {
					all[2*i], all[2*i+1] = f(p), aot.Grad(p, func(p array) array { return f(p).Sum() })
				}
				return all
			})
			for _, n := range [][4]int{{2, 3, 4, 3}, {2, 1, 1, 1}, {0, 2, 2, 2}, {2, 0, 2, 2}, {2, 2, 2, 0}} {
				args := []any{testkit.Random(1, n[0], n[1], 1, n[3]), testkit.Random(2, 1, n[1], n[2], n[3])}
				got, err := p.Interpret(passes.Simplified, args...)
				if p.Archs = nil; testkit.IsLong() && n[0]*n[1] == 6 && name == "Categorical" {
					got, err = p.Try(args...)
				}
				if err != nil {
					t.Fatalf("sizes %v: %v", n, err)
				}
				testkit.Expect(t, got[:2], got[2], got[3])
				if n[3] > 0 && slices.ContainsFunc(testkit.Floats(got[0]), math.IsNaN) {
					t.Errorf("sizes %v gave %v", n, got[0])
				}
			}
		})
	}
}

// Only some steps, or some elements of the Vmap, need the form for large counts.
func TestDensitiesInLoops(t *testing.T) {
	p := testkit.Trace(t, "k:i64[n] p:f64[2]", func(k, p array) (curvatures [3]array) {
		for i, logProb := range []func(d distribution) array{
			func(d distribution) array { return d.LogProb(k) },
			func(d distribution) array { return aot.Vmap(k, func(k array) array { return d.LogProb(k) }) },
			func(d distribution) array {
				return aot.For(k.Dim(0), p.Graph().Zeros(aot.F64), func(i, sum array) array { return sum.Add(d.LogProb(k.At(i))) })
			},
		} {
			curvatures[i] = aot.HVP(p, p, func(p array) array {
				return logProb(dist.NegativeBinomial{N: p.At(0), LogMean: p.At(1)}).Sum().Square()
			})
		}
		return curvatures
	})
	got := runEverywhereIfLong(t, p, []int{0, 3000, 7}, []float64{2000, 5})
	testkit.Expect(t, got[1:], got[0], got[0])
}

// runEverywhereIfLong interprets a program in the quick tests, and compares all its targets in the long ones.
func runEverywhereIfLong(t *testing.T, p *testkit.Program, args ...any) []testkit.Value {
	t.Helper()
	if p.Archs = nil; testkit.IsLong() {
		return p.Run(args...)
	}
	got, err := p.Interpret(passes.Simplified, args...)
	if err != nil {
		t.Fatal(err)
	}
	return got
}

// Each step uses the last twice, so looking through the whole formula would never end.
func TestALongFormulaOfConstants(t *testing.T) {
	got := interpret(t, testkit.Trace(t, "x:f64[]", func(x array) array {
		root := x.Graph().Const(1.0)
		for range 100 {
			root = root.Add(aot.Div(4, root)).Div(2)
		}
		return dist.Exponential{Rate: root}.LogProb(x)
	}), 0)
	if !isClose(got[0][0], ln2, 1e-15) {
		t.Errorf("got %v", got[0])
	}
}

func TestDrawsUnderVmap(t *testing.T) {
	p := testkit.Trace(t, "a:f64[n]", func(a array) (batched, inTurn [3]array) {
		draw := func(a array) [3]array {
			key := keyOf(a, a.As(aot.I64))
			slope := aot.Grad(a, func(a array) array { return dist.Gamma{Shape: a}.Sample(key, aot.F64, 2).Sum() })
			return [3]array{slope, dist.Binomial{N: 40, Logit: a.Log().Neg()}.Sample(key, aot.I64, 2), dist.Categorical{Logits: stack(a, a, a)}.Sample(key, aot.I64)}
		}
		_, inTurn = aot.Scan(aot.None{}, a, func(_ aot.None, a array) (aot.None, [3]array) { return aot.None{}, draw(a) })
		return aot.Vmap(a, draw), inTurn
	})
	got := runEverywhereIfLong(t, p, []float64{0.5, 2, 70})
	testkit.Expect(t, got[:3], testkit.Args(got[3:])...)
}

// elementary returns the elementary functions among a region's own ops, with "[]" after those of arrays.
func elementary(r *ir.Region) (names []string) {
	for _, op := range r.Ops {
		if op.Kind == ir.Elementwise && op.Fn.IsElementary() {
			names = append(names, op.Fn.String()+strings.Repeat("[]", op.Results[0].Rank()))
		}
	}
	slices.Sort(names)
	return names
}

// Each step of a sampler pays for these, unless a count or a shape is large.
func TestWorkOfAStep(t *testing.T) {
	for want, logProb := range map[string]func(x, p array) array{
		"log":                func(x, p array) array { return dist.Normal{Mean: x.Mul(p), Scale: p}.LogProb(x) },
		"exp[]":              func(x, p array) array { return dist.Poisson{LogRate: x.Mul(p)}.LogProb(x) },
		"exp[] log1p[]":      func(x, p array) array { return dist.Binomial{N: x, Logit: x.Mul(p)}.LogProb(x.Sub(1)) },
		"digamma lgamma log": func(x, p array) array { return dist.Gamma{Shape: p, Rate: p}.LogProb(x) },
		"log[]":              func(x, p array) array { return dist.StudentT{DF: 4, Loc: p, Scale: 2.5}.LogProb(x) },
	} {
		f := testkit.Trace(t, "x:f64[n] p:f64[] steps", func(x, p array, steps aot.Dim) array {
			return aot.For(steps, p, func(_, p array) array {
				value, slope := aot.ValueAndGrad(p, func(p array) array { return logProb(x, p).Sum() })
				return value.Add(slope)
			})
		}).At(passes.Simplified)
		loop := f.Body.Ops[slices.IndexFunc(f.Body.Ops, ir.Is(ir.Scan))]
		if got := strings.Join(elementary(loop.Regions[0]), " "); got != want {
			t.Errorf("a step computes %s, want %s", got, want)
		}
	}
}

func TestConstantParametersCostNothing(t *testing.T) {
	f := testkit.Trace(t, "x:f64[]", func(x array) (array, array) {
		return aot.ValueAndGrad(x, func(x array) array {
			return dist.Gamma{Shape: 25, Rate: 4}.LogProb(x).Add(dist.Normal{Scale: 5}.LogProb(x)).Add(dist.Beta{Alpha: 2, Beta: 3}.LogProb(x))
		})
	}).At(passes.Simplified)
	if got := strings.Join(elementary(f.Body), " "); got != "log log1p" || f.Body.Contains(ir.Is(ir.Switch)) {
		t.Errorf("the priors compute %s in\n%s", got, f)
	}
}

func TestBuildErrors(t *testing.T) {
	for want, f := range map[string]func(x, single, k, m array) array{
		"dist.Gamma: Shape is not set":                         func(x, _, _, _ array) array { return dist.Gamma{Rate: 1}.LogProb(x) },
		"one of the fields Rate, LogRate, but has none":        func(x, _, _, _ array) array { return dist.Poisson{}.LogProb(x) },
		"but has Prob and Mean":                                func(x, _, _, _ array) array { return dist.NegativeBinomial{N: 1, Prob: x, Mean: x}.LogProb(x) },
		"dist.Normal: x is f64[n], but Scale is f32[n]":        func(x, single, _, _ array) array { return dist.Normal{Scale: single}.LogProb(x) },
		"dist.Normal: x needs floats, not i64[n]":              func(_, _, k, _ array) array { return dist.Normal{}.LogProb(k) },
		"cannot broadcast f64[n] and f64[3,4] and f64":         func(x, _, _, m array) array { return dist.Cauchy{Loc: m}.LogProb(x) },
		"not a []float64":                                      func(x, _, _, _ array) array { return dist.Dirichlet{Alpha: []float64{1}}.LogProb(x) },
		"none of its arguments holds an Array":                 func(_, _, _, _ array) array { return dist.Normal{}.LogProb(1) },
		"an Array is used before it is set":                    func(x, _, _, _ array) array { return dist.Normal{Mean: array{}}.LogProb(x) },
		"dist.Dirichlet: Alpha needs a vector":                 func(x, _, _, _ array) array { return dist.Dirichlet{Alpha: 1}.LogProb(x) },
		"x is f64[n] and Alpha is f64[3,4]":                    func(x, _, _, m array) array { return dist.Dirichlet{Alpha: m}.LogProb(x) },
		"Covariance needs a square matrix":                     func(x, _, _, m array) array { return dist.MultivariateNormal{Covariance: m}.LogProb(x) },
		"dist.Normal: draws floats, not i64":                   func(x, _, _, _ array) array { return dist.Normal{}.Sample(keyOf(x, 1), aot.I64) },
		"cannot draw f64[10] from parameters of the shape [n]": func(x, _, _, _ array) array { return dist.Normal{Mean: x}.Sample(keyOf(x, 1), aot.F64, 10) },
		"a key must be u32[2]":                                 func(x, _, k, _ array) array { return dist.Poisson{Rate: x}.Sample(k, aot.I64) },
		"dist.Simplex: free needs a vector":                    func(x, _, _, _ array) array { y, _ := dist.Simplex(x.Sum()); return y },
		"dist.Bounded: free is f64[n], but high is f32[n]":     func(x, single, _, _ array) array { y, _ := dist.Bounded(x, 0, single); return y },
	} {
		err := testkit.BuildError("x:f64[n] single:f32[n] k:i64[n] m:f64[3,4]", f)
		if err == nil || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), "shapes_test.go:") {
			t.Errorf("got the error %v, want one at this file's line with %q", err, want)
		}
	}
}
