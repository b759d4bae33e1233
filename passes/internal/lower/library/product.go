package library

import (
	"fmt"
	"slices"

	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/ir/loop"
	"github.com/aotc/aotc/passes/internal/lower/buffer"
	"github.com/aotc/aotc/passes/internal/lower/emit"
	"github.com/aotc/aotc/passes/internal/tuning"
)

// A matrix product is computed as in BLAS. The results are cut into bands of rows and a few vectors of
// columns. For each such piece, a panel of the right operand is packed into scratch, whatever its strides,
// and a block of results then stays in registers while the panel streams past it.
//
//	product.go  the pieces, and their tasks
//	panel.go    packing a panel, and the totals of long sums
//	block.go    the blocks, which are most of the code and the same for most products
//
// Each result is summed along k in order, so the block's shape does not affect its bits.

// longDepth is how much of a sum is made in the result itself. A longer one goes on in f64.
const longDepth = tuning.SumBlock * tuning.PanelDepth

// A product is out[m,n] = x[m,k] y[k,n], after any leading axes.
type product struct {
	x, y, out      *buffer.View
	batch          ir.Shape
	m, k, n        ir.Size
	packed, totals *buffer.View // scratch; totals is nil if sums cannot be long
	dtype          ir.DType
	lanes          int
	vectors        int // across a whole panel
}

func newProduct(operands []*buffer.View, out *buffer.View) product {
	rank := len(out.Shape)
	return product{
		x: operands[0], y: operands[1], out: out, dtype: out.DType(),
		batch: out.Shape[:rank-2], m: out.Shape[rank-2], k: operands[0].Shape[rank-1], n: out.Shape[rank-1],
	}
}

func (d product) shape() ir.Shape { return slices.Concat(d.batch, ir.Shape{d.m, d.n, d.k}) }

func (d product) work(s emit.Scope) *loop.Instr { return s.Estimate(d.shape().Elements()) }

// at returns the product of the matrices at some leading indices.
func (d product) at(s emit.Scope, indices []*loop.Instr) product {
	for _, i := range indices {
		d.x, d.y, d.out = s.Row(d.x, i), s.Row(d.y, i), s.Row(d.out, i)
	}
	return d
}

func multiply(s emit.Scope, op *ir.Op, operands []*buffer.View, out *buffer.View) {
	d := newProduct(operands, out)
	d.lanes = s.Lanes(d.dtype.Bytes())
	d.vectors = max(1, min(tuning.MaxPanelVectors, s.Registers/(tuning.BlockRows+1))) // a row of the panel is in registers too
	shares := s.MayShare(d.work(s))
	s.Report.Kernels = append(s.Report.Kernels, loop.Kernel{Pos: op.Pos, What: "dot", Shape: d.shape(), Lanes: d.lanes, Parallel: shares})
	if !shares {
		s = s.Confine(s.B)
	}
	c := s.NewCall("matrix product")
	// A constant width needs only one or two of the kinds of block. Other constants pay only in a small product.
	known := func(n ir.Size, useful bool) ir.Size {
		if _, static := n.Static(); static && useful {
			return c.Size(n)
		}
		return c.Unknown(n)
	}
	long := d.dtype.IsFloat() && !d.k.AtMost(ir.Int(longDepth))
	c.Note(fmt.Sprint(len(d.batch), long))
	d.x, d.y, d.out = passStrides(c, d.x), passStrides(c, d.y), passStrides(c, d.out)
	d.batch, d.m, d.k, d.n = ir.Map(d.batch, c.Unknown), known(d.m, !shares), known(d.k, !shares), known(d.n, true)
	c.Emit(func(s emit.Scope) []*loop.Instr {
		d.pieces(s, long)
		return nil
	})
}

// pieces shares the pieces among threads.
func (d product) pieces(s emit.Scope, long bool) {
	b, width := s.B, d.vectors*d.lanes
	counts := append(ir.Map(d.batch, s.Size), emit.CeilDiv(b, s.Size(d.m), b.Int(tuning.BandRows)), emit.CeilDiv(b, s.Size(d.n), b.Int(int64(width))))
	s.Parallel(emit.Product(b, counts), d.work(s), 1, func(s emit.Scope, t emit.Task) {
		s.WithFrame("each thread", func(s emit.Scope) {
			d.packed, _ = s.Frame.Take(ir.Type{DType: d.dtype, Shape: ir.Shape{ir.Int(tuning.PanelDepth), ir.Int(width)}})
			if long {
				rows := d.k.IfAtLeast(longDepth, d.m.Min(ir.Int(tuning.BandRows)))
				d.totals, _ = s.Frame.Take(ir.Type{DType: ir.F64, Shape: ir.Shape{rows, ir.Int(width)}})
			}
			s.For(t.From, t.To, 1, func(s emit.Scope, i *loop.Instr) {
				at := emit.Digits(s.B, i, counts)
				d.at(s, at[:len(d.batch)]).piece(s, at[len(d.batch)], at[len(d.batch)+1])
			})
		})
	})
}

// piece computes one band of rows for one panel's columns, with the narrowest block that covers those.
func (d product) piece(s emit.Scope, band, across *loop.Instr) {
	b, width := s.B, s.B.Int(int64(d.vectors*d.lanes))
	top, left := b.Apply(ir.Mul, band, b.Int(tuning.BandRows)), b.Apply(ir.Mul, across, width)
	p := panel{product: d}
	p.rows = b.Apply(ir.Min, b.Apply(ir.Sub, s.Size(d.m), top), b.Int(tuning.BandRows))
	p.columns = b.Apply(ir.Min, b.Apply(ir.Sub, s.Size(d.n), left), width)
	p.x, p.y, p.out = corner(s, d.x, top, b.Int(0)), corner(s, d.y, b.Int(0), left), corner(s, d.out, top, left)

	widths, choice := d.widths(b, p.columns)
	depth := s.Size(d.k)
	b.Switch(choice, len(widths), func(b *loop.Builder, i int) {
		p.width = widths[i]
		// With no depth, one empty panel writes the zeros.
		s.In(b).For(b.Int(0), b.Apply(ir.Max, depth, b.Int(1)), tuning.PanelDepth, func(s emit.Scope, from *loop.Instr) {
			p.from, p.depth = from, s.B.Apply(ir.Min, s.B.Apply(ir.Sub, depth, from), s.B.Int(tuning.PanelDepth))
			p.multiply(s)
		})
	})
}

// widths returns the widths of block that the product needs, in vectors, and the place among them of the one for so many columns.
// Narrower blocks serve the last columns. A constant size needs only one of them.
func (d product) widths(b *loop.Builder, columns *loop.Instr) (widths []int, choice *loop.Instr) {
	lastVector := b.Apply(ir.Div, b.Apply(ir.Sub, columns, b.Int(1)), b.Int(int64(d.lanes)))
	n, static := d.n.Static()
	if !static {
		return ir.Range(1, d.vectors+1), lastVector
	}
	whole := d.lanes * d.vectors
	last := (int(n)+whole-1)%whole/d.lanes + 1
	if int(n) <= whole || last == d.vectors {
		return []int{last}, nil
	}
	return []int{last, d.vectors}, b.Apply(ir.Le, b.Int(int64(last)), lastVector)
}

// corner returns the part of a matrix from a row and a column on.
func corner(s emit.Scope, v *buffer.View, row, column *loop.Instr) *buffer.View {
	return &buffer.View{Pointer: s.Along(s.Row(v, row), 0, column), Shape: v.Shape, Strides: v.Strides}
}
