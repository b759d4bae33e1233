package ir

import "slices"

// Dormant returns the regions of op that are left as they were traced until op is differentiated.
func (op *Op) Dormant() []*Region {
	if op.Kind == Adaptive {
		return op.Regions[1:]
	}
	return nil
}

// WalkAwake is Walk that passes over dormant regions.
func (r *Region) WalkAwake(visit func(*Op)) {
	for _, op := range r.Ops {
		visit(op)
		for _, inner := range op.Regions[:len(op.Regions)-len(op.Dormant())] {
			inner.WalkAwake(visit)
		}
	}
}

// CopyAwake is CopyWith that leaves dormant regions as they are.
func (b *Builder) CopyAwake(op *Op, args []*Value, rule Rule) []*Value {
	return b.Remake(op, args, func(b *Builder, r *Region, params []*Value) []*Value {
		if slices.Contains(op.Dormant(), r) {
			return b.Inline(r, params)
		}
		return b.InlineWith(r, params, rule)
	})
}

// AdjointParams returns the types that the adjoint of an Adaptive op from x to y takes.
func AdjointParams(x, y []Type) []Type {
	counts := slices.DeleteFunc(slices.Clone(y), func(t Type) bool { return t.DType.IsFloat() })
	return slices.Concat(x, counts, y, slices.Repeat([]Type{boolScalar}, len(x)))
}

// SplitAdjoint takes apart values that have the types of [AdjointParams], for n operands and m results.
func SplitAdjoint[V any](params []V, n, m int) (x, counts, dy, wanted []V) {
	end := len(params) - n
	return params[:n:n], params[n : end-m : end-m], params[end-m : end : end], params[end:]
}

// replayAdaptive is replayOp for an Adaptive. Only its value comes from the log. Its
// derivatives take other steps, so the dormant regions keep their callbacks.
func replayAdaptive(b *Builder, op *Op, args []*Value, cursor *Value) (results []*Value, next *Value) {
	logged := replayed(b, op.Regions[0], Map(args, b.StopGradient), cursor)
	return b.Remake(op, args, func(b *Builder, r *Region, params []*Value) []*Value {
		if r == op.Regions[0] {
			return logged[1:]
		}
		return b.Inline(r, params)
	}), logged[0]
}
