package gpudense

import (
	"slices"

	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/passes/internal/lower/code"
	"github.com/aotc/aotc/passes/internal/tuning"
)

const (
	sheetSide  = tuning.SheetSide
	sheetWarps = sheetSide * sheetSide >> code.WarpBits
	bands      = leaf / sheetSide
)

// A sheet is one matrix, of at most a leaf's size, in the registers of a square block of threads. It is cut
// into bands each way, and a thread has a cell where each two cross. A step of an algorithm shares one row or column,
// waits at a barrier, and takes a product from every cell. That is several times as quick as a team's sum of products.
type sheet struct {
	crew
	n             code.Num
	rows, columns []line       // this thread's, one in each band
	cells         [][]code.Var // by those
}

// A line is a row or a column. One that is past the edge repeats the last.
type line struct{ index, inside code.Num }

// sheet returns one of zeros.
func (c crew) sheet(t ir.DType, n code.Num) sheet {
	lines := func(first code.Num) []line {
		return ir.Map(ir.Range(0, bands), func(band int) line {
			i := first.Plus(band * sheetSide)
			return line{i.Min(n.Plus(-1)), i.Lt(n)}
		})
	}
	thread := c.Thread(c.warp)
	s := sheet{crew: c, n: n, rows: lines(thread.As(ir.U32).Over(sheetSide).As(ir.I64)), columns: lines(thread.And(c.Int(sheetSide - 1)))}
	for range bands {
		s.cells = append(s.cells, c.ZeroVars(t, bands))
	}
	return s
}

// transposed shares its cells with s.
func (s sheet) transposed() sheet {
	s.rows, s.columns = s.columns, s.rows
	s.cells = ir.Map(ir.Range(0, bands), func(band int) []code.Var {
		return ir.Map(s.cells, func(row []code.Var) code.Var { return row[band] })
	})
	return s
}

// A cell is one of a thread's elements.
type cell struct {
	code.Var
	i, j, inside code.Num
}

func (s sheet) cell(rowBand, columnBand int) cell {
	row, column := s.rows[rowBand], s.columns[columnBand]
	return cell{s.cells[rowBand][columnBand], row.index, column.index, row.inside.And(column.inside)}
}

// eachLower visits the cells of the bands that have some of the lower triangle, from one on.
func (s sheet) eachLower(first int, body func(c cell, rowBand, columnBand int)) {
	for rowBand := first; rowBand < bands; rowBand++ {
		for columnBand := first; columnBand <= rowBand; columnBand++ {
			body(s.cell(rowBand, columnBand), rowBand, columnBand)
		}
	}
}

// writeLower sets a lower triangle in shared memory from the cells, between barriers.
func (s sheet) writeLower(to grid, value func(c cell) code.Num) {
	s.Barrier()
	s.eachLower(0, func(c cell, _, _ int) { to.set(c.i, c.j, value(c), c.inside.And(c.j.Le(c.i))) })
	s.Barrier()
}

// steps runs body for each row's number in turn. Each band has a loop of its own, since registers cannot be indexed.
func (s sheet) steps(backward bool, body func(band int, j code.Num)) {
	order, loop := ir.Range(0, bands), s.For
	if backward {
		slices.Reverse(order)
		loop = s.Down
	}
	for _, band := range order {
		loop(s.Int(band*sheetSide), s.n.Min(s.Int((band+1)*sheetSide)), func(j code.Num) { body(band, j) }).Short()
	}
}

// is reports whether l is line j, and not a repeat of it.
func (l line) is(j code.Num) code.Num { return l.inside.And(l.index.Eq(j)) }

// multiply sets the lower triangle to that of a product, given an element of each operand.
func (s sheet) multiply(x, y func(i, j code.Num) code.Num) {
	s.eachLower(0, func(c cell, _, _ int) { c.Set(c.Get().Like(0)) })
	s.For(s.Int(0), s.n, func(k code.Num) {
		left := ir.Map(s.rows, func(row line) code.Num { return x(row.index, k) })
		right := ir.Map(s.columns, func(column line) code.Num { return y(k, column.index) })
		s.eachLower(0, func(c cell, row, column int) { c.AddProduct(left[row], right[column]) })
	}).Short()
}

// substitute replaces the sheet by the solution of a triangular system with a diagonal of ones, of which it is the right side.
// The coefficients are asked for with a mask. Shared has two rows, so that one can be written while the other is still read.
func (s sheet) substitute(upper bool, shared grid, coefficient func(i, j, wanted code.Num) code.Num) {
	s.Barrier()
	s.steps(upper, func(band int, j code.Num) {
		turn := j.And(s.Int(1))
		for columnBand, column := range s.columns {
			shared.set(turn, column.index, s.cells[band][columnBand].Get(), column.inside.And(s.rows[band].is(j)))
		}
		s.Barrier()
		known, later := ir.Map(s.columns, func(column line) code.Num { return shared.at(turn, column.index) }), ir.Range(band, bands)
		if upper {
			later = ir.Range(0, band+1)
		}
		for _, rowBand := range later {
			i := s.rows[rowBand].index
			waits := i.Gt(j)
			if upper {
				waits = i.Lt(j)
			}
			factor := coefficient(i, j, waits)
			for columnBand, c := range s.cells[rowBand] {
				rest := c.Get().LessProduct(factor, known[columnBand])
				if rowBand == band { // a row that is done must not have 0 times an infinity
					rest = waits.Choose(rest, c.Get())
				}
				c.Set(rest)
			}
		}
	})
}

// eachOfDiagonal gives each element of a diagonal in shared memory to a thread, between barriers.
func (c crew) eachOfDiagonal(m grid, n code.Num, body func(i, x, mine code.Num)) {
	c.Barrier()
	c.eachWarpful(n, func(i code.Num) { body(i, m.atOrZero(i, i, i.Lt(n)), i.Lt(n)) })
	c.Barrier()
}
