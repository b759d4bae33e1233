package lanes

import (
	"slices"

	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/ir/kernel"
	"github.com/aotc/aotc/passes/internal/axes"
	"github.com/aotc/aotc/passes/internal/tuning"
)

// Fit reports whether op is a map whose steps are better run one in each lane than with vectors of their own.
// If so, it returns the size of the elements that set how many lanes a vector has.
func Fit(op *ir.Op) (elementBytes int, fits bool) {
	if !op.IsMap() || op.Sizes[0].AtMost(ir.Int(1)) {
		return 0, false
	}
	body, elementBytes := op.Regions[0], ir.F32.Bytes()
	if slices.ContainsFunc(body.Results, needsVectors) || body.Contains(opNeedsVectors) {
		return 0, false
	}
	if body.Contains(func(op *ir.Op) bool { return slices.ContainsFunc(op.Results, isF64) }) {
		elementBytes = ir.F64.Bytes()
	}
	return elementBytes, true
}

func isF64(v *ir.Value) bool { return v.DType == ir.F64 }

func isLarge(shape ir.Shape) bool { return !axes.Within(shape.Elements(), tuning.LaneArray) }

// needsVectors reports whether v is large, and is not just the small rows that a loop has stacked.
func needsVectors(v *ir.Value) bool {
	return isLarge(v.Shape) && (v.From(ir.Scan) == nil || isLarge(v.Shape[1:]))
}

func opNeedsVectors(op *ir.Op) bool {
	switch {
	case op.Kind == ir.Builtin: // its definition will take its place
		return op.Routine == ir.Fourier || slices.ContainsFunc(op.Args, needsVectors)
	case op.Kind == ir.Tile, kernel.KindOf(op) == kernel.Library:
		return true
	case op.Kind.Has(ir.Source | ir.Layout), op.Kind == ir.Call: // what a callee does is looked at by itself
		return false
	case op.Kind == ir.Scatter:
		return isLarge(op.Args[1].Shape)
	case op.Kind == ir.Reduce:
		return needsVectors(op.Args[0])
	}
	return slices.ContainsFunc(op.Results, needsVectors)
}

// MostlyFetches reports whether a map's steps have loops, of their own lengths, that do little but read at indices which they
// have read, as in a sparse matrix's product. A CPU gathers no faster than it loads, and its lanes would wait for the longest loop.
func MostlyFetches(op *ir.Op) bool {
	indirect := func(op *ir.Op) bool {
		return op.Kind == ir.Gather && slices.ContainsFunc(op.Args[1:], func(index *ir.Value) bool { return index.From(ir.Gather) != nil })
	}
	slow := func(op *ir.Op) bool { return op.Fn.IsElementary() || op.Fn == ir.Div || op.Fn == ir.Sqrt }
	return !op.Contains(slow) && op.Contains(func(op *ir.Op) bool { return op.Kind == ir.Sized && op.Contains(indirect) })
}
