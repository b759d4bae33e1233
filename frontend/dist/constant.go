package dist

import (
	"math"

	"github.com/aotc/aotc/frontend/aot"
	"github.com/aotc/aotc/frontend/internal/common"
	"github.com/aotc/aotc/ir"
)

// The compiler leaves elementary functions of constants to run time. The functions here work them out
// in the build, so that a prior such as Gamma{Shape: 25, Rate: 4} costs nothing for its normaliser.

// constant returns the value of a scalar that is a formula of constants.
func constant(x aot.Array) (value float64, known bool) {
	v := common.Tracer.Values(x.Graph(), []aot.Array{x})[0]
	// The formulas here are short. A user's may be an unrolled loop, whose shared parts would be visited again and again.
	budget := 100
	bits, known := evaluate(v, &budget)
	return v.DType.Float(bits), known && x.Rank() == 0
}

// evaluate gives up once it has visited as many values as the budget allows.
func evaluate(v *ir.Value, budget *int) (_ ir.Scalar, known bool) {
	op := v.From(ir.Elementwise)
	if *budget--; op == nil || v.Rank() > 0 || *budget < 0 {
		return v.Uniform()
	}
	args := make([]ir.Scalar, len(op.Args))
	for i, arg := range op.Args {
		if args[i], known = evaluate(arg, budget); !known {
			return 0, false
		}
	}
	return op.Fn.Eval(op.Args[len(args)-1].DType, v.DType, args...), true
}

// folded returns floats as a constant, if they are one. An op that makes a NaN stays, so that it can be named as the source.
func folded(x aot.Array) aot.Array {
	if value, known := constant(x); known && !math.IsNaN(value) {
		return x.Graph().Full(x.DType(), value)
	}
	return x
}

func exp(x aot.Array) aot.Array    { return folded(x.Exp()) }
func log(x aot.Array) aot.Array    { return folded(x.Log()) }
func log1p(x aot.Array) aot.Array  { return folded(x.Log1p()) }
func lgamma(x aot.Array) aot.Array { return folded(x.Lgamma()) }
