package hlo

import (
	"slices"
	"strings"

	"github.com/aotc/aotc/frontend/aot"
	"github.com/aotc/aotc/frontend/linalg"
	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/jaxfile/mlir"
)

// potrf leaves zeros in the other triangle, which JAX clears anyway.
func (s site) potrf([]ir.Shape) []value {
	factor := s.cholesky(s.args[0], s.flag("uplo") == 'L', s.symmetrised(s.op.Operands[0]) != nil)
	positive := s.Apply(ir.Lt, s.scalar(factor.Value, 0), s.diagonal(factor).Value)
	return []value{factor, s.status(s.Apply(ir.Not, s.Reduce(ir.And, positive, []int{0})))}
}

// cholesky reads one triangle of a or, as the kernel does, takes its symmetric part.
func (e emitter) cholesky(a value, lower, symmetricPart bool) value {
	whole := e.conformParts(a, ir.Shape{a.Shape[0], a.Shape[0]})
	if !symmetricPart {
		whole = e.hermitian(whole, lower)
	}
	factor := plain(e.library1(e.asReal(whole), linalg.Cholesky))
	if a.isComplex() {
		factor = e.asComplex(e.everyNth(factor.Value, 1, two), whole.Shape)
	}
	if !lower {
		return e.adjoint(factor)
	}
	return factor
}

// madeBy returns the op that made v, if it has that name.
func madeBy(v *mlir.Value, name string) *mlir.Op {
	if v != nil && v.Op != nil && v.Op.Name == name {
		return v.Op
	}
	return nil
}

// beforeTranspose returns x if v is x with its last two axes exchanged, and otherwise nil.
func (s site) beforeTranspose(v *mlir.Value) *mlir.Value {
	rank := len(v.Type.Shape)
	if op := madeBy(v, "transpose"); op != nil && slices.Equal(s.at(op).axes("permutation"), append(ir.Range(0, rank-2), rank-1, rank-2)) {
		return op.Operands[0]
	}
	return nil
}

// withTranspose returns x if v is the real x + xᵀ, and otherwise nil.
func (s site) withTranspose(v *mlir.Value) *mlir.Value {
	if sum := madeBy(v, "add"); sum != nil && s.beforeTranspose(sum.Operands[1]) == sum.Operands[0] && !s.env[sum.Operands[0]].isComplex() {
		return sum.Operands[0]
	}
	return nil
}

// beforeHalving returns x if v is x/2, and otherwise nil.
func (s site) beforeHalving(v *mlir.Value) *mlir.Value {
	if op := madeBy(v, "divide"); op != nil && is(s.env[op.Operands[1]].Value, 2) {
		return op.Operands[0]
	}
	return nil
}

// symmetrised returns x if v is its symmetric part, which JAX takes before it factorises, and otherwise nil.
func (s site) symmetrised(v *mlir.Value) *mlir.Value { return s.withTranspose(s.beforeHalving(v)) }

// solved returns the operands of the triangular solve that made v, if that read its matrix as t says.
func (s site) solved(v *mlir.Value, t triangle) (a, b *mlir.Value) {
	if op := madeBy(v, "custom_call"); op != nil && strings.HasSuffix(op.Attribute("call_target_name").Text, "trsm_ffi") && s.at(op).triangle() == t {
		return op.Operands[0], op.Operands[1]
	}
	return nil, nil
}

// choleskyGradient returns the op's result if it is the last of JAX's rule for the cotangent of a factorised matrix, and otherwise nil. That
// rule is a product and two solves, which take six times the work of aotc's kernel. With the factor L, and its cotangent C, it is
//
//	S = L⁻ᵀ Φ(Lᵀ C) L⁻¹;  S/2 + (S/2)ᵀ
//
// where Φ keeps the lower triangle, and halves the diagonal.
func (s site) choleskyGradient() *ir.Value {
	l, left := s.solved(s.beforeHalving(s.withTranspose(s.op.Results[0])), triangle{lower: true, turn: 'N'})
	same, phi := s.solved(left, triangle{left: true, lower: true, turn: 'T'})
	if phi == nil || same != l || trilOf(s.env[l].Value) == nil || trilOf(s.env[phi].Value) == nil || madeBy(phi, "select") == nil {
		return nil
	}
	quotient := madeBy(phi.Op.Operands[1], "divide")
	if quotient == nil || !doublesDiagonal(s.env[quotient.Operands[1]].Value) {
		return nil
	}
	product := madeBy(s.beforeTranspose(quotient.Operands[0]), "dot_general")
	if product == nil || product.Operands[1] != l || !s.at(product).sumsOverRows() {
		return nil
	}
	return s.mapped(len(l.Type.Shape)-2, s.alike([]value{s.env[l], s.env[product.Operands[0]]}), func(e emitter, args []value) []value {
		return reals(e.library(flatten(args), func(args []aot.Array) []aot.Array { return []aot.Array{factors.CholeskyCotangent(args[0], args[1])} }))
	})[0].Value
}

// doublesDiagonal reports whether v is 1 plus the identity.
func doublesDiagonal(v *ir.Value) bool {
	for op := v.From(ir.Broadcast); op != nil && len(op.Axes) == 2 && op.Axes[0] == v.Rank()-2; op = v.From(ir.Broadcast) {
		v = op.Args[0]
	}
	sum := applied(v, ir.Add)
	if sum == nil || !is(sum.Args[0], 1) {
		return false
	}
	eye := applied(sum.Args[1], ir.Convert)
	return eye != nil && diagonalOf(eye.Args[0]) == mainDiagonal
}

// sumsOverRows reports whether a dot_general is xᵀ y, for each matrix of a batch.
func (s site) sumsOverRows() bool {
	rows := len(s.op.Results[0].Type.Shape) - 2
	return !slices.ContainsFunc([]string{"lhs", "rhs"}, func(side string) bool {
		return !slices.Equal(s.axes(side+"_batching_dimensions"), ir.Range(0, rows)) || !slices.Equal(s.axes(side+"_contracting_dimensions"), []int{rows})
	})
}
