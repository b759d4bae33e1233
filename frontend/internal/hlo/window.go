package hlo

import (
	"slices"

	"github.com/aotc/aotc/ir"
)

// A window says how a pool or a kernel slides along one axis.
type window struct {
	length, stride, dilation ir.Size
	padding
}

var noWindow = window{length: one, stride: one, dilation: one}

func (w window) isNone() bool {
	return w.length.Is(1) && w.stride.Is(1) && w.low.Is(0) && w.high.Is(0) && w.interior.Is(0)
}

// windowsOf takes StableHLO's lists. Spreads are the dilations of the input, and edges has two for each axis.
func windowsOf(lengths, strides, spreads, dilations, edges ir.Shape) []window {
	return ir.Map(ir.Range(0, len(lengths)), func(i int) window {
		return window{lengths[i], strides[i], dilations[i], padding{edges[2*i], edges[2*i+1], spreads[i].Sub(one)}}
	})
}

// patches returns a view of the windows of x. An axis keeps its label for the place of a window,
// and is followed by one for the place within it, whose label is x's rank higher.
func (e emitter) patches(x, fill value, windows []window) labelled {
	p := labelled{e.pad(x, fill, ir.Map(windows, func(w window) padding { return w.padding })), ir.Range(0, x.Rank())}
	for label, w := range windows {
		if w.isNone() {
			continue
		}
		e.require(one, w.stride, "")
		e.require(one, w.dilation, "")
		axis, reach := p.axis(label), e.greater(w.length.Sub(one).Mul(w.dilation).Add(one), zero)
		count := e.greater(p.Shape[axis].Sub(reach).Add(w.stride), zero).Div(w.stride)
		p.value = p.each(func(v *ir.Value) *ir.Value { return e.Window(v, axis, count, w.length, w.stride, w.dilation) })
		p.labels = slices.Insert(p.labels, axis+1, x.Rank()+label)
	}
	return p
}

// withinAxes returns the axes of the patches of an array of some rank that run within a window.
func withinAxes(p labelled, rank int) []int {
	return ir.Map(without(p.labels, ir.Range(0, rank)), p.axis)
}

func (s site) reduceWindowOp() []value {
	windows := windowsOf(s.sizes("window_dimensions"), s.sizes("window_strides"), s.sizes("base_dilations"), s.sizes("window_dilations"), s.sizes("padding"))
	return s.reduceWindow(s.args, windows, s.combineBy(s.op.Regions[0]))
}

// dynamicReduceWindow has those five lists as its last operands.
func (s site) dynamicReduceWindow() []value {
	n := len(s.args) - 5
	lists := ir.Map(s.args[n:], s.shapeIn)
	f := s.function(s.attribute("called_computations").List[0].Text)
	return s.reduceWindow(s.args[:n], windowsOf(lists[0], lists[1], lists[2], lists[3], lists[4]), s.combineBy(f.Regions[0]))
}

func (e emitter) reduceWindow(args []value, windows []window, c combine) []value {
	xs, starts := e.alike(args[:len(args)/2]), args[len(args)/2:]
	if axis, reverse, ok := cumulative(windows, xs[0].Shape); ok {
		return e.running(xs, starts, axis, reverse, c)
	}
	var p labelled
	views := ir.Map(ir.Range(0, len(xs)), func(i int) value {
		p = e.patches(xs[i], starts[i], windows)
		return p.value
	})
	return e.reduce(views, starts, withinAxes(p, xs[0].Rank()), c)
}

// cumulative recognises the windows of cumsum and the like, which reach back to the start of one axis, or on to its end.
// Taken one by one, they would cost the square of its length.
func cumulative(windows []window, shape ir.Shape) (axis int, reverse, ok bool) {
	sliding := slices.DeleteFunc(ir.Range(0, len(windows)), func(axis int) bool { return windows[axis].isNone() })
	if len(sliding) != 1 {
		return 0, false, false
	}
	axis = sliding[0]
	w, n := windows[axis], shape[axis]
	whole := w.length.Equal(n) && w.stride.Is(1) && w.dilation.Is(1) && w.interior.Is(0) && w.low.Add(w.high).Equal(n.Sub(one))
	return axis, w.low.Is(0), whole && (w.low.Is(0) || w.high.Is(0))
}

