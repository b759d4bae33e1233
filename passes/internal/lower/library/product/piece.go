package product

import (
	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/passes/internal/lower/code"
	"github.com/aotc/aotc/passes/internal/tuning"
)

// longDepth is how much of a sum is made in the result itself. A longer one of f32 goes on in f64.
const longDepth = tuning.LongPanels * tuning.PanelDepth

// A piece is some rows and columns of the results, and the memory that they need.
type piece struct {
	Product
	top, rows, left, columns code.Num
	// These are scratch: for the two operands, packed, and for the totals of long sums.
	rightRoom, leftRoom, totals code.Num
}

// piece computes some of the results on this thread.
func (p Product) piece(top, rows, left, columns code.Num) {
	w := p.writer()
	p.passTo(w.Serial("matrix product", &top, &rows, &left, &columns)).Body(func() {
		p := piece{Product: p, top: top, rows: rows, left: left, columns: columns}
		if _, static := p.N.Static(); static && p.N.AtMost(p.panelWidth()).Is(1) {
			p.columns = p.N
		}
		w.IfElse(p.isTiny(), p.tiny, p.withRoom)
	})
}

func (p piece) isTiny() code.Num {
	_, plain := p.Left.matrix()
	return p.writer().Bool(plain).And(p.N.AtMost(p.lanes())).And(p.first.Add(p.K).AtMost(tuning.TinySide)).And(p.M.AtMost(tuning.TinySide))
}

// tiny computes a row at a time, since filling the tables would take longer than that.
func (p piece) tiny() {
	w, lanes := p.writer(), p.lanes()
	left, _ := p.Left.matrix()
	room := code.Rows(w.Stack(p.Right.DType(), tuning.TinySide*lanes), w.Int(lanes))
	dense := isUnit(p.Right.Across)
	w.If(dense.Not(), func() { copyAny(room, p.Right, p.K, p.N) })
	right, only := code.Rows(dense.Choose(p.Right.Start, room.Start), dense.Choose(p.Right.Down, room.Down)), w.First(p.N, lanes)
	w.For(w.Int(0), p.M, func(i code.Num) {
		sum := w.Var(p.sign.Like(0).Splat(lanes))
		w.For(w.Int(0), p.K, func(k code.Num) { sum.AddProduct(left.At(i, k), only.Load(right.Row(k))) }).Short()
		w.IfElse(p.adds,
			func() { only.Store(p.Out.Row(i), sum.Get().MulAdd(p.sign, only.Load(p.Out.Row(i)))) },
			func() { only.Store(p.Out.Row(i), sum.Get()) })
	}).Short()
}

// withRoom finds the scratch memory.
func (p piece) withRoom() {
	w, t := p.writer(), p.Out.DType()
	depth, width := p.K.Min(w.Int(tuning.PanelDepth)), p.columns.RoundUp(p.panelWidth()).Min(w.Int(p.packWidth()))
	right := p.packsRight().Choose(depth.Mul(width), w.Int(0))
	left := p.packsLeft().Choose(w.Int(tuning.ChunkRows*leftPitch), w.Int(0))
	totals := p.needsTotals().Choose(p.rows.Min(w.Int(tuning.BandRows)).Mul(width).Times(ir.F64.Bytes()/t.Bytes()), w.Int(0))
	w.WithRoom(t, right.Add(left).Add(totals), func(room code.Num) {
		p.rightRoom, p.leftRoom, p.totals = room, room.Move(right), room.Move(right).Move(left).PointerTo(ir.F64)
		p.bands()
	})
}

// leftPitch is the distance between the packed rows of the left operand. It is not a power of two, so they do not compete in the cache.
const leftPitch = tuning.PanelDepth + 16

// packsRight is false if the right operand's rows are whole vectors, and it is small or will be read only by a block or two.
func (p piece) packsRight() code.Num {
	w := p.writer()
	small := p.Right.Down.Abs().Mul(p.K.Min(w.Int(tuning.PanelDepth))).AtMost(tuning.PanelDepth * tuning.MaxPanelVectors * p.lanes())
	direct := isUnit(p.Right.Across).And(p.N.RoundDown(p.lanes()).Eq(p.N))
	return direct.And(small.Or(p.rows.AtMost(2 * tuning.BlockRows))).Not()
}

