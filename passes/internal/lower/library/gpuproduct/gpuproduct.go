// Package gpuproduct multiplies matrices on a GPU, from the host or within one warp's task.
package gpuproduct

import (
	"github.com/aotc/aotc/passes/internal/lower/code"
)

// A Product is out[m,n] = x[m,k] y[k,n], for each of some items. Any size may be 0, and the matrices may have any strides.
// No result may be an element of an operand, or another result.
type Product struct {
	items   code.Num
	item    func(i code.Num) (out, x, y code.Matrix)
	m, k, n code.Num

	adds     bool // the terms go on top of what out holds
	negative bool // they are subtracted
	lower    bool // no result above the diagonal is wanted
}

// Of returns one product of matrices.
func Of(out, x, y code.Matrix, m, k, n code.Num) Product {
	return OfBatch(m.Writer().Int(1), func(code.Num) (_, _, _ code.Matrix) { return out, x, y }, m, k, n)
}

// OfBatch returns a product for each of some items. The function that gives an item's matrices
// is called several times, on the host and in kernels, and should only work out addresses.
func OfBatch(items code.Num, item func(i code.Num) (out, x, y code.Matrix), m, k, n code.Num) Product {
	return Product{items: items, item: item, m: m, k: k, n: n}
}

// Lower returns p with only the results on and below the diagonal. The rest of out is neither read nor written.
func (p Product) Lower() Product {
	p.lower = true
	return p
}

// Store sets out to the product.
func (p Product) Store() { p.onWarps() }

// Add adds the product to out.
func (p Product) Add() {
	p.adds = true
	p.Store()
}

// Subtract takes the product from out.
func (p Product) Subtract() {
	p.negative = true
	p.Add()
}

// onWarps gives each lane a result.
func (p Product) onWarps() {
	w := p.m.Writer()
	results := p.m.Mul(p.n)
	strips := results.CeilOver(w.Warp)
	w.Launch(p.items.Mul(strips), func(task code.Num) {
		at := code.Digits(task, p.items, strips)
		out, x, y := p.item(at[0])
		result := at[1].Times(w.Warp).Add(w.Lane())
		i, j, inside := result.Div(p.n), result.Rem(p.n), result.Lt(results)
		if p.lower {
			inside = inside.And(j.Le(i))
		}
		sum := w.Var(out.Start.Like(0).Splat(w.Warp))
		w.For(w.Int(0), p.k, func(k code.Num) {
			sum.AddProduct(x.T().Row(k).Gather(i.Mul(x.Down), inside), y.Row(k).Gather(j.Mul(y.Across), inside))
		})
		offsets, total := i.Mul(out.Down).Add(j.Mul(out.Across)), sum.Get()
		if p.negative {
			total = total.Neg()
		}
		if p.adds {
			total = out.Start.Gather(offsets, inside).Add(total)
		}
		out.Start.Scatter(offsets, total, inside)
	})
}
