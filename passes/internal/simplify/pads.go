package simplify

import (
	"slices"

	"github.com/aotc/aotc/ir"
)

// foldPads turns a sum of Pads that lie side by side, and fill their axis, into a Concat. Such is the
// cotangent of an array that was split, as a recurrent cell splits its gates. Adding 0 keeps the sign that a zero had in the sum.
//
//	add (pad x[m] at 0), (pad y[n] at m)  =>  concat (add x, 0), (add y, 0)
func foldPads(b *ir.Builder, op *ir.Op) *ir.Value {
	pads := paddedTerms(op.Results[0])
	if len(pads) < 2 {
		return nil
	}
	axis := pads[0].Axes[0]
	var parts []*ir.Value
	var end ir.Size
	for len(pads) > 0 {
		i := slices.IndexFunc(pads, func(pad *ir.Op) bool { return pad.Axes[0] == axis && pad.Sizes[0].Equal(end) })
		if i < 0 {
			return nil
		}
		parts, end = append(parts, pads[i].Args[0]), end.Add(pads[i].Args[0].Shape[axis])
		pads = slices.Delete(pads, i, i+1)
	}
	if !end.Equal(op.Results[0].Shape[axis]) {
		return nil
	}
	return b.Concat(axis, ir.Map(parts, func(x *ir.Value) *ir.Value { return b.Apply(ir.Add, x, b.Zeros(x.Type)) })...)
}

// paddedTerms returns the terms of a sum, or nil unless they are all Pads, and few.
func paddedTerms(v *ir.Value) (pads []*ir.Op) {
	const most = 8 // a cell has up to four gates, and each sum that is looked at costs this many steps
	for work := []*ir.Value{v}; len(work) > 0; work = work[1:] {
		switch op := work[0].Op; {
		case op == nil || len(pads)+len(work) > most:
			return nil
		case op.Kind == ir.Pad:
			pads = append(pads, op)
		case op.Kind == ir.Elementwise && op.Fn == ir.Add:
			work = append(work, op.Args...)
		default:
			return nil
		}
	}
	return pads
}
