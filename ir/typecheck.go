package ir

import (
	"errors"
	"fmt"
	"runtime"
	"slices"
)

var (
	boolScalar = Type{DType: Bool}
	i64Scalar  = Type{DType: I64}
)

// check reports whether op's operands, attributes, regions and results agree.
func (op *Op) check() (err error) {
	defer func() {
		// A malformed op may lack an operand, axis or region that its rule reads.
		switch r := recover().(type) {
		case nil:
		case runtime.Error:
			err = fmt.Errorf("malformed: %s of %v lacks an operand, result, axis or region", op.Attrs, Types(op.Args))
		default:
			err = fmt.Errorf("malformed: %v", r)
		}
	}()
	for _, r := range op.Regions {
		if !sameTypes(Types(r.Params[len(op.Own(r)):]), Types(op.Captured())) {
			return errors.New("a region's last parameters are not the captures")
		}
	}
	var ok bool
	if op.Kind < Scan { // the kinds that only compute one array
		ok = len(op.Results) == 1 && len(op.Regions) == 0 && op.checkArray(op.Args, op.Results[0].Type)
	} else {
		ok = op.checkControl(Types(op.Operands()), Types(op.Results))
	}
	if !ok {
		return fmt.Errorf("%s cannot take %v to %v", op.Attrs, Types(op.Args), Types(op.Results))
	}
	return nil
}

func sameTypes(a, b []Type) bool { return slices.EqualFunc(a, b, Type.Equal) }

func ascending(axes []int, rank int) bool {
	return slices.IsSorted(axes) && len(axes)+len(OtherAxes(rank, axes)) == rank
}

func (op *Op) checkArray(args []*Value, out Type) bool {
	switch op.Kind {
	case Const:
		return len(args) == 0 && out.Shape.Elements().Is(int64(len(op.Data)))
	case Iota:
		return len(args) == 0 && out.DType == I64 && out.Rank() == 1
	case DimValue:
		return len(args) == 0 && len(op.Sizes) == 1 && out.Equal(i64Scalar)
	case Elementwise:
		return op.checkElementwise(args, out)
	case Concat:
		axis := op.Axes[0]
		return out.Equal(concatType(axis, args)) && !slices.ContainsFunc(args, func(x *Value) bool {
			return !x.Equal(Type{out.DType, out.Shape.With(axis, x.Shape[axis])})
		})
	case Dot:
		x, y, r := args[0], args[1], out.Rank()
		k := x.Shape[r-1]
		return len(args) == 2 && Numbers.Has(out.DType) &&
			x.Equal(Type{out.DType, out.Shape.With(r-1, k)}) && y.Equal(Type{out.DType, out.Shape.With(r-2, k)})
	case Gather:
		return checkIndices(args[1:]) && out.Equal(gatherType(args[0], args[1:]))
	case Scatter:
		return checkIndices(args[2:]) && out.Equal(args[0].Type) && args[1].Equal(gatherType(args[0], args[2:])) &&
			(op.Fn == NoFn || (op.Fn == Add || op.Fn == Or) && op.Fn.Domain().Has(out.DType))
	default:
		return len(args) == 1 && args[0].DType == out.DType && op.checkShape(args[0].Shape, out)
	}
}

func (op *Op) checkShape(in Shape, out Type) bool {
	switch op.Kind {
	case Broadcast:
		return ascending(op.Axes, out.Rank()) && in.Equal(out.Shape.Pick(op.Axes))
	case Transpose:
		return slices.Equal(slices.Sorted(slices.Values(op.Axes)), Range(0, len(in))) && out.Shape.Equal(in.Pick(op.Axes))
	case Reshape:
		return in.Elements().Equal(out.Shape.Elements())
	case Reduce:
		return slices.Contains([]Fn{Add, Max, Min, And, Or}, op.Fn) && op.Fn.Domain().Has(out.DType) &&
			ascending(op.Axes, len(in)) && out.Shape.Equal(in.Pick(OtherAxes(len(in), op.Axes)))
	default: // Slice and Pad
		return len(op.Sizes) == 1 && out.Shape.Equal(in.With(op.Axes[0], out.Shape[op.Axes[0]]))
	}
}

func (op *Op) checkElementwise(args []*Value, out Type) bool {
	in := args[len(args)-1].DType
	for i, v := range args {
		want := in
		if op.Fn == Select && i == 0 {
			want = Bool
		}
		if !v.Equal(Type{want, out.Shape}) {
			return false
		}
	}
	return len(args) == op.Fn.Arity() && op.Fn.Domain().Has(in) &&
		(out.DType == op.Fn.Result(in) || op.Fn == Convert || op.Fn == Bitcast && in.Bytes() == out.DType.Bytes())
}

