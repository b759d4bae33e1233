package schedule

import (
	"slices"

	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/passes/internal/axes"
	"github.com/aotc/aotc/passes/internal/flow"
	"github.com/aotc/aotc/passes/internal/running"
	"github.com/aotc/aotc/passes/internal/tuning"
)

// On a GPU each run of tiles has one warp, so a few long tiles would leave the card idle. The call's sizes choose between
// the tiles and the ops as they were, each of which then has the whole card.

// emitIfBetter is emit for a GPU.
func (t tiler) emitIfBetter(g *group, outs []*ir.Value) {
	form := func(build func(t tiler)) func(*ir.Builder) []*ir.Value {
		return func(b *ir.Builder) []*ir.Value {
			t.b = b
			build(t)
			return t.env.Get(outs)
		}
	}
	defer t.b.As(g.ops[0])()
	t.env.Set(outs, t.b.If(t.tilesPay(g, outs),
		form(func(t tiler) { t.emit(g, slices.Clone(outs)) }),
		form(func(t tiler) { t.copyGroup(g) })))
}

// loops returns those of g's ops that have a loop, for which the host would launch kernels in each step.
func (g *group) loops() []*ir.Op {
	inOrder := func(op *ir.Op) bool { return op.Kind.IsLoop() && !running.Is(op) }
	return slices.DeleteFunc(slices.Clone(g.ops), func(op *ir.Op) bool { return !op.Contains(inOrder) })
}

// balloons reports whether g stores something far larger than all that it takes and gives, as the distances between all pairs of points are.
func (s search) balloons(g *group, stored []*ir.Value) bool {
	edge := 1.0
	var enters func(v *ir.Value)
	enters = func(v *ir.Value) {
		switch {
		case g.member[v.Op]:
		case s.remakes(v.Op):
			for _, x := range v.Op.Args {
				enters(x)
			}
		default:
			edge = max(edge, typical(v.Shape))
		}
	}
	for _, op := range g.ops {
		for _, v := range op.Args {
			enters(v)
		}
		for _, v := range op.Results {
			if slices.Contains(s.region.Results, v) || slices.ContainsFunc(s.around[v], func(user *ir.Op) bool { return !g.member[user] }) {
				edge = max(edge, typical(v.Shape))
			}
		}
	}
	return slices.ContainsFunc(stored, func(v *ir.Value) bool { return typical(v.Shape) >= tuning.Balloon*edge })
}

// tilesPay returns whether g is better tiled. With a loop it is, unless the tiles are few and their steps large.
func (t tiler) tilesPay(g *group, outs []*ir.Value) *ir.Value {
	b := t.b
	atMost := func(x, y ir.Size) *ir.Value { return b.Apply(ir.Le, b.DimValue(x), b.DimValue(y)) }
	sums := slices.DeleteFunc(slices.Clone(outs), func(v *ir.Value) bool { return g.cuts[v.Op].has(v) })
	width := t.tileWidth(g)
	runs := t.runs(g.size.CeilDiv(width), sums)
	full := atMost(ir.Int(tuning.LeastFullCard), runs)
	loops := g.loops()
	if len(loops) == 0 {
		return b.Apply(ir.And, full, atMost(ir.Int(tuning.HugeBytes), storedBytes(t.stored(g))))
	}
	small, most := b.Full(ir.Type{DType: ir.Bool}, 1), ir.Int(tuning.OneWarpElements)
	for _, n := range flow.Breadths(loops, running.Is) {
		tileIsSmall := runs.Equal(g.size.CeilDiv(width)) && n.Mul(width).AtMost(g.size.Mul(most))
		if !tileIsSmall && !axes.Within(n, tuning.OneWarpElements) {
			small = b.Apply(ir.And, small, atMost(n, runs.Mul(most)))
		}
	}
	if small.From(ir.Elementwise) == nil { // it is true whatever the sizes, so simplifying will drop the other form
		return small
	}
	return b.Apply(ir.Or, full, small)
}

func storedBytes(stored []*ir.Value) (bytes ir.Size) {
	for _, v := range stored {
		bytes = bytes.Add(bytesOf(v.DType, v.Shape))
	}
	return bytes
}

// copyGroup copies g's ops as they are. What a tile would compute for itself is copied too, so that it can still be fused.
func (t tiler) copyGroup(g *group) {
	made := ir.Env{}
	var value func(v *ir.Value) *ir.Value
	copyOp := func(op *ir.Op) {
		args := ir.Map(op.Args, value)
		defer t.b.As(op)()
		made.Set(op.Results, ir.Copy(t.b, op, args))
	}
	value = func(v *ir.Value) *ir.Value {
		if made[v] == nil && v.Rank() > 0 && t.remakes(v.Op) {
			copyOp(v.Op)
		}
		if made[v] == nil {
			return t.env[v]
		}
		return made[v]
	}
	for _, op := range g.ops {
		copyOp(op)
	}
	for _, op := range g.ops {
		t.env.Set(op.Results, made.Get(op.Results))
	}
}
