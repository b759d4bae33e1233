package gpuspectral

import (
	"slices"

	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/passes/internal/lower/code"
)

// A tileRows is one warp's rows of a square tile of some item. It holds a vector for each.
type tileRows struct {
	team
	item code.Num
}

func (r tileRows) count() int { return tileSide / r.warps }

// top returns the first of them.
func (r tileRows) top() code.Cell {
	return code.Cell{Item: r.item, Row: r.warp.Times(r.count()), Column: r.Lane(), Inside: r.Bool(true)}
}

// A strided is where those rows are: the first at some offsets from a pointer, and each of the others a step further.
type strided struct {
	rows                         int
	start, offsets, step, inside code.Num
}

// in returns the rows of a stack, from a cell down.
func (r tileRows) in(s code.Stack, top code.Cell) strided {
	return strided{r.count(), s.Start, s.Offset(top), s.Down, top.Inside}
}

// of returns the rows of a grid.
func (r tileRows) of(s grid) strided {
	top := r.top()
	return strided{r.count(), s.start, s.offset(top.Row, top.Column), s.down, top.Inside}
}

// ofTranspose returns those of its transpose.
func (r tileRows) ofTranspose(s grid) strided {
	top := r.top()
	return strided{r.count(), s.start, s.offset(top.Column, top.Row), r.Int(1), top.Inside}
}

func (s strided) row(k int) code.Num { return s.offsets.Add(s.step.Times(k)) }

func (s strided) load() []code.Num {
	return ir.Map(ir.Range(0, s.rows), func(k int) code.Num { return s.start.Gather(s.row(k), s.inside) })
}

func (s strided) store(rows []code.Num) {
	for k, x := range rows {
		s.start.Scatter(s.row(k), x, s.inside)
	}
}

func addRows(x, y []code.Num) []code.Num {
	return ir.Map(ir.Range(0, len(x)), func(k int) code.Num { return x[k].Add(y[k]) })
}

func (r tileRows) zeros(t ir.DType) []code.Num {
	return slices.Repeat([]code.Num{r.Float(t, 0).Splat(r.Warp)}, r.count())
}

// takeTile returns shared memory for one. Its rows are aligned for wide loads, and start in different banks.
func (r tileRows) takeTile(t ir.DType) grid {
	pitch := tileSide + code.RunLength(t)
	return r.grid(t, tileSide*pitch, r.Int(pitch))
}

// product returns the warp's rows of xᵀy.
func (r tileRows) product(x, y grid) []code.Num {
	const depth = 8 // steps whose loads are in flight at once
	sums, run, top := ir.Map(r.zeros(x.dtype()), r.Var), code.RunLength(x.dtype()), r.top().Row.Splat(r.Warp)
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
	return code.GetAll(sums)
}
