package library

import (
	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/ir/loop"
	"github.com/aotc/aotc/passes/internal/lower/buffer"
	"github.com/aotc/aotc/passes/internal/lower/emit"
	"github.com/aotc/aotc/passes/internal/lower/nest"
	"github.com/aotc/aotc/passes/internal/tuning"
)

// A block of warps computes a tile of a product from runs of both operands that it first
// copies to shared memory. Each warp keeps its rows of the tile in registers. A run is as deep as a warp is wide.
const (
	tileWarps   = tuning.ProductWarps
	warpRows    = tuning.WarpRows
	tileVectors = tuning.WarpVectors
	tileRows    = tileWarps * warpRows
)

// A warpProduct is out[m,n] = x[m,k] y[k,n], after any leading axes.
type warpProduct struct {
	x, y, out *buffer.View
	batch     ir.Shape
	m, k, n   ir.Size
	dtype     ir.DType
	lanes     int
}

// at returns the product of the matrices at some leading indices.
func (d warpProduct) at(s emit.Scope, indices []*loop.Instr) warpProduct {
	for _, i := range indices {
		d.x, d.y, d.out = s.Row(d.x, i), s.Row(d.y, i), s.Row(d.out, i)
	}
	return d
}

func multiplyOnWarps(s emit.Scope, x, y, out *buffer.View) {
	b, rank := s.B, len(out.Shape)
	d := warpProduct{x, y, out, out.Shape[:rank-2], out.Shape[rank-2], x.Shape[rank-1], out.Shape[rank-1], out.DType(), s.Warp}
	columns := tileVectors * d.lanes
	counts := append(ir.Map(d.batch, s.Size), emit.CeilDiv(b, s.Size(d.m), b.Int(tileRows)), emit.CeilDiv(b, s.Size(d.n), b.Int(int64(columns))))
	b.Parallel(emit.Product(b, counts), nil, func(b *loop.Builder, number *loop.Instr) {
		s, at := s.Confine(b), emit.Digits(b, number, counts)
		shared := func(n int) *loop.Instr {
			return b.Add(&loop.Instr{Kind: loop.Shared, Type: loop.Pointer(d.dtype), N: int64(n)})
		}
		t := sharedTile{warpProduct: d.at(s, at[:len(d.batch)])}
		t.warp, t.left = b.Add(&loop.Instr{Kind: loop.Warp, Type: loop.Scalar(ir.I64)}), times(b, at[len(d.batch)+1], columns)
		own := times(b, t.warp, warpRows)
		t.top = b.Apply(ir.Add, times(b, at[len(d.batch)], tileRows), own)
		t.xs, t.ys = b.Offset(shared(tileRows*d.lanes), times(b, own, d.lanes)), shared(d.lanes*columns)
		t.compute(s)
	}).N = tileWarps
}

// A sharedTile is one warp's part in a tile of a product.
type sharedTile struct {
	warpProduct
	warp, top, left *loop.Instr
	xs, ys          *loop.Instr // in shared memory: this warp's rows of the left operand, and all of the right
}

// strip returns the lanes of v from a row and column on, as far as v goes. That may be none of them.
func (t sharedTile) strip(s emit.Scope, v *buffer.View, row, column *loop.Instr) nest.Strip {
	b := s.B
	columns, _ := s.FirstLanes(b.Apply(ir.Sub, s.Size(v.Shape[1]), column), t.lanes)
	inside := b.Apply(ir.And, columns, b.Apply(ir.Lt, row, s.Size(v.Shape[0])))
	return nest.NewStrip(s, v, row, column, t.lanes).Where(inside)
}

func plus(b *loop.Builder, x *loop.Instr, n int) *loop.Instr {
	return b.Apply(ir.Add, x, b.Int(int64(n)))
}

func times(b *loop.Builder, x *loop.Instr, n int) *loop.Instr {
	return b.Apply(ir.Mul, x, b.Int(int64(n)))
}

func (t sharedTile) compute(s emit.Scope) {
	wide, depth := t.dtype, s.Size(t.k)
	if wide.IsFloat() {
		wide = ir.F64
	}
	zeros := func(b *loop.Builder, dtype ir.DType) []*loop.Instr {
		return ir.Map(ir.Range(0, warpRows*tileVectors), func(int) *loop.Instr { return b.Var(b.Const(loop.Type{DType: dtype, Lanes: t.lanes}, 0)) })
	}
	totals := zeros(s.B, wide)
	s.For(s.B.Int(0), depth, tuning.WarpDepth, func(s emit.Scope, start *loop.Instr) {
		b := s.B
		sums := zeros(b, t.dtype)
		s.For(start, b.Apply(ir.Min, depth, plus(b, start, tuning.WarpDepth)), t.lanes, func(s emit.Scope, from *loop.Instr) {
			t.fill(s, from)
			s.B.Do(loop.Barrier, 0)
			s.For(s.B.Int(0), s.B.Int(int64(t.lanes)), 1, func(s emit.Scope, k *loop.Instr) { t.step(s.B, k, sums) })
			s.B.Do(loop.Barrier, 0)
		})
		for i, total := range totals {
			b.Set(total, b.Apply(ir.Add, b.Get(total), b.Convert(b.Get(sums[i]), wide)))
		}
	})
	for i, total := range totals {
		results := t.strip(s, t.out, plus(s.B, t.top, i/tileVectors), plus(s.B, t.left, i%tileVectors*t.lanes))
		results.Store(s.B.Convert(s.B.Get(total), t.dtype))
	}
}

// fill copies this warp's share of both operands, with zeros past their edges.
func (t sharedTile) fill(s emit.Scope, from *loop.Instr) {
	b := s.B
	move := func(to, offset *loop.Instr, v *buffer.View, row, column *loop.Instr) {
		source := t.strip(s, v, row, column)
		b.Store(b.Offset(to, offset), source.Load(), nil)
	}
	for i := range warpRows {
		move(t.xs, b.Int(int64(i*t.lanes)), t.x, plus(b, t.top, i), from)
	}
	for i := range t.lanes / tileWarps {
		k := plus(b, t.warp, i*tileWarps)
		for j := range tileVectors {
			move(t.ys, t.inPanel(b, k, j), t.y, b.Apply(ir.Add, from, k), plus(b, t.left, j*t.lanes))
		}
	}
}

// inPanel returns the offset in ys of vector j of row k.
func (t sharedTile) inPanel(b *loop.Builder, k *loop.Instr, j int) *loop.Instr {
	return plus(b, times(b, k, tileVectors*t.lanes), j*t.lanes)
}

func (t sharedTile) step(b *loop.Builder, k *loop.Instr, sums []*loop.Instr) {
	ys := ir.Map(ir.Range(0, tileVectors), func(j int) *loop.Instr { return b.Load(b.Offset(t.ys, t.inPanel(b, k, j)), t.lanes, nil) })
	for i := range warpRows {
		x := b.Load(b.Offset(t.xs, plus(b, k, i*t.lanes)), 1, nil)
		for j, y := range ys {
			sum := sums[i*tileVectors+j]
			b.Set(sum, b.MultiplyAdd(x, y, b.Get(sum)))
		}
	}
}
