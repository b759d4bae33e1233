package passes_test

import (
	"errors"
	"fmt"
	"math"
	"testing"

	"github.com/aotc/aotc/frontend/aot"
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
	ir.Pad:         func(x array) array { return x.Pad(1, 1, 2) },
	ir.Concat:      func(x array) array { return aot.Concat(1, x, x.Cos()) },
	ir.Reduce:      func(x array) array { return x.Max(0).Mul(x.Sum(0)) },
	ir.Dot:         func(x array) array { return x.Transpose().Dot(x) },
	ir.Gather:      func(x array) array { return x.At(x.Graph().Const([]int64{1, 0, 1})) },
	ir.Scatter:     func(x array) array { return x.Set(x.Sum(0), 1) },
}

// Each sample goes through both modes and Vmap, and through every back end with sizes that are
// unknown, and so tiled, and small constants, and so unrolled. A rule that is missing, or at odds with
// the interpreter, shows here. What the op means is left to the reference values in package frontend.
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
			checkRules(t, func(x array) array { return f(x.Tanh()).Exp() })
		})
	}
}

func expectTextReadsBack(t *testing.T, f *ir.Func) {
	t.Helper()
	if read, err := ir.Parse(f.String()); err != nil || read.String() != f.String() {
		t.Fatalf("this text does not read back: %v\n%s", err, f)
	}
}

func checkRules(t *testing.T, f func(array) array) {
	const h = 1e-6
	loss := func(x array) array { return f(x).Sum() }
	p := testkit.Trace(t, "x:f64[n,m] v:f64[n,m]", func(x, v array) (forward, reverse, difference, mapped, apart array) {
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

// expectBackEndsAgree compares both modes and the Vmap. It leaves out the finite difference, which magnifies rounding.
func expectBackEndsAgree(t *testing.T, size [2]int, native, onGPU, want []testkit.Value) {
	for _, i := range []int{0, 1, 3} {
		expectClose(t, fmt.Sprint("native result ", i, " at ", size), native[i:], want[i:])
		expectClose(t, fmt.Sprint("the PTX's result ", i, " at ", size), onGPU[i:], want[i:])
	}
}
