package dist_test

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/aotc/aotc/frontend/aot"
	"github.com/aotc/aotc/frontend/dist"
	"github.com/aotc/aotc/frontend/random"
	"github.com/aotc/aotc/internal/test/testkit"
	"github.com/aotc/aotc/ir"
)

// A law is a line of samplers.jsonl: the probability that a draw is at or below each cut.
type law struct {
	Form, Type        string
	Args, Cuts, Below numbers
}

// misfit returns Pearson's chi-square for draws, as a number of standard deviations of a normal variable, by Wilson and Hilferty's cube root.
func (l law) misfit(draws []float64) float64 {
	counts := make([]float64, len(l.Cuts)+1)
	for _, x := range draws {
		bin, _ := slices.BinarySearch(l.Cuts, x)
		counts[bin]++
	}
	below, sum := slices.Concat([]float64{0}, l.Below, []float64{1}), 0.0
	for i, count := range counts {
		if expected := float64(len(draws)) * (below[i+1] - below[i]); count != expected {
			sum += (count - expected) * (count - expected) / expected
		}
	}
	freedom := float64(len(l.Cuts))
	return (math.Cbrt(sum/freedom) - 1 + 2/(9*freedom)) / math.Sqrt(2/(9*freedom))
}

func compiled(t *testing.T, p *testkit.Program, args ...any) [][]float64 {
	t.Helper()
	results, err := p.Native(0, args...)
	if err != nil {
		t.Fatal(err)
	}
	return ir.Map(results, testkit.Floats)
}

func keyOf(x array, seed aot.Operand) array { return random.NewKey(x.Graph(), seed) }

func scalars(p array, n int) []aot.Operand {
	return ir.Map(ir.Range(0, n), func(i int) aot.Operand { return p.At(i) })
}

// firstShare reduces draws that are vectors to scalars.
func (f form) firstShare(x array) array {
	if f.width > 0 {
		return x.Transpose().At(0)
	}
	return x
}

func TestDrawsFollowTheirDistributions(t *testing.T) {
	all := readLines[law](t, "samplers.jsonl")
	for _, f := range forms {
		t.Run(f.name, func(t *testing.T) {
			if strings.Contains(f.name, " Log") { // these share the other forms' samplers
				testkit.Long(t)
			}
			laws := slices.DeleteFunc(slices.Clone(all), func(l law) bool { return l.Form != f.name })
			n := len(laws[0].Args)
			p := testkit.Trace(t, fmt.Sprintf("p:f64[%d] seed:i64[] n", n), func(p, seed array, size aot.Dim) [3]array {
				d, key := f.of(scalars(p, n)), keyOf(p, seed)
				x := d.Sample(key, aot.F64, size)
				few := x.Slice(0, 0, 100)
				return [3]array{f.firstShare(x), f.firstShare(d.Sample(key, aot.F32, size)), d.LogProb(few)}
			})
			// Compiling takes longer than interpreting enough draws to see a gross fault. The quick tests compile two rejection methods.
			run, draws := compiled, testkit.Amount(50_000, 150_000)
			if !testkit.IsLong() && !slices.Contains([]string{"Gamma", "Poisson Rate"}, f.name) {
				run, draws, laws = interpret, 400, laws[len(laws)/2:][:1]
			}
			for seed, l := range laws {
				got := run(t, p, []float64(l.Args), seed, draws)
				x := got[slices.Index([]string{"f64", "f32"}, l.Type)]
				if slices.ContainsFunc(slices.Concat(x, got[2]), func(x float64) bool { return !(math.Abs(x) < inf) }) {
					t.Errorf("%s%v: a draw or its log-density is not finite", l.Type, l.Args)
				}
				// A right sampler is this far off once in 30,000 tests.
				if misfit := l.misfit(x); !(misfit < 4) {
					t.Errorf("%s%v: the draws are %.1f deviations from their distribution", l.Type, l.Args, misfit)
				}
			}
		})
	}
}

