package fft_test

import (
	"math"
	"strings"
	"testing"

	"github.com/aotc/aotc/frontend/aot"
	"github.com/aotc/aotc/frontend/fft"
	"github.com/aotc/aotc/internal/test/testkit"
	"github.com/aotc/aotc/passes"
)

func interpret(t *testing.T, p *testkit.Program, args ...any) []testkit.Value {
	t.Helper()
	got, err := p.Interpret(passes.Expanded, args...)
	if err != nil {
		t.Fatal(err)
	}
	return got
}

func TestInverseRealUndoesReal(t *testing.T) {
	p := testkit.Trace(t, "x:f64[n]", func(x aot.Array) (back, imaginary aot.Array) {
		terms := fft.Real(x)
		return fft.InverseReal(terms, x.Dim(0)), terms.Im
	})
	for _, n := range []int{0, 1, 2, 7, 10} {
		got := interpret(t, p, testkit.Random(1, n))
		testkit.Expect(t, got[:1], testkit.Random(1, n))
		if im := testkit.Floats(got[1]); im[0] != 0 || n%2 == 0 && im[n/2] != 0 {
			t.Errorf("for %d numbers, a term that is its own conjugate is not real: %v", n, im)
		}
	}
}

func TestInverseRealCropsAndPads(t *testing.T) {
	p := testkit.Trace(t, "x.Re:f64[k] x.Im:f64[k] n", func(x fft.Complex, n aot.Dim) aot.Array { return fft.InverseReal(x, n) })
	nan := math.NaN() // in each place that is to be ignored
	testkit.Expect(t, interpret(t, p, []float64{6, 2, nan}, []float64{nan, nan, nan}, 2), []float64{4, 2})
	testkit.Expect(t, interpret(t, p, []float64{8, 2}, []float64{nan, 4}, 4), []float64{3, 0, 1, 4})
	testkit.Expect(t, interpret(t, p, []float64{}, []float64{}, 3), []float64{0, 0, 0})
}

func TestAHugeSignalDoesNotOverflow(t *testing.T) {
	const x = 4e307
	got := interpret(t, testkit.Trace(t, "x:f64[n]", fft.Real), []float64{0, x, 0, 0})
	testkit.Expect(t, got, []float64{x, 0, -x}, []float64{0, -x, 0})
}

func TestMisuse(t *testing.T) {
	for signature, want := range map[string]string{
		"x.Re:i32[n] x.Im:i32[n]": "Forward: needs floats",
		"x.Re:f32 x.Im:f32":       "Forward: needs an axis to transform, not f32\n\tadd an axis",
		"x.Re:f32[n] x.Im:f32[m]": "Forward: the real part is f32[n], and the imaginary part f32[m]\n\tuse",
	} {
		if err := testkit.BuildError(signature, fft.Forward); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
