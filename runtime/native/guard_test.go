package native_test

import (
	"math"
	"os"
	"sync"
	"testing"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/aotc/aotc/internal/test/testkit"
	"github.com/aotc/aotc/runtime/internal/engine"
)

// guard gives p's arguments, results, stacks and scratch memory pages on both sides that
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

// Each of this program's nests writes over a hundred results, so its function has more arguments than fit in
// registers. LLVM pushes the rest, and counts those in no frame. An overflow would fault, and end the process.
func TestTheStackHasRoomForArguments(t *testing.T) {
	e, args := testkit.EveryFunction()
	p := testkit.Of(t, e)
	guard(t, p, false)
	if _, err := p.Native(0, args...); err != nil {
		t.Fatal(err)
	}
}
