package runner

import (
	"github.com/aotc/aotc/internal/run/runner/wire"
	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/ir/export"
	"github.com/aotc/aotc/ir/interp"
)

func toWire(arrays []interp.Array) []wire.Array {
	return ir.Map(arrays, func(a interp.Array) wire.Array {
		return wire.Array{Shape: a.Shape, Data: ir.Map(a.Data, func(x ir.Scalar) uint64 { return uint64(x) })}
	})
}

// fromWire gives arrays the element types of the trees' leaves.
func fromWire(arrays []wire.Array, trees ...export.Tree) []interp.Array {
	typed := make([]interp.Array, len(arrays))
	for i, leaf := range export.Leaves(trees...)[:len(arrays)] {
		data := ir.Map(arrays[i].Data, func(x uint64) ir.Scalar { return ir.Scalar(x) })
		typed[i] = interp.Array{DType: leaf.Type.DType, Shape: append([]int{}, arrays[i].Shape...), Data: data}
	}
	return typed
}

func wireHost(e *export.Export, host Host) func(int, []wire.Array, []wire.Array) error {
	return func(number int, in, out []wire.Array) error {
		filled := fromWire(out, e.Callbacks[number].Out)
		err := host(number, fromWire(in, e.Callbacks[number].In), filled)
		copy(out, toWire(filled))
		return err
	}
}
