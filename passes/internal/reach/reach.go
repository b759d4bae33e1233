// Package reach expands Reach ops, which find the entries of a derivative that may not be 0.
//
// The region of a Reach is a derivative that has been expanded: a function of a point and a tangent, which is linear in the
// tangent. It is run with a word of 64 bits in place of each number. A bit stands for some elements of the tangent, and is
// set in each number that those may reach. So arithmetic ORs its operands' words, and indexing moves them.
//
//	y = mul dx, (slice dx')   =>   y = or dx, (slice dx')
//
// The point is not known, so nothing that depends on it is computed. What does not depend on it is computed as it
// was, and so indices that are structure are followed exactly. A [fact] holds what is known of each value.
package reach

import (
	"slices"

	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/passes/internal/flow"
)

// Expand expands a Reach op whose region holds nothing that is for derivatives, but Undecided and Missing ops.
func Expand(b *ir.Builder, op *ir.Op, args []*ir.Value) []*ir.Value {
	r := b.Rewritten(op.Regions[0], ir.InlineCalls)
	point, tangent := fact{}, fact{bits: args[0]}
	w := walker{analysis: analyse(r), tentative: flow.Set{}, leash: newLeash(b, r)}
	result := w.region(b, r, slices.Concat([]fact{point, tangent}, ir.Map(args[1:], exactly)))[0]
	return []*ir.Value{w.leash.orEverything(b, w.bitsOf(b, result, r.Results[0]), args[0])}
}

// A walker emits the ops that compute facts. It is copied on the way into a region.
type walker struct {
	*analysis
	// speculating is set in a branch or a step that the program may never run.
	speculating bool
	// onlyExact is set where nothing is wanted but exact values.
	onlyExact bool
	// searching is set in a While that runs as it does in the program.
	searching bool
	// tentative holds the results of the Scatters of bits that were made while speculating. See join.go.
	tentative flow.Set
	leash     *leash
}

// region emits the facts of r's results, given those of its parameters.
func (w walker) region(b *ir.Builder, r *ir.Region, params []fact) []fact {
	facts := map[*ir.Value]fact{}
	note := func(values []*ir.Value, found []fact) {
		for i, v := range values {
			facts[v] = found[i]
		}
	}
	factOf := func(v *ir.Value) fact { return facts[v] }
	note(r.Params, params)
	defer func(outer ir.Pos) { b.Pos = outer }(b.Pos)
	for _, op := range r.Ops {
		b.Pos = b.PlaceOf(op)
		note(op.Results, w.op(b, op, ir.Map(op.Args, factOf)))
	}
	return ir.Map(r.Results, factOf)
}

func (w walker) op(b *ir.Builder, op *ir.Op, args []fact) []fact {
	switch op.Kind {
	case ir.Scan, ir.While:
		return w.loop(b, op, args)
	case ir.Switch, ir.Sized:
		return w.branch(b, op, args)
	case ir.Undecided:
		return []fact{w.undecided(b, op, args[0])}
	case ir.Assert:
		// The values that it guards are not needed. But a search that goes astray may have nothing else to stop it.
		if exact := exactValues(args); exact != nil && w.searching && !w.speculating {
			ir.Copy(b, op, exact)
		}
		return nil
	case ir.Builtin:
		return w.builtin(b, op, args)
	case ir.Callback, ir.Record, ir.Replay, ir.Missing, ir.Print:
		return w.opaque(b, op, args, nil)
	default:
		return []fact{w.array(b, op, args)}
	}
}

func (w walker) undecided(b *ir.Builder, op *ir.Op, condition fact) fact {
	if op.Results[0].DType == ir.Bool {
		condition.bits = w.bitsOf(b, fact{}, op.Results[0])
	}
	return condition
}

// opaque lets every element of op's operands reach every element of its results, apart for each index of some leading axes.
func (w walker) opaque(b *ir.Builder, op *ir.Op, args []fact, batch ir.Shape) []fact {
	var all *ir.Value
	for i, arg := range args {
		if v := op.Args[i]; arg.bits != nil && v.DType != ir.Bool {
			all = or(b, all, b.Reduce(ir.Or, arg.bits, ir.Range(len(batch), v.Rank())))
		}
	}
	return ir.Map(op.Results, func(v *ir.Value) fact {
		if all == nil || v.DType == ir.Bool {
			return fact{}
		}
		return fact{bits: b.Broadcast(all, w.shapeOf(v), ir.Range(0, len(batch)))}
	})
}

// builtin takes a routine to be opaque, but keeps the columns of a triangular solve apart. They may be the elements of a Vmap.
func (w walker) builtin(b *ir.Builder, op *ir.Op, args []fact) []fact {
	if exact := exactValues(args); exact != nil {
		return ir.Map(ir.Copy(b, op, exact), exactly)
	}
	if !op.Routine.SolvesColumns() || args[1].bits == nil {
		return w.opaque(b, op, args, op.Batch())
	}
	rows := len(op.Batch())
	byColumn := w.smear(b, args[1].bits, op.Results[0], rows, 1, 1)
	return []fact{{bits: or(b, byColumn, w.opaque(b, op, args[:1], op.Batch())[0].bits)}}
}
