package native_test

import (
	"context"
	"errors"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/aotc/aotc/frontend/aot"
	"github.com/aotc/aotc/internal/test/testkit"
	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/ir/export"
	"github.com/aotc/aotc/runtime/native"
)

func shapesOf(results []testkit.Value) [][]int {
	return ir.Map(results, func(v testkit.Value) []int { return v.Shape })
}

func expectResultTypes(t *testing.T, p *testkit.Program, want string) {
	t.Helper()
	types := ir.Map(export.Leaves(p.Results...), func(leaf export.Tree) string { return leaf.Type.String() })
	if got := strings.Join(types, " "); got != want {
		t.Errorf("the results are %s, want %s", got, want)
	}
}

func TestResultsOfComputedSizes(t *testing.T) {
	type found struct {
		Places aot.Array
		Parts  []aot.Array
	}
	p := testkit.Trace(t, "x:f32[n,k] y:f64[n]", func(x, y aot.Array) (total aot.Array, f found, same, again, count, outer, cube aot.Array) {
		i, j := y.Gt(0).Nonzero(), y.Lt(0).Nonzero()
		kept := y.At(i)
		f = found{i, []aot.Array{x.At(i), aot.Concat(0, kept, kept.Neg(), y), kept.Gt(2)}}
		outer = kept.Unsqueeze(1).Mul(y.At(j))
		return kept.Sum(), f, y, i, y.ZerosLike().AddAt(kept, i), outer, outer.As(aot.I32).Unsqueeze(0)
	})
	p.Cases = []ir.Case{{"n": 4, "k": 2}}
	expectResultTypes(t, p, "f64 i64[k2] f32[k2,k] f64[2*k2+n] bool[k2] f64[n] i64[k2] f64[n] f64[k2,k3] i32[1,k2,k3]")

	y := []float64{3, 0, -1, 2}
	testkit.Expect(t, p.Run([][]float64{{1, 2}, {3, 4}, {5, 6}, {7, 8}}, y),
		5, []int{0, 3}, [][]float64{{1, 2}, {7, 8}}, []float64{3, 2, -3, -2, 3, 0, -1, 2}, []bool{true, false},
		y, []int{0, 3}, []float64{3, 0, 0, 2}, [][]float64{{-3}, {-2}}, [][][]int{{{-3}, {-2}}})

	got := shapesOf(p.Run(testkit.Random(1, 3, 5), []float64{0, -1, -2}))
	if want := [][]int{{}, {0}, {0, 5}, {3}, {0}, {3}, {0}, {3}, {0, 2}, {1, 0, 2}}; !slices.EqualFunc(got, want, slices.Equal) {
		t.Errorf("with nothing found, the shapes are %v, want %v", got, want)
	}
	for _, n := range []int{70, 0, 33} {
		p.Run(testkit.Random(1, n, 3), testkit.Random(2, n))
	}
}

func TestAComputedResultThatNeedsACheck(t *testing.T) {
	p := testkit.Trace(t, "x:i64[n]", func(x aot.Array) (gaps, last aot.Array) {
		i := x.Nonzero()
		k := i.Dim(0)
		return i.Slice(0, 1, k).Sub(i.Slice(0, 0, k.Sub(1))), x.At(i.Max())
	})
	p.Archs = nil
	for range 2 {
		testkit.Expect(t, p.Run([]int{0, 4, 0, 0, 5, 6}), []int{3, 1}, 6)
		if _, err := p.Try([]int{0, 0}); err == nil || strings.Contains(err.Error(), "$") {
			t.Errorf("with nothing found, got the error %v", err)
		}
	}
}

func askDouble(x aot.Array) aot.Array { return aot.Callback("Double", aot.StopGradient(x), x) }

func serveDouble(_ int, in, out []testkit.Value) error {
	for i, x := range testkit.Floats(in[0]) {
		out[0].Data[i] = ir.F64.FromFloat(2 * x)
	}
	return nil
}

