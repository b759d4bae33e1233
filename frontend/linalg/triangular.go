package linalg

import (
	"github.com/aotc/aotc/frontend/aot"
	"github.com/aotc/aotc/frontend/internal/common"
	"github.com/aotc/aotc/ir"
)

// SolveLower solves l x = b. It reads only the lower triangle of l.
func SolveLower(l, b aot.Array) aot.Array {
	needSystem("SolveLower", l, b)
	return solveColumns(l.Tril(0), b,
		func(b aot.Array) aot.Array { return substituteLower(l, b) },
		func(b aot.Array) aot.Array { return substituteUpper(l.Transpose(), b) })
}

// SolveUpper solves u x = b. It reads only the upper triangle of u.
func SolveUpper(u, b aot.Array) aot.Array {
	needSystem("SolveUpper", u, b)
	return solveColumns(u.Triu(0), b,
		func(b aot.Array) aot.Array { return substituteUpper(u, b) },
		func(b aot.Array) aot.Array { return substituteLower(u.Transpose(), b) })
}

func needSystem(name string, a, b aot.Array) {
	needSquare(name, a)
	needRightSide(name, a, b)
}

func substituteLower(t, b aot.Array) aot.Array { return substitute(ir.SolveLower, t, b) }
func substituteUpper(t, b aot.Array) aot.Array { return substitute(ir.SolveUpper, t, b) }

// substitute applies a routine that solves a triangular system. It has no derivative.
func substitute(routine ir.Routine, t, b aot.Array) aot.Array {
	define := func(params []aot.Array) []aot.Array {
		t, b := params[0], params[1]
		switch routine {
		case ir.SolveUnitLower:
			b = rowByRow(t.Tril(-1).Add(identity(t)), b, true)
		case ir.SolveUnitUpper:
			b = rowByRow(t.Triu(1).Add(identity(t)), b, false)
		case ir.SolveLower:
			b = withHeadroom(t.Tril(0), b, true)
		default:
			b = withHeadroom(t.Triu(0), b, false)
		}
		return []aot.Array{b}
	}
	return common.Builtin(routine, "nn nr", define, t, asColumns(b))[0].Reshape(b.Shape()...)
}

// asColumns makes a vector a matrix of one column.
func asColumns(b aot.Array) aot.Array {
	if b.Rank() == 1 {
		return b.Unsqueeze(1)
	}
	return b
}

// withHeadroom is rowByRow with headroom for each equation, and then for each column of b.
func withHeadroom(t, b aot.Array, lower bool) aot.Array {
	rows := headroom(t.Abs().Max(1)).Unsqueeze(1)
	b = b.Mul(rows)
	columns := headroom(b.Abs().Max(0))
	return rowByRow(t.Mul(rows), b.Mul(columns), lower).Div(columns)
}

// rowByRow solves a triangular system. Rows not yet found are 0, and so add nothing.
func rowByRow(t, b aot.Array, lower bool) aot.Array {
	var order aot.LoopOption
	if !lower {
		order = aot.Reversed()
	}
	return aot.For(t.Dim(0), b.ZerosLike(), func(i, x aot.Array) aot.Array {
		return x.Set(b.At(i).Sub(t.At(i).Dot(x)).Div(t.At(i, i)), i)
	}, order)
}
