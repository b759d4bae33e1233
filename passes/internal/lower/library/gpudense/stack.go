package gpudense

import (
	"slices"

	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/passes/internal/lower/code"
	"github.com/aotc/aotc/passes/internal/lower/library/dense"
	"github.com/aotc/aotc/passes/internal/lower/library/gpuproduct"
	"github.com/aotc/aotc/passes/internal/tuning"
)

// A stack is a matrix in the card's memory for each item of a batch.
type stack struct {
	code.Matrix          // of the first item
	items       code.Num // their number
	// These are of the batch's axes, with neighbours made one where they can be.
	counts, strides []code.Num
}

// stackOf returns array i of a batch.
func stackOf(b code.Batch, i int) stack {
	counts, strides := b.Arrays[i].Joined(ir.Range(0, len(b.Shape)))
	first := b.Item(b.Int(0))[i]
	first.Start = b.Wrap(b.Arrays[i].Pointer)
	return stack{first, b.Items(), ir.Map(counts, b.Dim), ir.Map(strides, b.Dim)}
}

// withStack runs body with scratch memory for as many dense matrices as s has.
func (s stack) withStack(t ir.DType, rows, columns code.Num, body func(stack)) {
	size := rows.Mul(columns)
	rows.Writer().WithScratch(t, s.items.Mul(size), func(start code.Num) {
		body(stack{code.Rows(start, columns), s.items, []code.Num{s.items}, []code.Num{size}})
	})
}

// offset returns the distance to an item, which may be another in each lane.
func (s stack) offset(item code.Num) code.Num {
	total := item.Like(0)
	for axis, digit := range code.Digits(item, s.counts...) {
		total = total.Add(digit.Mul(s.strides[axis]))
	}
	return total
}

func (s stack) item(i code.Num) code.Matrix {
	s.Start = s.Start.Move(s.offset(i))
	return s.Matrix
}

// from returns the part of each matrix from a row and a column on.
func (s stack) from(i, j code.Num) stack {
	s.Matrix = s.From(i, j)
	return s
}

func (s stack) below(i code.Num) stack { return s.from(i, i.Like(0)) }

func (s stack) transposed() stack {
	s.Matrix = s.T()
	return s
}

// diagonal returns the diagonal of each matrix, as a row.
func (s stack) diagonal() stack {
	s.Across = s.Across.Add(s.Down)
	return s
}

// hidden returns s with nothing known of it at build time. See [hide].
func (s stack) hidden() stack {
	s.counts, s.strides = slices.Clone(s.counts), slices.Clone(s.strides)
	hide(&s.Start, &s.Down, &s.Across, &s.items)
	for axis := range s.counts {
		hide(&s.counts[axis], &s.strides[axis])
	}
	return s
}

// productOf returns out[m,n] = x[m,k] y[k,n], for each item.
func productOf(out, x, y stack, m, k, n code.Num) gpuproduct.Product {
	return gpuproduct.OfBatch(out.items, func(i code.Num) (_, _, _ code.Matrix) { return out.item(i), x.item(i), y.item(i) }, m, k, n)
}

// fitsCache reports whether s is one matrix that stays in the cache. A batch fills the card even with narrow products.
func (s stack) fitsCache(rows, columns code.Num) code.Num {
	return s.items.AtMost(1).And(rows.Mul(columns).AtMost(tuning.EagerElements))
}

// updateAfter returns the update of s that follows the leaf which starts at first. If s fits the cache, it
// goes to all the later rows, so that each product is wide. Otherwise it is a recursion's, which passes over them far less often.
func (s stack) updateAfter(first, rows, columns code.Num) dense.Update {
	u, eager := dense.UpdateAfter(first.Plus(leaf), rows), s.fitsCache(rows, columns)
	return dense.Update{First: eager.Choose(first, u.First), End: u.End, Count: eager.Choose(rows.Sub(u.End), u.Count)}
}
