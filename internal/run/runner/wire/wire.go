// Package wire calls a program with arrays of any type. It imports only the runtime, because
// its text is also built into programs that run an export in a process of their own.
package wire

import (
	"context"
	"encoding/gob"
	"errors"
	"io"
	"time"
	"unsafe"

	"github.com/aotc/aotc/runtime/native"
	"github.com/aotc/aotc/runtime/tensor"
)

// Array holds the bits of each element in a word. A parameter that is a size has only a shape.
type Array struct {
	Shape []int
	Data  []uint64
}

// Caller does what generated code does around a call.
type Caller struct {
	Program *native.Program
	// Host serves callbacks. It fills the elements of out.
	Host func(callback int, in, out []Array) error
	// Allocate, if set, provides the memory of each argument.
	Allocate func(bytes int) unsafe.Pointer
}

// Call puts the arguments, calls run, and takes the results.
func (c Caller) Call(s *native.State, args []Array, run func(serve func(int) error) error) ([]Array, error) {
	prepare(c.Program.Params, args, c.Allocate)(s)
	err := run(func(number int) error {
		callback := c.Program.Callbacks[number]
		in, out := take(s, callback.In), take(s, callback.Out)
		err := c.Host(number, in, out)
		s.Reply()
		prepare(callback.Out, out, nil)(s)
		return err
	})
	if err != nil {
		return nil, err
	}
	return take(s, c.Program.Results), nil
}

// prepare converts some arrays, and returns what puts them. That can be called many times.
func prepare(types []native.Array, arrays []Array, allocate func(int) unsafe.Pointer) func(*native.State) {
	puts := make([]func(*native.State), len(arrays))
	for i, a := range arrays {
		switch types[i].Bytes {
		case 0:
			puts[i] = func(s *native.State) { native.PutSize(s, a.Shape[0]) }
		case 1:
			puts[i] = prepareAs(a, allocate, func(x uint64) bool { return x != 0 })
		case 4:
			puts[i] = prepareAs(a, allocate, func(x uint64) uint32 { return uint32(x) })
		default:
			puts[i] = prepareAs(a, allocate, func(x uint64) uint64 { return x })
		}
	}
	return func(s *native.State) {
		for _, put := range puts {
			put(s)
		}
	}
}

func prepareAs[T tensor.Element](a Array, allocate func(int) unsafe.Pointer, from func(uint64) T) func(*native.State) {
	data := make([]T, len(a.Data))
	if allocate != nil {
		data = unsafe.Slice((*T)(allocate(len(data)*int(unsafe.Sizeof(from(0))))), len(data))
	}
	for i, x := range a.Data {
		data[i] = from(x)
	}
	return func(s *native.State) {
		switch len(a.Shape) {
		case 0:
			native.PutScalar(s, data[0])
		case 1:
			native.PutVector(s, data)
		case 2:
			native.PutMatrix(s, tensor.Matrix[T]{Rows: a.Shape[0], Cols: a.Shape[1], Data: data})
		default:
			native.PutDense(s, tensor.Dense[T]{Shape: a.Shape, Data: data})
		}
	}
}

func take(s *native.State, types []native.Array) []Array {
	arrays := make([]Array, len(types))
	for i, t := range types {
		switch t.Bytes {
		case 1:
			arrays[i] = takeAs(s, len(t.Shape), func(x bool) uint64 { return map[bool]uint64{true: 1}[x] })
		case 4:
			arrays[i] = takeAs(s, len(t.Shape), func(x uint32) uint64 { return uint64(x) })
		default:
			arrays[i] = takeAs(s, len(t.Shape), func(x uint64) uint64 { return x })
		}
	}
	return arrays
}

func takeAs[T tensor.Element](s *native.State, rank int, to func(T) uint64) Array {
	var d tensor.Dense[T]
	switch rank {
	case 0:
		d.Data = []T{native.Scalar[T](s)}
	case 1:
		d.Data = native.Vector[T](s)
		d.Shape = []int{len(d.Data)}
	case 2:
		m := native.Matrix[T](s)
		d.Shape, d.Data = []int{m.Rows, m.Cols}, m.Data
	default:
		d = native.Dense[T](s)
	}
	a := Array{Shape: append([]int{}, d.Shape...), Data: make([]uint64, len(d.Data))}
	for i, x := range d.Data {
		a.Data[i] = to(x)
	}
	return a
}

// A Message starts a call, asks for a callback, answers one, or ends the call.
type Message struct {
	Callback int
	In, Out  []Array
	Err      string
	Done     bool

	// These are for ServeSampled: how long to repeat the call for, and what it saw.
	Repeat  time.Duration
	Samples *Samples
}

// Samples are what Go's profiler saw of some calls.
type Samples struct {
	Profile []byte // in pprof's format
	Entry   uint64 // the address of the code
	Calls   int
	// Elapsed is the time by the clock, and Processor the sum of that of all threads.
	Elapsed, Processor time.Duration
}

// Serve makes one call for the process at the other end of r and w.
func Serve(p *native.Program, r io.Reader, w io.Writer) error {
	decoder, encoder := gob.NewDecoder(r), gob.NewEncoder(w)
	var start Message
	if err := decoder.Decode(&start); err != nil {
		return err
	}
	host := func(callback int, in, out []Array) error {
		var reply Message
		if err := errors.Join(encoder.Encode(Message{Callback: callback, In: in, Out: out}), decoder.Decode(&reply)); err != nil {
			return err
		}
		if copy(out, reply.Out); reply.Err != "" {
			return errors.New(reply.Err)
		}
		return nil
	}
	s := new(native.Call).Begin(p)
	results, err := Caller{Program: p, Host: host}.Call(s, start.In, func(serve func(int) error) error { return s.Run(context.Background(), serve) })
	if err != nil {
		return encoder.Encode(Message{Err: err.Error(), Done: true})
	}
	return encoder.Encode(Message{Out: results, Done: true})
}
