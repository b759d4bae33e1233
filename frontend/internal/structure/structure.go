// Package structure finds which entries of a derivative may not be 0. For now it lists them all.
package structure

import (
	"github.com/aotc/aotc/frontend/aot"
)

// Jacobian returns the places of the entries of f's Jacobian, by column and then by row.
func Jacobian(x aot.Array, f func(aot.Array) aot.Array) (row, col aot.Array) {
	return places(x.Graph().Ones(aot.Bool, x.Dim(0), f(x).Dim(0)))
}

// Hessian is Jacobian for the lower triangle of f's Hessian.
func Hessian(x aot.Array, _ func(aot.Array) aot.Array) (row, col aot.Array) {
	return places(x.Graph().Ones(aot.Bool, x.Dim(0), x.Dim(0)).Triu(0))
}

func places(transposed aot.Array) (row, col aot.Array) {
	at := transposed.Reshape(transposed.Dim(0).Mul(transposed.Dim(1))).Nonzero()
	rows := aot.Maximum(at.Graph().Full(aot.I64, transposed.Dim(1)), 1)
	return at.Rem(rows), at.Div(rows)
}
