package frontend_test

import (
	"math"
	"strings"
	"testing"

	"github.com/aotc/aotc/frontend/aot"
	"github.com/aotc/aotc/internal/test/testkit"
	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/passes"
)

var minusZero = math.Copysign(0, -1)

// A specialFunction is measured together with its first two derivatives.
type specialFunction struct {
	name string
	f    func(array) array
	ulps [3]float64
	// edges has an argument, the exact value there with its sign, and the derivatives that are to be checked.
	edges matrix
}

var specialFunctions = []specialFunction{
	{"Erfc", array.Erfc, [3]float64{5, 3, 4}, matrix{{0, 1}, {minusZero, 1}, {inf, 0, 0, 0}, {-inf, 2, 0, 0}}},
	{"ErfInv", array.ErfInv, [3]float64{4, 6, 14}, matrix{
		{0, 0}, {minusZero, minusZero}, {1, inf, inf, inf}, {-1, -inf, inf, -inf}, {1.5, nan, nan, nan}, {-inf, nan, nan, nan},
	}},
	{"NormalCDF", array.NormalCDF, [3]float64{5, 3, 4}, matrix{{0, 0.5}, {minusZero, 0.5}, {inf, 1, 0, 0}, {-inf, 0, 0, 0}}},
	{"LogNormalCDF", array.LogNormalCDF, [3]float64{5, 5, 8}, matrix{{inf, minusZero, 0, 0}, {-inf, -inf, inf, -1}}},
	{"Digamma", array.Digamma, [3]float64{4, 8, 12}, matrix{
		{0, -inf, inf}, {minusZero, inf, inf}, {inf, inf, 0, 0}, {-1, nan, nan, nan}, {-0x1p70, nan, nan, nan}, {-inf, nan, nan, nan},
	}},
	{"Asinh", array.Asinh, [3]float64{2, 2, 6}, matrix{{0, 0, 1, 0}, {minusZero, minusZero, 1, 0}, {inf, inf, 0, 0}, {-inf, -inf, 0, 0}}},
	{"Acosh", array.Acosh, [3]float64{3, 2, 6}, matrix{
		{1, 0, inf, -inf}, {inf, inf, 0, 0}, {0.5, nan, nan, nan}, {-1, nan, nan, nan}, {-2, nan, nan, nan}, {-1e30, nan, nan, nan}, {-inf, nan, nan, nan},
	}},
	{"Atanh", array.Atanh, [3]float64{2, 2, 6}, matrix{
		{0, 0, 1, 0}, {minusZero, minusZero, 1, 0}, {1, inf, inf, inf}, {-1, -inf, inf, -inf}, {-2, nan, nan, nan}, {1e30, nan, nan, nan}, {inf, nan, nan, nan},
	}},
	{"Cbrt", array.Cbrt, [3]float64{0.51, 4, 8}, matrix{
		{0, 0, inf, -inf}, {minusZero, minusZero, inf, inf}, {inf, inf, 0, 0}, {-inf, -inf, 0, 0}, {-27, -3}, {0.125, 0.5}, {1e6, 100}, {0x1p-147, 0x1p-49},
	}},
}

// forwardSlope is slope in forward mode.
func forwardSlope(f func(array) array) func(array) array {
	return func(x array) array {
		_, dy := aot.JVP(x, x.OnesLike(), f)
		return dy
	}
}

// inEveryMode returns f(x), its slope in both modes, and its curvature in all four mixtures of them.
func inEveryMode(f func(array) array, x array) []array {
	back, forth := slope(f), forwardSlope(f)
	return []array{f(x), back(x), forth(x), slope(back)(x), forwardSlope(back)(x), slope(forth)(x), forwardSlope(forth)(x)}
}

// orders has that of each result of inEveryMode.
var orders = []int{0, 1, 1, 2, 2, 2, 2}

