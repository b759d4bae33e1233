// Package gpuproduct multiplies matrices on a GPU, from the host or within one warp's task.
//
//	operand.go  where an operand's elements are; the patches of an image are read in place
//	plan.go     the host chooses a size of tile, and cuts the sums into parts if there are too few tiles to fill the card
//	block.go    a block of warps computes a tile, through shared memory
//	panel.go    how the operands get there
//	warp.go     one warp computes a small tile, through shuffles
//	parts.go    a second kernel adds up the parts
//	dot.go      the kernel of a Dot
//
// The order of each sum depends only on the sizes and on the card's number of multiprocessors.
package gpuproduct

import (
	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/passes/internal/lower/code"
)

// A Product is out[m,n] = x[m,k] y[k,n], for each of some items. Any size may be 0, and the matrices may have any strides.
// No result may be an element of an operand, or another result.
type Product struct {
	items        code.Num
	starts       func(item code.Num) (out, x, y code.Num)
	x, y         operand
	down, across code.Num // the strides of out
	m, k, n      code.Num
	dtype        ir.DType
	usual        bool // it is a Dot of plain matrices, with one stride from each item to the next, and the rows of out are dense

	adds code.Num // the terms go on top of what out holds
	sign code.Num // of the terms, as an i64
	half half
}

// A half says which results are wanted: those for which it, times the row less the column, is not negative.
type half int

const (
	whole half = 0
	lower half = 1
)

// Of returns the product for each of out's items.
//
// Accesses are coalesced along whichever of a matrix's strides is known to be the shorter, and along its rows if neither is.
func Of(out, x, y code.Stack, m, k, n code.Num) Product {
	w := m.Writer()
	starts := func(i code.Num) (_, _, _ code.Num) { return out.Item(i).Start, x.Item(i).Start, y.Item(i).Start }
	plain := func(size, stride code.Num) code.Span { return code.Span{{Size: size, Stride: stride}} }
	return Product{
		items: out.Items, starts: starts, down: out.Down, across: out.Across, m: m, k: k, n: n, dtype: out.DType(), adds: w.Bool(false), sign: w.Int(1),
		x: leftOperand(plain(m, x.Down), plain(k, x.Across)), y: rightOperand(plain(k, y.Down), plain(n, y.Across)),
	}
}

// Lower returns p with only the results on and below the diagonal. The rest of out is neither read nor written.
func (p Product) Lower() Product {
	p.half = lower
	return p
}

// Store sets out to the product.
func (p Product) Store() {
	if p.liesByColumns() {
		p = p.transposed()
	}
	if p.writer().Confined() {
		p.inTask()
	} else {
		p.launch()
	}
}

// Add adds the product to out.
func (p Product) Add() {
	p.adds = p.writer().Bool(true)
	p.Store()
}

// Subtract takes the product from out.
func (p Product) Subtract() {
	p.sign = p.writer().Int(-1)
	p.Add()
}

func (p Product) writer() *code.Writer { return p.m.Writer() }

func (p Product) liesByColumns() bool {
	return !p.across.Is(1) && liesByColumns(code.Axis{Size: p.m, Stride: p.down}, code.Axis{Size: p.n, Stride: p.across})
}

// transposed returns outᵀ = yᵀxᵀ.
func (p Product) transposed() Product {
	starts := p.starts
	p.starts = func(item code.Num) (out, x, y code.Num) {
		out, x, y = starts(item)
		return out, y, x
	}
	p.x, p.y, p.down, p.across, p.m, p.n, p.half = p.y, p.x, p.across, p.down, p.n, p.m, -p.half
	return p
}

// wide returns the type in which the runs of a long sum are added up.
func (p Product) wide() ir.DType {
	if p.dtype.IsFloat() {
		return ir.F64
	}
	return p.dtype
}

// wants returns those of some lanes whose results, so far below the diagonal, are wanted.
func (p Product) wants(lanes, below code.Num) code.Num {
	if p.half == whole {
		return lanes
	}
	return lanes.And(below.Times(int(p.half)).AtLeast(0))
}

// write sets out's elements at some offsets to their sums, on top of what they hold if adds is true.
// All the loads come first, so that they wait for memory together.
func (p Product) write(out, adds code.Num, offsets, sums, wanted []code.Num) {
	results := ir.Map(ir.Range(0, len(sums)), func(i int) code.Num {
		old := out.Like(0)
		if !adds.Is(0) {
			old = out.Gather(offsets[i], wanted[i].And(adds))
		}
		return sums[i].MulAdd(p.sign.As(p.dtype), old)
	})
	for i, result := range results {
		out.Scatter(offsets[i], result, wanted[i])
	}
}

// A piece is a tile of one item's results, and some of their terms.
type piece struct {
	out, x, y           code.Num
	top, left, from, to code.Num
}

// ifWanted runs body unless none of a tile's results is wanted.
func (p Product) ifWanted(at piece, rows, columns int, body func()) {
	w, farthest := p.writer(), at.top.Sub(at.left).Plus(rows-1)
	if p.half != lower {
		farthest = at.top.Sub(at.left).Plus(1 - columns)
	}
	w.If(p.wants(w.Bool(true), farthest), body)
}

// upTo returns n, brought into 0..most, as an i32. That is compared with one instruction, and an i64 with two.
func upTo(n code.Num, most int) code.Num {
	return n.Max(n.Like(0)).Min(n.Like(float64(most))).As(ir.I32)
}
