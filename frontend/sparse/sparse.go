// Package sparse gives Jacobians and Hessians that are mostly zeros, in time and memory that follow the number of other entries.
//
// Which entries may not be 0 follows from the program's structure, and never from the values at one point. Columns that share no
// row are then differentiated together, so a banded matrix of any size takes only as many derivatives as the band is wide.
package sparse

import "github.com/aotc/aotc/frontend/aot"

// Matrix lists the entries that may not be 0, by column and then by row, at I64 places. Their number is computed by the call.
type Matrix struct{ Row, Col, Value aot.Array }

// Jacobian returns the derivative of each element of the vector f(x), a row, by each element of the vector x, a column.
func Jacobian(x aot.Array, f func(aot.Array) aot.Array) Matrix { return jacobianOf(x, f).matrix() }

// Hessian returns the lower triangle of the second derivatives of the scalar f(x) by the vector x.
func Hessian(x aot.Array, f func(aot.Array) aot.Array) Matrix { return hessianOf(x, f).matrix() }

// A Pattern has the places of a derivative's entries, and a plan for evaluating them. It saves finding those again at each x.
// One export may return it and another take it, and it may be stored.
type Pattern struct {
	Row aot.Array `aot:"i64[.entries]"`
	Col aot.Array `aot:"i64[.entries]"`
	// Plan is for this package to read. It starts with the number of its format, and later versions of aotc will go on reading each.
	Plan aot.Array `aot:"i64[.plan]"`
}

// JacobianPattern returns the pattern of [Jacobian]. The values in x do not matter.
func JacobianPattern(x aot.Array, f func(aot.Array) aot.Array) Pattern {
	return jacobianOf(x, f).pattern()
}

// HessianPattern returns the pattern of [Hessian]. The values in x do not matter.
func HessianPattern(x aot.Array, f func(aot.Array) aot.Array) Pattern {
	return hessianOf(x, f).pattern()
}

// Jacobian is the function [Jacobian], with p's Row and Col. Its Value has their size, so it can leave a loop or a Vmap.
//
// The call fails unless p is as [JacobianPattern] gave it, for an x and f(x) of these sizes. That f
// still has the same structure, and the same values in any arrays of indices, is not checked.
func (p Pattern) Jacobian(x aot.Array, f func(aot.Array) aot.Array) Matrix {
	return jacobianOf(x, f).matrixWith(p)
}

// Hessian is to the function [Hessian] and to [HessianPattern] as [Pattern.Jacobian] is to theirs.
func (p Pattern) Hessian(x aot.Array, f func(aot.Array) aot.Array) Matrix {
	return hessianOf(x, f).matrixWith(p)
}

func (d derivative) matrix() Matrix {
	row, col := d.entries()
	return Matrix{row, col, d.values(row, col, d.plan(row, col))}
}

func (d derivative) pattern() Pattern {
	row, col := d.entries()
	return d.pack(row, col, d.plan(row, col))
}

func (d derivative) matrixWith(p Pattern) Matrix {
	return Matrix{p.Row, p.Col, d.values(p.Row, p.Col, d.unpack(p))}
}
