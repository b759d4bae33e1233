package gpuspectral

import (
	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/passes/internal/lower/code"
	"github.com/aotc/aotc/passes/internal/tuning"
)

// A blockJacobi is Jacobi's method for a large square matrix, whose rows it takes in bands.
//
// A round pairs the bands. A team rotates each pair's own square of a symmetric matrix, or the Gram matrix of the pair's rows, and
// gathers those rotations into one small matrix. That then multiplies the pair's rows and, for a symmetric matrix, its columns.
// So the rotations are those of the plain method, but the large matrix is read once for hundreds of them.
type blockJacobi struct {
	job
	twoSided bool
	n, pairs code.Num
	// work has the normalised matrix, padded with zeros to whole pairs of bands. To its right is the product of the rotations.
	work stack
	// turns has a tile for each pair: the product of its rotations in this round, less the identity.
	turns stack
	// These have a number for each pair: 1 if it has had a rotation in this round, and the sweeps up to its last rotation.
	turned, busyFor stack
	// These have one for each item: its largest magnitude, and the greatest of busyFor.
	top, sweeps stack
}

// A pair of bands is as wide as a warp.
const (
	tileSide = 1 << laneBits
	bandRows = tileSide / 2
)

// diagonalise runs the method on the rows of a, and returns what frees its memory.
func (j job) diagonalise(a stack, n code.Num, twoSided bool) (_ blockJacobi, free func()) {
	b, one := blockJacobi{job: j, twoSided: twoSided, n: n, pairs: n.CeilOver(tileSide)}, j.Int(1)
	free = j.scratches(
		wanted{&b.work, b.size(), b.size().Times(2)}, wanted{&b.turns, b.size(), j.Int(tileSide)},
		wanted{&b.turned, one, b.pairs}, wanted{&b.busyFor, one, b.pairs}, wanted{&b.top, one, one}, wanted{&b.sweeps, one, one})
	j.largest(b.top, a, n, n)
	j.copy(b.work, a, b.size(), b.size().Times(2), func(c cell) code.Num {
		x := b.scaling(c.item).apply(a.at(c.only(c.i.Max(c.j).Lt(n))))
		return c.i.Add(b.size()).Eq(c.j).Choose(x.Like(1), x)
	})
	sweeps := j.Var(j.Int(0))
	j.While(func() code.Num {
		sweep := sweeps.Get()
		j.For(j.Int(0), roundsFor(b.pairs), func(round code.Num) { b.round(sweep, round) })
		sweeps.Add(one)
		return b.mostSweeps().Eq(sweeps.Get()).And(sweeps.Get().Lt(j.Int(maxSweeps)))
	}, func() {})
	return b, free
}

func (b blockJacobi) size() code.Num { return b.pairs.Times(tileSide) }

// rotations returns their product, which has a row for each vector.
func (b blockJacobi) rotations() stack { return b.work.from(b.Int(0), b.size()) }

func (b blockJacobi) scaling(item code.Num) scaling { return scalingFor(b.top.scalar(item)) }

// orFailure returns x, or NaN if an item is not finite or has not converged.
func (b blockJacobi) orFailure(item, x code.Num) code.Num {
	return orNaN(b.scaling(item).finite.And(b.sweeps.scalar(item).AtMost(maxSweeps-1)), x)
}

// mostSweeps returns the number up to the last rotation in any item. It is what the host waits for.
func (b blockJacobi) mostSweeps() code.Num {
	one := b.Int(1)
	b.largest(b.sweeps, b.busyFor, one, b.pairs)
	whole := job{b.Writer, b.dtype, one}
	top, free := whole.scratch(one, one)
	defer free()
	b.If(b.items.AtLeast(2), func() { whole.largest(top, b.sweeps, one, b.items) })
	return either(b.items.AtLeast(2), top, b.sweeps).first.Start.Load(1).As(ir.I64)
}

