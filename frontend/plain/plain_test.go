package plain_test

import (
	"math"
	"strings"
	"testing"

	"github.com/aotc/aotc/frontend/aot"
	"github.com/aotc/aotc/frontend/aottest"
	"github.com/aotc/aotc/frontend/opt"
	"github.com/aotc/aotc/frontend/plain"
	"github.com/aotc/aotc/internal/test/testkit"
	"github.com/aotc/aotc/passes"
)

func rootOf(a float64) float64 {
	x, _ := newton(a)
	return x
}

func TestMapBroadcasts(t *testing.T) {
	t.Parallel()
	p := testkit.Trace(t, "s:f64[n,1] k:f64[m] one:f64[1,1,1]", func(s, k, one aot.Array) []aot.Array {
		return []aot.Array{plain.Map(d1, s, k, 0.05, one, k.Dim(0)), plain.Map(rootOf, k), plain.Map(piecewise, s.Sub(k)), plain.Map(celsius.kelvin, k.Sum())}
	})
	testkit.Expect(t, p.Run([][]float64{{9}, {16}}, floats{4, 9, 25}, [][][]float64{{{0.2}}}),
		[][][]float64{{
			{d1(9, 4, 0.05, 0.2, 3), d1(9, 9, 0.05, 0.2, 3), d1(9, 25, 0.05, 0.2, 3)},
			{d1(16, 4, 0.05, 0.2, 3), d1(16, 9, 0.05, 0.2, 3), d1(16, 25, 0.05, 0.2, 3)},
		}},
		floats{2, 3, 5}, [][]float64{{5, 0, math.Exp(-16)}, {math.Log(12), math.Log(7), math.Exp(-9)}}, 311.15)
	if got := p.Run([][]float64{{9}}, floats{}, [][][]float64{{{0.2}}}); len(got[0].Data) != 0 {
		t.Errorf("got %v for no strikes", got[0])
	}
}

// tiny starts with the code of the function that is inlined in it, which must not be taken for it.
func tiny(x float64) float64 { return twice(x) + 1 }

func twice(x float64) float64 { return x + x }

func TestTheFunctionItselfIsFound(t *testing.T) {
	t.Parallel()
	const offset = 10
	got := aottest.Eval(t, func(g *aot.Graph) []aot.Array {
		x := g.Const(3.0)
		return []aot.Array{
			plain.Map(tiny, x),
			plain.Map(func(x float64) float64 { return twice(x) + offset }, x),
			plain.Map(func(x float64) float64 {
				return twice(twice(x))
			}, x),
			plain.Map(square[float32], x.As(aot.F32)),
			plain.Map(square[celsius], x),
		}
	})
	for i, want := range []float64{7, 16, 12, 13.5, 13.5} {
		if got[i].Data[0] != want {
			t.Errorf("function %d gave %v, want %v", i, got[i], want)
		}
	}
}

func TestArgumentsAreNeverChanged(t *testing.T) {
	t.Parallel()
	p := testkit.Trace(t, "x:f64[n]", func(x aot.Array) []aot.Array { return append(plain.Call(inPlace, x, x), x) })
	testkit.Expect(t, p.Run(floats{1, -1}), floats{9, 9}, floats{math.E - 1, -1}, floats{1, -1})
}

func rosenbrock(x []float64) (sum float64) {
	for i := range len(x) - 1 {
		a, b := x[i+1]-x[i]*x[i], 1-x[i]
		sum += 100*a*a + b*b
	}
	return sum
}

func TestLikeAnyOtherPart(t *testing.T) {
	t.Parallel()
	loss := func(x aot.Array) aot.Array { return plain.Call(rosenbrock, x)[0] }
	p := testkit.Trace(t, "x:f64[b,n] a:f64", func(x, a aot.Array) []aot.Array {
		root := func(a aot.Array) aot.Array { return plain.Map(rootOf, a) }
		slope := func(a aot.Array) aot.Array { _, da := aot.JVP(a, a.OnesLike(), root); return da }
		return []aot.Array{aot.Vmap(x, loss), aot.Hessian(x.At(0), loss), aot.Grad(a, slope), opt.LBFGS(x.At(1), opt.Settings{}, loss).X.Mul(1e3).Round()}
	})
	testkit.Expect(t, p.Run([][]float64{{1, 1}, {-1, 2}}, 4.0), floats{0, 104}, [][]float64{{802, -400}, {-400, 200}}, -1.0/32, floats{1000, 1000})
}

