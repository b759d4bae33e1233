package gpuproduct

import (
	"math"

	"github.com/aotc/aotc/passes/internal/lower/code"
)

// An operand has a line for each row of the results if it is on the left, and for each column if it is on the right.
// Each line has an element for each term of the sums.
type operand struct {
	lines, terms code.Span
	alongTerms   code.Num // neighbours in memory are terms of one line
}

func leftOperand(rows, columns code.Span) operand {
	return operand{rows, columns, rows[0].Size.Writer().Bool(!liesByColumns(rows.Innermost(), columns.Innermost()))}
}

func rightOperand(rows, columns code.Span) operand {
	return operand{columns, rows, rows[0].Size.Writer().Bool(liesByColumns(rows.Innermost(), columns.Innermost()))}
}

// liesByColumns reports whether a matrix is known to be better read down its columns. If the strides
// are equal, as in the windows of a signal, it is read along the longer axis.
func liesByColumns(down, across code.Axis) bool {
	if magnitude(down.Stride) == math.MaxInt || magnitude(down.Stride) != magnitude(across.Stride) {
		return magnitude(down.Stride) < magnitude(across.Stride)
	}
	return magnitude(down.Size) > magnitude(across.Size)
}

// magnitude takes a number that is not known at build time to be large. So is 0, since a broadcast has no neighbours.
func magnitude(x code.Num) int {
	if n, known := x.Static(); known && n != 0 {
		return max(n, -n)
	}
	return math.MaxInt
}

// loose is for kernels that are the same whatever the strides. See [code.Loosen].
func (o operand) loose() operand {
	o.lines, o.terms = o.lines.Loose(), o.terms.Loose()
	return o
}
