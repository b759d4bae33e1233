//go:build linux && !android && (amd64 || arm64)

package cuda_test

import (
	"context"
	"errors"
	"math"
	"slices"
	"testing"

	"github.com/aotc/aotc/frontend/aot"
	"github.com/aotc/aotc/internal/build/compile"
	"github.com/aotc/aotc/internal/run/runner"
	"github.com/aotc/aotc/internal/test/testkit"
	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/passes"
	"github.com/aotc/aotc/runtime/cuda"
	"github.com/aotc/aotc/runtime/cuda/driver"
	"github.com/aotc/aotc/runtime/cuda/plan"
)

// A loaded is a program on the mock's card.
type loaded struct {
	*testkit.Program
	*mock
	device *cuda.Device
	gpu    *runner.CUDA
}

func load(t *testing.T, p *testkit.Program) loaded {
	m := newMock(t)
	code, err := compile.PTX(p.Export)
	must(t, err)
	d := m.open(cuda.Options{})
	gpu, err := runner.LoadCUDA(p.Export, code, d)
	must(t, err)
	return loaded{p, m, d, gpu}
}

func (l loaded) run(ctx context.Context, args ...any) ([]testkit.Value, error) {
	return l.gpu.Run(ctx, l.Host, testkit.Arrays(l.Export, args))
}

// agree checks a call against the interpreter.
func (l loaded) agree(args ...any) {
	t := l.t
	t.Helper()
	want, err := l.Interpret(passes.Expanded, args...)
	must(t, err)
	got, err := l.run(t.Context(), args...)
	must(t, err)
	for i := range want {
		must(t, testkit.Compare(got[i], want[i], testkit.Rounding(want[i].DType)))
	}
}

func TestResultsAsSizesChange(t *testing.T) {
	l := load(t, testkit.Trace(t, "x:f64[n,d] w:f64[d] s:f32", func(x, w, s array) (array, array, array) {
		loss, grad := aot.ValueAndGrad(w, func(w array) array { return x.Dot(w).Tanh().Sum() })
		return loss, grad.Gt(0), s.Mul(2)
	}))
	for _, n := range []int{0, 1, 33, 0, 257, 31} {
		l.agree(testkit.Random(1, n, 3), testkit.Random(2, 3), 1.5)
	}
}

func TestComputedResultsOfNoLargerSizeTakeNoMoreMemory(t *testing.T) {
	l := load(t, testkit.Trace(t, "x:f64[n]", func(x array) array { return x.At(x.Gt(0).Nonzero()) }))
	l.agree(slices.Repeat([]float64{1}, 70))
	allocs := l.allocs
	for _, n := range []int{0, 70, 1, 69} {
		l.agree(testkit.Random(1, n))
	}
	if l.allocs != allocs {
		t.Errorf("%d allocations on the card became %d", allocs, l.allocs)
	}
}

func TestErrorsAreTheCPUs(t *testing.T) {
	l := load(t, testkit.Trace(t, "x:f64[n] y:f64[n] i:i64[m]", func(x, y, i array) array {
		return aot.Vmap(i, func(i array) array { return x.At(i).Add(y.At(i)) })
	}))
	x, indices := testkit.Random(1, 5), make([]int, 300)
	indices[170], indices[299] = 7, 9
	for _, args := range [][]any{{x, x, indices}, {x, testkit.Random(1, 4), indices}} {
		_, want := l.Native(0, args...)
		if _, err := l.run(t.Context(), args...); err == nil || want == nil || err.Error() != want.Error() {
			t.Errorf("got the error %v, but the CPU gives %v", err, want)
		}
	}
	l.agree(x, x, []int{4, 0})
}

func TestCallbacks(t *testing.T) {
	l := load(t, testkit.Trace(t, "x:f64[n]", func(x array) (array, array) {
		return aot.ValueAndGrad(x, func(x array) array {
			return aot.For(3, x, func(_, y array) array {
				return y.Mul(aot.Callback("Ask", aot.StopGradient(y), y)).Sin()
			}, aot.Checkpoint()).Sum()
		})
	}))
	calls := 0
	halve := func(_ int, in, out []testkit.Value) error {
		calls++
		for i, x := range in[0].Data {
			out[0].Data[i] = ir.F64.FromFloat(math.Float64frombits(uint64(x)) / 2)
		}
		return nil
	}
	l.Host = halve
	x := testkit.Random(1, 40)
	l.agree(testkit.Random(1, 0))
	calls = 0
	if l.agree(x); calls != 2*3 {
		t.Errorf("the interpreter and the GPU made %d callbacks, want 3 each", calls)
	}

	refusal := errors.New("no")
	l.Host = func(int, []testkit.Value, []testkit.Value) error {
		expectError(t, l.device.Close(), "the device is in use by a running call")
		expectError(t, l.gpu.Close(), "the call's memory is in use by a running call\nthe module is in use")
		_, err := l.run(t.Context(), x)
		expectError(t, err, "this Call is already running")
		return refusal
	}
	if _, err := l.run(t.Context(), x); !errors.Is(err, refusal) {
		t.Errorf("got the error %v, want the host's", err)
	}

	l.Host = func(int, []testkit.Value, []testkit.Value) error { panic(refusal) }
	func() {
		defer func() {
			if recover() == nil {
				t.Error("the host's panic was lost")
			}
		}()
		_, _ = l.run(t.Context(), x)
	}()
	l.Host = halve
	l.agree(x)
}

