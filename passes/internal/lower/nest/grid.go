package nest

import (
	"cmp"
	"slices"

	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/ir/loop"
	"github.com/aotc/aotc/passes/internal/lower/code"
	"github.com/aotc/aotc/passes/internal/tuning"
)

// A grid deals a warp's lanes out among the axes of a nest, once their sizes are known. The axis that is closest in
// memory gets as many as it can use, in a power of two, and the next axis gets the rest. So a warp covers a box
// of elements, and goes through the nest a box at a time. Each box is called a step.
//
//	[n, 1000]  a box of 1×32
//	[n, 3]     a box of 8×4, whose 24 elements are side by side in memory
type grid struct {
	*Nest
	w *code.Writer
	// These are in the order of their loops, outermost first.
	kept, reduced []gridAxis
	// spare is the number of bits in a lane's number beyond which it is outside the box.
	spare code.Num
}

// A gridAxis takes its place in the box from some bits of the lane's number.
type gridAxis struct {
	axis
	length, shift, bits code.Num
	backward            bool // its steps, and the places in each, start from its end
}

func (k *Nest) newGrid() grid {
	w := &code.Writer{Scope: k.Scope}
	g := grid{Nest: k, w: w, spare: w.Int(0)}
	closest := k.closestFirst()
	all := w.Int(code.WarpBits)
	for i, a := range closest {
		length := w.Dim(a.size)
		own := length.CeilLog2().Min(all.Sub(g.spare))
		if i == 0 && len(k.crossingLoads(closest)) > 0 {
			own = own.Min(all.Sub(w.Dim(closest[1].size).CeilLog2()).Max(w.Int(tuning.CrossingBits)))
		}
		placed := gridAxis{axis: a, length: length, shift: g.spare, bits: own}
		if g.spare = g.spare.Add(own); a.role == reducedAxis {
			g.reduced = slices.Insert(g.reduced, 0, placed)
		} else {
			g.kept = slices.Insert(g.kept, 0, placed)
		}
	}
	return g
}

// closestFirst returns the axes in order of how few accesses jump about along them. A tie goes to the one
// that the stores run along, since a cache makes up for scattered loads, and then to the later.
func (k *Nest) closestFirst() []axis {
	jumps := func(a axis) float64 {
		_, weight := k.strided(a.name)
		if len(k.stores) > 0 && runsAlong(k.stores[0].to, a) {
			weight -= tuning.ResultShare / 2
		}
		return weight
	}
	order := slices.Clone(k.axes)
	slices.SortFunc(order, func(a, b axis) int { return cmp.Or(cmp.Compare(jumps(a), jumps(b)), b.number-a.number) })
	return order
}

// runsAlong reports whether a loadNode's elements are consecutive along an axis.
func runsAlong(n *node, a axis) bool {
	stride, _, linear := n.offset.Linear(a.name)
	return linear && stride.Is(1)
}

// steps returns the number of boxes along the axis.
func (a gridAxis) steps() code.Num {
	return a.length.Add(a.width()).Plus(-1).Shr(a.bits)
}

func (a gridAxis) width() code.Num { return a.bits.TwoTo() }

// laneBits returns the bits of a lane's number that the axis has.
func (a gridAxis) laneBits() code.Num { return a.width().Plus(-1).Shl(a.shift) }

// place returns where each lane is in the box, along the axis.
func (a gridAxis) place() code.Num { return a.length.Writer().Lane().And(a.laneBits()).Shr(a.shift) }

// product multiplies something of each axis.
func (g grid) product(axes []gridAxis, of func(gridAxis) code.Num) code.Num {
	total := g.w.Int(1)
	for _, a := range axes {
		total = total.Mul(of(a))
	}
	return total
}

// keptElements returns the number of results that each reduction has.
func (g grid) keptElements() code.Num {
	return g.product(g.kept, func(a gridAxis) code.Num { return a.length })
}

// origin returns the point outside all loops, in the block that is being written.
func (g grid) origin() point {
	p := g.at(g.w.Scope)
	p.lanes, p.mask = g.Warp, g.w.Lane().Shr(g.spare).IsZero().Instr()
	return p
}

