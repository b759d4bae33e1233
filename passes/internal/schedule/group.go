package schedule

import (
	"maps"
	"slices"

	"github.com/aotc/aotc/ir"
)

// A group is a set of ops of one region that are independent along one axis, and
// that can run together at one point of the region.
type group struct {
	ops     []*ir.Op
	threads map[*ir.Op]thread // a total has only its operand in its thread
	after   map[*ir.Op]bool   // the other ops that must wait for the group
	// The axis is made of this many neighbouring ones.
	width int
	size  ir.Size
}

// isTotal reports whether op reduces all axes, so that it can be done for each tile and then over the tiles.
func isTotal(op *ir.Op) bool { return op.Kind == ir.Reduce && op.Results[0].Rank() == 0 }

// findGroup returns the group around a loop that is best to tile, or nil.
func findGroup(ops []*ir.Op, loop *ir.Op) *group {
	shape := loop.Results[0].Shape
	for axis := 0; axis < len(shape); axis++ {
		g := growGroup(ops, loop, axis)
		if g == nil {
			continue
		}
		for ; axis+1 < len(shape) && g.precedes(growGroup(ops, loop, axis+1)); axis++ {
			g.width, g.size = g.width+1, g.size.Mul(shape[axis+1])
		}
		if !g.size.AtMost(ir.Int(minTile)) {
			return g
		}
	}
	return nil
}

// precedes reports whether next has the same ops as g, and its axis comes just after g's in every value.
func (g *group) precedes(next *group) bool {
	return next != nil && maps.EqualFunc(g.threads, next.threads, func(t, u thread) bool {
		return maps.EqualFunc(t, u, func(a, b int) bool { return a+g.width == b })
	})
}

// growGroup follows an axis of a loop's first result through the ops that make and use its values.
func growGroup(ops []*ir.Op, loop *ir.Op, axis int) *group {
	around := map[*ir.Value][]*ir.Op{}
	for _, op := range ops {
		for _, v := range slices.Concat(op.Args, op.Results) {
			around[v] = append(around[v], op)
		}
	}
	threads := map[*ir.Op]thread{}
	for work := []place{{loop.Results[0], axis}}; len(work) > 0; work = work[1:] {
		p := work[0]
		for _, op := range around[p.value] {
			if _, tried := threads[op]; tried || op.Contains((*ir.Op).Acts) {
				continue
			}
			if threads[op] = (thread{p.value: p.axis}); !isTotal(op) {
				threads[op] = threadOf(op, p)
			}
			for _, v := range slices.Concat(op.Args, op.Results) {
				if axis, ok := threads[op][v]; ok {
					work = append(work, place{v, axis})
				}
			}
		}
	}
	g := settle(ops, threads)
	if g.threads[loop] == nil {
		return nil
	}
	g.width, g.size = 1, loop.Results[0].Shape[axis]
	return g
}

// settle keeps the candidates that need only tiles of each other's results.
func settle(ops []*ir.Op, candidates map[*ir.Op]thread) *group {
	g := &group{threads: map[*ir.Op]thread{}, after: map[*ir.Op]bool{}}
	effectWaits := false
	for _, op := range ops {
		t, acts := candidates[op], op.Contains((*ir.Op).Acts)
		fed, blocked := false, acts && effectWaits
		for _, v := range op.Args {
			if made := g.threads[v.Op]; made != nil {
				have, tiled := made[v]
				want, cut := t[v]
				fed, blocked = true, blocked || !tiled || !cut || have != want
			}
			blocked = blocked || g.after[v.Op]
		}
		switch {
		case blocked:
			g.after[op], effectWaits = true, effectWaits || acts
		case t != nil && (fed || !op.Kind.IsLayout()):
			g.ops, g.threads[op] = append(g.ops, op), t
		}
	}
	return g
}
