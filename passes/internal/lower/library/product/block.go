package product

import (
	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/passes/internal/lower/code"
	"github.com/aotc/aotc/passes/internal/tuning"
)

// blocks multiplies some rows of the left operand by one panel of the right, a block of rows at a time.
type blocks struct {
	// Element (i, k) of the left operand is at left + rowOffsets[i] + columnOffsets[k].
	left, rowOffsets, columnOffsets code.Num
	panel, out                      code.Matrix
	rows, depth, columns            code.Num
	sign, adds                      code.Num
	far                             code.Num // the results are too many to be in the cache, so each block asks for its own as it starts
	lanes                           int      // of a vector
}

// run uses blocks that are as narrow as the columns allow. Where a vector is several registers, that may be half of one.
func (b blocks) run(widths []int, widest int) {
	w, half := b.left.Writer(), b
	half.lanes = w.RegisterLanes(b.left.DType().Bytes())
	w.IfElse(w.Bool(half.lanes < b.lanes).And(b.columns.AtMost(half.lanes)), func() { half.call(1, false) }, func() { b.narrowest(widths, widest) })
}

// narrowest runs the first of some widths of block, in vectors, that covers the columns.
func (b blocks) narrowest(widths []int, widest int) {
	w := b.left.Writer()
	if len(widths) == 1 {
		b.call(widths[0], widths[0] == widest)
		return
	}
	w.IfElse(b.columns.AtMost(widths[0]*b.lanes), func() { b.call(widths[0], false) }, func() { b.narrowest(widths[1:], widest) })
}

// call makes the blocks a function, which depends only on the type and the width. The widest has a shorter block for its last few rows.
func (b blocks) call(width int, widest bool) {
	w := b.left.Writer()
	b.panel, b.out = b.panel.Loose(), b.out.Loose()
	f := w.Serial("blocks of a matrix product", &b.left, &b.rowOffsets, &b.columnOffsets, &b.panel, &b.out)
	f.With(&b.rows, &b.depth, &b.columns, &b.sign, &b.adds, &b.far).For(width, b.lanes).Body(func() {
		height, end := tuning.BlockRows, b.rows
		if w.IsWide() && width <= tuning.TallBlockVectors || b.lanes < w.Lanes(b.left.DType().Bytes()) {
			height = tuning.TallRows
		}
		if widest {
			over := b.rows.Rem(w.Int(height))
			end = b.rows.Sub(over.AtMost(tuning.ShortRows).Choose(over, w.Int(0)))
			w.If(end.Lt(b.rows), func() { b.block(end, tuning.ShortRows, width) })
		}
		w.Steps(w.Int(0), end, height, func(top code.Num) { b.block(top, height, width) })
	})
}

// block adds the panel's share to some rows of results. Past the last row it does that row again.
func (b blocks) block(top code.Num, height, width int) {
	w, lanes := b.left.Writer(), b.lanes
	rows := ir.Map(ir.Range(0, height), func(i int) code.Num { return top.Plus(i).Min(b.rows.Plus(-1)) })
	lefts := ir.Map(rows, func(i code.Num) code.Num { return b.left.Move(b.rowOffsets.At(i)) })
	sums := ir.Map(ir.Range(0, height*width), func(int) code.Var { return w.Var(b.sign.Like(0).Splat(lanes)) })
	w.If(b.far, func() {
		for _, i := range rows {
			for j := range width {
				b.out.Row(i).Skip(j * lanes).Prefetch()
			}
		}
	})
	w.For(w.Int(0), b.depth, func(k code.Num) {
		offset := b.columnOffsets.At(k)
		panel := ir.Map(ir.Range(0, width), func(j int) code.Num { return b.panel.Row(k).Skip(j * lanes).Load(lanes) })
		for i, row := range lefts {
			x := row.At(offset)
			for j, y := range panel {
				sums[i*width+j].AddProduct(x, y)
			}
		}
	}).Short()
	last := b.columns.Plus(-(width - 1) * lanes)
	if w.IsWide() {
		b.put(top, sums, width, w.First(last, lanes))
		return
	}
	// Here each masked store would test whether its mask is full. One test does for all, since LLVM can tell that a remainder is not.
	w.IfElse(last.AtLeast(lanes),
		func() { b.put(top, sums, width, code.Mask{Lanes: lanes}) },
		func() { b.put(top, sums, width, w.First(last.Sub(last.RoundDown(lanes)), lanes)) })
}

// put writes a block's sums. It reads all the old results first, since it may have a row twice.
func (b blocks) put(top code.Num, sums []code.Var, width int, last code.Mask) {
	w := b.left.Writer()
	each := func(visit func(sum code.Var, at code.Num, only code.Mask)) {
		for i, sum := range sums {
			only := code.Mask{Lanes: last.Lanes}
			if i%width == width-1 {
				only = last
			}
			visit(sum, b.out.Row(top.Plus(i/width).Min(b.rows.Plus(-1))).Skip(i%width*last.Lanes), only)
		}
	}
	w.If(b.adds, func() {
		each(func(sum code.Var, at code.Num, only code.Mask) { sum.Set(sum.Get().MulAdd(b.sign, only.Load(at))) })
	})
	each(func(sum code.Var, at code.Num, only code.Mask) { only.Store(at, sum.Get()) })
}