func (b blockJacobi) round(sweep, round code.Num) {
	if b.twoSided {
		b.rotatePairs(sweep, round, func() tolerance { return symmetricTolerance(b.dtype, sweep) }, func(c cell, pair code.Num) code.Num {
			return b.work.at(b.inSquare(c, round, pair, pair))
		})
	} else {
		parts := b.FullCard().CeilDiv(b.items.Mul(b.pairs).Times(tuning.JacobiTileWarps)).Min(b.pairs).Min(b.Int(tuning.JacobiGramParts))
		grams, free := b.scratch(b.size().Mul(parts), b.Int(tileSide))
		b.multiplyRows(grams, parts, round)
		b.rotatePairs(sweep, round, func() tolerance { return gramTolerance(b.dtype, sweep, b.n) }, func(c cell, pair code.Num) code.Num {
			sum := b.Float(b.dtype, 0)
			for part := range tuning.JacobiGramParts {
				sum = sum.Add(tileOf(grams, pair.Mul(parts).Plus(part)).at(c.only(parts.AtLeast(part + 1))))
			}
			return sum
		})
		free()
	}
	b.applyTurns(round)
}

// tileOf returns one of some tiles that lie one below another.
func tileOf(tiles stack, number code.Num) stack { return tiles.below(number.Times(tileSide)) }

// row returns the place in the whole of a pair's row i.
func (b blockJacobi) row(round, pair, i code.Num) code.Num {
	p, q := warpTeam(b.Writer).roundRobin(b.pairs, round)(pair)
	return i.AtLeast(bandRows).Choose(q.Plus(-1), p).Times(bandRows).Add(i)
}

// inSquare returns the place in the whole of a cell that is in the rows of one pair and the columns of another.
func (b blockJacobi) inSquare(c cell, round, pair, other code.Num) cell {
	return c.on(b.row(round, pair, c.i), b.row(round, other, c.j))
}

// rotatePairs sweeps once through each pair's symmetric matrix, which is read by element. The first round
// takes every two rows, and the others only those in different bands.
func (b blockJacobi) rotatePairs(sweep, round code.Num, within func() tolerance, element func(c cell, pair code.Num) code.Num) {
	launchTeams(b.Writer, b.items.Mul(b.pairs), tuning.TeamWarps, func(task code.Num, t team) {
		at, band, first := code.Digits(task, b.items, b.pairs), t.Int(bandRows), round.IsZero()
		item, pair := at[0], at[1]
		s := symmetric{t, t.sheet(b.dtype, tileSide*(2*tileSide+1), symmetricColumns(band)), band, true}
		rows := tileRows{t, item}
		for k, x := range rows.read(func(c cell) code.Num { return element(c, pair) }) {
			c := rows.cell(k)
			s.matrix.set(c.i, c.j, x, c.inside)
			s.vectors().set(c.i, c.j, x.Like(0), c.inside)
		}
		t.sync()
		busy, within := t.Var(t.Bool(false).Splat(t.Warp)), within()
		t.For(t.Int(0), first.Choose(roundsFor(band), band), func(step code.Num) {
			s.round(func(k code.Num) (_, _ code.Num) {
				p, q := t.roundRobin(band, step)(k)
				return first.Choose(p, k), first.Choose(q, wrap(k.Add(step), band).Plus(bandRows))
			}, within, busy)
		})
		turned, mark := t.any(busy.Get()), cell{item, t.Int(0), pair, t.thread().IsZero()}
		b.turned.set(mark, turned.As(b.dtype))
		b.busyFor.set(mark.only(turned.Or(first.And(sweep.IsZero()))), orZero(turned, sweep.Plus(1)).As(b.dtype))
		rows.write(rows.read(reader(s.vectors().at).at), tileOf(b.turns, pair).set)
		if b.twoSided {
			whole := rows.read(func(c cell) code.Num { return s.matrix.at(c.i.Min(c.j), c.i.Max(c.j), c.inside) })
			rows.write(whole, func(c cell, x code.Num) { b.work.set(b.inSquare(c, round, pair, pair), x) })
		}
		t.sync()
	})
}

