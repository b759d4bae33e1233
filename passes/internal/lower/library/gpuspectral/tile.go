package gpuspectral

import (
	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/passes/internal/lower/code"
)

// A tileRows is one warp's rows of a square tile of some item. It holds a vector for each.
type tileRows struct {
	team
	item code.Num
}

func (r tileRows) count() int { return tileSide / r.warps }

func (r tileRows) cell(k int) cell {
	return cell{r.item, r.warp.Times(r.count()).Plus(k), r.Lane(), r.Bool(true)}
}

func (r tileRows) read(element func(c cell) code.Num) []code.Num {
	return ir.Map(ir.Range(0, r.count()), func(k int) code.Num { return element(r.cell(k)) })
}

func (r tileRows) write(rows []code.Num, set func(c cell, x code.Num)) {
	for k, x := range rows {
		set(r.cell(k), x)
	}
}

func (r tileRows) zeros(t ir.DType) []code.Num {
	return r.read(func(cell) code.Num { return r.Float(t, 0).Splat(r.Warp) })
}

// takeTile returns shared memory for one. Its rows are aligned for wide loads, and start in different banks.
func (r tileRows) takeTile(t ir.DType) sheet {
	pitch := tileSide + code.RunLength(t)
	return r.sheet(t, tileSide*pitch, r.Int(pitch))
}

func (s sheet) put(c cell, x code.Num) { s.set(c.i, c.j, x, c.inside) }

func (s sheet) setTransposed(c cell, x code.Num) { s.set(c.j, c.i, x, c.inside) }

// product returns the warp's rows of xᵀy.
func (r tileRows) product(x, y sheet) []code.Num {
	const depth = 8 // steps whose loads are in flight at once
	sums, run, top := ir.Map(r.zeros(x.dtype()), r.Var), code.RunLength(x.dtype()), r.cell(0).i.Splat(r.Warp)
	r.Steps(r.Int(0), r.Int(tileSide), depth, func(first code.Num) {
		for k := range depth {
			row := y.below(first).start.Move(y.down.Times(k)).Load(r.Warp)
			for i := 0; i < len(sums); i += run {
				for d, factor := range x.below(first).start.Move(x.down.Times(k).Plus(i)).GatherRun(top, run) {
					sums[i+d].AddProduct(factor, row)
				}
			}
		}
	})
	return ir.Map(sums, code.Var.Get)
}
