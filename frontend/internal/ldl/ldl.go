// Package ldl factorises a sparse symmetric matrix as LDLᵀ, without pivoting. The order of elimination then depends only on
// where the entries are, so it is found once, and serves every matrix of that pattern. Nothing here is to be differentiated.
//
// Any order will do for a matrix that is definite, or that has a positive and a negative definite block on its diagonal.
// But a tiny pivot δ with an entry a adds a²/δ to a later pivot, which loses what is less than εa²/δ. The caller must keep
// the diagonal above that, or a pivot may cancel to 0, and should refine a solution.
//
// L is kept in panels of four columns that share one list of rows, so that each index which is read pays for 16 multiplications.
// A slot is the place of a column among them all: panel p has the slots from 4p, and some may be unused. The first
// four rows of a panel are those of its own slots. An update is what one panel subtracts from a later one, in whose slots it has rows.
//
// All but this file is plain Go.
package ldl

import (
	"github.com/aotc/aotc/frontend/aot"
	"github.com/aotc/aotc/frontend/internal/common"
	"github.com/aotc/aotc/frontend/internal/stock"
)

// A Plan is all that a factorisation needs to know of a pattern. Its sizes are computed by the call.
type Plan struct {
	slot        aot.Array // of each row of the matrix
	start       aot.Array // the first row of each panel, and last the number of rows
	slotOf      aot.Array // each row of a panel; they ascend
	place       aot.Array // of each entry of the matrix, among the elements of the panels
	firstUpdate aot.Array // of each panel, and last the number of updates
	update      aot.Array // the panel that each comes from, and the first of its rows that takes part
}

// Factors are those of one matrix.
type Factors struct {
	// D has the pivot of each row. As many are negative as the matrix has negative eigenvalues.
	// If one is 0 or is not finite, the factorisation has broken down, and the others mean nothing.
	D aot.Array

	panels aot.Array
}

// Analyse plans for the n×n matrices with entries at some i64 places, and on the diagonal. An entry may be
// in either triangle, and stands for its mirror image too. They may come in any order, and repeats are summed.
func Analyse(n aot.Dim, row, col aot.Array) Plan {
	a := stock.Call(arrange, n, row, col)
	slot, parent, height := a[0], a[1], a[2]
	l := stock.Call(layOut, row, col, slot, parent, height, common.Computed(a[3]), common.Computed(a[4]), common.Computed(a[5]))
	return Plan{slot: slot, start: l[0], slotOf: l[1], place: l[2], firstUpdate: l[3], update: l[4]}
}

// Factor factorises the matrix that has an f64 value for each of the plan's entries, with a vector added to its diagonal.
func (p Plan) Factor(values, diagonal aot.Array) Factors {
	f := stock.Call(factorise, p.slot, p.start, p.slotOf, p.place, p.firstUpdate, p.update, values, diagonal)
	return Factors{panels: f[0], D: f[1]}
}

// Solve returns the vector x for which the factorised matrix times x is b.
func (p Plan) Solve(f Factors, b aot.Array) aot.Array {
	return stock.Call(substitute, p.slot, p.start, p.slotOf, f.panels, b)[0]
}
