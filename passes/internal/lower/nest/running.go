package nest

import (
	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/ir/loop"
	"github.com/aotc/aotc/passes/internal/lower/buffer"
	"github.com/aotc/aotc/passes/internal/lower/code"
	"github.com/aotc/aotc/passes/internal/running"
	"github.com/aotc/aotc/passes/internal/tuning"
)

// On a GPU, running totals along the first axis are a nest too. Within a box the lanes pass their totals on, 1, 2, 4, ... places
// ahead, and each box starts from the last total of the one before. A long axis with few others is cut into parts, and takes two launches.
// The first leaves the sum of each part. In the second, each adds up the sums before its own, and starts from there.
//
//	terms   [1 2 3 |  4  5  6 |  7  8  9]
//	sums    [6     | 15       | 24      ]
//	totals  [1 3 6 | 10 15 21 | 28 36 45]

// A runningNest has one reduction, whose totals on the way are kept.
type runningNest struct {
	grid
	exclusive bool
	start     *node
	rows      *node // where the totals go
}

// Running builds the nest of a [running.Total], whose terms have the nest's shape. If last is not nil, it is given the final carry.
func (k *Nest) Running(op *ir.Op, rows, last *buffer.View) {
	total, _ := running.Of(op)
	k.setRole([]int{0}, reducedAxis)
	r := reduction{fn: total.Fn, of: k.element(op.Args[1], k.index, nil), pos: k.B.Pos}
	if carried := op.Args[0].DType; r.of.dtype != carried {
		r.of = k.add(node{kind: applyNode, dtype: carried, fn: ir.Convert, args: []*node{r.of}})
	}
	if last != nil {
		r.to = k.access(last, k.index[1:], nil)
	}
	n := runningNest{exclusive: total.Exclusive, start: k.element(op.Args[0], k.index[1:], nil), rows: k.access(rows, k.index, nil)}
	k.reductions = []reduction{r}
	k.joinAxes()
	k.cost = k.elementCost()
	k.Report.Kernels = append(k.Report.Kernels, loop.Kernel{Pos: op.Pos, What: "running " + r.fn.String(), Shape: k.shape, Lanes: k.Warp, Parallel: !k.Confined()})
	n.grid = k.newGrid()
	n.reduced[0].backward = op.Reverse
	if k.Confined() {
		n.whole()
	} else {
		n.inParts()
	}
}

// MemoryOrder returns the axes of v, which has the nest's shape, from the one along which it jumps most to the one that it runs along.
func (k *Nest) MemoryOrder(v *ir.Value) []int {
	k.element(v, k.index, nil)
	var order []int
	for _, a := range k.closestFirst() {
		order = append([]int{a.number}, order...)
	}
	return append(ir.OtherAxes(v.Rank(), order), order...)
}

// whole gives each step of the kept axes to one warp.
func (n runningNest) whole() {
	w := n.w
	w.Launch(n.product(n.kept, gridAxis.steps), func(task code.Num) {
		p := n.odometer(n.kept, task).next(n.origin())
		n.finish(p, n.run(p, n.wideValue(p, n.start), w.Int(0), n.reduced[0].steps()))
	})
}

// inParts launches the nest. Each part is a block, whose warps take its steps in order.
func (n runningNest) inParts() {
	w, one := n.w, n.w.Int(1)
	results, all := n.product(n.kept, gridAxis.steps), n.reduced[0].steps()
	worth := all.Gt(w.Int(tuning.StepsForALaunch * n.stepsAtOnce())).And(results.Times(2).Lt(w.FullCard()))
	w.IfElse(worth, func() {
		each := all.CeilDiv(w.FullCard().CeilDiv(results.Max(one)).RoundUp(tuning.SumWarps)).RoundUp(n.stepsAtOnce())
		parts := all.CeilDiv(each.Times(tuning.SumWarps))
		ofParts := parts.Mul(n.keptElements())
		w.WithScratch(n.reductions[0].wide(), ofParts.Times(1+tuning.SumWarps), func(room code.Num) {
			c := cutAxis{n, parts, each, n.placeOfSum(room), n.placeOfSum(room.Move(ofParts))}
			c.eachWarp(c.leaveSums)
			c.eachWarp(c.runFromSums)
		})
	}, n.whole)
}

// A cutAxis is a runningNest whose axis is cut into parts.
type cutAxis struct {
	runningNest
	parts, each        code.Num // each is the steps of one warp
	partSums, warpSums *node
}

// placeOfSum returns the place in room of the sum whose number is partsAxis.
func (n runningNest) placeOfSum(room code.Num) *node {
	return &node{kind: loadNode, dtype: room.DType(), value: room.Instr(), offset: n.offsetOfPart()}
}

func (c cutAxis) eachWarp(body func(p point, part, warp code.Num)) {
	results := c.product(c.kept, gridAxis.steps)
	c.w.LaunchBlocks(results.Mul(c.parts), tuning.SumWarps, func(block, warp code.Num) {
		at := code.Digits(block, c.parts, results)
		body(c.odometer(c.kept, at[1]).next(c.origin()), at[0], warp)
	})
}