// Rejection is exact only if the hat is nowhere below a probability. A dip of a percent is too little for a test of draws to see.
func TestHatsCoverTheProbabilities(t *testing.T) {
	testkit.Long(t)
	p := testkit.Trace(t, "n:f64[] means:f64[m,1] places", func(n, mean array, places aot.Dim) (worst [2]array) {
		u := n.Graph().Iota(aot.F64, places).Add(0.5).Div(places)
		base, prob := mean.Floor(), aot.Minimum(mean.Div(n), 0.5)
		offset, height := dist.Propose(dist.PoissonHat(mean, mean.Sub(base)), u)
		worst[0] = dist.Poisson{Rate: mean}.LogProb(base.Add(offset)).Exp().Div(height).Max()

		binomial, base := dist.Binomial{N: n, Prob: prob}, n.Mul(prob).Floor()
		atMode := binomial.LogProb(n.Add(1).Mul(prob).Floor()).Exp()
		offset, height = dist.Propose(dist.BinomialHat(n, prob, n.Mul(prob).Sub(base), atMode), u)
		worst[1] = binomial.LogProb(base.Add(offset)).Exp().Div(height).Max()
		return worst
	})
	means := [][]float64{{1e4}, {1e6}, {1e9}, {1e12}}
	for mean := 10.0; mean < 3000; mean *= 1 + 0.03/mean + 1e-5*mean {
		means = append(means, []float64{mean})
	}
	for _, n := range []float64{20, 21, 23, 30, 50, 300, 1e4, 1e13} {
		for i, worst := range compiled(t, p, n, means, 2000) {
			if !(worst[0] <= 1 && worst[0] > 0.9) {
				t.Errorf("with %v trials, the greatest probability is %v of hat %d", n, worst[0], i)
			}
		}
	}
}

func TestSlopesOfGammaQuantiles(t *testing.T) {
	cases := readLines[struct{ Args, Slopes numbers }](t, "gamma_slopes.jsonl")
	var table [][]float64
	for _, c := range cases {
		table = append(table, c.Args)
	}
	got := interpret(t, testkit.Trace(t, "table:f64[n,2]", func(table array) [3]array {
		args := columns(table, 2)
		slope := func(args []array) array { return dist.QuantileSlope(args[0], args[1]) }
		first := slope(args)
		_, second := aot.JVP(args, []array{first.OnesLike(), first}, slope)
		partials := gradient(slope, args)
		return [3]array{first, second, partials[1].Mul(first).Add(partials[0])}
	}), table)
	for row, c := range cases {
		for i, tolerance := range []float64{1e-11, 1e-9, 1e-9} {
			if want := c.Slopes[min(i, 1)]; !(math.Abs(got[i][row]/want-1) < tolerance) {
				t.Errorf("at %v, result %d is %v, want %v", c.Args, i, got[i][row], want)
			}
		}
	}
}

func meanAndError(xs []float64) (mean, standardError float64) {
	n := float64(len(xs))
	for _, x := range xs {
		mean += x / n
	}
	for _, x := range xs {
		standardError += (x - mean) * (x - mean) / n / n
	}
	return mean, math.Sqrt(standardError)
}

