package library

import (
	"fmt"

	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/ir/loop"
	"github.com/aotc/aotc/passes/internal/lower/buffer"
	"github.com/aotc/aotc/passes/internal/lower/emit"
	"github.com/aotc/aotc/passes/internal/tuning"
)

// blocks multiplies some rows of the left operand by one panel, a block of rows at a time.
type blocks struct {
	dtype        ir.DType
	lanes, width int
	full         bool // the panel is as wide as any

	x, out               *buffer.View
	rows, columns, depth *loop.Instr
	source, stride       *loop.Instr // the panel, and the distance between its rows
	resumes              *loop.Instr // the results hold a sum already, which is added to

	next    *buffer.View // the panel that will be packed next
	hasNext *loop.Instr
}

// call emits the blocks as a function, which depends only on the type, the width and which strides are 1.
func (k blocks) call(s emit.Scope) {
	c := s.Confine(s.B).NewCall("blocks of a matrix product")
	c.Note(fmt.Sprint(k.width))
	k.x, k.out = passStrides(c, k.x), passStrides(c, k.out)
	k.next = &buffer.View{Pointer: c.Variable(k.next.Pointer), Shape: k.next.Shape, Strides: ir.Map(k.next.Strides, c.Unknown)}
	for _, x := range []**loop.Instr{&k.rows, &k.columns, &k.depth, &k.source, &k.stride, &k.resumes, &k.hasNext} {
		*x = c.Variable(*x)
	}
	c.Emit(func(s emit.Scope) []*loop.Instr {
		k.all(s)
		return nil
	})
}

// all goes through the rows. A full panel has a shorter block for its last few.
func (k blocks) all(s emit.Scope) {
	b, end := s.B, k.rows
	if k.full {
		left := b.Apply(ir.Rem, k.rows, b.Int(tuning.BlockRows))
		end = b.Apply(ir.Sub, k.rows, b.Apply(ir.Select, b.Apply(ir.Le, left, b.Int(tuning.ShortRows)), left, b.Int(0)))
	}
	s.For(b.Int(0), end, tuning.BlockRows, func(s emit.Scope, row *loop.Instr) {
		k.prefetchPanel(s, row)
		k.block(s, row, tuning.BlockRows)
	})
	if k.full {
		s.If(b.Apply(ir.Lt, end, k.rows), func(s emit.Scope) { k.block(s, end, tuning.ShortRows) })
	}
}

// block adds the panel's share to some rows of results. Past the last row it computes that row again, and stores nothing.
func (k blocks) block(s emit.Scope, top *loop.Instr, height int) {
	b := s.B
	left := b.Apply(ir.Sub, k.rows, top)
	xs := make([]*buffer.View, height)
	sums := make([][]*loop.Instr, height)
	for i := range height {
		xs[i] = s.Row(k.x, top)
		if i > 0 {
			down := b.Apply(ir.Select, b.Apply(ir.Lt, b.Int(int64(i)), left), s.Size(k.x.Strides[0]), b.Int(0))
			xs[i].Pointer = b.Offset(xs[i-1].Pointer, down)
		}
		for range k.width {
			sums[i] = append(sums[i], b.Var(b.Const(loop.Type{DType: k.dtype, Lanes: k.lanes}, 0)))
		}
	}
	s.If(k.resumes, func(s emit.Scope) {
		k.eachVector(s, k.out, top, height, func(at *loop.Instr, _, _ int) { s.B.Do(loop.Prefetch, 0, at) })
	})
	below := s.Along(k.x, 0, b.Apply(ir.Add, top, b.Int(tuning.BlockRows)))
	s.For(b.Int(0), k.depth, 1, func(s emit.Scope, step *loop.Instr) {
		b := s.B
		k.prefetchRows(s, below, step)
		source := b.Offset(k.source, b.Apply(ir.Mul, step, k.stride))
		ys := ir.Map(ir.Range(0, k.width), func(j int) *loop.Instr { return b.Load(vectorAt(b, source, j, k.lanes), k.lanes, nil) })
		for i, row := range xs {
			x := b.Load(s.Along(row, 0, step), 1, nil)
			for j, sum := range sums[i] {
				b.Set(sum, b.MultiplyAdd(x, ys[j], b.Get(sum)))
			}
		}
	}).Short = true
	k.put(s, top, sums, left)
}

