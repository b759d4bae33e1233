package ir

import "slices"

func (b *Builder) emit1(attrs Attrs, t Type, operands ...*Value) *Value {
	return b.Emit(attrs, operands, []Type{t})[0]
}

// Const returns an array of the given elements.
func (b *Builder) Const(t Type, data ...Scalar) *Value {
	return b.emit1(Attrs{Kind: Const, Data: data}, t)
}

// Int returns the i64 scalar n.
func (b *Builder) Int(n int64) *Value { return b.Const(Type{DType: I64}, Scalar(n)) }

// Full returns an array of type t filled with x.
func (b *Builder) Full(t Type, x float64) *Value {
	return b.Broadcast(b.Const(Type{DType: t.DType}, t.DType.FromFloat(x)), t.Shape, nil)
}

// Zeros returns an array of type t filled with 0 or false.
func (b *Builder) Zeros(t Type) *Value { return b.Full(t, 0) }

// Iota returns 0, 1, ..., n-1 as i64.
func (b *Builder) Iota(n Size) *Value { return b.emit1(Attrs{Kind: Iota}, Type{I64, Shape{n}}) }

// DimValue returns n as an i64 scalar.
func (b *Builder) DimValue(n Size) *Value {
	if v, ok := n.Static(); ok {
		return b.Int(v)
	}
	return b.emit1(Attrs{Kind: DimValue, Sizes: Shape{n}}, Type{DType: I64})
}

// Apply applies fn to each element. Scalars among the operands are broadcast.
func (b *Builder) Apply(fn Fn, operands ...*Value) *Value {
	var shape Shape
	for _, v := range operands {
		if v.Rank() > 0 {
			shape = v.Shape
		}
	}
	operands = Map(operands, func(v *Value) *Value {
		if v.Rank() == 0 {
			return b.Broadcast(v, shape, nil)
		}
		return v
	})
	t := fn.Result(operands[len(operands)-1].DType)
	return b.emit1(Attrs{Kind: Elementwise, Fn: fn}, Type{t, shape}, operands...)
}

// SmallPower returns x to the power y by multiplying, if y is the constant 1, 2 or 3, and otherwise nil. Up to the
// cube, that is as accurate as Pow and much faster. It emits its ops with apply, such as [Builder.Apply].
func SmallPower(apply func(Fn, ...*Value) *Value, x, y *Value) *Value {
	c, known := y.Uniform()
	switch exponent := y.DType.Float(c); {
	case !known:
	case exponent == 1:
		return x
	case exponent == 2:
		return apply(Mul, x, x)
	case exponent == 3:
		return apply(Mul, apply(Mul, x, x), x)
	}
	return nil
}

// Convert converts each element of x to t.
func (b *Builder) Convert(x *Value, t DType) *Value {
	if x.DType == t {
		return x
	}
	return b.emit1(Attrs{Kind: Elementwise, Fn: Convert}, Type{t, x.Shape}, x)
}

// Broadcast repeats x to fill shape. Axis i of x becomes axes[i].
func (b *Builder) Broadcast(x *Value, shape Shape, axes []int) *Value {
	if len(shape) == x.Rank() {
		return x
	}
	return b.emit1(Attrs{Kind: Broadcast, Axes: axes}, Type{x.DType, shape}, x)
}

// Repeat stacks n copies of x along a new first axis.
func (b *Builder) Repeat(x *Value, n Size) *Value {
	return b.Broadcast(x, x.Stacked(n).Shape, Range(1, x.Rank()+1))
}

// Transpose returns the array whose axis i is x's axes[i].
func (b *Builder) Transpose(x *Value, axes []int) *Value {
	if slices.IsSorted(axes) {
		return x
	}
	return b.emit1(Attrs{Kind: Transpose, Axes: axes}, Type{x.DType, x.Shape.Pick(axes)}, x)
}

// MoveAxis moves one axis of x and keeps the others in order.
func (b *Builder) MoveAxis(x *Value, from, to int) *Value {
	return b.Transpose(x, slices.Insert(OtherAxes(x.Rank(), []int{from}), to, from))
}

