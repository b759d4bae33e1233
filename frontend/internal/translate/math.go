package translate

import (
	"math"
	"slices"

	"github.com/aotc/aotc/frontend/internal/gosrc"
	"github.com/aotc/aotc/frontend/internal/plainmath"
	"github.com/aotc/aotc/ir"
)

// primitives lists the functions of package math that the IR has. Package plainmath has the rest.
var primitives = map[string]ir.Fn{
	"Abs": ir.Abs, "Sqrt": ir.Sqrt, "Cbrt": ir.Cbrt, "Floor": ir.Floor, "RoundToEven": ir.Round, "FMA": ir.FMA, "Mod": ir.Mod, "Pow": ir.Pow,
	"Exp": ir.Exp, "Expm1": ir.Expm1, "Log": ir.Log, "Log1p": ir.Log1p,
	"Sin": ir.Sin, "Cos": ir.Cos, "Tan": ir.Tan, "Asin": ir.Asin, "Acos": ir.Acos, "Atan2": ir.Atan2,
	"Sinh": ir.Sinh, "Cosh": ir.Cosh, "Tanh": ir.Tanh, "Asinh": ir.Asinh, "Acosh": ir.Acosh, "Atanh": ir.Atanh,
	"Erf": ir.Erf, "Erfc": ir.Erfc, "Erfinv": ir.ErfInv,
}

const ourMath = "github.com/aotc/aotc/frontend/internal/plainmath.Source"

// isOurMath reports whether f runs a function of package plainmath.
func (f *frame) isOurMath() bool { return f.Func != nil && f.Package.Path == ourMath }

// math applies a function of package math. Go's own source for it will not do: it works on
// the bits of floats, through which no derivative passes.
func (t *translator) math(from *gosrc.Package, name string, args []value) []value {
	if x := t.primitive(name, ir.Map(args, scalarOf)); x != nil {
		return []value{number{x}}
	}
	var results []value
	if name == "Lgamma" {
		results, name = []value{number{t.apply(ir.Lgamma, scalarOf(args[0]))}}, "GammaSign"
	}
	p, err := from.Beside(ourMath, plainmath.Source)
	if err != nil || p.Func(name) == nil {
		panic(t.fault("write it with the other functions of package math", "cannot translate math.%s", name))
	}
	return append(results, t.inline(p.Func(name), t.frame.typeArgs, args)...)
}

// primitive returns nil for a function that is not one.
func (t *translator) primitive(name string, args []*ir.Value) *ir.Value {
	switch name {
	case "Max":
		return t.extreme(ir.Max, args[0], args[1])
	case "Min":
		return t.extreme(ir.Min, args[0], args[1])
	case "Pow":
		if product := ir.SmallPower(t.apply, args[0], args[1]); product != nil {
			return product
		}
	case "Inf":
		return t.apply(ir.Select, t.apply(ir.Lt, args[0], t.b.Int(0)), t.float(math.Inf(-1)), t.float(math.Inf(1)))
	case "NaN":
		return t.float(math.NaN())
	case "Float64bits", "Float32bits":
		t.sawBits = t.sawBits || !t.frame.isOurMath()
		return t.bitcast(args[0])
	case "Float64frombits", "Float32frombits":
		return t.fromBits(args[0])
	}
	if fn, ok := primitives[name]; ok {
		return t.apply(fn, args...)
	}
	return nil
}

func (t *translator) float(x float64) *ir.Value { return t.b.Full(ir.Type{DType: ir.F64}, x) }

// bitsType gives each float type the integer type of its bits, and the other way round.
var bitsType = map[ir.DType]ir.DType{ir.F64: ir.U64, ir.F32: ir.U32, ir.U64: ir.F64, ir.U32: ir.F32}

func (t *translator) bitcast(x *ir.Value) *ir.Value {
	return t.elementwise(ir.Bitcast, bitsType[x.DType], x)
}

// fromBits makes a float of bits. If they may have come from another float, its derivative would be a false 0, and so is refused.
func (t *translator) fromBits(bits *ir.Value) *ir.Value {
	x := t.bitcast(bits)
	if !t.sawBits || t.frame.isOurMath() {
		return x
	}
	const refusal = "cannot differentiate a float that is made from the bits of another\n" +
		"use math.Frexp, math.Ldexp, math.Copysign or math.Abs, or give the function a rule with aot.CustomJVP"
	operands := append([]*ir.Value{x}, t.inputs...)
	in, out := ir.Types(operands), []ir.Type{x.Type}
	same := t.b.Body(in, func(_ *ir.Builder, params []*ir.Value) []*ir.Value { return params[:1] })
	rule := t.b.Body(slices.Concat(in, out, in), func(b *ir.Builder, params []*ir.Value) []*ir.Value {
		return b.Emit(ir.Attrs{Kind: ir.Missing, Refusal: refusal}, params[len(in)+1:], out)
	})
	return t.b.Emit(ir.Attrs{Kind: ir.CustomJVP}, operands, out, same, rule)[0]
}
