package gpufit

import (
	"encoding/binary"
	"fmt"

	"github.com/aotc/aotc/internal/run/cudasim"
	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/ptx/sim"
	"github.com/aotc/aotc/runtime/abi"
	"github.com/aotc/aotc/runtime/cuda/driver"
	"github.com/aotc/aotc/runtime/cuda/plan"
)

// mostLaunches ends a loop that a sample's wrong values would keep going.
const mostLaunches = 50_000

// A recorder is the executor's driver, posing as an H100.
type recorder struct {
	*cudasim.Driver
	launches Launches
	queued   [][plan.FixedParams]uint64 // the first parameters of each launch

	dry  bool                          // launches are dropped
	fill func(offset int, into []byte) // is set during an upload, and stands for its copy
}

func newRecorder(mode sim.Mode) *recorder {
	r := &recorder{Driver: cudasim.New()}
	r.Memory, r.Executor().Mode = cardBytes, mode
	r.Executor().Observe = func(c sim.Counts) {
		params := r.queued[len(r.launches)]
		r.launches = append(r.launches, Launch{Counts: c, Tasks: int64(params[plan.Tasks])})
		if mode == sim.Sampled {
			r.forgive(params[plan.Globals], params[plan.Records])
		}
	}
	return r
}

// forgive lets a call go on after a check has failed. A kernel that looks for a bad index leaves a
// word for each block, and the zero of a block that was not run would say that it had found one.
func (r *recorder) forgive(status, records uint64) {
	word := func(address uint64) uint64 {
		var bytes [8]byte
		_ = r.Executor().Read(address, bytes[:]) // the launch has just used the same memory
		return binary.LittleEndian.Uint64(bytes[:])
	}
	if key := word(status); key != plan.Running && word(records+key%plan.MaxWarps*8*plan.RecordWords) == abi.Fail {
		_ = r.Executor().Write(status, binary.LittleEndian.AppendUint64(nil, plan.Running))
	}
}

func (r *recorder) Card() driver.Card {
	card := r.Driver.Card()
	card.Multiprocessors = multiprocessors
	return card
}

func (r *recorder) Alloc(bytes int64) (uint64, error) {
	address, err := r.Driver.Alloc(bytes)
	if err == nil && r.fill != nil {
		r.Executor().Generate(address, r.fill)
	}
	return address, err
}

// lendBlank is a lender whose bytes are never looked at. The executor asks the array for those that a kernel reads.
func (r *recorder) lendBlank(a Array, t ir.DType, upload func([]byte) error) error {
	r.fill = func(offset int, into []byte) { a.Fill(t, offset, into) }
	defer func() { r.fill = nil }()
	return withBlank(a.Len()*t.Bytes(), upload)
}

func (r *recorder) NewStream() (driver.Stream, error) {
	s, err := r.Driver.NewStream()
	return stream{s, r}, err
}

type stream struct {
	driver.Stream
	*recorder
}

func (s stream) Launch(k driver.Kernel, blocks, threads int, params []uint64) error {
	switch {
	case s.dry:
		return nil
	case len(s.queued) == mostLaunches:
		return fmt.Errorf("there are more than %d launches", mostLaunches)
	}
	s.queued = append(s.queued, [plan.FixedParams]uint64(params))
	return s.Stream.Launch(k, blocks, threads, params)
}

func (s stream) Wait() error {
	err := s.Stream.Wait()
	if len(s.launches) > 0 {
		s.launches[len(s.launches)-1].Awaited = true
	}
	return err
}

func (s stream) Write(address uint64, data []byte) error {
	if s.fill != nil {
		return nil
	}
	return s.Stream.Write(address, data)
}

func (s stream) Close() error { return s.Stream.Close() }
