package gpuspectral

import (
	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/passes/internal/lower/code"
	"github.com/aotc/aotc/passes/internal/lower/library/dense"
)

// Jacobi's method rotates pairs of vectors. A round has pairs that share no vector, and a sweep has each pair once.

const (
	// maxSweeps is far more than the ten or so that a matrix takes, or the thirty or more of a large one whose values are in clusters.
	maxSweeps = 100
	// patience is the number of sweeps for which small values are given their own digits. After that, it is their rounding errors that are being chased.
	patience = 20
)

// A tolerance says what is negligible beside the diagonal of a normalised matrix: a fraction of its neighbours on the diagonal, or less than a floor.
type tolerance struct{ fraction, floor code.Num }

// symmetricTolerance is for Eigh, in a given sweep. The numbers are those of package linalg.
func symmetricTolerance(t ir.DType, sweep code.Num) tolerance {
	epsilon := dense.ByPrecision(sweep.Writer().Float(t, 0), 0x1p-23, 0x1p-52)
	return tolerance{epsilon, sweep.AtMost(patience).Choose(dense.ByPrecision(epsilon, 0x1p-100, 0x1p-900), epsilon)}
}

// gramTolerance is for the products of vectors of some length. They are off by a few roundings, or
// for unlucky vectors by the square root of the length.
func gramTolerance(t ir.DType, sweep, length code.Num) tolerance {
	const roundings = 4
	s, early := symmetricTolerance(t, sweep), sweep.AtMost(patience)
	return tolerance{s.fraction.Mul(orZero(early.Not(), length.As(t).Sqrt()).Plus(roundings)), early.Choose(s.floor, s.floor.Square())}
}

// A rotation has the sine of its angle, and the tangent of half that. A cosine would round to 1 for the
// many small angles, and so make the vectors a little longer each time.
type rotation struct{ sine, half code.Num }

// diagonalising returns the least rotation that makes a symmetric 2×2 matrix diagonal, or none if it is so already.
// It moves some amount from the second element of the diagonal to the first.
func diagonalising(first, second, beside code.Num, within tolerance) (_ rotation, moved, needed code.Num) {
	w, scale := first.Writer(), dense.RangeFactor(beside.Abs())
	margin := func(x code.Num) code.Num { return x.Abs().Mul(scale).Mul(within.fraction) }
	needed = beside.Abs().Gt(within.floor).And(beside.Mul(scale).Square().Gt(margin(first).Mul(margin(second))))
	zeros := first.Like(0).Splat(w.Warp)
	sine, half, tangent := w.Var(zeros), w.Var(zeros), w.Var(zeros)
	w.If(needed.Fold(ir.Or), func() {
		gap := first.Sub(second).Scaled(0.5)
		scale := dense.RangeFactor(gap.Abs().Max(beside.Abs()))
		// The other lanes are kept away from 0/0, for which a GPU's division is slow.
		x, y := needed.Choose(gap.Abs().Mul(scale), gap.Like(1)), orZero(needed, gap.Lt(zeros).Choose(beside.Neg(), beside).Mul(scale))
		adjacent := x.Add(x.MulAdd(x, y.Square()).Sqrt())
		hypotenuse := adjacent.MulAdd(adjacent, y.Square()).Sqrt()
		sine.Set(y.Div(hypotenuse))
		half.Set(y.Div(hypotenuse.Add(adjacent)))
		tangent.Set(y.Div(adjacent))
	})
	return rotation{sine.Get(), half.Get()}, tangent.Get().Mul(beside), needed
}

func (r rotation) turns() code.Num { return r.sine.IsZero().Not() }

// apply takes (x, y) to (cx+sy, cy-sx).
func (r rotation) apply(x, y code.Num) (_, _ code.Num) { return r.addChange(x, y, x, y) }

// addChange adds to two numbers what the rotation adds to x and y.
func (r rotation) addChange(first, second, x, y code.Num) (_, _ code.Num) {
	return r.sine.MulAdd(y.LessProduct(r.half, x), first), second.LessProduct(r.sine, r.half.MulAdd(y, x))
}

