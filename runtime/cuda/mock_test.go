//go:build linux && !android && (amd64 || arm64)

package cuda_test

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"unsafe"

	"github.com/ebitengine/purego"

	"github.com/aotc/aotc/internal/run/cudasim"
	"github.com/aotc/aotc/runtime/cuda/driver"
)

// settings is the struct that testdata/libcuda.c calls mock.
type settings struct {
	cards, sm, multiprocessors, poison, dry, retained, pushed int64
	forward                                                   uintptr
}

// A mock is the Go half of the mock driver.
type mock struct {
	*settings
	*cudasim.Driver
	t *testing.T
	// launched, if set, is called after each launch is queued, and polled after each query that finds one running.
	launched, polled func()

	mu      sync.Mutex
	legacy  driver.Stream
	writes  []func() error // which reach the card only when the legacy stream is waited for
	streams map[uint64]driver.Stream
	texts   map[uint64]string
	params  map[uint64]int
	handles uint64
	allocs  int // ever made
	loads   int
	blocks  int // of the last launch
}

var (
	shared  *settings
	current *mock
)

// TestMain loads the mock by its path. The dynamic linker then gives it to whoever asks for its soname.
func TestMain(m *testing.M) {
	if err := loadMock(); err != nil {
		fmt.Fprintln(os.Stderr, "building the mock driver:", err)
		os.Exit(1)
	}
	m.Run()
}

func loadMock() error {
	dir, err := os.MkdirTemp("", "aotc-libcuda-")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(dir) }()
	path := filepath.Join(dir, "libcuda.so.1")
	cc := exec.Command("cc", "-Wall", "-Werror", "-shared", "-fPIC", "-Wl,-soname,libcuda.so.1", "-o", path, "testdata/libcuda.c")
	if out, err := cc.CombinedOutput(); err != nil {
		return fmt.Errorf("%w\n%s", err, out)
	}
	library, err := purego.Dlopen(path, purego.RTLD_NOW)
	if err != nil {
		return err
	}
	address, err := purego.Dlsym(library, "mock")
	if err != nil {
		return err
	}
	shared = *(**settings)(unsafe.Pointer(&address))
	shared.forward = purego.NewCallback(func(op int32, a, b, c, d uint64, in, out unsafe.Pointer) int32 {
		return current.serve(op, a, b, c, d, in, out)
	})
	return nil
}

// newMock gives the mock driver one empty card.
func newMock(t *testing.T) *mock {
	*shared = settings{cards: 1, sm: 86, multiprocessors: 84, forward: shared.forward}
	current = &mock{
		settings: shared, Driver: cudasim.New(), t: t, handles: legacyStream,
		streams: map[uint64]driver.Stream{}, texts: map[uint64]string{}, params: map[uint64]int{},
	}
	current.legacy, _ = current.NewStream()
	return current
}

const (
	opLoad = iota
	opUnload
	opFunction
	opAlloc
	opFree
	opWrite
	opRead
	opInterrupt
	opCreate
	opDestroy
	opQuery
	opSynchronize
	opLaunch
)

const (
	legacyStream = 1
	// cubinMark makes PTX stand for a cubin.
	cubinMark = "\x7fELF"
)

// A result is a CUresult that is no fault of the caller's.
type result int32

func (r result) Error() string { return fmt.Sprint("CUresult ", int32(r)) }

func (m *mock) serve(op int32, a, b, c, d uint64, in, out unsafe.Pointer) int32 {
	m.mu.Lock()
	defer m.mu.Unlock()
	var err error
	if op >= opInterrupt {
		err = m.serveStream(op, a, b, c, d, in, (*uint64)(out))
	} else {
		err = m.serveDevice(op, a, b, in, out)
	}
	switch r, ok := errors.AsType[result](err); {
	case err == nil, ok:
		return int32(r)
	case errors.Is(err, driver.ErrNoMemory):
		return 2
	}
	m.t.Errorf("the mock driver: %v", err)
	return 719
}

func (m *mock) serveDevice(op int32, a, b uint64, in, out unsafe.Pointer) (err error) {
	switch op {
	case opLoad:
		text := strings.Clone(strings.TrimPrefix(unsafe.String((*byte)(in), a), cubinMark))
		module, err := m.Load(text)
		if err != nil {
			return result(218)
		}
		m.loads++
		*(*driver.Module)(out), m.texts[uint64(module)] = module, text
	case opUnload:
		return m.Unload(driver.Module(a))
	case opFunction:
		name := strings.Clone(unsafe.String((*byte)(in), b))
		_, rest, found := strings.Cut(m.texts[a], ".entry "+name+"(")
		if !found {
			return result(500)
		}
		list, _, _ := strings.Cut(rest, ")")
		*(*driver.Kernel)(out), err = m.Kernel(driver.Module(a), name)
		m.params[*(*uint64)(out)] = strings.Count(list, ".param")
	case opAlloc:
		m.allocs++
		*(*uint64)(out), err = m.Alloc(int64(a))
	case opFree:
		return errors.Join(m.settle(), m.Free(a))
	case opWrite:
		data := slices.Clone(unsafe.Slice((*byte)(in), b))
		m.writes = append(m.writes, func() error { return m.legacy.Write(a, data) })
	case opRead:
		return errors.Join(m.settle(), m.legacy.Read(a, unsafe.Slice((*byte)(out), b)))
	}
	return err
}

func (m *mock) settle() (err error) {
	for _, write := range m.writes {
		err = errors.Join(err, write())
	}
	m.writes = nil
	return err
}

func (m *mock) serveStream(op int32, a, b, c, d uint64, in unsafe.Pointer, out *uint64) (err error) {
	s := m.streams[a]
	switch {
	case op == opCreate:
		m.handles++
		*out = m.handles
		m.streams[*out], err = m.NewStream()
		return err
	case op == opSynchronize && a == legacyStream:
		return m.settle()
	case s == nil:
		return fmt.Errorf("there is no stream %d", a)
	}
	switch op {
	case opInterrupt:
		if idle, _ := s.Idle(); !idle {
			return errors.New("the copy would wait for the launches that it should stop")
		}
		return s.Interrupt(b)
	case opDestroy:
		delete(m.streams, a)
		return s.Close()
	case opQuery:
		if idle, err := s.Idle(); idle || err != nil {
			return err
		}
		if m.polled != nil {
			m.polled()
		}
		return result(600)
	case opSynchronize:
		return s.Wait()
	}
	var params []uint64
	for _, p := range unsafe.Slice((**uint64)(in), m.params[b]) {
		params = append(params, *p)
	}
	if m.launched != nil {
		defer m.launched()
	}
	m.blocks = int(c)
	return s.Launch(driver.Kernel(b), int(c), int(d), params)
}

// expectEmpty checks that everything was given back.
func (m *mock) expectEmpty() {
	if m.Allocations() != 0 || m.Modules() != 0 || len(m.streams) != 0 || m.pushed != 0 {
		m.t.Errorf("%d allocations, %d modules, %d streams and %d pushed contexts are left", m.Allocations(), m.Modules(), len(m.streams), m.pushed)
	}
}
