package adaptive

import (
	"slices"

	"github.com/aotc/aotc/frontend/aot"
	"github.com/aotc/aotc/frontend/internal/common"
	"github.com/aotc/aotc/ir"
)

// A table is a parameter that each call only looks up, as it might a control by the time. Its cotangent
// is then a short list of places and values, so a step need not cost as much as the whole table.

// maxDense is the most elements of a parameter that are quicker taken whole than listed.
const maxDense = 64

// lookups returns the Gathers that read a parameter, or nil if it is not a table.
func (f Func) lookups(param *ir.Value) (reads []*ir.Op) {
	if n, static := param.Shape.Elements().Static(); static && n <= maxDense || slices.Contains(f.region.Results, param) {
		return nil
	}
	for _, op := range f.ops {
		if !slices.Contains(op.Args, param) {
			continue
		}
		if op.Kind != ir.Gather || len(reads) > 0 && len(op.Args) != len(reads[0].Args) {
			return nil
		}
		reads = append(reads, op)
	}
	return reads
}

// IsTable reports whether parameter i is a table.
func (f Func) IsTable(i int) bool { return f.lookups(f.params[i]) != nil }

// places returns how many places a Gather reads.
func places(read *ir.Op) ir.Size { return read.Args[1].Shape.Elements() }

// Handles returns what to differentiate [Func.CallWith] by. The handle of a table is zeros, with
// a row for each place that a call reads. That of any other parameter is the parameter.
func (f Func) Handles(params []aot.Array) []aot.Array {
	b, handles := common.Tracer.Builder(f.g), common.Tracer.Values(f.g, params)
	for i, param := range f.params {
		reads := f.lookups(param)
		if reads == nil {
			continue
		}
		var rows ir.Size
		for _, read := range reads {
			rows = rows.Add(places(read))
		}
		row := ir.Type{DType: param.DType, Shape: param.Shape[len(reads[0].Args)-1:]}
		handles[i] = b.Zeros(row.Stacked(rows))
	}
	return common.Tracer.Arrays(f.g, handles)
}

// CallWith is Call that adds a table's handle to what it reads, and takes any other handle for its parameter.
// It also returns the places read in each table, as a vector for each axis that is indexed.
func (f Func) CallWith(params, handles []aot.Array, args ...aot.Array) (results []aot.Array, at [][]aot.Array) {
	b, added := common.Tracer.Builder(f.g), ir.Env{}
	params, tables := slices.Clone(params), ir.Map(f.params, f.lookups)
	for i, reads := range tables {
		if reads == nil {
			params[i] = handles[i]
		}
		var start ir.Size
		for _, read := range reads {
			rows := b.Slice(common.Tracer.Values(f.g, handles)[i], 0, start, places(read))
			added[read.Results[0]], start = b.Reshape(rows, read.Results[0].Shape), start.Add(places(read))
		}
	}
	env := f.run(params, args, added)
	at = make([][]aot.Array, len(tables))
	for i, reads := range tables {
		for axis := 1; reads != nil && axis < len(reads[0].Args); axis++ {
			indices := ir.Map(reads, func(read *ir.Op) *ir.Value { return b.Reshape(env[read.Args[axis]], ir.Shape{places(read)}) })
			at[i] = append(at[i], common.Tracer.Arrays(f.g, []*ir.Value{b.Concat(0, indices...)})...)
		}
	}
	return common.Tracer.Arrays(f.g, env.Get(f.region.Results)), at
}
