package simplify

import (
	"slices"

	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/passes/internal/flow"
	"github.com/aotc/aotc/passes/internal/tuning"
)

// Sink copies constants, counters, broadcasts and windows into each region that uses them,
// where fusion makes them free. As captures they would have to be stored. It also copies
// a choice that sizes alone make to its branch, whose other cases then take no memory.
//
//	z = broadcast c; scan(h; z) { add h, z }  =>  scan(h; c) { add h, broadcast c }
func Sink(f *ir.Func) *ir.Func {
	type copyIn struct {
		region *ir.Region
		of     *ir.Value
	}
	copies := map[copyIn]*ir.Value{}
	choices := flow.Set{}
	var choose func(v *ir.Value)
	choose = func(v *ir.Value) {
		choices[v] = true
		for _, x := range v.Op.Args {
			choose(x)
		}
	}
	var local func(b *ir.Builder, v *ir.Value) *ir.Value
	localAll := func(b *ir.Builder, values []*ir.Value) []*ir.Value {
		return ir.Map(values, func(v *ir.Value) *ir.Value { return local(b, v) })
	}
	local = func(b *ir.Builder, v *ir.Value) *ir.Value {
		if v.Owner == b.Region || !free(v) && !choices[v] {
			return v
		}
		k := copyIn{b.Region, v}
		if copies[k] == nil {
			defer b.As(v.Op)()
			copies[k] = ir.Copy(b, v.Op, localAll(b, v.Op.Args))[0]
		}
		return copies[k]
	}
	var patches func(b *ir.Builder, v *ir.Value) *ir.Value
	patches = func(b *ir.Builder, v *ir.Value) *ir.Value {
		if v.Owner == b.Region || !overlaps(v) {
			return v
		}
		return ir.Copy(b, v.Op, []*ir.Value{patches(b, v.Op.Args[0])})[0]
	}
	var rule ir.Rule
	rule = func(b *ir.Builder, op *ir.Op, args []*ir.Value) []*ir.Value {
		operands, captures := op.Split(args)
		if op.Kind == ir.Switch && flow.BySizes(operands[0]) {
			choose(operands[0])
		}
		if ir.Is(ir.Dot, ir.AddDot, ir.Elementwise)(op) { // these read all of an operand, so a copy for each would be no worse than they are
			operands = ir.Map(operands, func(v *ir.Value) *ir.Value { return patches(b, v) })
		}
		return b.Remake(op, append(localAll(b, operands), captures...), func(b *ir.Builder, r *ir.Region, params []*ir.Value) []*ir.Value {
			return localAll(b, b.InlineWith(r, params, rule))
		})
	}
	return Prune(f.Transform(rule))
}

// free reports whether v costs less to compute than to load.
func free(v *ir.Value) bool {
	return v.Op != nil && (v.Op.Kind.Has(ir.Source) || v.Op.Kind == ir.Broadcast || v.Op.Kind.Has(ir.Layout) && free(v.Op.Args[0]) || positional(v, 0))
}

// overlaps reports whether v is a view of windows, such as the patches of an image. Stored, it would be many times the size of its source.
func overlaps(v *ir.Value) bool {
	return v.Op != nil && (v.Op.Kind == ir.Window || v.Op.Kind.Has(ir.Layout) && overlaps(v.Op.Args[0]))
}

// positional reports whether v is an array that comes in a step or two from its index and from scalars.
func positional(v *ir.Value, depth int) bool {
	switch op := v.Op; {
	case op == nil || v.Rank() == 0:
		return false
	case op.Kind == ir.Iota, op.Kind == ir.Broadcast && op.Args[0].Rank() == 0:
		return true
	default:
		quick := op.Kind == ir.Pad || op.Kind.Has(ir.Layout) || op.Kind == ir.Elementwise && flow.Quick(op.Fn)
		return quick && depth < tuning.PositionalDepth && !slices.ContainsFunc(op.Args, func(x *ir.Value) bool { return !positional(x, depth+1) })
	}
}
