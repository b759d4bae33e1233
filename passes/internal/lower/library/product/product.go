// Package product multiplies matrices on a CPU, as a BLAS does. From the outside in:
//
//	batch.go    a Dot's items, and the runs of a long sum
//	product.go  the results are cut into pieces, which go to threads
//	piece.go    a part of the right operand is packed, and stays in the level 2 cache while the left one goes by
//	block.go    a block of results stays in registers while a panel of that part streams past it
//	operand.go  the left operand is read in place, through tables of offsets
//
// Each result is summed along k in order, in runs that depend only on the sizes, so nothing else affects its bits.
package product

import (
	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/passes/internal/lower/code"
	"github.com/aotc/aotc/passes/internal/tuning"
)

// A Product is Out[M,N] = Left[M,K] Right[K,N]. Out's rows are dense.
type Product struct {
	Left       Operand
	Right, Out code.Matrix
	M, K, N    code.Num

	first   code.Num // the terms are those from this one on
	sign    code.Num // of the terms, which is 1 unless they are added
	adds    code.Num // the terms go on top of what Out holds
	overlap code.Num // a result is wanted only if its column is less than its row plus this
	long    bool     // the sums may be long enough to need totals in f64
}

// Of returns a product of matrices.
func Of(out, left, right code.Matrix, m, k, n code.Num) Product {
	w := m.Writer()
	return Product{
		Left: matrixOperand(left, m, k), Right: right, Out: out, M: m, K: k, N: n,
		first: w.Int(0), sign: out.Start.Like(1), adds: w.Bool(false), overlap: n,
	}
}

// Lower returns p for a caller that will not read the results above the diagonal. Some of them are still written.
func (p Product) Lower() Product {
	p.overlap = p.writer().Int(1)
	return p
}

// Long returns p for sums that may have very many terms, as a Dot's may. It is only for Store.
func (p Product) Long() Product {
	p.long = p.Out.DType() == ir.F32
	return p
}

// Store sets Out to the product.
func (p Product) Store() { p.general().share() }

// Subtract takes the product from Out.
func (p Product) Subtract() {
	p.sign, p.adds = p.sign.Like(-1), p.writer().Bool(true)
	p.Store()
}

func (p Product) writer() *code.Writer { return p.M.Writer() }

// general returns p with no size that the code is specialised for, so that all the factorisations share that code.
func (p Product) general() Product {
	p.N = p.N.Loose()
	return p
}

func (p Product) lanes() int { return p.writer().Lanes(p.Out.DType().Bytes()) }

// panelVectors returns how many vectors wide a block is. A row of the panel is in registers too.
func (p Product) panelVectors() int {
	return max(1, min(tuning.MaxPanelVectors, p.writer().Registers/(tuning.BlockRows+1)))
}

func (p Product) panelWidth() int { return p.panelVectors() * p.lanes() }

// packWidth returns the most columns of the right operand that are packed at once.
func (p Product) packWidth() int {
	bytes := tuning.NarrowPackBytes
	if p.writer().IsWide() {
		bytes = tuning.WidePackBytes
	}
	return bytes / tuning.PanelDepth / p.Out.DType().Bytes()
}

// passTo makes p the argument of a function. A gradient has products with either operand transposed, and
// they all share that function, since it is told the operands' strides only when it is called.
func (p *Product) passTo(f code.Function) code.Function {
	p.Out = p.Out.Loose()
	f = p.Left.passTo(f).With(&p.Right.Start, &p.Right.Down, &p.Right.Across, &p.Out)
	return f.With(&p.M, &p.K, code.Known(&p.N), &p.first, &p.sign, &p.adds, &p.overlap).For(code.Choice(p.long))
}

// share cuts the results into pieces, if there is work enough for threads.
func (p Product) share() {
	w := p.writer()
	if w.Confined() {
		p.piece(w.Int(0), p.M, w.Int(0), p.N)
		return
	}
	p.passTo(w.Function("pieces of a matrix product")).Body(func() {
		work := code.Work(p.M, p.K, p.N).Scaled(tuning.MultiplyCost)
		w.IfElse(work.Lt(work.Like(w.Grain.Least)), func() { p.piece(w.Int(0), p.M, w.Int(0), p.N) }, func() {
			height, width := p.pieceShape()
			across := p.N.CeilDiv(width)
			w.Tasks(p.M.CeilDiv(height).Mul(across), work, 1, func(from, to code.Num) {
				w.For(from, to, func(i code.Num) {
					top, left := i.Div(across).Mul(height), i.Rem(across).Mul(width)
					p.piece(top, p.M.Sub(top).Min(height), left, p.N.Sub(left).Min(width))
				})
			})
		})
	})
}

// pieceShape returns the rows and columns of a piece. Each piece packs its own columns of the right operand, so they are
// as tall as can be. If that leaves too few, they are made narrower, and only then shorter.
func (p Product) pieceShape() (height, width code.Num) {
	w := p.writer()
	narrowest := p.panelWidth() * tuning.LeastPiecePanels
	width = p.N.CeilOver(tuning.LeastPieces).RoundUp(p.panelWidth()).Max(w.Int(narrowest)).Min(w.Int(p.packWidth()))
	wanted := w.Int(tuning.LeastPieces).CeilDiv(p.N.CeilDiv(width))
	bands := p.M.CeilOver(tuning.BandRows).Max(wanted.Min(p.M.Over(tuning.LeastBandRows)))
	return p.M.CeilDiv(bands).CeilOver(tuning.ChunkRows).Times(tuning.ChunkRows), width
}