// packsLeft is true if the left operand would crowd into a few sets of the cache, and will be read for several panels.
func (p piece) packsLeft() code.Num {
	w, bytes := p.writer(), p.Out.DType().Bytes()
	left, plain := p.Left.matrix()
	if !plain {
		return w.Bool(false)
	}
	far := isUnit(left.Down).And(left.Across.Abs().AtLeast(tuning.FarBytes / bytes))
	crowds := isUnit(left.Across).And(left.Down.RoundDown(tuning.CrowdingBytes / bytes).Eq(left.Down)).And(left.Down.Ne(w.Int(0)))
	return far.Or(crowds).And(p.columns.AtLeast(tuning.LeastPackedColumns))
}

func (p piece) needsTotals() code.Num { return p.writer().Bool(p.long).And(p.K.AtLeast(longDepth + 1)) }

// bands cuts the piece into parts that fit the scratch memory.
func (p piece) bands() {
	w, packsRight, packsLeft := p.writer(), p.packsRight(), p.packsLeft()
	f := w.Serial("bands of a matrix product", &p.top, &p.rows, &p.left, code.Known(&p.columns), &p.rightRoom, &p.leftRoom, &p.totals)
	p.passTo(f.With(code.Known(&packsRight), code.Known(&packsLeft))).Body(func() {
		height := p.needsTotals().Choose(w.Int(tuning.BandRows), p.rows.Max(w.Int(1)))
		w.Blocks(p.columns, p.packWidth(), func(left, columns code.Num) {
			w.For(w.Int(0), p.bandCount(height), func(i code.Num) {
				band, top := p, i.Mul(height)
				band.top, band.rows, band.left = p.top.Add(top), p.rows.Sub(top).Min(height), p.left.Add(left)
				if !p.columns.AtMost(p.packWidth()).Is(1) {
					band.columns = columns
				}
				band.layers(packsRight, packsLeft)
			})
		})
	})
}

func (p piece) bandCount(height code.Num) code.Num {
	if !p.long {
		return p.writer().Int(1)
	}
	return p.rows.CeilDiv(height)
}

// A layer is a band's share of some consecutive terms.
type layer struct {
	piece
	from, depth code.Num
	// Panel j of the right operand starts at right + j*pitch, where j counts columns, and its rows are stride apart.
	right, pitch, stride code.Num
}

// layers goes through the terms. If there are none, one empty layer writes the zeros.
func (p piece) layers(packsRight, packsLeft code.Num) {
	w := p.writer()
	columnOffsets := w.Stack(ir.I64, tuning.PanelDepth+w.Lanes(ir.I64.Bytes()))
	w.Steps(w.Int(0), p.K.Max(w.Int(1)), tuning.PanelDepth, func(from code.Num) {
		l := layer{piece: p, from: from, depth: p.K.Sub(from).Min(w.Int(tuning.PanelDepth))}
		source := p.Right.From(p.first.Add(from), p.left)
		right, pitch, stride := w.Var(source.Start), w.Var(w.Int(1)), w.Var(source.Down)
		w.If(packsRight, func() {
			packed := code.Rows(p.rightRoom, p.columns.RoundUp(p.lanes()).Min(w.Int(p.panelWidth())))
			l.pack(packed, source)
			right.Set(packed.Start)
			pitch.Set(l.depth)
			stride.Set(packed.Down)
		})
		l.right, l.pitch, l.stride = right.Get(), pitch.Get(), stride.Get()
		w.IfElse(packsLeft,
			func() { tabulate(columnOffsets, []Axis{{l.depth, w.Int(1)}}, w.Int(0), l.depth) },
			func() { tabulate(columnOffsets, p.Left.Columns, p.first.Add(from), l.depth) })
		w.Blocks(p.rows, tuning.ChunkRows, func(top, rows code.Num) { l.chunk(p.top.Add(top), rows, columnOffsets, packsLeft) })
		w.If(p.needsTotals(), l.carryOver)
	})
}

