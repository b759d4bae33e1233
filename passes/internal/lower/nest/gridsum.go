package nest

import (
	"math/bits"
	"slices"

	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/ir/loop"
	"github.com/aotc/aotc/passes/internal/lower/code"
	"github.com/aotc/aotc/passes/internal/tuning"
)

// A reduction on a GPU has a warp for each step of its kept axes. If those are too few to fill the card, the terms are split too:
// first among a team of warps in one block, which add up their sums in shared memory, and then into parts, which a second launch adds up.
// The split depends only on the sizes and the card, so each run adds in the same order.

// A split says how the terms of each result are shared out.
type split struct {
	teamBits code.Num // a team has 2 to this power of warps
	parts    code.Num // the number of teams
	steps    code.Num // that each warp takes
}

func (g grid) split(mayPart bool) split {
	w, one := g.w, g.w.Int(1)
	terms := g.product(g.reduced, gridAxis.steps).Max(one)
	results := g.product(g.kept, gridAxis.steps).Max(one)
	wanted := w.FullCard().CeilDiv(results).Min(terms)
	s := split{teamBits: wanted.CeilLog2().Min(w.Int(bits.TrailingZeros(tuning.SumWarps))), parts: one}
	if mayPart {
		// A second launch must save more time than it takes.
		each, full := terms.Shr(s.teamBits), results.Shl(s.teamBits).AtLeast(tuning.LeastFullCard)
		worth := each.Gt(full.Choose(w.Int(tuning.StepsForMoreWarps), w.Int(tuning.StepsForALaunch)))
		s.parts = worth.Choose(wanted.CeilOver(tuning.SumWarps).Min(w.Int(tuning.MaxParts)), one)
	}
	s.steps = terms.CeilDiv(s.parts.Shl(s.teamBits))
	return s
}

// toScalars builds a nest that keeps no axis, and returns the reductions that are scalars. The parts are added up by the scalar code that follows.
func (g grid) toScalars() []*loop.Instr {
	s := g.split(true)
	partials, free := g.takePartials(tuning.MaxParts)
	defer free()
	g.inTeams(s, func(p point, part code.Num, sums []*loop.Instr) {
		for i, x := range sums {
			g.w.Wrap(partials[i].Pointer).Scatter(part, g.w.Wrap(x), g.w.Wrap(p.mask))
		}
	})
	return g.totals(g.combine(partials, s.parts.Instr()))
}

// toArrays builds a nest that keeps some axes.
func (g grid) toArrays() {
	w, s := g.w, g.split(true)
	inParts := s.parts.AtLeast(2)
	length := inParts.Choose(s.parts.Mul(g.product(g.kept, func(a gridAxis) code.Num { return a.length })), w.Int(0))
	w.WithScratch(ir.F64, length.Times(len(g.reductions)), func(room code.Num) {
		sums := g.placesOfParts(room, length)
		g.inTeams(s, func(p point, part code.Num, own []*loop.Instr) {
			w.IfElse(inParts, func() {
				p := p.inBranch(w.B)
				p.Scope = p.Bind(partsAxis, part.Instr())
				p.store(ir.Map(ir.Range(0, len(sums)), func(i int) write { return write{sums[i], own[i]} })...)
			}, func() { g.put(p.inBranch(w.B), own) })
		})
		w.If(inParts, func() {
			second := g.alongParts(s.parts)
			for i, r := range g.reductions {
				second.nodes, second.reductions = append(second.nodes, sums[i]), append(second.reductions, reduction{r.fn, sums[i], r.to, r.pos})
			}
			g := second.newGrid()
			g.inTeams(g.split(false), func(p point, _ code.Num, sums []*loop.Instr) { g.put(p, sums) })
		})
	})
}

// The second launch is a nest with the same kept axes, which reduces this one.
const (
	partsAxis  = axisPrefix + "part"
	partsCount = axisPrefix + "parts"
)

// alongParts returns that nest, with nothing in it yet.
func (g grid) alongParts(parts code.Num) *Nest {
	return &Nest{
		Scope: g.w.Bind(partsCount, parts.Instr()), joined: g.joined, data: g.data, cost: len(g.reductions),
		axes: append(ir.Map(g.kept, func(a gridAxis) axis { return a.axis }), axis{-1, partsAxis, ir.Name(partsCount), reducedAxis}),
	}
}

// placesOfParts returns where a part leaves each of its sums. Each reduction has so many in room, one part after another.
func (g grid) placesOfParts(room, length code.Num) (places []*node) {
	offset := ir.Name(partsAxis)
	for _, a := range g.kept {
		offset = offset.Mul(a.size).Add(ir.Name(a.name))
	}
	for i, r := range g.reductions {
		places = append(places, &node{kind: loadNode, dtype: r.wide(), value: room.Move(length.Times(i)).PointerTo(r.wide()).Instr(), offset: offset})
	}
	return places
}

