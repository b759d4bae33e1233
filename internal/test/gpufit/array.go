package gpufit

import (
	"encoding/binary"
	"math/rand/v2"

	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/ir/export"
	"github.com/aotc/aotc/ir/interp"
)

// An Array is an argument whose elements are worked out only if they are read, so that it costs nothing to be large.
// It takes the type of its parameter. One with no axes is a scalar or, for a parameter that is a size, that size.
type Array struct {
	Shape []int
	// At gives an element by its place in row-major order.
	At func(i int) float64
}

// Scalar returns a number, or a size.
func Scalar(x float64) Array { return Array{At: func(int) float64 { return x }} }

// Size is Scalar for an int.
func Size(n int) Array { return Scalar(float64(n)) }

// Of returns the elements of an array that is in memory.
func Of(a interp.Array) Array {
	return Array{a.Shape, func(i int) float64 { return a.DType.Float(a.Data[i]) }}
}

// Random returns numbers between -1 and 1 that depend on the seed.
func Random(seed uint64, shape ...int) Array {
	return Array{shape, func(i int) float64 {
		const spread = 0x9e3779b97f4a7c15 // so that neighbours' states differ in many bits
		var source rand.PCG
		source.Seed(seed*spread, uint64(i)*spread)
		return float64(source.Uint64()>>11)/(1<<52) - 1
	}}
}

// Indices returns random whole numbers from 0 up to, but not including, a limit.
func Indices(seed uint64, limit int, shape ...int) Array {
	return Random(seed, shape...).Map(func(x float64) float64 { return float64(int((x + 1) / 2 * float64(limit))) })
}

// Definite returns symmetric, positive definite and well conditioned matrices. The last two sizes are equal.
func Definite(seed uint64, shape ...int) Array {
	random, n := Random(seed), shape[len(shape)-1]
	return Array{shape, func(i int) float64 {
		item, row, column := i/(n*n), i/n%n, i%n
		x := random.At((item*n+max(row, column))*n + min(row, column))
		if row == column {
			return 2 + x/2
		}
		return x / float64(n)
	}}
}

// Map applies a function to each element.
func (a Array) Map(f func(float64) float64) Array {
	return Array{a.Shape, func(i int) float64 { return f(a.At(i)) }}
}

// Len returns the number of elements.
func (a Array) Len() int {
	n := 1
	for _, size := range a.Shape {
		n *= size
	}
	return n
}

// Element returns one as a t.
func (a Array) Element(t ir.DType, i int) ir.Scalar {
	return ir.Convert.Eval(ir.F64, t, ir.F64.FromFloat(a.At(i)))
}

// Values works out all the elements of an argument for each of e's leaves.
func Values(e *export.Export, args []Array) []interp.Array {
	values := make([]interp.Array, len(args))
	for i, leaf := range export.Leaves(e.Params...) {
		if leaf.Form == export.Dim {
			values[i].Shape = []int{int(args[i].At(0))}
			continue
		}
		values[i] = interp.Array{DType: leaf.Type.DType, Shape: args[i].Shape, Data: make([]ir.Scalar, args[i].Len())}
		for j := range values[i].Data {
			values[i].Data[j] = args[i].Element(leaf.Type.DType, j)
		}
	}
	return values
}

// Fill writes the bytes, from an offset on, that the array has in memory as ts.
func (a Array) Fill(t ir.DType, offset int, into []byte) {
	var word [8]byte
	for at, size := 0, t.Bytes(); at < len(into); at += size {
		binary.LittleEndian.PutUint64(word[:], uint64(a.Element(t, (offset+at)/size)))
		copy(into[at:], word[:size])
	}
}

// Bytes returns all that Fill would write.
func (a Array) Bytes(t ir.DType) []byte {
	bytes := make([]byte, a.Len()*t.Bytes())
	a.Fill(t, 0, bytes)
	return bytes
}
