package engine

import (
	"context"
	"slices"
	"unsafe"

	"github.com/aotc/aotc/runtime/abi"
)

// Remote is a State as package cuda sees it: a call whose code runs on another device.
type Remote State

// PutHandle puts an array that is on the device.
func (r *Remote) PutHandle(handle unsafe.Pointer, shape []int) {
	s := (*State)(r)
	switch rank := len(s.cursor.array().Shape); {
	case handle == nil:
		s.refuse("is nil")
	case len(shape) != rank:
		s.refuse("has shape %v but must have %d axes", slices.Clone(shape), rank)
	}
	s.put(handle, 0, shape...)
}

// TakeHandle passes over a result that stayed on the device, and returns its number.
func (r *Remote) TakeHandle() int {
	r.cursor.next++
	return r.cursor.next - 1
}

// Run is [State.Run] with execute in place of native code. If the arrays are resident
// on the device, only the scalar results get memory here.
func (r *Remote) Run(ctx context.Context, resident bool, execute func() error) error {
	s := (*State)(r)
	s.running = true
	defer s.end()
	if ctx == nil {
		return s.fault(errNoContext)
	}
	if err := r.prepare(resident); err != nil {
		return s.fault(err)
	}
	if err := ctx.Err(); err != nil {
		return err
	}
	if err := execute(); err != nil {
		return err
	}
	s.keepResults()
	s.cursor.start(s.program.Results)
	s.cursor.addresses = s.words
	return nil
}

// prepare checks the arguments, and leaves the address of each result in words.
func (r *Remote) prepare(resident bool) error {
	s, p := (*State)(r), r.program
	if s.err != nil {
		return s.err
	}
	if err := s.layout.update(p, s.dims); err != nil {
		return err
	}
	if !resident {
		if _, err := s.results.next(s); err != nil {
			return s.layout.explain(p, err)
		}
	} else if s.results.spare == nil {
		s.results = results{make([]uint64, len(p.Results)), make([]uint64, len(p.Results))}
	}
	s.words = s.words[:0]
	for i, offset := range s.layout.offsets {
		if resident {
			offset = 8 * int64(i)
		}
		s.words = append(s.words, uint64(addressOf(s.results.spare))+uint64(offset))
	}
	s.log.reset()
	return nil
}

// IsComputed reports whether a result has a Computed size, and so has no memory until its Place.
func (r *Remote) IsComputed(result int) bool { return r.layout.offsets[result] == unplaced }

// Place takes note of an abi.Place, and returns the result's bytes. It finds memory on the host, unless the result is resident.
func (r *Remote) Place(request []uint64, resident bool) (bytes int64, err error) {
	s, result := (*State)(r), int(request[1])
	if bytes, err = s.measure(result, request[2:]); err == nil && !resident {
		_, err = s.place(result, bytes)
	}
	return bytes, err
}

// Sizes returns the value of each of the program's sizes.
func (r *Remote) Sizes() []int64 { return r.layout.sizes }

// Bytes returns the size of an array in this call.
func (r *Remote) Bytes(a Array) int64 {
	n, _ := r.layout.byteSize(a)
	return n
}

// Bits returns an argument that is a scalar.
func (r *Remote) Bits(i int) uint64 { return r.args[i].bits }

// Handle returns an argument that PutHandle put.
func (r *Remote) Handle(i int) unsafe.Pointer { return r.args[i].data }

// Argument returns the elements of an argument that is an array on the host.
func (r *Remote) Argument(i int) []byte {
	return unsafe.Slice((*byte)(r.args[i].data), r.args[i].bytes)
}

// Result returns the host's memory for a result.
func (r *Remote) Result(i int) []byte { return (*State)(r).memory(r.program.Results[i], &r.words[i]) }

// Serve answers a Print or a request about callbacks, whose addresses are on the host, or returns
// the error for a Fail or a TooLarge.
func (r *Remote) Serve(host func(callback int) error, request []uint64) error {
	switch s := (*State)(r); request[0] {
	case abi.Callback:
		return s.callback(host, int(request[1]), request[2:])
	case abi.Print:
		s.printer.print(s.program.Prints[request[1]], request[2:])
		return nil
	case abi.Announce:
		s.announce(int(request[1]), request[2:])
		return nil
	case abi.Record, abi.Recorded, abi.Replay, abi.Forget:
		s.serveLog(request)
		return nil
	default:
		return s.failure(request)
	}
}

// Fault adds the program's name to err, unless that is nil.
func (r *Remote) Fault(err error) error {
	if err == nil {
		return nil
	}
	return (*State)(r).fault(err)
}

// Explain is Fault for an error that the call's sizes may have caused.
func (r *Remote) Explain(err error) error { return r.Fault(r.layout.explain(r.program, err)) }

// OverLimit returns the error for a call that needs too much of the device's memory.
func (r *Remote) OverLimit(need, limit int64) error { return r.Explain(overLimit(need, limit)) }