// selectAndScatter is the gradient of a pool: each element of the source is added where its window has the element that the first region prefers.
func (s site) selectAndScatter() value {
	x, source, start := s.args[0], s.args[1], s.args[2]
	if name := s.combiner(s.op.Regions[1]); name != "add" && (name != "or" || x.DType != ir.Bool) || x.isComplex() {
		s.lacks(otherWay, "a select_and_scatter that does not add real numbers")
	}
	ones := slices.Repeat(ir.Shape{one}, x.Rank())
	windows := windowsOf(s.sizes("window_dimensions"), s.sizes("window_strides"), ones, ones, s.sizes("padding"))
	p := s.patches(x, s.filled(x, 0), windows)
	within := withinAxes(p, x.Rank())
	inside := s.patches(plain(s.Full(ir.Type{DType: ir.Bool, Shape: x.Shape}, 1)), plain(s.Zeros(ir.Type{DType: ir.Bool})), windows)
	chosen := s.preferred(p.value, inside.value, within)

	taps := p.Shape.Pick(within)
	numbers := s.Broadcast(s.Reshape(s.Convert(s.Iota(taps.Elements()), ir.I32), taps), p.Shape, within)
	shares := s.Apply(ir.Select, s.Apply(ir.Eq, numbers, s.Unreduce(chosen, p.Shape, within)),
		s.Unreduce(s.conform(source.Value, chosen.Shape), p.Shape, within), s.scalar(x.Value, 0))
	sums := s.sumPatches(shares, x.Shape, windows)
	if fn := fnFor("add", x.DType); !isIdentity(fn, start) {
		sums = s.Apply(fn, start.Value, sums)
	}
	return plain(sums)
}

// preferred returns, for each window, the number of the element that is left when each in turn is set against the best so far.
func (s site) preferred(patches, inside value, within []int) *ir.Value {
	const mostUnrolled = 16 // so that the windows of the usual pools are compared in one pass
	direction := s.combiner(s.op.Regions[0])
	if direction != "GE" && direction != "LE" {
		s.lacks(otherWay, "a select_and_scatter that does not select the largest or the smallest")
	}
	step := func(e emitter, i *ir.Value, best, next []value) []value {
		a, b := e.numeric(best[0].Value), e.numeric(next[0].Value)
		if direction == "GE" {
			a, b = b, a
		}
		stays := e.Apply(ir.And, e.Apply(ir.Le, a, b), e.Apply(ir.Le, e.scalar(best[1].Value, 0), best[1].Value))
		wins := e.Apply(ir.And, next[1].Value, e.Apply(ir.Not, stays))
		return []value{e.choose(wins, next[0], best[0]), e.choose(wins, plain(e.Convert(i, ir.I32)), best[1])}
	}
	places, taps := patches.Shape.Pick(ir.OtherAxes(patches.Rank(), within)), patches.Shape.Pick(within)
	best := reals([]*ir.Value{s.Zeros(ir.Type{DType: patches.DType, Shape: places}), s.Full(ir.Type{DType: ir.I32, Shape: places}, -1)})
	count, _ := taps.Elements().Static()
	if count > mostUnrolled {
		return s.scan(forward(taps.Elements()), best, []value{s.rowsAlong(patches, within), s.rowsAlong(inside, within)}, step)[1].Value
	}
	for i := range count {
		best = step(s.emitter, s.Int(i), best, []value{s.tap(patches, within, i), s.tap(inside, within, i)})
	}
	return best[1].Value
}

// numeric makes numbers of bools.
func (e emitter) numeric(v *ir.Value) *ir.Value {
	if v.DType == ir.Bool {
		return e.ordered(v)
	}
	return v
}

// tap returns element i of each window.
func (e emitter) tap(patches value, within []int, i int64) value {
	v := patches.Value
	for _, axis := range slices.Backward(within) {
		length, _ := v.Shape[axis].Static()
		v, i = e.Slice(v, axis, ir.Int(i%length), one), i/length
	}
	return plain(e.Reshape(v, v.Shape.Pick(ir.OtherAxes(v.Rank(), within))))
}

// sumPatches adds each element of some patches to the place that it would have been taken from. That is the
// transpose of taking them, which the compiler knows how to do well, as a VJP. Only floats have one, and f64 holds any 32-bit integer.
func (e emitter) sumPatches(patches *ir.Value, shape ir.Shape, windows []window) *ir.Value {
	switch t := patches.DType; {
	case t == ir.Bool:
		return e.Convert(e.sumPatches(e.Convert(patches, ir.F32), shape, windows), t)
	case t.IsInt():
		low, high := e.halves(e.Convert(patches, ir.U64))
		sum := func(half *ir.Value) *ir.Value {
			return e.Convert(e.sumPatches(e.Convert(half, ir.F64), shape, windows), ir.U64)
		}
		return e.Convert(e.joined(sum(low), sum(high)), t)
	}
	t := ir.Type{DType: patches.DType, Shape: shape}
	take := e.Body([]ir.Type{t}, func(b *ir.Builder, x []*ir.Value) []*ir.Value {
		return []*ir.Value{e.in(b).patches(plain(x[0]), plain(e.in(b).scalar(patches, 0)), windows).Value}
	})
	return e.Emit(ir.Attrs{Kind: ir.VJP}, []*ir.Value{e.Zeros(t), patches}, []ir.Type{patches.Type, t}, take)[1]
}
