package gpudense

import (
	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/passes/internal/lower/code"
	"github.com/aotc/aotc/passes/internal/lower/library/dense"
)

// A grid is a matrix of which each lane has an element of its own choice. Lanes may have different matrices too.
type grid struct {
	start  code.Num
	offset func(i, j code.Num) code.Num
}

func gridOf(m code.Matrix) grid {
	return grid{m.Start, func(i, j code.Num) code.Num { return i.Mul(m.Down).Add(j.Mul(m.Across)) }}
}

// rectangleAt returns the matrix that starts at an offset in a room, and whose rows are a pitch apart.
func rectangleAt(room, first, pitch code.Num) grid {
	return grid{room, func(i, j code.Num) code.Num { return first.Add(i.Mul(pitch)).Add(j) }}
}

// triangleAt returns a lower triangle whose rows follow each other. The first 32 of them start in different banks.
func triangleAt(room, first code.Num) grid {
	return grid{room, func(i, j code.Num) code.Num { return first.Add(triangular(i.As(ir.U32)).As(ir.I64)).Add(j) }}
}

func (g grid) at(i, j code.Num) code.Num { return g.atOrZero(i, j, i.Writer().Bool(true)) }

func (g grid) atOrZero(i, j, where code.Num) code.Num { return g.start.Gather(g.offset(i, j), where) }

func (g grid) set(i, j, x, where code.Num) {
	g.start.Scatter(g.offset(i, j), x.As(g.start.DType()), where)
}

// A crew is the warps that share a task: a block, or just one.
type crew struct {
	*code.Writer
	warp  code.Num // this one's number
	warps int
}

func loneWarp(w *code.Writer) crew { return crew{w, w.Int(0), 1} }

func (c crew) threads() int { return c.warps * c.Warp }

// eachWarpful deals 0..n out to the warps, 32 at a time.
func (c crew) eachWarpful(n code.Num, body func(i code.Num)) {
	c.Steps(c.warp.Times(c.Warp), n, c.threads(), func(first code.Num) { body(first.Add(c.Lane())) })
}

// teams runs body for each of n problems, with teams that are as large as the crew can afford, up to a warp.
func (c crew) teams(n code.Num, body func(t team, problem code.Num)) {
	bits := count(ir.Map(ir.Range(1, code.WarpBits+1), func(bits int) code.Num { return n.AtMost(c.threads() >> bits) })...)
	c.eachWarpful(n.Shl(bits), func(thread code.Num) {
		t, problem := c.team(bits), thread.Shr(bits)
		t.busy = problem.Lt(n)
		body(t, problem.Min(n.Plus(-1)))
	})
}

// wholeWarp returns the team of all of a warp's lanes.
func (c crew) wholeWarp() team { return c.team(c.Int(code.WarpBits)) }

func (c crew) team(bits code.Num) team {
	size := bits.TwoTo()
	return team{c, bits, size, c.Lane().And(size.Plus(-1)), c.Bool(true)}
}

// A team is a power of two of neighbouring lanes that share a problem. All the teams of a warp take the same path.
// Spare lanes repeat the work of another in their warp, so that only stores need a mask.
type team struct {
	crew
	bits, size code.Num
	member     code.Num // each lane's number in its team
	busy       code.Num // false for a spare team
}

// rounds deals from..to out to the members. It gives the first index of each round too.
func (t team) rounds(from, to code.Num, body func(first, i, mine code.Num)) {
	t.For(t.Int(0), to.Sub(from).Add(t.size).Plus(-1).Shr(t.bits), func(round code.Num) {
		first := from.Add(round.Shl(t.bits))
		i := first.Add(t.member)
		body(first, i.Min(to.Plus(-1)), t.busy.And(i.Lt(to)))
	})
}

func (t team) each(from, to code.Num, body func(i, mine code.Num)) {
	t.rounds(from, to, func(_, i, mine code.Num) { body(i, mine) })
}

// leads is true in one lane of each team that is busy.
func (t team) leads() code.Num { return t.busy.And(t.member.IsZero()) }

// of returns one member's x to all the team.
func (t team) of(member, x code.Num) code.Num { return x.Permute(t.Lane().Sub(t.member).Add(member)) }

// meet pairs the members off, again and again, until what each knew can have reached all the others.
func (t team) meet(body func(partner code.Num)) {
	t.For(t.Int(0), t.bits, func(bit code.Num) { body(t.Lane().Xor(bit.TwoTo())) }).Short()
}

// lessProducts takes from start the product of the two factors for each of from..to, in order. ptxas unrolls the loop.
func (t team) lessProducts(start, from, to code.Num, factors func(k code.Num) (x, y code.Num)) code.Num {
	sum := t.LaneVar(start)
	t.For(from, to, func(k code.Num) { sum.Set(sum.Get().LessProduct(factors(k))) }).Short()
	return sum.Get()
}

// largest returns the greatest magnitude of n elements. It passes over a NaN.
func (t team) largest(dtype ir.DType, n code.Num, element func(i code.Num) code.Num) code.Num {
	top := t.LaneVar(t.Float(dtype, 0))
	t.each(t.Int(0), n, func(i, _ code.Num) { top.Set(dense.Greater(element(i).Abs(), top.Get())) })
	t.meet(func(partner code.Num) { top.Set(dense.Greater(top.Get().Permute(partner), top.Get())) })
	return top.Get()
}
