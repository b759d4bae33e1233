package lower

import (
	"fmt"
	"strings"

	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/ir/loop"
)

func (g *region) step(s *step) {
	op := s.ops[0]
	for _, op := range s.ops {
		g.noteSizes(op)
	}
	switch {
	case s.nest:
		g.nest(s)
	case fusible(op):
		k := g.newKernel(op.Pos, "", nil)
		g.bound[op.Results[0]] = binding{scalar: k.at(g.scope).value(k.define(op, nil, nil))}
	case op.Kind == ir.Concat:
		g.concat(op)
	case op.Kind == ir.Scatter:
		g.scatter(op)
	case op.Kind == ir.Dot:
		g.dot(op)
	case op.Kind == ir.Assert:
		values := ir.Map(op.Args, func(v *ir.Value) *loop.Instr { return g.bound[v].scalar })
		g.b.If(g.b.Apply(ir.Not, values[0]), func(b *loop.Builder) { b.Do(loop.Fail, op.Index, values[1:]...) })
	case op.Kind == ir.Callback, op.Kind == ir.Replay:
		g.callback(op)
	default:
		g.control(op)
	}
}

// noteSizes has the frame check the sizes that op computes.
func (g *region) noteSizes(op *ir.Op) {
	for _, n := range op.Sizes {
		g.frame.uses(n)
	}
	for _, v := range op.Results {
		g.frame.uses(v.Shape.Elements())
	}
}

// summarise lists the first few things that a nest does.
func summarise(what []string) string {
	const most = 8
	if len(what) <= most {
		return strings.Join(what, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(what[:most], ", "), len(what)-most)
}

func (g *region) nest(s *step) {
	what := ir.Map(s.ops, func(op *ir.Op) string {
		switch op.Kind {
		case ir.Elementwise:
			return op.Fn.String()
		case ir.Reduce:
			return "reduce " + op.Fn.String()
		default:
			return "copy"
		}
	})
	k := g.newKernel(s.ops[len(s.ops)-1].Pos, summarise(what), s.domain())
	k.setRole(s.reduced(), reducedAxis)
	// Every load is described before any memory changes hands.
	nodes := ir.Map(s.ops, func(op *ir.Op) *node {
		if op.Kind == ir.Reduce {
			return k.element(op.Args[0], k.index, nil)
		}
		k.fresh[op.Results[0]] = k.define(op, k.index, nil)
		return k.fresh[op.Results[0]]
	})
	var scalars []*ir.Value
	for i, op := range s.ops {
		switch v := op.Results[0]; {
		case v.Rank() == 0:
			scalars = append(scalars, v)
			k.reductions = append(k.reductions, reduction{fn: op.Fn, of: nodes[i]})
		case op.Kind == ir.Reduce:
			to := g.place(v)
			kept := ir.Map(ir.OtherAxes(len(k.index), op.Axes), func(axis int) ir.Size { return k.index[axis] })
			k.reductions = append(k.reductions, reduction{op.Fn, nodes[i], k.access(to, kept, nil)})
		case !g.dies(v):
			k.store(g.placeInNest(v, s), nodes[i])
		}
	}
	for i, x := range k.emit() {
		g.bound[scalars[i]] = binding{scalar: x}
	}
}

// scatter updates in the order of the indices, so only the axes after theirs can be vectors.
func (g *region) scatter(op *ir.Op) {
	if op.Unfilled {
		g.place(op.Results[0])
	} else {
		g.update(op, 0)
	}
	to, updates, indices := g.bound[op.Results[0]].array, op.Args[1], op.Args[2:]
	k := g.newKernel(op.Pos, "scatter", updates.Shape)
	k.setRole(ir.Range(0, indices[0].Rank()), orderedAxis)
	index, inRange := k.indexed(to.shape, indices, k.index, nil)
	place, value := k.access(to, index, inRange), k.element(updates, k.index, nil)
	if op.Fn != ir.NoFn {
		value = k.apply(op.Fn, place, value)
	}
	k.stores = append(k.stores, store{place, value})
	k.emit()
}
