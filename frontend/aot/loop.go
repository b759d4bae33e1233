package aot

import (
	"slices"

	"github.com/aotc/aotc/ir"
)

// rows returns the common length of the first axes of a tree's leaves.
func (t tree) rows() ir.Size {
	if len(t.leaves) == 0 {
		fail("to run a number of steps, use For or map over g.Iota", "there is no array to run over")
	}
	for _, x := range t.leaves {
		if x.Rank() == 0 {
			fail("let the function capture what is the same for every element", "cannot run over the first axis of the scalar %s", x)
		}
		if first := t.leaves[0]; !first.typ().Shape[0].Equal(x.typ().Shape[0]) {
			failSizes(first.v.Shape[0], x.v.Shape[0], rowsRemedy(first, x), "cannot run over %s and %s together", first, x)
		}
	}
	return t.leaves[0].typ().Shape[0]
}

// loop traces a Scan or While. The step returns the new carries, then the rows to stack.
func (g *Graph) loop(attrs ir.Attrs, carries, xs []Array, step func(i Array, carries, rows []Array) []Array) []Array {
	return g.wrapAll(g.builder().Loop(attrs, g.useAll(carries), g.useAll(xs),
		func(b *ir.Builder, i *ir.Value, carries, rows []*ir.Value) []*ir.Value {
			return g.within(b, func() []Array { return step(g.wrap(i), g.wrapAll(carries), g.wrapAll(rows)) })
		}))
}

const carryBeforeAndAfter = "the carry that goes into a step and the one that comes out"

// Scan runs f on each row of xs in turn, passing a carry from step to step. It returns
// the last carry, and f's second results stacked along a new first axis. The carry must keep
// its types and shapes. A step with nothing to carry or to stack gives [None].
func Scan[C, X, Y any](init C, xs X, f func(C, X) (C, Y), opts ...LoopOption) (C, Y) {
	c, x := flatten(init), flatten(xs)
	var y tree
	o := merge(opts)
	if o.maxSteps != nil {
		fail("slice its input instead", "takes one step for each row, so it cannot have MaxSteps")
	}
	g, n := graphIn(x.leaves), x.rows()
	defer g.mapOver("Scan", n)()
	out := g.loop(o.attrs(ir.Scan, n), c.leaves, x.leaves, func(_ Array, carries, rows []Array) []Array {
		next, row := f(unflatten[C](c, carries), unflatten[X](x, rows))
		y = flatten(row)
		return slices.Concat(c.matching(flatten(next), carryBeforeAndAfter), y.leaves)
	})
	return unflatten[C](c, out), unflatten[Y](y, out[len(c.leaves):])
}

// For runs f for i = 0, 1, ..., n-1, passing a carry from step to step. The count n is
// an integer, and may be an Array. If it is negative there are no steps. i is I64.
func For[C any](n Operand, init C, f func(i Array, c C) C, opts ...LoopOption) C {
	c := flatten(init)
	g := graphOf(append(asOperands(c.leaves), n)...)
	o := merge(opts)
	var skipped *Array // the steps that a Reversed loop does not get back to
	run := func(steps ir.Size) []Array {
		return g.loop(o.attrs(ir.Scan, steps), c.leaves, nil, func(i Array, carries, _ []Array) []Array {
			if skipped != nil {
				i = i.Add(*skipped)
			}
			return c.matching(flatten(f(i, unflatten[C](c, carries))), carryBeforeAndAfter)
		})
	}
	if isSize(n) && o.maxSteps == nil {
		return unflatten[C](c, run(g.size(n).Max(ir.Size{})))
	}
	count := g.steps(n)
	if o.maxSteps != nil {
		all := count
		count = Minimum(all, g.steps(o.maxSteps))
		if o.reversed {
			skipped = new(all.Sub(count))
		}
	}
	return unflatten[C](c, g.wrapAll(g.builder().Sized(g.use(count), func(b *ir.Builder, steps ir.Size) []*ir.Value {
		return g.within(b, func() []Array { return run(steps) })
	})))
}

// While runs f for as long as cond, a bool scalar, holds of the carry. The carry must keep
// its types and shapes.
func While[C any](init C, cond func(C) Array, f func(C) C, opts ...LoopOption) C {
	c := flatten(init)
	g := graphIn(c.leaves)
	test := g.function(c.types(), func(carries []Array) []Array {
		return []Array{cond(unflatten[C](c, carries)).needScalar(ir.Bools, "the condition", "reduce it to one value with Any or All, or put the loop in a Vmap for each element to stop by itself")}
	})
	o := merge(opts)
	if o.reversed {
		fail("use For, if the number of steps is known", "does not know its last step, so it cannot be Reversed")
	}
	// The op's first carry says whether to go on.
	tested := func(carries []Array, done Array) []Array {
		more := test.call(carries)[0]
		if o.maxSteps != nil {
			more = more.And(done.Lt(g.steps(o.maxSteps)))
		}
		return slices.Concat([]Array{more}, carries)
	}
	out := g.loop(o.attrs(ir.While), tested(c.leaves, g.Zeros(I64)), nil, func(i Array, carries, _ []Array) []Array {
		return tested(c.matching(flatten(f(unflatten[C](c, carries[1:]))), carryBeforeAndAfter), i.Add(1))
	})
	return unflatten[C](c, out[1:])
}

// Vmap applies f to each row of xs, and stacks the results. Whatever f captures is
// the same for every row.
func Vmap[X, Y any](xs X, f func(X) Y) Y {
	x := flatten(xs)
	n, g := x.rows(), graphIn(x.leaves)
	defer g.mapOver("Vmap", n)()
	var y tree
	each := g.function(ir.Map(x.types(), ir.Type.Row), func(rows []Array) []Array {
		y = flatten(f(unflatten[X](x, rows)))
		return y.leaves
	})
	if each.region.Contains(ir.Is(ir.Callback)) && !each.region.Interleaves() { // they must run in order
		attrs := ir.Attrs{Kind: ir.Scan, Sizes: ir.Shape{n}}
		return unflatten[Y](y, g.loop(attrs, nil, x.leaves, func(_ Array, _, rows []Array) []Array { return each.call(rows) }))
	}
	stacked := ir.Map(each.region.Results, func(v *ir.Value) ir.Type { return v.Stacked(n) })
	return unflatten[Y](y, each.transform(ir.Attrs{Kind: ir.Vmap, Sizes: ir.Shape{n}}, x.leaves, stacked))
}
