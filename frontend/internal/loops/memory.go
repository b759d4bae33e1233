package loops

import (
	"slices"

	"github.com/aotc/aotc/ir"
)

// Steps that run together must not take much more memory than they would one at a time. Arithmetic on
// whole arrays is fused and tiled, and takes none. A branch, a loop or a Scatter stores its operands and results.

func isLarge(v *ir.Value) bool { return !IsSmall(v) }

func controls(op *ir.Op) bool { return len(op.Regions) > 0 && op.Kind != ir.Vmap }

// keepsApart reports whether a step stores a large array, of which a Vmap would have one for each step.
func (l *loop) keepsApart(p plan) bool {
	return slices.ContainsFunc(p.ops, func(op *ir.Op) bool {
		switch {
		case p.rules[op] != nil:
			return false
		case op.Kind == ir.Vmap && isLarge(op.Args[0]) && op.Contains(func(op *ir.Op) bool { return controls(op) || op.Acts() }):
			return true
		case op.Contains(controls) && slices.ContainsFunc(op.Args, func(v *ir.Value) bool { return l.varies[v] && isLarge(v) }):
			return true
		}
		return op.Contains(func(op *ir.Op) bool {
			return (controls(op) || op.Kind == ir.Scatter) && slices.ContainsFunc(op.Results, isLarge)
		})
	})
}

// stacksTooMuch reports whether the steps would each leave a large array in memory.
func (l *loop) stacksTooMuch(p plan) bool {
	return l.keepsApart(p) && slices.ContainsFunc(p.outputs, func(v *ir.Value) bool {
		if write := v.From(ir.Scatter); p.rules[write] != nil {
			v = write.Args[1] // the output is just the element
		}
		return isLarge(v)
	})
}

// blockSteps is how many steps run together in a loop that has no array so long. They keep a megabyte or two, and are work enough for many threads.
const blockSteps = 1 << 16

// outgrowsItsData reports whether each step would leave a few numbers in memory, in a loop that may be far longer than its arrays.
func (l *loop) outgrowsItsData(roles []*role) bool {
	walksAnArray := slices.ContainsFunc(l.live, func(op *ir.Op) bool { return l.isExact(op) && l.varies[op.Args[0]] }) ||
		slices.ContainsFunc(l.captures, func(v *ir.Value) bool { return slices.ContainsFunc(v.Shape, l.n.AtMost) })
	stores := slices.ContainsFunc(roles, func(r *role) bool { return len(r.outputs) > 0 && !r.isSum }) ||
		slices.ContainsFunc(l.live, func(op *ir.Op) bool {
			return l.anyVaries(op.Args) && l.assurance(op) == nil && op.Contains(ir.Is(ir.Switch, ir.Sized, ir.While, ir.Assert))
		})
	return stores && !walksAnArray && !l.n.AtMost(ir.Int(blockSteps))
}

// inBlocks emits a loop over blocks, each of whose steps run together.
func (l *loop) inBlocks() []*ir.Value {
	attrs := ir.Attrs{Kind: ir.Scan, Sizes: ir.Shape{l.n.CeilDiv(ir.Int(blockSteps))}, Index: blockSteps}
	return l.b.Loop(attrs, l.inits, nil, func(b *ir.Builder, block *ir.Value, carries, _ []*ir.Value) []*ir.Value {
		first := b.Apply(ir.Mul, block, b.Int(blockSteps))
		count := b.Apply(ir.Min, b.Apply(ir.Sub, b.DimValue(l.n), first), b.Int(blockSteps))
		return b.Sized(count, func(b *ir.Builder, n ir.Size) []*ir.Value {
			return newLoop(b, l.mark, n, carries, func(b *ir.Builder, step *ir.Value, carries []*ir.Value) []*ir.Value {
				return l.copy(b, b.Apply(ir.Add, first, step), carries)
			}).emit(false)
		})
	})
}
