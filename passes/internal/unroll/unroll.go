// Package unroll takes arrays apart along their small static axes. A 3-vector becomes
// three scalars, which live in registers, and a batch of 3-vectors becomes three
// arrays, so that the vector runs across the batch.
//
//	sum (mul x[n,2], y[n,2]) over 1  =>  fma x1[n], y1[n], (mul x0[n], y0[n])
//
// An op that cannot work on pieces gets its operands joined again, so the choice of
// axes affects only speed.
package unroll

import (
	"slices"

	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/passes/internal/axes"
	"github.com/aotc/aotc/passes/internal/simplify"
	"github.com/aotc/aotc/passes/internal/tuning"
)

// Func returns f with its small axes unrolled.
func Func(f *ir.Func) *ir.Func { return unroll(f, choose) }

// ForWarps is Func for a GPU.
func ForWarps(f *ir.Func) *ir.Func { return unroll(f, chooseForWarps) }

func unroll(f *ir.Func, choose func(*ir.Region) choice) *ir.Func {
	f = simplify.Sink(f) // a region then has its own constant indices
	apart := f.Transform(ownFills)
	c := choose(apart.Body)
	if len(c.wanted) == 0 {
		return f
	}
	// Simplifying on the way shows which indices are constants.
	return simplify.Func(simplify.Rebuild(apart, func(b *ir.Builder, params []*ir.Value) []*ir.Value {
		return wholes(b, c.region(b, apart.Body, ir.Map(params, intact)))
	}))
}

// ownFills copies an op, and gives it a copy of its own of each operand that repeats one scalar. Uses that shared
// one would have to be unrolled alike, and three zeros may start both a 3-vector and a batch of three.
func ownFills(b *ir.Builder, op *ir.Op, args []*ir.Value) []*ir.Value {
	return b.CopyWith(op, ir.Map(args, func(v *ir.Value) *ir.Value {
		if fill := v.From(ir.Broadcast); fill != nil && fill.Args[0].Rank() == 0 && slices.ContainsFunc(v.Shape, mayUnroll) {
			return b.Broadcast(fill.Args[0], v.Shape, nil)
		}
		return v
	}), ownFills)
}

func mayUnroll(n ir.Size) bool { return axes.Within(n, tuning.JoinedAxis) }

func wholes(b *ir.Builder, arrays []pieces) []*ir.Value {
	return ir.Map(arrays, func(p pieces) *ir.Value { return p.whole(b) })
}

func (c choice) region(b *ir.Builder, r *ir.Region, args []pieces) []pieces {
	env := map[*ir.Value]pieces{}
	set := func(values []*ir.Value, to []pieces) {
		for i, v := range values {
			env[v] = to[i]
		}
	}
	get := func(v *ir.Value) pieces { return env[v] }
	set(r.Params, args)
	outer := b.Pos
	for _, op := range r.Ops {
		b.Pos = op.Pos
		set(op.Results, c.op(b, op, ir.Map(op.Args, get)))
	}
	b.Pos = outer
	return ir.Map(r.Results, get)
}

func (c choice) op(b *ir.Builder, op *ir.Op, args []pieces) []pieces {
	switch {
	case op.Kind.IsLoop():
		return c.loop(b, op, args)
	case op.Kind == ir.Switch, op.Kind == ir.Sized, op.Kind == ir.Record:
		n := len(op.Operands())
		return c.gather(op.Results, b.Emit(op.Attrs, wholes(b, args[:n]), c.types(op.Results), ir.Map(op.Regions, func(r *ir.Region) *ir.Region {
			return b.Block(func(b *ir.Builder) []*ir.Value { return c.spread(b, r.Results, c.region(b, r, args[n:])) })
		})...))
	case op.Kind == ir.Scatter:
		return []pieces{scatter(b, op, args, c.of(op.Results[0]))}
	case !inPieces(op):
		return ir.Map(ir.Copy(b, op, wholes(b, args)), intact)
	}
	out := op.Results[0]
	axes := c.of(out)
	if op.Kind != ir.Broadcast && op.Kind.Has(ir.Layout) && len(args[0].axes) == 0 {
		axes = nil // a view of an array in memory costs nothing, and need not be joined again
	}
	return []pieces{split(out.Type, axes, arrayOp{b, op, args}.piece)}
}

// types returns the types of the pieces of some values.
func (c choice) types(values []*ir.Value) (types []ir.Type) {
	for _, v := range values {
		for _, at := range everything(v.Rank()).selectors(v.Shape, c.of(v)) {
			types = append(types, at.typeOf(v.Type))
		}
	}
	return types
}

// spread lists the pieces of arrays, which are taken apart as the values like are.
func (c choice) spread(b *ir.Builder, like []*ir.Value, arrays []pieces) (values []*ir.Value) {
	for i, v := range like {
		values = append(values, arrays[i].along(b, c.of(v)).values...)
	}
	return values
}

// gather undoes spread.
func (c choice) gather(like, values []*ir.Value) []pieces {
	return ir.Map(like, func(v *ir.Value) pieces {
		axes := c.of(v)
		n := length(v.Shape.Pick(axes).Elements())
		own := slices.Clone(values[:n])
		values = values[n:]
		return pieces{v.Type, axes, own}
	})
}

// loop relies on the step axis being left whole, and on each row being in the class of its stack.
func (c choice) loop(b *ir.Builder, op *ir.Op, args []pieces) []pieces {
	body, n, operands := op.Regions[0], op.Carries, op.Operands()
	return c.gather(op.Results, b.Loop(op.Attrs, c.spread(b, operands[:n], args), c.spread(b, operands[n:], args[n:]),
		func(b *ir.Builder, step *ir.Value, carries, rows []*ir.Value) []*ir.Value {
			own := c.gather(op.Own(body), slices.Concat([]*ir.Value{step}, carries, rows))
			return c.spread(b, body.Results, c.region(b, body, append(own, args[len(operands):]...)))
		}))
}
