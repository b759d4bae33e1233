// Package npyfile writes NumPy's .npy and .npz files, and gives the interpreter the arrays that package arrayfile reads.
package npyfile

import (
	"math"

	"github.com/aotc/aotc/internal/arrayfile"
	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/ir/interp"
)

// Read returns the values of a as the type t, by the rules of [arrayfile.Read].
func Read(a *arrayfile.Array, t ir.DType) (interp.Array, error) {
	switch t {
	case ir.Bool:
		return read(a, t, ir.FromBool)
	case ir.I32:
		return read(a, t, func(x int32) ir.Scalar { return t.FromInt(int64(x)) })
	case ir.I64:
		return read(a, t, t.FromInt)
	case ir.U32:
		return read(a, t, func(x uint32) ir.Scalar { return ir.Scalar(x) })
	case ir.U64:
		return read(a, t, func(x uint64) ir.Scalar { return ir.Scalar(x) })
	case ir.F32:
		return read(a, t, func(x float32) ir.Scalar { return ir.Scalar(math.Float32bits(x)) })
	default:
		return read(a, t, t.FromFloat)
	}
}

func read[T arrayfile.Element](a *arrayfile.Array, t ir.DType, scalar func(T) ir.Scalar) (interp.Array, error) {
	data, err := arrayfile.Read[T](a)
	return interp.Array{DType: t, Shape: a.Shape, Data: ir.Map(data, scalar)}, err
}
