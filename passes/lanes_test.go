package passes_test

import (
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/aotc/aotc/frontend/aot"
	"github.com/aotc/aotc/frontend/opt"
	"github.com/aotc/aotc/internal/test/testkit"
	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/ir/loop"
	"github.com/aotc/aotc/passes"
)

// inLanes fails unless every step of a divergent Vmap shares a vector with others.
func inLanes(t *testing.T, p *testkit.Program) *testkit.Program {
	t.Helper()
	steps := slices.DeleteFunc(lowered(t, p).Kernels, func(k loop.Kernel) bool { return !strings.HasPrefix(k.What, "a step") })
	sequential := slices.ContainsFunc(p.At(passes.Scheduled).Body.Ops, func(op *ir.Op) bool { return op.Kind == ir.Scan && op.Carries > 0 })
	if sequential || len(steps) == 0 || slices.ContainsFunc(steps, func(k loop.Kernel) bool { return k.Lanes == 1 }) {
		t.Errorf("got the kernels %v for\n%s", steps, p.At(passes.Scheduled))
	}
	return p
}

func TestDivergentLoopsShareAVector(t *testing.T) {
	for name, f := range map[string]func(x, shared array) array{
		"a While with branches": func(x, shared array) array {
			return aot.While(x, func(x array) array { return x.Square().Sum().Lt(9) }, func(x array) array {
				return aot.Cond(x.At(0).Gt(x.At(1)), func() array { return x.Mul(shared.Abs().Add(1.1)) }, func() array { return x.Mul(1.3).Add(x.Sign()) })
			})
		},
		"nested counts from data": func(x, shared array) array {
			return aot.For(x.At(0).Mul(6).As(aot.I64), x, func(i, x array) array {
				return aot.For(i.Add(x.At(1).Mul(2).As(aot.I64)), x, func(j, x array) array { return x.Mul(shared).Add(j.As(aot.F64)).Sin() })
			})
		},
		"an array indexed by each lane": func(x, shared array) array {
			return aot.For(x.At(0).Abs().Mul(9).As(aot.I64), x.Pad(0, 2, 3), func(i, table array) array {
				at := table.Sum().Abs().Mul(100).As(aot.I64).Rem(7)
				return table.Set(table.At(at).Add(shared.At(i.Rem(2))).Tanh(), i.Rem(7))
			})
		},
		"a Switch": func(x, shared array) array {
			return aot.Switch(x.At(0).Add(1).Mul(1.5).As(aot.I32), x.Exp, func() array { return shared }, func() array { return x.Mul(1e30).Sin().Rem(shared) }).Mul(x)
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := inLanes(t, testkit.Trace(t, "in[0]:f64[n,2] in[1]:f64[2]", func(in [2]array) (_, _ array, _ [2]array) {
				return aot.ValueAndGradAux(in, func(in [2]array) (array, array) {
					ys := aot.Vmap(in[0], func(x array) array { return f(x, in[1]) })
					return ys.Square().Sum(), ys
				})
			}))
			for _, n := range []int{0, 1, 8, 29} {
				p.Run(testkit.Random(1, n, 2), testkit.Random(2, 2))
			}
		})
	}
}

func TestALaneThatIsMaskedOutCannotFailOrHang(t *testing.T) {
	p := inLanes(t, testkit.Trace(t, "xs:f64[n] table:f64[3]", func(xs, table array) array {
		return aot.Vmap(xs, func(x array) array {
			return aot.Cond(x.Gt(0), func() array {
				return aot.While(x, func(x array) array { return x.Lt(2) }, func(x array) array { return x.Mul(2) }).Add(table.At(x.As(aot.I64)))
			}, x.Neg)
		})
	}))
	table := []int{10, 20, 30}
	testkit.Expect(t, p.Run([]float64{0, 0.25, -7, 1.5, 2}, table), []float64{0, 12, 7, 23, 32})
	if _, err := p.Try([]float64{-9, 1, 5, 4}, table); err == nil || !strings.Contains(err.Error(), "index 5 is out of range") {
		t.Errorf("got the error %v", err)
	}
}

func TestMappedSolversGiveWhatEachWouldAlone(t *testing.T) {
	t.Parallel()
	fit := func(start array) opt.Result[array] {
		return opt.LBFGS(start, opt.Settings{}, func(v array) array {
			return aot.Sub(1, v.At(0)).Square().Add(v.At(1).Sub(v.At(0).Square()).Square().Mul(100))
		})
	}
	const n = 21
	starts := testkit.Random(1, n, 2)
	together, err := inLanes(t, testkit.Trace(t, "starts:f64[n,2]", func(starts array) opt.Result[array] { return aot.Vmap(starts, fit) })).Native(0, starts)
	if err != nil {
		t.Fatal(err)
	}
	one := testkit.Trace(t, "start:f64[2]", fit)
	for i := range n {
		alone, err := one.Native(0, testkit.Floats(starts)[2*i:2*i+2])
		if err != nil {
			t.Fatal(err)
		}
		x, iters := testkit.Floats(together[0])[2*i:2*i+2], together[2].Data[i]
		if !slices.Equal(x, testkit.Floats(alone[0])) || iters != alone[2].Data[0] || math.Abs(x[0]-1) > 1e-6 {
			t.Errorf("start %d reaches %v in %d steps, and alone %v in %d", i, x, iters, testkit.Floats(alone[0]), alone[2].Data[0])
		}
	}
}

func TestSparseRowsTakeLanesOnlyIfTheyHaveWork(t *testing.T) {
	for lanes, term := range map[int]func(array) array{1: array.Square, 8: array.Exp} {
		p := testkit.Trace(t, "counts:i64[m] col:i64[e] x:f64[n]", func(counts, col, x array) array {
			return aot.Vmap(counts, func(count array) array {
				return aot.For(count, x.Graph().Const(0.0), func(k, sum array) array { return sum.Add(term(x.At(col.At(k)))) })
			})
		})
		if kernels := lowered(t, p).Kernels; len(kernels) != 1 || kernels[0].Lanes != lanes {
			t.Errorf("got the kernels %v, want one of %d lanes", kernels, lanes)
		}
		p.Run([]int{2, 0, 3}, []int{1, 0, 1}, []float64{0.5, -2})
	}
}
