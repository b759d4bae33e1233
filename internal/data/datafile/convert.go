package datafile

import (
	"fmt"
	"math"
	"math/big"
	"slices"

	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/ir/export"
	"github.com/aotc/aotc/ir/interp"
)

// fit gives a the element type of a leaf.
func fit(a interp.Array, leaf export.Tree) (interp.Array, error) {
	want := stored(leaf)
	if len(a.Shape) != want.Rank() {
		return a, fmt.Errorf("it has shape %v, but %s is %s\n\treshape it before saving it", a.Shape, leaf.Name, want)
	}
	if a.DType != want.DType {
		out := interp.Array{DType: want.DType, Shape: a.Shape, Data: make([]ir.Scalar, len(a.Data))}
		for i, x := range a.Data {
			var ok bool
			if out.Data[i], ok = convert(x, a.DType, want.DType); !ok {
				return a, fmt.Errorf("%s%s is %s, which is not a value of type %s\n\tconvert it with astype before saving it, or change the parameter's type",
					leaf.Name, index(i, a.Shape), a.DType.Format(x), want.DType)
			}
		}
		a = out
	}
	if leaf.Form == export.Dim {
		return size(a)
	}
	return a, nil
}

func index(offset int, shape []int) (text string) {
	for _, n := range slices.Backward(shape) {
		text, offset = fmt.Sprintf("[%d]%s", offset%n, text), offset/n
	}
	return text
}

// convert rounds a float to a float if it stays finite. Any other value must be kept exactly.
func convert(x ir.Scalar, from, to ir.DType) (_ ir.Scalar, ok bool) {
	f := from.Float(x)
	y := to.FromFloat(f)
	switch {
	case from.IsFloat() && to.IsFloat():
		return y, math.IsInf(to.Float(y), 0) == math.IsInf(f, 0)
	case math.Abs(f) < 1<<53 || math.IsNaN(f): // f is exact, or equals nothing
		return y, to.Float(y) == f
	case from.IsInt() && to.IsInt():
		y = to.FromInt(from.Int(x))
	}
	return y, exactly(x, from).Cmp(exactly(y, to)) == 0
}

func exactly(x ir.Scalar, t ir.DType) *big.Float {
	switch {
	case t.IsFloat():
		return big.NewFloat(t.Float(x))
	case t.IsSigned():
		return new(big.Float).SetInt64(t.Int(x))
	}
	return new(big.Float).SetUint64(uint64(x))
}
