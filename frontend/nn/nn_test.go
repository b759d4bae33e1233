package nn_test

import (
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/aotc/aotc/frontend/aot"
	"github.com/aotc/aotc/frontend/nn"
	"github.com/aotc/aotc/internal/test/testkit"
	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/passes"
)

type array = aot.Array

// places returns the number of windows along an axis of space, and the padding before the first.
func places(w nn.Window, axis, n, taps int) (count, before int) {
	stride, span := w.Stride[axis], (taps-1)*w.Dilation[axis]+1
	if !w.Same {
		return max(n-span+stride, 0) / stride, 0
	}
	count = (n + stride - 1) / stride
	return count, max((count-1)*stride+span-n, 0) / 2
}

// plainConv is Conv in two dimensions, written with loops.
func plainConv(x, kernel testkit.Value, w nn.Window) testkit.Value {
	at := func(a testkit.Value, i, j, k, l int) float64 {
		return ir.F64.Float(a.Data[((i*a.Shape[1]+j)*a.Shape[2]+k)*a.Shape[3]+l])
	}
	height, top := places(w, 0, x.Shape[1], kernel.Shape[0])
	width, left := places(w, 1, x.Shape[2], kernel.Shape[1])
	in, out := kernel.Shape[2], kernel.Shape[3]
	y := testkit.Value{DType: ir.F64, Shape: []int{x.Shape[0], height, width, out}}
	for n := range x.Shape[0] * height * width * out {
		image, row, column, result, sum := n/out/width/height, n/out/width%height, n/out%width, n%out, 0.0
		for term := range kernel.Shape[0] * kernel.Shape[1] * in {
			down, across, channel := term/in/kernel.Shape[1], term/in%kernel.Shape[1], term%in
			i, j := row*w.Stride[0]+down*w.Dilation[0]-top, column*w.Stride[1]+across*w.Dilation[1]-left
			if i >= 0 && i < x.Shape[1] && j >= 0 && j < x.Shape[2] {
				sum += at(x, image, i, j, result/(out/w.Groups)*in+channel) * at(kernel, down, across, channel, result)
			}
		}
		y.Data = append(y.Data, ir.F64.FromFloat(sum))
	}
	return y
}

func inner(x, y testkit.Value) (sum float64) {
	for i, term := range testkit.Floats(x) {
		sum += term * y.DType.Float(y.Data[i])
	}
	return sum
}

func TestConvMatchesLoops(t *testing.T) {
	windows := []nn.Window{
		{Stride: []int{2, 1}, Dilation: []int{1, 2}, Same: true, Groups: 1},
		{Stride: []int{1, 3}, Dilation: []int{2, 1}, Groups: 2},
	}
	for _, w := range windows[:testkit.Amount(1, len(windows))] {
		t.Run(fmt.Sprint(w), func(t *testing.T) {
			t.Parallel()
			p := testkit.Trace(t, fmt.Sprintf("x:f64[b,h,w,%d*c] kernel:f64[k,l,c,%[1]d*d] d", w.Groups), func(x, kernel array, _ aot.Dim) (array, [2]array) {
				y, pullback := aot.VJP([2]array{x, kernel}, func(a [2]array) array { return nn.Conv(a[0], a[1], w) })
				return y, pullback(y)
			})
			for _, s := range []struct{ batch, h, w, in, k, l, out int }{
				{0, 3, 3, 1, 1, 1, 1}, {1, 0, 3, 1, 2, 2, 1}, {2, 3, 3, 0, 2, 2, 2}, {2, 2, 3, 2, 5, 4, 3}, {1, 1, 1, 1, 1, 1, 1}, {3, 9, 8, 3, 2, 4, 9}, {2, 12, 13, 31, 3, 3, 17},
			} {
				x, kernel := testkit.Random(1, s.batch, s.h, s.w, w.Groups*s.in), testkit.Random(2, s.k, s.l, s.in, w.Groups*s.out)
				got, err := p.Native(testkit.Variants()-1, x, kernel, s.out)
				if err != nil {
					t.Fatal(err)
				}
				y := plainConv(x, kernel, w)
				testkit.Expect(t, got[:1], y)
				// Conv is linear in each operand, so its pullback is its transpose.
				dx, dk := testkit.Random(3, x.Shape...), testkit.Random(4, kernel.Shape...)
				slope, want := inner(got[1], dx)+inner(got[2], dk), inner(y, plainConv(dx, kernel, w))+inner(y, plainConv(x, dk, w))
				if !(math.Abs(slope-want) <= 1e-12*inner(y, y)) {
					t.Errorf("at %+v, the gradient gives a slope of %v, want %v", s, slope, want)
				}
			}
		})
	}
}

