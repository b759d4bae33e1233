package code

import (
	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/passes/internal/tuning"
)

// Copy copies a matrix to another that it does not overlap. It is quick if each has a stride of 1.
func Copy(to, from Matrix, rows, columns Num) {
	if to.Down.Is(1) && !to.Across.Is(1) {
		to, from, rows, columns = to.T(), from.T(), columns, rows
	}
	w, transposes := to.Start.w, to.Across.Is(1) && from.Down.Is(1) && !from.Across.Is(1)
	to = to.Loose()
	if !transposes {
		from = from.Loose()
	}
	w.Serial("copy of a matrix", &to, &from, &rows, &columns).Body(func() {
		switch {
		case to.Across.Is(1) && from.Across.Is(1):
			w.For(w.Int(0), rows, func(i Num) {
				w.Vectors(columns, w.Lanes(to.DType().Bytes()), func(j Num, only Mask) { only.Store(to.Address(i, j), only.Load(from.Address(i, j))) })
			})
		case transposes && w.HasVectors():
			transpose(to, from, rows, columns)
		default:
			copyEach(to, from, rows, columns)
		}
	})
}

// SharedCopy is Copy on several threads.
func SharedCopy(to, from Matrix, rows, columns Num) {
	w := to.Start.w
	w.Tasks(rows, Work(rows, columns).Times(tuning.MoveCost), tuning.TransposeBlock, func(first, end Num) {
		Copy(to.Below(first), from.Below(first), end.Sub(first), columns)
	})
}

func copyEach(to, from Matrix, rows, columns Num) {
	w := to.Start.w
	w.For(w.Int(0), rows, func(i Num) { w.For(w.Int(0), columns, func(j Num) { to.Set(i, j, from.At(i, j)) }) })
}

// transpose turns squares round in the registers. Those at the far edges overlap their neighbours.
func transpose(to, from Matrix, rows, columns Num) {
	const widest = 8 // a larger square would need more registers than there are, for its addresses
	w, side := to.Start.w, min(widest, to.Start.w.RegisterLanes(to.DType().Bytes()))
	// cover gives the whole squares along a side, and then one more if some of it is left.
	cover := func(length Num, body func(start, count Num)) {
		whole := length.RoundDown(side)
		w.For(w.Int(0), whole.Lt(length).As(ir.I64).Plus(1), func(part Num) {
			body(part.Mul(length.Plus(-side)), part.IsZero().Choose(whole, w.Int(side)))
		})
	}
	w.IfElse(rows.Min(columns).AtLeast(side), func() {
		cover(rows, func(top, height Num) {
			cover(columns, func(left, width Num) { transposeSquares(to.From(top, left), from.From(top, left), height, width, side) })
		})
	}, func() {
		w.IfElse(rows.Lt(columns), func() { copyEach(to, from, rows, columns) }, func() { copyEach(to.T(), from.T(), columns, rows) })
	})
}

func transposeSquares(to, from Matrix, height, width Num, side int) {
	w := to.Start.w
	w.Blocks(height, tuning.TransposeBlock, func(top, count Num) {
		w.Steps(w.Int(0), width, side, func(j Num) {
			w.Steps(top, top.Add(count), side, func(i Num) { transposeSquare(to.From(i, j), from.From(i, j), side) }).Short()
		})
	})
}

func transposeSquare(to, from Matrix, side int) {
	w := to.Start.w
	vectors := ir.Map(ir.Range(0, side), func(j int) Num { return from.T().Row(w.Int(j)).Load(side) })
	for width := 1; width < side; width *= 2 {
		for i := range vectors {
			if i&width == 0 {
				vectors[i], vectors[i+width] = Exchange(vectors[i], vectors[i+width], width)
			}
		}
	}
	for i, x := range vectors {
		to.Row(w.Int(i)).Store(x)
	}
}
