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
// ahead, and each box starts from the last total of the one before. A long axis with few others is cut into parts, and takes three launches:
//
//	terms   [1 2 3 | 4 5 6 | 7 8 9]
//	sums    [6       15      24]       of each part
//	starts  [0       6       21]       their running totals, each without its own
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

func (n runningNest) inParts() {
	w, r, one := n.w, n.reductions[0], n.w.Int(1)
	results, all := n.product(n.kept, gridAxis.steps), n.reduced[0].steps()
	const moreLaunches = 2
	worth := all.Gt(w.Int(moreLaunches * tuning.StepsForALaunch * n.stepsAtOnce())).And(results.Lt(w.FullCard()))
	each := all.CeilDiv(w.FullCard().CeilDiv(results.Max(one))).RoundUp(n.stepsAtOnce())
	parts := worth.Choose(all.CeilDiv(each), one)
	several := parts.AtLeast(2)
	each = several.Choose(each, all)
	length := several.Choose(parts.Mul(n.product(n.kept, func(a gridAxis) code.Num { return a.length })), w.Int(0))
	w.WithScratch(r.wide(), length, func(room code.Num) {
		sums := n.sumsOfParts(room)
		eachPart := func(body func(p point, first code.Num)) {
			w.Launch(results.Mul(parts), func(task code.Num) {
				at := code.Digits(task, parts, results)
				p := n.odometer(n.kept, at[1]).next(n.origin())
				p.Scope = p.Bind(partsAxis, at[0].Instr()).Bind(partsCount, parts.Instr())
				body(p, at[0].Mul(each))
			})
		}
		w.If(several, func() {
			eachPart(func(p point, first code.Num) {
				sum := n.foldLanes(n.sum(p, first, each, n.stepsAtOnce()))[0]
				n.leaders(p).store(write{sums, sum})
			})
			n.ofSums(sums, parts).whole()
		})
		eachPart(func(p point, first code.Num) {
			start := w.Var(w.Float(r.wide(), 0).Splat(n.Warp))
			w.IfElse(several, func() { start.Set(n.wideValue(p, sums)) }, func() { start.Set(n.wideValue(p, n.start)) })
			last := n.run(p, start.Get(), first, each)
			w.If(several.Not(), func() { n.finish(p, last) })
		})
	})
}

// sumsOfParts returns the place in room of a part's sum. The parts are side by side, so that a warp's lanes can run along them.
func (n runningNest) sumsOfParts(room code.Num) *node {
	var offset ir.Size
	for _, a := range n.kept {
		offset = offset.Mul(a.size).Add(ir.Name(a.name))
	}
	return &node{kind: loadNode, dtype: room.DType(), value: room.Instr(), offset: offset.Mul(ir.Name(partsCount)).Add(ir.Name(partsAxis))}
}

// ofSums returns the nest that replaces each part's sum by its start.
func (n runningNest) ofSums(sums *node, parts code.Num) runningNest {
	r := n.reductions[0]
	second := n.alongParts(parts)
	second.nodes, second.reductions = []*node{sums}, []reduction{{r.fn, sums, r.to, r.pos}}
	return runningNest{grid: second.newGrid(), exclusive: true, start: n.start, rows: sums}
}

// wideValue computes x in the block that is being written, in the type in which totals are kept.
func (n runningNest) wideValue(p point, x *node) code.Num {
	return n.w.Wrap(p.inBranch(n.w.B).value(x)).As(n.reductions[0].wide()).Splat(n.Warp)
}

// finish stores the final carry, if it is wanted.
func (n runningNest) finish(p point, last code.Num) {
	if n.reductions[0].to != nil {
		n.put(n.leaders(p), []*loop.Instr{last.Instr()})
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
		p.store(write{n.rows, total.As(n.rows.dtype).Instr()})
	}
}
