package frontend_test

import (
	"math"
	"strings"
	"testing"

	"github.com/aotc/aotc/frontend/aot"
	"github.com/aotc/aotc/frontend/linalg"
	"github.com/aotc/aotc/internal/test/testkit"
	"github.com/aotc/aotc/passes"
)

const certainSignature = "x:f64[n] a:f64[3,m]"

func last(x array) array { return x.At(-1) }

func TestAnIndexThatIsCertainToFailIsABuildError(t *testing.T) {
	constant := func(x array, v any) array { return x.Graph().Const(v) }
	long := make([]int32, 1000)
	long[500] = 3
	for _, c := range []struct {
		want string
		f    func(x, a array) array
	}{
		{"At: index -1 is out of range for axis 0, of size n\n\tindices do not count back from the end: the last is x.Dim(0).Sub(1)", func(x, _ array) array { return x.At(-1) }},
		{"write x.Dim(1).Sub(2)", func(_, a array) array { return a.At(0, -2) }},
		{"index 3 is out of range for axis 0, of size 3\n\tindices count from 0, so the last is x.Dim(0).Sub(1)", func(_, a array) array { return a.At(3) }},
		{"index n is out of range for axis 0, of size n", func(x, _ array) array { return x.At(x.Dim(0)) }},
		{"index n+1 is", func(x, _ array) array { return x.At(x.Dim(0).Add(1)) }},
		{"index -9223372036854775808 is", func(x, _ array) array { return x.At(int64(math.MinInt64)) }},
		{"index 9223372036854775807 is", func(_, a array) array { return a.At(int64(math.MaxInt64)) }},
		{"there is nothing to choose from", func(x, _ array) array { return x.Slice(0, 0, 0).At(0) }},
		{"Set: index -1", func(x, _ array) array { return x.Set(0, -1) }},
		{"AddAt: index -1", func(x, _ array) array { return x.AddAt(1, -1) }},
		{"MaxAt: index 5", func(_, a array) array { return a.MaxAt(1, 5) }},
		{"MinAt: index 5", func(_, a array) array { return a.MinAt(1, int32(5)) }},
		{"aot.Where(i.Lt(0), i.Add(x.Dim(0)), i)", func(x, _ array) array { return x.At(constant(x, []int32{0, -1})) }},
		{"index 3 is", func(x, a array) array { return a.At(constant(x, long)) }},
		{"index 3 is", func(x, a array) array { return a.At(x.Graph().Iota(aot.I32, 4)) }},
		{"index -1 is", func(x, a array) array { return a.At(x.Graph().Iota(aot.I64, 3).Sub(1)) }},
		{"index n is", func(x, _ array) array { return x.At(x.Graph().Iota(aot.I64, x.Dim(0).Add(1))) }},
		{"index -2 is", func(x, _ array) array { return x.At(aot.Stack(0, x.ArgMax(0), constant(x, 2).Neg())) }},
		{"TakeAlong: index -1 is out of range for axis 1", func(x, a array) array { return a.TakeAlong(1, constant(x, [][]int{{-1}})) }},
		{"OneHot: the class 3 is out of range for 3 classes\n\tindices count from 0, so the last is 2", func(x, _ array) array { return constant(x, []int{1, 3}).OneHot(aot.F64, 3) }},
		{"Switch has no case 2; it has 2", func(x, _ array) array { return aot.Switch(constant(x, 2), x.Neg, x.Exp) }},
		{"in last, given to Grad at", func(x, _ array) array { return aot.Grad(x, last) }},
		{"in last, given to Call at", func(x, _ array) array { return aot.Call(x, last) }},
		{"in last, given to Vmap at", func(_, a array) array { return aot.Vmap(a, last) }},
		{"in last, given to CustomJVP at", func(x, _ array) array { return aot.CustomJVP(x, last, func(_, y, _ array) array { return y }) }},
	} {
		_, err := testkit.TryTrace(certainSignature, c.f)
		expectBuildError(t, err, "certain_test.go:", c.want)
	}
}

func TestAnIndexThatMayNotBeReachedIsAWarning(t *testing.T) {
	sum := func(x array) array { return x.Sum() }
	for name, f := range map[string]func(x, a array) array{
		"Cond": func(x, _ array) array {
			return aot.Cond(x.Sum().Gt(0), func() array { return last(x).Add(last(x)) }, func() array { return x.Sum() })
		},
		"For": func(x, _ array) array { return aot.For(x.Dim(0), x, func(_, x array) array { return x.Add(last(x)) }) },
		"While": func(x, _ array) array {
			return aot.While(x, func(x array) array { return x.IsNaN().Any() }, func(x array) array { return x.Add(last(x)) })
		},
		"Grad in a Scan": func(x, _ array) array {
			y, _ := aot.Scan(x, x, func(x, _ array) (array, aot.None) { return aot.Grad(x, last), aot.None{} })
			return y
		},
		"Vmap":     func(_, a array) array { return aot.Vmap(a.Transpose(), last) },
		"Jacobian": func(x, _ array) array { return aot.Jacobian(x, func(x array) array { return x.Mul(last(x)) }) },
		"a rule":   func(x, _ array) array { return aot.CustomJVP(x, sum, func(_, _, dx array) array { return last(dx) }) },
	} {
		p := testkit.Trace(t, certainSignature, f)
		if len(p.Warnings) != 1 || !strings.Contains(p.Warnings[0].AsWarning(), ": warning: At: index -1 is out of range") {
			t.Errorf("%s: got the warnings %v, want one", name, p.Warnings)
		}
		if _, err := p.Interpret(passes.Scheduled, vector{}, matrix{{}, {}, {}}); err != nil {
			t.Errorf("%s: a call that does not reach the index fails: %v", name, err)
		}
	}
}

func TestAnIndexThatMayPassIsLeftToTheCall(t *testing.T) {
	p := testkit.Trace(t, certainSignature, func(x, a array) []array {
		g := x.Graph()
		places, minusOne := g.Iota(aot.I64, x.Dim(0)), g.Const(-1)
		return []array{
			x.At(5), x.At(x.Dim(0).Sub(1)), x.At(a.Dim(1)), a.At(2), a.At(x.Dim(0)),
			x.At(places.Sub(1)), x.At(places.Add(1)), x.At(g.Full(aot.I64, -1, x.Dim(0))), x.At(g.Zeros(aot.I64, 0).Sub(1)),
			a.TakeAlong(0, minusOne.Reshape(1, 1)),
			x.At(minusOne.Add(x.Dim(0))), x.At(minusOne.Abs()), x.At(aot.Concat(0, g.Const([]int{0}), places.Sub(1))),
			a.At(g.Const([]int{0, 2}).Add(g.Const([]int{2, 0}))), a.At(g.Const(1 << 32).As(aot.I32)), a.At(g.Const(uint32(math.MaxUint32)).Add(1)),
			linalg.Det(g.Zeros(aot.F64, 0, 0)),
		}
	})
	if len(p.Warnings) > 0 {
		t.Errorf("got the warnings %v", p.Warnings)
	}
}
