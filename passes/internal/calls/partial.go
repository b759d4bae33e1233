package calls

import (
	"slices"

	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/passes/internal/axes"
)

// A call passes whole arrays, and its derivative gives a whole cotangent for each. That adds nothing
// to the order of its cost if the callee reads all of them anyway. If it only indexes one, the
// call must go, or an update of one element in a loop would cost the whole array at each step.

// touchesPart reports whether c uses some large parameter without reading all of it.
func touchesPart(c *ir.Callee) bool {
	uses := usesIn(c.Body)
	return slices.ContainsFunc(c.Body.Params, func(v *ir.Value) bool {
		used := len(uses[v]) > 0 || slices.Contains(c.Body.Results, v)
		return used && !uses.readAll(v)
	})
}

// A use is an argument of an op.
type use struct {
	op    *ir.Op
	place int
}

type uses map[*ir.Value][]use

func usesIn(r *ir.Region) uses {
	all := uses{}
	r.Walk(func(op *ir.Op) {
		for i, v := range op.Args {
			all[v] = append(all[v], use{op, i})
		}
	})
	return all
}

// readAll reports whether v is small, or some use of it is sure to go through most of its elements.
func (all uses) readAll(v *ir.Value) bool {
	return !axes.Large(v.Shape) || slices.ContainsFunc(all[v], all.readsAll)
}

func (all uses) readsAll(u use) bool {
	op, v := u.op, u.op.Args[u.place]
	switch {
	case op.Kind == ir.Call:
		return usesIn(op.Callee.Body).readAll(op.Callee.Body.Params[u.place])
	case len(op.Runs()) > 0:
		return !slices.ContainsFunc(op.Runs(), func(r *ir.Region) bool { return !all.regionReadsAll(u, r) })
	case op.Kind == ir.Scatter && u.place == 0:
		return all.readAll(op.Results[0])
	case op.Kind == ir.Gather && u.place == 0, op.Kind.Has(ir.Layout), op.Kind == ir.Pad, op.Kind == ir.StopGradient:
		return !axes.Fewer(op.Results[0].Shape, v.Shape) && all.readAll(op.Results[0])
	case op.Fn == ir.Select && u.place > 0: // a choice between two versions of an array may cost only their difference
		return all.readAll(op.Results[0])
	}
	return op.Kind.Has(ir.OneArray)
}

// regionReadsAll follows a use into a region of its op, or on to the carry that comes out.
func (all uses) regionReadsAll(u use, r *ir.Region) bool {
	op := u.op
	own, operands := op.Own(r), len(op.Operands())
	switch {
	case u.place >= operands:
		return all.readAll(r.Params[len(own)+u.place-operands])
	case op.Kind.IsLoop():
		return all.readAll(own[1+u.place]) || u.place < op.Carries && all.readAll(op.Results[u.place])
	}
	return u.place < len(own) && all.readAll(own[u.place])
}