// The callback keeps this loop on the host, although it is never reached.
func TestAnEndlessHostLoopStops(t *testing.T) {
	l := load(t, testkit.Trace(t, "x:f64[n] turns:i64 when:i64", func(x, turns, when array) array {
		return aot.For(turns, x, func(i, y array) array {
			aot.Assert(y.Lt(20), "too far")
			return aot.Cond(i.Eq(when), func() array { return aot.Callback("Ask", y, y) }, func() array { return y.Add(1) })
		})
	}))
	_, err := l.run(t.Context(), []float64{0, 1}, 1<<50, -1)
	expectError(t, err, "too far")

	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	l.launched = cancel
	if _, err := l.run(ctx, []float64{-1e300}, 1<<50, -1); !errors.Is(err, context.Canceled) {
		t.Errorf("got the error %v, want %v", err, context.Canceled)
	}
	l.agree([]float64{0, 1}, 3, -1)
}

// tapes has a kernel whose private memory grows with the arguments' values.
func tapes(t *testing.T) loaded {
	return load(t, testkit.Trace(t, "x:f64[n]", func(x array) array {
		return aot.Vmap(x, func(x array) array {
			return aot.Grad(x, func(x array) array {
				return aot.While(x, func(y array) array { return y.Lt(100) }, func(y array) array { return y.Add(y.Sin().Mul(0.01)).Add(1) })
			})
		})
	}))
}

func TestPrivateMemoryGrowsWithinTheLimit(t *testing.T) {
	x := testkit.Random(1, 600)
	var plenty int64
	t.Run("plenty", func(t *testing.T) {
		l := tapes(t)
		l.agree(x)
		cold, allocs := l.Stats().Launches, l.allocs
		l.agree(x)
		if warm := l.Stats().Launches - cold; warm >= cold || l.allocs != allocs {
			t.Errorf("a cold call took %d launches, and a warm one %d and %d allocations", cold, warm, l.allocs-allocs)
		}
		plenty = l.Used()
	})
	t.Run("more for a warm call", func(t *testing.T) {
		l := tapes(t)
		near := slices.Repeat([]float64{99}, 40)
		l.agree(near)
		if waits := l.count(opSynchronize, func() { l.agree(near) }); waits != 2 {
			t.Errorf("a warm call waited %d times, want once for its argument and once for its kernels", waits)
		}
		l.agree(slices.Repeat([]float64{-300}, 40))
	})
	t.Run("a low limit", func(t *testing.T) {
		l := tapes(t)
		l.gpu.Program.MemoryLimit = plenty / 3
		l.agree(x)
	})
	t.Run("a full card", func(t *testing.T) {
		l := tapes(t)
		l.Memory = plenty * 2 / 3
		l.agree(x)
	})
	t.Run("too low a limit", func(t *testing.T) {
		l := tapes(t)
		l.gpu.Program.MemoryLimit = 20_000
		_, err := l.run(t.Context(), x)
		expectError(t, err, "bytes of memory, more than its limit of 20000 (n = 600 from x)")
	})
	t.Run("too small a card", func(t *testing.T) {
		l := tapes(t)
		l.Memory = 1000
		_, err := l.run(t.Context(), x)
		expectError(t, err, "the GPU is out of memory: cuMemAlloc_v2")
		_, uploadErr := cuda.Upload(l.device, make([]float64, 1000))
		if !errors.Is(err, driver.ErrNoMemory) || !errors.Is(uploadErr, driver.ErrNoMemory) {
			t.Errorf("got %v and %v, which should both match ErrNoMemory", err, uploadErr)
		}
	})
}

func TestHostArithmeticAtItsEdges(t *testing.T) {
	nan := int64(math.Float64bits(math.NaN()))
	for _, c := range []struct {
		op         plan.Op
		x, y, want int64
	}{
		{plan.Div, 7, 0, 0}, {plan.Rem, 7, 0, 0}, {plan.Div, -7, 2, -3}, {plan.Rem, -7, 2, -1},
		{plan.Div, math.MinInt64, -1, math.MinInt64}, {plan.Shl, 1, 65, 2}, {plan.Shr, -8, -63, -4},
		{plan.FloatLe, nan, nan, 0}, {plan.ToFloat, -2, -2, int64(math.Float64bits(2)) + math.MinInt64},
	} {
		if got := cuda.Apply(c.op, c.x, c.y); got != c.want {
			t.Errorf("op %d of %d and %d is %d, want %d", c.op, c.x, c.y, got, c.want)
		}
	}
}
