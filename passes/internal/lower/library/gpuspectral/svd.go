package gpuspectral

import (
	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/passes/internal/lower/code"
)

// An svd is a = left diag(values) rightᵀ, for a matrix with m rows and no more columns, n. The values are a row.
//
// Rotations make the columns orthogonal, and their lengths are then the values. Dividing by those would not do
// for the ones that are 0, or only rounding. So the left vectors are the Q of the columns, longest first.
type svd struct {
	a, values, left, right code.Stack
	m, n                   code.Num
}

// SVD is the kernel for [ir.SVD]. It takes the matrix, or its transpose if that is taller.
func SVD(b code.Batch) {
	rows, columns := b.Dims(0)[0], b.Dims(0)[1]
	m, n := b.Dim(rows.Max(columns)), b.Dim(rows.Min(columns))
	run(b, n, func(j job, arrays []code.Stack) {
		tall, u, v := b.Dim(rows).Ge(b.Dim(columns)), arrays[2].T(), arrays[3].T()
		s := svd{either(tall, arrays[0], arrays[0].T()), arrays[1], either(tall, u, v), either(tall, v, u), m, n}
		j.smallOr(s.small(), func() { s.afterQR(j) })
	})
}

// afterQR decomposes only R. That is smaller, and the columns of its transpose are nearer to orthogonal.
func (s svd) afterQR(j job) {
	f, freeFactors := j.takeFactors(s.m, s.n, s.n)
	defer freeFactors()
	var top, r, values, left code.Stack // the last lies by rows, so that it shares the kernels of the QR
	one := j.Int(1)
	defer j.scratches(wanted{&top, one, one}, wanted{&r, s.n, s.n}, wanted{&values, one, s.n}, wanted{&left, s.m, s.n})()
	j.largest(top, s.a, s.m, s.n)
	j.copy(f.work, s.a, s.m, s.n, func(c code.Cell) code.Num {
		scaled := scalingFor(scalar(top, c.Item))
		return orNaN(scaled.finite, scaled.apply(s.a.At(c)))
	})
	f.factorise()
	j.fill(r, s.n, s.n, f.triangle)
	square := svd{r.T(), values, s.right, left, s.n, s.n}
	j.smallOr(square.small(), func() { square.blocked(j) })
	j.fill(s.values, one, s.n, func(c code.Cell) code.Num { return values.At(c).Mul(scalingFor(scalar(top, c.Item)).unit) })
	j.fill(left.Below(s.n), s.m.Sub(s.n), s.n, func(code.Cell) code.Num { return j.Float(j.dtype, 0) })
	f.multiply(left, false)
	j.copy(s.left, left, s.m, s.n, left.At)
}

// rank returns the place of one of a column of n lengths in descending order, with equal ones left as they are.
func (s share) rank(lengths grid, n, own, wanted code.Num) code.Num {
	zero := s.Int(0)
	length := lengths.at(own, zero, wanted)
	return s.sums(lengths, zero, n, wanted, []code.Num{zero}, 1, func(r row) []term {
		before := r.x[0].Gt(length).Or(r.x[0].Eq(length).And(r.i.Lt(s.short(own))))
		return []term{{before.As(lengths.dtype()), length.Like(1)}}
	})[0].As(ir.I64)
}

// small has a row of lengths in its grid, then the matrix, and then the product of the rotations. Once that has been written, the QR takes its place.
func (s svd) small() small {
	m, n := s.m, s.n
	return small{m.Times(2).Plus(2), n, func(g group, room grid) {
		zero, one := g.Int(0), g.Int(1)
		a, lengths := room.below(one), grid{room.start, one, room.own}
		g.read(a, s.a, m, n)
		g.cells(n, n, func(i, j, inside code.Num) { a.below(m).set(i, j, i.Eq(j).As(a.dtype()), inside) })
		g.sync()
		scaled := g.normalise(a, m, n)
		well := scaled.finite.And(g.converge(pairsFor(n), func(sweep code.Num, partners pairing, busy code.Var) {
			g.orthogonalise(a, m, n, m.Add(n), partners, gramTolerance(a.dtype(), sweep, m), busy)
		}))
		down, across := g.split(n)
		across.each(zero, n, func(j, inside code.Num) {
			lengths.set(j, zero, down.length(a, j, m, inside), inside.And(down.place.IsZero()))
		})
		g.spoilUnless(well, a.below(m), n, n)
		g.sync()
		g.write(s.right, a.below(m), n, n, grid.at)
		g.sync()
		g.orthonormalise(a, lengths, m, n)
		g.all().each(zero, n, func(j, inside code.Num) {
			lengths.set(j, zero, orNaN(well, lengths.at(j, zero, inside).Mul(scaled.unit)), inside)
		})
		g.spoilUnless(well, a, m, n)
		g.sync()
		g.write(s.values.T(), lengths, n, one, grid.at)
		g.write(s.left, a, m, n, grid.at)
	}}
}

