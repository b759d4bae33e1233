package linalg_test

import (
	"bytes"
	"encoding/json"
	"math"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/aotc/aotc/frontend/aot"
	"github.com/aotc/aotc/frontend/linalg"
	"github.com/aotc/aotc/internal/test/testkit"
	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/passes"
)

// An expmCase is a line that testdata/reference/expm.py wrote.
type expmCase struct {
	Name                                  string
	SciPy                                 map[string]float64 // its error, for each type that the case suits
	A, Direction, Value, Slope, Curvature [][]float64
}

func expmCases(t *testing.T) (cases []expmCase) {
	data, err := os.ReadFile("../../testdata/reference/expm.jsonl")
	if err != nil {
		t.Fatal(err)
	}
	for line := range bytes.Lines(data) {
		var c expmCase
		if err := json.Unmarshal(line, &c); err != nil {
			t.Fatal(err)
		}
		cases = append(cases, c)
	}
	return cases
}

// expmDerivatives returns the exponential, and its first two derivatives along a direction, in forward mode.
func expmDerivatives(a, direction array) [3]array {
	y, dy := aot.JVP(a, direction, func(a array) [2]array {
		value, slope := aot.JVP(a, direction, linalg.Expm)
		return [2]array{value, slope}
	})
	return [3]array{y[0], y[1], dy[1]}
}

// expmDerivativesInReverse gives the same in reverse mode. The exponential commutes with transposing,
// so the pullback at a's transpose is the derivative at a.
func expmDerivativesInReverse(a, direction array) [3]array {
	slope := func(a array) array {
		_, pullback := aot.VJP(a.Transpose(), linalg.Expm)
		return pullback(direction)
	}
	first, pullback := aot.VJP(a, slope)
	return [3]array{linalg.Expm(a), first, pullback(direction.Transpose()).Transpose()}
}

// relativeError is the largest error, as a fraction of the largest element.
func relativeError(got testkit.Value, want [][]float64) float64 {
	miss, size := 0.0, 0.0
	for i, x := range slices.Concat(want...) {
		miss, size = max(miss, math.Abs(got.DType.Float(got.Data[i])-x)), max(size, math.Abs(x))
	}
	return miss / size
}

func TestExpmOfHardMatrices(t *testing.T) {
	cases := expmCases(t)
	compiled := func(p *testkit.Program, c expmCase) ([]testkit.Value, error) {
		return p.Native(testkit.Variants()-1, c.A, c.Direction)
	}
	interpreted := func(p *testkit.Program, c expmCase) ([]testkit.Value, error) {
		return p.Interpret(passes.Expanded, c.A, c.Direction)
	}
	for _, way := range []struct {
		name  string
		dtype ir.DType
		f     func(a, direction array) [3]array
		run   func(*testkit.Program, expmCase) ([]testkit.Value, error)
	}{
		{"forward", ir.F64, expmDerivatives, compiled},
		{"forward", ir.F32, expmDerivatives, compiled},
		{"reverse", ir.F64, expmDerivativesInReverse, interpreted},
	} {
		t.Run(way.name+"/"+way.dtype.String(), func(t *testing.T) {
			t.Parallel()
			epsilon := way.dtype.Float(way.dtype.FromFloat(1)+1) - 1
			p := testkit.Trace(t, strings.ReplaceAll("a:T[n,n] direction:T[n,n]", "T", way.dtype.String()), way.f)
			for _, c := range cases {
				scipy, suits := c.SciPy[way.dtype.String()]
				if !suits {
					continue
				}
				got, err := way.run(p, c)
				if err != nil {
					t.Fatal(err)
				}
				// Either's error is a draw from a range that the condition of the problem sets, so each is at times several times the other.
				bound := 10*scipy + 8*epsilon
				if scipy == 1 { // it has no right digit, and so sets no standard
					bound = 200 * epsilon
				}
				for order, want := range [][][]float64{c.Value, c.Slope, c.Curvature} {
					miss := relativeError(got[order], want)
					t.Logf("%s, derivative %d: %.1f units of rounding, where SciPy's value has %.1f", c.Name, order, miss/epsilon, scipy/epsilon)
					if !(miss <= bound*float64(1+2*order)) {
						t.Errorf("%s, derivative %d: the error is %.2g, and that of SciPy's value %.2g", c.Name, order, miss, scipy)
					}
				}
			}
		})
	}
}

func TestExpmOfABatch(t *testing.T) {
	nan, inf := math.NaN(), math.Inf(1)
	type batch = [][][]float64
	p := testkit.Trace(t, "as:f64[b,n,n]", func(as array) array { return aot.Vmap(as, linalg.Expm) })
	unknown := [][]float64{{nan, nan}, {nan, nan}}
	testkit.Expect(t, p.Run(batch{{{0, 0}, {0, 0}}, {{inf, 0}, {0, 0}}, {{0, 5}, {-5, 0}}, {{1, nan}, {0, 1}}, {{-inf, 0}, {0, 1}}, {{-900, 0}, {0, 0}}}),
		batch{{{1, 0}, {0, 1}}, unknown, {{math.Cos(5), math.Sin(5)}, {-math.Sin(5), math.Cos(5)}}, unknown, unknown, {{0, 0}, {0, 1}}})
	// Of these huge matrices, only the rotations are beyond rounding.
	testkit.Expect(t, p.Run(batch{{{0, 1e20}, {-1e20, 0}}, {{0, -3e300}, {3e300, 0}}, {{-1e300, 3e299}, {1e299, -1e300}}, {{-1e30, 1}, {1, 0}}}),
		batch{unknown, unknown, {{0, 0}, {0, 0}}, {{0, 0}, {0, 1}}})
	testkit.Expect(t, p.Run(batch{{{2}}, {{-1e3}}, {{3000}}}), batch{{{math.Exp(2)}}, {{0}}, {{inf}}})
	testkit.Expect(t, p.Run(batch{{{709.5}}}), batch{{{math.Exp(708.5) * math.E}}}) // which only just fits
	if got := p.Run(testkit.Random(1, 2, 0, 0)); !slices.Equal(got[0].Shape, []int{2, 0, 0}) {
		t.Errorf("empty matrices give the shape %v", got[0].Shape)
	}
}

func TestExpmOfANaNHasNoDerivative(t *testing.T) {
	nan := math.NaN()
	p := testkit.Trace(t, "as:f64[3,1,1]", func(as array) array {
		return aot.Grad(as, func(as array) array { return aot.Vmap(as, linalg.Expm).Slice(0, 0, 2).Sum() })
	})
	got, err := p.Interpret(passes.Scheduled, [][][]float64{{{0}}, {{nan}}, {{nan}}})
	if err != nil {
		t.Fatal(err)
	}
	testkit.Expect(t, got, [][][]float64{{{1}}, {{nan}}, {{0}}}) // the last is discarded
}

// An element of a triangular matrix's exponential keeps its digits however far it is below the others.
func TestExpmOfAStiffTriangle(t *testing.T) {
	got, err := testkit.Trace(t, "a:f64[2,2]", linalg.Expm).Native(0, [][]float64{{-600, 0}, {1, -1e20}})
	if err != nil {
		t.Fatal(err)
	}
	for i, want := range []float64{math.Exp(-600), 0, math.Exp(-600) / 1e20, 0} {
		if x := testkit.Floats(got[0])[i]; !(math.Abs(x-want) <= 1e-14*want) {
			t.Errorf("element %d is %v, want %v", i, x, want)
		}
	}
}
