package gpucheck

import (
	"context"
	"errors"

	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/ir/interp"
	"github.com/aotc/aotc/runtime/cuda"
	"github.com/aotc/aotc/runtime/native"
)

type float interface{ float32 | float64 }

// A resident is a call whose arrays stay on the card, as JAX's do. All its elements are Ts.
type resident[T float] struct {
	program *cuda.Program
	module  *cuda.Module
	call    cuda.Call
	args    []operand[T]
	results []operand[T]
}

// An operand is an array, or else a scalar.
type operand[T float] struct {
	array  *cuda.Array[T]
	scalar T
}

func (r *resident[T]) upload(device *cuda.Device, args []interp.Array) (err error) {
	r.args = make([]operand[T], len(args))
	for i, a := range args {
		data := ir.Map(a.Data, func(x ir.Scalar) T { return T(a.DType.Float(x)) })
		if len(a.Shape) == 0 {
			r.args[i].scalar = data[0]
		} else if r.args[i].array, err = cuda.Upload(device, data, a.Shape...); err != nil {
			return err
		}
	}
	return nil
}

// run returns when the results are ready.
func (r *resident[T]) run(ctx context.Context) error {
	state := r.call.Begin(r.program)
	for _, arg := range r.args {
		if arg.array == nil {
			native.PutScalar(state, arg.scalar)
		} else {
			cuda.PutArray(state, arg.array)
		}
	}
	if err := r.call.RunOnDevice(ctx, r.module, state, nil); err != nil {
		return err
	}
	r.results = r.results[:0]
	for _, result := range r.program.Interface.Results {
		if len(result.Shape) == 0 {
			r.results = append(r.results, operand[T]{scalar: native.Scalar[T](state)})
		} else {
			r.results = append(r.results, operand[T]{array: cuda.TakeArray[T](&r.call, state)})
		}
	}
	return nil
}

// download returns the last run's results, as arrays of type t.
func (r *resident[T]) download(t ir.DType) (arrays []interp.Array, err error) {
	for _, result := range r.results {
		data := []T{result.scalar}
		if result.array != nil {
			data = make([]T, result.array.Len())
			err = errors.Join(err, result.array.Read(data))
		}
		arrays = append(arrays, interp.Array{DType: t, Shape: result.array.Shape(), Data: ir.Map(data, func(x T) ir.Scalar { return t.FromFloat(float64(x)) })})
	}
	return arrays, err
}

func (r *resident[T]) Close() error {
	err := r.call.Close()
	for _, arg := range r.args {
		err = errors.Join(err, arg.array.Close())
	}
	return err
}