// Reshape gives x another shape with as many elements.
func (b *Builder) Reshape(x *Value, shape Shape) *Value {
	if x.Shape.Equal(shape) {
		return x
	}
	return b.emit1(Attrs{Kind: Reshape}, Type{x.DType, shape}, x)
}

// Slice returns length elements of an axis, from start on.
func (b *Builder) Slice(x *Value, axis int, start, length Size) *Value {
	return b.window(Slice, x, axis, start, length)
}

// Window returns count windows of an axis. Each has length elements, a dilation apart, and starts a stride after the last.
func (b *Builder) Window(x *Value, axis int, count, length, stride, dilation Size) *Value {
	shape := slices.Concat(x.Shape[:axis], Shape{count, length}, x.Shape[axis+1:])
	return b.emit1(Attrs{Kind: Window, Axes: []int{axis}, Sizes: Shape{stride, dilation}}, Type{x.DType, shape}, x)
}

// Pad lengthens an axis with zeros. The elements of x begin at start.
func (b *Builder) Pad(x *Value, axis int, start, length Size) *Value {
	return b.window(Pad, x, axis, start, length)
}

func (b *Builder) window(kind Kind, x *Value, axis int, start, length Size) *Value {
	if start.Is(0) && length.Equal(x.Shape[axis]) {
		return x
	}
	attrs := Attrs{Kind: kind, Axes: []int{axis}, Sizes: Shape{start}}
	return b.emit1(attrs, Type{x.DType, x.Shape.With(axis, length)}, x)
}

// Concat joins arrays along an axis.
func (b *Builder) Concat(axis int, xs ...*Value) *Value {
	if len(xs) == 1 {
		return xs[0]
	}
	return b.emit1(Attrs{Kind: Concat, Axes: []int{axis}}, concatType(axis, xs), xs...)
}

// Dense returns x, copied so that its elements lie in row-major order.
func (b *Builder) Dense(x *Value) *Value {
	return b.emit1(Attrs{Kind: Concat, Axes: []int{0}}, x.Type, x)
}

func concatType(axis int, xs []*Value) Type {
	var n Size
	for _, x := range xs {
		n = n.Add(x.Shape[axis])
	}
	return Type{xs[0].DType, xs[0].Shape.With(axis, n)}
}

// Reduce folds the given axes, which ascend, with fn.
func (b *Builder) Reduce(fn Fn, x *Value, axes []int) *Value {
	if len(axes) == 0 {
		return x
	}
	t := Type{x.DType, x.Shape.Pick(OtherAxes(x.Rank(), axes))}
	return b.emit1(Attrs{Kind: Reduce, Fn: fn, Axes: axes}, t, x)
}

// Usage reports whether a mask is true anywhere along an axis; see [Attrs].
func (b *Builder) Usage(mask *Value, axis int) *Value {
	return b.emit1(Attrs{Kind: Reduce, Fn: Or, Axes: []int{axis}, Usage: true}, Type{Bool, slices.Delete(slices.Clone(mask.Shape), axis, axis+1)}, mask)
}

// Unreduce repeats x along the given axes of shape, and so undoes a Reduce's change of shape.
func (b *Builder) Unreduce(x *Value, shape Shape, axes []int) *Value {
	return b.Broadcast(x, shape, OtherAxes(len(shape), axes))
}

// Dot multiplies [..., m, k] by [..., k, n].
func (b *Builder) Dot(x, y *Value) *Value {
	last := x.Rank() - 1
	return b.emit1(Attrs{Kind: Dot}, Type{x.DType, x.Shape.With(last, y.Shape[last])}, x, y)
}

// Gather indexes the leading axes of x.
func (b *Builder) Gather(x *Value, indices ...*Value) *Value {
	return b.emit1(Attrs{Kind: Gather}, gatherType(x, indices), slices.Concat([]*Value{x}, indices)...)
}

