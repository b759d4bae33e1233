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
	w, s := g.w, g.split(true)
	room, slot := g.Frame.Take(ir.Type{DType: ir.F64, Shape: ir.Shape{ir.Int(tuning.MaxParts * len(g.reductions))}})
	defer slot.Free()
	second := g.alongParts(s.parts, w.Wrap(room.Pointer), w.Int(tuning.MaxParts))
	g.inTeams(s, second.leaveParts)
	last := second.newGrid()
	steps := last.reduced[0].steps().RoundUp(tuning.LightSteps)
	scalars := last.wholeTotals(last.sum(last.origin(), w.Int(0), steps, tuning.LightSteps))
	for i, r := range slices.DeleteFunc(slices.Clone(g.reductions), func(r reduction) bool { return r.to != nil }) {
		scalars[i] = w.B.Convert(scalars[i], r.of.dtype)
	}
	return scalars
}

// wholeTotals finishes the reductions of a nest that keeps no axis, and returns those that are scalars.
func (g grid) wholeTotals(shares []code.Num) []*loop.Instr {
	for i, r := range g.reductions {
		shares[i] = shares[i].Fold(r.fn)
	}
	return g.totals(instrs(shares))
}

// leaveParts stores a part's sums where k, the nest that adds them up, will find them.
func (k *Nest) leaveParts(p point, part code.Num, sums []code.Num) {
	p = p.inBranch(part.Writer().B)
	p.Scope = p.Bind(partsAxis, part.Instr())
	p.store(ir.Map(ir.Range(0, len(sums)), func(i int) write { return write{k.reductions[i].of, sums[i].Instr()} })...)
}

// toArrays builds a nest that keeps some axes.
func (g grid) toArrays() {
	w, s := g.w, g.split(true)
	inParts := s.parts.AtLeast(2)
	length := inParts.Choose(s.parts.Mul(g.keptElements()), w.Int(0))
	w.WithScratch(ir.F64, length.Times(len(g.reductions)), func(room code.Num) {
		second := g.alongParts(s.parts, room, length)
		g.inTeams(s, func(p point, part code.Num, sums []code.Num) {
			w.IfElse(inParts, func() { second.leaveParts(p, part, sums) }, func() { g.put(p.inBranch(w.B), instrs(sums)) })
		})
		w.If(inParts, func() {
			second.Scope = second.In(w.B)
			g := second.newGrid()
			g.inTeams(g.split(false), func(p point, _ code.Num, sums []code.Num) { g.put(p, instrs(sums)) })
		})
	})
}

func instrs(values []code.Num) []*loop.Instr { return ir.Map(values, code.Num.Instr) }

// The parts are added up by a second nest, which has the same kept axes and reduces this one.
const (
	partsAxis  = axisPrefix + "part"
	partsCount = axisPrefix + "parts"
)

// alongParts returns that nest. Each reduction has so many sums in room.
func (g grid) alongParts(parts, room, length code.Num) *Nest {
	second := &Nest{
		Scope: g.w.Bind(partsCount, parts.Instr()), joined: g.joined, cost: len(g.reductions),
		axes: append(ir.Map(g.kept, func(a gridAxis) axis { return a.axis }), axis{-1, partsAxis, ir.Name(partsCount), reducedAxis}),
	}
	for i, r := range g.reductions {
		sum := &node{kind: loadNode, dtype: r.wide(), value: room.Move(length.Times(i)).PointerTo(r.wide()).Instr(), offset: g.offsetOfPart()}
		second.nodes, second.reductions = append(second.nodes, sum), append(second.reductions, reduction{r.fn, sum, r.to, r.pos})
	}
	return second
}

// offsetOfPart returns where a part leaves a sum. The parts follow each other.
func (g grid) offsetOfPart() ir.Size {
	offset := ir.Name(partsAxis)
	for _, a := range g.kept {
		offset = offset.Mul(a.size).Add(ir.Name(a.name))
	}
	return offset
}

// inTeams launches the teams. Each calls leave with its sums, at a point whose lanes are those that should store them.
// All the warps of a block take as many steps, so that they meet at each barrier.
func (g grid) inTeams(s split, leave func(p point, part code.Num, sums []code.Num)) {
	w, most := g.w, g.stepsAtOnce()
	results, team := g.product(g.kept, gridAxis.steps), s.teamBits.TwoTo()
	// The second test adds nothing at run time, but may be known at build time, and then spares the long form.
	few := s.steps.Lt(w.Int(tuning.LightSteps)).Or(g.product(g.reduced, gridAxis.steps).Lt(w.Int(tuning.LightSteps)))
	steps := few.Choose(s.steps, s.steps.RoundUp(most))
	w.LaunchBlocks(results.Mul(s.parts).Mul(team).CeilOver(tuning.SumWarps), tuning.SumWarps, func(block, warp code.Num) {
		part, result := w.Var(w.Int(0)), w.Var(block.Times(tuning.SumWarps).Add(warp).Shr(s.teamBits))
		w.If(s.parts.AtLeast(2), func() {
			at := code.Digits(result.Get(), s.parts, results)
			part.Set(at[0])
			result.Set(at[1])
		})
		member, p := warp.And(team.Plus(-1)), g.odometer(g.kept, result.Get()).next(g.origin())
		if len(g.kept) == 0 { // otherwise a team that is left over is out of range anyway
			p = p.where(result.Get().IsZero())
		}
		first := part.Get().Mul(team).Add(member).Mul(steps)
		sums := g.either(few.And(w.Bool(most > 1)),
			func() []code.Num { return g.shortSum(p, first, steps) },
			func() []code.Num { return g.sumTogether(p, first, steps, most) })
		sums = g.foldLanes(sums)
		sums = g.either(team.AtLeast(2), func() []code.Num { return g.foldTeam(sums, warp, team) }, func() []code.Num { return sums })
		leave(g.leaders(p).where(member.IsZero()), part.Get(), sums)
	})
}

