package gpuproduct

import (
	"math"

	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/passes/internal/lower/code"
)

// An axis is a length and a stride.
type axis struct{ size, stride code.Num }

// A span is the axes of an array that a matrix's rows, or its columns, run over, outermost first.
type span []axis

// isPlain reports whether one stride leads from each index to the next.
func (s span) isPlain() bool { return len(s) == 1 }

func (s span) innermost() axis { return s[len(s)-1] }

// offset returns the distance to an index.
func (s span) offset(index code.Num) code.Num {
	offset := index.Like(0)
	for i, digit := range code.Digits(index, ir.Map(s, func(a axis) code.Num { return a.size })...) {
		offset = offset.Add(digit.Mul(s[i].stride))
	}
	return offset
}

// An operand has a line for each row of the results if it is on the left, and for each column if it is on the right.
// Each line has an element for each term of the sums.
type operand struct {
	lines, terms span
	alongTerms   code.Num // neighbours in memory are terms of one line
}

func leftOperand(rows, columns span) operand {
	return operand{rows, columns, rows[0].size.Writer().Bool(!liesByColumns(rows.innermost(), columns.innermost()))}
}

func rightOperand(rows, columns span) operand {
	return operand{columns, rows, rows[0].size.Writer().Bool(liesByColumns(rows.innermost(), columns.innermost()))}
}

// liesByColumns reports whether a matrix is known to be better read down its columns. If the strides
// are equal, as in the windows of a signal, it is read along the longer axis.
func liesByColumns(down, across axis) bool {
	if magnitude(down.stride) == math.MaxInt || magnitude(down.stride) != magnitude(across.stride) {
		return magnitude(down.stride) < magnitude(across.stride)
	}
	return magnitude(down.size) > magnitude(across.size)
}

// magnitude takes a number that is not known at build time to be large. So is 0, since a broadcast has no neighbours.
func magnitude(x code.Num) int {
	if n, known := x.Static(); known && n != 0 {
		return max(n, -n)
	}
	return math.MaxInt
}

// loose returns x as a parameter of kernels, of which they know nothing more. The products of a
// program then have the same kernels, whatever their sizes and strides, and those are in its module once.
func loose(x code.Num) code.Num { return x.Writer().Var(x).Get() }

// loose leaves the sizes of several axes as they are, since it is quicker to divide by a constant.
func (s span) loose() span {
	if s.isPlain() {
		return span{{s[0].size, loose(s[0].stride)}}
	}
	return s
}

func (o operand) loose() operand {
	o.lines, o.terms = o.lines.loose(), o.terms.loose()
	return o
}
