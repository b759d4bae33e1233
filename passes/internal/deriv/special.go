package deriv

import (
	"fmt"
	"slices"

	"github.com/aotc/aotc/ir"
)

// specialSlope returns the derivative of y = fn(x), for the kin of the error and gamma functions.
// Where the usual formula would fail in a tail, the derivative is a function of its own.
func (f formula) specialSlope(fn ir.Fn, x, y *ir.Value) *ir.Value {
	switch fn {
	case ir.Erf:
		return f.Apply(ir.ErfSlope, x)
	case ir.Erfc:
		return f.Apply(ir.Neg, f.Apply(ir.ErfSlope, x))
	case ir.ErfSlope:
		return f.Apply(ir.ErfCurve, x)
	case ir.ErfCurve:
		return f.product(f.number(-2), f.Apply(ir.FMA, y, f.finiteOrZero(x), f.Apply(ir.ErfSlope, x)))
	case ir.ErfInv:
		return f.Apply(ir.ErfInvSlope, x)
	case ir.ErfInvSlope:
		return f.product(f.number(2), f.Apply(ir.ErfInv, x), y, y)
	case ir.NormalCDF:
		return f.Apply(ir.NormalPDF, x)
	case ir.NormalPDF:
		return f.Apply(ir.NormalCurve, x)
	case ir.NormalCurve:
		return f.Apply(ir.Neg, f.Apply(ir.FMA, y, f.finiteOrZero(x), f.Apply(ir.NormalPDF, x)))
	case ir.LogNormalCDF:
		return f.Apply(ir.LogNormalSlope, x)
	case ir.LogNormalSlope:
		return f.Apply(ir.LogNormalCurve, x)
	case ir.LogNormalCurve:
		return f.logNormalThird(x, y)
	case ir.Lgamma:
		return f.Apply(ir.Digamma, x)
	case ir.Digamma:
		return f.Apply(ir.Polygamma, f.number(1), x)
	default:
		panic(&ir.Error{Pos: f.Pos, Message: fmt.Sprintf("%s has no derivative", fn)})
	}
}

func (f formula) product(first *ir.Value, others ...*ir.Value) *ir.Value {
	for _, v := range others {
		first = f.Apply(ir.Mul, first, v)
	}
	return first
}

// finiteOrZero returns x, or 0 where it is infinite. It is for the factor of something that vanishes faster than x grows.
func (f formula) finiteOrZero(x *ir.Value) *ir.Value {
	infinity := f.number(f.dtype.Float(f.dtype.Highest()))
	return f.Apply(ir.Select, f.Apply(ir.Eq, f.Apply(ir.Abs, x), infinity), f.number(0), x)
}

// logNormalSeries is P in the asymptotic series P(1/x²)/(-x)³ of the third derivative of LogNormalCDF, lowest power first.
var logNormalSeries = []float64{2, -24, 300, -4144, 63540, -1077384, 20094620}

// logNormalThird returns the third derivative of LogNormalCDF, given the second.
func (f formula) logNormalThird(x, curve *ir.Value) *ir.Value {
	// The formula's error grows as x⁴ to the left, and here meets that of the series: about 1e-4 in f32, and 1e-10 in f64.
	tail := -23.0
	if f.dtype == ir.F32 {
		tail = -7
	}
	slope := f.Apply(ir.LogNormalSlope, x)
	factor := f.Apply(ir.FMA, f.number(2), slope, f.finiteOrZero(x))
	near := f.Apply(ir.Neg, f.Apply(ir.FMA, curve, factor, slope))

	u, sum := f.Apply(ir.Div, f.number(-1), x), f.number(0)
	for _, c := range slices.Backward(logNormalSeries) {
		sum = f.Apply(ir.FMA, sum, f.product(u, u), f.number(c))
	}
	return f.Apply(ir.Select, f.Apply(ir.Lt, x, f.number(tail)), f.product(sum, u, u, u), near)
}