// A pairing gives the two vectors of each pair of a round, the lower first.
type pairing func(pair code.Num) (p, q code.Num)

// wrap returns i modulo n, for i below twice n.
func wrap(i, n code.Num) code.Num { return i.Lt(n).Choose(i, i.Sub(n)) }

// roundsFor returns the number in a sweep of roundRobin.
func roundsFor(pairs code.Num) code.Num { return pairs.Times(2).Plus(-1) }

// roundRobin seats all but the last vector in a circle, and pairs them across it. The one that is left over takes the last.
func (t team) roundRobin(pairs, round code.Num) pairing {
	seats := t.short(roundsFor(pairs))
	round = t.short(round)
	return func(pair code.Num) (_, _ code.Num) {
		pair = t.short(pair)
		x, y := wrap(round.Add(pair), seats), pair.IsZero().Choose(seats, wrap(round.Add(seats).Sub(pair), seats))
		return x.Min(y).As(ir.I64), x.Max(y).As(ir.I64)
	}
}

// rotateColumns rotates two columns of m rows. If lessOne, the matrix is kept without the identity,
// so that changes which are less than a rounding of 1 are not lost.
func (s share) rotateColumns(a grid, m, p, q code.Num, r rotation, where code.Num, lessOne bool) {
	s.If(where.Fold(ir.Or), func() {
		s.walk(a, s.Int(0), m, where, []code.Num{p, q}, func(at row) {
			x, y := at.x[0], at.x[1]
			if lessOne {
				x, y = x.Add(at.i.Eq(s.short(p)).As(x.DType())), y.Add(at.i.Eq(s.short(q)).As(x.DType()))
			}
			x, y = r.addChange(at.x[0], at.x[1], x, y)
			at.set(0, x, s.Bool(true))
			at.set(1, y, s.Bool(true))
		})
	})
}

// A symmetric is a matrix of even size that a team is making diagonal. Its grid has the matrix, of which only
// the upper triangle is kept; then the product of the rotations so far; and then a column for those of this round.
type symmetric struct {
	team
	matrix  grid
	pairs   code.Num
	lessOne bool // for the product, as in rotateColumns
}

// symmetricColumns returns the width of that grid.
func symmetricColumns(pairs code.Num) code.Num { return pairs.Times(4).Plus(1) }

func (s symmetric) size() code.Num { return s.pairs.Times(2) }

func (s symmetric) vectors() grid { return s.matrix.from(s.Int(0), s.size()) }

func (s symmetric) spare() grid { return s.matrix.from(s.Int(0), s.size().Times(2)) }

// round rotates each pair from both sides, and sets busy in some thread if any needs it.
func (s symmetric) round(partners pairing, within tolerance, busy code.Var) {
	a, zero := s.matrix, s.Int(0)
	s.all().each(zero, s.pairs, func(pair, inside code.Num) {
		p, q := partners(pair)
		first, second := a.at(p, p, inside), a.at(q, q, inside)
		r, moved, needed := diagonalising(first, second, a.at(p, q, inside), within)
		s.spare().set(pair, zero, r.sine, inside)
		s.spare().set(pair.Add(s.pairs), zero, r.half, inside)
		a.set(p, p, first.Add(moved), needed)
		a.set(q, q, second.Sub(moved), needed)
		a.set(p, q, moved.Like(0), needed)
		busy.Set(busy.Get().Or(needed))
	})
	s.sync()
	s.cells(s.pairs, s.pairs.Shr(s.Int(1)), func(pair, ahead, inside code.Num) {
		other, once := halfway(s.pairs, pair, ahead)
		s.rotateSquare(partners, pair, other, inside.And(once))
	})
	down, across := s.split(s.pairs)
	across.each(zero, s.pairs, func(pair, inside code.Num) {
		p, q := partners(pair)
		r := s.rotationOf(pair, inside)
		down.rotateColumns(s.vectors(), s.size(), p, q, r, r.turns(), s.lessOne)
	})
	s.sync()
}

