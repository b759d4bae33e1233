package sparse

import (
	"github.com/aotc/aotc/frontend/aot"
	"github.com/aotc/aotc/frontend/internal/colouring"
	"github.com/aotc/aotc/frontend/internal/stock"
)

// A plan says which products with a derivative to take, and where each entry is in them. There is one for each colour of the
// columns, with the vector that is 1 where they have that colour. A Jacobian's transpose likewise has one for each colour of the rows.
type plan struct {
	// colour has that of each column, and then of each row of a Jacobian.
	colour aot.Array
	// The numbers of colours.
	ofColumns, ofRows aot.Array
	// place has each entry's index in the columns' products, laid end to end. For the rows', it has -1 minus the index.
	place aot.Array
	// runStart is the first place if they are consecutive ones in the columns' products, as a diagonal's are. Otherwise it is noRun.
	runStart aot.Array
}

const noRun = -1

// plan colours the given entries.
func (d derivative) plan(row, col aot.Array) plan {
	g, vertices, rowVertex, sides := row.Graph(), d.columns.Add(d.rows), row.Add(d.columns), colouring.ByColumns+colouring.ByRows
	switch {
	case d.kind == hessian:
		vertices, rowVertex, sides = d.columns, row, colouring.ByColumns
	case d.traced.ReverseOnly():
		sides = colouring.ByRows
	}
	// With these as arrays, all derivatives share the code.
	found := stock.Call(colouring.Find, stock.Size(g, vertices), g.Full(aot.I64, d.columns), row, col, g.Full(aot.I64, int(sides)))
	colour, rank := found[0].Slice(0, 0, vertices), found[1]
	count := func(colour aot.Array) aot.Array { return aot.Maximum(colour.Max(), colouring.None).Add(1) }
	inColumns := pick(colour, col).Mul(d.rows).Add(row)
	inRows := pick(colour, rowVertex).Mul(d.columns).Add(col)
	if d.kind == jacobian {
		inRows = inRows.Not()
	}
	place := aot.Where(pick(rank, col).Le(pick(rank, rowVertex)), inColumns, inRows)
	return plan{colour: colour, ofColumns: count(d.ofColumns(colour)), ofRows: count(d.ofRows(colour)), place: place, runStart: runStart(place)}
}

func runStart(place aot.Array) aot.Array {
	first := pick(place, place.Graph().Zeros(aot.I64))
	return aot.Where(first.Ge(0).And(place.Eq(runFrom(first, place.Dim(0))).All()), first, noRun)
}

func runFrom(first aot.Array, n aot.Dim) aot.Array { return first.Graph().Iota(aot.I64, n).Add(first) }

// ofColumns and ofRows return the two parts of a plan's colours.
func (d derivative) ofColumns(colour aot.Array) aot.Array { return colour.Slice(0, 0, d.columns) }

func (d derivative) ofRows(colour aot.Array) aot.Array {
	return colour.Slice(0, d.columns, colour.Dim(0))
}
