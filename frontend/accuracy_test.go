package frontend_test

import (
	"flag"
	"maps"
	"math"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/aotc/aotc/frontend/aot"
	"github.com/aotc/aotc/internal/test/testkit"
	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/passes"
)

var elementaryFile = flag.String("elementary", "../testdata/reference/elementary.txt", "the output of elementary.py")

func slope(f func(array) array) func(array) array {
	return func(x array) array { return aot.Grad(x, func(x array) array { return f(x).Sum() }) }
}

// elementary gives each function's bound in units in the last place.
var elementary = map[string]struct {
	f    op
	ulps float64
}{
	"Exp": {ofA(array.Exp), 2}, "Log": {ofA(array.Log), 2}, "Sin": {ofA(array.Sin), 2}, "Cos": {ofA(array.Cos), 2},
	"Tanh": {ofA(array.Tanh), 2}, "Pow": {method(array.Pow), 2}, "Rem": {method(array.Rem), 0},
	"Expm1": {ofA(array.Expm1), 3}, "Log1p": {ofA(array.Log1p), 3}, "Tan": {ofA(array.Tan), 3}, "Erf": {ofA(array.Erf), 3},
	"Asin": {ofA(array.Asin), 3}, "Acos": {ofA(array.Acos), 3}, "Atan2": {function(aot.Atan2), 3},
	"Sinh": {ofA(array.Sinh), 4}, "Cosh": {ofA(array.Cosh), 4}, "Sigmoid": {ofA(array.Sigmoid), 4}, "Softplus": {ofA(array.Softplus), 4},
	"Tanh'": {ofA(slope(array.Tanh)), 4}, "Lgamma": {ofA(array.Lgamma), 8},
	"Lgamma'": {ofA(slope(array.Lgamma)), 16}, "Lgamma''": {ofA(slope(slope(array.Lgamma))), 16},
}

type samples struct{ x, y, high, low []float64 }

func readSamples(t *testing.T) map[[2]string]*samples {
	data, err := os.ReadFile(*elementaryFile)
	if err != nil {
		t.Fatal(err)
	}
	all := map[[2]string]*samples{}
	for line := range strings.Lines(string(data)) {
		words := strings.Fields(line)
		numbers := ir.Map(words[2:], func(word string) float64 {
			x, err := strconv.ParseFloat(word, 64)
			if err != nil {
				t.Fatal(err)
			}
			return x
		})
		key, n := [2]string(words), len(numbers)
		if all[key] == nil {
			all[key] = new(samples)
		}
		s := all[key]
		s.x, s.y, s.high, s.low = append(s.x, numbers[0]), append(s.y, numbers[n-3]), append(s.high, numbers[n-2]), append(s.low, numbers[n-1])
	}
	return all
}

// ulps returns how far got is from high+low, in units of the last place of that as a t.
func ulps(t ir.DType, got, high, low float64) float64 {
	nearest := t.FromFloat(math.Abs(high))
	if math.IsInf(t.Float(nearest), 0) {
		if got == math.Copysign(math.Inf(1), high) {
			return 0
		}
		nearest--
	}
	nearest = min(nearest, t.Highest()-2)
	return math.Abs(got-high-low) / (t.Float(nearest+1) - t.Float(nearest))
}

func (s *samples) check(t *testing.T, name string, got testkit.Value, bound float64) {
	t.Helper()
	worst, at := 0.0, 0
	for i, x := range testkit.Floats(got) {
		if miss := ulps(got.DType, x, s.high[i], s.low[i]); miss > worst || math.IsNaN(miss) {
			worst, at = miss, i
		}
	}
	t.Logf("%s %s: at most %.2f ulp over %d points", name, got.DType, worst, len(s.x))
	if !(worst <= bound) {
		t.Errorf("%s is %.2f ulp out at %v, %v", name, worst, s.x[at], s.y[at])
	}
}

// Plain Go rounds twice in each step of a polynomial, and keeps to the same bounds.
func TestElementaryFunctionsInGo(t *testing.T) {
	all, names := readSamples(t), slices.Sorted(maps.Keys(elementary))
	for _, dtype := range []ir.DType{ir.F32, ir.F64} {
		p := testkit.Trace(t, "i:i64 x:"+dtype.String()+"[n] y:"+dtype.String()+"[n]", func(i, x, y array) array {
			return aot.Switch(i, ir.Map(names, func(name string) func() array {
				return func() array { return elementary[name].f(x, y) }
			})...)
		})
		for i, name := range names {
			s := all[[2]string{name, dtype.String()}]
			got, err := p.On(testkit.Go, i, s.x, s.y)
			if err != nil {
				t.Fatal(err)
			}
			s.check(t, "in Go, "+name, got[0], elementary[name].ulps)
		}
	}
}

func TestElementaryFunctions(t *testing.T) {
	all := readSamples(t)
	special := []float64{0, math.Copysign(0, -1), 1, -1, 2, -2, 3, -3, 0.5, -0.5, math.Inf(1), math.Inf(-1), math.NaN()}
	for name, function := range elementary {
		for _, dtype := range []ir.DType{ir.F32, ir.F64} {
			t.Run(name+"/"+dtype.String(), func(t *testing.T) {
				t.Parallel()
				s := all[[2]string{name, dtype.String()}]
				p := testkit.Trace(t, "x:"+dtype.String()+"[n] y:"+dtype.String()+"[n]", function.f)
				var first []testkit.Value
				for variant := range testkit.Amount(1, testkit.Variants()) {
					got, err := p.Native(variant, s.x, s.y)
					if variant == 0 {
						first = got
					}
					if err != nil || testkit.CompareWithin(got[0], first[0], 0) != nil {
						t.Fatalf("the variants differ, or failed: %v", err)
					}
				}
				s.check(t, name, first[0], function.ulps)

				// At zeros, infinities and poles, the results and their signs are those of Go's math package.
				var xs, ys []float64
				for i := range len(special) * len(special) {
					xs, ys = append(xs, special[i/len(special)]), append(ys, special[i%len(special)])
				}
				got, _ := p.Native(0, xs, ys)
				want, _ := p.Interpret(passes.Expanded, xs, ys)
				for i, x := range testkit.Floats(got[0]) {
					y := dtype.Float(want[0].Data[i])
					if !(math.IsNaN(x) && math.IsNaN(y)) && (math.Signbit(x) != math.Signbit(y) || x != y && !(math.Abs(x-y) < testkit.Rounding(dtype)*math.Abs(y))) {
						t.Fatalf("at %v, %v: got %v, want %v", xs[i], ys[i], x, y)
					}
				}
			})
		}
	}
}
