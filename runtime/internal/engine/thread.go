package engine

import "github.com/aotc/aotc/runtime/abi"

// A thread is a stack and scratch memory on which compiled code runs. It is on the
// heap, so it does not move while that code is paused.
type thread struct {
	// These four are package abi's.
	yield    uintptr
	fuel     int64
	top, end uintptr

	request          uintptr // the address of what the code asks for; 0 once it has ended
	nativeSP         uintptr
	goSP, goBP, goLR uintptr //nolint:unused // the assembly uses them
	stack            []uint64
	arena

	// These hold the latest request of code in Go, and the function that it asks to share out.
	asked  []uint64
	shared Func
}

// A function is native code or, if that is 0, code in Go.
type function struct {
	native   uintptr
	portable Func
}

// switchFrames is the stack that the switch itself uses, with room to spare.
const switchFrames = 256

func newThread(stack int) *thread { return &thread{stack: NewBlock(int64(stack+switchFrames) / 8)} }

// run runs f until it ends, or until serve gives an error for one of its requests.
func (t *thread) run(f function, words uintptr, task int64, serve func(request []uint64) error) error {
	t.fuel, t.top, t.end = abi.FullTank, 0, 0
	if len(t.blocks) > 0 {
		t.top, t.end = bounds(t.blocks[0])
	}
	if f.native == 0 {
		return t.runPortable(f.portable, words, task, serve)
	}
	for t.start(f.native, words, task); t.request != 0; t.resume() {
		// The request is on the stack, and its kind says how long it is.
		if err := serve(t.stack[(t.request-addressOf(t.stack))/8:]); err != nil {
			return err
		}
	}
	return nil
}

// start runs native code until it ends or yields.
//
// The stack checks of start and resume are where the scheduler and the garbage
// collector stop this goroutine, so neither may be inlined.
//
//go:noinline
func (t *thread) start(function, words uintptr, task int64) {
	t.nativeSP = (addressOf(t.stack) + 8*uintptr(len(t.stack))) &^ 15
	enter(t, function, words, task)
}

// resume goes on from a yield.
//
//go:noinline
func (t *thread) resume() { reenter(t) }
