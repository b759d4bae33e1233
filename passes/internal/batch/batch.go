// Package batch expands Vmap ops. A value that differs between elements gains a
// first axis, and each op is replaced by its form for whole batches, so a mapped
// matrix-vector product becomes one Dot.
//
//	vmap(xs; w) { x -> mul x, w }  =>  mul xs, broadcast w
//
// A branch or loop that the elements may take differently stays as it is, inside a
// loop over the elements, so that each runs only what it would have run alone.
package batch

import (
	"slices"

	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/passes/internal/flow"
	"github.com/aotc/aotc/passes/internal/inplace"
)

// Vmap expands a Vmap op whose region holds no JVP, VJP or Vmap.
func Vmap(b *ir.Builder, op *ir.Op, args []*ir.Value) []*ir.Value {
	return mapRegion(b, op.Sizes[0], op.Regions[0], args)
}

// Each is Vmap that leaves the region as it is, in a loop over the elements.
func Each(b *ir.Builder, op *ir.Op, args []*ir.Value) []*ir.Value {
	return eachElement(b, op.Sizes[0], printed(b, op.Sizes[0], op.Regions[0], args), args)
}

// printed emits what r prints for each element in turn, and returns r without that.
// A region that has callbacks must run in order anyway, and only once, so it stays whole.
func printed(b *ir.Builder, n ir.Size, r *ir.Region, args []*ir.Value) *ir.Region {
	if !r.Contains((*ir.Op).Prints) || r.Contains(ir.Is(ir.Callback)) {
		return r
	}
	eachElement(b, n, r.PrintingPart(), args)
	return b.Silenced(r)
}

func eachElement(b *ir.Builder, n ir.Size, r *ir.Region, args []*ir.Value) []*ir.Value {
	return oneByOne(b, n, r.Params, args, func(b *ir.Builder, args []*ir.Value) []*ir.Value { return b.Inline(r, args) })
}

// mapRegion applies r to n elements. The arguments that have an extra axis are
// mapped. Every result has one.
func mapRegion(b *ir.Builder, n ir.Size, r *ir.Region, args []*ir.Value) []*ir.Value {
	if !r.Interleaves() {
		if r.Contains(ir.Is(ir.Callback)) {
			return eachElement(b, n, r, args)
		}
		r = printed(b, n, r, args)
	}
	m := newMapper(n, r, args)
	return m.widenAll(b, b.InlineWith(r, args, m.op), r.Results)
}

func newMapper(n ir.Size, r *ir.Region, args []*ir.Value) mapper {
	graph, sources := flow.Dependence(r), flow.Pick(r.Params, mapped(r.Params, args))
	m := mapper{n, graph.After(sources), map[*ir.Op]bool{}}
	r.Walk(func(op *ir.Op) {
		if m.unbatched[op] = m.updatesDiverge(op); m.unbatched[op] || m.mayLeaveUnbatched(op) { // each element then gives every result
			sources = append(sources, op.Results...)
			m.varies = graph.After(sources)
		}
	})
	return m
}

// mapped returns the places of the values that have one more axis than their originals.
func mapped(originals, values []*ir.Value) []int {
	return slices.DeleteFunc(ir.Range(0, len(values)), func(i int) bool { return values[i].Rank() == originals[i].Rank() })
}

// oneByOne calls build on each element in a loop.
func oneByOne(b *ir.Builder, n ir.Size, originals, args []*ir.Value, build func(*ir.Builder, []*ir.Value) []*ir.Value) []*ir.Value {
	places := mapped(originals, args)
	return b.Scan(n, nil, flow.Pick(args, places), func(b *ir.Builder, _ *ir.Value, _, rows []*ir.Value) []*ir.Value {
		element := slices.Clone(args)
		for i, at := range places {
			element[at] = rows[i]
		}
		return build(b, element)
	})
}

type mapper struct {
	n         ir.Size
	varies    flow.Set
	unbatched map[*ir.Op]bool // the loops that are left whole, though the elements take the same steps
}

// widen gives v the batch axis if it lacks it.
func (m mapper) widen(b *ir.Builder, v, original *ir.Value) *ir.Value {
	if v.Rank() > original.Rank() {
		return v
	}
	return b.Repeat(v, m.n)
}

func (m mapper) widenAll(b *ir.Builder, values, originals []*ir.Value) []*ir.Value {
	return ir.Map(ir.Range(0, len(values)), func(i int) *ir.Value { return m.widen(b, values[i], originals[i]) })
}

// match widens the values whose originals vary.
func (m mapper) match(b *ir.Builder, values, originals []*ir.Value) []*ir.Value {
	values = slices.Clone(values)
	for _, i := range m.varies.Indices(originals) {
		values[i] = m.widen(b, values[i], originals[i])
	}
	return values
}

