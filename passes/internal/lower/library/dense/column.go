package dense

import (
	"slices"

	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/passes/internal/lower/code"
	"github.com/aotc/aotc/passes/internal/tuning"
)

// column solves a x = b for one right side, with no scaling. It reports whether some may be needed, as
// an element of b, x or the diagonal is extreme. There is nothing to fill a vector, so several equations run side by side in scalars.
func (t Triangle) column(a, b, x code.Matrix, n code.Num) (again code.Num) {
	w, top := n.Writer(), n.Like(0)
	t.substituteColumn(a, b, x, n)
	if t.Unit {
		return w.Bool(false)
	}
	zeros := w.Var(x.Start.Like(0))
	w.For(top, n, func(i code.Num) { zeros.AddProduct(x.At(i, top), x.Start.Like(0)) }).Short()
	scale, _ := Headroom(largest(n, b, func(i code.Num) code.Num { return b.At(i, top) }), 1)
	return zeros.Get().IsNaN().Or(scale.Ne(scale.Like(1))).Or(hasExtremeDiagonal(a, n))
}

func (t Triangle) substituteColumn(a, b, x code.Matrix, n code.Num) {
	w := n.Writer()
	t.asLower(n, &a, &b, &x)
	a, b, x = a.Loose().T().Loose().T(), b.Loose(), x.Loose()
	w.Serial("triangular solve of a column", &a, &b, &x, &n).For(code.Choice(t.Unit)).Body(func() {
		top := w.Int(0)
		w.Steps(top, n, tuning.EquationsAtOnce, func(first code.Num) {
			// If there are fewer rows left than it could take, it does the last one again in vain.
			rows := ir.Map(ir.Range(0, tuning.EquationsAtOnce), func(i int) code.Num { return first.Plus(i).Min(n.Plus(-1)) })
			rests := ir.Map(rows, func(i code.Num) code.Var { return w.Var(b.At(i, top)) })
			w.For(top, first, func(k code.Num) {
				for i, rest := range rests {
					rest.Set(rest.Get().LessProduct(a.At(rows[i], k), x.At(k, top)))
				}
			})
			var values []code.Num
			for i, rest := range rests {
				value := rest.Get()
				for k, known := range values {
					value = value.LessProduct(a.At(rows[i], rows[k]), known)
				}
				if !t.Unit {
					value = value.Div(a.At(rows[i], rows[i]))
				}
				values = append(values, value)
			}
			for i, value := range slices.Backward(values) { // so the true last row is written last
				x.Set(rows[i], top, value)
			}
		})
	})
}
