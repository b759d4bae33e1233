package mcmc

import (
	"github.com/aotc/aotc/frontend/aot"
	"github.com/aotc/aotc/frontend/internal/common"
	"github.com/aotc/aotc/ir"
)

// A table is a tree whose leaves have a first axis in common. Its rows are read and written here without At's and Set's checks.

// table returns n rows of zeros that are shaped as like is.
func table[T any](n aot.Size, like T) T {
	return aot.MapTree(func(leaf ...aot.Array) aot.Array {
		return leaf[0].Graph().Zeros(leaf[0].DType(), append([]aot.Size{n}, leaf[0].Shape()...)...)
	}, like)
}

// row returns row i of a table, or zeros if it has none.
func row[T any](rows T, i aot.Array) T {
	g := i.Graph()
	return aot.MapTree(func(leaf ...aot.Array) aot.Array {
		v := common.Tracer.Values(g, []aot.Array{leaf[0], i})
		return common.Tracer.Arrays(g, []*ir.Value{common.Tracer.Builder(g).Gather(v[0], v[1])})[0]
	}, rows)
}

// withRow replaces row i of a table, if it has one. For a vector of i, value is a table too.
func withRow[T any](rows T, i aot.Array, value T) T {
	g := i.Graph()
	return aot.MapTree(func(pair ...aot.Array) aot.Array {
		v := common.Tracer.Values(g, []aot.Array{pair[0], pair[1], i})
		return common.Tracer.Arrays(g, []*ir.Value{common.Tracer.Builder(g).Scatter(ir.NoFn, v[0], v[1], v[2])})[0]
	}, rows, value)
}

// rowIf returns i if p holds, and otherwise a row that no table has.
func rowIf(p, i aot.Array) aot.Array { return aot.Where(p, i, -1) }
