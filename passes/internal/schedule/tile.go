package schedule

import (
	"fmt"
	"slices"

	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/passes/internal/machine"
)

// Tile finds an axis along which a group of ops, loops included, is independent, and
// runs them all on one tile of that axis at a time. What passes between them, such as
// the tape of a gradient, shrinks to a tile and stays in the cache. Sums over the axis
// become partial sums, and the tiles go to threads.
//
//	tape = scan(h[n]); g = scan(tape[t,n])  =>  g = tile { tape = scan(h[w]); scan(tape[t,w]) }
//
// On a machine with warps, a tile is what one of them takes, and so a whole group is one kernel.
func Tile(m machine.Machine) func(*ir.Func) *ir.Func {
	s := setting{Machine: m}
	if m.HasWarps() {
		return func(f *ir.Func) *ir.Func { return s.tile(f).Each(addDots) }
	}
	return func(f *ir.Func) *ir.Func { return s.tile(f.Each(joinMasks)).Each(addDots).Each(splitMasks) }
}

// A setting is where a region runs.
type setting struct {
	machine.Machine
	inLoop bool
	chosen bool // it is one of two forms already, or is within one
}

func (s setting) tile(f *ir.Func) *ir.Func {
	return f.Rebuild(func(b *ir.Builder, params []*ir.Value) []*ir.Value { return s.tileRegion(b, f.Body, params) })
}

// A tiler copies one region.
type tiler struct {
	search
	b   *ir.Builder
	env ir.Env
}

func (s setting) newTiler(b *ir.Builder, r *ir.Region, args []*ir.Value) tiler {
	t := tiler{newSearch(r, s), b, ir.Env{}}
	t.env.Set(r.Params, args)
	return t
}

func (s setting) tileRegion(b *ir.Builder, r *ir.Region, args []*ir.Value) []*ir.Value {
	if long, g := s.findLong(r); g != nil {
		return s.chooseLong(b, long, g, args)
	}
	t := s.newTiler(b, r, args)
	t.ops(r.Ops)
	return t.env.Get(r.Results)
}

func (t tiler) ops(ops []*ir.Op) {
	defer func(outer ir.Pos) { t.b.Pos = outer }(t.b.Pos)
	g := t.find(ops)
	if g == nil {
		for _, op := range ops {
			t.b.Pos = op.Pos
			t.env.Set(op.Results, t.op(op, t.env.Get(op.Args)))
		}
		return
	}
	t.tileGroup(g, ops)
}

// tileGroup copies some ops, with those of g in a Tile.
func (t tiler) tileGroup(g *group, ops []*ir.Op) {
	// What is cheap is not passed out of the tiles, but computed again.
	var outs []*ir.Value
	again := map[*ir.Op]bool{}
	for _, op := range slices.Backward(g.ops) {
		for _, v := range slices.Backward(op.Results) {
			outside := func(user *ir.Op) bool { return user != op && (!g.member[user] || again[user]) }
			switch {
			case !slices.Contains(t.region.Results, v) && !slices.ContainsFunc(t.around[v], outside):
			case t.remakes(op):
				again[op] = true
			default:
				outs = append(outs, v)
			}
		}
	}
	slices.Reverse(outs)
	t.ops(slices.DeleteFunc(slices.Clone(ops), func(op *ir.Op) bool { return g.member[op] || t.waits(g, op) }))
	if t.HasWarps() {
		t.emitIfBetter(g, outs)
	} else {
		t.emit(g, outs)
	}
	t.ops(slices.DeleteFunc(slices.Clone(ops), func(op *ir.Op) bool { return !again[op] && !t.waits(g, op) }))
}

// op looks for groups inside op, unless its regions already run on threads.
func (t tiler) op(op *ir.Op, args []*ir.Value) []*ir.Value {
	if op.IsMap() {
		return ir.Copy(t.b, op, args)
	}
	inside := setting{t.Machine, t.inLoop || op.Kind.IsLoop(), t.chosen || op.Kind == ir.Call}
	if op.Kind == ir.Call {
		return t.b.Derive(op, fmt.Sprint("tiled ", inside.inLoop), args, inside.tileRegion)
	}
	return t.b.Remake(op, args, inside.tileRegion)
}

// narrowed returns v's shape with the group's axes, which start at axis, as one of size n.
// The rank is kept, so that the ops' attributes still hold.
func (g *group) narrowed(v *ir.Value, axis int, n ir.Size) ir.Shape {
	return slices.Concat(v.Shape[:axis], slices.Repeat(ir.Shape{ir.Int(1)}, g.width-1), ir.Shape{n.Mul(g.scale(v, axis))}, v.Shape[axis+g.width:])
}

// inUnits is narrowed with an axis of just n, and then another for each unit of it if v's is longer.
func (g *group) inUnits(v *ir.Value, axis int, n ir.Size) ir.Shape {
	if scale := g.scale(v, axis); !scale.Is(1) {
		return slices.Concat(v.Shape[:axis], ir.Shape{n, scale}, v.Shape[axis+1:])
	}
	return g.narrowed(v, axis, n)
}

// combiner returns the function that combines the tiles' parts of v, and the type in which it does so.
func (g *group) combiner(v *ir.Value) (ir.Fn, ir.DType) {
	switch {
	case v.Op.Kind == ir.Reduce && v.Op.Fn != ir.Add:
		return v.Op.Fn, v.DType
	case v.DType == ir.F32 && v.Op.Kind != ir.Scatter && (!g.long || v.Op.Kind != ir.Dot): // see longRuns
		return ir.Add, ir.F64
	}
	return ir.Add, v.DType
}

