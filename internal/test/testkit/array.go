package testkit

import (
	"fmt"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"

	"github.com/aotc/aotc/internal/run/runner"
	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/ir/export"
	"github.com/aotc/aotc/ir/interp"
)

// Value is an argument or a result.
type Value = interp.Array

// Variants returns how many of codegen.Variants this machine can run.
func Variants() int { return len(runner.Variants()) }

// Arrays converts an argument for each of e's leaves. That of a Dim is an int.
func Arrays(e *export.Export, args []any) []interp.Array {
	arrays := make([]interp.Array, len(args))
	for i, leaf := range export.Leaves(e.Params...) {
		if n, ok := args[i].(int); ok && leaf.Form == export.Dim {
			arrays[i].Shape = []int{n}
		} else {
			arrays[i] = Array(leaf.Type.DType, args[i])
		}
	}
	return arrays
}

// Args returns arrays as the arguments of a call, or as its expected results.
func Args(arrays []interp.Array) []any {
	return ir.Map(arrays, func(a interp.Array) any { return a })
}

// Array converts an interp.Array, a Go number or bool, or nested slices of them, to type t.
func Array(t ir.DType, v any) interp.Array {
	if a, ok := v.(interp.Array); ok {
		return interp.Array{DType: t, Shape: a.Shape, Data: ir.Map(a.Data, func(x ir.Scalar) ir.Scalar { return ir.Convert.Eval(a.DType, t, x) })}
	}
	a := interp.Array{DType: t}
	var add func(v reflect.Value, axis int)
	add = func(v reflect.Value, axis int) {
		switch {
		case v.Kind() == reflect.Interface:
			add(v.Elem(), axis)
		case v.Kind() == reflect.Slice:
			if axis == len(a.Shape) {
				a.Shape = append(a.Shape, v.Len())
			}
			for _, element := range v.Seq2() {
				add(element, axis+1)
			}
		case v.CanFloat():
			a.Data = append(a.Data, t.FromFloat(v.Float()))
		case v.CanInt():
			a.Data = append(a.Data, t.FromInt(v.Int()))
		case v.CanUint():
			a.Data = append(a.Data, ir.Convert.Eval(ir.U64, t, ir.Scalar(v.Uint())))
		default:
			a.Data = append(a.Data, ir.FromBool(v.Bool()))
		}
	}
	add(reflect.ValueOf(v), 0)
	return a
}

// Random returns f64 values between -1 and 1 that depend on the seed.
func Random(seed uint64, shape ...int) interp.Array {
	rng, n := rand.New(rand.NewPCG(seed, 1)), 1
	for _, d := range shape {
		n *= d
	}
	a := interp.Array{DType: ir.F64, Shape: shape, Data: make([]ir.Scalar, n)}
	for i := range a.Data {
		a.Data[i] = ir.F64.FromFloat(2*rng.Float64() - 1)
	}
	return a
}

// Floats returns a's elements.
func Floats(a interp.Array) []float64 { return ir.Map(a.Data, a.DType.Float) }

// Rounding is the tolerance for two ways of computing one thing.
func Rounding(t ir.DType) float64 {
	if t == ir.F32 {
		return 2e-5
	}
	return 1e-11
}

// Compare reports where two arrays differ by more than the tolerance times the largest
// finite element of want. All else must be equal, and a NaN matches a NaN.
func Compare(got, want interp.Array, tolerance float64) error {
	scale := 0.0
	for _, x := range Floats(want) {
		if math.Abs(x) < math.Inf(1) {
			scale = max(scale, math.Abs(x))
		}
	}
	return CompareWithin(got, want, tolerance*scale)
}

// CompareWithin is Compare with an absolute tolerance.
func CompareWithin(got, want interp.Array, tolerance float64) error {
	if !slices.Equal(got.Shape, want.Shape) || got.DType != want.DType {
		return fmt.Errorf("got %s%v, want %s%v", got.DType, got.Shape, want.DType, want.Shape)
	}
	t := got.DType
	for i, bits := range got.Data {
		x, y := t.Float(bits), t.Float(want.Data[i])
		if bits != want.Data[i] && !(t.IsFloat() && (math.Abs(x-y) <= tolerance || math.IsNaN(x) && math.IsNaN(y))) {
			return fmt.Errorf("element %d of %v is %s, want %s", i, got.Shape, t.Format(bits), t.Format(want.Data[i]))
		}
	}
	return nil
}
