package loops

import (
	"slices"
	"sync"

	"github.com/aotc/aotc/ir"
)

// contest gives their roles to the variables of a search for the best, if carry k is its score.
//
//	if d < least { least, nearest = d, i }
//
// The steps only give their scores. The one that wins is then run again by itself, so a derivative goes through no other.
func (l *loop) contest(k int, roles []*role) {
	best, kept := l.carry(k)
	better, score := l.replaces(k)
	if better == nil || best.Rank() > 0 || len(l.users[best]) != 2 {
		return
	}
	compare := l.users[best][0]
	isCompare := compare != kept.Op && (compare.Fn == ir.Lt || compare.Fn == ir.Le) && slices.Contains(compare.Args, score)
	if !isCompare || !l.onlyNarrowsTo(compare.Results[0], better) {
		return
	}
	members, wanted := []int{}, []*ir.Value{better}
	for j := range roles {
		before, _ := l.carry(j)
		if condition, v := l.replaces(j); condition == better && (j == k || len(l.users[before]) == 1) {
			members, wanted = append(members, j), append(wanted, v)
		}
	}
	if len(members) != len(l.users[better]) {
		return
	}

	extreme := ir.Min
	if compare.Args[0] == best {
		extreme = ir.Max
	}
	worst := l.b.Const(best.Type, extreme.Identity(best.DType))
	var stacked []*ir.Value
	winner := sync.OnceValue(func() []*ir.Value {
		l.b.Pos = compare.Pos
		values := l.at(l.bestStep(extreme, compare.Fn == ir.Le, stacked[0], l.b.Apply(ir.Select, stacked[0], stacked[1], worst)), wanted...)
		values[0] = l.b.Apply(ir.And, l.hasSteps(), values[0])
		return values
	})
	for i, j := range members {
		roles[j] = &role{finish: func(own []*ir.Value) *ir.Value {
			if i == 0 {
				stacked = own
			}
			return l.b.Apply(ir.Select, winner()[0], winner()[1+i], l.inits[j])
		}}
	}
	roles[members[0]].outputs, roles[k].start = []*ir.Value{better, score}, worst
}

// replaces returns the condition on which a step replaces carry k, and by what, if it does nothing else to it.
func (l *loop) replaces(k int) (condition, by *ir.Value) {
	before, after := l.carry(k)
	if op := after.From(ir.Elementwise); op != nil && op.Fn == ir.Select && op.Args[2] == before && op.Args[1] != before && len(l.users[after]) == 1 {
		return op.Args[0], op.Args[1]
	}
	return nil, nil
}

// onlyNarrowsTo reports whether a condition is v and some others, and v has no other use.
func (l *loop) onlyNarrowsTo(v, condition *ir.Value) bool {
	for v != condition {
		users := l.users[v]
		if len(users) != 1 || users[0] == nil || users[0].Kind != ir.Elementwise || users[0].Fn != ir.And {
			return false
		}
		v = users[0].Results[0]
	}
	return true
}

// bestStep returns the first or the last of the eligible steps with the extreme score. If there are none, any step will do.
func (l *loop) bestStep(extreme ir.Fn, last bool, eligible, scores *ir.Value) *ir.Value {
	b := l.b
	ties := b.Apply(ir.Eq, scores, b.Reduce(extreme, scores, []int{0}))
	if last { // the comparison lets the worst score win, which the others have too
		return b.Reduce(ir.Max, b.Apply(ir.Select, b.Apply(ir.And, ties, eligible), b.Iota(l.n), b.Int(0)), []int{0})
	}
	return b.Reduce(ir.Min, b.Apply(ir.Select, ties, b.Iota(l.n), l.lastStep()), []int{0})
}
