// Package linalg holds dense linear algebra. On a CPU, large factorisations are blocked and use threads.
//
// Each function takes one matrix of floats, of any size, and a right-hand side that
// is a vector or a matrix of columns. Use aot.Vmap for a batch. All can be
// differentiated to any order, by formulas that do not look inside the
// factorisations. A matrix that is singular, or not positive definite where it must
// be, gives no error, but infinities, NaNs or, where rounding hides the fault, huge numbers.
//
// Matrices that are huge or tiny, as a whole or by rows and columns, are scaled by powers of
// two, so that a result that fits in the type does not overflow or underflow on the way.
package linalg

import (
	"github.com/aotc/aotc/frontend/aot"
	"github.com/aotc/aotc/frontend/internal/common"
	"github.com/aotc/aotc/ir"
)

func needMatrix(name string, a aot.Array) {
	common.NeedFloats(name, a.DType())
	if a.Rank() != 2 {
		common.Refuse("use aot.Vmap for a batch", "%s: needs a matrix, not %s", name, a)
	}
}

const sameNameRemedy = "if two sizes are always equal, give them the same name in the //aotc:export line"

func needSquare(name string, a aot.Array) {
	needMatrix(name, a)
	if a.Dim(0) != a.Dim(1) {
		common.Refuse(sameNameRemedy, "%s: needs a square matrix, not %s", name, a)
	}
}

func needRightSide(name string, a, b aot.Array) {
	if b.Rank() < 1 || b.Rank() > 2 || b.Dim(0) != a.Dim(0) || b.DType() != a.DType() {
		common.Refuse(sameNameRemedy, "%s: %s is not a vector or matrix with the type and the rows of %s", name, b, a)
	}
}

// solveColumns is aot.LinearSolve for a x = b. Each column is a system of its own, so a NaN in one that is discarded does no harm.
func solveColumns(a, b aot.Array, solve, solveTransposed func(b aot.Array) aot.Array) aot.Array {
	return common.Tracer.LinearSolve(ir.Range(1, b.Rank()), a.Dot, b, solve, solveTransposed)
}

// indices returns 0, 1, ... along an axis of a.
func indices(a aot.Array, axis int) aot.Array { return a.Graph().Iota(aot.I64, a.Dim(axis)) }

// identity returns the identity matrix that is like a.
func identity(a aot.Array) aot.Array { return a.Graph().Eye(a.DType(), a.Dim(0)) }

func column(a, j aot.Array) aot.Array { return a.Transpose().At(j) }

// swap exchanges two rows of x.
func swap(x, i, j aot.Array) aot.Array {
	first, second := x.At(i), x.At(j)
	return x.Set(second, i).Set(first, j)
}

// quotient is x/pivot, or 0 if the pivot is.
func quotient(x, pivot aot.Array) aot.Array { return aot.Where(pivot.Eq(0), 0, x.Div(pivot)) }
