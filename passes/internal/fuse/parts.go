package fuse

import (
	"slices"

	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/ir/kernel"
	"github.com/aotc/aotc/passes/internal/axes"
)

// A Concat costs nothing if each operand is written straight to its place in the result.

func rearranges(op *ir.Op) bool {
	return op != nil && (op.Kind == ir.Reshape || op.Kind == ir.Transpose)
}

// copyOf returns an op of the given kind, Reshape or Concat, that only copies v.
func copyOf(kind ir.Kind, v *ir.Value) *ir.Op {
	op := &ir.Op{Attrs: ir.Attrs{Kind: kind}, Args: []*ir.Value{v}}
	if kind == ir.Concat {
		op.Axes = []int{0}
	}
	if op.Results = []*ir.Value{{Type: v.Type, Op: op}}; v.Op != nil {
		op.Pos = v.Op.Pos
	}
	return op
}

// findParts gives each operand of each Concat a part of its own. It returns the new ops, and the parts of each Concat among them.
func findParts(b *kernel.Block, ops []*ir.Op) (rewritten []*ir.Op, parts map[*ir.Op][]kernel.Part) {
	uses, parts := map[*ir.Value]int{}, map[*ir.Op][]kernel.Part{}
	for _, v := range slices.Concat(append(ir.Map(ops, func(op *ir.Op) []*ir.Value { return op.Args }), b.Results)...) {
		uses[v]++
	}
	for _, op := range ops {
		if op.Kind != ir.Concat {
			rewritten = append(rewritten, op)
			continue
		}
		var start ir.Size
		concat := *op
		concat.Args = ir.Map(op.Args, func(v *ir.Value) *ir.Value {
			part, onlyUse := kernel.Part{Concat: op, Start: start, Shape: v.Shape}, true
			start = start.Add(v.Shape[op.Axes[0]])
			for ; rearranges(v.Op); v = v.Op.Args[0] {
				part.Layout, onlyUse = append(part.Layout, v.Op), onlyUse && uses[v] == 1
			}
			if v.Rank() > 0 && (!onlyUse || uses[v] > 1 || !placeable(v)) {
				// The copy has no axes of size 1, so that it can join the nest of any other.
				squeezed := copyOf(ir.Reshape, v)
				squeezed.Results[0].Shape = v.Shape.Pick(axes.Long(v.Shape))
				back := copyOf(ir.Reshape, squeezed.Results[0])
				back.Results[0].Type = v.Type
				rewritten, part.Layout, v = append(rewritten, squeezed), append(part.Layout, back), squeezed.Results[0]
			}
			parts[&concat] = append(parts[&concat], part)
			if v.Rank() > 0 {
				b.Parts[v] = part
			}
			return v
		})
		rewritten = append(rewritten, &concat)
	}
	return rewritten, parts
}

// placeable reports whether the op that makes v writes it once, to any view.
func placeable(v *ir.Value) bool {
	switch op := v.Op; {
	case op == nil:
		return false
	case op.Kind == ir.Scan, op.Kind == ir.Tile:
		return slices.Index(op.Results, v) >= op.Carries
	case op.Kind == ir.Call:
		return placeable(op.Callee.Body.Results[slices.Index(op.Results, v)])
	default:
		return op.Kind == ir.Reduce || op.Kind == ir.Concat || op.Kind == ir.Dot || op.Kind == ir.Builtin && kernel.Predecessor(v) == nil
	}
}