func TestCallbacksOfComputedSizes(t *testing.T) {
	// One callback is used with two sizes, of which one changes in a loop and is replayed by its derivative.
	p := testkit.Trace(t, "x:f64[n]", func(x aot.Array) (grad, doubled aot.Array) {
		grad = aot.Grad(x, func(x aot.Array) aot.Array {
			return aot.For(3, x.Sum().ZerosLike(), func(i, sum aot.Array) aot.Array {
				above := x.At(x.Gt(i.As(aot.F64)).Nonzero())
				return sum.Add(above.Mul(askDouble(above)).Sum())
			})
		})
		return grad, askDouble(x.At(x.Nonzero()))
	})
	p.Archs = nil
	p.Host = serveDouble
	testkit.Expect(t, p.Run([]float64{2, 0, 1, -1}), []float64{8, 0, 2, 0}, []float64{4, 2, -2})
}

func TestComputedResultsOfEachKindOfStep(t *testing.T) {
	testkit.Long(t)
	positive := func(x aot.Array) aot.Array { return x.At(x.Gt(0).Nonzero()) }
	for name, f := range map[string]func(x aot.Array) []aot.Array{
		"constant sizes": func(x aot.Array) []aot.Array {
			return []aot.Array{x.Graph().Const([]int64{1, 0, 2}).Nonzero(), x.Slice(0, 0, 3).Nonzero(), x.Slice(0, 0, 0).Nonzero()}
		},
		"updates in place": func(x aot.Array) []aot.Array {
			y := aot.For(3, positive(x), func(_, y aot.Array) aot.Array { return y.Sin().Add(y.Sum()) })
			return []aot.Array{y, y.Set(1, 0), y}
		},
		"unrolled axes": func(x aot.Array) []aot.Array {
			y := positive(x)
			return []aot.Array{aot.Stack(1, y, y.Neg(), y.Sin()), aot.Stack(0, y, y), y.ZerosLike()}
		},
		"a callback in a Vmap under a derivative": func(x aot.Array) []aot.Array {
			return []aot.Array{aot.Grad(positive(x), func(x aot.Array) aot.Array {
				return aot.Vmap(x, func(least aot.Array) aot.Array {
					y := positive(x.Sub(least))
					return askDouble(y).Mul(y).Sum()
				}).Sum()
			})}
		},
	} {
		t.Run(name, func(t *testing.T) {
			p := testkit.Trace(t, "x:f64[n]", f)
			p.Archs, p.Host = nil, serveDouble
			p.ShrinkTiles(4)
			p.Run(testkit.Random(1, 40))
			p.Run(testkit.Random(1, 6))
		})
	}
}

// A selector calls a program as generated code does. It gives the elements that are not 0, and a table of their products.
type selector struct {
	program *native.Program
	call    native.Call
	kept    []float64
	table   []float64
}

// newSelector returns one whose call fails, once it has found the elements, if their sum is negative.
func newSelector(t *testing.T) *selector {
	p := testkit.Trace(t, "x:f64[n]", func(x aot.Array) (kept, table aot.Array) {
		kept = x.At(x.Nonzero())
		aot.Assert(kept.Sum().Ge(0), "the sum is negative")
		return kept, kept.Unsqueeze(1).Mul(kept).Unsqueeze(0)
	})
	s := &selector{program: p.Fresh(0).Program}
	s.program.MemoryLimit = scratchLimit
	return s
}

func (s *selector) run(ctx context.Context, x []float64) error {
	state := s.call.Begin(s.program)
	native.PutVector(state, x)
	if err := state.Run(ctx, nil); err != nil {
		return err
	}
	s.kept, s.table = native.Vector[float64](state), native.Dense[float64](state).Data
	return nil
}

// counting returns n elements, of which the first k are 1, 2, 3 and so on, and the rest 0.
func counting(n, k int) []float64 {
	x := make([]float64, n)
	for i := range k {
		x[i] = float64(i + 1)
	}
	return x
}

