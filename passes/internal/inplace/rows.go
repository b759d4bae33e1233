package inplace

import (
	"slices"

	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/passes/internal/axes"
	"github.com/aotc/aotc/passes/internal/flow"
)

// indexRows rewrites a Scan that is inside another loop, and uses a small part of each row
// of a lasting array. It gathers the row itself and, if it stacks the row again, carries the
// array and writes the row back. The other rewrites then take the row out altogether.
//
//	ys = scan(xs) { row -> scatter row, ... }
//	=>  ys = scan(xs) { i, all -> scatter all, (scatter (gather all, i), ...), i }
func indexRows(f subject) *ir.Func {
	vs := f.versions()
	lasting := f.lasting()
	chosen := map[*ir.Op][]int{}
	f.Body.Walk(func(op *ir.Op) {
		for i := op.Carries; op.Kind == ir.Scan && i < len(op.Operands()); i++ {
			if row := operandParam(op, i); lasting[row] && axes.Large(row.Shape) && vs.partlyUsed(row) {
				chosen[op] = append(chosen[op], i)
			}
		}
	})
	return rewrite(f.Func, chosen, scanByIndex)
}

// partlyUsed reports whether a step may leave most of a row alone: nothing in the step's own
// region works on the whole of it, and it is either indexed or passed on through a branch.
func (vs *Versions) partlyUsed(row *ir.Value) bool {
	passedOn := false
	for v := range vs.Later(row) {
		for _, u := range vs.uses[v] {
			switch {
			case v.Owner != row.Owner:
			case u.op == nil:
				passedOn = passedOn || v != row
			case len(u.op.Regions) > 0, u.is(ir.Scatter), u.place == 0 && isView(u.op):
			default:
				return false
			}
		}
	}
	return passedOn || vs.indexes(row, flow.Set{})
}

// scanByIndex copies a Scan whose operands at the given places are to be indexed.
func scanByIndex(b *ir.Builder, op *ir.Op, args []*ir.Value, indexed []int, rule ir.Rule) []*ir.Value {
	body, n := op.Regions[0], op.Carries
	operands, captures := op.Split(args)
	var carried, writtenBack []int // places among the operands, and among the results
	for _, i := range indexed {
		for j := n; j < len(op.Results); j++ {
			if !slices.Contains(writtenBack, j) && op.Results[j].Equal(operands[i].Type) && slices.Contains(earlier(op.Results[j]), op.Args[i]) {
				carried, writtenBack = append(carried, i), append(writtenBack, j)
				break
			}
		}
	}
	read, stacked := ir.OtherAxes(len(operands), indexed)[n:], ir.OtherAxes(len(op.Results), writtenBack)[n:]
	carriedFrom, carriedTo := slices.Concat(ir.Range(0, n), carried), slices.Concat(ir.Range(0, n), writtenBack)
	out := b.Loop(op.Attrs, flow.Pick(operands, carriedFrom), flow.Pick(operands, read),
		func(b *ir.Builder, step *ir.Value, carries, rows []*ir.Value) []*ir.Value {
			params := slices.Clone(operands)
			for k, i := range slices.Concat(carriedFrom, read) {
				params[i] = slices.Concat(carries, rows)[k]
			}
			for _, i := range indexed {
				params[i] = b.Gather(params[i], step)
			}
			next := b.InlineWith(body, slices.Concat([]*ir.Value{step}, params, captures), rule)
			for k, j := range writtenBack {
				next[j] = b.Scatter(ir.NoFn, carries[n+k], next[j], step)
			}
			return flow.Pick(next, slices.Concat(carriedTo, stacked))
		})
	return flow.Spread(len(op.Results), slices.Concat(carriedTo, stacked), out)
}
