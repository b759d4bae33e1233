package gpudense

import (
	"github.com/aotc/aotc/passes/internal/lower/code"
	"github.com/aotc/aotc/passes/internal/lower/library/dense"
	"github.com/aotc/aotc/passes/internal/tuning"
)

// fitsCache reports whether s is one matrix that stays in the cache. A batch fills the card even with narrow products.
func fitsCache(s code.Stack, rows, columns code.Num) code.Num {
	return s.Items.AtMost(1).And(rows.Mul(columns).AtMost(tuning.EagerElements))
}

// updateAfter returns the update of s that follows the leaf which starts at first. If s fits the cache, it
// goes to all the later rows, so that each product is wide. Otherwise it is a recursion's, which passes over them far less often.
func updateAfter(s code.Stack, first, rows, columns code.Num) dense.Update {
	u, eager := dense.UpdateAfter(first.Plus(leaf), rows), fitsCache(s, rows, columns)
	return dense.Update{First: eager.Choose(first, u.First), End: u.End, Count: eager.Choose(rows.Sub(u.End), u.Count)}
}
