package native_test

import (
	"math"
	"os"
	"sync"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/aotc/aotc/internal/test/testkit"
	"github.com/aotc/aotc/runtime/internal/engine"
)

// guard gives p's arguments, results and scratch memory pages on both sides that
// fault. Each block touches the page after it, or else the page before. Scratch starts as NaNs.
func guard(t testkit.T, p *testkit.Program, atEnd bool) {
	var mutex sync.Mutex
	p.Allocate = func(bytes int) unsafe.Pointer {
		mutex.Lock()
		defer mutex.Unlock()
		page := os.Getpagesize()
		room := (bytes + page - 1) / page * page
		memory, err := unix.Mmap(-1, 0, room+2*page, unix.PROT_NONE, unix.MAP_PRIVATE|unix.MAP_ANON)
		if err == nil && room > 0 {
			err = unix.Mprotect(memory[page:page+room], unix.PROT_READ|unix.PROT_WRITE)
		}
		if err != nil {
			t.Fatalf("guard pages: %v", err)
		}
		t.Cleanup(func() { _ = unix.Munmap(memory) })
		if atEnd {
			return unsafe.Pointer(&memory[page+room-bytes])
		}
		return unsafe.Pointer(&memory[page])
	}
	plain := engine.NewBlock
	t.Cleanup(func() { engine.NewBlock = plain })
	engine.NewBlock = func(words int64) []uint64 {
		block := unsafe.Slice((*uint64)(p.Allocate(8*int(words))), words)
		for i := range block {
			block[i] = math.MaxUint64
		}
		return block
	}
}
