package dist_test

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/aotc/aotc/frontend/aot"
	"github.com/aotc/aotc/internal/test/testkit"
	"github.com/aotc/aotc/ir"
)

// An edge is x and the parameters, and then the value and the gradient there. Counts have no place in the gradient.
type edge struct {
	args, want []float64
}

func at(args ...float64) edge { return edge{args: args} }

func (e edge) is(value float64, gradient ...float64) edge {
	return edge{e.args, append([]float64{value}, gradient...)}
}

// isOutside wants -Inf with a gradient of 0, and isBad a NaN for each.
func (e edge) isOutside() edge { return e.is(-inf, make([]float64, len(e.args))...) }
func (e edge) isBad() edge     { return e.is(nan, slices.Repeat([]float64{nan}, len(e.args))...) }

var (
	ln2, ln3   = math.Log(2), math.Log(3)
	normalPeak = -math.Log(2*math.Pi) / 2
	// badPlaces are x, a location and a scale.
	badPlaces = []edge{at(1, 0, 0).isBad(), at(1, 0, -1).isBad(), at(1, 0, inf).isBad(), at(1, 0, nan).isBad(),
		at(1, nan, 1).isBad(), at(nan, 0, 1).isBad(), at(inf, 0, -1).isBad()}
)

var edges = map[string][]edge{
	"Normal":    append([]edge{at(inf, 0, 1).is(-inf, -inf, inf, inf), at(2, 2, 1).is(normalPeak, 0, 0, -1)}, badPlaces...),
	"LogNormal": append([]edge{at(0, 0, 1).isOutside(), at(-1, 0, 1).isOutside(), at(inf, 0, 1).isOutside(), at(-1, nan, 1).isBad()}, badPlaces...),
	"Laplace":   append([]edge{at(-inf, 0, 1).is(-inf, 1, -1, inf), at(2, 2, 1).is(-ln2, 0, 0, -1)}, badPlaces...),
	"Cauchy":    append([]edge{at(-inf, 0, 2).is(-inf, 0, 0, 0.5), at(2, 2, 1).is(-math.Log(math.Pi), 0, 0, -1)}, badPlaces...),
	"StudentT": {
		at(2, 0, 1, inf).is(normalPeak-2, -2, 2, 3, 0), at(inf, 0, 1, 3).isOutside(), at(-inf, 0, 1, inf).isOutside(),
		at(1, 0, 1, 0).isBad(), at(inf, 0, 1, -1).isBad(), at(1, 0, 1, nan).isBad(), at(inf, 0, 0, 1).isBad(), at(nan, 0, 1, inf).isBad(), at(inf, nan, 1, 2).isBad(),
	},
	"Uniform": {
		at(1, 1, 3).is(-ln2, 0, 0.5, -0.5), at(3, 1, 3).is(-ln2, 0, 0.5, -0.5), at(0.99, 1, 3).isOutside(), at(inf, 1, 3).isOutside(),
		at(1, 1, 1).isBad(), at(5, 3, 1).isBad(), at(1, 0, inf).isBad(), at(nan, 0, 1).isBad(), at(2, nan, 1).isBad(),
	},
	"Exponential": {at(0, 2).is(ln2, -2, 0.5), at(-1, 2).isOutside(), at(inf, 2).isOutside(), at(-1, 0).isBad(), at(1, -1).isBad(), at(nan, 1).isBad()},
	"Gamma": {
		at(0, 1, 2).is(ln2, -2, -inf, 0.5), at(0, 2, 2).is(-inf, inf, -inf, 1), at(0, 0.5, 2).is(inf, -inf, -inf, 0.25), at(0, 2e9, 2).is(-inf, inf, -inf, 1e9),
		at(-1, 2, 2).isOutside(), at(inf, 2, 2).isOutside(), at(-1, 1e9, 2).isOutside(),
		at(-1, 0, 1).isBad(), at(1, -2.5, 1).isBad(), at(1, inf, 1).isBad(), at(1, 1, 0).isBad(), at(nan, 1, 1).isBad(),
	},
	"Beta": {
		at(0, 1, 3).is(ln3, -2, -inf, 1.0/3), at(1, 1, 3).is(-inf, -inf, 11.0/6, -inf), at(1, 3, 1).is(ln3, 2, 1.0/3, -inf), at(1, 1, 1).is(0, 0, 1, -inf),
		at(0, 1, 0x1p50).is(50*ln2, 1-0x1p50, -inf, 0x1p-50), at(0, 0.5, 1).is(inf, -inf, -inf, 2-2*ln2),
		at(-0.1, 2, 2).isOutside(), at(1.1, 2e9, 2).isOutside(), at(inf, 1, 1).isOutside(), at(2, 0, 1).isBad(), at(0.5, 1, -1).isBad(), at(nan, 1, 1).isBad(),
	},
	"Dirichlet": {
		at(0, 0.5, 0.5, 1, 1, 1).is(ln2, 0, 0, 0, -inf, 1.5-ln2, 1.5-ln2), at(0.3, 0.3, 0.3, 1, 2, 3).isOutside(), at(-0.5, 1, 0.5, 1, 2, 3).isOutside(),
		at(inf, 0, 0, 1, 2, 3).isOutside(), at(0.3, 0.3, 0.3, 1, 0, 3).isBad(), at(-1, nan, 0.5, 1, 1, 1).isBad(),
	},
	"MultivariateNormal": {
		at(inf, 0, 0, 0, 1, 0, 1).isOutside(), at(inf, inf, 0, 0, 1, 0.5, 1).isOutside(),
		at(1, 1, 0, 0, 1, 2, 1).isBad(), at(1, 1, 0, 0, 1, 1, 1).isBad(), at(nan, 1, 0, 0, 1, 0, 1).isBad(), at(inf, 0, 0, 0, -1, 0, 1).is(nan),
	},
	"Bernoulli Prob": {
		at(0, 0).is(0, -1), at(1, 1).is(0, 1), at(1, 0).is(-inf, inf), at(0, 1).is(-inf, -inf),
		at(0.5, 0.5).isOutside(), at(2, 0.5).isOutside(), at(-1, 0).isOutside(), at(2, 1.5).isBad(), at(0, -0.5).isBad(), at(nan, 0.5).isBad(),
	},
	"Bernoulli Logit": {at(1, inf).is(0, 0), at(0, inf).is(-inf, -1), at(0, -inf).is(0, 0), at(1, -inf).is(-inf, 1), at(3, inf).isOutside(), at(3, nan).isBad()},
	"Binomial Prob": {
		at(0, 5, 0).is(0, -5), at(5, 5, 1).is(0, 5), at(2, 5, 0).is(-inf, inf), at(2, 5, 1).is(-inf, -inf), at(0, 0, 0.3).is(0, 0), at(0, 0, 1).is(0, 0),
		at(0, 1e9, 0).is(0, -1e9), at(7, 1e9, 0).is(-inf, inf), at(7, 1e9, 1).is(-inf, -inf),
		at(6, 5, 0.5).isOutside(), at(-1, 5, 0).isOutside(), at(1.5, 5, 0.5).isOutside(), at(inf, 5, 0.5).isOutside(),
		at(7, 5.5, 0.5).isBad(), at(0, -1, 0.5).isBad(), at(0, inf, 0.5).isBad(), at(9, 5, 1.1).isBad(), at(0, nan, 0.5).isBad(), at(nan, 5, 0.5).isBad(),
	},
	"Binomial Logit": {at(5, 5, inf).is(0, 0), at(0, 5, -inf).is(0, 0), at(2, 5, inf).is(-inf, -3), at(2, 1e4, -inf).is(-inf, 2), at(6, 5, nan).isBad()},
	"Poisson Rate": {
		at(0, 0).is(0, -1), at(1, 0).is(-inf, inf), at(1e9, 0).is(-inf, inf), at(1, inf).isOutside(), at(-1, 2).isOutside(), at(0.5, 2).isOutside(), at(inf, 2).isOutside(),
		at(-1, -1).isBad(), at(0, -1).isBad(), at(0, nan).isBad(), at(nan, 1).isBad(), at(nan, inf).isBad(),
	},
	"Poisson LogRate": {at(0, -inf).is(0, 0), at(2, -inf).is(-inf, 2), at(2, inf).isOutside(), at(2, 800).is(-inf, -inf), at(-1, nan).isBad()},
	"NegativeBinomial Prob": {
		at(0, 3, 1).is(0, 0, 3), at(1, 4, 1).is(-inf, 0.25, -inf), at(-1, 3, 0.5).isOutside(), at(0.5, 3, 0.5).isOutside(), at(inf, 3, 0.5).isOutside(),
		at(0, 3, 0).isBad(), at(-1, 0, 0.5).isBad(), at(0, 3, 1.5).isBad(), at(nan, 3, 0.5).isBad(),
	},
	"NegativeBinomial Logit":   {at(0, 3, inf).is(0, 0, 0), at(1, 4, inf).is(-inf, 0.25, -1), at(0, 3, -inf).isBad()},
	"NegativeBinomial Mean":    {at(0, 3, 0).is(0, 0, -1), at(1, 4, 0).is(-inf, 0, inf), at(0, 1e9, 0).is(0, 0, -1), at(0, 3, -1).isBad(), at(0, 3, inf).isBad()},
	"NegativeBinomial LogMean": {at(0, 3, -inf).is(0, 0, 0), at(1, 4, -inf).is(-inf, 0, 1), at(0, -3, 0).isBad(), at(-1, 3, nan).isBad()},
	"Categorical Logits": {
		at(1, -inf, 0, 0).is(-ln2, 0, 0.5, -0.5), at(0, -inf, 0, 0).is(-inf, 1, -0.5, -0.5), at(1, 3, inf, -inf).is(0, 0, 0, 0), at(0, 3, inf, 0).isOutside(),
		at(3, 0, 0, 0).isOutside(), at(-1, 0, 0, 0).isOutside(), at(0.5, 0, 0, 0).isOutside(), at(inf, 0, 0, 0).isOutside(),
		at(nan, 0, 0, 0).isBad(), at(5, 0, nan, 0).isBad(), at(0, -inf, -inf, -inf).isBad(), at(0, inf, inf, 0).is(nan),
	},
	"Categorical Probs": {
		at(1, 0, 0.5, 0.5).is(-ln2, 0, 2, 0), at(0, 0, 0.5, 0.5).is(-inf, inf, 0, 0), at(3, 0, 0.5, 0.5).isOutside(),
		at(0, 0.5, 0.5, 0.5).is(nan, nan), at(7, -0.5, 1, 0.5).is(nan, nan), at(0, 0.5, nan, 0.5).is(nan, nan),
	},
}