// eachVector visits the address of each vector of the panel's columns in some rows of v.
func (k blocks) eachVector(s emit.Scope, v *buffer.View, top *loop.Instr, rows int, visit func(at *loop.Instr, i, j int)) {
	b := s.B
	step, first := b.Apply(ir.Mul, b.Int(int64(k.lanes)), s.Size(v.Strides[1])), s.Along(v, 0, top)
	for i := range rows {
		for j := range k.width {
			visit(b.Offset(first, b.Apply(ir.Mul, step, b.Int(int64(j)))), i, j)
		}
		first = b.Offset(first, s.Size(v.Strides[0]))
	}
}

// put writes a block's sums, or adds them to the results if it resumes them. A block with all its rows
// goes straight there. Any other goes through the stack, so that its code is one small loop.
func (k blocks) put(s emit.Scope, top *loop.Instr, sums [][]*loop.Instr, left *loop.Instr) {
	b, height := s.B, len(sums)
	whole := b.Apply(ir.Le, b.Int(int64(height)), left)
	if !k.out.Strides[1].Is(1) {
		k.putThroughStack(s, top, sums, left)
		return
	}
	masks := make([]*loop.Instr, k.width)
	masks[k.width-1], _ = s.FirstLanes(b.Apply(ir.Sub, k.columns, b.Int(int64((k.width-1)*k.lanes))), k.lanes)
	s.If(b.Apply(ir.And, whole, k.resumes), func(s emit.Scope) {
		k.eachVector(s, k.out, top, height, func(at *loop.Instr, i, j int) {
			s.B.Set(sums[i][j], s.B.Apply(ir.Add, s.B.Load(at, k.lanes, masks[j]), s.B.Get(sums[i][j])))
		})
	})
	s.If(whole, func(s emit.Scope) {
		k.eachVector(s, k.out, top, height, func(at *loop.Instr, i, j int) { s.B.Store(at, s.B.Get(sums[i][j]), masks[j]) })
	})
	s.If(b.Apply(ir.Not, whole), func(s emit.Scope) { k.putThroughStack(s, top, sums, left) })
}

func (k blocks) putThroughStack(s emit.Scope, top *loop.Instr, sums [][]*loop.Instr, left *loop.Instr) {
	b, height := s.B, len(sums)
	staged := b.Add(&loop.Instr{Kind: loop.Stack, Type: loop.Pointer(k.dtype), N: int64(height * k.width * k.lanes)})
	for i := range height {
		for j, sum := range sums[i] {
			b.Store(vectorAt(b, staged, i*k.width+j, k.lanes), b.Get(sum), nil)
		}
	}
	s.For(b.Int(0), b.Apply(ir.Min, left, b.Int(int64(height))), 1, func(s emit.Scope, i *loop.Instr) {
		b := s.B
		row := b.Offset(staged, b.Apply(ir.Mul, i, b.Int(int64(k.width*k.lanes))))
		for j := range k.width {
			results := strip(s, k.out, b.Apply(ir.Add, top, i), k.columns, j, k.lanes)
			results.Store(b.Apply(ir.Add, results.Where(k.resumes).Load(), b.Load(vectorAt(b, row, j, k.lanes), k.lanes, nil)))
		}
	}).Short = true
}

// prefetchPanel asks for a few rows of the next panel, so that a band's first blocks between them ask for all.
func (k blocks) prefetchPanel(s emit.Scope, done *loop.Instr) {
	const rows = tuning.BlockRows / 2
	b := s.B
	first := b.Apply(ir.Div, done, b.Int(tuning.BlockRows/rows))
	s.If(b.Apply(ir.And, b.Apply(ir.Lt, first, b.Int(tuning.PanelDepth)), k.hasNext), func(s emit.Scope) {
		k.eachVector(s, k.next, first, rows, func(at *loop.Instr, _, _ int) { s.B.Do(loop.Prefetch, 1, at) })
	})
}

// prefetchRows asks, over the steps of one block, for the part of the left operand that the next will read.
func (k blocks) prefetchRows(s emit.Scope, below, step *loop.Instr) {
	const rows = 8 // a power of two that is at least a block's height
	b, x := s.B, &buffer.View{Pointer: below, Strides: k.x.Strides}
	row := b.Apply(ir.And, step, b.Int(rows-1))
	b.Do(loop.Prefetch, 1, b.Offset(s.Along(x, 0, row), b.Apply(ir.Mul, b.Apply(ir.Sub, step, row), s.Size(x.Strides[1]))))
}
