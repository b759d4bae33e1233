package ptx_test

import (
	"fmt"
	"math"
	"math/cmplx"
	"testing"

	"github.com/aotc/aotc/frontend/aot"
	"github.com/aotc/aotc/frontend/fft"
	"github.com/aotc/aotc/internal/test/gpufit"
	"github.com/aotc/aotc/internal/test/testkit"
	"github.com/aotc/aotc/ir"
)

func forward(re, im aot.Array) fft.Complex { return fft.Forward(fft.Complex{Re: re, Im: im}) }

func traceForward(t *testing.T, dtype ir.DType, shape string) *testkit.Program {
	t.Helper()
	return testkit.Trace(t, fmt.Sprintf("re:%s[%s] im:%[1]s[%[2]s]", dtype, shape), forward)
}

// fourierError returns the root mean square error of some terms of each transform, over that of the terms.
// It takes them from the definition, with compensated sums.
func fourierError(re, im testkit.Value, got []testkit.Value) float64 {
	const sampled = 40
	n := re.Shape[len(re.Shape)-1]
	at := func(re, im testkit.Value, i int) complex128 {
		return complex(re.DType.Float(re.Data[i]), im.DType.Float(im.Data[i]))
	}
	roots := ir.Map(ir.Range(0, n), func(k int) complex128 {
		quarters := (8*k + n) / (2 * n) // the nearest, which is taken out exactly
		return cmplx.Rect(1, -math.Pi/2*float64(4*k-quarters*n)/float64(n)) * [...]complex128{1, -1i, -1, 1i, 1}[quarters]
	})
	var wrong, whole float64
	for first := 0; first < len(re.Data); first += n {
		for i := range min(n, sampled) {
			k := (i*7919 + first/n) % n
			var sum, lost complex128
			for j := range n {
				term := at(re, im, first+j)*roots[j*k%n] - lost
				lost, sum = (sum+term-sum)-term, sum+term
			}
			wrong, whole = math.Hypot(wrong, cmplx.Abs(at(got[0], got[1], first+k)-sum)), math.Hypot(whole, cmplx.Abs(sum))
		}
	}
	return wrong / whole
}

func TestFourierTransformsOfEachLength(t *testing.T) {
	// One sweep, a convolution of one, and two sweeps.
	shapes := [][2]int{{3, 1}, {5, 2}, {700, 3}, {2, 8}, {3, 32}, {2, 420}, {1, 1024}, {3, 11}, {1, 97}, {2, 4096}, {1, 2187}}
	if testkit.IsLong() { // and three sweeps, and a convolution of two
		shapes = append(shapes, [][2]int{{2, 2048}, {600, 100}, {3, 2401}, {2, 6000}, {2, 1 << 17}, {1, 30_000}, {2, 5003}, {1, 22}}...)
	}
	for dtype, epsilon := range map[ir.DType]float64{ir.F32: 0x1p-23, ir.F64: 0x1p-52} {
		t.Run(dtype.String(), func(t *testing.T) {
			t.Parallel()
			p := traceForward(t, dtype, "b,n")
			expectInterpreted(t, p, 0, testkit.Random(1, 0, 5), testkit.Random(2, 0, 5))
			expectInterpreted(t, p, 0, testkit.Random(1, 5, 0), testkit.Random(2, 5, 0))
			for _, shape := range shapes {
				re, im := testkit.Array(dtype, testkit.Random(1, shape[:]...)), testkit.Array(dtype, testkit.Random(2, shape[:]...))
				got, err := p.OnGPU(re, im)
				if err != nil {
					t.Fatalf("%v: %v", shape, err)
				}
				if units := fourierError(re, im, got) / epsilon; units > 2.5 || math.IsNaN(units) { // a CPU's reaches 2.1
					t.Errorf("%v: the error is %.1f units in the last place", shape, units)
				}
				if testkit.IsLong() {
					onCPU, err := p.Native(0, re, im)
					if err != nil {
						t.Fatal(err)
					}
					for i := range got {
						if err := testkit.Compare(got[i], onCPU[i], 10*epsilon); err != nil {
							t.Errorf("%v: %v", shape, err)
						}
					}
				}
			}
		})
	}
}

