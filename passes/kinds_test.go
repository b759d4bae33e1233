package passes_test

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/aotc/aotc/frontend/aot"
	"github.com/aotc/aotc/frontend/nn"
	"github.com/aotc/aotc/frontend/sparse"
	"github.com/aotc/aotc/internal/test/testkit"
	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/passes"
)

// samples has a function of a matrix for each kind of op that computes one array. Its trace holds such an op.
var samples = map[ir.Kind]func(x array) array{
	ir.Const:       func(x array) array { return x.Sum().Mul(x.Graph().Const([]float64{1, 2})) },
	ir.Iota:        func(x array) array { return x.Mul(x.Graph().Iota(aot.F64, x.Dim(1))) },
	ir.DimValue:    func(x array) array { return x.Mul(x.Dim(0)) },
	ir.Elementwise: array.Sin,
	ir.Broadcast:   func(x array) array { return x.BroadcastTo(2, x.Dim(0), x.Dim(1)) },
	ir.Transpose:   func(x array) array { return x.Transpose() },
	ir.Reshape:     func(x array) array { return x.Reshape(-1) },
	ir.Slice:       func(x array) array { return x.Slice(1, 1, x.Dim(1)) },
	ir.Window: func(x array) array {
		return nn.MeanPool(x.Unsqueeze(0), []int{3}, nn.Window{Stride: []int{2}, Dilation: []int{2}, Same: true}).Squeeze(0)
	},
	ir.Pad:     func(x array) array { return x.Pad(1, 1, 2) },
	ir.Concat:  func(x array) array { return aot.Concat(1, x, x.Cos()) },
	ir.Reduce:  func(x array) array { return x.Max(0).Mul(x.Sum(0)) },
	ir.Dot:     func(x array) array { return x.Transpose().Dot(x) },
	ir.Gather:  func(x array) array { return x.At(x.Graph().Const([]int64{1, 0, 1})) },
	ir.Scatter: func(x array) array { return x.Set(x.Sum(0), 1) },
}

// Each sample goes through both modes and Vmap, as native code, as PTX and, in the long test, as plain Go. Its sizes
// are unknown, and so tiled, or small constants, and so unrolled, or 0. A rule that is missing, or at odds with the
// interpreter, shows here. What the op means is left to the reference values in package frontend.
func TestEachKindOfArrayOpHasEveryRule(t *testing.T) {
	for _, kind := range ir.Kinds() {
		if !kind.Has(ir.OneArray) {
			continue
		}
		t.Run(kind.String(), func(t *testing.T) {
			t.Parallel()
			f := samples[kind]
			if f == nil || !testkit.Trace(t, "x:f64[n,m]", f).At(passes.Traced).Holds(kind) {
				t.Fatalf(`samples has no function whose trace holds a %s; see "A new kind of op" in docs/architecture.md`, kind)
			}
			expectTextReadsBack(t, testkit.Trace(t, "x:f64[n,m]", f).At(passes.Traced))
			if _, err := testkit.Trace(t, "x:f64[n,m]", f).Interpret(passes.Expanded, testkit.Random(1, 2, 3)); err != nil {
				t.Fatal(err)
			}
			amongOthers := func(x array) array { return f(x.Tanh()).Exp() }
			checkRules(t, amongOthers)
			checkConstantZero(t, amongOthers)
			checkDiscardedNaN(t, f)
			checkStrides(t, f)
			checkPattern(t, amongOthers)
		})
	}
}

func expectTextReadsBack(t *testing.T, f *ir.Func) {
	t.Helper()
	if read, err := ir.Parse(f.String()); err != nil || read.String() != f.String() {
		t.Fatalf("this text does not read back: %v\n%s", err, f)
	}
}

func checkPattern(t *testing.T, f func(array) array) {
	flat := func(x array) array { return f(x.Reshape(2, 3)).Reshape(-1) }
	p := testkit.Trace(t, "x:f64[6]", func(x array) (_, _ array) {
		dense, entries := aot.Jacobian(x, flat), sparse.JacobianPattern(x, flat)
		return dense.Set(0, entries.Row, entries.Col), dense.ZerosLike()
	})
	missed, err := p.Interpret(passes.Expanded, testkit.Random(1, 6))
	if err != nil {
		t.Fatal(err)
	}
	expectClose(t, "the entries outside the pattern", missed[:1], missed[1:])
}

