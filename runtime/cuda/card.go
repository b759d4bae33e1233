//go:build linux && !android && (amd64 || arm64)

package cuda

import (
	"cmp"
	"fmt"
	"runtime"
	"strings"
	"sync/atomic"
	"unsafe"

	"github.com/aotc/aotc/runtime/cuda/driver"
)

// These are cuda.h's.
const (
	attributeMultiprocessors = 16 // CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT
	attributeMajor           = 75 // CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR
	attributeMinor           = 76 // CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR
	optionLog                = 5  // CU_JIT_ERROR_LOG_BUFFER
	optionLogBytes           = 6  // CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES
	deviceMap                = 2  // CU_MEMHOSTALLOC_DEVICEMAP
)

// oldestSM is the target of the PTX that aotc prints.
const oldestSM = 75

// A card implements driver.Driver and driver.Mapper on the primary context of a real GPU.
type card struct {
	*library
	card   driver.Card
	device int32
	// The lists of arguments are kept so that Enter and Leave do not allocate. They hold the
	// context, and the address of popped, which nothing reads.
	push, pop [1]uintptr
	popped    uintptr
}

func openCard(libraryName string, number int) (driver.Driver, error) {
	l, err := openLibrary(libraryName)
	if err != nil {
		return nil, err
	}
	var count int32
	if err := l.call(cuInit, 0); err != nil {
		return nil, err
	}
	if err := l.call(cuDeviceGetCount, uintptr(unsafe.Pointer(&count))); err != nil {
		return nil, err
	}
	if number < 0 || number >= int(count) {
		return nil, fmt.Errorf("there is no CUDA card number %d: the driver shows %d", number, count)
	}
	c := &card{library: l}
	if err := l.call(cuDeviceGet, uintptr(unsafe.Pointer(&c.device)), uintptr(number)); err != nil {
		return nil, err
	}
	if err := c.describe(); err != nil {
		return nil, err
	}
	if c.card.SM < oldestSM {
		return nil, fmt.Errorf("%s is sm_%d, and compiled code needs sm_%d or later", c.card.Name, c.card.SM, oldestSM)
	}
	c.pop[0] = uintptr(unsafe.Pointer(&c.popped))
	return c, l.call(cuDevicePrimaryCtxRetain, uintptr(unsafe.Pointer(&c.push[0])), uintptr(c.device))
}

func (c *card) describe() error {
	var name [256]byte
	var major, minor, multiprocessors int32
	device := uintptr(c.device)
	err := c.call(cuDeviceGetName, uintptr(unsafe.Pointer(&name)), uintptr(len(name)-1), device)
	err = cmp.Or(err, c.call(cuDeviceGetAttribute, uintptr(unsafe.Pointer(&major)), attributeMajor, device))
	err = cmp.Or(err, c.call(cuDeviceGetAttribute, uintptr(unsafe.Pointer(&minor)), attributeMinor, device))
	err = cmp.Or(err, c.call(cuDeviceGetAttribute, uintptr(unsafe.Pointer(&multiprocessors)), attributeMultiprocessors, device))
	err = cmp.Or(err, c.call(cuDeviceTotalMem, uintptr(unsafe.Pointer(&c.card.Memory)), device))
	c.card.Name, c.card.SM, c.card.Multiprocessors = goString(&name[0]), int(10*major+minor), int(multiprocessors)
	return err
}

func (c *card) Card() driver.Card { return c.card }

// Enter locks the thread, since that is what a context is current on.
func (c *card) Enter() error {
	runtime.LockOSThread()
	err := c.call(cuCtxPushCurrent, c.push[:]...)
	if err != nil {
		runtime.UnlockOSThread()
	}
	return err
}

func (c *card) Leave() {
	c.code(cuCtxPopCurrent, c.pop[:]) // if it fails, so will the next use of the driver
	runtime.KeepAlive(c)
	runtime.UnlockOSThread()
}

func (c *card) Close() error { return c.call(cuDevicePrimaryCtxRelease, uintptr(c.device)) }

func (c *card) Load(image string) (m driver.Module, err error) {
	load := &struct {
		log     [2048]byte
		options [2]int32
		values  [2]uintptr
	}{options: [2]int32{optionLog, optionLogBytes}}
	load.values = [2]uintptr{uintptr(unsafe.Pointer(&load.log)), uintptr(len(load.log) - 1)}
	err = c.call(cuModuleLoadDataEx, uintptr(unsafe.Pointer(&m)), uintptr(unsafe.Pointer(cString(image))),
		uintptr(len(load.options)), uintptr(unsafe.Pointer(&load.options)), uintptr(unsafe.Pointer(&load.values)))
	if log := strings.TrimSpace(goString(&load.log[0])); err != nil && log != "" {
		err = fmt.Errorf("%w: %s", err, log)
	}
	return m, err
}

func (c *card) Unload(m driver.Module) error { return c.call(cuModuleUnload, uintptr(m)) }

func (c *card) Kernel(m driver.Module, name string) (k driver.Kernel, err error) {
	err = c.call(cuModuleGetFunction, uintptr(unsafe.Pointer(&k)), uintptr(m), uintptr(unsafe.Pointer(cString(name))))
	return k, err
}

func (c *card) Alloc(bytes int64) (address uint64, err error) {
	err = c.call(cuMemAlloc, uintptr(unsafe.Pointer(&address)), uintptr(bytes))
	return address, err
}

func (c *card) Free(address uint64) error { return c.call(cuMemFree, uintptr(address)) }

func (c *card) Map(n int) (words []atomic.Uint64, address uint64, err error) {
	var first *atomic.Uint64
	if err := c.call(cuMemHostAlloc, uintptr(unsafe.Pointer(&first)), uintptr(n)*unsafe.Sizeof(*first), deviceMap); err != nil {
		return nil, 0, err
	}
	words = unsafe.Slice(first, n)
	if err := c.call(cuMemHostGetDevicePointer, uintptr(unsafe.Pointer(&address)), uintptr(unsafe.Pointer(first)), 0); err != nil {
		return nil, 0, cmp.Or(err, c.Unmap(words))
	}
	return words, address, nil
}

func (c *card) Unmap(words []atomic.Uint64) error {
	return c.call(cuMemFreeHost, uintptr(unsafe.Pointer(&words[0])))
}
