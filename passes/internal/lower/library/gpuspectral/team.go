package gpuspectral

import (
	"math/bits"

	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/passes/internal/lower/code"
	"github.com/aotc/aotc/passes/internal/tuning"
)

// A team is the threads that work on one matrix: some lanes of a warp, or some warps of a block. Their number is a
// power of two. All the teams of a block have matrices of one shape, and keep in step.
type team struct {
	*code.Writer
	warps int      // in the block, or 1 for a warp that is on its own
	warp  code.Num // this one's number among them
	bits  code.Num // the logarithm of the team's size
}

// laneBits is the logarithm of a warp's size.
const laneBits = 5

// warpTeam returns the warp that runs the present task.
func warpTeam(w *code.Writer) team { return team{w, 1, w.Int(0), w.Int(laneBits)} }

// launchTeams runs body for each of n tasks, with a whole block as its team.
func launchTeams(w *code.Writer, n code.Num, warps int, body func(task code.Num, t team)) {
	w.LaunchBlocks(n, warps, func(task, warp code.Num) { body(task, team{Writer: w, warps: warps, warp: warp}.block()) })
}

// block returns the team that has all the threads of t's block.
func (t team) block() team {
	t.bits = t.Int(laneBits + bits.TrailingZeros(uint(t.warps)))
	return t
}

// sync orders the team's accesses to memory. Those of one warp are in order already.
func (t team) sync() {
	if t.warps > 1 {
		t.Barrier()
	}
}

func (t team) thread() code.Num { return t.warp.Times(t.Warp).Add(t.Lane()) }

func power(bits code.Num) code.Num { return bits.Like(1).Shl(bits) }

func lowBits(x, bits code.Num) code.Num { return x.And(power(bits).Plus(-1)) }

// A share deals out the indices of a loop to some threads, in turn.
type share struct {
	team
	count code.Num // of the threads
	place code.Num // each lane's, among them
	least code.Num // the lowest place in this warp
}

// all shares among the whole team.
func (t team) all() share {
	return share{t, power(t.bits), lowBits(t.thread(), t.bits), lowBits(t.warp.Times(t.Warp), t.bits)}
}

// lanes shares among neighbouring lanes of a warp, as many as two to the given power. Only such a share can fold.
func (t team) lanes(bits code.Num) share {
	return share{t, power(bits), lowBits(t.Lane(), bits), t.Int(0)}
}

// ownLanes shares among the team's lanes in this warp. Each of its warps then does the whole loop.
func (t team) ownLanes() share { return t.lanes(t.bits.Min(t.Int(laneBits))) }

// alone leaves the whole loop to each thread.
func (t team) alone() share { return share{t, t.Int(1), t.Int(0), t.Int(0)} }

// split shares some columns across the team, and the rows of each down the lanes that it can spare.
// Neighbouring columns go to different warps, which keeps the lanes of one in different banks.
func (t team) split(columns code.Num) (down, across share) {
	zero := t.Int(0)
	warpBits := t.bits.Plus(-laneBits).Max(zero)
	own := t.bits.Sub(warpBits)
	rowBits := t.bits.Sub(columns.Max(t.Int(1)).CeilLog2()).Max(zero).Min(own)
	warp := lowBits(t.warp, warpBits)
	return t.lanes(rowBits), share{t, power(t.bits.Sub(rowBits)), lowBits(t.Lane(), own).Shr(rowBits).Shl(warpBits).Add(warp), warp}
}

// steps gives body so many indices at a time, from <= i < to, and says in which lanes each is inside that range.
func (s share) steps(from, to code.Num, depth int, body func(indices, inside []code.Num)) {
	next, end := s.Var(from), to.Sub(s.least)
	s.While(func() code.Num { return next.Get().Lt(end) }, func() {
		first := next.Get().Add(s.place)
		indices := ir.Map(ir.Range(0, depth), func(d int) code.Num { return first.Add(s.count.Times(d)) })
		body(indices, ir.Map(indices, func(i code.Num) code.Num { return i.Lt(to) }))
		next.Add(s.count.Times(depth))
	})
}

// each runs body for from <= i < to.
func (s share) each(from, to code.Num, body func(i, inside code.Num)) {
	s.steps(from, to, 1, func(indices, inside []code.Num) { body(indices[0], inside[0]) })
}

// A finish is the end of a step of a loop. It has the stores, which would hold up the loads of the steps after it.
type finish func()

