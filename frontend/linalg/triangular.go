package linalg

import "github.com/aotc/aotc/frontend/aot"

// SolveLower solves l x = b. It reads only the lower triangle of l.
func SolveLower(l, b aot.Array) aot.Array { return triangular("SolveLower", l, b, true) }

// SolveUpper solves u x = b. It reads only the upper triangle of u.
func SolveUpper(u, b aot.Array) aot.Array { return triangular("SolveUpper", u, b, false) }

func triangular(name string, t, b aot.Array, lower bool) aot.Array {
	needSquare(name, t)
	needRightSide(name, t, b)
	if lower {
		t = t.Tril(0)
	} else {
		t = t.Triu(0)
	}
	return aot.LinearSolve(t.Dot, b,
		func(b aot.Array) aot.Array { return scaledSubstitute(t, b, lower) },
		func(b aot.Array) aot.Array { return scaledSubstitute(t.Transpose(), b, !lower) })
}

// scaledSubstitute is substitute with headroom for each equation, and then for each column of b.
func scaledSubstitute(t, b aot.Array, lower bool) aot.Array {
	rows := headroom(t.Abs().Max(1))
	b = b.Mul(perRow(rows, b))
	columns := headroom(b.Abs().Max(0))
	return substitute(t.Mul(rows.Unsqueeze(1)), b.Mul(columns), lower).Div(columns)
}

// substitute solves a triangular system a row at a time. Rows not yet found are 0, and so add nothing.
func substitute(t, b aot.Array, lower bool) aot.Array {
	var order aot.LoopOption
	if !lower {
		order = aot.Reversed()
	}
	return aot.For(t.Dim(0), b.ZerosLike(), func(i, x aot.Array) aot.Array {
		return x.Set(b.At(i).Sub(t.At(i).Dot(x)).Div(t.At(i, i)), i)
	}, order)
}
