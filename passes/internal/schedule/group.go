package schedule

import (
	"maps"
	"slices"

	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/passes/internal/axes"
	"github.com/aotc/aotc/passes/internal/flow"
	"github.com/aotc/aotc/passes/internal/tuning"
)

// A group is a set of ops of one region that are independent along one axis, and
// that can run together at one point of the region.
type group struct {
	*propagation
	phase  int
	ops    []*ir.Op
	member map[*ir.Op]bool
	// The axis is made of this many neighbouring ones.
	width int
	// Some values of a long group have an axis that is a multiple of its size.
	size ir.Size
	long bool
	only bool // its region has no other form
}

// A search looks for groups among the ops of one region.
type search struct {
	region       *ir.Region
	place        map[*ir.Op]int
	around       map[*ir.Value][]*ir.Op // the op that makes each value, and those that use it
	propagations map[axes.Place]*propagation
	cheap        flow.Set
	late         flow.Set // elementwise results that have one use, and need nothing that the region stores
	long         bool     // it is the search of [search.findLong]
	setting
}

func newSearch(r *ir.Region, where setting) search {
	s := search{r, map[*ir.Op]int{}, map[*ir.Value][]*ir.Op{}, map[axes.Place]*propagation{}, flow.Cheap(r.Ops), flow.Set{}, false, where}
	for i, op := range r.Ops {
		s.place[op] = i
		for _, v := range slices.Concat(op.Args, op.Results) {
			s.around[v] = append(s.around[v], op)
		}
	}
	stored := func(v *ir.Value) bool { return v.Op != nil && !s.cheap[v] && !s.late[v] }
	for _, op := range r.Ops {
		if op.Kind == ir.Elementwise && flow.Quick(op.Fn) && len(s.around[op.Results[0]]) == 2 && !slices.ContainsFunc(op.Args, stored) {
			s.late[op.Results[0]] = !slices.Contains(r.Results, op.Results[0]) && s.around[op.Results[0]][1].Kind == ir.Elementwise
		}
	}
	return s
}

// find returns a group among ops that is worth tiling, or nil.
func (s search) find(ops []*ir.Op) (best *group) {
	type phase struct {
		*propagation
		number int
	}
	tried, most, left := map[phase]bool{}, 0.0, tuning.LookAhead
	for _, op := range ops {
		for _, seed := range s.seeds(op) {
			f := s.propagate(seed)
			if w := (phase{f, f.phases[op]}); !tried[w] && f.cuts[op].has(seed.Value) {
				g := s.withNextAxes(ops, op, seed)
				if gain := s.gain(g); gain > most && (!s.long || g.isOnlyLong()) && !g.size.AtMost(s.tileWidth(g)) {
					best, most = g, gain
				}
				if tried[w] = true; best != nil {
					left--
				}
			}
		}
		if left <= 0 {
			break
		}
	}
	return best
}

// waits reports whether an op that is not in g must come after it.
func (s search) waits(g *group, op *ir.Op) bool {
	return s.place[op] > g.last || g.phases[op] > g.phase
}

// seeds returns the axes of op that may be worth following, if op starts or ends a kernel.
func (s search) seeds(op *ir.Op) (places []axes.Place) {
	if s.long && op.Kind == ir.Dot {
		places = append(places, axes.Place{Value: op.Args[0], Axis: op.Args[0].Rank() - 1})
	}
	var values []*ir.Value
	switch op.Kind {
	case ir.Scan, ir.Dot, ir.Builtin, ir.Reduce, ir.Concat:
		values = op.Results
	case ir.Scatter:
		values = op.Args[2:3]
	default:
	}
	for _, v := range values {
		if v.Shape.Elements().AtMost(ir.Int(tuning.TileStep)) {
			continue
		}
		for axis, n := range v.Shape {
			if !n.Is(1) {
				places = append(places, axes.Place{Value: v, Axis: axis})
			}
		}
	}
	return places
}

// withNextAxes returns the group of core along seed, taken together with the axes after it as far as they go the same way.
func (s search) withNextAxes(ops []*ir.Op, core *ir.Op, seed axes.Place) *group {
	g := s.group(ops, core, seed)
	for seed.Axis++; seed.Axis < seed.Value.Rank() && g.precedes(s.group(ops, core, seed)) && s.joinsFreely(g); seed.Axis++ {
		g.width, g.size = g.width+1, g.size.Mul(seed.Size())
	}
	return g
}

// group returns those of ops, which are in the region's order, that are in core's phase along seed.
func (s search) group(ops []*ir.Op, core *ir.Op, seed axes.Place) *group {
	f := s.propagate(seed)
	g := &group{propagation: f, phase: f.phases[core], member: map[*ir.Op]bool{}, width: 1, size: seed.Size(), long: s.long}
	for _, op := range f.tiled[g.phase] {
		if _, found := slices.BinarySearchFunc(ops, op, func(a, b *ir.Op) int { return s.place[a] - s.place[b] }); found {
			g.ops, g.member[op] = append(g.ops, op), true
		}
	}
	if s.long {
		g.coarsen()
	}
	return g
}

// joinsFreely reports whether g's axis can be joined with the next, without storing an array that is otherwise computed where it is read.
func (s search) joinsFreely(g *group) bool {
	for _, op := range g.ops {
		for _, v := range op.Args {
			if axis, isCut := g.cuts[op][v]; isCut && !g.member[v.Op] && s.cheap[v] {
				if v.From(ir.Broadcast) == nil || slices.Contains(v.Op.Axes, axis) != slices.Contains(v.Op.Axes, axis+g.width) {
					return false
				}
			}
		}
	}
	return !g.merges()
}

// precedes reports whether next has the same ops as g, and its axis comes just after g's in every value.
func (g *group) precedes(next *group) bool {
	return maps.Equal(g.member, next.member) && !slices.ContainsFunc(g.ops, func(op *ir.Op) bool { return !g.runsOn(op, next) })
}

func (g *group) runsOn(op *ir.Op, next *group) bool {
	return maps.EqualFunc(g.cuts[op], next.cuts[op], func(a, b int) bool { return a+g.width == b })
}

// remakes reports whether op's result is better computed wherever it is needed than stored.
func (s search) remakes(op *ir.Op) bool {
	return op != nil && len(op.Results) == 1 && (op.Kind.Has(ir.Layout) || s.cheap[op.Results[0]] || s.late[op.Results[0]])
}