func TestPoolsShareTiesAndIgnorePadding(t *testing.T) {
	p := testkit.Trace(t, "x:f64[n]", func(x array) (results []array) {
		for _, pool := range []func(array, []int, nn.Window) array{nn.MaxPool, nn.MeanPool} {
			y, pullback := aot.VJP(x, func(x array) array { return pool(x.Reshape(1, -1, 1), []int{3}, nn.Window{Same: true}).Reshape(-1) })
			results = append(results, y, pullback(y.OnesLike().Mul(6)))
		}
		return results
	})
	got, err := p.Interpret(passes.Scheduled, []float64{-2, -2, -5, -8})
	if err != nil {
		t.Fatal(err)
	}
	testkit.Expect(t, got, []float64{-2, -2, -2, -5}, []float64{6, 12, 6, 0}, []float64{-2, -3, -5, -6.5}, []float64{5, 7, 7, 5})
}

func TestTheGradientOfALongWindowTakesLinearTime(t *testing.T) {
	for name, f := range map[string]func(x array, n int) array{
		"side by side": func(x array, n int) array { return nn.MeanPool(x, []int{n / 2}, nn.Window{Stride: []int{n / 2}}) },
		"only one":     func(x array, n int) array { return nn.MeanPool(x, []int{n}, nn.Window{}) },
	} {
		work := func(n int) int64 {
			p := testkit.Trace(t, "x:f64[1,n,1]", func(x array) array {
				return aot.Grad(x, func(x array) array { return f(x, n).Mean() }).Sum()
			})
			got, err := p.Interpret(passes.Scheduled, testkit.Random(1, 1, n, 1))
			if err != nil {
				t.Fatal(err)
			}
			testkit.Expect(t, got, 1)
			return p.Work
		}
		if short, long := work(100), work(400); long > 5*short {
			t.Errorf("%s: the work grows from %d to %d for 4 times the length", name, short, long)
		}
	}
}

func TestMisuse(t *testing.T) {
	for want, f := range map[string]func(x, kernel array) array{
		"Conv: needs numbers in [batch, space..., channels]":     func(x, k array) array { return nn.Conv(x.At(0), k, nn.Window{}) },
		"Conv: cannot convolve f32[b,n,4] with f64[3,4,6]":       func(x, k array) array { return nn.Conv(x, k.As(aot.F64), nn.Window{}) },
		"with f32[3,4,6] in 2 groups":                            func(x, k array) array { return nn.Conv(x, k, nn.Window{Groups: 2}) },
		"Conv: cannot have -1 groups":                            func(x, k array) array { return nn.Conv(x, k, nn.Window{Groups: -1}) },
		"Conv: the stride [0] does not suit":                     func(x, k array) array { return nn.Conv(x, k, nn.Window{Stride: []int{0}}) },
		"Conv: the kernel f32[0,4,6] has an empty axis of space": func(x, k array) array { return nn.Conv(x, k.Slice(0, 0, 0), nn.Window{}) },
		"MaxPool: the size [2 2] does not suit":                  func(x, _ array) array { return nn.MaxPool(x, []int{2, 2}, nn.Window{}) },
		"MeanPool: needs floats":                                 func(x, _ array) array { return nn.MeanPool(x.As(aot.I32), []int{2}, nn.Window{}) },
	} {
		err := testkit.BuildError("x:f32[b,n,4] kernel:f32[3,4,6]", f)
		if err == nil || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), "nn_test.go:") || !strings.Contains(err.Error(), "\n\t") {
			t.Errorf("got %v, want a line of this file, %q and a remedy", err, want)
		}
	}
}
