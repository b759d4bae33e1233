package schedule

import (
	"slices"

	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/passes/internal/axes"
	"github.com/aotc/aotc/passes/internal/flow"
	"github.com/aotc/aotc/passes/internal/machine"
	"github.com/aotc/aotc/passes/internal/tuning"
)

// Arrange returns a pass that chooses how arrays lie in memory. An array that is read many times is first
// copied, if that puts the elements that a vector needs side by side. An array that only
// gains an edge is not copied at all.
func Arrange(m machine.Machine) func(*ir.Func) *ir.Func {
	return func(f *ir.Func) *ir.Func {
		a := arranger{warps: m.HasWarps(), last: map[*ir.Op]int{}, fused: map[*ir.Op]bool{}, turned: flow.Set{}}
		if a.study(f.Body); a.warps {
			a.spreadColumns(f.Body)
		}
		if len(a.last)+len(a.fused)+len(a.turned) == 0 {
			return f
		}
		return f.Transform(a.op)
	}
}

type arranger struct {
	warps  bool
	last   map[*ir.Op]int // the axis of each op's first operand that should be its last in memory
	fused  map[*ir.Op]bool
	turned flow.Set // the transposes that are made once, ahead of a loop whose products would each have made them
}

func (a arranger) study(r *ir.Region) {
	cheap, users := flow.Cheap(r.Ops), map[*ir.Value][]*ir.Op{}
	for _, op := range r.Ops {
		for _, v := range op.Args {
			users[v] = append(users[v], op)
		}
	}
	for _, op := range r.Ops {
		for _, inner := range op.Regions {
			a.study(inner)
		}
		switch op.Kind {
		case ir.Gather:
			x := op.Args[0]
			once := a.warps && op.Results[0].Shape.Elements().AtMost(x.Shape.Elements()) // and a warp can run along the indices
			if !once && op.Args[1].Rank() > 0 && x.Rank() >= len(op.Args) && x.From(ir.Transpose) != nil && x.Op.Axes[x.Rank()-1] != x.Rank()-1 {
				a.last[op] = x.Rank() - 1
			}
		case ir.Reduce:
			if x := op.Args[0]; cheap[x] && op.Results[0].Rank() > 0 && slices.Contains(op.Axes, x.Rank()-1) {
				a.outer(x, slices.Max(ir.OtherAxes(x.Rank(), op.Axes)))
			}
		case ir.Scan, ir.While:
			body := op.Regions[0]
			for i, param := range body.Params[len(op.Own(body)):] {
				v := op.Captured()[i]
				packs := func(inner *ir.Op) bool { return inner.Kind == ir.Dot && inner.Args[1] == param }
				if v.From(ir.Transpose) != nil && v.Op.Axes[v.Rank()-1] != v.Rank()-1 && slices.ContainsFunc(body.Ops, packs) {
					a.turned[v] = true
				}
			}
		case ir.Concat:
			v := op.Results[0]
			if addsEdges(op) && !slices.Contains(r.Results, v) && !slices.ContainsFunc(users[v], func(user *ir.Op) bool { return user.Kind != ir.Elementwise }) {
				a.fused[op] = true
			}
		default:
		}
	}
}

// spreadColumns notes the columns of matrices that are repeated down the rows of others, as one coordinate of some
// points is for their distances. A warp would fetch the other columns too, each time. Maps are left alone, as their lanes are their steps.
func (a arranger) spreadColumns(r *ir.Region) {
	for _, op := range r.Ops {
		if op.Kind == ir.Broadcast && isColumn(op.Args[0]) {
			last := op.Results[0].Rank() - 1
			if slices.Contains(op.Axes, last) && axes.Large(op.Results[0].Shape.Pick(ir.OtherAxes(last+1, op.Axes))) {
				a.last[op] = op.Args[0].Rank() - 1
			}
		}
		for _, inner := range op.Regions {
			if !op.IsMap() {
				a.spreadColumns(inner)
			}
		}
	}
}

// isColumn reports whether v is large, and is a view of one element from each row of another array.
func isColumn(v *ir.Value) bool {
	if op := v.From(ir.Reshape); op != nil {
		return isColumn(op.Args[0])
	}
	op := v.From(ir.Slice)
	return op != nil && op.Axes[0] == v.Rank()-1 && v.Shape[op.Axes[0]].Is(1) && axes.Large(v.Shape)
}

// addsEdges reports whether a Concat only puts a few elements at the ends of one long array.
func addsEdges(op *ir.Op) bool {
	long := slices.DeleteFunc(slices.Clone(op.Args), func(x *ir.Value) bool { return axes.Within(x.Shape[op.Axes[0]], tuning.SmallAxis) })
	return len(long) == 1 && len(op.Args) <= tuning.EdgeParts
}

// outer prepares x, which is made from smaller arrays, for a vector that runs along an axis.
// A sum over its last axis then needs no adding across lanes.
func (a arranger) outer(x *ir.Value, axis int) {
	switch op := x.Op; {
	case axes.Within(x.Shape[axis], tuning.SmallAxis):
	case op.Kind == ir.Elementwise:
		for _, v := range op.Args {
			a.outer(v, axis)
		}
	case op.Kind == ir.Broadcast:
		if i := slices.Index(op.Axes, axis); i >= 0 && i < len(op.Axes)-1 {
			a.last[op] = i
		}
	}
}

func (a arranger) op(b *ir.Builder, op *ir.Op, args []*ir.Value) []*ir.Value {
	if axis, ok := a.last[op]; ok {
		last := args[0].Rank() - 1
		args[0] = b.MoveAxis(b.Dense(b.MoveAxis(args[0], axis, last)), last, axis)
	}
	if a.turned.Any(op.Results) {
		return []*ir.Value{b.Dense(ir.Copy(b, op, args)[0])}
	}
	if !a.fused[op] {
		return b.CopyWith(op, args, a.op)
	}
	axis, shape := op.Axes[0], op.Results[0].Shape
	var joined *ir.Value
	var start ir.Size
	for _, v := range args {
		padded := b.Pad(v, axis, start, shape[axis])
		if joined != nil {
			before := b.Apply(ir.Lt, b.Iota(shape[axis]), b.DimValue(start))
			padded = b.Apply(ir.Select, b.Broadcast(before, shape, []int{axis}), joined, padded)
		}
		joined, start = padded, start.Add(v.Shape[axis])
	}
	return []*ir.Value{joined}
}