func (s *selector) expect(t *testing.T, err error, k int) {
	t.Helper()
	if err != nil || !slices.Equal(s.kept, counting(k, k)) || len(s.table) != k*k || k > 0 && s.table[k*k-1] != math.Pow(float64(k), 2) {
		t.Fatalf("got %v, a table of %d and the error %v; want %d elements", s.kept, len(s.table), err, k)
	}
}

func TestACallWithComputedResults(t *testing.T) {
	s, ctx := newSelector(t), t.Context()
	t.Run("allocates nothing once it has had its largest sizes", func(t *testing.T) {
		inputs := [][]float64{counting(200, 3), counting(200, 100), counting(5, 0), counting(100, 99), counting(200, 100)}
		next := 0
		// The first run, which is not counted, has the largest.
		allocations := testing.AllocsPerRun(1, func() {
			for _, x := range inputs[len(inputs)-1-next:] {
				if err := s.run(ctx, x); err != nil {
					t.Fatal(err)
				}
			}
			next = len(inputs) - 1
		})
		if s.expect(t, nil, 100); allocations != 0 {
			t.Errorf("it made %v allocations", allocations)
		}
	})
	t.Run("takes its own results", func(t *testing.T) {
		s.expect(t, s.run(ctx, counting(9, 7)), 7)
		older := s.kept
		s.expect(t, s.run(ctx, s.kept), 7)
		s.expect(t, s.run(ctx, older[:5]), 5)
	})
	t.Run("keeps its results through failures", func(t *testing.T) {
		s.expect(t, s.run(ctx, counting(9, 4)), 4)
		cancelled, cancel := context.WithCancel(ctx)
		cancel()
		for _, err := range []error{s.run(ctx, []float64{-7, -8}), s.run(cancelled, []float64{7, 8})} {
			if err == nil {
				t.Error("a call did not fail")
			}
		}
		// This gives the first result, and has no room for the second.
		if err := s.run(ctx, slices.Repeat([]float64{7}, 400)); !errors.Is(err, native.ErrMemoryLimit) {
			t.Errorf("a call beyond the limit gave %v", err)
		}
		s.expect(t, nil, 4)
		s.expect(t, s.run(ctx, counting(400, 200)), 200)
	})
	t.Run("leaves the plain form's results to their holder", func(t *testing.T) {
		var all []*selector
		for range 4 { // together they are beyond the limit
			once := &selector{program: s.program}
			once.call.Borrow(s.program)
			once.expect(t, once.run(ctx, counting(400, 300+len(all))), 300+len(all))
			once.call.Return()
			all = append(all, once)
		}
		all[0].expect(t, nil, 300)
	})
}

// Each size has a frame of scratch memory. As the outer ones shrink, the inner ones move to earlier blocks.
func TestNestedSizesThatShrinkAllocateNothing(t *testing.T) {
	program := testkit.Trace(t, "x:f64[n]", func(x aot.Array) aot.Array {
		kept := x.At(x.Nonzero())
		long := kept.At(kept.Gt(0).Nonzero()).Pad(0, 0, x.Dim(0).Mul(40))
		return aot.For(2, long, func(_, y aot.Array) aot.Array { return y.Add(y.Max()) })
	}).Fresh(0).Program
	var call native.Call
	inputs := [][]float64{counting(1000, 1000)}
	smaller := [][]float64{counting(1000, 500), counting(1000, 10), counting(500, 500), counting(100, 100), inputs[0]}
	allocations := testing.AllocsPerRun(1, func() { // the first run is not counted
		for _, x := range inputs {
			state := call.Begin(program)
			native.PutVector(state, x)
			if err := state.Run(context.Background(), nil); err != nil {
				t.Fatal(err)
			}
		}
		inputs = smaller
	})
	if allocations != 0 {
		t.Errorf("it made %v allocations", allocations)
	}
}
