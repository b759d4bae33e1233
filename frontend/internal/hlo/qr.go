package hlo

import (
	"github.com/aotc/aotc/frontend/aot"
	"github.com/aotc/aotc/frontend/linalg"
	"github.com/aotc/aotc/ir"
)

// LAPACK's QR gives a packed matrix, from which JAX takes Q with orgqr, and R by clearing all below the diagonal. aotc's kernel
// gives Q and R themselves. So both are built, and those two uses are given the kernel's. The packed one, which is slower, is then most often dead.

// A qr is what the kernel gives for a packed factorisation.
type qr struct{ taus, q, r *ir.Value }

func (s site) geqrf() []value {
	a := s.args[0]
	batch := a.Rank() - 2
	packed := s.mapped(batch, s.args, func(e emitter, a []value) []value { return e.householder(a[0]) })
	if !a.isComplex() && s.atMost(a.Shape[batch+1], a.Shape[batch]) {
		whole := s.mapped(batch, s.args, func(e emitter, a []value) []value {
			return reals(e.library(flatten(a), func(a []aot.Array) []aot.Array {
				q, r := linalg.QR(a[0])
				return []aot.Array{q, r}
			}))
		})
		s.unpacked[packed[0].Value] = qr{packed[1].Value, whole[0].Value, s.Pad(whole[1].Value, batch, zero, a.Shape[batch])}
	}
	return packed
}

func (s site) orgqr() value {
	if known := s.unpacked[s.args[0].Value]; known.taus == s.args[1].Value {
		return plain(known.q)
	}
	return s.mapped(s.args[0].Rank()-2, s.args, func(e emitter, args []value) []value {
		return []value{e.orthogonal(args[0], args[1], args[0].Shape[1])}
	})[0]
}

// onlyUpper returns v or, if it is a corner of a packed factorisation, something that equals it on and above the diagonal.
func (e emitter) onlyUpper(v *ir.Value) *ir.Value {
	if known, ok := e.unpacked[v]; ok {
		return known.r
	}
	if op := v.From(ir.Slice); op != nil && op.Sizes[0].Is(0) {
		if whole := e.onlyUpper(op.Args[0]); whole != op.Args[0] {
			return e.Slice(whole, op.Axes[0], zero, v.Shape[op.Axes[0]])
		}
	}
	return v
}