// The mean of the derivatives of a function of the draws is the derivative of its expectation.
func TestDerivativesOfDraws(t *testing.T) {
	square, itself := array.Square, func(x array) array { return x }
	sum := func(x array) array { return x.Sum(-1) }
	const trigamma3 = math.Pi*math.Pi/6 - 1.25
	for _, c := range []struct {
		name          string
		at            float64
		of            func(p array) distribution
		then          func(array) array
		first, second float64
	}{
		{"Gamma square", 2.5, func(p array) distribution { return dist.Gamma{Shape: p} }, square, 6, 2},
		{"long: Beta", 2, func(p array) distribution { return dist.Beta{Alpha: p, Beta: 0.5} }, itself, 0.5 / 6.25, -1 / 15.625},
		{"Normal", 2, func(p array) distribution { return dist.Normal{Mean: p, Scale: p} }, square, 8, 4},
		{"LogNormal", 0.5, func(p array) distribution { return dist.LogNormal{Sigma: p} }, itself, 0.5 * math.Exp(0.125), 1.25 * math.Exp(0.125)},
		{"Laplace", 3, func(p array) distribution { return dist.Laplace{Loc: 1, Scale: p} }, square, 12, 4},
		{"Cauchy", 2, func(p array) distribution { return dist.Cauchy{Scale: p} }, func(x array) array { return x.Square().Log1p() }, 2.0 / 3, -2.0 / 9},
		{"Uniform", 2, func(p array) distribution { return dist.Uniform{Low: p.Neg(), High: p.Mul(2)} }, square, 4, 2},
		{"Exponential", 2, func(p array) distribution { return dist.Exponential{Rate: p} }, itself, -0.25, 0.25},
		{"MultivariateNormal", 0.5, func(p array) distribution {
			return dist.MultivariateNormal{Covariance: stack(stack(p.OnesLike(), p), stack(p, p.OnesLike()))}
		}, func(x array) array { return sum(x).Square() }, 2, 0},
		{"long: Gamma tiny", 0.01, func(p array) distribution { return dist.Gamma{Shape: p, Rate: 2} }, itself, 0.5, 0},
		{"long: Gamma log", 3, func(p array) distribution { return dist.Gamma{Shape: p, Rate: p} }, array.Log, trigamma3 - 1.0/3, -0.15411380631918857 + 1.0/9},
		{"long: Gamma huge", 1e12, func(p array) distribution { return dist.Gamma{Shape: p} }, square, 2e12 + 1, 2},
		{"long: StudentT", 12, func(p array) distribution { return dist.StudentT{DF: p} }, square, -0.02, 0.004},
		{"long: Dirichlet", 0.5, func(p array) distribution { return dist.Dirichlet{Alpha: stack(p, p.OnesLike(), p)} },
			func(x array) array { return x.Transpose().At(1) }, -0.5, 1},
	} {
		t.Run(c.name, func(t *testing.T) {
			run, draws := interpret, 3000
			if strings.HasPrefix(c.name, "long") {
				testkit.Long(t)
				run, draws = compiled, 50_000
			} else if strings.HasPrefix(c.name, "Gamma") { // which is slow in the interpreter
				draws = 400
			}
			each := func(p []array) array { return c.then(c.of(p[0]).Sample(keyOf(p[0], 1), aot.F64)) }
			got := run(t, testkit.Trace(t, "p:f64[n]", func(p array) [2]array {
				return [2]array{reverse(each, 0)([]array{p}), forward(reverse(each, 0), 0)([]array{p})}
			}), slices.Repeat([]float64{c.at}, draws))
			for order, want := range []float64{c.first, c.second} {
				if mean, spread := meanAndError(got[order]); !(math.Abs(mean-want) < 4*spread+1e-12) || want != 0 && spread > math.Abs(want)/10 {
					t.Errorf("derivative %d is %v ± %v, want %v", order+1, mean, spread, want)
				}
			}
			others := interpret(t, testkit.Trace(t, "p:f64[n]", func(p array) [3]array {
				return [3]array{forward(each, 0)([]array{p}), forward(forward(each, 0), 0)([]array{p}), reverse(reverse(each, 0), 0)([]array{p})}
			}), []float64{c.at})
			for i, other := range others {
				if want := got[min(i, 1)][0]; !isClose(other[0], want, 1e-9) {
					t.Errorf("in other modes, result %d is %v, want %v", i, other[0], want)
				}
			}
		})
	}
}

// parametersOf returns those of a form's edges that are bad, or those that are not.
func parametersOf(f form, bad bool) (table [][]float64) {
	for _, e := range edges[f.name] {
		x, p := e.args[:max(f.width, 1)], e.args[max(f.width, 1):]
		isBad := math.IsNaN(e.want[0]) || strings.HasPrefix(f.name, "Poisson") && p[0] >= 800
		if !slices.ContainsFunc(x, math.IsNaN) && isBad == bad {
			table = append(table, p)
		}
	}
	return table
}

