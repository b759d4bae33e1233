package sparse

import (
	"slices"

	"github.com/aotc/aotc/frontend/aot"
	"github.com/aotc/aotc/frontend/internal/common"
	"github.com/aotc/aotc/ir"
)

// values returns those of the given entries, for which p is the plan.
func (d derivative) values(row, col aot.Array, p plan) aot.Array {
	if !d.traced.Contains(multipliesByMatrix) {
		return d.carryOut(p)
	}
	// A dense derivative starts from the identity, and the compiler leaves out products with that. It cannot tell that colours amount
	// to the identity, so they would take n times the work. Other functions gain too little to compile this as well.
	all, dense := d.rows.Mul(d.columns), aot.Jacobian
	if d.kind == hessian {
		all, dense = all.Add(d.rows).Div(2), aot.Hessian
	}
	full := row.Graph().Full(aot.I64, all).Eq(row.Dim(0))
	return aot.Cond(full, func() aot.Array { return pick(dense(d.x, d.f), row, col) }, func() aot.Array { return d.carryOut(p) })
}

// smallSide is the most rows or columns of a matrix whose product with the identity takes about as long as copying it.
const smallSide = 16

func multipliesByMatrix(op *ir.Op) bool {
	return op.Kind == ir.Dot && slices.ContainsFunc(op.Args, func(v *ir.Value) bool {
		return !slices.ContainsFunc(v.Shape[v.Rank()-2:], func(n ir.Size) bool { return n.AtMost(ir.Int(smallSide)) })
	})
}

// carryOut takes a plan's products, and reads the entries from them.
func (d derivative) carryOut(p plan) aot.Array {
	fromColumns := func() aot.Array {
		products := d.products(d.times, d.ofColumns(p.colour), p.ofColumns)
		// A run is copied in a fifth of the time that it takes to look up its places.
		return aot.Cond(p.runStart.Eq(noRun),
			func() aot.Array { return pick(products, p.place) },
			func() aot.Array { return pick(products, runFrom(p.runStart, p.place.Dim(0))) })
	}
	fromRows := func() aot.Array {
		return pick(d.products(d.transposedTimes, d.ofRows(p.colour), p.ofRows), p.place.Not())
	}
	switch {
	case d.kind == hessian:
		return fromColumns()
	case d.traced.ReverseOnly():
		return fromRows()
	}
	values := aot.Cond(p.ofColumns.Gt(0).Or(p.ofRows.Eq(0)), fromColumns, func() aot.Array { return p.place.ZerosLike().As(d.dtype) })
	return aot.Cond(p.ofRows.Gt(0), func() aot.Array { return aot.Where(p.place.Lt(0), fromRows(), values) }, func() aot.Array { return values })
}

// products takes a product for each of some colours, and lays them end to end.
// There is at least one, so that a function fails as it should even if it has no entries.
//
// A loop over the colours keeps the arrays of only one, and its vectors are full however few there are. What the products share,
// such as the function's sines, is moved out of the loop. Where that cannot be done, a Vmap shares it instead.
func (d derivative) products(times func(aot.Array) aot.Array, colour, colours aot.Array) aot.Array {
	each := colour.Graph().Iota(aot.I64, common.Computed(aot.Maximum(colours, 1)))
	product := func(c aot.Array) aot.Array { return times(colour.Eq(c)) }
	var products aot.Array
	if d.traced.Contains(gainsFromBatch) {
		products = aot.Vmap(each, product)
	} else {
		_, products = aot.Scan(aot.None{}, each, func(none aot.None, c aot.Array) (aot.None, aot.Array) { return none, product(c) })
	}
	return products.Reshape(products.Dim(0).Mul(products.Dim(1)))
}

// gainsFromBatch reports whether op's derivative is one op with its value, as a loop's is, or reads a matrix that many products could share.
func gainsFromBatch(op *ir.Op) bool {
	return ir.Is(ir.Scan, ir.While, ir.Switch, ir.Sized, ir.Adaptive, ir.Root, ir.Replay, ir.Builtin)(op) || multipliesByMatrix(op)
}

// pick is x.At with no check. An index out of range gives 0.
func pick(x aot.Array, index ...aot.Array) aot.Array {
	g := x.Graph()
	values := common.Tracer.Values(g, slices.Concat([]aot.Array{x}, index))
	return common.Tracer.Arrays(g, []*ir.Value{common.Tracer.Builder(g).Gather(values[0], values[1:]...)})[0]
}
