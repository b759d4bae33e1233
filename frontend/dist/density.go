package dist

import (
	"math"
	"slices"

	"github.com/aotc/aotc/frontend/aot"
	"github.com/aotc/aotc/frontend/internal/common"
	"github.com/aotc/aotc/ir"
)

var inf = math.Inf(1)

// A density is a log-density with its derivatives. These are written out, because the steps that keep
// a value accurate, or right at the edge of the support, would give slow or wrong ones.
type density struct {
	value aot.Array
	// slopes are the derivatives by x and by each field, in order. That by a whole number is not set.
	// Higher derivatives are those of these formulas.
	slopes []aot.Array
	// The formulas need only hold where the parameters are valid and x is not outside the support.
	// A NaN is not outside. Either may be left unset, if the formulas see to it.
	valid, outside aot.Array
}

// noSlope stands for the derivative by a whole number.
var noSlope aot.Array

// A formula gives a density from x and the fields.
type formula func(v []aot.Array) density

// logProb evaluates a formula in the type of its result.
func (s spec) logProb(f formula) aot.Array { return s.apply(f, s.arrays(s.graph(), s.floatType())) }

// logProbInF64 is for a formula whose terms cancel, and would leave an F32 no digits.
func (s spec) logProbInF64(f formula) aot.Array {
	return s.apply(f, s.arrays(s.graph(), aot.F64)).As(s.floatType())
}

// apply returns f's value, with f's slopes as its derivatives. If it has fewer axes than the arguments, they hold vectors.
func (s spec) apply(f formula, args []aot.Array) aot.Array {
	rank := len(commonShape(args...))
	// Constants stay out of the rule's parameters, so that the formula can see them.
	moving := slices.DeleteFunc(ir.Range(0, len(args)), func(i int) bool {
		_, known := constant(args[i])
		return known || s.fields[i].whole
	})
	at := func(values []aot.Array) (d density) {
		all := slices.Clone(args)
		for j, i := range moving {
			all[i] = values[j]
		}
		common.Tracer.AtOneLine(all[0].Graph(), func() { d = f(all) })
		return d
	}
	value := func(values []aot.Array) aot.Array {
		d := at(values)
		return d.guarded(d.value, -inf)
	}
	if len(moving) == 0 {
		return value(nil)
	}
	return aot.CustomJVP(ir.Map(moving, func(i int) aot.Array { return args[i] }), value, func(values []aot.Array, y aot.Array, tangents []aot.Array) aot.Array {
		d := at(values)
		terms := make([]aot.Array, len(moving))
		for j, i := range moving {
			if y.Rank() < rank {
				terms[j] = d.forVectors().guarded(d.slopes[i], 0).Mul(tangents[j]).Sum(-1)
			} else {
				terms[j] = d.guarded(d.slopes[i], 0).Mul(tangents[j])
			}
		}
		sum := terms[0]
		for _, term := range terms[1:] {
			sum = sum.Add(term)
		}
		return sum.BroadcastTo(y.Shape()...)
	})
}

// guarded returns a value or a slope where its formula holds, a constant outside the support, and NaN for bad parameters.
func (d density) guarded(x aot.Array, outside float64) aot.Array {
	if common.IsSet(d.outside) {
		x = aot.Where(d.outside, outside, x)
	}
	if common.IsSet(d.valid) {
		x = onlyIf(d.valid, x)
	}
	return x
}

// forVectors returns d with conditions that apply to each element of a vector.
func (d density) forVectors() density {
	d.valid, d.outside = d.valid.Unsqueeze(-1), d.outside.Unsqueeze(-1)
	return d
}

// onlyIf returns x where valid holds, and NaN elsewhere. It multiplies, so that the derivative is NaN there too, and not 0.
func onlyIf(valid, x aot.Array) aot.Array {
	return x.Mul(aot.Where(valid, x.Graph().Ones(x.DType()), math.NaN()))
}

// isPositive reports which elements are positive and finite.
func isPositive(x aot.Array) aot.Array { return x.Gt(0).And(x.Lt(inf)) }

func isNumber(x aot.Array) aot.Array { return x.Eq(x) }

// isNoCount reports which elements are numbers other than 0, 1, 2 and so on.
func isNoCount(x aot.Array) aot.Array { return x.Lt(0).Or(x.Floor().Lt(x)).Or(x.Eq(inf)) }

// isOffSimplex reports which vectors have a negative element or do not add up to 1, and have no NaN.
// The tolerance is far above the rounding of the type t that they came in, and allows for nine digits in a file of F64.
func isOffSimplex(x aot.Array, t aot.DType) aot.Array {
	tolerance := 1e-8
	if t == aot.F32 {
		tolerance = 1e-5
	}
	return x.Sum(-1).Sub(1).Abs().Gt(tolerance).Or(x.Lt(0).Any(-1)).And(isNumber(x).All(-1))
}

// large is the count or shape beyond which a density takes its slower form. The terms of the plain one grow as
// n log n and cancel, which at this size leaves an error of about 1e-12.
const large = 1000

// refined returns careful() where it is needed, and quick elsewhere. If no element needs it, it does not run.
// Under a Vmap it runs for all elements or for none, so that they stay in vectors.
func refined(needed, quick aot.Array, careful func() aot.Array) aot.Array {
	if value, known := constant(needed); known && value == 0 {
		return quick
	}
	return common.Tracer.Shortcut(quick.Graph(), needed.Any(),
		func() []aot.Array { return []aot.Array{aot.Where(needed, careful(), quick)} },
		func() []aot.Array { return []aot.Array{quick} })[0]
}
