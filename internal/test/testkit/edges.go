package testkit

import (
	"fmt"
	"math"
	"slices"

	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/ir/export"
	"github.com/aotc/aotc/ir/interp"
)

var dtypes = []ir.DType{ir.Bool, ir.I32, ir.I64, ir.U32, ir.U64, ir.F32, ir.F64}

func edges(t ir.DType) []ir.Scalar {
	if t.IsFloat() {
		return ir.Map([]float64{
			0, math.Copysign(0, -1), math.NaN(), math.Inf(-1), -1, math.Inf(1), 0.5, 2.5, -3.5, 1e-40, 5e-324,
			1 << 31, -1<<31 - 1, 1 << 32, 1 << 63, 1 << 64, 1e300,
		}, t.FromFloat)
	}
	return append([]ir.Scalar{t.Lowest(), t.Highest()}, ir.Map([]int64{0, -1, 65, 1, -7, 31, 32, 1<<24 + 1, 1<<60 + 1<<36 + 1, -(1<<60 + 1<<36 + 1), 1<<53 + 1<<29 + 1}, t.FromInt)...)
}

// EveryFunction returns an export that applies each exact function to x and y of each type, and
// to some constants in place of either. Its arguments hold every pair of edge values.
func EveryFunction() (e *export.Export, args []any) {
	b := ir.NewBuilder()
	e = &export.Export{Name: "F", Func: new(ir.Func)}
	var results []*ir.Value
	result := func(v *ir.Value, name ...any) {
		results, e.Results = append(results, v), append(e.Results, export.Tree{Name: fmt.Sprintln(name...), Type: v.Type})
	}
	for _, t := range dtypes {
		n, values := "n"+t.String(), edges(t)
		vector := ir.Type{DType: t, Shape: ir.Shape{ir.Name(n)}}
		xy := b.Params(vector, vector)
		x, y := xy[0], xy[1]
		e.Func.Sizes, e.Params = append(e.Func.Sizes, n), append(e.Params, export.Tree{Type: vector}, export.Tree{Type: vector})
		var xs []ir.Scalar
		for _, v := range values {
			xs = append(xs, slices.Repeat([]ir.Scalar{v}, len(values))...)
		}
		args = append(args, interp.Array{DType: t, Shape: []int{len(xs)}, Data: xs}, interp.Array{DType: t, Shape: []int{len(xs)}, Data: slices.Repeat(values, len(values))})

		for _, to := range dtypes {
			result(b.Convert(x, to), t, "to", to)
			if to != t && to.Bytes() == t.Bytes() {
				result(b.Emit(ir.Attrs{Kind: ir.Elementwise, Fn: ir.Bitcast}, []*ir.Value{x}, []ir.Type{{DType: to, Shape: vector.Shape}})[0], t, "as", to)
			}
		}
		for _, fn := range ir.Fns() {
			switch {
			case fn.IsElementary() || !fn.Domain().Has(t) || fn == ir.Convert || fn == ir.Bitcast:
			case fn == ir.Select:
				result(b.Apply(fn, b.Apply(ir.Eq, x, x), y, x), fn, t)
				for _, bits := range values[:2] { // for floats, the two zeros
					if c := b.Repeat(b.Const(ir.Type{DType: t}, bits), ir.Name(n)); t.IsFloat() {
						for _, less := range []ir.Fn{ir.Lt, ir.Le} {
							result(b.Apply(fn, b.Apply(less, x, c), c, x), fn, t, less, t.Format(bits))
							result(b.Apply(fn, b.Apply(less, c, x), c, x), fn, t, t.Format(bits), less)
						}
					}
				}
			case fn.Arity() != 2:
				result(b.Apply(fn, []*ir.Value{x, y, x}[:fn.Arity()]...), fn, t)
			default:
				result(b.Apply(fn, x, y), fn, t)
				for _, bits := range values[:5] {
					c := b.Repeat(b.Const(ir.Type{DType: t}, bits), ir.Name(n))
					result(b.Apply(fn, x, c), fn, t, "by", t.Format(bits))
					result(b.Apply(fn, c, y), fn, t, "of", t.Format(bits))
				}
			}
		}
	}
	e.Func.Body = b.Return(results...)
	return e, args
}
