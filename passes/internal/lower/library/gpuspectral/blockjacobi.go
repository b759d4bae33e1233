package gpuspectral

import (
	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/passes/internal/lower/code"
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
	work code.Stack
	// turns has a tile for each pair: the product of its rotations in this round, less the identity.
	turns code.Stack
	// These have a number for each pair: 1 if it has had no rotation in this round, and the sweeps up to its last rotation.
	idle, busyFor code.Stack
	// These have one for each item: its largest magnitude, and the greatest of busyFor.
	top, sweeps code.Stack
}

// A pair of bands is as wide as a warp.
const (
	tileSide = 1 << code.WarpBits
	bandRows = tileSide / 2
)

// diagonalise runs the method on the rows of a, and returns what frees its memory.
func (j job) diagonalise(a code.Stack, n code.Num, twoSided bool) (_ blockJacobi, free func()) {
	b, one := blockJacobi{job: j, twoSided: twoSided, n: n, pairs: n.CeilOver(tileSide)}, j.Int(1)
	free = j.scratches(
		wanted{&b.work, b.size(), b.size().Times(2)}, wanted{&b.turns, b.size(), j.Int(tileSide)},
		wanted{&b.idle, one, b.pairs}, wanted{&b.busyFor, one, b.pairs}, wanted{&b.top, one, one}, wanted{&b.sweeps, one, one})
	j.largest(b.top, a, n, n)
	j.copy(b.work, a, b.size(), b.size().Times(2), func(c code.Cell) code.Num {
		x := b.scaling(c.Item).apply(a.At(c.Only(c.Row.Max(c.Column).Lt(n))))
		return c.Row.Add(b.size()).Eq(c.Column).Choose(x.Like(1), x)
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
func (b blockJacobi) rotations() code.Stack { return b.work.From(b.Int(0), b.size()) }

func (b blockJacobi) scaling(item code.Num) scaling { return scalingFor(scalar(b.top, item)) }

// orFailure returns x, or NaN if an item is not finite or has not converged.
func (b blockJacobi) orFailure(item, x code.Num) code.Num {
	return orNaN(b.scaling(item).finite.And(scalar(b.sweeps, item).AtMost(maxSweeps-1)), x)
}

// mostSweeps returns the number up to the last rotation in any item. It is what the host waits for.
func (b blockJacobi) mostSweeps() code.Num {
	one := b.Int(1)
	b.largest(b.sweeps, b.busyFor, one, b.pairs)
	whole := job{b.Writer, b.dtype, one}
	top, free := whole.scratch(one, one)
	defer free()
	b.If(b.items.AtLeast(2), func() { whole.largest(top, b.sweeps, one, b.items) })
	return either(b.items.AtLeast(2), top, b.sweeps).Start.Load(1).As(ir.I64)
}

func (b blockJacobi) round(sweep, number code.Num) {
	r := bandRound{b, sweep, number}
	if b.twoSided {
		r.rotatePairs(func(rows tileRows, pair code.Num) []code.Num { return r.square(rows, pair, pair).load() })
	} else {
		r.rotateByGram()
	}
	r.applyTurns()
}
