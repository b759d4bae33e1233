package gpuspectral

import (
	"math"

	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/passes/internal/lower/code"
	"github.com/aotc/aotc/passes/internal/tuning"
)

// A small is a kernel in which one team does all the work on an item, in a grid of some shape.
type small struct {
	rows, columns code.Num
	body          func(g group, a grid)
}

// A group is the teams of a block, each with an item. Those past the end of the batch have zeros.
type group struct {
	team
	job          job
	first, count code.Num // of the items
	spacing      code.Num // of their grids
}

func (s small) elements() code.Num { return s.rows.Mul(s.columns.Odd()).Odd() }

// roomFor returns the number of elements in a block's shared memory.
func roomFor(t ir.DType) int { return tuning.TeamRoomBytes / t.Bytes() }

// smallOr runs a small kernel if its grid fits shared memory, or if there is only one warp. Otherwise it runs large.
func (j job) smallOr(s small, large func()) {
	if !j.Confined() {
		j.IfElse(s.elements().AtMost(roomFor(j.dtype)), func() { j.inBlocks(s) }, large)
		return
	}
	inTurn := func(room, down code.Num) {
		j.For(j.Int(0), j.items, func(item code.Num) {
			s.body(group{warpTeam(j.Writer), j, item, j.Int(1), j.Int(0)}, grid{room, down, j.Int(0)})
		})
	}
	// The warp's own shared memory is quicker, but not worth writing the kernel twice for.
	if s.elements().AtMost(tuning.WarpRoom).Is(1) {
		inTurn(j.Shared(j.dtype, tuning.WarpRoom), s.columns.Odd())
	} else {
		j.WithScratch(j.dtype, s.rows.Mul(s.columns), func(room code.Num) { inTurn(room, s.columns) })
	}
}

// inBlocks makes the teams as small as the room allows, since those waste least, but large enough to fill the card.
func (j job) inBlocks(s small) {
	threads, spacing := j.Int(tuning.TeamWarps*j.Warp), s.elements()
	forRoom := threads.CeilDiv(j.Int(roomFor(j.dtype)).Div(spacing))
	forCard := j.FullCard().Times(j.Warp).CeilDiv(j.items).Min(spacing).Min(threads)
	bits := forRoom.Max(forCard).CeilLog2()
	count := threads.Shr(bits)
	launchTeams(j.Writer, j.items.CeilDiv(count), tuning.TeamWarps, func(task code.Num, t team) {
		a := t.grid(j.dtype, roomFor(j.dtype), s.columns.Odd())
		t.bits, a.own = bits, t.thread().Shr(bits).Mul(spacing)
		s.body(group{t, j, task.Mul(count), count, spacing}, a)
		t.sync()
	})
}

// together has the whole block go through a matrix of each item, since its accesses are then side by side.
// Body is given the offset of each cell's grid.
func (g group) together(s code.Stack, rows, columns code.Num, body func(c code.Cell, own code.Num) finish) {
	g.block().visit(s, box{g.first, g.count, rows, columns}, func(c code.Cell) finish { return body(c, c.Item.Sub(g.first).Mul(g.spacing)) })
}

// read copies each team's item of a stack to its grid.
func (g group) read(to grid, from code.Stack, rows, columns code.Num) {
	g.together(from, rows, columns, func(c code.Cell, own code.Num) finish {
		x := from.At(c.Only(c.Item.Lt(g.job.items)))
		return func() { grid{to.start, to.down, own}.set(c.Row, c.Column, x, c.Inside) }
	})
}

// write is the reverse of read. It is given a method of grid, by which to read the elements.
func (g group) write(to code.Stack, from grid, rows, columns code.Num, at func(s grid, i, j, inside code.Num) code.Num) {
	g.together(to, rows, columns, func(c code.Cell, own code.Num) finish {
		x := at(grid{from.start, from.down, own}, c.Row, c.Column, c.Inside)
		return func() { to.Set(c.Only(c.Item.Lt(g.job.items)), x) }
	})
}

// normalise scales a matrix so that its largest element is near 1.
func (t team) normalise(a grid, rows, columns code.Num) scaling {
	top := t.LaneVar(t.Float(a.dtype(), 0))
	t.cells(rows, columns, func(i, j, inside code.Num) { top.Set(top.Get().Max(a.at(i, j, inside).Abs())) })
	s := scalingFor(t.greatest(top.Get()))
	t.cells(rows, columns, func(i, j, inside code.Num) { a.set(i, j, s.apply(a.at(i, j, inside)), inside) })
	t.sync()
	return s
}

// spoilUnless fills a matrix with NaN, unless all is well.
func (t team) spoilUnless(well code.Num, a grid, rows, columns code.Num) {
	t.If(well.Not().Fold(ir.Or), func() {
		t.cells(rows, columns, func(i, j, inside code.Num) { a.set(i, j, a.start.Like(math.NaN()), inside.And(well.Not())) })
	})
}
