package reach

import (
	"slices"

	"github.com/aotc/aotc/ir"
)

// A fact is what is known of a value without knowing the point. Its zero value knows nothing, and is not reached by the tangent.
type fact struct {
	// exact is the value itself, if it does not depend on the point.
	exact *ir.Value
	// options are for integers that are not exact. If there are any, each element is that of one of them.
	options []*ir.Value
	// bits has, for a number, a u64 for each element. For a bool it says where that may be true, and if it is nil then exact says.
	// Either way, to allow for two cases is to OR their bits.
	bits *ir.Value
}

func exactly(v *ir.Value) fact { return fact{exact: v} }

// exactValues returns nil unless every fact is exact.
func exactValues(facts []fact) []*ir.Value {
	values := make([]*ir.Value, len(facts))
	for i, f := range facts {
		if values[i] = f.exact; f.exact == nil {
			return nil
		}
	}
	return values
}

// candidates returns the arrays from which each element comes, or nil if they are not known.
func (f fact) candidates() []*ir.Value {
	if f.exact != nil {
		return []*ir.Value{f.exact}
	}
	return f.options
}

// decided reports whether a bool is exact, and is structure: a mask that only indices have made.
func (f fact) decided() bool { return f.exact != nil && f.bits == nil }

// bitsOf returns the bits of v, whose fact is f, even if f leaves them out.
func (w walker) bitsOf(b *ir.Builder, f fact, v *ir.Value) *ir.Value {
	switch {
	case f.bits != nil:
		return f.bits
	case v.DType != ir.Bool:
		return b.Zeros(ir.Type{DType: ir.U64, Shape: w.shapeOf(v)})
	case f.exact != nil:
		return f.exact
	}
	return b.Full(ir.Type{DType: ir.Bool, Shape: w.shapeOf(v)}, 1)
}

// or joins bits, either of which may be nil for none.
func or(b *ir.Builder, x, y *ir.Value) *ir.Value {
	switch {
	case x == nil:
		return y
	case y == nil:
		return x
	}
	return b.Apply(ir.Or, x, y)
}

// settled returns facts with just the parts that the analysis gives their values. So all the steps of a loop, or all the cases of a branch, agree.
func (w walker) settled(b *ir.Builder, facts []fact, values []*ir.Value) []fact {
	agreed := make([]fact, len(values))
	for i, v := range values {
		if !w.unknown[v] {
			agreed[i].exact = facts[i].exact
		}
		if w.hasBits(v) {
			agreed[i].bits = w.bitsOf(b, facts[i], v)
		}
	}
	return agreed
}

// pack lists the arrays in some facts, so that they can cross the edge of a region.
func pack(facts []fact) (values []*ir.Value) {
	for _, f := range facts {
		values = append(append(values, f.exact, f.bits), f.options...)
	}
	return slices.DeleteFunc(values, func(v *ir.Value) bool { return v == nil })
}

// unpack undoes pack, for facts with the same parts as those in like.
func unpack(values []*ir.Value, like []fact) []fact {
	take := func(old *ir.Value) (v *ir.Value) {
		if old != nil {
			v, values = values[0], values[1:]
		}
		return v
	}
	return ir.Map(like, func(f fact) fact {
		return fact{exact: take(f.exact), bits: take(f.bits), options: ir.Map(f.options, take)}
	})
}