func untakenRoot(x float64) float64 {
	y := math.Sqrt(x)
	if x < 0 {
		y = -x
	}
	return y
}

func TestWhatIsOverwrittenHasNoDerivative(t *testing.T) {
	t.Parallel()
	agree(t, try(untakenRoot, args{-2.0}, args{2.0}))
}

func raggedResult(n int) [][]float64 { return [][]float64{make([]float64, 2), make([]float64, n)} }

func nilIfNegative(x []float64) []float64 {
	if x[0] < 0 {
		return nil
	}
	return x
}

func TestFailuresThatGoDoesNotHave(t *testing.T) {
	t.Parallel()
	for want, f := range map[string]func(g *aot.Graph) []aot.Array{
		"returns rows of different lengths": func(g *aot.Graph) []aot.Array { return plain.Call(raggedResult, g.Zeros(aot.F64, 3).Dim(0)) },
		"returns a slice of length 0":       func(g *aot.Graph) []aot.Array { return plain.Call(nilIfNegative, g.Const(floats{-1})) },
		"does not fit in uint8":             func(g *aot.Graph) []aot.Array { return plain.Call(narrow, 1, g.Const(uint32(256)), 1) },
	} {
		if _, err := aottest.Run(f); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func longSum(x float64, n int) (sum float64) {
	for i := range n {
		for y := x * float64(i%3); y < 0.4; y += 0.3 {
			sum += y
		}
	}
	return sum
}

func manyScratches(x []float64, n int) (sum float64) {
	for i := range n {
		sum += recurrence(fill(smoothed(x), float64(i)))[len(x)-1]
	}
	return sum
}

// Steps that run together must not keep an array for each.
func TestIndependentStepsTakeLittleMemory(t *testing.T) {
	t.Parallel()
	limit := testkit.Cost{Work: 1 << 40, Memory: 4 << 20}
	for _, c := range []struct {
		f    any
		args args
	}{
		{longSum, args{0.5, 4 << 20}},
		{manyScratches, args{testkit.Random(1, 2000), 2000}},
		{withScratch, args{testkit.Random(1, 2000), 2000}},
		{gridSearch, args{5.0, 4 << 20}},
		{squaresHistogram, args{0.5, 4 << 20}},
		{greatestLog, args{1e9, 4 << 20}},
		{convolution, args{testkit.Random(1, 2000)}},
		{pairs, args{testkit.Random(1, 2000), testkit.Random(2, 2000)}},
		{farthestPair, args{testkit.Random(1, 4000)}},
		{nearest, args{testkit.Random(1, 8000), testkit.Random(2, 4000), 4}},
	} {
		for _, body := range []func([]aot.Operand) []aot.Array{func(args []aot.Operand) []aot.Array { return plain.Call(c.f, args...) }, try(c.f).gradient} {
			p := traced(t, c.f, true, body)
			if _, err := p.Within(limit, c.args...); err != nil {
				t.Errorf("%s: %v\n%s", nameOf(c.f), err, p.At(passes.Scheduled))
			}
		}
	}
}

func logDet(x []float64, n int) (sum float64) {
	a := make([]float64, n*n)
	copy(a, x)
	for i := range n {
		a[i*n+i] += float64(n)
		for j := 0; j <= i; j++ {
			s := a[i*n+j]
			for k := range j {
				s -= a[i*n+k] * a[j*n+k]
			}
			if i == j {
				a[i*n+j], sum = math.Sqrt(s), sum+math.Log(s)
			} else {
				a[i*n+j] = s / a[j*n+j]
			}
		}
	}
	return sum
}

// The inner loop reads parts of all lengths from the array that the outer ones write. Its gradient must not keep that array for each step.
func TestAFactorisationsGradientIsCubic(t *testing.T) {
	c := try(logDet, args{testkit.Floats(testkit.Random(1, 25)), 5}).compile()
	agree(t, c)
	p := traced(t, logDet, true, c.gradient)
	work := func(n int) float64 {
		work, err := p.Within(testkit.Cost{Work: 1 << 40, Memory: 1 << 30}, testkit.Random(1, n*n), n)
		if err != nil {
			t.Fatal(err)
		}
		return float64(work)
	}
	if growth := work(160) / work(80); growth > 10 {
		t.Errorf("twice the side takes %.1f times the work, want at most 8", growth)
	}
}
