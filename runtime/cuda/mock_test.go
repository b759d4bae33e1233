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
	"sync/atomic"
	"testing"
	"unsafe"

	"github.com/ebitengine/purego"

	"github.com/aotc/aotc/internal/run/cudasim"
	"github.com/aotc/aotc/runtime/cuda/driver"
	"github.com/aotc/aotc/runtime/cuda/plan"
)

// settings is the struct that testdata/libcuda.c calls mock.
type settings struct {
	cards, sm, multiprocessors, poison, dry, lag, retained, pushed int64
	forward                                                        uintptr
}

// A mock is the Go half of the mock driver. Like NVIDIA's, it has one lock, which every use needs. Freeing
// memory, and loading or unloading code, hold that lock until every kernel on the card has ended.
type mock struct {
	*settings
	*cudasim.Driver
	t *testing.T
	// These are called, if set, after a launch is queued; when the host waits, or finds a stream
	// busy; and when something that holds the lock is about to wait for a kernel.
	launched, waiting, blocked func()
	// lazy makes a launch wait as a load does. The real driver may load a kernel only when it is first launched.
	lazy bool
	// unmappable makes cuMemHostAlloc fail.
	unmappable bool

	mu      sync.Mutex
	uses    [opLaunch + 1]int
	mapped  map[unsafe.Pointer]mapping
	legacy  driver.Stream
	writes  []func() error // which reach the card only when the legacy stream is waited for
	streams map[uint64]*mockStream
	texts   map[uint64]string
	params  map[uint64]int
	handles uint64
	allocs  int // ever made
	loads   int
	blocks  int // of the last launch
}

type mapping struct {
	words   []atomic.Uint64
	address uint64
}

// A mockStream has a lock of its own, since a wait for it does not hold the driver's.
type mockStream struct {
	sync.Mutex
	driver.Stream
	busy atomic.Bool // it has had a launch since it was last seen to be idle
}

func (s *mockStream) wait() error {
	s.Lock()
	defer s.Unlock()
	defer s.busy.Store(false)
	return s.Wait()
}

func notify(hook func()) {
	if hook != nil {
		hook()
	}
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
		mapped: map[unsafe.Pointer]mapping{}, streams: map[uint64]*mockStream{}, texts: map[uint64]string{}, params: map[uint64]int{},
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
	opMap
	opLocate
	opUnmap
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
	m.uses[op]++
	var err error
	if op == opLoad || op == opUnload || op == opFree || op == opUnmap || op == opLaunch && m.lazy {
		err = m.drain()
	}
	switch {
	case err != nil:
	case op >= opInterrupt:
		err = m.serveStream(op, a, b, c, d, in, (*uint64)(out))
	default:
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

// drain waits for every kernel on the card.
func (m *mock) drain() (err error) {
	for _, s := range m.streams {
		if s.busy.Load() {
			notify(m.blocked)
			err = errors.Join(err, s.wait())
		}
	}
	return err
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
	case opMap:
		if m.unmappable {
			return driver.ErrNoMemory
		}
		words, address, err := m.Map(int(a / 8))
		*(*uintptr)(out), m.mapped[unsafe.Pointer(&words[0])] = uintptr(unsafe.Pointer(&words[0])), mapping{words, address}
		return err
	case opLocate:
		*(*uint64)(out) = m.mapped[in].address
	case opUnmap:
		defer delete(m.mapped, in)
		return m.Unmap(m.mapped[in].words)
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
		s = new(mockStream)
		m.streams[*out] = s
		s.Stream, err = m.NewStream()
		return err
	case op == opSynchronize && a == legacyStream:
		return m.settle()
	case s == nil:
		return fmt.Errorf("there is no stream %d", a)
	case op == opSynchronize:
		m.mu.Unlock()
		defer m.mu.Lock()
		if s.busy.Load() {
			notify(m.waiting)
		}
		return s.wait()
	}
	s.Lock()
	defer s.Unlock()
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
			s.busy.Store(false)
			return err
		}
		notify(m.waiting)
		return result(600)
	}
	var params []uint64
	for _, p := range unsafe.Slice((**uint64)(in), m.params[b]) {
		params = append(params, *p)
	}
	defer notify(m.launched)
	s.busy.Store(true)
	m.blocks = int(c)
	return s.Launch(driver.Kernel(b), int(c), int(d), params)
}

// expectEmpty checks that everything was given back.
func (m *mock) expectEmpty() {
	if m.Allocations() != 0 || m.Modules() != 0 || len(m.streams) != 0 || m.pushed != 0 {
		m.t.Errorf("%d allocations, %d modules, %d streams and %d pushed contexts are left", m.Allocations(), m.Modules(), len(m.streams), m.pushed)
	}
}

// count returns the number of times that f uses an op.
func (m *mock) count(op int, f func()) int {
	before := m.uses[op]
	f()
	return m.uses[op] - before
}

// cancelled reports whether some call's mailbox says so.
func (m *mock) cancelled() bool {
	for _, mailbox := range m.mapped {
		if mailbox.words[plan.Cancel].Load() == 0 {
			return true
		}
	}
	return false
}
