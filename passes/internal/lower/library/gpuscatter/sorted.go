package gpuscatter

import (
	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/ir/loop"
	"github.com/aotc/aotc/passes/internal/lower/code"
	"github.com/aotc/aotc/passes/internal/lower/library/gpusort"
	"github.com/aotc/aotc/passes/internal/tuning"
)

// An Order holds the entries, sorted by row. The first Scatter that needs them sorts them, and others by the same rows may use them.
type Order struct {
	Words  *loop.Instr // a pointer to an i64 for each
	Sorted *loop.Instr // a variable of the host's, which is 0 until they are
}

// wordBits are those of an i64 that is not negative.
const wordBits = 63

// A list is some entries in which those of one row are side by side, and in their order. Each is a word, with the
// row in its upper bits and the entry's number in the rest.
type list struct {
	scatter
	words, length, shift code.Num
	value                func(entry, column, where code.Num) code.Num
}

func (s scatter) sorted(order Order) {
	l := list{s, s.Wrap(order.Words), s.entries, s.entries.CeilLog2(), s.update}
	s.If(l.shift.Add(s.rows.Plus(1).CeilLog2()).AtLeast(wordBits+1), func() { s.B.Do(loop.TooLarge, 0) })
	s.If(s.Wrap(s.B.Get(order.Sorted)).IsZero(), func() {
		length := s.Dim(s.itemLength())
		gpusort.Rows{Items: s.entries.Div(length), Length: length, Key: func(at, where code.Num) code.Num {
			entry := s.byItem(at)
			return l.word(s.row(entry, where), entry)
		}}.Sort(l.words)
		s.B.Set(order.Sorted, s.B.Int(1))
	})
	if s.op.Fn == ir.NoFn {
		l.setLast()
	} else {
		l.reduce()
	}
}

func (l list) word(row, entry code.Num) code.Num { return row.Shl(l.shift).Or(entry) }

// at returns the row and the number of the entry at a place. Where a bool is false, the row is out of range.
func (l list) at(place, where code.Num) (row, entry code.Num) {
	word := l.words.Gather(place, where)
	return where.Choose(word.Shr(l.shift), l.rows), word.LowBits(l.shift)
}

// A step is the lanes of a warp, dealt out to as many entries as fit, or to a strip of one entry's columns.
type step struct{ columns, perStep, strips code.Num }

func (l list) step() step {
	columns := l.width.Min(l.Int(l.Warp))
	return step{columns, l.Int(l.Warp).Div(columns), l.width.CeilOver(l.Warp)}
}

// A chunk is the part of a list that one warp goes through, in one strip.
type chunk struct {
	list
	step
	number, first, end code.Num
	// Each lane has an offset from the first entry of a step, and a column, unless it is left over.
	offset, column, used code.Num
}

// eachChunk cuts the list into chunks of some length, which is a multiple of a step's.
func (l list) eachChunk(length code.Num, body func(c chunk)) {
	s, chunks := l.step(), l.length.CeilDiv(length)
	l.Launch(chunks.Mul(s.strips), func(task code.Num) {
		at, lane := code.Digits(task, chunks, s.strips), l.Lane().As(ir.I32)
		offset := lane.Div(s.columns.As(ir.I32)).As(ir.I64)
		column, first := l.Thread(at[1]).Sub(offset.Mul(s.columns)), at[0].Mul(length)
		body(chunk{l, s, at[0], first, first.Add(length).Min(l.length), offset, column, offset.Lt(s.perStep).And(column.Lt(l.width))})
	})
}

// chunkLength returns that of the chunks which just fill the card.
func (l list) chunkLength() code.Num {
	s := l.step()
	steps := l.length.CeilDiv(s.perStep).Mul(s.strips)
	short, filling := l.Int(tuning.ShortChunkSteps), steps.Over(tuning.LeastFullCard)
	least := filling.IsZero().Choose(short, filling.Min(short))
	return steps.Div(l.FullCard()).Min(l.Int(tuning.ChunkSteps)).Max(least).Mul(s.perStep)
}

// A visit is what the lanes find in one step.
type visit struct {
	row, entry code.Num
	valid      code.Num // the lane has an entry, whose row is in range
	last       code.Num // and no later one before a limit has that row
}

