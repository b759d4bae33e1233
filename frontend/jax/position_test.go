package jax_test

import (
	"testing"

	"github.com/aotc/aotc/frontend/aot"
	"github.com/aotc/aotc/internal/test/testkit"
	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/passes"
)

// products counts those in a program that are of values, and of derivatives.
func products(t *testing.T, p *testkit.Program) (values, derivatives int) {
	t.Helper()
	must(passes.AsWritten(p.Func)).Body.Walk(func(op *ir.Op) {
		switch {
		case op.Kind != ir.Dot:
		case op.Pos.Func() == "":
			t.Errorf("the product at %s is in no Python function", op.Pos)
		case op.Pos.Derivative:
			derivatives++
		default:
			values++
		}
	})
	return values, derivatives
}

// The file's VJP computes the first layer again, and each layer has two products in its derivative.
func TestAPullbackRepeatsValuesAsValues(t *testing.T) {
	r, mlp := readRecording("everyday", "", "mlp"), imported(t, "mlp")
	p := testkit.Trace(t, signature("x", r.f.In, "x"), func(x arrays) arrays {
		return aot.Grad(x, func(x arrays) aot.Array { return mlp(x...)[0].Sum() })
	})
	if values, derivatives := products(t, p); values != 1 || derivatives != 4 {
		t.Errorf("got %d products of values and %d of derivatives, want 1 and 4", values, derivatives)
	}
}

// The gradient is by the weights, so the first layer has one product in its derivative.
func TestAGradientThatJAXTookIsADerivative(t *testing.T) {
	r := readRecording("everyday", "", "mlp_grad")
	if values, derivatives := products(t, testkit.Trace(t, signature("x", r.f.In, "x"), applied(t, "mlp_grad"))); values != 2 || derivatives != 3 {
		t.Errorf("got %d products of values and %d of derivatives, want 2 and 3", values, derivatives)
	}
}
