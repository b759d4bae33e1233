package native

import "github.com/aotc/aotc/runtime/abi"

// A thread is a stack and scratch memory on which native code runs. It is on the
// heap, so it does not move while that code is paused.
type thread struct {
	// These four are package abi's.
	yield    uintptr
	fuel     int64
	top, end uintptr

	request    uintptr // the address of what the code asks for; 0 once it has ended
	nativeSP   uintptr
	goSP, goBP uintptr //nolint:unused // the assembly uses them
	stack      []uint64
	arena
}

// switchFrames is the stack that the switch itself uses, with room to spare.
const switchFrames = 256

func newThread(stack int) *thread { return &thread{stack: make([]uint64, (stack+switchFrames)/8)} }

// words returns the request, which is on the stack, and whatever follows it there.
func (t *thread) words() []uint64 { return t.stack[(t.request-addressOf(t.stack))/8:] }

// start runs a function until it ends or yields.
//
// The stack checks of start and resume are where the scheduler and the garbage
// collector stop this goroutine, so neither may be inlined.
//
//go:noinline
func (t *thread) start(function, words uintptr, task int64) {
	t.fuel, t.top, t.end = abi.FullTank, 0, 0
	if len(t.blocks) > 0 {
		t.top, t.end = bounds(t.blocks[0])
	}
	t.nativeSP = (addressOf(t.stack) + 8*uintptr(len(t.stack))) &^ 15
	enter(t, function, words, task)
}

// resume goes on from a yield.
//
//go:noinline
func (t *thread) resume() { reenter(t) }
