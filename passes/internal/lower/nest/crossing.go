package nest

import (
	"slices"

	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/passes/internal/lower/code"
	"github.com/aotc/aotc/passes/internal/tuning"
)

// In x + xᵀ one operand runs along each axis, so no box of lanes suits both. If both axes are long, a GPU's block takes a
// square of 32×32 instead. Its lanes first run down the square, to copy the operands that cross it to shared
// memory. Then they run across it, and compute the nest from those copies and the other operands.

// crossingLoads returns the loads that run along the second of the closest axes, and jump along the first.
func (k *Nest) crossingLoads(closest []axis) []*node {
	if len(closest) < 2 {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(k.nodes), func(n *node) bool {
		return n.kind != loadNode || !runsAlong(n, closest[1]) || !n.offset.Mentions(closest[0].name) || k.isResult(n)
	})
}

// A square builds such a nest, which reduces nothing.
type square struct {
	grid
	across, down gridAxis
	others       []gridAxis
	loads        []*node
}

// inSquares returns the square form of g, and whether the sizes suit it.
func (g grid) inSquares() (square, code.Num) {
	loads := g.crossingLoads(g.closestFirst())
	unsuitable := func(n *node) bool {
		return n.dtype == ir.Bool || slices.ContainsFunc(g.stores, func(s store) bool { return s.to == n })
	}
	if len(loads) == 0 || len(loads) > tuning.CrossingLoads || slices.ContainsFunc(loads, unsuitable) || g.cost > tuning.HeavyNest {
		return square{}, g.w.Bool(false)
	}
	last := len(g.kept) - 1
	s := square{g, g.kept[last], g.kept[last-1], g.kept[:last-1], loads}
	return s, s.across.length.Min(s.down.length).Gt(g.w.Int(g.Warp / 2))
}

func (s square) launch() {
	w, side := s.w, s.Warp
	counts := append(ir.Map(s.others, func(a gridAxis) code.Num { return a.length }), s.down.length.CeilOver(side), s.across.length.CeilOver(side))
	blocks := w.Int(1)
	for _, n := range counts {
		blocks = blocks.Mul(n)
	}
	w.LaunchBlocks(blocks, tuning.SquareWarps, func(block, warp code.Num) {
		at, corner := code.Digits(block, counts...), s.at(w.Scope)
		corner.lanes = side
		for i, a := range s.others {
			corner.Scope = corner.Bind(a.name, at[i].Instr())
		}
		element := func(row, column code.Num) point {
			row, column = at[len(at)-2].Times(side).Add(row).Splat(side), at[len(at)-1].Times(side).Add(column).Splat(side)
			p := corner.where(row.Lt(s.down.length).And(column.Lt(s.across.length)))
			p.Scope = p.Bind(s.down.name, row.Instr()).Bind(s.across.name, column.Instr())
			return p
		}
		// One spare element after each column of a copy puts the elements of a row in different banks.
		copies := ir.Map(s.loads, func(n *node) code.Num { return w.Shared(n.dtype, side*(side+1)) })
		own := ir.Map(ir.Range(0, side/tuning.SquareWarps), func(i int) code.Num { return warp.Plus(i * tuning.SquareWarps) })
		for i, n := range s.loads {
			values := ir.Map(own, func(column code.Num) code.Num { return w.Wrap(element(w.Lane(), column).value(n)) })
			for j, column := range own {
				copies[i].Set(column.Times(side+1), values[j])
			}
		}
		w.Barrier()
		s.compute(ir.Map(own, func(row code.Num) point {
			p := element(row, w.Lane())
			for i, n := range s.loads {
				p.known[n] = copies[i].Gather(w.Lane().Times(side+1).Add(row), w.Bool(true)).Instr()
			}
			return p
		}), nil)
		w.Barrier()
	})
}
