package ir

import "slices"

// A front end learns of a computed size, or of a test on one, in the middle of a region, and goes on appending ops.
// Once the region is whole, this file moves those that depend on it into an op of their own:
//
//	k = count m; i = iota k; y = exp x; s = sum i; z = mul y, s
//	=>   k = count m; s = sized k { i = iota $0; s = sum i }; y = exp x; z = mul y, s

// Mentions reports whether any size in s mentions one of the names.
func (s Shape) Mentions(names ...string) bool {
	return slices.ContainsFunc(s, func(n Size) bool { return slices.ContainsFunc(names, n.Mentions) })
}

// Mention reports whether the shape of any of the values mentions one of the names.
func Mention(values []*Value, names ...string) bool {
	return slices.ContainsFunc(values, func(v *Value) bool { return v.Shape.Mentions(names...) })
}

// Mentions reports whether one of the names occurs in op, or in its regions or rules.
func (op *Op) Mentions(names ...string) bool {
	inRegion := func(r *Region) bool {
		return Mention(r.Params, names...) || slices.ContainsFunc(r.Ops, func(op *Op) bool { return op.Mentions(names...) })
	}
	return op.Sizes.Mentions(names...) || Mention(op.Args, names...) || Mention(op.Results, names...) ||
		slices.ContainsFunc(op.Regions, inRegion) || slices.ContainsFunc(op.Rules.regions(), inRegion)
}

// Enclose takes, from the ops of b's region that follow the first so many, those that mention one of the names and those that
// must run between them. It gives them to emit as an open region, whose results are what is used later, and emit returns what
// stands for those. Enclose returns what then stands for results, which the region is to have. Effects keep their order.
func (b *Builder) Enclose(first int, names []string, results []*Value, emit func(inside *Region) []*Value) []*Value {
	ops := slices.Clone(b.Region.Ops[first:])
	inside := Map(ops, func(op *Op) bool { return op.Mentions(names...) })
	downstream := following(ops, inside)
	upstream := leadingTo(ops, inside)

	b.Region.Ops = b.Region.Ops[:first]
	inner := b.Nest()
	var after []*Op
	for i, op := range ops {
		switch {
		case !upstream[i]:
			after = append(after, op)
		case downstream[i]:
			inner.Append(op)
		default:
			b.Append(op)
		}
	}

	rest := &Region{Ops: after, Results: slices.Clone(results)}
	places := map[*Value]int{}
	rest.eachUse(func(use **Value) {
		if _, known := places[*use]; !known && (*use).Owner == inner.Region {
			places[*use], inner.Region.Results = len(places), append(inner.Region.Results, *use)
		}
	})
	outside := emit(inner.Region)
	rest.eachUse(func(use **Value) {
		if i, moved := places[*use]; moved {
			*use = outside[i]
		}
	})
	b.Region.Ops = append(b.Region.Ops, after...)
	return rest.Results
}

// following returns which ops are marked, or must run after one that is. It also marks those that read
// the log of such a Record, as the log would end with the region that the Record moves into.
func following(ops []*Op, marked []bool) []bool {
	follows, made, acted := make([]bool, len(ops)), map[*Op]bool{}, false
	for i, op := range ops {
		acts := op.Contains((*Op).Acts)
		follows[i] = marked[i] || acts && acted
		for _, v := range op.Args {
			follows[i] = follows[i] || made[v.Op]
			marked[i] = marked[i] || made[v.Op] && v.Op.Kind == Record
		}
		made[op], acted = follows[i], acted || acts && follows[i]
	}
	return follows
}

// leadingTo returns which ops are marked, or must run before one that is.
func leadingTo(ops []*Op, marked []bool) []bool {
	leads, used, acted := make([]bool, len(ops)), map[*Op]bool{}, false
	for i, op := range slices.Backward(ops) {
		acts := op.Contains((*Op).Acts)
		if leads[i] = marked[i] || used[op] || acts && acted; leads[i] {
			acted = acted || acts
			for _, v := range op.Args {
				used[v.Op] = true
			}
		}
	}
	return leads
}

// IsGuard reports whether op is a Switch that [Builder.Guard] made.
func (op *Op) IsGuard() bool { return op.Kind == Switch && len(op.Sizes) > 0 }

// Guard emits a Switch that runs the open region r if none of some sizes is negative, and otherwise gives zeros.
// The ops of r may rely on that to stay in bounds, as they could not on an Assert, which they may be moved ahead of.
func (b *Builder) Guard(sizes Shape, r *Region) []*Value {
	least := b.DimValue(sizes[0])
	for _, n := range sizes[1:] {
		least = b.Apply(Min, least, b.DimValue(n))
	}
	zeros := b.Block(func(b *Builder) []*Value { return Map(Types(r.Results), b.Zeros) })
	return b.Branch(Attrs{Kind: Switch, Sizes: sizes}, []*Value{b.Convert(b.Apply(Le, b.Int(0), least), I64)}, zeros, r)
}

// Behind returns, in order, the ops of r that some values are computed from.
func (r *Region) Behind(values []*Value) (ops []*Op) {
	used := map[*Op]bool{}
	for _, v := range values {
		used[v.Op] = true
	}
	for _, op := range slices.Backward(r.Ops) {
		if used[op] {
			ops = append(ops, op)
			for _, v := range op.Args {
				used[v.Op] = true
			}
		}
	}
	slices.Reverse(ops)
	return ops
}