// overlap is each for a body that loads, and returns the rest of its work.
func (s share) overlap(from, to code.Num, body func(i, inside code.Num) finish) {
	depth := tuning.TeamDepth
	if s.warps == 1 {
		depth /= 2 // for shorter code
	}
	s.steps(from, to, depth, func(indices, inside []code.Num) {
		for _, finish := range ir.Map(ir.Range(0, depth), func(d int) finish { return body(indices[d], inside[d]) }) {
			finish()
		}
	})
}

// A term is the product of two numbers.
type term [2]code.Num

// sums adds up n series, whose terms must be 0 where they are not inside. Each thread gets the totals.
func (s share) sums(t ir.DType, n int, from, to code.Num, terms func(i, inside code.Num) []term) []code.Num {
	zeros := func() []code.Var {
		return ir.Map(ir.Range(0, n), func(int) code.Var { return s.Var(s.Float(t, 0).Splat(s.Warp)) })
	}
	totals, lost := zeros(), zeros()
	s.overlap(from, to, func(i, inside code.Num) finish {
		terms := terms(i, inside)
		return func() {
			for k, x := range terms {
				if s.warps > 1 {
					totals[k].AddProduct(x[0], x[1])
					continue
				}
				// Outside shared memory a column may have any length, so this is Kahan's sum.
				before, added := totals[k].Get(), x[0].MulAdd(x[1], lost[k].Get())
				totals[k].Add(added)
				lost[k].Set(before.Sub(totals[k].Get()).Add(added))
			}
		}
	})
	return s.fold(ir.Add, ir.Map(totals, code.Var.Get)...)
}

// sum is sums for one series.
func (s share) sum(t ir.DType, from, to code.Num, at func(i, inside code.Num) term) code.Num {
	return s.sums(t, 1, from, to, func(i, inside code.Num) []term { return []term{at(i, inside)} })[0]
}

// fold combines each of some vectors over the share's lanes, and gives them all the same bits.
func (s share) fold(fn ir.Fn, xs ...code.Num) []code.Num {
	if s.count.Is(1) {
		return xs
	}
	totals, apart := ir.Map(xs, s.Var), s.Var(s.Int(1))
	s.While(func() code.Num { return apart.Get().Lt(s.count) }, func() {
		for _, total := range totals {
			x := total.Get()
			total.Set(s.Wrap(s.B.Apply(fn, x.Instr(), x.Permute(s.Lane().Xor(apart.Get())).Instr())))
		}
		apart.Add(apart.Get())
	})
	return ir.Map(totals, code.Var.Get)
}

// greatest returns the greatest of the team's magnitudes, or NaN if one is.
func (t team) greatest(x code.Num) code.Num {
	top := t.Var(t.ownLanes().fold(ir.Max, x)[0])
	if t.warps > 1 {
		t.If(t.bits.AtLeast(laneBits+1), func() {
			tops, warpBits := t.Shared(x.DType(), t.warps), t.bits.Plus(-laneBits)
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

// divider returns a function that divides an index into the team's memory by n. Shared memory is so small that a product will do.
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

// A sheet is a matrix for each team, in the memory that it works in. Its rows are dense.
type sheet struct {
	start, down code.Num
	own         code.Num // the offset of each lane's matrix
}

// sheet takes shared memory for so many elements, as the matrix of a team that is a whole block.
func (t team) sheet(dtype ir.DType, elements int, down code.Num) sheet {
	return sheet{t.Shared(dtype, elements), down, t.Int(0)}
}

func (s sheet) dtype() ir.DType { return s.start.DType() }

func (s sheet) offset(i, j code.Num) code.Num { return i.Mul(s.down).Add(s.own.Add(j)) }

// at reads an element in each lane in which a bool is true, and gives 0 in the others.
func (s sheet) at(i, j, where code.Num) code.Num { return s.start.Gather(s.offset(i, j), where) }

func (s sheet) set(i, j, x, where code.Num) { s.start.Scatter(s.offset(i, j), x, where) }

// from returns the part from a row and a column on.
func (s sheet) from(i, j code.Num) sheet {
	s.start = s.start.Move(i.Mul(s.down).Add(j))
	return s
}

func (s sheet) below(i code.Num) sheet { return s.from(i, i.Like(0)) }

// upper reads an element of the upper triangle, and gives 0 below it.
func (s sheet) upper(i, j, where code.Num) code.Num { return s.at(i, j, where.And(i.Le(j))) }
