package schedule

import (
	"slices"

	"github.com/aotc/aotc/ir"
)

// A place is one axis of one value.
type place struct {
	value *ir.Value
	axis  int
}

// A thread is an axis along which an op is independent: it gives the same results
// if it is run on parts of that axis. It holds the axis's number in each value that
// has it, those inside the op's regions included.
type thread map[*ir.Value]int

// ties records which places must be cut together, and which cannot be cut.
type ties struct {
	with  map[place][]place
	whole map[place]bool
}

// threadOf returns the thread of op that passes through start, or nil if there is
// none. It passes through all of op's results.
func threadOf(op *ir.Op, start place) thread {
	t := ties{map[place][]place{}, map[place]bool{}}
	t.add(op)
	for _, r := range op.Regions {
		r.Walk(t.add)
	}
	found := thread{}
	for work := []place{start}; len(work) > 0; {
		p := work[len(work)-1]
		work = work[:len(work)-1]
		axis, seen := found[p.value]
		if t.whole[p] || seen && axis != p.axis {
			return nil
		}
		if !seen {
			found[p.value] = p.axis
			work = append(work, t.with[p]...)
		}
	}
	for _, v := range op.Results {
		if _, ok := found[v]; !ok {
			return nil
		}
	}
	return found
}

// match ties each axis of x to the axis of y that target gives. A negative one means that it cannot be cut.
func (t ties) match(x, y *ir.Value, target func(axis int) int) {
	for axis := range x.Shape {
		if p, q := (place{x, axis}), (place{y, target(axis)}); q.axis < 0 {
			t.whole[p] = true
		} else {
			t.with[p], t.with[q] = append(t.with[p], q), append(t.with[q], p)
		}
	}
}

// pair ties the trailing axes of each of xs to those of its match in ys. Axes of x before those cannot be cut.
func (t ties) pair(xs, ys []*ir.Value) {
	for i, x := range xs {
		t.match(x, ys[i], func(axis int) int { return axis + ys[i].Rank() - x.Rank() })
	}
}

func (t ties) keepWhole(values ...*ir.Value) {
	for _, v := range values {
		t.match(v, nil, func(int) int { return -1 })
	}
}

func (t ties) add(op *ir.Op) {
	switch op.Kind {
	case ir.Scan, ir.While, ir.Switch, ir.Sized:
		for _, r := range op.Regions {
			t.pair(op.Captured(), r.Params[len(op.Own(r)):])
			t.pair(op.Results, r.Results)
		}
		if op.Kind.IsLoop() {
			t.pair(op.Operands(), op.Regions[0].Params[1:])
			t.pair(op.Args[:op.Carries], op.Results)
		}
	case ir.Elementwise, ir.Broadcast, ir.Transpose, ir.Reshape, ir.Slice, ir.Pad, ir.Concat, ir.Reduce:
		out := op.Results[0]
		for _, x := range op.Args {
			t.match(x, out, func(axis int) int { return resultAxis(op, axis) })
		}
		for axis := range out.Shape {
			reached := slices.ContainsFunc(ir.Range(0, op.Args[0].Rank()), func(a int) bool { return resultAxis(op, a) == axis })
			if !reached && op.Kind != ir.Broadcast {
				t.whole[place{out, axis}] = true
			}
		}
	default:
		t.keepWhole(slices.Concat(op.Args, op.Results)...)
	}
}

// resultAxis returns the axis of op's result that an axis of its operands becomes, or -1.
func resultAxis(op *ir.Op, axis int) int {
	from, to := op.Args[0].Shape, op.Results[0].Shape
	switch op.Kind {
	case ir.Broadcast:
		return op.Axes[axis]
	case ir.Transpose:
		return slices.Index(op.Axes, axis)
	case ir.Reduce:
		return slices.Index(ir.OtherAxes(len(from), op.Axes), axis)
	case ir.Reshape:
		return slices.IndexFunc(ir.Range(0, len(to)), func(a int) bool {
			return !to[a].Is(1) && to[a].Equal(from[axis]) && to[:a].Elements().Equal(from[:axis].Elements())
		})
	default:
		if slices.Contains(op.Axes, axis) {
			return -1
		}
		return axis
	}
}
