package frontend_test

import (
	"math"
	"testing"

	"github.com/aotc/aotc/internal/test/testkit"
	"github.com/aotc/aotc/ir"
)

// The norm of (3, 4) times a power of two is exact, from the least subnormal to the largest float.
func TestNormOverTheWholeRange(t *testing.T) {
	t.Parallel()
	for dtype, exponents := range map[ir.DType][]int{ir.F32: ir.Range(-149, 126), ir.F64: ir.Range(-1074, 1022)} {
		p := testkit.Trace(t, "x:"+dtype.String()+"[n,k]", func(x array) array { return x.Norm(1) })
		norms := p.Run(ir.Map(exponents, func(e int) vector { return vector{math.Ldexp(3, e), math.Ldexp(4, e)} }))
		for i, got := range testkit.Floats(norms[0]) {
			if want := math.Ldexp(5, exponents[i]); got != want {
				t.Errorf("%s: got %g, want %g", dtype, got, want)
				break
			}
		}
	}
}
