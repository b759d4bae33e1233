package passes_test

import (
	"math"
	"strings"
	"testing"

	"github.com/aotc/aotc/frontend/aot"
	"github.com/aotc/aotc/internal/test/testkit"
	"github.com/aotc/aotc/passes"
)

type array = aot.Array

func TestTheWorkOfAGradientIsLinear(t *testing.T) {
	loop := func(x, init array, step func(i, c array) array) array { return aot.For(x.Dim(0), init, step) }
	previous := func(i array) array { return aot.Maximum(i.Sub(1), 0) }
	for name, f := range map[string]func(x array) array{
		"reading x[i]": func(x array) array {
			return loop(x, x.Sum(), func(i, c array) array { return c.Mul(0.5).Add(x.At(i).Square()) })
		},
		"reading a function of x in a branch": func(x array) array {
			y := x.Tanh()
			return loop(x, x.Sum(), func(i, c array) array { return aot.Cond(c.Gt(0), func() array { return c.Sub(y.At(i).Abs()) }, c.Neg) })
		},
		"updating x[i]": func(x array) array {
			return loop(x, x, func(i, x array) array { return x.Set(x.At(previous(i)).Mul(x.At(i)).Add(0.5).Tanh(), i) }).Sum()
		},
		"adding to x[i] in a While": func(x array) array {
			return aot.While([2]array{x.Graph().Zeros(aot.I64), x}, func(c [2]array) array { return c[0].Lt(x.Dim(0)) }, func(c [2]array) [2]array {
				return [2]array{c[0].Add(1), c[1].AddAt(c[1].At(previous(c[0])).Tanh().Mul(-0.5), c[0])}
			})[1].Sum()
		},
		"updating x[i] in a branch": func(x array) array {
			return loop(x, x, func(i, x array) array {
				return aot.Cond(x.At(i).Gt(0), func() array { return x.Set(x.At(previous(i)).Mul(x.At(i)), i) }, func() array { return x })
			}).Sum()
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := testkit.Trace(t, "x:f64[n]", func(x array) array { return aot.Grad(x, f) })
			p.Run(testkit.Random(1, 21))
			interpreted := func(n int) float64 {
				if _, err := p.Interpret(passes.Scheduled, testkit.Random(1, n)); err != nil {
					t.Fatal(err)
				}
				return float64(p.Work)
			}
			compiled := func(n int) float64 {
				work, err := p.Within(testkit.Cost{Work: math.MaxInt64}, testkit.Random(1, n))
				if err != nil {
					t.Fatal(err)
				}
				return float64(work)
			}
			ratio := interpreted(1000) / interpreted(100)
			if math.Abs(ratio-10) > 1 {
				t.Fatalf("ten times the size takes the interpreter %.1f times the work", ratio)
			}
			native := compiled(500_000) / compiled(50_000)
			if t.Logf("%.1f times the work interpreted, and %.1f compiled", ratio, native); native > 12 {
				t.Errorf("ten times the size takes compiled code %.1f times the work", native)
			}
		})
	}
}

func TestACheckpointedGradientNeedsLittleMemory(t *testing.T) {
	const width = 16
	step := func(h, x array) array { return h.Mul(0.999).Add(h.Mul(x).Tanh().Mul(0.01)).Add(0.001) }
	for name, loss := range map[string]func(h, xs array, option aot.LoopOption) array{
		"Scan": func(h, xs array, option aot.LoopOption) array {
			_, ys := aot.Scan(h, xs, func(h, x array) (array, array) { return step(h, x), h.Square() }, option)
			return ys.Sum()
		},
		"While": func(h, xs array, option aot.LoopOption) array {
			last := aot.While([3]array{h.Graph().Zeros(aot.I64), h, h}, func(c [3]array) array { return c[0].Lt(xs.Dim(0)) },
				func(c [3]array) [3]array { return [3]array{c[0].Add(1), step(c[1], xs.At(c[0])), c[2].Add(c[1])} }, option)
			return last[2].Sum()
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			gradient := func(option aot.LoopOption) *testkit.Program {
				return testkit.Trace(t, "h:f64[d] xs:f64[n]", func(h, xs array) (array, array) {
					return aot.ValueAndGrad(h, func(h array) array { return loss(h, xs, option) })
				})
			}
			plain, saving := gradient(aot.LoopOption{}), gradient(aot.Checkpoint())
			for _, n := range []int{10_000, 1_000_000} {
				h, xs := testkit.Random(1, width), testkit.Random(2, n)
				want, err := plain.Native(0, h, xs)
				if err != nil {
					t.Fatal(err)
				}
				// The limit is eight carries for each unit of √n. Each size gets a Call of its own.
				limit := int64(8 * 8 * width * math.Sqrt(float64(n)))
				for _, p := range []*testkit.Program{saving, plain} {
					call := p.Fresh(0)
					call.Program.MemoryLimit = limit
					got, err := call.Run(t.Context(), nil, []testkit.Value{h, xs})
					if p == saving && err == nil {
						testkit.Expect(t, got, want[0], want[1])
					} else if p == saving || err == nil || !strings.Contains(err.Error(), "limit") {
						t.Errorf("n = %d, checkpointed %t: got the error %v", n, p == saving, err)
					}
				}
			}
		})
	}
}