func TestDrawsAtEdges(t *testing.T) {
	for _, f := range forms {
		t.Run(f.name, func(t *testing.T) {
			good, bad := parametersOf(f, false), parametersOf(f, true)
			n := len(good[0])
			signature := fmt.Sprintf("table:f64[n,%d]", n)
			p := testkit.Trace(t, signature, func(table array) [2]array {
				d := f.of(operands(columns(table, n)))
				x := d.Sample(keyOf(table, 1), aot.F64, 5, table.Dim(0))
				return [2]array{x, d.LogProb(x)}
			})
			if got := interpret(t, p, good); slices.ContainsFunc(got[1], func(x float64) bool { return !(x > -inf) }) {
				t.Errorf("the parameters %v gave the draws %v, whose log-densities are %v", good, got[0], got[1])
			}
			if got := interpret(t, p, bad)[0]; slices.ContainsFunc(got, func(x float64) bool { return !math.IsNaN(x) }) {
				t.Errorf("the bad parameters %v gave the draws %v", bad, got)
			}
			if got := interpret(t, p, testkit.Random(1, 0, n))[0]; len(got) > 0 {
				t.Errorf("no parameters gave the draws %v", got)
			}
			if p.Archs = nil; testkit.IsLong() && slices.Contains([]string{"Gamma", "Categorical Logits"}, f.name) {
				p.Run(slices.Concat(good[:2], bad))
			}
		})
	}
}

func TestTinyConcentrations(t *testing.T) {
	const draws = 150
	p := testkit.Trace(t, "a:f64[] n", func(a array, n aot.Dim) [2]array {
		key := keyOf(a, 1)
		shares := dist.Dirichlet{Alpha: stack(a, a.Mul(3))}.Sample(key, aot.F32, n)
		return [2]array{dist.Beta{Alpha: a, Beta: a.Mul(3)}.Sample(key, aot.F32, n), shares.Transpose().At(0)}
	})
	for _, a := range []float64{1e-20, 1e-320} {
		for _, x := range interpret(t, p, a, draws) {
			if mean, spread := meanAndError(x); !(math.Abs(mean-0.25) < 4*spread) || slices.Min(x) <= 0 || slices.Max(x) > 1 {
				t.Errorf("with concentrations of %v, the draws are from %v to %v, and their mean is %v", a, slices.Min(x), slices.Max(x), mean)
			}
		}
	}
}

func TestIntegerDraws(t *testing.T) {
	p := testkit.Trace(t, "rate:f32[]", func(rate array) [3]array {
		d, key := dist.Poisson{Rate: rate}, keyOf(rate, 1)
		return [3]array{d.Sample(key, aot.I32, 4), d.Sample(key, aot.F64, 4), dist.Bernoulli{Logit: rate}.Sample(key, aot.Bool)}
	})
	p.Archs = nil
	results := p.Run(1e9)
	testkit.Expect(t, results, results[1], results[0], true)
	for rate, want := range map[float64]string{-1: "dist.Poisson: cannot draw integers", 1e10: "dist.Poisson: a draw does not fit in i32"} {
		if _, err := p.Try(rate); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("a rate of %v gave the error %v, want %q", rate, err, want)
		}
	}
}

func TestCovarianceOfDraws(t *testing.T) {
	const draws = 4000
	got := interpret(t, testkit.Trace(t, "l:f64[2,2] n", func(l array, n aot.Dim) array {
		x := dist.MultivariateNormal{Mean: 5, Cholesky: l}.Sample(keyOf(l, 1), aot.F64, n).Sub(5)
		return x.Transpose().Dot(x).Div(n)
	}), [][]float64{{1, 99}, {-1, 0.5}}, draws)[0]
	for i, want := range []float64{1, -1, -1, 1.25} {
		if !isClose(got[i], want, 4*math.Sqrt(2.0/draws)) {
			t.Fatalf("the covariance is %v", got)
		}
	}
}

// A loop that redrew the whole array until every element was accepted would take more rounds for a longer one.
func TestCostOfADrawDoesNotGrow(t *testing.T) {
	testkit.Long(t)
	p := testkit.Trace(t, "a:f64[] n", func(a array, n aot.Dim) [2]array {
		return [2]array{dist.Gamma{Shape: 1}.Sample(keyOf(a, 1), aot.F64, n), dist.Poisson{Rate: a}.Sample(keyOf(a, 1), aot.F64, n)}
	})
	each := func(rate float64, n int) float64 {
		interpret(t, p, rate, n)
		return float64(p.Work) / float64(n)
	}
	if few, many, huge := each(10, 100), each(10, 1000), each(1e15, 100); many > 1.2*few || huge > 1.2*few {
		t.Errorf("a draw takes %v units of work among 100, %v among 1000, and %v for a huge mean", few, many, huge)
	}
}
