// Package elementary writes exp, log and their kin as loop IR, so that every target
// computes them with the same operations, a vector at a time. No lane branches by
// itself: both sides of a choice are computed, except for rare and costly cases,
// such as huge angles and long remainders, which a whole vector skips or repeats together.
package elementary

import (
	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/ir/loop"
)

var (
	unary = map[ir.Fn]func(num) num{
		ir.Exp: exp, ir.Expm1: expm1, ir.Log: log, ir.Log1p: log1p,
		ir.Sinh: sinh, ir.Cosh: cosh, ir.Tanh: tanh, ir.Sech2: sech2, ir.Sigmoid: sigmoid, ir.Softplus: softplus,
		ir.Asin: asin, ir.Acos: acos,
		ir.Asinh: asinh, ir.Acosh: acosh, ir.Atanh: atanh, ir.Cbrt: cbrt, ir.Lgamma: lgamma, ir.Digamma: digamma,
		ir.Erf: erf, ir.Erfc: erfc, ir.ErfSlope: erfSlope, ir.ErfCurve: erfCurve, ir.ErfInv: erfInv, ir.ErfInvSlope: erfInvSlope,
		ir.NormalCDF: normalCDF, ir.NormalPDF: normalPDF, ir.NormalCurve: normalCurve,
		ir.LogNormalCDF: logNormalCDF, ir.LogNormalSlope: logNormalSlope, ir.LogNormalCurve: logNormalCurve,
	}
	trigonometric = map[ir.Fn]func(num, Apart) num{ir.Sin: sin, ir.Cos: cos, ir.Tan: tan}
	binary        = map[ir.Fn]func(num, num) num{ir.Pow: pow, ir.Atan2: atan2, ir.Mod: mod, ir.Polygamma: polygamma}
)

// Apart adds a call that is seldom made, of a function that works on some memory. Calls with one name share that function.
type Apart func(b *loop.Builder, name string, room *loop.Instr, body func(b *loop.Builder, room *loop.Instr))

// Expand computes an elementary function of f32 or f64 scalars or vectors. Where there can be no calls, apart is nil.
func Expand(b *loop.Builder, apart Apart, fn ir.Fn, args ...*loop.Instr) *loop.Instr {
	if f := trigonometric[fn]; f != nil {
		return f(num{b, args[0]}, apart).v
	}
	if len(args) == 1 {
		return unary[fn](num{b, args[0]}).v
	}
	return binary[fn](num{b, args[0]}, num{b, args[1]}).v
}