// An odometer counts through the steps of some axes, the last fastest. It divides only to find where it starts.
// It may run past the end, where the first axis is out of range in every lane.
type odometer struct {
	w      *code.Writer
	axes   []gridAxis
	digits []code.Var
}

func (g grid) odometer(axes []gridAxis, first code.Num) odometer {
	o := odometer{w: g.w, axes: axes}
	switch {
	case first.Is(0):
		o.digits = ir.Map(axes, func(gridAxis) code.Var { return g.w.Var(first) })
	case len(axes) > 0:
		o.digits = ir.Map(code.Digits(first, ir.Map(axes, gridAxis.steps)...), g.w.Var)
	}
	return o
}

// next returns the point of the present step, within p, and moves on.
func (o odometer) next(p point) point {
	w := o.w
	p = p.inBranch(w.B)
	carry := w.Int(1)
	for i, a := range slices.Backward(o.axes) {
		digit := o.digits[i].Get()
		index := digit.Shl(a.bits).Add(a.place())
		if p.mask = p.Both(p.mask, index.Lt(a.length).Instr()); a.backward {
			index = a.length.Plus(-1).Sub(index)
		}
		p.Scope = p.Bind(a.name, index.Splat(p.lanes).Instr()) // a load at a scalar would not be masked
		if digit = digit.Add(carry); i > 0 {
			wraps := digit.Eq(a.steps())
			digit, carry = wraps.Choose(w.Int(0), digit), wraps.As(ir.I64)
		}
		o.digits[i].Set(digit)
	}
	return p
}

// several returns the points of the next n steps.
func (o odometer) several(p point, n int) []point {
	return ir.Map(ir.Range(0, n), func(int) point { return o.next(p) })
}

// compute adds the terms of some points to the sums, and then makes their stores. So all their loads can be under way at once.
func (g grid) compute(points []point, sums []*loop.Instr) {
	writes := ir.Map(points, func(p point) []write { return g.accumulate(p, sums, true) })
	for i, p := range points {
		p.store(writes[i]...)
	}
}

// stepsAtOnce returns the number that a warp should have under way, to hide the wait for memory.
func (k *Nest) stepsAtOnce() int {
	switch {
	case k.cost < tuning.LightNest:
		return tuning.LightSteps
	case k.cost <= tuning.HeavyNest:
		return tuning.LightSteps / 2
	}
	return 1
}

// needsGrid reports whether a nest that one warp computes would leave lanes idle if they all ran along one axis.
func (k *Nest) needsGrid() bool {
	return k.HasWarps() && !k.InLane && len(k.axes) > 1 && k.axes[0].role != orderedAxis &&
		!ir.Int(k.Warp).AtMost(k.axes[k.vectorPlace()].size)
}

// onOneWarp builds the loops of such a nest, and returns the reductions that are scalars.
func (g grid) onOneWarp() []*loop.Instr {
	w, none := g.w, g.w.Int(0)
	terms := g.product(g.reduced, gridAxis.steps)
	if len(g.kept) == 0 {
		return g.wholeTotals(g.sum(g.origin(), none, terms, 1))
	}
	kept := g.odometer(g.kept, none)
	w.For(none, g.product(g.kept, gridAxis.steps), func(code.Num) {
		if p := kept.next(g.origin()); len(g.reductions) == 0 {
			g.compute([]point{p}, nil)
		} else {
			g.put(g.leaders(p), instrs(g.foldLanes(g.sum(p, none, terms, 1))))
		}
	})
	return nil
}

// onCard builds a nest that reduces nothing as one launch.
func (g grid) onCard() {
	w, most := g.w, g.stepsAtOnce()
	steps := g.product(g.kept, gridAxis.steps)
	many := steps.Ge(w.FullCard().Times(most))
	w.Launch(many.Choose(steps.CeilOver(most), steps), func(task code.Num) {
		take := func(n int) func() {
			return func() { g.compute(g.odometer(g.kept, task.Times(n)).several(g.origin(), n), nil) }
		}
		w.IfElse(many.And(w.Bool(most > 1)), take(most), take(1))
	})
}