func gatherType(x *Value, indices []*Value) Type {
	return Type{x.DType, slices.Concat(indices[0].Shape, x.Shape[len(indices):])}
}

// Scatter returns x with updates written at the indices, or combined there by fn.
func (b *Builder) Scatter(fn Fn, x, updates *Value, indices ...*Value) *Value {
	return b.emit1(Attrs{Kind: Scatter, Fn: fn}, x.Type, slices.Concat([]*Value{x, updates}, indices)...)
}

// StopGradient returns x with no derivative.
func (b *Builder) StopGradient(x *Value) *Value { return b.emit1(Attrs{Kind: StopGradient}, x.Type, x) }

// Undecided returns the condition x, marked so that a Reach counts every side of its choice.
// The mark goes inside a Broadcast, so that a choice between whole arrays is still seen to be one.
func (b *Builder) Undecided(x *Value) *Value {
	switch op := x.Op; {
	case op != nil && op.Kind == Undecided:
		return x
	case op != nil && op.Kind == Broadcast:
		return b.Broadcast(b.Undecided(op.Args[0]), x.Shape, op.Axes)
	}
	return b.emit1(Attrs{Kind: Undecided}, x.Type, x)
}

// Step builds one step of a loop, and returns the new carries followed by the rows to stack.
type Step func(b *Builder, step *Value, carries, rows []*Value) []*Value

// Loop emits the Scan or While that attrs describes, whatever its Carries says.
func (b *Builder) Loop(attrs Attrs, carries, xs []*Value, step Step) []*Value {
	attrs.Carries = len(carries)
	inner := b.Nest()
	inner.Within = attrs.Kind
	index := inner.Params(Type{DType: I64})[0]
	state := inner.Params(Types(carries)...)
	rows := inner.Params(Map(Types(xs), Type.Row)...)
	body := inner.Return(step(inner, index, state, rows)...)
	types := Types(carries)
	for _, y := range body.Results[len(carries):] {
		types = append(types, y.Stacked(attrs.Sizes[0]))
	}
	return b.Emit(attrs, slices.Concat(carries, xs), types, body)
}

// Scan emits a forward Scan of n steps.
func (b *Builder) Scan(n Size, carries, xs []*Value, step Step) []*Value {
	return b.Loop(Attrs{Kind: Scan, Sizes: Shape{n}}, carries, xs, step)
}

// Vmap emits a Vmap over the rows of some arrays.
func (b *Builder) Vmap(xs []*Value, each func(b *Builder, rows []*Value) []*Value) []*Value {
	n, region := xs[0].Shape[0], b.Body(Map(Types(xs), Type.Row), each)
	return b.Emit(Attrs{Kind: Vmap, Sizes: Shape{n}}, xs, Map(region.Results, func(v *Value) Type { return v.Stacked(n) }), region)
}

// Branch emits an op whose results have the types of its first region's, such as a Switch or a Sized.
func (b *Builder) Branch(attrs Attrs, operands []*Value, regions ...*Region) []*Value {
	return b.Emit(attrs, operands, Types(regions[0].Results), regions...)
}

// Block builds an open region that has no parameters.
func (b *Builder) Block(build func(b *Builder) []*Value) *Region {
	inner := b.Nest()
	return inner.Return(build(inner)...)
}

// If emits a Switch that runs then if p is true, and otherwise if not.
func (b *Builder) If(p *Value, then, otherwise func(b *Builder) []*Value) []*Value {
	return b.Branch(Attrs{Kind: Switch}, []*Value{b.Convert(p, I64)}, b.Block(otherwise), b.Block(then))
}

// Sized binds a new size to n, and builds ops that may use it.
func (b *Builder) Sized(n *Value, build func(b *Builder, n Size) []*Value) []*Value {
	name := b.FreshSize()
	body := b.Block(func(b *Builder) []*Value { return build(b, Name(name)) })
	return b.Branch(Attrs{Kind: Sized, Names: []string{name}}, []*Value{n}, body)
}
