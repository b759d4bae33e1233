package hlo

import (
	"slices"
	"strings"

	"github.com/aotc/aotc/ir"
)

func (s site) reduceOp() []value {
	n, r := len(s.args)/2, s.op.Regions[0]
	xs, starts, axes := s.alike(s.args[:n]), s.args[n:], slices.Sorted(slices.Values(s.axes("dimensions")))
	for fn, beats := range map[ir.Fn]string{ir.Max: "GT", ir.Min: "LT"} {
		if n == 2 && s.formulaOf(r, "aibj") == strings.ReplaceAll(argExtreme, "BEATS", beats) && isIdentity(fn, starts[0]) {
			return s.argExtreme(fn, xs[0].Value, xs[1].Value, starts[1].Value, axes)
		}
	}
	return s.reduce(xs, starts, axes, s.combineBy(r))
}

// argExtreme is the region of argmax and argmin, for the values a and b at the indices i and j.
const argExtreme = "select(or(BEATS(a,b),NE(a,a)),a,b);select(or(or(BEATS(a,b),NE(a,a)),and(EQ(a,b),LT(i,j))),i,j)"

func isIdentity(fn ir.Fn, x value) bool {
	return !slices.ContainsFunc(flatten([]value{x}), func(v *ir.Value) bool {
		c, known := uniform(v)
		return !known || c != fn.Identity(v.DType) || v.DType == ir.Bool && fn != ir.And && fn != ir.Or
	})
}

// argExtreme finds the extreme, and then the first index at which it is, or a NaN.
func (e emitter) argExtreme(fn ir.Fn, x, indices, startIndex *ir.Value, axes []int) []value {
	top, beyond := e.Reduce(fn, x, axes), e.Const(startIndex.Type, ir.Min.Identity(startIndex.DType))
	found := e.Apply(ir.Or, e.Apply(ir.Eq, x, e.Unreduce(top, x.Shape, axes)), e.Apply(ir.Ne, x, x))
	first := e.Reduce(ir.Min, e.Apply(ir.Select, found, indices, beyond), axes)
	tiesStart := e.Apply(ir.Eq, top, e.Const(ir.Type{DType: x.DType}, fn.Identity(x.DType)))
	return reals([]*ir.Value{top, e.Apply(ir.Select, tiesStart, e.Apply(ir.Min, first, startIndex), first)})
}

// reduce folds some axes, which ascend.
func (e emitter) reduce(xs, starts []value, axes []int, c combine) []value {
	if fn, direct := c.fn(xs[0], ir.Add, ir.Max, ir.Min, ir.And, ir.Or); direct {
		// JAX undoes a broadcast in two steps, of which the second sums axes of size 1.
		all := ir.Range(0, xs[0].Rank())
		kept := slices.DeleteFunc(slices.Clone(all), func(axis int) bool { return slices.Contains(axes, axis) && xs[0].Shape[axis].Is(1) })
		x := labelled{e.arrange(labelled{xs[0], all}, kept), kept}
		total := x.each(func(v *ir.Value) *ir.Value { return e.Reduce(fn, v, ir.Map(among(axes, kept), x.axis)) })
		if !isIdentity(fn, starts[0]) {
			total = e.linear(fn, starts[0], total)
		}
		return []value{total}
	}
	rows := ir.Map(xs, func(x value) value { return e.rowsAlong(x, axes) })
	return e.scan(forward(rows[0].Shape[0]), e.repeated(starts, rows[0].Shape[1:]), rows, func(e emitter, _ *ir.Value, sofar, row []value) []value {
		return c.apply(e, sofar, row)
	})
}

// rowsAlong makes one first axis of some axes of x.
func (e emitter) rowsAlong(x value, axes []int) value {
	kept := ir.OtherAxes(x.Rank(), axes)
	return x.each(func(v *ir.Value) *ir.Value {
		return e.Reshape(e.Transpose(v, slices.Concat(axes, kept)), slices.Concat(ir.Shape{v.Shape.Pick(axes).Elements()}, v.Shape.Pick(kept)))
	})
}

func (e emitter) repeated(scalars []value, shape ir.Shape) []value {
	return ir.Map(scalars, func(x value) value {
		return x.each(func(v *ir.Value) *ir.Value { return e.Broadcast(v, shape, nil) })
	})
}

// running returns each partial result of a fold along an axis. Sums of f32 are kept in f64 on the way, since JAX adds them up as a tree.
func (e emitter) running(xs, starts []value, axis int, reverse bool, c combine) []value {
	if t := xs[0].elementType(); c.name == "add" && t == (elementType{part: ir.F32}) {
		wide := elementType{part: ir.F64}
		return []value{e.convert(e.running([]value{e.convert(xs[0], wide)}, []value{e.convert(starts[0], wide)}, axis, reverse, c)[0], t)}
	}
	rows := ir.Map(xs, func(x value) value { return e.rowsAlong(x, []int{axis}) })
	attrs := forward(rows[0].Shape[0])
	attrs.Reverse = reverse
	all := e.scan(attrs, e.repeated(starts, rows[0].Shape[1:]), rows, func(e emitter, _ *ir.Value, sofar, row []value) []value {
		next := c.apply(e, sofar, row)
		return slices.Concat(next, next)
	})
	return ir.Map(all[len(xs):], func(x value) value {
		return x.each(func(v *ir.Value) *ir.Value { return e.MoveAxis(v, 0, axis) })
	})
}
