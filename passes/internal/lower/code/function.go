package code

import (
	"fmt"
	"strconv"

	"github.com/aotc/aotc/ir/loop"
	"github.com/aotc/aotc/passes/internal/lower/emit"
)

// A Function is a call of code that is compiled once for all its uses.
//
//	func scale(x, n, by code.Num) {
//		w := x.Writer()
//		w.Function("scale", &x, &n, &by).Body(func() { ... x, n, by ... })
//	}
//
// Each argument is replaced by what stands for it inside, so the call is the last thing that its Go function does.
type Function struct {
	w    *Writer
	call *emit.Call
}

// An Argument is a *Num, a *Matrix, or one of those that is [Known].
type Argument interface{ pass(c *emit.Call) }

func (x *Num) pass(c *emit.Call) { x.in = c.Variable(x.in) }

// The function knows which of a matrix's strides are 1.
func (m *Matrix) pass(c *emit.Call) {
	c.Note(strconv.Itoa(m.Lanes))
	m.Start.pass(c)
	for _, stride := range []*Num{&m.Down, &m.Across} {
		if stride.Is(1) {
			Known(stride).pass(c)
		} else {
			stride.pass(c)
		}
	}
}

type known struct{ *Num }

// Known passes a number that the function is compiled for, if it is a constant.
func Known(x *Num) Argument { return known{x} }

func (x known) pass(c *emit.Call) {
	if _, static := x.Static(); static {
		x.in = c.Value(x.in)
	} else {
		x.Num.pass(c)
	}
}

// Function starts a call. The name must tell it from all other functions that take such arguments.
func (w *Writer) Function(name string, args ...Argument) Function {
	return Function{w, w.NewCall(name)}.With(args...)
}

// Serial is Function for one that starts no tasks.
func (w *Writer) Serial(name string, args ...Argument) Function {
	return Function{w, w.Confine(w.B).NewCall(name)}.With(args...)
}

// With passes more arguments.
func (f Function) With(args ...Argument) Function {
	for _, arg := range args {
		arg.pass(f.call)
	}
	return f
}

// For says what else the function's code depends on.
func (f Function) For(choices ...int) Function {
	f.call.Note(fmt.Sprint(choices))
	return f
}

// Body makes the call, and writes the function if this is its first.
func (f Function) Body(body func()) {
	f.call.Emit(func(s emit.Scope) []*loop.Instr {
		f.w.Within(s, body)
		return nil
	})
}

// Choice turns a bool into an argument of [Function.For].
func Choice(p bool) int {
	if p {
		return 1
	}
	return 0
}
