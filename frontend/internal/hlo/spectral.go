package hlo

import (
	"github.com/aotc/aotc/frontend/aot"
	"github.com/aotc/aotc/frontend/linalg"
	"github.com/aotc/aotc/ir"
)

// The kernels take real matrices, so a complex one is first made real by reflections. They give NaNs where LAPACK would fail.

func (s site) syevd([]ir.Shape) []value {
	a := s.hermitian(s.args[0], s.flag("uplo") == 'L')
	symmetric, q := a.Value, reflection{}
	if a.isComplex() {
		// LAPACK does not read the imaginary part of the diagonal.
		a.im = s.Apply(ir.Select, s.where(ir.Eq, a.Shape), s.scalar(a.im, 0), a.im)
		symmetric, q = s.tridiagonal(a)
	}
	found := reals(s.library([]*ir.Value{symmetric}, func(a []aot.Array) []aot.Array {
		values, vectors := linalg.Eigh(a[0])
		return []aot.Array{vectors, values}
	}))
	if a.isComplex() {
		found[0] = s.reflected(q, s.convert(found[0], a.elementType()))
	}
	return append(found, s.success())
}

// gesdd gives its input back first, as LAPACK overwrites that.
func (s site) gesdd(shapes []ir.Shape) []value {
	a := s.args[0]
	u, values, vt := s.svd(a)
	switch s.flag("mode") {
	case 'A':
		u, vt = s.completed(u), s.adjoint(s.completed(s.adjoint(vt)))
	case 'N':
		u, vt = s.repeated([]value{s.filled(a, 0)}, shapes[2])[0], s.repeated([]value{s.filled(a, 0)}, shapes[3])[0]
	case 'S':
	default:
		s.lacks(otherWay, "the mode %q of an SVD", s.flag("mode"))
	}
	return []value{a, values, s.conformParts(u, shapes[2]), s.conformParts(vt, shapes[3]), s.success()}
}

// svd is the thin one.
func (e emitter) svd(a value) (u, values, vt value) {
	switch m, n := a.Shape[0], a.Shape[1]; {
	case !a.isComplex():
		found := reals(e.library([]*ir.Value{a.Value}, func(a []aot.Array) []aot.Array {
			u, values, vt := linalg.SVD(a[0])
			return []aot.Array{u, values, vt}
		}))
		return found[0], found[1], found[2]
	case e.atMost(n, m):
		b, q, p := e.bidiagonal(a)
		u, values, vt = e.svd(plain(b))
		return e.reflected(q, e.convert(u, a.elementType())), values, e.adjoint(e.reflected(p, e.convert(e.transposed(vt), a.elementType())))
	case !e.atMost(m, n):
		e.lacks("export with a constraint that says which of its sizes is the greater", "an SVD of a complex matrix that may be tall or wide")
	}
	v, values, ut := e.svd(e.adjoint(a))
	return e.adjoint(ut), values, e.adjoint(v)
}

// completed adds orthonormal columns to some, until they are a basis.
func (e emitter) completed(u value) value {
	m, k := u.Shape[0], u.Shape[1]
	if e.atMost(m, k) {
		return u
	}
	reflections := e.householder(u)
	return partwise(func(parts ...*ir.Value) *ir.Value {
		return e.Concat(1, parts[0], e.slice(parts[1], 1, k, m.Sub(k)))
	}, u, e.orthogonal(reflections[0], reflections[1], m))
}
