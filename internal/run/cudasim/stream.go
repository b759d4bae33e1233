package cudasim

import (
	"errors"
	"fmt"
	"slices"

	"github.com/aotc/aotc/runtime/cuda/driver"
)

type stream struct {
	driver  *Driver
	queue   []func() error
	running chan error // not nil while a goroutine works through an earlier queue
}

func (s *stream) Launch(handle driver.Kernel, blocks, threads int, params []uint64) error {
	d, params := s.driver, slices.Clone(params)
	s.queue = append(s.queue, func() error {
		k := d.kernels[handle-1]
		if d.modules[k.module] == nil {
			return fmt.Errorf("the module of kernel %s is not loaded", k.name)
		}
		return d.device.Launch(d.modules[k.module], k.name, blocks, threads, params)
	})
	return nil
}

func (s *stream) Discard(address uint64, bytes int64) {
	forget := func() error {
		s.driver.device.Forget(address, int(bytes))
		return nil
	}
	if s.busy() {
		s.queue = append(s.queue, forget)
	} else {
		_ = s.driver.run(forget) // it cannot fail
	}
}

func (s *stream) busy() bool { return len(s.queue) > 0 || s.running != nil }

// run gives the executor to some pieces of work, and stops at the first report.
func (d *Driver) run(work ...func() error) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	for _, do := range work {
		if err := do(); err != nil {
			return err
		}
	}
	return nil
}

func (s *stream) Wait() error {
	queue, running := s.queue, s.running
	s.queue, s.running = nil, nil
	if running != nil {
		if err := <-running; err != nil {
			return err
		}
	}
	return s.driver.run(queue...)
}

// Idle starts the queue on a goroutine, so that a host that polls can interrupt it.
func (s *stream) Idle() (bool, error) {
	if s.running == nil && len(s.queue) > 0 {
		queue, running := s.queue, make(chan error, 1)
		s.queue, s.running = nil, running
		go func() { running <- s.driver.run(queue...) }()
	}
	select {
	case err := <-s.running:
		s.running = nil
		if err != nil {
			s.queue = nil
		}
		return !s.busy(), err
	default:
		return !s.busy(), nil
	}
}

func (s *stream) Write(address uint64, data []byte) error {
	return s.driver.run(func() error { return s.driver.device.Write(address, data) })
}

func (s *stream) Read(address uint64, into []byte) error {
	return s.driver.run(func() error { return s.driver.device.Read(address, into) })
}

func (s *stream) Interrupt(address uint64) error {
	s.driver.device.Interrupt(address, 0)
	return nil
}

func (s *stream) Close() error {
	if s.busy() {
		return errors.New("a stream was closed before its launches had ended")
	}
	return nil
}
