package passes_test

import (
	"runtime"
	"slices"
	"testing"

	"github.com/aotc/aotc/frontend/aot"
	"github.com/aotc/aotc/internal/test/testkit"
	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/passes"
)

// groups take x[n,d] and w[d,5], and are independent along n but for some sums.
var groups = map[string]struct {
	f    func(x, w array) []array
	held ir.Kind // of an op that must be in a tile
}{
	"products with sums for the weights": {func(x, w array) []array {
		loss, grad := aot.ValueAndGrad(w, func(w array) array { return x.Dot(w).Tanh().Dot(w.Transpose()).Sub(x).Square().Sum() })
		return []array{loss, grad}
	}, ir.Dot},
	"sums inside a loop": {func(x, w array) []array {
		return []array{aot.Grad(w, func(w array) array {
			t := x.Mean(1)
			y, _ := aot.Scan(t, w.At(0), func(y, c array) (array, aot.None) { return y.Mul(t).Add(c).Mul(w.Mean()), aot.None{} })
			return y.Square().Sum()
		})}
	}, ir.Scan},
	"a scatter": {func(x, w array) []array {
		return []array{w.ZerosLike().AddAt(x.Sum(1).Exp().Unsqueeze(1), x.ArgMax(1))}
	}, ir.Scatter},
	"the nearest of many": {func(x, w array) []array {
		distances := func(w array) array { return x.Unsqueeze(1).Sub(w.Transpose()).Square().Sum(2).Min(1) }
		return []array{distances(w).Max(), aot.Grad(w, func(w array) array { return distances(w).Sum() })}
	}, ir.Reduce},
}

func TestGroupsAreTiled(t *testing.T) {
	for name, g := range groups {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := testkit.Trace(t, "x:f64[n,d] w:f64[d,5]", g.f)
			if f := p.At(passes.Scheduled); !f.Body.Contains(func(op *ir.Op) bool { return op.Kind == ir.Tile && op.Carries > 0 && op.Contains(ir.Is(g.held)) }) {
				t.Errorf("no tile with sums holds a %s in\n%s", g.held, f)
			}
			p.ShrinkTiles(16)
			for _, s := range [][2]int{{0, 3}, {1, 1}, {16, 9}, {75, 40}} {
				p.Run(testkit.Random(1, s[:]...), testkit.Random(2, s[1], 5))
			}
		})
	}
}

// This test is not parallel, as it changes the number of processors.
func TestRunsOfTilesGiveTheSameBitsOnAnyThreads(t *testing.T) {
	testkit.Long(t)
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	const n, d = 70_001, 9
	x, w := testkit.Random(1, n, d), testkit.Random(2, d, 5)
	for name, g := range groups {
		p := testkit.Trace(t, "x:f32[n,d] w:f32[d,5]", g.f)
		want, err := testkit.Trace(t, "x:f64[n,d] w:f64[d,5]", g.f).Interpret(passes.Expanded, x, w)
		if err != nil {
			t.Fatal(err)
		}
		for i, threads := range []int{1, 2, 7} {
			runtime.GOMAXPROCS(threads)
			got, err := p.Native(i%testkit.Variants(), x, w)
			if err != nil {
				t.Fatal(err)
			}
			for j := range got {
				largest := max(slices.Max(testkit.Floats(want[j])), -slices.Min(testkit.Floats(want[j])))
				if i > 0 && !slices.Equal(got[j].Data, want[j].Data) {
					t.Errorf("%s: %d threads give other bits than one", name, threads)
				} else if err := testkit.CompareWithin(got[j], testkit.Array(ir.F32, want[j]), 1e-4*largest); err != nil {
					t.Errorf("%s: %v", name, err)
				}
			}
			want = got
		}
	}
}

// This test is not parallel either. The weights are too large for tiles to share, so there is one, whose products use the threads.
func TestALoneTileSharesOutItsProducts(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(4))
	p := testkit.Trace(t, "x:f64[n,d] w:f64[d,d]", func(x, w array) array { return x.Dot(w).Mul(0.1).Tanh().Dot(w).Sum(1) })
	if !p.At(passes.Scheduled).Body.Contains(ir.Is(ir.Tile)) {
		t.Errorf("nothing is tiled in\n%s", p.At(passes.Scheduled))
	}
	p.Run(testkit.Random(1, 20, 400), testkit.Random(2, 400, 400))
}

func TestASumThatIsSpreadAgainIsNotSplit(t *testing.T) {
	t.Parallel()
	p := testkit.Trace(t, "x:f64[n] cs:f64[t]", func(x, cs array) (array, array) {
		return aot.Scan(x, cs, func(h, c array) (array, array) {
			return h.Mul(c), h.Sum().BroadcastTo(2, h.Dim(0)).Pad(0, cs.Dim(0), 0).Sum(1)
		})
	})
	p.ShrinkTiles(16)
	p.Run(testkit.Random(1, 40), testkit.Random(2, 3))
}

func TestABranchThatTheSizesRuleOutTakesNoMemory(t *testing.T) {
	t.Parallel()
	const n = 20_000 // reverse mode would need n² elements
	call := testkit.Trace(t, "w:f64[3] x:f64[n]", func(w, x array) array {
		return aot.Jacobian(w, func(w array) array { return x.Mul(w.Sum()).Exp().CumSum(0) })
	}).Fresh(0)
	call.Program.MemoryLimit = 1000 * n
	if _, err := call.Run(t.Context(), nil, []testkit.Value{testkit.Random(1, 3), testkit.Random(2, n)}); err != nil {
		t.Error(err)
	}
}