func (m mapper) op(b *ir.Builder, op *ir.Op, args []*ir.Value) []*ir.Value {
	switch {
	case op.Shortcut && m.varies[op.Args[0]]:
		args[0] = b.Reduce(ir.Max, m.widen(b, args[0], op.Args[0]), []int{0})
		return m.branch(b, op, args)
	case m.varies.Any(flow.Deciders(op)), m.unbatched[op], op.Interleaved, op.Kind == ir.Adaptive && m.varies.Any(op.Args):
		return oneByOne(b, m.n, op.Args, args, func(b *ir.Builder, args []*ir.Value) []*ir.Value { return ir.Copy(b, op, args) })
	case op.Kind == ir.Call:
		return m.call(b, op, args)
	case op.Kind == ir.Assert:
		return m.assert(b, op, args)
	case op.Kind == ir.While:
		return m.while(b, op, args)
	case op.Kind == ir.Scan:
		return m.loop(b, op, args)
	case op.Kind == ir.Switch, op.Kind == ir.Sized:
		return m.branch(b, op, args)
	case !m.varies.Any(op.Args):
		return b.CopyWith(op, args, m.op)
	case op.Kind == ir.Missing:
		return b.Emit(op.Attrs, args, ir.Map(op.Results, func(v *ir.Value) ir.Type { return v.Stacked(m.n) }))
	case op.Kind == ir.Builtin:
		return m.builtin(b, op, args)
	case len(op.Regions) > 0:
		return m.custom(b, op, args)
	}
	return []*ir.Value{m.array(b, op, args)}
}

// branch batches the regions of a Switch or a Sized that all elements take alike.
func (m mapper) branch(b *ir.Builder, op *ir.Op, args []*ir.Value) []*ir.Value {
	return b.Branch(op.Attrs, args[:1], ir.Map(op.Regions, func(r *ir.Region) *ir.Region {
		return b.Block(func(b *ir.Builder) []*ir.Value { return m.match(b, b.InlineWith(r, args[1:], m.op), op.Results) })
	})...)
}

// updatesDiverge reports whether op is a loop whose elements update their arrays in branches or inner
// loops of their own. Batched, each step would go through the elements in turn. Left whole, they share the threads,
// unless the loop reports to the host, which only one thread may do.
func (m mapper) updatesDiverge(op *ir.Op) bool {
	diverges := func(inner *ir.Op) bool {
		return m.varies.Any(flow.Deciders(inner)) && inner.Contains(ir.Is(ir.Scatter))
	}
	if !op.Kind.IsLoop() || !op.Contains(diverges) || op.Contains(ir.Is(ir.Dot, ir.Callback, ir.Print)) {
		return false
	}
	versions := inplace.VersionsIn(op.Regions[0])
	return slices.ContainsFunc(m.varies.Indices(op.Results[:op.Carries]), func(i int) bool { return versions.Indexed(op, i) })
}

// assert checks all elements at once, and so passes if there are none. It reports
// the values of the first that fails.
func (m mapper) assert(b *ir.Builder, op *ir.Op, args []*ir.Value) []*ir.Value {
	ok, n := m.widen(b, args[0], op.Args[0]), b.DimValue(m.n)
	first := b.Reduce(ir.Min, b.Apply(ir.Select, ok, n, b.Iota(m.n)), []int{0})
	values := ir.Map(args[1:], func(v *ir.Value) *ir.Value {
		if v.Rank() == 0 {
			return v
		}
		return b.Gather(v, first)
	})
	return b.Emit(op.Attrs, slices.Insert(values, 0, b.Reduce(ir.And, ok, []int{0})), nil)
}

// while runs a loop that all elements take alike, unless there are no elements.
func (m mapper) while(b *ir.Builder, op *ir.Op, args []*ir.Value) []*ir.Value {
	args = slices.Clone(args)
	args[0] = b.Apply(ir.And, args[0], b.Apply(ir.Lt, b.Int(0), b.DimValue(m.n)))
	return m.loop(b, op, args)
}

// loop batches a loop's body. Rows are read and stacked with the step axis first.
func (m mapper) loop(b *ir.Builder, op *ir.Op, args []*ir.Value) []*ir.Value {
	body, n := op.Regions[0], op.Carries
	operands, captures := op.Split(args)
	xs := slices.Clone(operands[n:])
	for _, i := range mapped(op.Args[n:], xs) {
		xs[i] = b.MoveAxis(xs[i], 1, 0)
	}
	results := b.Loop(op.Attrs, m.match(b, operands[:n], body.Params[1:1+n]), xs,
		func(b *ir.Builder, step *ir.Value, carries, rows []*ir.Value) []*ir.Value {
			next := b.InlineWith(body, slices.Concat([]*ir.Value{step}, carries, rows, captures), m.op)
			return m.match(b, next, slices.Concat(body.Params[1:1+n], body.Results[n:]))
		})
	for _, i := range mapped(op.Results[n:], results[n:]) {
		results[n+i] = b.MoveAxis(results[n+i], 1, 0)
	}
	return results
}

// custom maps each region of a CustomJVP, CustomVJP or Root over all its own parameters.
func (m mapper) custom(b *ir.Builder, op *ir.Op, args []*ir.Value) []*ir.Value {
	operands, captures := op.Split(args)
	stacked := func(v *ir.Value) ir.Type { return v.Stacked(m.n) }
	regions := ir.Map(op.Regions, func(r *ir.Region) *ir.Region {
		return b.Body(ir.Map(op.Own(r), stacked), func(b *ir.Builder, params []*ir.Value) []*ir.Value {
			return mapRegion(b, m.n, r, slices.Concat(params, captures))
		})
	})
	attrs := op.Attrs
	if op.Kind != ir.CustomJVP { // whose rule is transposed op by op, which keeps the elements apart
		attrs.Axes = slices.Insert(ir.Map(op.Axes, func(axis int) int { return axis + 1 }), 0, 0)
	}
	return b.Emit(attrs, m.widenAll(b, operands, op.Args), ir.Map(op.Results, stacked), regions...)
}
