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
	"fmt"

	"github.com/aotc/aotc/frontend/aot"
	"github.com/aotc/aotc/frontend/internal/advice"
	"github.com/aotc/aotc/frontend/internal/common"
	"github.com/aotc/aotc/ir"
)

func needMatrix(name string, a aot.Array) {
	common.NeedFloats(name, a.DType())
	if a.Rank() == 2 {
		return
	}
	remedy := "use aot.Vmap for a batch"
	if a.Rank() < 2 {
		remedy = "the matrix is the first argument; Unsqueeze(1) makes a column of a vector, and Diag a diagonal matrix"
	}
	common.Refuse(remedy, "%s: needs a matrix, not %s", name, a)
}

func needSquare(name string, a aot.Array) {
	needMatrix(name, a)
	if shape := common.TypeOf(a).Shape; a.Dim(0) != a.Dim(1) {
		instead := "a.Transpose().Dot(a) is square, and SVD takes any matrix"
		if name == "Solve" {
			instead = "for more equations than unknowns, use linalg.LeastSquares"
		}
		common.Refuse(advice.Or(advice.Rename(shape[0], shape[1]), instead), "%s: needs a square matrix, not %s", name, a)
	}
}

func needRightSide(name string, a, b aot.Array) {
	var remedy string
	switch left, right := common.TypeOf(a), common.TypeOf(b); {
	case b.DType() != a.DType():
		remedy = advice.Convert(right, left.DType)
	case b.Rank() == 0:
		remedy = "give it an element for each row, with BroadcastTo"
	case b.Rank() > 2:
		remedy = "use aot.Vmap for a batch"
	case b.Dim(0) == a.Dim(0):
		return
	case b.Dim(-1) == a.Dim(0):
		remedy = fmt.Sprintf("each right side is a column: give the %s Transpose(), and the result too", b)
	case b.Dim(0) == a.Dim(1):
		remedy = fmt.Sprintf("the matrix has a row for each equation: give the %s Transpose()", a)
	default:
		remedy = advice.Setting{}.Sizes(left.Shape[0], right.Shape[0])
	}
	common.Refuse(remedy, "%s: %s is not a vector or matrix with the type and the rows of %s", name, b, a)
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
