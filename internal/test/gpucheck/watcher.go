package gpucheck

import (
	"errors"
	"sync/atomic"
	"time"

	"github.com/aotc/aotc/runtime/cuda/driver"
)

// A watcher is a driver that can make launches one by one, and tell of each. It stays open for as long as its process runs.
type watcher struct {
	driver.Driver
	tell     func(note)
	names    map[driver.Kernel]string
	stepwise bool
}

// oneByOne waits for each launch that run makes, at some sizes.
func (w *watcher) oneByOne(sizes []int, run func() error) error {
	w.tell(note{Sizes: sizes})
	w.tell(note{Stage: "making each launch on its own"})
	w.stepwise = true
	defer func() { w.stepwise = false }()
	return run()
}

func (w *watcher) Close() error { return nil }

func (w *watcher) Kernel(m driver.Module, name string) (driver.Kernel, error) {
	k, err := w.Driver.Kernel(m, name)
	w.names[k] = name
	return k, err
}

func (w *watcher) Map(n int) ([]atomic.Uint64, uint64, error) {
	if mapper, ok := w.Driver.(driver.Mapper); ok {
		return mapper.Map(n)
	}
	return nil, 0, errors.ErrUnsupported
}

func (w *watcher) Unmap(words []atomic.Uint64) error { return w.Driver.(driver.Mapper).Unmap(words) }

func (w *watcher) NewStream() (driver.Stream, error) {
	s, err := w.Driver.NewStream()
	return watchedStream{s, w}, err
}

type watchedStream struct {
	driver.Stream
	watcher *watcher
}

func (s watchedStream) Launch(k driver.Kernel, blocks, threads int, params []uint64) error {
	w := s.watcher
	if !w.stepwise {
		return s.Stream.Launch(k, blocks, threads, params)
	}
	w.tell(note{Launch: &launch{Kernel: w.names[k], Blocks: blocks, Threads: threads, Params: params}})
	start := time.Now()
	if err := s.Stream.Launch(k, blocks, threads, params); err != nil {
		return err
	}
	if err := s.Wait(); err != nil {
		return err
	}
	w.tell(note{Took: max(1, time.Since(start))})
	return nil
}
