// Package engine makes calls: it checks arguments, owns memory and threads, and serves the
// requests of compiled code. Package native offers a part of it to generated packages, and
// package cuda builds on the rest.
package engine

import (
	"errors"
	"sync"

	"github.com/aotc/aotc/runtime/internal/printout"
)

// Program describes one compiled function.
type Program struct {
	Name string
	// Code returns the entry points of the native code: for x86-64-v3 and v4, or for
	// arm64 twice. It is nil on a platform that the package has none for.
	Code func() (base, wide uintptr)
	// Go is the same code as plain Go, which runs wherever native code cannot.
	Go Func
	// Stack is the most stack that any of the code uses, in bytes.
	Stack int
	// MemoryLimit bounds the bytes of scratch and results of one Call. If it is 0,
	// the bound is half of the machine's memory.
	MemoryLimit int64

	Sizes     []Size // those that are Bound come first
	Params    []Array
	Results   []Array
	Requires  []Requirement
	Callbacks []Callback
	Failures  []Failure
	Prints    [][]printout.Piece // the last piece of each has no array

	// Constants holds the offset in Data of each large constant. The code takes their addresses after its arguments.
	Constants []int
	Data      *Data

	idle sync.Pool // of *State, for the plain form
}

// entry returns the quickest of p's code that this machine can run.
func (p *Program) entry() (function, error) {
	switch {
	case p.Code != nil && hasBase:
		base, wide := p.Code()
		if hasWide {
			base = wide
		}
		return function{native: base}, nil
	case p.Go != nil:
		return function{portable: p.Go}, nil
	}
	return function{}, errors.New("the program has no code for this machine")
}

// Size is one step in working out a call's sizes.
type Size struct {
	Text string
	Op   Op
	X, Y int64 // places in Program.Sizes, unless Op says otherwise
}

// Op says how a Size is found.
type Op uint8

// The ways to find a size.
const (
	Bound  Op = iota // axis Y of parameter X
	Number           // X itself
	Add
	Mul
	Div // rounding down
	Min
	Max
	Computed // by the code, which gives it in a request; only results and callbacks have such axes
)

// Array describes an argument or a result.
type Array struct {
	Name string
	// Bytes is the size of an element. It is 0 for a parameter that is only a size,
	// which counts as one axis.
	Bytes int
	Shape []int // places in Program.Sizes
}

// Requirement is a size that must not be negative.
type Requirement struct {
	Size    int
	Message string
}

// Callback describes a function of the host.
type Callback struct {
	Name    string
	In, Out []Array
}

// Failure is the message for a check that the code makes. It holds {0}, {1} and so
// on for each of the given number of values.
type Failure struct {
	Message string
	Values  int
}
