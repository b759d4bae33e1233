package sparse

import (
	"github.com/aotc/aotc/frontend/aot"
	"github.com/aotc/aotc/frontend/internal/colouring"
	"github.com/aotc/aotc/frontend/internal/common"
	"github.com/aotc/aotc/frontend/plain"
	"github.com/aotc/aotc/ir"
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
}

// plan colours the given entries.
func (d derivative) plan(row, col aot.Array) plan {
	var found []aot.Array
	rowVertex := row.Add(d.columns)
	switch {
	case d.kind == hessian:
		found, rowVertex = plain.Call(colouring.Symmetric, d.columns, row, col), row
	case d.reverseOnly:
		found = plain.Call(colouring.General, d.columns, d.rows, row, col, int(colouring.ByRows))
	default:
		found = plain.Call(colouring.General, d.columns, d.rows, row, col, int(colouring.ByColumns+colouring.ByRows))
	}
	colour, rank := found[0], found[1]
	count := func(colour aot.Array) aot.Array { return aot.Maximum(colour.Max(), colouring.None).Add(1) }
	inColumns := pick(colour, col).Mul(d.rows).Add(row)
	inRows := pick(colour, rowVertex).Mul(d.columns).Add(col)
	if d.kind == jacobian {
		inRows = inRows.Not()
	}
	return plan{
		colour: colour, ofColumns: count(d.ofColumns(colour)), ofRows: count(d.ofRows(colour)),
		place: aot.Where(pick(rank, col).Le(pick(rank, rowVertex)), inColumns, inRows),
	}
}

// ofColumns and ofRows return the two parts of a plan's colours.
func (d derivative) ofColumns(colour aot.Array) aot.Array { return colour.Slice(0, 0, d.columns) }

func (d derivative) ofRows(colour aot.Array) aot.Array {
	return colour.Slice(0, d.columns, colour.Dim(0))
}

// values carries out a plan.
func (d derivative) values(p plan) aot.Array {
	fromColumns := func() aot.Array { return readProducts(d.times, d.ofColumns(p.colour), p.ofColumns, p.place) }
	fromRows := func() aot.Array { return readProducts(d.transposedTimes, d.ofRows(p.colour), p.ofRows, p.place.Not()) }
	switch {
	case d.kind == hessian:
		return fromColumns()
	case d.reverseOnly:
		return fromRows()
	}
	values := aot.Cond(p.ofColumns.Gt(0).Or(p.ofRows.Eq(0)), fromColumns, func() aot.Array { return p.place.ZerosLike().As(d.dtype) })
	return aot.Cond(p.ofRows.Gt(0), func() aot.Array { return aot.Where(p.place.Lt(0), fromRows(), values) }, func() aot.Array { return values })
}

// readProducts takes a product for each of some colours, and returns their elements at the given places. All are taken together, so what
// they share is computed once. There is at least one, so that a function fails as it should even if it has no entries.
func readProducts(times func(aot.Array) aot.Array, colour, colours, place aot.Array) aot.Array {
	each := colour.Graph().Iota(aot.I64, common.Computed(aot.Maximum(colours, 1)))
	products := aot.Vmap(each, func(c aot.Array) aot.Array { return times(colour.Eq(c)) })
	return pick(products.Reshape(products.Dim(0).Mul(products.Dim(1))), place)
}

// pick is x.At(i) with no check. An index out of range gives 0.
func pick(x, i aot.Array) aot.Array {
	g := x.Graph()
	values := common.Tracer.Values(g, []aot.Array{x, i})
	return common.Tracer.Arrays(g, []*ir.Value{common.Tracer.Builder(g).Gather(values[0], values[1])})[0]
}