func checkIndices(indices []*Value) bool {
	return !slices.ContainsFunc(indices, func(i *Value) bool { return !i.Equal(Type{I64, indices[0].Shape}) })
}

// maps reports whether region i of op takes in to out.
func (op *Op) maps(i int, in, out []Type) bool {
	return sameTypes(Types(op.Own(op.Regions[i])), in) && sameTypes(Types(op.Regions[i].Results), out)
}

func (op *Op) checkControl(in, out []Type) bool {
	regions := len(op.Regions)
	switch op.Kind {
	case Scan, While:
		return regions == 1 && op.checkLoop(in, out)
	case Switch, Sized:
		return sameTypes(in, []Type{i64Scalar}) && regions > 0 && (op.Kind == Switch || regions == 1 && len(op.Names) == 1) &&
			!slices.ContainsFunc(Range(0, regions), func(i int) bool { return !op.maps(i, nil, out) })
	case Tile:
		return regions == 1 && op.checkTile(in, out)
	case Assert:
		return regions == 0 && len(out) == 0 && in[0].Equal(boolScalar) &&
			sameTypes(in[1:], slices.Repeat([]Type{i64Scalar}, len(in)-1))
	case Callback:
		return regions == 0
	case Record:
		return regions == 1 && len(in) == 0 && op.maps(0, nil, nil) && sameTypes(out, []Type{i64Scalar})
	case Replay:
		return regions == 0 && in[0].Equal(i64Scalar) && out[0].Equal(i64Scalar)
	default:
		return op.checkTransform(in, out)
	}
}

func (op *Op) checkTransform(in, out []Type) bool {
	regions := len(op.Regions)
	switch op.Kind {
	case StopGradient:
		return regions == 0 && len(in) == 1 && sameTypes(in, out)
	case Logged:
		return regions == 0 && len(out) == 1 && sameTypes(in, slices.Concat(out, out))
	case CustomJVP:
		return regions == 2 && op.maps(0, in, out) && op.maps(1, slices.Concat(in, out, in), out)
	case CustomVJP:
		return regions == 2 && op.maps(0, in, out) && op.maps(1, slices.Concat(in, out, out), in)
	case Root:
		both := slices.Concat(in, in)
		return regions == 3 && len(in) == 1 && sameTypes(in, out) && op.maps(0, in, in) && op.maps(1, both, in) && op.maps(2, both, in)
	case Adaptive:
		return regions == 1 && op.maps(0, nil, out) && op.Rules.fit(in, out)
	case Apart, Worst:
		return regions == 1 && len(out) == 1 && op.maps(0, in, out)
	case Vmap:
		return regions == 1 && op.stacks(in) && op.stacks(out) && op.maps(0, Map(in, Type.Row), Map(out, Type.Row))
	default: // JVP and VJP
		x, y := Types(op.Own(op.Regions[0])), Types(op.Regions[0].Results)
		if op.Kind == JVP {
			return regions == 1 && sameTypes(in, slices.Concat(x, x)) && sameTypes(out, slices.Concat(y, y))
		}
		return regions == 1 && sameTypes(in, slices.Concat(x, y[:len(in)-len(x)])) && sameTypes(out, slices.Concat(y, x))
	}
}

// stacks reports whether each type has op.Sizes[0] rows.
func (op *Op) stacks(types []Type) bool {
	return len(op.Sizes) == 1 && !slices.ContainsFunc(types, func(t Type) bool { return !t.Shape[0].Equal(op.Sizes[0]) })
}

func (op *Op) checkLoop(in, out []Type) bool {
	carries, xs, ys := in[:op.Carries], in[op.Carries:], out[op.Carries:]
	if op.Kind == While && (len(xs)+len(ys) > 0 || !carries[0].Equal(boolScalar)) {
		return false
	}
	return (op.Kind == While || op.stacks(xs) && op.stacks(ys)) && sameTypes(carries, out[:op.Carries]) &&
		op.maps(0, slices.Concat([]Type{i64Scalar}, carries, Map(xs, Type.Row)), slices.Concat(carries, Map(ys, Type.Row)))
}

func (op *Op) checkTile(in, out []Type) bool {
	pieces := slices.Clone(in)
	for i, t := range out[op.Carries:] {
		if !t.Shape[op.Axes[i]].Equal(op.Sizes[0]) {
			return false
		}
		pieces = append(pieces, Type{t.DType, t.Shape.With(op.Axes[i], Name(op.Names[1]))})
	}
	stacked := Map(in, func(t Type) Type { return t.Stacked(op.Sizes[2]) })
	return len(op.Sizes) == 3 && len(op.Names) == 2 && sameTypes(stacked, out[:op.Carries]) && op.maps(0, in, pieces)
}
