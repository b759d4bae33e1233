package gpufit

import (
	"fmt"
	"unsafe"

	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/ir/export"
	"github.com/aotc/aotc/runtime/cuda"
	"github.com/aotc/aotc/runtime/native"
)

// A lender gives upload the bytes of an array whose elements are ts.
type lender func(a Array, t ir.DType, upload func([]byte) error) error

// Place puts the arrays among e's arguments on a device, until that is closed. It returns what passes all the arguments to a call.
func Place(device *cuda.Device, e *export.Export, args []Array) (put func(*native.State), err error) {
	return place(device, e, args, func(a Array, t ir.DType, upload func([]byte) error) error { return upload(a.Bytes(t)) })
}

func place(device *cuda.Device, e *export.Export, args []Array, lend lender) (put func(*native.State), err error) {
	leaves := export.Leaves(e.Params...)
	if len(args) != len(leaves) {
		return nil, fmt.Errorf("%s takes %d arguments, not %d", e.Name, len(leaves), len(args))
	}
	puts := make([]func(*native.State), len(args))
	for i, leaf := range leaves {
		switch a, t := args[i], leaf.Type.DType; {
		case leaf.Form == export.Dim:
			puts[i] = func(s *native.State) { native.PutSize(s, int(a.At(0))) }
		case len(a.Shape) != len(leaf.Type.Shape):
			err = fmt.Errorf("%s has shape %v but must have shape %s", leaf.Name, a.Shape, leaf.Type.Shape)
		case t.Bytes() == 1:
			puts[i], err = placeAs[bool](device, t, a, lend)
		case t.Bytes() == 4:
			puts[i], err = placeAs[uint32](device, t, a, lend)
		default:
			puts[i], err = placeAs[uint64](device, t, a, lend)
		}
		if err != nil {
			return nil, err
		}
	}
	return func(s *native.State) {
		for _, put := range puts {
			put(s)
		}
	}, nil
}

func placeAs[T bool | uint32 | uint64](device *cuda.Device, t ir.DType, a Array, lend lender) (put func(*native.State), err error) {
	elements := func(bytes []byte) []T { return unsafe.Slice((*T)(unsafe.Pointer(unsafe.SliceData(bytes))), a.Len()) }
	if len(a.Shape) == 0 {
		x := elements(a.Bytes(t))[0]
		return func(s *native.State) { native.PutScalar(s, x) }, nil
	}
	err = lend(a, t, func(bytes []byte) error {
		array, err := cuda.Upload(device, elements(bytes), a.Shape...)
		put = func(s *native.State) { cuda.PutArray(s, array) }
		return err
	})
	return put, err
}
