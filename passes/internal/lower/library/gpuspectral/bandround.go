package gpuspectral

import (
	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/passes/internal/lower/code"
	"github.com/aotc/aotc/passes/internal/tuning"
)

// A bandRound is one round of a [blockJacobi].
type bandRound struct {
	blockJacobi
	sweep, number code.Num
}

// tileOf returns a warp's rows of one of some tiles that lie one below another.
func tileOf(rows tileRows, tiles code.Stack, number code.Num) strided {
	return rows.in(tiles.Below(number.Times(tileSide)), rows.top())
}

// index returns the place in the whole of a pair's row i.
func (r bandRound) index(t team, pair, i code.Num) code.Num {
	p, q := t.roundRobin(r.pairs, r.number)(pair)
	return i.AtLeast(bandRows).Choose(q.Plus(-1), p).Times(bandRows).Add(i)
}

// strip returns a warp's rows of a pair, in the column that each lane names. They are all in one band.
func (r bandRound) strip(rows tileRows, pair, columns code.Num) strided {
	top := rows.top()
	return rows.in(r.work, top.On(r.index(rows.team, pair, top.Row), columns))
}

// square returns those in the columns of another pair.
func (r bandRound) square(rows tileRows, pair, other code.Num) strided {
	return r.strip(rows, pair, r.index(rows.team, other, r.Lane()))
}

// rotatePairs sweeps once through each pair's symmetric matrix, which is given by load. The first round
// takes every two rows, and the others only those in different bands.
func (r bandRound) rotatePairs(load func(rows tileRows, pair code.Num) []code.Num) {
	launchTeams(r.Writer, r.items.Mul(r.pairs), tuning.TeamWarps, func(task code.Num, t team) {
		at, band, first := code.Digits(task, r.items, r.pairs), t.Int(bandRows), r.number.IsZero()
		rows, pair := tileRows{t, at[0]}, at[1]
		s := symmetric{t, t.grid(r.dtype, tileSide*(2*tileSide+1), symmetricColumns(band)), band, true}
		rows.of(s.matrix).store(load(rows, pair))
		rows.of(s.vectors()).store(rows.zeros(r.dtype))
		t.sync()
		busy, within := t.LaneVar(t.Bool(false)), gramTolerance(r.dtype, r.sweep, r.n)
		if r.twoSided {
			within = symmetricTolerance(r.dtype, r.sweep)
		}
		t.For(t.Int(0), first.Choose(roundsFor(band), band), func(step code.Num) {
			s.round(func(k code.Num) (_, _ code.Num) {
				p, q := t.roundRobin(band, step)(k)
				return first.Choose(p, k), first.Choose(q, k.Add(step).LowBits(t.Int(code.WarpBits-1)).Plus(bandRows))
			}, within, busy)
		})
		turned, mark := t.any(busy.Get()), code.Cell{Item: rows.item, Row: t.Int(0), Column: pair, Inside: t.thread().IsZero()}
		r.idle.Set(mark, turned.Not().As(r.dtype))
		r.busyFor.Set(mark.Only(turned.Or(first.And(r.sweep.IsZero()))), orZero(turned, r.sweep.Plus(1)).As(r.dtype))
		tileOf(rows, r.turns, pair).store(rows.of(s.vectors()).load())
		if r.twoSided {
			r.square(rows, pair, pair).store(ir.Map(ir.Range(0, rows.count()), func(k int) code.Num {
				i := rows.top().Row.Plus(k)
				return s.matrix.at(i.Min(t.Lane()), i.Max(t.Lane()), t.Bool(true))
			}))
		}
		t.sync()
	})
}