func isClose(got, want, tolerance float64) bool {
	return got == want || math.IsNaN(got) && math.IsNaN(want) || math.Abs(got-want) <= tolerance*max(1, math.Abs(want)) && !math.IsInf(want, 0)
}

func TestEdges(t *testing.T) {
	for _, f := range forms {
		for dtype, tolerance := range map[string]float64{"f32": 1e-6, "f64": 1e-13} {
			if dtype == "f32" && !testkit.IsLong() {
				continue
			}
			t.Run(f.name+" "+dtype, func(t *testing.T) {
				table := ir.Map(edges[f.name], func(e edge) []float64 { return e.args })
				n := len(table[0])
				p := testkit.Trace(t, fmt.Sprintf("table:%s[n,%d]", dtype, n), func(table array) [2][]array {
					args := columns(table, n)
					value := []array{f.logProb(args)}
					pushed := ir.Map(ir.Range(f.whole, n), func(i int) array { return forward(f.logProb, i)(args) })
					return [2][]array{slices.Concat(value, gradient(f.logProb, args)[f.whole:]), slices.Concat(value, pushed)}
				})
				run := interpret
				if testkit.IsLong() && dtype == "f64" {
					run = compiled
				}
				got := run(t, p, table)
				for way, name := range []string{"reverse", "forward"} {
					for row, e := range edges[f.name] {
						results := ir.Map(got[way*len(got)/2:][:len(got)/2], func(column []float64) float64 { return column[row] })
						// Forward mode gives a vector's other elements tangents of 0, which do not cancel an infinite slope.
						vector := f.name == "Dirichlet" || f.name == "Categorical Probs"
						lost := func(i int) bool { return way == 1 && i > 0 && vector && math.IsNaN(results[i]) && e.args[0] == 0 }
						for i, want := range e.want[:min(len(e.want), len(results))] {
							if !isClose(results[i], want, tolerance) && !lost(i) {
								t.Errorf("%s mode at %v gave %v, want %v", name, e.args, results, e.want)
								break
							}
						}
					}
				}
			})
		}
	}
}

