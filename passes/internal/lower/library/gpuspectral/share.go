package gpuspectral

import (
	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/passes/internal/lower/code"
	"github.com/aotc/aotc/passes/internal/tuning"
)

// A share deals out the indices of a loop to some threads, in turn.
type share struct {
	team
	count code.Num // of the threads
	place code.Num // each lane's, among them
	least code.Num // the lowest place in this warp
}

// all shares among the whole team.
func (t team) all() share {
	return share{t, t.bits.TwoTo(), t.thread().LowBits(t.bits), t.warp.Times(t.Warp).LowBits(t.bits)}
}

// lanes shares among neighbouring lanes of a warp, as many as two to the given power. Only such a share can walk or fold.
func (t team) lanes(bits code.Num) share {
	return share{t, bits.TwoTo(), t.Lane().LowBits(bits), t.Int(0)}
}

// ownLanes shares among the team's lanes in this warp.
func (t team) ownLanes() share { return t.lanes(t.bits.Min(t.Int(code.WarpBits))) }

// split shares some columns across the team, and the rows of each down the lanes that it can spare.
// Neighbouring columns go to different warps, which keeps the lanes of one in different banks.
func (t team) split(columns code.Num) (down, across share) {
	zero := t.Int(0)
	warpBits := t.bits.Plus(-code.WarpBits).Max(zero)
	own := t.bits.Sub(warpBits)
	rowBits := t.bits.Sub(columns.Max(t.Int(1)).CeilLog2()).Max(zero).Min(own)
	warp := t.warp.LowBits(warpBits)
	return t.lanes(rowBits), share{t, t.bits.Sub(rowBits).TwoTo(), t.Lane().LowBits(own).Shr(rowBits).Shl(warpBits).Add(warp), warp}
}

// short converts an index to 32 bits if it is into a block's shared memory. Sums and comparisons then take half the instructions.
func (t team) short(i code.Num) code.Num {
	if t.warps > 1 {
		return i.As(ir.I32)
	}
	return i
}

// depth is how many steps of a loop load at once. Within a warp's task, short code matters more.
func (t team) depth() int {
	if t.warps > 1 {
		return tuning.TeamDepth
	}
	return 1
}

// countUp runs body for as long as a variable, which goes up by a step, is below end.
func (t team) countUp(i code.Var, end, step code.Num, body func(i code.Num)) {
	t.While(func() code.Num { return i.Get().Lt(end) }, func() {
		body(i.Get())
		i.Add(step)
	})
}

// each runs body for from <= i < to, and says in which lanes i is inside that range.
func (s share) each(from, to code.Num, body func(i, inside code.Num)) {
	s.overlap(from, to, 1, func(i, inside code.Num) finish { return func() { body(i, inside) } })
}

// A finish is the end of a step of a loop. It has the stores, which would hold up the loads of the steps after it.
type finish func()

// overlap is each for a body that loads, and returns the rest of its work. So many steps load before any finishes.
func (s share) overlap(from, to code.Num, depth int, body func(i, inside code.Num) finish) {
	count, place, end := s.short(s.count), s.short(s.place), s.short(to)
	s.countUp(s.Var(s.short(from)), end.Sub(s.short(s.least)), count.Times(depth), func(first code.Num) {
		for _, finish := range ir.Map(ir.Range(0, depth), func(d int) finish {
			i := first.Add(place).Add(count.Times(d))
			return body(i.As(ir.I64), i.Lt(end))
		}) {
			finish()
		}
	})
}

// A row is one step of a walk.
type row struct {
	i   code.Num   // its number, as a short index
	x   []code.Num // its element in each column, or 0 in a lane that has none
	set func(column int, x, where code.Num)
}

// walk goes down some columns of a grid, from <= i < to, in the lanes that are wanted. Most of the time is spent
// here, so the addresses are worked out beforehand, and only the last steps test whether a lane has a row.
// Between two syncs, an element that is written must be touched by no other lane.
func (s share) walk(a grid, from, to, wanted code.Num, columns []code.Num, body func(r row)) {
	count, down, end, next, depth := s.short(s.count), s.short(a.down), s.short(to), s.Var(s.short(from)), s.depth()
	places := ir.Map(ir.Range(0, depth), func(d int) code.Num { return s.place.Add(s.count.Times(d)) })
	offsets := ir.Map(places, func(place code.Num) []code.Num {
		return ir.Map(columns, func(j code.Num) code.Num { return a.offset(place, j) })
	})
	load := func(first code.Num, d int, inside code.Num) row {
		start := a.start.Move(first.Mul(down).As(ir.I64))
		x := ir.Map(offsets[d], func(offset code.Num) code.Num { return start.Gather(offset, inside) })
		return row{first.Add(s.short(places[d])), x, func(column int, x, where code.Num) { start.Scatter(offsets[d][column], x, inside.And(where)) }}
	}
	span, lastWanted := count.Times(depth), end.Sub(s.short(s.place))
	s.apart(func() {
		if depth > 1 {
			s.countUp(next, end.Sub(span).Plus(1), span, func(first code.Num) {
				for _, r := range ir.Map(ir.Range(0, depth), func(d int) row { return load(first, d, wanted) }) {
					body(r)
				}
			})
		}
		s.countUp(next, end, count, func(first code.Num) { body(load(first, 0, wanted.And(first.Lt(lastWanted)))) })
	})
}

// A term is the product of two numbers.
type term [2]code.Num

// sums walks down some columns, and adds up n series, to each of which a row gives a term. Each of the lanes gets the totals.
func (s share) sums(a grid, from, to, wanted code.Num, columns []code.Num, n int, terms func(r row) []term) []code.Num {
	totals := s.ZeroVars(a.dtype(), n)
	add := func(k int, x term) { totals[k].AddProduct(x[0], x[1]) }
	if s.warps == 1 { // within a task a column may have any length, so this is Kahan's sum
		lost := s.ZeroVars(a.dtype(), n)
		add = func(k int, x term) {
			before, added := totals[k].Get(), x[0].MulAdd(x[1], lost[k].Get())
			totals[k].Add(added)
			lost[k].Set(before.Sub(totals[k].Get()).Add(added))
		}
	}
	s.walk(a, from, to, wanted, columns, func(r row) {
		for k, x := range terms(r) {
			add(k, x)
		}
	})
	return s.fold(code.Num.Add, code.GetAll(totals)...)
}

// dot returns the sum of the products of two columns.
func (s share) dot(a grid, from, to, wanted, p, q code.Num) code.Num {
	return s.sums(a, from, to, wanted, []code.Num{p, q}, 1, func(r row) []term { return []term{{r.x[0], r.x[1]}} })[0]
}

// fold combines each of some vectors over the share's lanes, and gives them all the same bits.
func (s share) fold(combine func(x, y code.Num) code.Num, xs ...code.Num) []code.Num {
	totals := ir.Map(xs, s.Var)
	meet := func(apart code.Num) {
		for _, total := range totals {
			x := total.Get()
			total.Set(combine(x, x.Permute(s.Lane().Xor(apart))))
		}
	}
	if count, known := s.count.Static(); known && (count == 1 || s.warps > 1) {
		for apart := 1; apart < count; apart *= 2 {
			meet(s.Int(apart))
		}
	} else {
		apart, count := s.Var(s.short(s.Int(1))), s.short(s.count)
		s.While(func() code.Num { return apart.Get().Lt(count) }, func() {
			meet(apart.Get().As(ir.I64))
			apart.Add(apart.Get())
		})
	}
	return code.GetAll(totals)
}
