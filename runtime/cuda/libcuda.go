//go:build linux && !android && (amd64 || arm64)

package cuda

import (
	"fmt"
	"slices"
	"unsafe"

	"github.com/ebitengine/purego"

	"github.com/aotc/aotc/runtime/cuda/driver"
)

// A function is one of libcuda's.
type function int

const (
	cuInit function = iota
	cuGetErrorName
	cuDeviceGetCount
	cuDeviceGet
	cuDeviceGetName
	cuDeviceGetAttribute
	cuDeviceTotalMem
	cuDevicePrimaryCtxRetain
	cuDevicePrimaryCtxRelease
	cuCtxPushCurrent
	cuCtxPopCurrent
	cuModuleLoadDataEx
	cuModuleUnload
	cuModuleGetFunction
	cuMemAlloc
	cuMemFree
	cuMemHostAlloc
	cuMemHostGetDevicePointer
	cuMemFreeHost
	cuMemcpyHtoD
	cuMemcpyDtoH
	cuMemcpyHtoDAsync
	cuStreamCreate
	cuStreamDestroy
	cuStreamQuery
	cuStreamSynchronize
	cuLaunchKernel
)

// symbols follows cuda.h. Without its _v2 a name also resolves, to a function with another signature.
var symbols = [...]string{
	cuInit:                    "cuInit",
	cuGetErrorName:            "cuGetErrorName",
	cuDeviceGetCount:          "cuDeviceGetCount",
	cuDeviceGet:               "cuDeviceGet",
	cuDeviceGetName:           "cuDeviceGetName",
	cuDeviceGetAttribute:      "cuDeviceGetAttribute",
	cuDeviceTotalMem:          "cuDeviceTotalMem_v2",
	cuDevicePrimaryCtxRetain:  "cuDevicePrimaryCtxRetain",
	cuDevicePrimaryCtxRelease: "cuDevicePrimaryCtxRelease_v2",
	cuCtxPushCurrent:          "cuCtxPushCurrent_v2",
	cuCtxPopCurrent:           "cuCtxPopCurrent_v2",
	cuModuleLoadDataEx:        "cuModuleLoadDataEx",
	cuModuleUnload:            "cuModuleUnload",
	cuModuleGetFunction:       "cuModuleGetFunction",
	cuMemAlloc:                "cuMemAlloc_v2",
	cuMemFree:                 "cuMemFree_v2",
	cuMemHostAlloc:            "cuMemHostAlloc",
	cuMemHostGetDevicePointer: "cuMemHostGetDevicePointer_v2",
	cuMemFreeHost:             "cuMemFreeHost",
	cuMemcpyHtoD:              "cuMemcpyHtoD_v2",
	cuMemcpyDtoH:              "cuMemcpyDtoH_v2",
	cuMemcpyHtoDAsync:         "cuMemcpyHtoDAsync_v2",
	cuStreamCreate:            "cuStreamCreate",
	cuStreamDestroy:           "cuStreamDestroy_v2",
	cuStreamQuery:             "cuStreamQuery",
	cuStreamSynchronize:       "cuStreamSynchronize",
	cuLaunchKernel:            "cuLaunchKernel",
}

// The values of CUresult that need telling apart.
const (
	codeOutOfMemory = 2   // CUDA_ERROR_OUT_OF_MEMORY
	codeStubLibrary = 34  // CUDA_ERROR_STUB_LIBRARY
	codeNoDevice    = 100 // CUDA_ERROR_NO_DEVICE
	codeNotReady    = 600 // CUDA_ERROR_NOT_READY
)

// poisonous lists the values of CUresult after which, cuda.h says, the context is of no more use.
var poisonous = []int32{226, 700, 702, 710, 714, 715, 716, 717, 718, 719, 721, 810, 911}

// A library holds the address of each function. It is never unloaded, as the driver starts threads.
type library [len(symbols)]uintptr

func openLibrary(name string) (*library, error) {
	handle, err := purego.Dlopen(name, purego.RTLD_NOW|purego.RTLD_LOCAL)
	if err != nil {
		return nil, fmt.Errorf("there is no NVIDIA driver: %w\n\tinstall the card's driver; the CUDA toolkit is not needed", err)
	}
	l := new(library)
	for f, symbol := range symbols {
		if l[f], err = purego.Dlsym(handle, symbol); err != nil {
			return nil, fmt.Errorf("the NVIDIA driver is too old: %w", err)
		}
	}
	return l, nil
}

// call allocates its list of arguments, unless it is given a slice.
//
//go:uintptrescapes
func (l *library) call(f function, args ...uintptr) error { return l.check(f, l.code(f, args)) }

func (l *library) code(f function, args []uintptr) int32 {
	code, _, _ := purego.SyscallN(l[f], args...)
	return int32(code)
}

func (l *library) check(f function, code int32) error {
	if code == 0 {
		return nil
	}
	var name *byte
	_, _, _ = purego.SyscallN(l[cuGetErrorName], uintptr(code), uintptr(unsafe.Pointer(&name))) // it leaves nil for an unknown code
	e := &driverError{function: f, code: code, name: "an unknown error"}
	if name != nil {
		e.name = goString(name)
	}
	return e
}

func goString(text *byte) string {
	n := 0
	for *(*byte)(unsafe.Add(unsafe.Pointer(text), n)) != 0 {
		n++
	}
	return string(unsafe.Slice(text, n))
}

func cString(text string) *byte { return &append([]byte(text), 0)[0] }

type driverError struct {
	function function
	code     int32
	name     string
}

func (e *driverError) Error() string {
	text := fmt.Sprintf("%s gave %s (%d)", symbols[e.function], e.name, e.code)
	switch {
	case e.code == codeOutOfMemory:
		return fmt.Sprintf("%v: %s", driver.ErrNoMemory, text)
	case e.code == codeNoDevice:
		return "there is no CUDA card: " + text
	case e.code == codeStubLibrary:
		return "there is no NVIDIA driver, only the toolkit's stub of it: " + text
	case slices.Contains(poisonous, e.code):
		return text + "; this process cannot use the GPU again"
	}
	return text
}

func (e *driverError) Is(target error) bool {
	return target == driver.ErrNoMemory && e.code == codeOutOfMemory
}
