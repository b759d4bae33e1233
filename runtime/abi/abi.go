// Package abi is the convention between compiled code and the runtime. Programs
// have no use for it. Committed code depends on these numbers, so they never change.
//
// An entry point or task is a function in the platform's C convention
//
//	void f(uint64_t *thread, void *words, int64_t task)
//
// that runs on a stack of its own. It never calls Go. When it needs something it
// calls the thread's yield routine,
//
//	void yield(uint64_t *thread, uint64_t *request)
//
// which returns to Go as if f had ended. The request's first word is its kind, and
// the rest are its operands. Go serves it and resumes f, or abandons f's stack.
package abi

// The words of a thread that compiled code uses.
const (
	Yield = iota // the address of the yield routine
	Fuel         // the work left before the next Pause
	Top          // the first free byte of scratch memory
	End          // the end of the current block of scratch memory
)

// FullTank is the work between pauses, in units of about half a nanosecond.
const FullTank = 100_000

// The kinds of request, with their operands. A reply replaces the request's first word.
const (
	Pause    = iota // lets Go cancel the call or collect garbage
	Grow            // bytes: sets Top and End to a block with that much room
	Parallel        // function, words, n: runs tasks 0 to n-1
	Fail            // failure, values...: is never resumed
	TooLarge        // a size overflows: is never resumed
	Callback        // callback, addresses of inputs and outputs...
	Record          // starts logging callbacks, and replies with the place in the log
	Recorded        // ends a Record
	Replay          // callback, place, addresses of outputs...: replies with the next place
	Forget          // place: drops the log from there on, unless a Record is under way
	Print           // line, then the shape and the address of each array...
	Place           // result, the value of each of its Computed axes...: replies with the address to write it to
	Announce        // callback, the value of each Computed axis of its inputs and outputs...: precedes a Callback or Replay that has any
)
