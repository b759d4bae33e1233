package interp_test

import (
	"runtime"
	"testing"

	"github.com/aotc/aotc/frontend/aot"
	"github.com/aotc/aotc/internal/test/testkit"
	"github.com/aotc/aotc/passes"
)

type array = aot.Array

// Each program updates an array that is owned, while another value still has the old elements.
func TestAnUpdateLeavesOtherValuesAlone(t *testing.T) {
	for name, keep := range map[string]func(x array) array{
		"itself":  func(x array) array { return x },
		"reshape": func(x array) array { return x.Reshape(1, -1) },
		"branch":  func(x array) array { return aot.Cond(x.At(0).Gt(0), func() array { return x }, x.Neg) },
		"capture": func(x array) array { return aot.For(x.Dim(0), x.Neg(), func(_, _ array) array { return x }) },
		"row": func(x array) array {
			last, _ := aot.Scan(x.Neg(), x.Reshape(1, -1), func(_, row array) (array, aot.None) { return row, aot.None{} })
			return last
		},
		"updated in each step": func(x array) array {
			return aot.For(x.Dim(0), x.Neg(), func(_, _ array) array { return x.AddAt(1, 1) }).AddAt(-1, 1)
		},
	} {
		t.Run(name, func(t *testing.T) {
			p := testkit.Trace(t, "x:f64[n]", func(x array) (given, old, updated array) {
				own := x.Set(7, 0)
				old = keep(own)
				return x, old.Reshape(-1), own.Set(9, 1)
			})
			got, err := p.Interpret(passes.Expanded, []float64{1, 2})
			if err != nil {
				t.Fatal(err)
			}
			testkit.Expect(t, got, []float64{1, 2}, []float64{7, 2}, []float64{7, 9})
		})
	}
}

func TestUpdatesInALoopDoNotCopy(t *testing.T) {
	p := testkit.Trace(t, "x:f64[n]", func(x array) array {
		return aot.For(x.Dim(0), x, func(i, x array) array {
			sum := aot.For(i.Rem(3), x.At(i), func(j, sum array) array { return sum.Add(x.At(j)) })
			return aot.Cond(sum.Gt(0), func() array { return x.Set(sum, i) }, func() array { return x.AddAt(1, i) })
		})
	})
	const n = 4000
	var before, after runtime.MemStats
	p.At(passes.Expanded)
	runtime.ReadMemStats(&before)
	if _, err := p.Interpret(passes.Expanded, testkit.Random(1, n)); err != nil {
		t.Fatal(err)
	}
	runtime.ReadMemStats(&after)
	if each := (after.TotalAlloc - before.TotalAlloc) / n; each > 8*n/2 {
		t.Errorf("each step allocates %d bytes, and the array has %d", each, 8*n)
	}
}
