package library

import (
	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/ir/loop"
	"github.com/aotc/aotc/passes/internal/lower/buffer"
	"github.com/aotc/aotc/passes/internal/lower/emit"
	"github.com/aotc/aotc/passes/internal/lower/nest"
	"github.com/aotc/aotc/passes/internal/tuning"
)

// A panel is the part of the right operand that is packed at one time. Its matrices start at the corner of its piece.
type panel struct {
	product
	rows, columns *loop.Instr // of the piece
	from, depth   *loop.Instr // along k
	width         int         // in vectors
}

// multiply adds the panel's share to the results of its piece.
func (p panel) multiply(s emit.Scope) {
	b := s.B
	next := b.Apply(ir.Add, p.from, b.Int(tuning.PanelDepth))
	k := blocks{
		dtype: p.dtype, lanes: p.lanes, width: p.width, full: p.width == p.vectors,
		x: corner(s, p.x, b.Int(0), p.from), out: p.out, rows: p.rows, columns: p.columns, depth: p.depth,
		resumes: b.Apply(ir.Lt, b.Int(0), p.from),
		next:    corner(s, p.y, next, b.Int(0)), hasNext: b.Apply(ir.Lt, next, s.Size(p.k)),
	}
	if p.totals != nil {
		k.resumes = withinRun(b, p.from)
	}
	k.source, k.stride = p.pack(s)
	if k.call(s); p.totals != nil {
		p.carryOver(s)
	}
}

// strip returns vector j of the first columns of a row of v.
func strip(s emit.Scope, v *buffer.View, row, columns *loop.Instr, j, lanes int) nest.Strip {
	skip := s.B.Int(int64(j * lanes))
	return nest.NewStrip(s, v, row, skip, lanes).First(s.B.Apply(ir.Sub, columns, skip))
}

// pack returns where the blocks are to read the panel, and the distance between its rows. It is left
// in place if its rows are whole vectors, and it is small or will be read only by a block or two.
func (p panel) pack(s emit.Scope) (source, stride *loop.Instr) {
	b, width := s.B, s.B.Int(int64(p.width*p.lanes))
	at, step, inPlace := b.Var(p.packed.Pointer), b.Var(width), b.Const(loop.Scalar(ir.Bool), 0)
	if own := s.Size(p.y.Strides[0]); p.y.Strides[1].Is(1) {
		small := b.Apply(ir.Le, b.Apply(ir.Mul, own, p.depth), b.Int(int64(tuning.PanelDepth*p.vectors*p.lanes)))
		inPlace = b.Apply(ir.And, b.Apply(ir.Eq, p.columns, width), b.Apply(ir.Or, small, b.Apply(ir.Le, p.rows, b.Int(2*tuning.BlockRows))))
		s.If(inPlace, func(s emit.Scope) {
			s.B.Set(at, s.Along(p.y, 0, p.from))
			s.B.Set(step, own)
		})
	}
	s.For(b.Int(0), b.Apply(ir.Select, inPlace, b.Int(0), p.depth), 1, func(s emit.Scope, k *loop.Instr) {
		row := s.B.Offset(p.packed.Pointer, s.B.Apply(ir.Mul, k, width))
		for j := range p.width {
			s.B.Store(vectorAt(s.B, row, j, p.lanes), strip(s, p.y, s.B.Apply(ir.Add, p.from, k), p.columns, j, p.lanes).Load(), nil)
		}
	}).Short = true
	return b.Get(at), b.Get(step)
}

// vectorAt returns the address of vector j of a dense row.
func vectorAt(b *loop.Builder, row *loop.Instr, j, lanes int) *loop.Instr {
	return b.Offset(row, b.Int(int64(j*lanes)))
}

// withinRun reports whether k is not the start of a run of longDepth.
func withinRun(b *loop.Builder, k *loop.Instr) *loop.Instr {
	return b.Apply(ir.Ne, b.Apply(ir.And, k, b.Int(longDepth-1)), b.Int(0))
}

// carryOver adds the results to the totals if the panel ends a run of a long sum, and writes the totals back in their place.
func (p panel) carryOver(s emit.Scope) {
	b, depth := s.B, s.Size(p.k)
	end := b.Apply(ir.Add, p.from, p.depth)
	pauses := b.Apply(ir.Or, b.Apply(ir.Eq, end, depth), b.Apply(ir.Not, withinRun(b, end)))
	s.If(b.Apply(ir.And, b.Apply(ir.Lt, b.Int(longDepth), depth), pauses), func(s emit.Scope) {
		started := s.B.Apply(ir.Le, b.Int(longDepth), p.from)
		c := s.NewCall("totals of a matrix product")
		out, totals := passStrides(c, p.out), c.Variable(p.totals.Pointer)
		rows, columns, started := c.Variable(p.rows), c.Variable(p.columns), c.Variable(started)
		c.Emit(func(s emit.Scope) []*loop.Instr {
			s.For(s.B.Int(0), rows, 1, func(s emit.Scope, row *loop.Instr) {
				s.For(s.B.Int(0), columns, p.lanes, func(s emit.Scope, column *loop.Instr) {
					b, results := s.B, nest.NewStrip(s, out, row, column, p.lanes).First(s.B.Apply(ir.Sub, columns, column))
					total := b.Offset(totals, b.Apply(ir.Add, b.Apply(ir.Mul, row, b.Int(int64(p.vectors*p.lanes))), column))
					sum := b.Apply(ir.Add, b.Load(total, p.lanes, started), b.Convert(results.Load(), ir.F64))
					b.Store(total, sum, nil)
					results.Store(b.Convert(sum, p.dtype))
				})
			})
			return nil
		})
	})
}
