package schedule

import (
	"maps"
	"slices"

	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/passes/internal/axes"
	"github.com/aotc/aotc/passes/internal/flow"
	"github.com/aotc/aotc/passes/internal/simplify"
)

// PartsOfDots computes only the rows or columns of a product that are used. It goes before
// derivatives, which would otherwise multiply by a cotangent that is nearly all zeros.
//
//	gather (tanh (dot x, w)), i  =>  tanh (dot (gather x, i), w)
func PartsOfDots(f *ir.Func) *ir.Func {
	if !f.Holds(ir.Dot) || !f.Holds(ir.Gather, ir.Slice) {
		return f
	}
	p := picker{uses: flow.Uses(f), chosen: map[*ir.Op]bool{}}
	var mapped []*ir.Value
	f.Body.Walk(func(op *ir.Op) {
		if op.Kind == ir.Vmap {
			mapped = append(mapped, op.Own(op.Regions[0])...)
		}
		scalarIndex := op.Kind == ir.Gather && op.Args[1].Rank() == 0
		if scalarIndex && p.reachesDot(op.Args[0], 0) || op.Kind == ir.Slice && p.reachesDot(op.Args[0], op.Axes[0]) {
			p.chosen[op] = true
		}
	})
	if len(p.chosen) == 0 {
		return f
	}
	// The elements of a Vmap may take their parts from one product that they all share.
	varies := flow.Dependence(f.Body).After(mapped)
	maps.DeleteFunc(p.chosen, func(op *ir.Op, _ bool) bool { return varies.Any(op.Args[1:]) && !varies[op.Args[0]] })
	p.copies = ir.Env{}
	return simplify.Func(f.Transform(p.op))
}

type picker struct {
	uses   map[*ir.Value]int
	chosen map[*ir.Op]bool
	copies ir.Env // of each operand so far
}

// cutOf returns the cut through an axis of v of the op that makes it, if that op is worth doing in part.
func (p picker) cutOf(v *ir.Value, axis int) cut {
	op := v.Op
	if op == nil || p.uses[v] > 1 || v.Shape[axis].Is(1) || op.Kind != ir.Dot && op.Kind != ir.Elementwise && op.Kind != ir.Reduce && !op.Kind.Has(ir.Layout) {
		return nil
	}
	return tiesOf(op, false).through(axes.Place{Value: v, Axis: axis})
}

func (p picker) reachesDot(v *ir.Value, axis int) bool {
	along := p.cutOf(v, axis)
	return along != nil && (v.Op.Kind == ir.Dot || slices.ContainsFunc(v.Op.Args, func(x *ir.Value) bool { return along.has(x) && p.reachesDot(x, along[x]) }))
}

// A part says which elements of an axis are wanted.
type part struct {
	length ir.Size
	of     func(whole *ir.Value, axis int) *ir.Value
}

// pick builds the part of v along an axis.
func (p picker) pick(b *ir.Builder, v *ir.Value, axis int, wanted part) *ir.Value {
	if !p.reachesDot(v, axis) {
		return wanted.of(p.copies[v], axis)
	}
	along := p.cutOf(v, axis)
	args := ir.Map(v.Op.Args, func(x *ir.Value) *ir.Value {
		if along.has(x) {
			return p.pick(b, x, along[x], wanted)
		}
		return p.copies[x]
	})
	return b.Emit(v.Op.Attrs, args, []ir.Type{{DType: v.DType, Shape: v.Shape.With(axis, wanted.length)}})[0]
}

func (p picker) op(b *ir.Builder, op *ir.Op, args []*ir.Value) []*ir.Value {
	p.copies.Set(op.Args, args)
	switch {
	case !p.chosen[op]:
		return b.CopyWith(op, args, p.op)
	case op.Kind == ir.Slice:
		length := op.Results[0].Shape[op.Axes[0]]
		slice := func(whole *ir.Value, axis int) *ir.Value { return b.Slice(whole, axis, op.Sizes[0], length) }
		return []*ir.Value{p.pick(b, op.Args[0], op.Axes[0], part{length, slice})}
	}
	one, i := ir.Int(1), args[1]
	row := p.pick(b, op.Args[0], 0, part{one, func(whole *ir.Value, axis int) *ir.Value {
		return b.Reshape(b.Gather(b.MoveAxis(whole, axis, 0), i), whole.Shape.With(axis, one))
	}})
	// An index that is out of range still gives 0.
	inRange := b.Apply(ir.And, b.Apply(ir.Le, b.Int(0), i), b.Apply(ir.Lt, i, b.DimValue(op.Args[0].Shape[0])))
	return []*ir.Value{b.Gather(row, slices.Concat([]*ir.Value{b.Apply(ir.Select, inRange, b.Int(0), b.Int(1))}, args[2:])...)}
}
