package ir

import (
	"errors"
	"fmt"
	"slices"
)

var (
	boolScalar = Type{DType: Bool}
	i64Scalar  = Type{DType: I64}
)

// check reports whether op's operands, attributes, regions and results agree.
func (op *Op) check() error {
	if err := op.checkCounts(); err != nil {
		return err
	}
	for _, r := range op.Regions {
		if len(r.Params) < op.Captures || !sameTypes(Types(r.Params[len(op.Own(r)):]), Types(op.Captured())) {
			return errors.New("a region's last parameters are not the captures")
		}
	}
	var ok bool
	if op.Kind.Has(OneArray) {
		ok = op.checkArray(op.Args, op.Results[0].Type)
	} else {
		ok = op.checkControl(Types(op.Operands()), Types(op.Results))
	}
	if !ok {
		return fmt.Errorf("%s cannot take %v to %v", op.Attrs, Types(op.Args), Types(op.Results))
	}
	return nil
}

// checkCounts holds op to its row of the table of kinds, so that the type rules may index freely.
func (op *Op) checkCounts() error {
	if op.Captures < 0 || op.Captures > len(op.Args) || op.Captures > 0 && len(op.Regions) == 0 {
		return fmt.Errorf("malformed: %s cannot have %d captures", op.Attrs, op.Captures)
	}
	row := &kinds[op.Kind]
	for _, c := range [...]struct {
		what    string
		have    int
		allowed count
	}{
		{"operands", len(op.Operands()), row.operands}, {"results", len(op.Results), row.results}, {"regions", len(op.Regions), row.regions},
		{"axes", len(op.Axes), row.axes}, {"sizes", len(op.Sizes), row.sizes}, {"names", len(op.Names), row.names},
		{"carries", op.Carries, count{0, min(len(op.Operands()), len(op.Results))}},
	} {
		if !c.allowed.allows(c.have) {
			return fmt.Errorf("malformed: %s of %v cannot have %d %s", op.Attrs, Types(op.Args), c.have, c.what)
		}
	}
	return nil
}

func sameTypes(a, b []Type) bool { return slices.EqualFunc(a, b, Type.Equal) }

func isAxis(axis, rank int) bool { return 0 <= axis && axis < rank }

func ascending(axes []int, rank int) bool {
	return slices.IsSorted(axes) && len(axes)+len(OtherAxes(rank, axes)) == rank
}

// checkArray is the type rule of each OneArray kind.
func (op *Op) checkArray(args []*Value, out Type) bool {
	switch op.Kind {
	case Const:
		if op.Blob != nil {
			return op.Blob.DType == out.DType && out.Shape.Elements().Is(int64(len(op.Blob.Bytes)/out.DType.Bytes()))
		}
		return out.Shape.Elements().Is(int64(len(op.Data)))
	case Iota:
		return out.DType == I64 && out.Rank() == 1
	case DimValue:
		return out.Equal(i64Scalar)
	case Elementwise:
		return op.checkElementwise(args, out)
	case Concat:
		axis := op.Axes[0]
		differs := func(x *Value) bool {
			return x.Rank() != out.Rank() || !x.Equal(Type{out.DType, out.Shape.With(axis, x.Shape[axis])})
		}
		return isAxis(axis, out.Rank()) && !slices.ContainsFunc(args, differs) && out.Equal(concatType(axis, args))
	case Dot:
		return checkDot(args[0].Type, args[1].Type, out) && (len(args) == 2 || isAxis(op.Index, 2) && args[2].Equal(Type{Bool, args[op.Index].Shape}))
	case Gather:
		return checkIndices(args[0], args[1:]) && out.Equal(gatherType(args[0], args[1:]))
	case Scatter:
		return checkIndices(args[0], args[2:]) && out.Equal(args[0].Type) && args[1].Equal(gatherType(args[0], args[2:])) &&
			(op.Fn == NoFn || slices.Contains([]Fn{Add, Or, Max, Min}, op.Fn) && op.Fn.Domain().Has(out.DType))
	case Broadcast, Transpose, Reshape, Reduce, Slice, Window, Pad:
		return args[0].DType == out.DType && op.checkShape(args[0].Shape, out)
	default:
		panic(NoRule("type rule", op.Kind))
	}
}

