package gpuspectral

import (
	"math/bits"

	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/passes/internal/lower/code"
)

// A team is the threads that work on one matrix: some lanes of a warp, or some warps of a block. Their number is a
// power of two. All the teams of a block have matrices of one shape, and keep in step.
type team struct {
	*code.Writer
	warps int      // in the block, or 1 for a warp that is on its own
	warp  code.Num // this one's number among them
	bits  code.Num // the logarithm of the team's size
}

// warpTeam returns the warp that runs the present task.
func warpTeam(w *code.Writer) team { return team{w, 1, w.Int(0), w.Int(code.WarpBits)} }

// launchTeams runs body for each of n tasks, with a whole block as its team.
func launchTeams(w *code.Writer, n code.Num, warps int, body func(task code.Num, t team)) {
	w.LaunchBlocks(n, warps, func(task, warp code.Num) { body(task, team{Writer: w, warps: warps, warp: warp}.block()) })
}

// block returns the team that has all the threads of t's block.
func (t team) block() team {
	t.bits = t.Int(code.WarpBits + bits.TrailingZeros(uint(t.warps)))
	return t
}

// sync orders the team's accesses to memory. Those of one warp are in order already.
func (t team) sync() {
	if t.warps > 1 {
		t.Barrier()
	}
}

// apart is [code.Writer.Apart] since the last sync, if that was a barrier.
func (t team) apart(body func()) {
	if t.warps > 1 {
		t.Apart(body)
	} else {
		body()
	}
}

func (t team) thread() code.Num { return t.Thread(t.warp) }

// leads reports whether this is the team's first warp.
func (t team) leads() code.Num { return t.all().least.IsZero() }

// greatest returns the greatest of the team's magnitudes, or NaN if one is.
func (t team) greatest(x code.Num) code.Num {
	top := t.Var(t.ownLanes().fold(code.Num.Max, x)[0])
	if t.warps > 1 {
		t.If(t.bits.AtLeast(code.WarpBits+1), func() {
			tops, warpBits := t.Shared(x.DType(), t.warps), t.bits.Plus(-code.WarpBits)
			tops.Scatter(t.warp, top.Get(), t.Lane().IsZero())
			t.sync()
			top.Set(tops.Gather(t.Lane(), t.Lane().Shr(warpBits).Eq(t.warp.Shr(warpBits))).Fold(ir.Max))
			t.sync()
		})
	}
	return top.Get()
}

// any reports whether p is true in some thread of the team.
func (t team) any(p code.Num) code.Num { return t.greatest(p.As(ir.F32)).As(ir.Bool) }

// divider returns a function that divides an index into the team's memory by n. A block's is so small that a product will do.
func (t team) divider(n code.Num) func(x code.Num) (quotient, rest code.Num) {
	const shift = 31
	over := func(x code.Num) code.Num { return x.Div(n) }
	if t.warps > 1 {
		inverse := t.Float(ir.U32, 1<<shift).Div(n.As(ir.U32)).As(ir.I64).Plus(1)
		over = func(x code.Num) code.Num { return x.Mul(inverse).Shr(t.Int(shift)) }
	}
	return func(x code.Num) (_, _ code.Num) { return over(x), x.Sub(over(x).Mul(n)) }
}

// cells runs body for each element of a matrix, along its rows.
func (t team) cells(rows, columns code.Num, body func(i, j, inside code.Num)) {
	divide := t.divider(columns)
	t.all().each(t.Int(0), rows.Mul(columns), func(cell, inside code.Num) {
		i, j := divide(cell)
		body(i, j, inside)
	})
}

// A grid is a matrix for each team, in the memory that it works in. Its rows are dense.
type grid struct {
	start, down code.Num
	own         code.Num // the offset of each lane's matrix
}

// grid takes shared memory for so many elements, as the matrix of a team that is a whole block.
func (t team) grid(dtype ir.DType, elements int, down code.Num) grid {
	return grid{t.Shared(dtype, elements), down, t.Int(0)}
}

func (s grid) dtype() ir.DType { return s.start.DType() }

func (s grid) offset(i, j code.Num) code.Num { return i.Mul(s.down).Add(s.own.Add(j)) }

// at reads an element in each lane in which a bool is true, and gives 0 in the others.
func (s grid) at(i, j, where code.Num) code.Num { return s.start.Gather(s.offset(i, j), where) }

func (s grid) set(i, j, x, where code.Num) { s.start.Scatter(s.offset(i, j), x, where) }

// from returns the part from a row and a column on.
func (s grid) from(i, j code.Num) grid {
	s.start = s.start.Move(i.Mul(s.down).Add(j))
	return s
}

func (s grid) below(i code.Num) grid { return s.from(i, i.Like(0)) }

// upper reads an element of the upper triangle, and gives 0 below it.
func (s grid) upper(i, j, where code.Num) code.Num { return s.at(i, j, where.And(i.Le(j))) }
