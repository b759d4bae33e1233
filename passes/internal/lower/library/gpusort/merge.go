package gpusort

import (
	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/passes/internal/lower/code"
)

// before is the order of the sort, in which NaN comes last and the two zeros are equal.
func before(x, y code.Num) code.Num {
	if x.DType().IsFloat() {
		return y.Le(x).Not().And(x.Eq(x))
	}
	return x.Lt(y)
}

// A pair is two sorted runs for each lane: keys[start:middle] and keys[middle:end].
type pair struct{ keys, start, middle, end code.Num }

// pairAt returns the runs of some width from start on, as far as they come before limit.
func pairAt(keys, start, width, limit code.Num) pair {
	middle := start.Add(width).Min(limit)
	return pair{keys, start.Min(limit), middle, middle.Add(width).Min(limit)}
}

func (p pair) key(at, where code.Num) code.Num { return p.keys.Gather(at.As(ir.I64), where) }

// split returns how many of the first n merged keys come from the left run. Each step of the search settles so many bits of that.
func (p pair) split(n code.Num, bits int) code.Num {
	w := n.Writer()
	low := w.Var(n.Sub(n.Min(p.end.Sub(p.middle))).Splat(w.Warp))
	high := w.LaneVar(n.Min(p.middle.Sub(p.start)))
	w.While(func() code.Num { return low.Get().Lt(high.Get()).Fold(ir.Or) }, func() {
		from, to := low.Get(), high.Get()
		open := from.Lt(to)
		places := ir.Map(ir.Range(1, 1<<bits), func(i int) code.Num { return from.Add(to.Sub(from).Times(i).Shr(w.Int(bits))) })
		late := ir.Map(places, func(i code.Num) code.Num {
			return before(p.key(p.middle.Add(n).Sub(i.Plus(1)), open), p.key(p.start.Add(i), open))
		})
		for j, i := range places {
			from, to = open.And(late[j].Not()).Choose(i.Plus(1), from), open.And(late[j]).Choose(to.Min(i), to)
		}
		low.Set(from)
		high.Set(to)
	})
	return low.Get()
}

// merged returns count of the merged keys after the first n, and the place of each. Those past the end may be anything.
func (p pair) merged(n code.Num, count int) (keys, places []code.Num) {
	n = n.Min(p.end.Sub(p.start))
	taken := p.split(n, 1)
	i, j := p.start.Add(taken), p.middle.Add(n).Sub(taken)
	left, right := p.key(i, i.Lt(p.middle)), p.key(j, j.Lt(p.end))
	for {
		second := j.Lt(p.end).And(i.Ge(p.middle).Or(before(right, left)))
		at := second.Choose(j, i)
		if keys, places = append(keys, second.Choose(right, left)), append(places, at); len(keys) == count {
			return keys, places
		}
		at = at.Plus(1)
		next := p.key(at, at.Lt(second.Choose(p.end, p.middle)))
		i, left = second.Choose(i, at), second.Choose(left, next)
		j, right = second.Choose(at, j), second.Choose(next, right)
	}
}