func checkRules(t *testing.T, f func(array) array) {
	const h = 1e-6
	// One use of f keeps every element. The other discards half, so a reverse rule that pays no heed to its cotangent's mask is wrong.
	loss := func(x array) array {
		y := f(x.Cos()).Reshape(-1)
		return f(x).Sum().Add(aot.Where(x.Graph().Iota(aot.I64, y.Dim(0)).Rem(2).Eq(0), y, 0).Sum())
	}
	p := testkit.Trace(t, "x:f64[n,m] v:f64[n,m]", func(x, v array) (forward, reverse, difference, mapped, stacked array) {
		_, forward = aot.JVP(x, v, loss)
		difference = loss(x.Add(v.Mul(h))).Sub(loss(x.Sub(v.Mul(h)))).Div(2 * h)
		return forward, aot.Grad(x, loss).Mul(v).Sum(), difference, aot.Vmap(aot.Stack(0, x, v), f), aot.Stack(0, f(x), f(v))
	})
	p.Cases = []ir.Case{{"n": 2, "m": 3}}
	p.ShrinkTiles(4)
	for _, size := range [][2]int{{2, 3}, {9, 5}} {
		args := []any{testkit.Random(1, size[0], size[1]), testkit.Random(2, size[0], size[1])}
		got, err := p.Native(0, args...)
		onGPU, gpuErr := p.OnGPU(args...)
		want, wantErr := p.Interpret(passes.Expanded, args...)
		if err := errors.Join(err, gpuErr, wantErr); err != nil {
			t.Fatal(err)
		}
		forward, reverse, difference := testkit.Floats(want[0])[0], testkit.Floats(want[1])[0], testkit.Floats(want[2])[0]
		if scale := max(1, math.Abs(difference)); !(math.Abs(forward-difference) < 1e-5*scale && math.Abs(reverse-difference) < 1e-5*scale) {
			t.Errorf("at %v, forward mode gives %v, reverse mode %v, and a finite difference %v", size, forward, reverse, difference)
		}
		expectClose(t, fmt.Sprint("Vmap at ", size), want[3:], want[4:])
		expectBackEndsAgree(t, size, got, onGPU, want)
		if testkit.IsLong() {
			inGo, err := p.On(testkit.Go, args...)
			if err != nil {
				t.Fatal(err)
			}
			expectAgrees(t, fmt.Sprint("plain Go at ", size), inGo, want)
		}
	}
	// A sample may refuse sizes as small as these, and must then do so when it is compiled too.
	for _, size := range [][2]int{{1, 1}, {0, 3}, {3, 0}} {
		args := []any{testkit.Random(1, size[0], size[1]), testkit.Random(2, size[0], size[1])}
		got, err := p.Native(0, args...)
		onGPU, gpuErr := p.OnGPU(args...)
		want, wantErr := p.Interpret(passes.Expanded, args...)
		switch {
		case (err == nil) != (wantErr == nil) || (gpuErr == nil) != (wantErr == nil):
			t.Errorf("at %v, the interpreter's error is %v, the native code's %v, and the PTX's %v", size, wantErr, err, gpuErr)
		case wantErr == nil:
			expectBackEndsAgree(t, size, got, onGPU, want)
		}
	}
}

// checkConstantZero relies on the PTX executor, which reports any read outside an array.
func checkConstantZero(t *testing.T, f func(array) array) {
	both := func(x array) (value, gradient array) {
		return aot.ValueAndGrad(x, func(x array) array { return f(x).Sum(-1).Sum() })
	}
	for signature, x := range map[string]testkit.Value{"x:f64[n,0]": testkit.Random(1, 3, 0), "x:f64[0,m]": testkit.Random(1, 0, 3)} {
		if _, refused := errors.AsType[*ir.Error](testkit.BuildError(signature, both)); refused {
			continue
		}
		p := testkit.Trace(t, signature, both)
		got, err := p.OnGPU(x)
		want, wantErr := p.Interpret(passes.Expanded, x)
		if (err == nil) != (wantErr == nil) {
			t.Errorf("for %s, the interpreter's error is %v, and the PTX's %v", signature, wantErr, err)
		} else if err == nil {
			expectClose(t, "the value for "+signature, got, want)
			expectClose(t, "the gradient for "+signature, got[1:], want[1:])
		}
	}
}

// checkDiscardedNaN finds a reverse rule that does not say which elements of its operands are reached.
func checkDiscardedNaN(t *testing.T, f func(array) array) {
	p := testkit.Trace(t, "x:f64[n,m]", gradOf(func(x array) array {
		y := f(x.Sqrt())
		return aot.Where(y.IsNaN(), 0, y).Sum()
	}))
	got, err := p.Interpret(passes.Expanded, [][]float64{{-1, 2, 3}, {4, 5, 6}})
	if err != nil {
		t.Fatal(err)
	}
	if gradient := testkit.Floats(got[0]); slices.ContainsFunc(gradient, math.IsNaN) {
		t.Errorf("each NaN is discarded, and yet the gradient is %v; the reverse rule must give its result a mask", gradient)
	}
}

// checkStrides gives the op a transposed operand, and a part of a wider array for its result.
func checkStrides(t *testing.T, f func(array) array) {
	p := testkit.Trace(t, "x:f64[n,m] v:f64[n,m]", func(x, v array) array { return aot.Concat(-1, f(x.Transpose()), f(v.Transpose())) })
	args := []any{testkit.Random(1, 11, 10), testkit.Random(2, 11, 10)}
	got, err := p.Native(0, args...)
	onGPU, gpuErr := p.OnGPU(args...)
	want, wantErr := p.Interpret(passes.Expanded, args...)
	if err := errors.Join(err, gpuErr, wantErr); err != nil {
		t.Fatal(err)
	}
	expectClose(t, "native code, with strides", got, want)
	expectClose(t, "PTX, with strides", onGPU, want)
}

func expectBackEndsAgree(t *testing.T, size [2]int, native, onGPU, want []testkit.Value) {
	expectAgrees(t, fmt.Sprint("native code at ", size), native, want)
	expectAgrees(t, fmt.Sprint("PTX at ", size), onGPU, want)
}

// expectAgrees compares both modes and the Vmap. It leaves out the finite difference, which magnifies rounding.
func expectAgrees(t *testing.T, what string, got, want []testkit.Value) {
	for _, i := range []int{0, 1, 3} {
		expectClose(t, fmt.Sprint(what, ", result ", i), got[i:], want[i:])
	}
}