func (c cutAxis) leaveSums(p point, part, warp code.Num) {
	number := part.Times(tuning.SumWarps).Add(warp)
	leave := func(p point, to *node, number, sum code.Num) {
		p.Scope = p.Bind(partsAxis, number.Instr())
		p.store(write{to, sum.Instr()})
	}
	sums := c.foldLanes(c.sum(p, number.Mul(c.each), c.each, c.stepsAtOnce()))
	leave(c.leaders(p), c.warpSums, number, sums[0])
	sums = c.foldTeam(sums, warp, c.w.Int(tuning.SumWarps))
	leave(c.leaders(p).where(warp.IsZero()), c.partSums, part, sums[0])
}

func (c cutAxis) runFromSums(p point, part, warp code.Num) {
	w, fn, first := c.w, c.reductions[0].fn, part.Times(tuning.SumWarps)
	parts := c.over(c.partSums, part)
	each := parts.reduced[0].steps().CeilOver(tuning.SumWarps).RoundUp(tuning.LightSteps)
	earlier := parts.foldTeam(parts.foldLanes(parts.sum(p, warp.Mul(each), each, tuning.LightSteps)), warp, w.Int(tuning.SumWarps))[0]

	inPart := *c.warpSums
	inPart.value = w.Wrap(inPart.value).Move(first.Mul(c.keptElements())).Instr()
	warps := c.over(&inPart, warp)
	earlier = earlier.Combine(fn, warps.foldLanes(warps.sum(p, w.Int(0), warps.reduced[0].steps(), 1))[0])

	last := c.run(p, c.wideValue(p, c.start).Combine(fn, earlier), first.Add(warp).Mul(c.each), c.each)
	c.finish(p.where(first.Add(warp).Plus(1).Eq(c.parts.Times(tuning.SumWarps))), last)
}

// over returns a grid with the same lanes, which reduces the first n of some sums.
func (c cutAxis) over(sums *node, n code.Num) grid {
	g, along := c.grid, c.reduced[0]
	along.name, along.length, along.backward = partsAxis, n, false
	g.Nest = &Nest{Scope: c.Scope, reductions: []reduction{{fn: c.reductions[0].fn, of: sums}}}
	g.reduced = []gridAxis{along}
	return g
}

// wideValue computes x in the block that is being written, in the type in which totals are kept.
func (n runningNest) wideValue(p point, x *node) code.Num {
	return n.w.Wrap(p.inBranch(n.w.B).value(x)).As(n.reductions[0].wide()).Splat(n.Warp)
}

// finish stores the final carry, if it is wanted.
func (n runningNest) finish(p point, last code.Num) {
	if n.reductions[0].to != nil {
		n.put(n.leaders(p), instrs([]code.Num{last}))
	}
}

// run stores the totals of some steps, and returns the last. Their number is a multiple of stepsAtOnce unless they reach the end.
func (n runningNest) run(p point, start, first, steps code.Num) code.Num {
	w, carry, terms := n.w, n.w.Var(start), n.odometer(n.reduced, first)
	take := func(atOnce int) func() {
		return func() {
			w.Steps(w.Int(0), steps, atOnce, func(code.Num) { n.advance(terms.several(p, atOnce), carry) })
		}
	}
	if n.Confined() {
		take(1)()
	} else {
		w.IfElse(steps.AtLeast(n.stepsAtOnce()), take(n.stepsAtOnce()), take(1))
	}
	return carry.Get()
}

// advance takes a carry through the points of some consecutive steps.
func (n runningNest) advance(points []point, carry code.Var) {
	w, r, along := n.w, n.reductions[0], n.reduced[0]
	nothing := w.Wrap(w.B.Const(loop.Scalar(r.wide()), r.fn.Identity(r.wide())))
	place := along.place()
	back := func(x code.Num, places int) code.Num { return x.Permute(w.Lane().Sub(w.Int(places).Shl(along.shift))) }
	within := ir.Map(points, func(p point) code.Var {
		return w.Var(w.Wrap(p.mask).Choose(w.Wrap(p.value(r.of)).As(r.wide()), nothing))
	})
	w.If(along.bits.AtLeast(1), func() {
		for _, v := range within {
			x := v.Get()
			for places := 1; places < n.Warp; places *= 2 {
				x = place.AtLeast(places).Choose(back(x, places).Combine(r.fn, x), x)
			}
			v.Set(x)
		}
	})
	for i, p := range points {
		before := carry.Get()
		total := before.Combine(r.fn, within[i].Get())
		carry.Set(total.Permute(w.Lane().Or(along.laneBits())))
		if n.exclusive {
			total = place.IsZero().Choose(before, back(total, 1))
		}
		p.store(write{n.rows, total.As(r.of.dtype).As(n.rows.dtype).Instr()})
	}
}
