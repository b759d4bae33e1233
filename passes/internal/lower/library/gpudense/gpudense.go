// Package gpudense has a GPU's kernels for Cholesky, its derivatives, LU and the triangular solves.
//
// Each is written for a [team]: some lanes of a warp that share one small problem.
// No result depends on how many they are. That code is used in three ways.
//
//   - Within a warp's task, the warp is one team, or has one for each column of a right side. That takes any size.
//   - For a batch of matrices of at most [tuning.GPULeaf] rows, it is one launch. Each block copies as many as fit to its
//     shared memory, the room, in whichever order is coalesced. The more there are, the smaller are the teams.
//   - A larger matrix is cut into leaves of that size along its diagonal. Each takes a launch, and products do the rest.
//
// Cholesky and its derivatives are written once more, for a [sheet]: a block that has one leaf in its registers. They use
// that above [tuning.TeamMatrix] rows, since a large factorisation must wait for each of its leaves in turn.
//
// LU cannot take a leaf by itself, since a pivot may be in any row below. So it has a kernel for a tall [panel].
//
//	cholesky.go  Cholesky
//	slope.go     its derivatives
//	lu.go        LU
//	panel.go     its panels
//	triangle.go  the solves
//	update.go    which rows a large matrix's products go to
//	team.go      teams, and the matrices that they work on
//	sheet.go     sheets
//	task.go      copies to and from the shared memory of a warp's task
//	box.go       those to and from a block's room
//	tiles.go     kernels that copy, scale or search a large matrix
package gpudense

import (
	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/passes/internal/lower/code"
	"github.com/aotc/aotc/passes/internal/tuning"
)

const leaf = tuning.GPULeaf

// smallOrLarge emits a kernel's three forms. The first is for one item, within a task.
func smallOrLarge(b code.Batch, confined func(code.Item), small, large func()) {
	if b.Confined() {
		b.Launch(b.Items(), func(i code.Num) { confined(b.Item(i)) })
		return
	}
	b.IfElse(b.Dim(b.Dims(0)[0]).AtMost(leaf), small, func() { b.If(b.Items().AtLeast(1), large) })
}

// withStack runs body with scratch memory for as many dense matrices as s has.
func withStack(s code.Stack, t ir.DType, rows, columns code.Num, body func(code.Stack)) {
	room, free := rows.Writer().ScratchStack(t, s.Items, rows, columns)
	body(room)
	free()
}

// count returns the number of bools that are true.
func count(bools ...code.Num) code.Num {
	total := bools[0].As(ir.I64)
	for _, p := range bools[1:] {
		total = total.Add(p.As(ir.I64))
	}
	return total
}

// triangular returns the number of elements in a triangle of n rows.
func triangular(n code.Num) code.Num { return n.Mul(n.Plus(1)).Shr(n.Like(1)) }

// A reciprocal divides by one number in a few multiplications, where a division takes some hundred cycles.
type reciprocal struct{ of, value code.Num }

func reciprocalOf(x code.Num) reciprocal { return reciprocal{x, x.Like(1).Div(x)} }

// divide corrects its first guess, so that a quotient that fits the type is exact, and a singular matrix of whole numbers still gives a pivot of 0.
func (r reciprocal) divide(x code.Num) code.Num {
	guess := x.Mul(r.value)
	rest := x.LessProduct(guess, r.of)
	return rest.Abs().Gt(x.Like(0)).Choose(rest.MulAdd(r.value, guess), guess)
}