func TestElementaryFunctionsWithDerivatives(t *testing.T) {
	all := readSamples(t)
	for _, dtype := range []ir.DType{ir.F32, ir.F64} {
		t.Run(dtype.String(), func(t *testing.T) {
			t.Parallel()
			p := testkit.Trace(t, "i:i64 x:"+dtype.String()+"[n]", func(i, x array) []array {
				return aot.Switch(i, ir.Map(specialFunctions, func(s specialFunction) func() []array {
					return func() []array { return inEveryMode(s.f, x) }
				})...)
			})
			for i, s := range specialFunctions {
				for order, bound := range s.ulps {
					name := s.name + strings.Repeat("'", order)
					samples := all[[2]string{name, dtype.String()}]
					check := func(how string, got []testkit.Value, err error) {
						if err != nil {
							t.Fatal(err)
						}
						for j, y := range got {
							if orders[j] == order {
								samples.check(t, how+name, y, bound)
							}
						}
					}
					got, err := p.Native(testkit.Variants()-1, i, samples.x)
					check("", got, err)
					if testkit.IsLong() {
						got, err = p.On(testkit.Go, i, samples.x)
						check("in Go, ", got, err)
					}
					expectInterpreted(t, p, name, i, samples.x)
				}
				s.checkEdges(t, p, i)
			}
		})
	}
}

// expectInterpreted compares the interpreter with native code element by element, so that the tails count.
func expectInterpreted(t *testing.T, p *testkit.Program, name string, i int, xs vector) {
	t.Helper()
	got, err := p.Interpret(passes.Expanded, i, xs)
	want, wantErr := p.Native(testkit.Variants()-1, i, xs)
	if err != nil || wantErr != nil {
		t.Fatal(err, wantErr)
	}
	for j := range got {
		for k, y := range testkit.Floats(got[j]) {
			// The interpreter's slope of ErfInv magnifies the error of its value up to 70 times.
			if native := want[j].DType.Float(want[j].Data[k]); !(ulps(got[j].DType, y, native, 0) <= 500) {
				t.Fatalf("%s, result %d at %v: the interpreter gives %v, and native code %v", name, j, xs[k], y, native)
			}
		}
	}
}

func (s specialFunction) checkEdges(t *testing.T, p *testkit.Program, i int) {
	t.Helper()
	edges := append(matrix{{nan, nan, nan, nan}}, s.edges...)
	for j, result := range p.Run(i, ir.Map(edges, func(row vector) float64 { return row[0] })) {
		for k, got := range testkit.Floats(result) {
			if 1+orders[j] >= len(edges[k]) {
				continue
			}
			want := edges[k][1+orders[j]]
			if math.IsNaN(got) && math.IsNaN(want) {
				continue
			}
			if got != want || j == 0 && math.Signbit(got) != math.Signbit(want) {
				t.Errorf("%s, result %d at %v: got %v, want %v", s.name, j, edges[k][0], got, want)
			}
		}
	}
}

// The wanted values are mpmath's. That of LogNormalCDF changes from a formula to a series at -23.
func TestThirdDerivativesInTheTails(t *testing.T) {
	for name, c := range map[string]struct {
		f       func(array) array
		x, want vector
	}{
		"LogNormalCDF": {array.LogNormalCDF, vector{-100000, -24, -22, 0, 30}, vector{
			1.9999999976e-15, 0.00014172572583958696, 0.00018328873426973257, 0.21801361414499015, 1.3248078752558141e-193,
		}},
		"NormalCDF": {array.NormalCDF, vector{-30, 0.5}, vector{
			1.3248078752558141e-193, -0.2640489950732246,
		}},
		"Erfc": {array.Erfc, vector{-0.5, 20}, vector{
			0.8787825789354448, -3.453337884070104e-171,
		}},
	} {
		got, err := testkit.Trace(t, "x:f64[n]", slope(forwardSlope(slope(c.f)))).Interpret(passes.Expanded, c.x)
		if err != nil {
			t.Fatal(err)
		}
		for i, y := range testkit.Floats(got[0]) {
			if !(math.Abs(y/c.want[i]-1) < 1e-9) {
				t.Errorf("%s at %v: got %v, want %v", name, c.x[i], y, c.want[i])
			}
		}
	}
}

// Near a zero at a negative argument, Digamma is the difference of two terms, each about log(1-x).
func TestDigammaNearItsNegativeZeros(t *testing.T) {
	xs := vector{-0.5040830082644554, -1.5734984731623904, -9.702672540001863, -0.5, -1000.87, -1000000000000.9}
	want := vector{ // from mpmath
		7.289763902976895e-17, 1.5649788481838454e-16, 4.939256869086382e-15,
		0.03648997397857652, -0.35066789554383054, 17.95966919375756,
	}
	for i, y := range testkit.Floats(testkit.Trace(t, "x:f64[n]", array.Digamma).Run(xs)[0]) {
		if !(math.Abs(y-want[i]) < 1e-15*math.Log(1-xs[i])) {
			t.Errorf("at %v: got %v, want %v", xs[i], y, want[i])
		}
	}
}