// rotationOf gives none in a lane that is not inside.
func (s symmetric) rotationOf(pair, inside code.Num) rotation {
	return rotation{s.spare().at(pair, s.Int(0), inside), s.spare().at(pair.Add(s.pairs), s.Int(0), inside)}
}

// halfway lets each of n things meet those that are up to halfway round a circle from it, counting from 0 for the next.
// Two that are exactly opposite would meet twice, so only the lower is wanted.
func halfway(n, own, ahead code.Num) (other, wanted code.Num) {
	other = wrap(own.Add(ahead).Plus(1), n)
	return other, ahead.Plus(1).Times(2).Ne(n).Or(own.Lt(other))
}

// rotateSquare rotates the four elements that are in the rows of one pair and the columns of another.
func (s symmetric) rotateSquare(partners pairing, pair, other, inside code.Num) {
	left, right := s.rotationOf(pair, inside), s.rotationOf(other, inside)
	needed := left.turns().Or(right.turns())
	s.If(needed.Fold(ir.Or), func() {
		p, q := partners(pair)
		u, v := partners(other)
		offsets := ir.Map([][2]code.Num{{p, u}, {p, v}, {q, u}, {q, v}}, func(at [2]code.Num) code.Num {
			i, j := s.short(at[0]), s.short(at[1])
			return s.matrix.offset(i.Min(j).As(ir.I64), i.Max(j).As(ir.I64))
		})
		x := ir.Map(offsets, func(offset code.Num) code.Num { return s.matrix.start.Gather(offset, needed) })
		x[0], x[2] = left.apply(x[0], x[2])
		x[1], x[3] = left.apply(x[1], x[3])
		x[0], x[1] = right.apply(x[0], x[1])
		x[2], x[3] = right.apply(x[2], x[3])
		for i, offset := range offsets {
			s.matrix.start.Scatter(offset, x[i], needed)
		}
	})
}

// orthogonalise is a round of the one-sided method. It makes each pair of n columns orthogonal in their first m rows, and rotates all their rows.
func (t team) orthogonalise(a grid, m, n, all code.Num, partners pairing, within tolerance, busy code.Var) {
	pairs := pairsFor(n)
	down, across := t.split(pairs)
	across.each(t.Int(0), pairs, func(pair, wanted code.Num) {
		p, q := partners(pair)
		wanted = wanted.And(q.Lt(n))
		gram := down.sums(a, t.Int(0), m, wanted, []code.Num{p, q}, 3, func(r row) []term {
			x, y := r.x[0], r.x[1]
			return []term{{x, x}, {y, y}, {x, y}}
		})
		r, _, needed := diagonalising(gram[0], gram[1], gram[2], within)
		down.rotateColumns(a, all, p, q, r, needed, false)
		busy.Set(busy.Get().Or(needed))
	})
	t.sync()
}

func pairsFor(n code.Num) code.Num { return n.Plus(1).Shr(n.Like(1)) }

// converge sweeps until no team of the block has anything to do, and reports whether this one got so far.
// A team that is waiting for others changes nothing, so its result does not depend on theirs.
func (t team) converge(pairs code.Num, round func(sweep code.Num, partners pairing, busy code.Var)) (converged code.Num) {
	idle := t.Bool(false).Splat(t.Warp)
	sweeps, busy := t.Var(t.Int(0)), t.Var(idle.Not())
	t.While(func() code.Num { return t.block().any(busy.Get()).Fold(ir.Or).And(sweeps.Get().Lt(t.Int(maxSweeps))) }, func() {
		sweep := sweeps.Get()
		busy.Set(idle)
		t.For(t.Int(0), roundsFor(pairs), func(number code.Num) { round(sweep, t.roundRobin(pairs, number), busy) })
		sweeps.Add(t.Int(1))
	})
	return t.any(busy.Get()).Not()
}