// multiplyRows writes some parts of each pair's Gram matrix, which add up to it.
func (b blockJacobi) multiplyRows(grams stack, parts, round code.Num) {
	span := b.pairs.CeilDiv(parts)
	launchTeams(b.Writer, b.items.Mul(b.pairs).Mul(parts), tuning.JacobiTileWarps, func(task code.Num, t team) {
		at := code.Digits(task, b.items, b.pairs, parts)
		pair, part, rows := at[1], at[2], tileRows{t, at[0]}
		x, sums := rows.takeTile(b.dtype), ir.Map(rows.zeros(b.dtype), t.Var)
		t.For(part.Mul(span), part.Plus(1).Mul(span).Min(b.pairs), func(tile code.Num) {
			rows.write(rows.read(func(c cell) code.Num { return b.work.at(b.inStrip(c, round, pair, tile)) }), x.setTransposed)
			t.sync()
			for k, sum := range rows.product(x, x) {
				sums[k].Add(sum)
			}
			t.sync()
		})
		rows.write(ir.Map(sums, code.Var.Get), tileOf(grams, pair.Mul(parts).Add(part)).set)
	})
}

// inStrip returns the place in the whole of a cell of one of the tiles that a pair's rows are cut into.
func (b blockJacobi) inStrip(c cell, round, pair, tile code.Num) cell {
	return c.on(b.row(round, pair, c.i), tile.Times(tileSide).Add(c.j))
}

// applyTurns gives a block to each tile that the round may change. A symmetric matrix has one for each two pairs.
func (b blockJacobi) applyTurns(round code.Num) {
	// Tiles below squares stand for the pairs that are further round a circle, and the rest are strips, up to the last.
	squares, tiles := b.Int(0), b.pairs.Times(2)
	if b.twoSided {
		squares = b.pairs.Shr(b.Int(1))
		tiles = squares.Add(b.pairs)
	}
	launchTeams(b.Writer, b.items.Mul(b.pairs).Mul(tiles), tuning.JacobiTileWarps, func(task code.Num, t team) {
		at := code.Digits(task, b.items, b.pairs, tiles)
		item, pair, tile, rows := at[0], at[1], at[2], tileRows{t, at[0]}
		turn, x := rows.takeTile(b.dtype), rows.takeTile(b.dtype)
		turned := func(pair code.Num) code.Num { return b.turned.from(t.Int(0), pair).scalar(item).As(ir.Bool) }
		// rotated is given the rows that x holds, once the other warps have written theirs.
		rotated := func(pair code.Num, before func() []code.Num) []code.Num {
			rows.write(rows.read(tileOf(b.turns, pair).at), turn.put)
			t.sync()
			after := before()
			for k, change := range rows.product(turn, x) {
				after[k] = after[k].Add(change)
			}
			t.sync()
			return after
		}
		held := func() []code.Num { return rows.read(reader(x.at).at) }
		other, once := halfway(b.pairs, pair, tile.Min(squares))
		isSquare := t.Bool(b.twoSided).And(tile.Lt(squares))
		place := func(c cell) cell {
			strip := b.inStrip(c, round, pair, tile.Add(b.pairs.Times(2)).Sub(tiles))
			return strip.on(strip.i, isSquare.Choose(b.row(round, other, c.j), strip.j))
		}
		t.If(isSquare.Choose(once.And(turned(pair).Or(turned(wrap(other, b.pairs)))), turned(pair)), func() {
			rows.write(rows.read(func(c cell) code.Num { return b.work.at(place(c)) }), x.put)
			results := ir.Map(rotated(pair, held), t.Var)
			t.If(isSquare, func() {
				rows.write(ir.Map(results, code.Var.Get), x.setTransposed)
				mirrored := rotated(other, held)
				rows.write(mirrored, func(c cell, y code.Num) { b.work.set(b.inSquare(c, round, other, pair), y) })
				rows.write(mirrored, x.setTransposed)
				t.sync()
				for k, y := range held() {
					results[k].Set(y)
				}
				t.sync()
			})
			rows.write(ir.Map(results, code.Var.Get), func(c cell, y code.Num) { b.work.set(place(c), y) })
		})
	})
}