// emit builds the Tile op, whose results stand for outs.
func (t tiler) emit(g *group, outs []*ir.Value) {
	b, width := t.b, t.tileWidth(g)
	defer b.As(g.ops[0])()
	tiled := func(v *ir.Value) bool { return g.cuts[v.Op].has(v) }
	sums := slices.DeleteFunc(slices.Clone(outs), tiled)
	joined := slices.DeleteFunc(outs, func(v *ir.Value) bool { return !tiled(v) })
	runs := t.runs(g.size.CeilDiv(width), sums)
	if g.long && slices.ContainsFunc(sums, func(v *ir.Value) bool { return v.Op.Kind == ir.Dot }) {
		runs = longRuns(g.size.CeilDiv(width), sums)
	}
	starts := ir.Map(sums, func(v *ir.Value) *ir.Value {
		fn, dtype := g.combiner(v)
		return b.Broadcast(b.Const(ir.Type{DType: dtype}, fn.Identity(dtype)), v.Shape, nil)
	})
	attrs := ir.Attrs{Kind: ir.Tile, Sizes: ir.Shape{g.size, width, runs}, Names: []string{b.FreshSize(), b.FreshSize()}, Carries: len(sums)}
	types := ir.Map(starts, func(v *ir.Value) ir.Type { return v.Stacked(runs) })
	for _, v := range joined {
		axis := g.cuts[v.Op][v]
		attrs.Axes, types = append(attrs.Axes, axis+g.width-1), append(types, ir.Type{DType: v.DType, Shape: g.inUnits(v, axis, g.size)})
	}
	results := b.Emit(attrs, starts, types, b.Body(ir.Types(starts), func(b *ir.Builder, sofar []*ir.Value) []*ir.Value {
		t.b = b
		defer b.As(g.ops[0])()
		return (&tile{t, g, ir.Name(attrs.Names[0]), ir.Name(attrs.Names[1]), ir.Env{}}).body(sums, sofar, joined)
	}))
	for i, v := range sums {
		fn, _ := g.combiner(v)
		b.Pos = v.Op.Pos
		t.env[v] = b.Convert(b.Reduce(fn, results[i], []int{0}), v.DType)
	}
	for i, v := range joined {
		t.env[v] = b.Reshape(results[len(sums)+i], v.Shape)
	}
}

// A tile builds the region of a Tile op.
type tile struct {
	tiler
	*group
	start, length ir.Size
	made          ir.Env
}

func (t *tile) body(sums, sofar, joined []*ir.Value) []*ir.Value {
	for _, op := range t.group.ops {
		t.b.Pos = op.Pos
		args := t.args(op)
		if i := slices.Index(sums, op.Results[0]); i >= 0 && op.Kind == ir.Scatter {
			args[0] = sofar[i]
		}
		t.made.Set(op.Results, t.narrow(t.cuts[op])(t.b, op, args))
	}
	for i, v := range sums {
		if fn, dtype := t.combiner(v); v.Op.Kind != ir.Scatter {
			t.b.Pos = v.Op.Pos
			t.made[v] = t.b.Apply(fn, sofar[i], t.b.Convert(t.made[v], dtype))
		}
	}
	return append(t.made.Get(sums), ir.Map(joined, func(v *ir.Value) *ir.Value {
		return t.b.Reshape(t.made[v], t.inUnits(v, t.cuts[v.Op][v], t.length))
	})...)
}

// args returns the tiles of op's arguments, and the whole of those that lack the axis.
func (t *tile) args(op *ir.Op) []*ir.Value {
	return ir.Map(op.Args, func(v *ir.Value) *ir.Value {
		axis, isCut := t.cuts[op][v]
		own, remade := t.cuts[v.Op][v]
		switch {
		case !isCut:
			return t.env[v]
		case t.member[v.Op]:
			return t.made[v]
		case remade && own == axis && t.width == 1 && t.remakes(v.Op) && t.fits(v.Op):
			if t.made[v] == nil {
				t.made[v] = t.narrow(t.cuts[v.Op])(t.b, v.Op, t.args(v.Op))[0]
			}
			return t.made[v]
		}
		return t.part(t.env[v], v, axis)
	})
}

// part returns the tile of whole, which stands for v.
func (t *tile) part(whole, v *ir.Value, axis int) *ir.Value {
	units := t.b.Slice(t.b.Reshape(whole, t.inUnits(v, axis, t.size)), axis+t.width-1, t.start, t.length)
	return t.b.Reshape(units, t.narrowed(v, axis, t.length))
}

// narrow returns the rule that copies ops with the axis of a cut cut to the tile.
func (t *tile) narrow(along cut) ir.Rule {
	typeOf := func(v *ir.Value) ir.Type {
		if axis, ok := along[v]; ok {
			return ir.Type{DType: v.DType, Shape: t.narrowed(v, axis, t.length)}
		}
		return v.Type
	}
	return func(b *ir.Builder, op *ir.Op, args []*ir.Value) []*ir.Value {
		if op.Kind == ir.Iota && along.has(op.Results[0]) {
			scale := t.scale(op.Results[0], 0)
			return []*ir.Value{b.Apply(ir.Add, b.Iota(t.length.Mul(scale)), b.DimValue(t.start.Mul(scale)))}
		}
		return b.Retype(op, op.Attrs, args, typeOf, t.narrow(along))
	}
}
