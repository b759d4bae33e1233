package sparse

import (
	"fmt"

	"github.com/aotc/aotc/frontend/aot"
	"github.com/aotc/aotc/frontend/internal/common"
)

// format is the version of the layout of a Pattern's Plan. Users store those, so each layout must be read for good.
const format = 1

// A Plan has a header with these fields, then the plan's colours, and then its places.
const (
	formatField = iota
	checksumField
	kindField
	rowsField
	columnsField
	columnColoursField
	rowColoursField
	runStartField
	headerLength
)

func (d derivative) pack(row, col aot.Array, p plan) Pattern {
	number := func(n aot.Operand) aot.Array { return row.Graph().Full(aot.I64, n) }
	rest := aot.Concat(0, aot.Stack(0, number(int(d.kind)), number(d.rows), number(d.columns), p.ofColumns, p.ofRows, p.runStart), p.colour)
	return Pattern{row, col, aot.Concat(0, aot.Stack(0, number(format), checksum(rest, row, col, p.place)), rest, p.place)}
}

// unpack returns p's plan, and fails the call unless that is one for d.
func (d derivative) unpack(p Pattern) plan {
	d.needTypes(p)
	g, t := d.x.Graph(), common.Tracer
	coloursEnd := d.columns.Add(headerLength)
	if d.kind == jacobian {
		coloursEnd = coloursEnd.Add(d.rows)
	}
	end := coloursEnd.Add(p.Row.Dim(0))
	t.Require(g, t.Size(end), t.Size(p.Plan.Dim(0)), fmt.Sprintf("the pattern is empty, or is not what %sPattern gives for these sizes: it", d.kind))
	field := func(i int) aot.Array { return pick(p.Plan, g.Full(aot.I64, i)) }
	place := p.Plan.Slice(0, coloursEnd, end)
	check := func(ok aot.Array, message string, values ...aot.Array) {
		t.Check(g, t.Builder(g), t.Values(g, []aot.Array{ok})[0], "sparse.Pattern."+d.kind.String()+": "+message, t.Values(g, values)...)
	}
	check(field(formatField).Eq(format), "the Plan has the unknown format {0}: it is damaged, or from a later version of aotc", field(formatField))
	check(field(kindField).Eq(int(d.kind)), fmt.Sprintf("the pattern is not from %sPattern", d.kind))
	rows, columns := g.Full(aot.I64, d.rows), g.Full(aot.I64, d.columns)
	check(field(rowsField).Eq(rows).And(field(columnsField).Eq(columns)),
		"the pattern is of a {0} by {1} matrix, and this one is {2} by {3}", field(rowsField), field(columnsField), rows, columns)
	check(field(checksumField).Eq(checksum(p.Plan.Slice(0, kindField, coloursEnd), p.Row, p.Col, place)),
		"the pattern's Row, Col or Plan has been changed since it was found")
	if d.kind == jacobian && d.traced.ReverseOnly() {
		check(field(columnColoursField).Eq(0), "the pattern was found for a function that has forward mode, and this one has a CustomVJP")
	}
	return plan{p.Plan.Slice(0, headerLength, coloursEnd), field(columnColoursField), field(rowColoursField), place, field(runStartField)}
}

func (d derivative) needTypes(p Pattern) {
	for _, v := range []aot.Array{p.Row, p.Col, p.Plan} {
		if !common.IsSet(v) || v.DType() != aot.I64 || v.Rank() != 1 || p.Row.Dim(0) != p.Col.Dim(0) {
			common.Refuse(fmt.Sprintf("get it from sparse.%sPattern, or take it as a parameter of the export", d.kind),
				"sparse.Pattern.%s: needs vectors of i64, the first two of one size, not Row %s, Col %s and Plan %s", d.kind, p.Row, p.Col, p.Plan)
		}
	}
}

// checksum adds up a pattern's numbers, with a weight for each place. The weights are odd, so a change
// in any one number shows, though the sum wraps. It takes at most about a third of the time, which is for a diagonal matrix.
func checksum(rest, row, col, place aot.Array) aot.Array {
	weighted := func(v aot.Array) aot.Array { return v.Mul(v.Graph().Iota(aot.I64, v.Dim(0)).Mul(2).Add(1)).Sum() }
	sum := weighted(rest).Add(weighted(place.Add(row.Mul(1<<20 + 1)).Add(col.Mul(1<<40 + 1))))
	return sum.Shr(16).Add(sum.And(1<<16 - 1)) // which a float64 holds, as many readers of JSON need
}
