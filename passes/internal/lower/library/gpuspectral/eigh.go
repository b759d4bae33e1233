package gpuspectral

import "github.com/aotc/aotc/passes/internal/lower/code"

// Eigh is the kernel for [ir.Eigh].
func Eigh(b code.Batch) {
	n := b.Dim(b.Dims(0)[0])
	run(b, n, func(j job, arrays []code.Stack) {
		a, values, vectors := arrays[0], arrays[1], arrays[2]
		j.smallOr(smallEigh(a, values, vectors, n), func() {
			found, free := j.diagonalise(a, n, true)
			defer free()
			j.fill(values, j.Int(1), n, func(c code.Cell) code.Num {
				return found.orFailure(c.Item, found.work.At(c.On(c.Column, c.Column)).Mul(found.scaling(c.Item).unit))
			})
			j.fill(vectors, n, n, func(c code.Cell) code.Num { return found.orFailure(c.Item, found.rotations().At(c)) })
		})
	})
}

// smallEigh pads a matrix of odd size with zeros, which no rotation touches.
func smallEigh(operand, values, vectors code.Stack, n code.Num) small {
	pairs := pairsFor(n)
	return small{pairs.Times(2), symmetricColumns(pairs), func(g group, a grid) {
		s, zero := symmetric{g.team, a, pairs, false}, g.Int(0)
		g.cells(s.size(), s.size().Times(2), func(i, j, inside code.Num) { a.set(i, j, i.Add(s.size()).Eq(j).As(a.dtype()), inside) })
		g.sync()
		g.read(a, operand, n, n)
		g.sync()
		scaled := g.normalise(a, n, n)
		well := scaled.finite.And(g.converge(pairs, func(sweep code.Num, partners pairing, busy code.Var) {
			s.round(partners, symmetricTolerance(a.dtype(), sweep), busy)
		}))
		g.all().each(zero, n, func(i, inside code.Num) {
			s.spare().set(i, zero, orNaN(well, a.at(i, i, inside).Mul(scaled.unit)), inside)
		})
		g.spoilUnless(well, s.vectors(), n, n)
		g.sync()
		g.write(values.T(), s.spare(), n, g.Int(1), grid.at)
		g.write(vectors.T(), s.vectors(), n, n, grid.at)
	}}
}