func checkDot(x, y, out Type) bool {
	r := out.Rank()
	if r < 2 || x.Rank() != r || !Numbers.Has(out.DType) {
		return false
	}
	k := x.Shape[r-1]
	return x.Equal(Type{out.DType, out.Shape.With(r-1, k)}) && y.Equal(Type{out.DType, out.Shape.With(r-2, k)})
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
	case Window:
		axis := op.Axes[0]
		return out.Rank() == len(in)+1 && isAxis(axis, len(in)) && out.Shape.Equal(slices.Concat(in[:axis], out.Shape[axis:axis+2], in[axis+1:]))
	default: // Slice and Pad; bounds.go checks where they start
		axis := op.Axes[0]
		return len(in) == out.Rank() && isAxis(axis, len(in)) && out.Shape.Equal(in.With(axis, out.Shape[axis]))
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

func checkIndices(x *Value, indices []*Value) bool {
	return len(indices) <= x.Rank() && !slices.ContainsFunc(indices, func(i *Value) bool { return !i.Equal(Type{I64, indices[0].Shape}) })
}

// maps reports whether region i of op takes in to out.
func (op *Op) maps(i int, in, out []Type) bool {
	return sameTypes(Types(op.Own(op.Regions[i])), in) && sameTypes(Types(op.Regions[i].Results), out)
}

// checkControl is the type rule of each kind that is not OneArray.
func (op *Op) checkControl(in, out []Type) bool {
	switch op.Kind {
	case Scan, While:
		return op.checkLoop(in, out)
	case Switch, Sized:
		return in[0].Equal(i64Scalar) && !slices.ContainsFunc(Range(0, len(op.Regions)), func(i int) bool { return !op.maps(i, nil, out) })
	case Tile:
		return op.checkTile(in, out)
	case Call:
		return op.Callee != nil && op.Callee.fits(op.Sizes, in, out)
	case AddDot:
		return in[0].Equal(out[0]) && checkDot(in[1], in[2], out[0])
	case Builtin:
		return op.checkBuiltin(in, out)
	case Assert:
		return in[0].Equal(boolScalar) && sameTypes(in[1:], slices.Repeat([]Type{i64Scalar}, len(in)-1))
	case Callback, Print, Give, Missing:
		return true
	case Record:
		return op.maps(0, nil, nil) && out[0].Equal(i64Scalar)
	case Replay:
		return in[0].Equal(i64Scalar) && out[0].Equal(i64Scalar)
	default:
		return op.checkTransform(in, out)
	}
}

func (op *Op) checkTransform(in, out []Type) bool {
	switch op.Kind {
	case StopGradient, Undecided:
		return sameTypes(in, out)
	case Logged:
		return sameTypes(in, slices.Concat(out, out))
	case CustomJVP:
		return op.maps(0, in, out) && op.maps(1, slices.Concat(in, out, in), out)
	case CustomVJP:
		return op.maps(0, in, out) && op.maps(1, slices.Concat(in, out, out), in)
	case Root:
		both := slices.Concat(in, in)
		return sameTypes(in, out) && ascending(op.Axes, in[0].Rank()) && op.maps(0, in, in) && op.maps(1, both, in) && op.maps(2, both, in)
	case Adaptive:
		return op.maps(0, nil, out) && op.Rules.fit(in, out)
	case AsLinear, Worst:
		return op.maps(0, in, out)
	case Reach:
		params, results := Types(op.Own(op.Regions[0])), Types(op.Regions[0].Results)
		return len(params) == 2 && len(results) == 1 && in[0].Equal(Type{U64, params[1].Shape}) && out[0].Equal(Type{U64, results[0].Shape})
	case Vmap:
		return op.stacks(in) && op.stacks(out) && op.maps(0, Map(in, Type.Row), Map(out, Type.Row))
	case JVP:
		x, y := Types(op.Own(op.Regions[0])), Types(op.Regions[0].Results)
		return sameTypes(in, slices.Concat(x, x)) && sameTypes(out, slices.Concat(y, y))
	case VJP:
		x, y := Types(op.Own(op.Regions[0])), Types(op.Regions[0].Results)
		seeds := len(in) - len(x)
		return 0 <= seeds && seeds <= len(y) && sameTypes(in, slices.Concat(x, y[:seeds])) && sameTypes(out, slices.Concat(y, x))
	default:
		panic(NoRule("type rule", op.Kind))
	}
}

// stacks reports whether each type has op.Sizes[0] rows.
func (op *Op) stacks(types []Type) bool {
	return !slices.ContainsFunc(types, func(t Type) bool { return t.Rank() == 0 || !t.Shape[0].Equal(op.Sizes[0]) })
}

func (op *Op) checkLoop(in, out []Type) bool {
	carries, xs, ys := in[:op.Carries], in[op.Carries:], out[op.Carries:]
	if op.Kind == While && (len(xs)+len(ys) > 0 || !carries[0].Equal(boolScalar)) {
		return false
	}
	return op.stacks(xs) && op.stacks(ys) && sameTypes(carries, out[:op.Carries]) &&
		op.maps(0, slices.Concat([]Type{i64Scalar}, carries, Map(xs, Type.Row)), slices.Concat(carries, Map(ys, Type.Row)))
}

func (op *Op) checkTile(in, out []Type) bool {
	joined := out[op.Carries:]
	if len(op.Axes) != len(joined) {
		return false
	}
	pieces := slices.Clone(in)
	for i, t := range joined {
		axis := op.Axes[i]
		if !isAxis(axis, t.Rank()) || !t.Shape[axis].Equal(op.Sizes[0]) {
			return false
		}
		pieces = append(pieces, Type{t.DType, t.Shape.With(axis, Name(op.Names[1]))})
	}
	stacked := Map(in, func(t Type) Type { return t.Stacked(op.Sizes[2]) })
	return sameTypes(stacked, out[:op.Carries]) && op.maps(0, in, pieces)
}