// rotateByGram is rotatePairs for the products of each pair's rows. Several blocks each sum a part of those.
func (r bandRound) rotateByGram() {
	parts := r.FullCard().CeilDiv(r.items.Mul(r.pairs).Times(tuning.JacobiTileWarps)).Min(r.pairs).Min(r.Int(tuning.JacobiGramParts))
	span := r.pairs.CeilDiv(parts)
	grams, free := r.scratch(r.size().Mul(parts), r.Int(tileSide))
	defer free()
	launchTeams(r.Writer, r.items.Mul(r.pairs).Mul(parts), tuning.JacobiTileWarps, func(task code.Num, t team) {
		at := code.Digits(task, r.items, r.pairs, parts)
		rows, pair, part := tileRows{t, at[0]}, at[1], at[2]
		x, sums := rows.takeTile(r.dtype), ir.Map(rows.zeros(r.dtype), t.Var)
		t.apart(func() {
			t.For(part.Mul(span), part.Plus(1).Mul(span).Min(r.pairs), func(tile code.Num) {
				rows.ofTranspose(x).store(r.strip(rows, pair, tile.Times(tileSide).Add(t.Lane())).load())
				t.sync()
				code.SetAll(sums, addRows(code.GetAll(sums), rows.product(x, x)))
				t.sync()
			})
			tileOf(rows, grams, pair.Mul(parts).Add(part)).store(code.GetAll(sums))
		})
	})
	r.rotatePairs(func(rows tileRows, pair code.Num) []code.Num {
		sums := rows.zeros(r.dtype)
		for part := range tuning.JacobiGramParts {
			tile := tileOf(rows, grams, pair.Mul(parts).Plus(part))
			tile.inside = parts.AtLeast(part + 1)
			sums = addRows(sums, tile.load())
		}
		return sums
	})
}

// applyTurns gives a block to each tile of each pair's rows. A symmetric matrix has only the squares that it shares
// with the pairs up to halfway round, each of which is also written as its mirror image.
func (r bandRound) applyTurns() {
	squares, strips := r.Int(0), r.pairs.Times(2)
	if r.twoSided {
		squares, strips = r.pairs.Shr(r.Int(1)), r.pairs
	}
	tiles, firstStrip := squares.Add(strips), r.pairs.Times(2).Sub(strips)
	launchTeams(r.Writer, r.items.Mul(r.pairs).Mul(tiles), tuning.JacobiTileWarps, func(task code.Num, t team) {
		at := code.Digits(task, r.items, r.pairs, tiles)
		rows, pair, tile := tileRows{t, at[0]}, at[1], at[2]
		b := turner{r, rows, rows.takeTile(r.dtype), rows.takeTile(r.dtype)}
		t.apart(func() {
			t.IfElse(t.Bool(r.twoSided).And(tile.Lt(squares)), func() {
				other, once := halfway(r.pairs, pair, tile)
				t.If(once.And(b.turned(pair).Or(b.turned(other))), func() { b.turnSquare(pair, other) })
			}, func() {
				t.If(b.turned(pair), func() { b.turnStrip(pair, firstStrip.Add(tile).Sub(squares)) })
			})
		})
	})
}

// A turner is a block that multiplies a tile, x, by the rotations of a pair.
type turner struct {
	bandRound
	rows    tileRows
	turn, x grid
}

func (b turner) turned(pair code.Num) code.Num {
	return scalar(b.idle.From(b.Int(0), pair), b.rows.item).IsZero()
}

// rotated puts a tile in x, and returns it with its rows rotated.
func (b turner) rotated(pair code.Num, inX strided, tile []code.Num) []code.Num {
	b.rows.of(b.turn).store(tileOf(b.rows, b.turns, pair).load())
	inX.store(tile)
	b.rows.sync()
	after := addRows(b.rows.of(b.x).load(), b.rows.product(b.turn, b.x))
	b.rows.sync()
	return after
}

func (b turner) turnStrip(pair, tile code.Num) {
	place := b.strip(b.rows, pair, tile.Times(tileSide).Add(b.Lane()))
	place.store(b.rotated(pair, b.rows.of(b.x), place.load()))
}

func (b turner) turnSquare(pair, other code.Num) {
	place, plain, transposed := b.square(b.rows, pair, other), b.rows.of(b.x), b.rows.ofTranspose(b.x)
	mirrored := b.rotated(other, transposed, b.rotated(pair, plain, place.load()))
	b.square(b.rows, other, pair).store(mirrored)
	transposed.store(mirrored)
	b.rows.sync()
	place.store(plain.load())
	b.rows.sync()
}