func TestCurvatureAtEdges(t *testing.T) {
	for _, c := range []struct {
		form string
		args []float64
		by   [2]int
		want float64
	}{
		{"Gamma", []float64{0, 1, 2}, [2]int{0, 0}, 0},
		{"Gamma", []float64{0, 1, 2}, [2]int{2, 2}, -0.25},
		{"Gamma", []float64{0, 1, 2}, [2]int{0, 1}, inf},
		{"Gamma", []float64{-1, 3, 2}, [2]int{1, 1}, 0},
		{"Beta", []float64{0, 1, 3}, [2]int{0, 0}, -2},
		{"Beta", []float64{2, 1e9, 3}, [2]int{1, 1}, 0},
		{"LogNormal", []float64{0, 0, 1}, [2]int{2, 2}, 0},
		{"StudentT", []float64{2, 0, 1, inf}, [2]int{0, 0}, -1},
		{"Cauchy", []float64{1e200, 0, 2}, [2]int{2, 2}, -0.25},
		{"Bernoulli Logit", []float64{1, inf}, [2]int{1, 1}, 0},
		{"Binomial Prob", []float64{0, 5, 0}, [2]int{2, 2}, -5},
		{"Binomial Logit", []float64{2, 5, -inf}, [2]int{2, 2}, 0},
		{"Poisson Rate", []float64{0, 0}, [2]int{1, 1}, 0},
		{"NegativeBinomial Mean", []float64{0, 4, 0}, [2]int{2, 2}, 0.25},
		{"Normal", []float64{1, 0, -1}, [2]int{1, 1}, nan},
	} {
		f := formNamed(c.form)
		got := interpret(t, testkit.Trace(t, fmt.Sprintf("table:f64[n,%d]", len(c.args)), func(table array) (all []array) {
			for _, inner := range []mode{forward, reverse} {
				for _, outer := range []mode{forward, reverse} {
					all = append(all, outer(inner(f.logProb, c.by[0]), c.by[1])(columns(table, len(c.args))))
				}
			}
			return all
		}), [][]float64{c.args})
		if slices.ContainsFunc(got, func(x []float64) bool { return !isClose(x[0], c.want, 1e-14) }) {
			t.Errorf("%s at %v has the second derivatives %v by the arguments %v, want %v", c.form, c.args, got, c.by, c.want)
		}
	}
}

// Missing data is often a NaN that the program masks.
func TestMaskedObservationsHaveNoDerivative(t *testing.T) {
	for _, name := range []string{"Normal", "Cauchy", "Gamma", "Beta", "NegativeBinomial Mean"} {
		f := formNamed(name)
		got := interpret(t, testkit.Trace(t, "x:f64[n] p:f64[2]", func(x, p array) [2]array {
			loss := func(x array) func(array) array {
				return func(p array) array { return aot.Where(x.IsNaN(), 0, f.logProb([]array{x, p.At(0), p.At(1)})).Sum() }
			}
			return [2]array{aot.Hessian(p, loss(x)), aot.Hessian(p, loss(x.Slice(0, 0, 1)))}
		}), []float64{float64(f.whole) + 0.5*float64(1-f.whole), nan}, []float64{2, 3})
		if !slices.Equal(got[0], got[1]) {
			t.Errorf("%s has the Hessian %v, and without the missing x %v", name, got[0], got[1])
		}
	}
}