// walk goes through the chunk, several steps at a time so that their loads overlap.
func (c chunk) walk(limit code.Num, body func(visits []visit)) {
	stride := c.perStep.Times(tuning.ScatterLoads)
	c.For(c.Int(0), c.end.Sub(c.first).CeilDiv(stride), func(round code.Num) {
		body(inFlight(func(i int) visit {
			place := c.first.Add(round.Mul(stride)).Add(c.perStep.Times(i)).Add(c.offset)
			inside := c.used.And(place.Lt(c.end))
			row, entry := c.at(place, inside)
			next, _ := c.at(place.Plus(1), inside.And(place.Plus(1).Lt(limit)))
			valid := row.Lt(c.rows)
			return visit{row, entry, valid, valid.And(next.Ne(row))}
		}))
	}).Short()
}

// setLast writes the last entry of each row.
func (l list) setLast() {
	l.eachChunk(l.chunkLength(), func(c chunk) {
		c.walk(l.length, func(visits []visit) {
			for i, x := range ir.Map(visits, func(v visit) code.Num { return l.value(v.entry, c.column, v.last) }) {
				l.cell(visits[i].row, c.column, visits[i].last).set(x)
			}
		})
	})
}

// A carry has an entry for each chunk of a list but the first: the total of those in it that go on with a row from the chunk before.
type carry struct{ words, values code.Num }

// reduce combines each row's entries. The chunk in which a row starts puts its part in the array. The other parts are carried
// to a far shorter list, which is then reduced in the same way.
func (l list) reduce() {
	length, dtype, perRound := l.chunkLength(), l.to.DType(), l.step().perStep.Times(tuning.ScatterLoads)
	carryLength := l.Int(tuning.CarryEntries).CeilDiv(perRound).Mul(perRound)
	carried := l.length.CeilDiv(length).Plus(-1)
	room := carried.Add(carried.Over(tuning.CarryEntries - 1))
	l.WithScratch(ir.I64, room, func(words code.Num) {
		l.WithScratch(dtype, room.Mul(l.width), func(values code.Num) {
			from := func(start code.Num) carry { return carry{words.Move(start), values.Move(start.Mul(l.width))} }
			l.eachChunk(length, func(c chunk) { c.reduce(from(l.Int(0))) })
			start, left := l.Var(l.Int(0)), l.Var(carried)
			l.While(func() code.Num { return left.Get().AtLeast(1) }, func() {
				own, next := from(start.Get()), l
				next.words, next.length = own.words, left.Get()
				next.value = func(entry, column, where code.Num) code.Num {
					return own.values.Gather(entry.Mul(l.width).Add(column), where)
				}
				start.Add(next.length)
				to := from(start.Get())
				next.eachChunk(carryLength, func(c chunk) { c.reduce(to) })
				left.Set(next.length.CeilDiv(carryLength).Plus(-1))
			})
		})
	})
}

func (c chunk) reduce(to carry) {
	follows, slot := c.number.AtLeast(1), c.number.Plus(-1)
	begun, _ := c.at(c.first.Plus(-1), follows) // the row that is carried
	opening, _ := c.at(c.first, follows)
	to.words.Scatter(slot, c.word(opening.Eq(begun).Choose(begun, c.rows), slot), follows.And(c.column.IsZero()).And(c.offset.IsZero()))

	// These are from the last entry of the step before, in each lane's column.
	row, total := c.LaneVar(c.rows), c.LaneVar(c.Float(c.to.DType(), 0))
	lastLane := c.Lane().Add(c.perStep.Plus(-1).Sub(c.offset).Mul(c.columns))
	c.walk(c.end, func(visits []visit) {
		cells := ir.Map(visits, func(v visit) cell { return c.cell(v.row, c.column, v.last.And(v.row.Ne(begun))) })
		values := ir.Map(visits, func(v visit) code.Num { return c.value(v.entry, c.column, v.valid) })
		olds := ir.Map(cells, cell.get)
		for i, x := range c.runningTotals(visits, values) {
			v := visits[i]
			x = v.row.Eq(row.Get()).Choose(c.combine(total.Get(), x), x)
			row.Set(v.row.Permute(lastLane))
			total.Set(x.Permute(lastLane))
			cells[i].set(c.combine(olds[i], x))
			to.values.Scatter(slot.Mul(c.width).Add(c.column), x, v.last.And(v.row.Eq(begun)))
		}
	})
}

// runningTotals combines each value with the earlier ones in its step that have the same row and column.
func (c chunk) runningTotals(visits []visit, values []code.Num) []code.Num {
	totals := ir.Map(values, c.Var)
	c.For(c.Int(0), c.perStep.CeilLog2(), func(doublings code.Num) {
		for i, total := range totals {
			total.Set(c.withEarlier(visits[i].row, total.Get(), c.columns.Shl(doublings)))
		}
	}).Short()
	return code.GetAll(totals)
}