// pack copies the layer's part of the right operand to one panel after another. Zeros fill the last vector of each row.
func (l layer) pack(packed, source code.Matrix) {
	w, lanes, width := l.writer(), l.lanes(), l.panelWidth()
	panelOf := func(column code.Num) code.Matrix {
		first := column.RoundDown(width)
		return code.Rows(packed.Start.Move(first.Mul(l.depth)).Move(column.Sub(first)), packed.Down)
	}
	w.IfElse(isUnit(source.Across), func() {
		source := code.Rows(source.Start, source.Down)
		w.For(w.Int(0), l.depth, func(k code.Num) {
			w.Vectors(l.columns, lanes, func(j code.Num, only code.Mask) {
				source.Address(k.Plus(tuning.PrefetchRows), j).Prefetch()
				panelOf(j).Row(k).Store(only.Load(source.Address(k, j)))
			})
		})
	}, func() {
		whole := l.columns.RoundDown(lanes)
		w.If(whole.Lt(l.columns), func() {
			w.For(w.Int(0), l.depth, func(k code.Num) { panelOf(whole).Row(k).Store(l.sign.Like(0).Splat(lanes)) }).Short()
		})
		w.Blocks(l.columns, width, func(j, columns code.Num) { copyAny(panelOf(j), source.From(w.Int(0), j), l.depth, columns) })
	})
}

// chunk multiplies some rows of the left operand, which stay in the cache, by each panel in turn.
func (l layer) chunk(top, rows, columnOffsets, packsLeft code.Num) {
	w := l.writer()
	rowOffsets, start := w.Stack(ir.I64, tuning.ChunkRows+w.Lanes(ir.I64.Bytes())), w.Var(l.Left.Start)
	wanted := top.Add(rows).Plus(-1).Add(l.overlap).Sub(l.left).Min(l.columns)
	w.IfElse(packsLeft.And(wanted.AtLeast(1)), func() {
		left, _ := l.Left.matrix()
		copyAny(code.Rows(l.leftRoom, w.Int(leftPitch)), left.From(top, l.first.Add(l.from)), rows, l.depth)
		tabulate(rowOffsets, []Axis{{rows, w.Int(leftPitch)}}, w.Int(0), rows)
		start.Set(l.leftRoom)
	}, func() { tabulate(rowOffsets, l.Left.Rows, top, rows) })
	adds := l.adds.Or(l.from.AtLeast(1))
	if l.long { // each later run starts afresh
		adds = adds.And(l.from.IsZero().Or(l.from.RoundDown(longDepth).Ne(l.from)))
	}
	w.Blocks(wanted, l.panelWidth(), func(j, _ code.Num) {
		blocks{
			left: start.Get(), rowOffsets: rowOffsets, columnOffsets: columnOffsets,
			panel: code.Rows(l.right.Move(j.Mul(l.pitch)), l.stride), out: l.Out.From(top, l.left.Add(j)),
			rows: rows, depth: l.depth, columns: l.columns.Sub(j).Min(w.Int(l.panelWidth())),
			sign: l.sign, adds: adds, far: l.M.Mul(l.N).AtLeast(tuning.FewResults), lanes: l.lanes(),
		}.run(l.widths(), l.panelVectors())
	})
}

// widths returns those of the blocks that the product needs, in vectors. A constant size needs at most two.
func (p Product) widths() []int {
	n, static := p.N.Static()
	if !static {
		return ir.Range(1, p.panelVectors()+1)
	}
	last := (n+p.panelWidth()-1)%p.panelWidth()/p.lanes() + 1
	if n <= p.panelWidth() || last == p.panelVectors() {
		return []int{last}
	}
	return []int{last, p.panelVectors()}
}

// carryOver adds the results to the totals if the layer ends a run of a long sum, and writes the totals back in their place.
func (l layer) carryOver() {
	w, end := l.writer(), l.from.Add(l.depth)
	w.If(end.Eq(l.K).Or(end.RoundDown(longDepth).Eq(end)), func() {
		out, totals := l.Out.From(l.top, l.left), code.Rows(l.totals, l.columns.RoundUp(l.lanes()))
		rows, columns, started := l.rows, l.columns, l.from.AtLeast(longDepth)
		w.Serial("totals of a matrix product", &out, &totals, &rows, &columns, &started).Body(func() {
			w.For(w.Int(0), rows, func(i code.Num) {
				w.Steps(w.Int(0), columns, l.lanes(), func(j code.Num) {
					only := w.First(columns.Sub(j), l.lanes())
					sum := only.Load(out.Address(i, j)).As(ir.F64)
					sum = started.Choose(sum.Add(totals.Address(i, j).Load(l.lanes())), sum)
					totals.Address(i, j).Store(sum)
					only.Store(out.Address(i, j), sum.As(out.DType()))
				})
			})
		})
	})
}
