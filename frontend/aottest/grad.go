package aottest

import (
	"math"
	"slices"
	"testing"

	"github.com/aotc/aotc/frontend/aot"
	"github.com/aotc/aotc/frontend/internal/common"
)

// CheckGrad fails the test where the gradient of f differs from central differences,
// at the tree that at builds. It evaluates f four times for each float in the tree,
// so keep that small, and away from f's kinks. It is far sharper in F64 than in F32.
// It explains a NaN in the gradient as [CheckNaNs] does.
func CheckGrad[X any](t testing.TB, at func(g *aot.Graph) X, f func(X) aot.Array) {
	t.Helper()
	type comparison struct{ grad, estimate, allowed aot.Array }
	var places []int // of the float leaves among all
	values := Eval(t, func(g *aot.Graph) (all []comparison) {
		x := at(g)
		value, grad := aot.ValueAndGrad(x, f)
		for k, leaf := range common.Leaves(x) {
			if leaf.DType() != aot.F32 && leaf.DType() != aot.F64 {
				continue
			}
			eps := max(common.Epsilon(leaf), common.Epsilon(value))
			estimate, allowed := differences(leaf, eps, func(moved aot.Array) aot.Array { return f(replaced(x, k, moved)) })
			places, all = append(places, k), append(all, comparison{common.Leaves(grad)[k], estimate, allowed})
		}
		return all
	})
	if len(places) == 0 {
		t.Fatalf("CheckGrad: there are no floats to differentiate by")
	}
	explained := false
	for k, place := range places {
		grad, estimate, allowed := values[3*k].Data, values[3*k+1].Data, values[3*k+2].Data
		for i := range grad {
			if miss := math.Abs(grad[i] - estimate[i]); math.IsNaN(miss) || math.IsInf(miss, 0) || miss > allowed[i] {
				why := ""
				if math.IsNaN(grad[i]) && !explained {
					if err := findNaN(func(g *aot.Graph) X { return aot.Grad(at(g), f) }); err != nil {
						why, explained = "\n"+err.Error(), true
					}
				}
				t.Errorf("CheckGrad: element %d of leaf %d has the derivative %g, but finite differences give %g%s", i, place, grad[i], estimate[i], why)
			}
		}
	}
}

// replaced returns x with another leaf k.
func replaced[X any](x X, k int, leaf aot.Array) X {
	all := slices.Replace(common.Leaves(x), k, k+1, leaf)
	return aot.MapTree(func(...aot.Array) (next aot.Array) {
		next, all = all[0], all[1:]
		return next
	}, x)
}

// differences estimates the derivative of f by each element of x from steps of two
// lengths, and returns how far from that a right derivative may be.
func differences(x aot.Array, eps float64, f func(aot.Array) aot.Array) (estimate, allowed aot.Array) {
	g, flat := x.Graph(), x.Reshape(-1)
	both := aot.Vmap(g.Iota(aot.I64, flat.Dim(0)), func(i aot.Array) [2]aot.Array {
		here := flat.At(i)
		h := aot.Maximum(here.Abs(), 0.01).Mul(math.Cbrt(eps) * 4)
		points := g.Const([]float64{-1, -0.5, 0.5, 1}).As(x.DType()).Mul(h).Add(here)
		values := aot.Vmap(points, func(point aot.Array) aot.Array { return f(flat.Set(point, i).Reshape(x.Shape()...)).As(aot.F64) })
		slope := func(a, b int) aot.Array {
			return values.At(b).Sub(values.At(a)).Div(points.At(b).Sub(points.At(a)).As(aot.F64))
		}
		wide, narrow := slope(0, 3), slope(1, 2)
		rounding := values.Abs().Max().Mul(16 * eps).Div(h.As(aot.F64))
		return [2]aot.Array{narrow.Add(narrow.Sub(wide).Div(3)), narrow.Sub(wide).Abs().Add(rounding).Add(narrow.Abs().Mul(math.Sqrt(eps) * 8))}
	})
	return both[0], both[1]
}