// orthonormalise replaces each of some orthogonal columns by a unit vector. It needs room for a QR below them.
func (t team) orthonormalise(a, lengths grid, m, n code.Num) {
	zero, always, q := t.Int(0), t.Bool(true), a.below(m)
	down, across := t.split(n)
	// Seen from a, a column of q is one that is far to the right.
	eachColumn := func(body func(own, sorted, wanted code.Num)) {
		across.each(zero, n, func(j, wanted code.Num) { body(j, m.Mul(a.down).Add(down.rank(lengths, n, j, wanted)), wanted) })
		t.sync()
	}
	eachColumn(func(own, sorted, wanted code.Num) {
		down.each(zero, m, func(i, inside code.Num) { a.set(i, sorted, a.at(i, own, inside.And(wanted)), inside.And(wanted)) })
	})
	t.triangularise(q, m, n, n)
	t.formQ(q, m, n)
	eachColumn(func(own, sorted, wanted code.Num) {
		sign := signOf(down.dot(a, zero, m, wanted, own, sorted))
		down.walk(a, zero, m, wanted, []code.Num{own, sorted}, func(r row) { r.set(0, r.x[1].Mul(sign), always) })
	})
}

// signOf gives 1 for 0.
func signOf(x code.Num) code.Num { return x.Lt(x.Like(0)).Choose(x.Like(-1), x.Like(1)) }

// blocked is for a large square matrix.
func (s svd) blocked(j job) {
	n, zero, one := s.n, j.Int(0), j.Int(1)
	found, freeFound := j.diagonalise(s.a.T(), n, false)
	defer freeFound()
	var lengths, order, left code.Stack // the order has indices as floats
	defer j.scratches(wanted{&lengths, one, n}, wanted{&order, one, n}, wanted{&left, n, n})()
	eachColumn := func(body func(lanes share, c code.Cell)) {
		j.Launch(j.items.Mul(n), func(task code.Num) {
			at := code.Digits(task, j.items, n)
			body(warpTeam(j.Writer).ownLanes(), code.Cell{Item: at[0], Row: zero, Column: at[1], Inside: j.Lane().IsZero()})
		})
	}
	eachColumn(func(lanes share, c code.Cell) {
		lengths.Set(c, lanes.length(grid{found.work.Item(c.Item).Row(c.Column), one, zero}, zero, n, j.Bool(true)))
	})
	eachColumn(func(lanes share, c code.Cell) {
		order.Set(c.On(zero, lanes.rank(grid{lengths.Item(c.Item).Start, one, zero}, n, c.Column, j.Bool(true))), c.Column.As(j.dtype))
	})
	j.fill(s.values, one, n, func(c code.Cell) code.Num {
		return found.orFailure(c.Item, lengths.At(c).Mul(found.scaling(c.Item).unit))
	})
	right := found.rotations().T()
	j.copy(s.right, right, n, n, func(c code.Cell) code.Num { return found.orFailure(c.Item, right.At(c)) })

	f, freeFactors := j.takeFactors(n, n, n)
	defer freeFactors()
	columns, ranked := found.work.T(), func(c code.Cell, rank code.Num) code.Num { return order.At(c.On(zero, rank)).As(ir.I64) }
	j.copy(f.work, columns, n, n, func(c code.Cell) code.Num { return columns.At(c.On(c.Row, ranked(c, c.Column))) })
	f.factorise()
	// Q times this has the columns back in their order, and pointing their own way.
	j.fill(left, n, n, func(c code.Cell) code.Num {
		own := ranked(c, c.Row).Eq(c.Column)
		return found.orFailure(c.Item, orZero(own, signOf(f.triangle(c.On(c.Row, c.Row).Only(own)))))
	})
	f.multiply(left, false)
	j.copy(s.left, left, n, n, left.At)
}
