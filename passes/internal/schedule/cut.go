package schedule

import (
	"slices"

	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/passes/internal/axes"
)

// A cut is a way to run one op in parts, along one axis. It holds the axis's
// number in each value that has it, those inside the op's regions included. A result
// that lacks the axis is a partial one: the parts' results must be combined.
type cut map[*ir.Value]int

// ties records which places of one op must be cut together, and which cannot be cut.
type ties struct {
	op    *ir.Op
	with  map[axes.Place][]axes.Place
	whole map[axes.Place]bool
	folds map[axes.Place][]*ir.Op
}

// tiesOf finds op's ties. Merges is that of an [axes.Visitor].
func tiesOf(op *ir.Op, merges bool) *ties {
	t := &ties{op, map[axes.Place][]axes.Place{}, map[axes.Place]bool{}, map[axes.Place][]*ir.Op{}}
	visitor := axes.Visitor{
		Tie:    func(p, q axes.Place) { t.with[p], t.with[q] = append(t.with[p], q), append(t.with[q], p) },
		Cross:  func(p axes.Place) { t.whole[p] = true },
		Fold:   func(p axes.Place, by *ir.Op) { t.folds[p] = append(t.folds[p], by) },
		Merges: merges,
	}
	visitor.Visit(op)
	for _, r := range op.Regions {
		r.Walk(visitor.Visit)
	}
	return t
}

// through returns the cut that passes through start, or nil if there is none.
func (t *ties) through(start axes.Place) cut {
	found, folding := cut{}, map[*ir.Op]bool{}
	if !t.spread(start, found, folding) {
		return nil
	}
	// A loop may carry arrays that have nothing to do with each other, as a cotangent and its mask are. Each is cut where it has such an axis.
	for _, v := range t.op.Results {
		same := slices.DeleteFunc(ir.Range(0, v.Rank()), func(axis int) bool { return !v.Shape[axis].Equal(start.Size()) })
		if t.op.Kind == ir.Scan && len(folding) == 0 && !found.has(v) && len(same) == 1 && !t.spread(axes.Place{Value: v, Axis: same[0]}, found, folding) {
			return nil
		}
	}
	if folding[t.op] && t.op.Kind == ir.Reduce {
		return found
	}
	s := sums{folding, map[*ir.Value]bool{}}
	if !s.follow(t.op) || slices.ContainsFunc(t.op.Results, func(v *ir.Value) bool { return found.has(v) == s.partial[v] }) {
		return nil
	}
	for v := range found {
		if s.partial[v] {
			return nil // it spreads a part's sum along the axis, where the whole sum is meant
		}
	}
	return found
}

// spread adds all that is tied to a place to a cut, notes the ops that fold it, and reports whether it can all be cut.
func (t *ties) spread(start axes.Place, found cut, folding map[*ir.Op]bool) bool {
	for work := []axes.Place{start}; len(work) > 0; work = work[1:] {
		p := work[0]
		axis, seen := found[p.Value]
		if t.whole[p] || seen && axis != p.Axis {
			return false
		}
		if !seen {
			found[p.Value] = p.Axis
			work = append(work, t.with[p]...)
			for _, op := range t.folds[p] {
				folding[op] = true
			}
		}
	}
	return true
}

func (t cut) has(v *ir.Value) bool {
	_, ok := t[v]
	return ok
}

// sums follows the partial sums that some ops make of the parts of an axis.
type sums struct {
	folding map[*ir.Op]bool
	partial map[*ir.Value]bool
}

// follow marks op's partial sums, and reports whether op only moves them and adds them up.
func (s sums) follow(op *ir.Op) bool {
	summand := func(v *ir.Value) bool { return s.partial[v] || isZero(v) }
	switch fed := slices.ContainsFunc(op.Args, func(v *ir.Value) bool { return s.partial[v] }); {
	case len(op.Regions) > 0:
		return s.followRegions(op)
	case !fed && !s.folding[op]:
		return true
	case len(op.Results) != 1:
		return false
	}
	s.partial[op.Results[0]] = true
	switch {
	case op.Kind == ir.Scatter:
		indexed := slices.ContainsFunc(op.Args[2:], func(v *ir.Value) bool { return s.partial[v] })
		return op.Fn == ir.Add && !indexed && summand(op.Args[0]) && s.folding[op] != s.partial[op.Args[1]]
	case s.folding[op]:
		return op.Kind == ir.Dot || op.Fn == ir.Add
	case op.Fn == ir.Convert:
		return op.Args[0].DType.IsFloat() && op.Results[0].DType.IsFloat()
	}
	linear := op.Kind.Has(ir.Layout) || op.Kind == ir.Pad || op.Fn == ir.Add || op.Fn == ir.Sub || op.Fn == ir.Neg
	return linear && !slices.ContainsFunc(op.Args, func(v *ir.Value) bool { return !summand(v) })
}

// followRegions allows partial sums in a Scan alone, as rows that it stacks and as carries that start from zero.
func (s sums) followRegions(op *ir.Op) bool {
	if folds := op.Contains(func(inner *ir.Op) bool { return s.folding[inner] }); !folds || op.Kind != ir.Scan {
		return !folds && !slices.ContainsFunc(op.Args, func(v *ir.Value) bool { return s.partial[v] })
	}
	body := op.Regions[0]
	for grew := true; grew; {
		grew = false
		sound := !slices.ContainsFunc(op.Args[op.Carries:], func(v *ir.Value) bool { return s.partial[v] })
		for _, inner := range body.Ops {
			sound = s.follow(inner) && sound
		}
		for i, v := range body.Results {
			s.partial[op.Results[i]] = s.partial[v]
			if i < op.Carries && (s.partial[v] || s.partial[op.Args[i]]) {
				grew = grew || !s.partial[body.Params[1+i]]
				s.partial[body.Params[1+i]] = true
				sound = sound && s.partial[v] && (s.partial[op.Args[i]] || isZero(op.Args[i]))
			}
		}
		if !grew && !sound {
			return false
		}
	}
	return true
}

func isZero(v *ir.Value) bool {
	c, ok := v.Uniform()
	return ok && c == 0
}
