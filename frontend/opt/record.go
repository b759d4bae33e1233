package opt

import (
	"math"

	"github.com/aotc/aotc/frontend/aot"
	"github.com/aotc/aotc/frontend/internal/common"
)

// maxStrikes is the number of surveys in a row, with no progress between them, that ends a
// solve. It lets an unknown with no slope be nudged each way, and both with and against its neighbours.
const maxStrikes = 3

// A record is what a solver keeps of its surveys, to tell whether it is getting anywhere.
type record struct {
	value   aot.Array // the least so far
	gain    aot.Array // that was left at the last sign of progress
	strikes aot.Array
	settled aot.Array // whether the last survey found a minimum, which is yet to be borne out
	sure    aot.Array // and whether that left slopes nothing to gain
}

func newRecord(value aot.Array) record {
	g := value.Graph()
	return record{g.Full(value.DType(), math.Inf(1)), value.ZerosLike(), g.Zeros(aot.I64), g.Zeros(aot.Bool), g.Zeros(aot.Bool)}
}

// out reports whether it is time to give up.
func (r record) out() aot.Array { return r.strikes.Ge(maxStrikes) }

// patience returns how many steps in a row may fail to lower the value before the next survey.
func (r record) patience() aot.Array {
	// Slopes alone can still lead somewhere, so each strike allows about another LBFGS history's worth.
	// To bear out a minimum, a step down the gradient and one that has learnt from it will do.
	const perStrike, whenSure = 8, 2
	return aot.Where(r.sure, whenSure, r.strikes.Add(1).Mul(perStrike))
}

// add takes in a survey. The value is any measure that falls with the objective.
// The vector excused marks unknowns that are near enough for a reason of the solver's own.
func (r record) add(s survey, value, excused aot.Array) record {
	// Values stop showing a gain at ε of their size, and slopes at about ε². A gain halfway
	// between is slight, and is given up if the steps have ceased to reduce it.
	eps := common.Epsilon(value)
	slight, nothing := s.from.value.Abs().Mul(math.Pow(eps, 1.5)), s.from.value.Abs().Mul(eps*eps)
	gain := s.gains().Sum()
	fell := value.Lt(r.value.Sub(rounding(value)))
	progress := fell.Or(gain.Lt(r.gain.Mul(0.5)).And(gain.Gt(nothing)).And(r.sure.Not()))
	within := func(gain aot.Array) aot.Array {
		return s.rounded.Or(s.turned().And(s.gains().Le(gain).Or(excused))).All().And(s.moved.Not())
	}
	return record{
		value:   aot.Minimum(r.value, value),
		gain:    aot.Where(progress, gain, r.gain),
		strikes: aot.Where(s.moved, 0, aot.Where(progress, 1, r.strikes.Add(1))),
		settled: within(slight),
		sure:    within(nothing),
	}
}