// inTeams launches the teams. Each calls leave with its sums, at a point whose lanes are those that should store them.
// All the warps of a block take as many steps, so that they meet at each barrier.
func (g grid) inTeams(s split, leave func(p point, part code.Num, sums []*loop.Instr)) {
	w, most := g.w, g.stepsAtOnce()
	if g.inBlocks = true; len(g.reduced) == 0 || g.product(g.reduced, gridAxis.steps).Is(1) {
		most = 1
	}
	results := g.product(g.kept, gridAxis.steps)
	deep := s.steps.AtLeast(most)
	steps := deep.Choose(s.steps.RoundUp(most), s.steps)
	blocks := results.Mul(s.parts).Shl(s.teamBits).CeilOver(tuning.SumWarps)
	w.LaunchBlocks(blocks, tuning.SumWarps, func(block, warp code.Num) {
		team := block.Times(tuning.SumWarps).Add(warp).Shr(s.teamBits)
		member := warp.And(w.Int(1).Shl(s.teamBits).Plus(-1))
		at := code.Digits(team, s.parts, results)
		part, p := at[0], g.odometer(g.kept, at[1]).next(g.origin())
		p.mask = p.Both(p.mask, part.Lt(s.parts).Instr())
		first := part.Shl(s.teamBits).Add(member).Mul(steps)
		sums := ir.Map(g.reductions, func(r reduction) code.Var { return w.Var(w.Float(r.wide(), 0).Splat(g.Warp)) })
		take := func(atOnce int) func() {
			return func() {
				for i, x := range g.sum(p, first, steps, atOnce) {
					sums[i].Set(w.Wrap(x))
				}
			}
		}
		w.IfElse(deep.Or(w.Bool(most == 1)), take(most), take(1))
		for i, x := range g.foldLanes(ir.Map(sums, func(v code.Var) *loop.Instr { return v.Get().Instr() })) {
			sums[i].Set(w.Wrap(x))
		}
		w.If(s.teamBits.AtLeast(1), func() { g.foldTeam(sums, warp, member, s.teamBits) })
		p = g.leaders(p)
		p.mask = p.Both(p.mask, member.IsZero().Instr())
		leave(p, part, ir.Map(sums, func(v code.Var) *loop.Instr { return v.Get().Instr() }))
	})
}

// sum reduces some steps of the reduced axes, of which there are a multiple of atOnce. It returns each lane's share, in the wide type.
func (g grid) sum(p point, first, steps code.Num, atOnce int) []*loop.Instr {
	w := g.w
	p = g.hoist(p.inBranch(w.B), ir.Map(g.reduced, func(a gridAxis) string { return a.name })...)
	terms := g.odometer(g.reduced, first)
	totals := ir.Map(g.reductions, func(r reduction) *loop.Instr { return r.start(w.B, r.wide(), p.lanes) })
	w.Blocks(steps, tuning.SumBlock, func(_, count code.Num) {
		g.inBlock(w.B, totals, p.lanes, func(sums []*loop.Instr) {
			w.Steps(w.Int(0), count, atOnce, func(code.Num) { g.compute(terms.several(p, atOnce), sums) }).Short()
		})
		if g.inBlocks {
			w.Barrier() // which lets the block look at whether the call is cancelled
			w.B.Do(loop.Poll, 0, w.B.Int(int64(tuning.SumBlock*g.cost)))
		}
	})
	return ir.Map(totals, w.B.Get)
}

// reducedBits returns the bits of a lane's number that only the reduced axes depend on.
func (g grid) reducedBits() code.Num {
	all := g.w.Int(0)
	for _, a := range g.reduced {
		all = all.Add(a.laneBits())
	}
	return all
}

// leaders returns p with just one lane for each result.
func (g grid) leaders(p point) point {
	p = p.inBranch(g.w.B)
	p.mask = p.Both(p.mask, g.w.Lane().And(g.reducedBits()).IsZero().Instr())
	return p
}

// foldLanes combines the lanes that have shares of the same result.
func (g grid) foldLanes(shares []*loop.Instr) []*loop.Instr {
	w := g.w
	sums := ir.Map(shares, func(x *loop.Instr) code.Var { return w.Var(w.Wrap(x)) })
	for bit := g.Warp / 2; bit > 0; bit /= 2 {
		w.If(g.reducedBits().And(w.Int(bit)).AtLeast(1), func() {
			for i, sum := range sums {
				x := sum.Get()
				sum.Set(x.Combine(g.reductions[i].fn, x.Permute(w.Lane().Xor(w.Int(bit)))))
			}
		})
	}
	return ir.Map(sums, func(v code.Var) *loop.Instr { return v.Get().Instr() })
}

// foldAll is foldLanes for a nest that keeps no axis. It returns scalars.
func (g grid) foldAll(shares []*loop.Instr) []*loop.Instr {
	shares = slices.Clone(shares)
	for i, r := range g.reductions {
		shares[i] = g.w.B.Fold(r.fn, shares[i])
	}
	return shares
}

// foldTeam combines the sums of a team's warps.
func (g grid) foldTeam(sums []code.Var, warp, member, teamBits code.Num) {
	w, rooms := g.w, map[ir.DType]code.Num{}
	for i, r := range g.reductions {
		held := r.wide()
		if held == ir.Bool { // shared memory holds only words
			held = ir.U32
		}
		if _, taken := rooms[held]; !taken {
			rooms[held] = w.Shared(held, tuning.SumWarps*g.Warp)
		}
		row := func(warp code.Num) code.Num { return rooms[held].Move(warp.Times(g.Warp)) }
		row(warp).Store(sums[i].Get().As(held))
		w.Barrier()
		w.For(w.Int(1), w.Int(1).Shl(teamBits), func(other code.Num) {
			sums[i].Set(sums[i].Get().Combine(r.fn, row(warp.Sub(member).Add(other)).Load(g.Warp).As(r.wide())))
		}).Short()
		w.Barrier()
	}
}
