package simplify

import (
	"math"
	"slices"

	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/passes/internal/axes"
)

// fold returns a simpler value equal to the result of op, an array op, or nil.
func fold(b *ir.Builder, op *ir.Op) *ir.Value {
	switch op.Kind {
	case ir.DimValue:
		if n, ok := op.Sizes[0].Static(); ok {
			return b.Int(n)
		}
	case ir.Elementwise:
		if v := foldIdentity(op); v != nil {
			return v
		}
		if v := foldPads(b, op); v != nil {
			return v
		}
		return foldElementwise(b, op)
	case ir.Reduce:
		if v := foldTotal(b, op); v != nil {
			return v
		}
		return foldReduce(b, op)
	case ir.Broadcast, ir.Transpose, ir.Reshape, ir.Slice:
		return foldLayout(b, op)
	case ir.Concat:
		return foldConcat(b, op)
	case ir.Dot:
		return foldDot(b, op)
	case ir.Window:
		return foldWindow(b, op)
	case ir.Gather, ir.Scatter:
		return foldIndexed(b, op)
	default:
	}
	return nil
}

func is(v *ir.Value, x ir.Scalar) bool {
	c, ok := v.Uniform()
	return ok && c == x
}

// foldIdentity returns the operand that an elementwise op passes through unchanged, or nil.
func foldIdentity(op *ir.Op) *ir.Value {
	x, y := op.Args[0], op.Args[len(op.Args)-1]
	t := y.DType
	either := func(neutral ir.Scalar) *ir.Value {
		switch {
		case is(x, neutral):
			return y
		case is(y, neutral):
			return x
		}
		return nil
	}
	switch op.Fn {
	case ir.Add:
		return either(ir.Neg.Eval(t, t, 0))
	case ir.Mul:
		return either(t.FromInt(1))
	case ir.And, ir.Or:
		neutral := op.Fn.Identity(t)
		if absorbing := ir.Not.Eval(t, t, neutral); t == ir.Bool && (x == y || is(x, absorbing)) {
			return x
		} else if t == ir.Bool && is(y, absorbing) {
			return y
		}
		if t == ir.Bool {
			return either(neutral)
		}
	case ir.Sub, ir.Div:
		if op.Fn == ir.Sub && is(y, 0) || op.Fn == ir.Div && is(y, t.FromInt(1)) {
			return x
		}
	case ir.Neg, ir.Not:
		if x.Op != nil && x.Op.Kind == ir.Elementwise && x.Op.Fn == op.Fn {
			return x.Op.Args[0]
		}
	case ir.Select:
		if is(x, 1) {
			return op.Args[1]
		}
		if is(x, 0) || op.Args[1] == y {
			return y
		}
	default:
	}
	return nil
}

// foldElementwise evaluates an op on constants, and does an op on broadcasts before the broadcast.
//
//	mul (broadcast a), (broadcast b)  =>  broadcast (mul a, b)
func foldElementwise(b *ir.Builder, op *ir.Op) *ir.Value {
	out := op.Results[0].Type
	var constants []ir.Scalar
	var axes []int
	for _, v := range op.Args {
		if c, ok := v.Uniform(); ok {
			constants = append(constants, c)
		} else if from := v.From(ir.Broadcast); from != nil {
			axes = append(axes, from.Axes...)
		} else {
			return nil
		}
	}
	// Elementary functions are left to the generated code, whose last bits differ from Go's.
	if len(constants) == len(op.Args) && !op.Fn.IsElementary() {
		c := op.Fn.Eval(op.Args[len(op.Args)-1].DType, out.DType, constants...)
		// An op that makes a NaN stays, so that it can be named as the source.
		if !math.IsNaN(out.DType.Float(c)) {
			return b.Broadcast(b.Const(ir.Type{DType: out.DType}, c), out.Shape, nil)
		}
	}
	slices.Sort(axes)
	if axes = slices.Compact(axes); len(axes) == out.Rank() {
		return nil
	}
	shape := out.Shape.Pick(axes)
	args := ir.Map(op.Args, func(v *ir.Value) *ir.Value {
		if c, ok := v.Uniform(); ok {
			return b.Broadcast(b.Const(ir.Type{DType: v.DType}, c), shape, nil)
		}
		return b.Broadcast(v.Op.Args[0], shape, placesIn(axes, v.Op.Axes))
	})
	return b.Broadcast(b.Emit(op.Attrs, args, []ir.Type{{DType: out.DType, Shape: shape}})[0], out.Shape, axes)
}

func placesIn(all, some []int) []int {
	return ir.Map(some, func(axis int) int { return slices.Index(all, axis) })
}

// foldTotal reduces all of an array without first reshaping it or joining its two parts.
func foldTotal(b *ir.Builder, op *ir.Op) *ir.Value {
	from := op.Args[0].Op
	if from == nil || op.Results[0].Rank() > 0 || from.Kind != ir.Reshape && (from.Kind != ir.Concat || len(from.Args) != 2) {
		return nil
	}
	if from.Kind == ir.Concat && op.Fn != ir.Add && op.Results[0].DType.IsFloat() {
		return nil // tied extremes share a gradient evenly, whichever part they are in
	}
	totals := ir.Map(from.Args, func(v *ir.Value) *ir.Value { return b.Reduce(op.Fn, v, ir.Range(0, v.Rank())) })
	if len(totals) == 1 {
		return totals[0]
	}
	return b.Apply(op.Fn, totals...)
}

// foldReduce reduces a broadcast without visiting its repeats.
//
//	sum (broadcast x to [n])  =>  n > 0 ? n*x : 0
func foldReduce(b *ir.Builder, op *ir.Op) *ir.Value {
	from := op.Args[0].From(ir.Broadcast)
	if from == nil {
		return nil
	}
	shape, out := op.Args[0].Shape, op.Results[0].Type
	var inner, kept []int
	repeats := ir.Int(1)
	for axis, n := range shape {
		i, reduced := slices.Index(from.Axes, axis), slices.Contains(op.Axes, axis)
		switch {
		case i >= 0 && reduced:
			inner = append(inner, i)
		case i >= 0:
			kept = append(kept, axis)
		case reduced:
			repeats = repeats.Mul(n)
		}
	}
	if op.Usage && len(inner) > 0 && axes.Large(from.Args[0].Shape) {
		return nil // the scheduler must still know it for what it is
	}
	x, count := b.Reduce(op.Fn, from.Args[0], inner), b.DimValue(repeats)
	if op.Fn == ir.Add {
		x = b.Apply(ir.Mul, x, b.Convert(count, out.DType))
	}
	empty := b.Const(ir.Type{DType: out.DType}, op.Fn.Identity(out.DType))
	x = b.Apply(ir.Select, b.Apply(ir.Lt, b.Int(0), count), x, empty)
	return b.Broadcast(x, out.Shape, placesIn(ir.OtherAxes(len(shape), op.Axes), kept))
}
