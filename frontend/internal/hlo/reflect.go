package hlo

import "github.com/aotc/aotc/ir"

// This file has Householder's reflections as LAPACK makes them, for real and complex matrices.

// A reflection is the matrix I - tau v vᴴ.
type reflection struct{ v, tau value }

// length returns a vector's norm, without overflow.
func (e emitter) length(x value) *ir.Value {
	sizes := e.magnitude(x)
	top := e.Reduce(ir.Max, sizes, []int{0})
	top = e.Apply(ir.Select, e.Apply(ir.Lt, e.scalar(top, 0), top), top, e.scalar(top, 1))
	return e.Apply(ir.Mul, top, e.Apply(ir.Sqrt, e.Reduce(ir.Add, e.squaredSize(plain(e.Apply(ir.Div, sizes, top))), []int{0})))
}

// clearing returns the reflection whose adjoint clears a column after place j, and the real number that is left at j.
// Its vector is zeros up to j, where it is 1. A column that needs no reflection gets a tau of 0.
func (e emitter) clearing(column value, j *ir.Value) (r reflection, left value) {
	places, none := e.Iota(column.Shape[0]), e.filled(column, 0)
	head, tail := e.row(column, j), e.choose(e.Apply(ir.Lt, j, places), column, none)
	done := e.Reduce(ir.And, e.isZero(tail), []int{0})
	if column.isComplex() {
		done = e.Apply(ir.And, done, e.isZero(plain(head.im)))
	}
	// Its sign is the one that does not cancel with the head.
	length := e.length(e.choose(e.Apply(ir.Le, j, places), column, none))
	left = e.convert(plain(e.Apply(ir.Select, e.Apply(ir.Lt, head.Value, none.Value), length, e.Apply(ir.Neg, length))), column.elementType())
	r.v = e.choose(e.Apply(ir.Eq, j, places), e.filled(column, 1), e.choose(done, none, e.over(tail, e.linear(ir.Sub, head, left))))
	r.tau = e.choose(done, none, e.over(e.linear(ir.Sub, left, head), left))
	return r, e.choose(done, head, left)
}

func (e emitter) inverse(r reflection) reflection { return reflection{r.v, e.conjugate(r.tau)} }

// reflectRows applies a reflection to each row of a matrix, taken as a column.
func (e emitter) reflectRows(rows value, r reflection) value {
	along := e.contract(labelled{rows, []int{0, 1}}, labelled{e.conjugate(r.v), []int{1}}, []int{0})
	return e.linear(ir.Sub, rows, e.outer(e.times(along, r.tau), r.v))
}

// fromLeft returns the product r a, and fromRight a r.
func (e emitter) fromLeft(a value, r reflection) value {
	return e.transposed(e.reflectRows(e.transposed(a), r))
}

func (e emitter) fromRight(a value, r reflection) value {
	return e.reflectRows(a, reflection{e.conjugate(r.v), r.tau})
}

// reflected multiplies a matrix from the left by the product of some reflections, whose parts are stacked.
func (e emitter) reflected(all reflection, c value) value {
	return e.transposed(e.scan(backward(all.tau.Shape[0]), []value{e.transposed(c)}, []value{all.v, all.tau}, func(e emitter, _ *ir.Value, c, r []value) []value {
		return []value{e.reflectRows(c[0], reflection{r[0], r[1]})}
	})[0])
}

// householder is geqrf. It returns the triangle R with the reflections' vectors below it, and their taus.
// It works on the transpose, whose rows are contiguous.
func (e emitter) householder(a value) []value {
	places, columns := e.Iota(a.Shape[0]), e.Iota(a.Shape[1])
	out := e.scan(forward(e.lesser(a.Shape[0], a.Shape[1])), []value{e.transposed(a)}, nil, func(e emitter, j *ir.Value, carries, _ []value) []value {
		at := carries[0]
		column := e.row(at, j)
		r, left := e.clearing(column, j)
		packed := e.choose(e.Apply(ir.Lt, j, places), r.v, e.choose(e.Apply(ir.Eq, j, places), left, column))
		later := e.Broadcast(e.Apply(ir.Lt, j, columns), at.Shape, []int{0})
		return []value{e.setRow(e.choose(later, e.reflectRows(at, e.inverse(r)), at), packed, j), r.tau}
	})
	return []value{e.transposed(out[0]), out[1]}
}

// orthogonal is orgqr: the first columns of the product of a packed factorisation's reflections.
func (e emitter) orthogonal(packed, taus value, columns ir.Size) value {
	vs := e.transposed(packed).each(func(v *ir.Value) *ir.Value { return e.slice(v, 0, zero, taus.Shape[0]) })
	vs = e.choose(e.where(ir.Le, vs.Shape), e.identity(vs.Shape, vs), vs)
	return e.reflected(reflection{vs, taus}, e.identity(ir.Shape{packed.Shape[0], columns}, packed))
}

func (e emitter) identity(shape ir.Shape, like value) value {
	return e.convert(plain(e.where(ir.Eq, shape)), like.elementType())
}

// tridiagonal returns a real matrix t, and the reflections q, for which a Hermitian matrix is q t qᴴ.
func (e emitter) tridiagonal(a value) (t *ir.Value, q reflection) {
	out := e.scan(forward(a.Shape[0]), []value{a}, nil, func(e emitter, j *ir.Value, a, _ []value) []value {
		r, _ := e.clearing(e.row(e.transposed(a[0]), j), e.Apply(ir.Add, j, e.Int(1)))
		return []value{e.fromRight(e.fromLeft(a[0], e.inverse(r)), r), r.v, r.tau}
	})
	return out[0].Value, reflection{out[1], out[2]}
}

// bidiagonal returns a real matrix b, and the reflections q and p, for which a tall matrix is q b pᴴ.
func (e emitter) bidiagonal(a value) (b *ir.Value, q, p reflection) {
	out := e.scan(forward(a.Shape[1]), []value{a}, nil, func(e emitter, j *ir.Value, carries, _ []value) []value {
		q, _ := e.clearing(e.row(e.transposed(carries[0]), j), j)
		a := e.fromLeft(carries[0], e.inverse(q))
		p, _ := e.clearing(e.conjugate(e.row(a, j)), e.Apply(ir.Add, j, e.Int(1)))
		return []value{e.fromRight(a, p), q.v, q.tau, p.v, p.tau}
	})
	return out[0].Value, reflection{out[1], out[2]}, reflection{out[3], out[4]}
}
