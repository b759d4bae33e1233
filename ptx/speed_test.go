package ptx_test

import (
	"strings"
	"testing"

	"github.com/aotc/aotc/frontend/aot"
	"github.com/aotc/aotc/frontend/opt"
	"github.com/aotc/aotc/internal/test/gpufit"
	"github.com/aotc/aotc/internal/test/gpuwork"
	"github.com/aotc/aotc/internal/test/testkit"
)

func programOf(t *testing.T, w gpuwork.Work) (*testkit.Program, func(width, length int) []any) {
	t.Helper()
	e, err := w.Trace()
	if err != nil {
		t.Fatal(err)
	}
	return testkit.Of(t, e), func(width, length int) []any {
		return testkit.Args(gpufit.Values(e, w.Args(width, length)))
	}
}

func TestTheTimedProgramsAreRight(t *testing.T) {
	for _, w := range gpuwork.Loops() {
		t.Run(w.Name, func(t *testing.T) {
			t.Parallel()
			p, args := programOf(t, w)
			for _, width := range edges[:testkit.Amount(len(edges)-1, len(edges))] { // the last takes most of the time
				expectInterpreted(t, p, testkit.Rounding(p.Func.Body.Params[0].DType)*100, args(width, 1+width%3)...)
			}
		})
	}
}

// These stand in for speed, where there is no GPU to time.
func TestAWholeLoopIsOneKernel(t *testing.T) {
	for _, w := range gpuwork.Loops() {
		t.Run(w.Name, func(t *testing.T) {
			t.Parallel()
			p, args := programOf(t, w)
			gpu := p.GPU()
			for _, steps := range []int{2, 20} {
				// The first call of each size may have to find out how much memory its tapes need.
				var launches, moved, needed int64
				for range 2 {
					before := gpu.Driver.Stats()
					if _, err := p.OnGPU(args(200, steps)...); err != nil {
						t.Fatal(err)
					}
					after := gpu.Driver.Stats()
					launches, moved, needed = after.Launches-before.Launches, after.Sectors-before.Sectors, after.NeededSectors-before.NeededSectors
				}
				t.Logf("%d steps: %d launches, and %d sectors for %d", steps, launches, moved, needed)
				if launches == 0 || launches > 3 || 4*moved > 5*needed {
					t.Error("want at most 3 launches, and 1.25 times the sectors")
				}
			}
			expectNoSpills(t, p)
		})
	}
}

func TestAMappedSolverAndItsGradientAreOneKernel(t *testing.T) {
	for _, unknowns := range []string{"2", "d"} { // a thread for each solver, and a warp
		t.Run(unknowns, func(t *testing.T) {
			t.Parallel()
			p := testkit.Trace(t, "targets:f64[n,"+unknowns+"]", func(targets aot.Array) aot.Array {
				return aot.Vmap(targets, func(target aot.Array) aot.Array {
					return aot.Grad(target, func(target aot.Array) aot.Array {
						best := opt.LBFGS(target.ZerosLike(), opt.Settings{}, func(x aot.Array) aot.Array { return x.Sub(target).Cosh().Sum() }).X
						return best.Dot(best)
					})
				})
			})
			expectInterpreted(t, p, 1e-6, testkit.Random(1, 33, 2))
			if launches := gpufit.RecordWhole(t, p, gpufit.Random(1, 33, 2)); len(launches) > 3 {
				t.Errorf("want at most 3 launches, but got%v", launches)
			}
		})
	}
}

func TestAnElementwiseKernelMoves128BitsAThread(t *testing.T) {
	t.Parallel()
	p := testkit.Trace(t, "x:f32[n] y:f64[n]", func(x, y aot.Array) (_, _, _ aot.Array) {
		return x.Mul(2).Add(1), x.Slice(0, 1, x.Dim(0)).Neg(), y.Unsqueeze(0).Square().BroadcastTo(5, y.Dim(0))
	})
	for _, form := range []string{"ld.global.v4.b32", "st.global.v4.b32", "ld.global.v2.b64", "st.global.v2.b64"} {
		if !strings.Contains(p.GPU().Code.Text, form) {
			t.Errorf("there is no %s", form)
		}
	}
	// The slice, and most rows of an odd length, are not aligned.
	for _, n := range []int{1, 128, 257, 1000} {
		expectInterpreted(t, p, 0, testkit.Random(1, n), testkit.Random(2, n))
	}
	// Only an array that fills the card takes that form, so this card is small.
	p.GPU().Driver.Multiprocessors = 1
	for _, n := range []int{1<<17 + 2, 1<<17 + 77}[:testkit.Amount(1, 2)] {
		expectInterpreted(t, p, 0, testkit.Random(1, n), testkit.Random(2, n))
	}
}
