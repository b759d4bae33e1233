package aottest_test

import (
	"fmt"
	"reflect"
	"runtime"
	"strings"
	"sync"
	"testing"

	"github.com/aotc/aotc/frontend/aot"
	"github.com/aotc/aotc/frontend/aottest"
)

// A recorder keeps the failures that it is told of.
type recorder struct {
	testing.TB
	failures string
}

func (r *recorder) Errorf(format string, args ...any) { r.failures += fmt.Sprintf(format, args...) }

func (r *recorder) Fatalf(format string, args ...any) {
	r.Errorf(format, args...)
	runtime.Goexit()
}

func expectFailure(t *testing.T, want string, test func(testing.TB)) {
	t.Helper()
	r := &recorder{TB: t}
	var done sync.WaitGroup
	done.Go(func() { test(r) })
	if done.Wait(); !strings.Contains(r.failures, want) {
		t.Errorf("got the failures %q, want %q", r.failures, want)
	}
}

type params struct{ count, weights aot.Array }

func start(t aot.DType) func(*aot.Graph) params {
	return func(g *aot.Graph) params { return params{g.Const(3), g.Const([][]float64{{0.5, -2, 0}}).As(t)} }
}

func TestEval(t *testing.T) {
	t.Setenv("PATH", "")
	got := aottest.Eval(t, func(g *aot.Graph) params {
		p := start(aot.F32)(g)
		return params{p.count.Add(1), aot.Grad(p.weights, func(w aot.Array) aot.Array { return w.Square().Sum() })}
	})
	if want := []aottest.Value{{Shape: []int{}, Data: []float64{4}}, {Shape: []int{1, 3}, Data: []float64{1, -4, 0}}}; !reflect.DeepEqual(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
	expectFailure(t, "index 5 is out of range", func(t testing.TB) {
		aottest.Eval(t, func(g *aot.Graph) aot.Array { return g.Iota(aot.F64, 2).At(5) })
	})
	expectFailure(t, "aottest_test.go:", func(t testing.TB) {
		aottest.Eval(t, func(g *aot.Graph) aot.Array { return g.Const(1).Exp() })
	})
}

func TestCheckGrad(t *testing.T) {
	loss := func(factor float64) func(params) aot.Array {
		return func(p params) aot.Array {
			return aot.CustomJVP(p.weights, aot.Array.Sin, func(x, _, dx aot.Array) aot.Array { return x.Cos().Mul(dx).Mul(factor) }).Exp().Sum()
		}
	}
	for dtype, wrong := range map[aot.DType]float64{aot.F64: 1.00001, aot.F32: 1.05} {
		aottest.CheckGrad(t, start(dtype), loss(1))
		expectFailure(t, "element 0 of leaf 1", func(t testing.TB) { aottest.CheckGrad(t, start(dtype), loss(wrong)) })
	}
}