// either returns the sums that one of two bodies gives.
func (g grid) either(first code.Num, then, otherwise func() []code.Num) []code.Num {
	sums := g.startSums(reduction.wide)
	set := func(body func() []code.Num) func() {
		return func() {
			for i, x := range body() {
				g.w.B.Set(sums[i], x.Instr())
			}
		}
	}
	g.w.IfElse(first, set(then), set(otherwise))
	return g.read(sums)
}

// startSums returns a variable for each reduction, which holds that of nothing.
func (g grid) startSums(dtype func(reduction) ir.DType) []*loop.Instr {
	return ir.Map(g.reductions, func(r reduction) *loop.Instr { return r.start(g.w.B, dtype(r), g.Warp) })
}

func (g grid) read(vars []*loop.Instr) []code.Num {
	return ir.Map(ir.Map(vars, g.w.B.Get), g.w.Wrap)
}

// sum reduces some steps of the reduced axes, of which there are a multiple of atOnce. It returns each lane's share, in the wide type.
func (g grid) sum(p point, first, steps code.Num, atOnce int) []code.Num {
	return g.sumInBlocks(p, first, steps, atOnce, func() {})
}

// sumTogether is sum for all the warps of a block. They meet now and then, to look at whether the call is cancelled.
func (g grid) sumTogether(p point, first, steps code.Num, atOnce int) []code.Num {
	return g.sumInBlocks(p, first, steps, atOnce, func() {
		g.w.Barrier()
		g.w.B.Do(loop.Poll, 0, g.w.B.Int(int64(tuning.SumBlock*g.cost)))
	})
}

func (g grid) sumInBlocks(p point, first, steps code.Num, atOnce int, afterBlock func()) []code.Num {
	w, p := g.w, g.outsideSum(p)
	terms, totals := g.odometer(g.reduced, first), g.startSums(reduction.wide)
	w.Blocks(steps, tuning.SumBlock, func(_, count code.Num) {
		g.inBlock(w.B, totals, p.lanes, func(sums []*loop.Instr) {
			w.Steps(w.Int(0), count, atOnce, func(code.Num) { g.compute(terms.several(p, atOnce), sums) }).Short()
		})
		afterBlock()
	})
	return g.read(totals)
}

// shortSum is sum for steps that are too few to need blocks.
func (g grid) shortSum(p point, first, steps code.Num) []code.Num {
	w, p := g.w, g.outsideSum(p)
	terms, sums := g.odometer(g.reduced, first), g.startSums(func(r reduction) ir.DType { return r.of.dtype })
	w.For(w.Int(0), steps, func(code.Num) { g.compute(terms.several(p, 1), sums) }).Short()
	shares := g.read(sums)
	for i, r := range g.reductions {
		shares[i] = shares[i].As(r.wide())
	}
	return shares
}

// outsideSum returns p with all that is the same for each term computed.
func (g grid) outsideSum(p point) point {
	return g.hoist(p.inBranch(g.w.B), ir.Map(g.reduced, func(a gridAxis) string { return a.name })...)
}

// where returns a grid's point with only the lanes in which a bool is true.
func (p point) where(keep code.Num) point {
	p = p.inBranch(keep.Writer().B)
	p.mask = p.Both(p.mask, keep.Instr())
	return p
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
func (g grid) leaders(p point) point { return p.where(g.w.Lane().And(g.reducedBits()).IsZero()) }

// foldLanes combines the lanes that have shares of the same result.
func (g grid) foldLanes(shares []code.Num) []code.Num {
	w := g.w
	sums := ir.Map(shares, w.Var)
	for bit := g.Warp / 2; bit > 0; bit /= 2 {
		w.If(g.reducedBits().And(w.Int(bit)).AtLeast(1), func() {
			for i, sum := range sums {
				x := sum.Get()
				sum.Set(x.Combine(g.reductions[i].fn, x.Permute(w.Lane().Xor(w.Int(bit)))))
			}
		})
	}
	return code.GetAll(sums)
}

// foldTeam gives each warp of a team, which has a power of two of them, the sums of all.
func (g grid) foldTeam(shares []code.Num, warp, team code.Num) (sums []code.Num) {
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
		row(warp).Store(shares[i].As(held))
		w.Barrier()
		first := warp.And(team.Neg())
		sum := w.Var(row(first).Load(g.Warp).As(r.wide()))
		w.For(w.Int(1), team, func(other code.Num) {
			sum.Set(sum.Get().Combine(r.fn, row(first.Add(other)).Load(g.Warp).As(r.wide())))
		}).Short()
		w.Barrier()
		sums = append(sums, sum.Get())
	}
	return sums
}
