package dense

import (
	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/passes/internal/lower/code"
	"github.com/aotc/aotc/passes/internal/tuning"
)

// addUp is eachVector for a body that adds to some sums, which start as the given zeros. It returns the total of each one's lanes.
//
// A column may have millions of elements, and the error of a plain sum grows with its length. So each block's sum is
// added to a total, and what that rounds away starts the next block's sum. That is Kahan's method.
func addUp(row, from, to code.Num, sums []code.Var, body func(v code.Num)) []code.Num {
	w, lanes := row.Writer(), lanesOf(row)
	totals, block := ir.Map(sums, func(sum code.Var) code.Var { return w.Var(sum.Get()) }), tuning.SumBlock*lanes
	w.Steps(from.RoundDown(lanes), to, block, func(first code.Num) {
		w.Steps(first, first.Plus(block).Min(to), lanes, body).Short()
		for i, sum := range sums {
			before := totals[i].Get()
			totals[i].Add(sum.Get())
			sum.Add(before.Sub(totals[i].Get()))
		}
	})
	return ir.Map(totals, func(total code.Var) code.Num { return total.Get().Fold(ir.Add) })
}

func twice(x code.Num) code.Num { return x.Times(2) }
