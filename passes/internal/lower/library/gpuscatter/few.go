package gpuscatter

import (
	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/passes/internal/lower/code"
)

// few makes the updates of items that have at most an entry for each lane. A warp takes as many items as fit, and links the
// entries that name one row. It then takes one vector of their updates, in which the first entry of each row follows the links.
func (s scatter) few() {
	length := s.Dim(s.itemLength())
	group := s.Int(s.Warp).Div(length).Mul(length).Min(s.entries)
	groups, vectors := s.entries.CeilDiv(group), group.Mul(s.width).CeilOver(s.Warp)
	s.Launch(groups.Mul(vectors), func(task code.Num) {
		at := code.Digits(task, groups, vectors)
		first := at[0].Mul(group)
		count := s.entries.Sub(first).Min(group)
		entries := s.byItem(first.Add(s.Lane()))
		rows := s.row(entries, s.Lane().Lt(count))
		links, leads := s.link(rows, length)

		own := code.Digits(s.Thread(at[1]), group, s.width)
		lane, column := own[0], own[1]
		row := rows.Permute(lane)
		used := lane.Lt(count).And(row.Lt(s.rows))
		if s.op.Fn == ir.NoFn {
			last := s.cell(row, column, used.And(links.Permute(lane).IsZero()))
			last.set(s.update(entries.Permute(lane), column, last.where))
			return
		}
		c := s.cell(row, column, used.And(leads.Permute(lane)))
		total, next, more := s.Var(c.get()), s.Var(lane), s.Var(c.where)
		s.While(func() code.Num { return more.Get().Fold(ir.Or) }, func() {
			x := s.update(entries.Permute(next.Get()), column, more.Get())
			total.Set(more.Get().Choose(s.combine(total.Get(), x), total.Get()))
			next.Set(links.Permute(next.Get()).As(ir.I64))
			more.Set(more.Get().And(next.Get().AtLeast(1)))
		})
		c.set(total.Get())
	})
}

// link returns the next lane of each item that has the same row, or 0 if there is none, and whether no earlier lane has it.
func (s scatter) link(rows, length code.Num) (links, leads code.Num) {
	lane := s.Lane().As(ir.I32)
	start := lane.Sub(lane.Rem(length.As(ir.I32)))
	next, first := s.LaneVar(lane.Like(0)), s.LaneVar(s.Bool(true))
	s.Down(s.Int(0), length, func(i code.Num) {
		other := start.Add(i.As(ir.I32))
		same := rows.Permute(other.As(ir.I64)).Eq(rows)
		next.Set(same.And(other.Gt(lane)).Choose(other, next.Get()))
		first.Set(first.Get().And(same.And(other.Lt(lane)).Not()))
	}).Short()
	return next.Get(), first.Get()
}
