package passes_test

import (
	"strings"
	"testing"

	"github.com/aotc/aotc/frontend/aot"
	"github.com/aotc/aotc/internal/test/testkit"
	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/passes"
)

func TestALoopOfOneStepIsItsBody(t *testing.T) {
	t.Parallel()
	p := testkit.Trace(t, "x:f64[n] rows:f64[1,n] at:i64", func(x, rows, at array) (array, array, array) {
		_, ys, grad := aot.ValueAndGradAux(x, func(x array) (array, array) {
			last, ys := aot.Scan(x, rows, func(c, row array) (array, array) {
				c = aot.For(1, c, func(i, c array) array { return c.Mul(row).Add(c.At(at.Add(i))) })
				return c, c.Neg()
			}, aot.Reversed())
			return last.Sum(), ys
		})
		return ys, grad, aot.For(0, x, func(_, c array) array { return c.Neg() })
	})
	loops := 0
	p.At(passes.Simplified).Body.Walk(func(op *ir.Op) {
		if op.Kind.IsLoop() && !op.Sizes[0].Is(0) {
			loops++
		}
	})
	if loops > 0 {
		t.Errorf("%d loops are left", loops)
	}
	testkit.Expect(t, p.Run([]int{1, 2}, [][]int{{3, 4}}, 1), [][]int{{-5, -10}}, []int{3, 6}, []int{1, 2})
	if _, err := p.Try([]int{1, 2}, [][]int{{3, 4}}, 2); err == nil || !strings.Contains(err.Error(), "out of range") {
		t.Errorf("an index out of range gave the error %v", err)
	}
}

func TestAnEmptyPartIsNotJoined(t *testing.T) {
	t.Parallel()
	p := testkit.Trace(t, "x:f64[n] none:f64[0]", func(x, none array) array { return aot.Concat(0, none, x.Neg(), none).Mul(x) })
	if p.At(passes.Simplified).Body.Contains(ir.Is(ir.Concat)) {
		t.Error("the Concat is left, and keeps two loops apart")
	}
	testkit.Expect(t, p.Run([]int{1, 2}, []int{}), []int{-1, -4})
}
