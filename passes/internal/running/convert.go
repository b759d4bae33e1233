package running

import (
	"slices"

	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/passes/internal/flow"
)

// AbsorbConversions moves into each Total the conversions of its terms and of its rows, so that those are not
// stored in the carry's type. CumSum has both, as it adds f32 in f64. It leaves the old ops for simplification to remove.
//
//	convert (total (convert x))  =>  scan(s; x) { s += convert x; stack convert s }
func AbsorbConversions(f *ir.Func) *ir.Func {
	uses := flow.Uses(f)
	var rule ir.Rule
	rule = func(b *ir.Builder, op *ir.Op, args []*ir.Value) []*ir.Value {
		total, isTotal := Of(op)
		if isTotal && args[1].DType == args[0].DType {
			if source, turn := untransposed(b, args[1]); isConversion(source) {
				return total.emit(b, op.Attrs, args[0], turn(source.Op.Args[0]), op.Results[1].DType)
			}
		}
		if op.Fn != ir.Convert {
			return b.CopyWith(op, args, rule)
		}
		old, _ := untransposed(b, op.Args[0])
		rows, turn := untransposed(b, args[0])
		if old.Op == nil || rows.Op == nil || uses[old] > 1 || uses[op.Args[0]] > 1 || slices.Index(old.Op.Results, old) != 1 || uses[old.Op.Results[0]] > 0 {
			return ir.Copy(b, op, args)
		}
		if total, isTotal = Of(rows.Op); !isTotal || rows.Owner != b.Region || rows.DType != rows.Op.Args[0].DType {
			return ir.Copy(b, op, args)
		}
		return []*ir.Value{turn(total.emit(b, rows.Op.Attrs, rows.Op.Args[0], rows.Op.Args[1], op.Results[0].DType)[1])}
	}
	return f.Transform(rule)
}

func isConversion(v *ir.Value) bool { return v.Op != nil && v.Op.Fn == ir.Convert }

// untransposed returns what v is a transpose of, or else v, and a function that transposes another array in that way.
func untransposed(b *ir.Builder, v *ir.Value) (source *ir.Value, turn func(*ir.Value) *ir.Value) {
	if op := v.From(ir.Transpose); op != nil {
		return op.Args[0], func(x *ir.Value) *ir.Value { return b.Transpose(x, op.Axes) }
	}
	return v, func(x *ir.Value) *ir.Value { return x }
}

// unconverted returns what v is a conversion of, or else v.
func unconverted(v *ir.Value) *ir.Value {
	if isConversion(v) {
		return v.Op.Args[0]
	}
	return v
}