func plane(re, im aot.Array) fft.Complex {
	rows := forward(re, im)
	y := forward(rows.Re.Transpose(), rows.Im.Transpose())
	return fft.Complex{Re: y.Re.Transpose(), Im: y.Im.Transpose()}
}

func TestProgramsWithFourierTransforms(t *testing.T) {
	smoothed := func(x aot.Array) aot.Array {
		y := fft.Real(x)
		return fft.InverseReal(fft.Complex{Re: y.Re.Tanh(), Im: y.Im}, x.Dim(-1))
	}
	stepped := func(x aot.Array) aot.Array { // one warp does each
		return aot.Vmap(x, func(x aot.Array) aot.Array {
			return aot.For(x.Dim(0).Div(8), x, func(_, x aot.Array) aot.Array { return smoothed(x) })
		})
	}
	for _, c := range []struct {
		name, shape string
		f           func(x aot.Array) aot.Array
		lengths     []int
	}{
		{"real", "3,n", smoothed, []int{1, 12, 13}},
		{"static", "3,24", smoothed, []int{24}},
		{"a static prime", "3,13", smoothed, []int{13}},
		{"a plane", "3,n", func(x aot.Array) aot.Array { return plane(x, x.Square()).Im }, []int{10}},
		{"a gradient", "3,16", func(x aot.Array) aot.Array {
			return aot.Grad(x, func(x aot.Array) aot.Array { return smoothed(x).Square().Sum() })
		}, []int{16}},
		{"in a mapped loop", "3,n", stepped, []int{0, 8, 11, 42}},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			p := testkit.Trace(t, "x:f64["+c.shape+"]", c.f)
			p.Archs = p.Archs[:1]
			for _, n := range c.lengths {
				expectInterpreted(t, p, 1e-12, testkit.Random(1, 3, n))
			}
		})
	}
}

func TestARealTransformStoresNoZeros(t *testing.T) {
	t.Parallel()
	p := testkit.Trace(t, "x:f32[b,64]", func(x aot.Array) fft.Complex { return forward(x, x.ZerosLike()) })
	if launches := gpufit.Record(t, p, gpufit.Random(1, 100, 64)); len(launches) != 1 {
		t.Error(launches)
	}
}

func TestFourierTransformsAreFit(t *testing.T) {
	cases := []struct {
		dtype                   ir.DType
		signals, length, sweeps int // the signals grow, unless there is only one
	}{
		{ir.F32, 1, 1 << 20, 3}, {ir.F32, 4096, 1024, 1},
		{ir.F32, 1, 1 << 18, 3}, {ir.F64, 1, 1 << 22, 3}, {ir.F32, 1, 1_000_000, 3}, {ir.F32, 1, 1_000_003, 9}, {ir.F64, 1, 531_441, 3},
		{ir.F32, 100_000, 8, 1}, {ir.F64, 1000, 1000, 1}, {ir.F32, 10_000, 97, 5}, {ir.F32, 256, 4096, 2}, {ir.F32, 100, 44_100, 3}, {ir.F32, 300, 2187, 2},
	}
	programs := map[ir.DType]*testkit.Program{ir.F32: traceForward(t, ir.F32, "b,n"), ir.F64: traceForward(t, ir.F64, "b,n")}
	for _, c := range cases[:testkit.Amount(2, len(cases))] {
		t.Log(c)
		size, shape := c.signals, func(n int) []int { return []int{n, c.length} }
		if c.signals == 1 {
			size, shape = c.length, func(n int) []int { return []int{1, n} }
		}
		launches := gpufit.Check(t, programs[c.dtype], gpufit.Case{Size: size, Args: func(n int) []gpufit.Array {
			return []gpufit.Array{gpufit.Random(1, shape(n)...), gpufit.Random(2, shape(n)...)}
		}})
		if len(launches) > c.sweeps {
			t.Errorf("%v: there are %d launches", c, len(launches))
		}
	}
}
