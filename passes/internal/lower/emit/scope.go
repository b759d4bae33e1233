// Package emit has what every part of lowering needs to build loop IR: the values of sizes, the addresses
// of rows, frames of scratch memory, tasks for threads or warps, and functions that equal work shares.
package emit

import (
	"maps"

	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/ir/loop"
	"github.com/aotc/aotc/passes/internal/lower/buffer"
	"github.com/aotc/aotc/passes/internal/machine"
)

// A Scope is a place in the program being built. It is passed by value, so what is changed holds only further in.
type Scope struct {
	*program
	B      *loop.Builder
	Frame  *buffer.Frame
	Report *loop.Report
	// Outlines says that each nest should be a function even if it cannot go to threads, because its block is long.
	Outlines bool
	// InLane says that the code will be widened to run in each lane of a vector, and so must be scalar.
	InLane bool
	// InStep says that the code is in a step of one of the program's own loops, where a few nanoseconds add up.
	InStep bool
	// Depth counts those loops from the outermost While inward. A solver's inner loops have at least 2.
	Depth int
	// TooBroad, if not empty, holds numbers of elements of which at least one is too many for one of a GPU's warps.
	TooBroad []ir.Size

	names map[string]*loop.Instr // the sizes and loop indices that are bound
	// soleTask is nil outside any Parallel. Inside one, it says whether this is its only task, and so may start more.
	soleTask *loop.Instr
}

type program struct {
	machine.Machine
	built      *loop.Program
	processors *loop.Instr          // of a GPU
	functions  map[string]*function // by their keys
	positions  map[ir.Pos]int       // the number that stands for each in a key
}

// Program returns the program whose entry is made by build.
func Program(m machine.Machine, build func(Scope)) *loop.Program {
	b := newBuilder(m)
	p := &program{Machine: m, built: &loop.Program{Body: b.Block, Profiled: m.Profiled}, functions: map[string]*function{}, positions: map[ir.Pos]int{}}
	if m.HasWarps() {
		p.processors = b.Add(&loop.Instr{Kind: loop.Processors, Type: loop.Scalar(ir.I64)})
	}
	build(Scope{program: p, B: b, Report: &p.built.Report, names: map[string]*loop.Instr{}})
	insertPolls(p.built, m.HasWarps())
	return p.built
}

func newBuilder(m machine.Machine) *loop.Builder {
	b := loop.NewBuilder()
	b.Unfused = !m.FMA
	return b
}

// In returns the scope of a block nested in s.
func (s Scope) In(b *loop.Builder) Scope {
	s.B = b
	return s
}

// Bind returns s with one more name bound.
func (s Scope) Bind(name string, value *loop.Instr) Scope {
	s.names = maps.Clone(s.names)
	s.names[name] = value
	return s
}

// Named returns the value that a name is bound to.
func (s Scope) Named(name string) *loop.Instr { return s.names[name] }

// For runs body for from <= i < to.
func (s Scope) For(from, to *loop.Instr, step int, body func(s Scope, i *loop.Instr)) *loop.Instr {
	return s.B.For(from, to, step, func(b *loop.Builder, i *loop.Instr) { body(s.In(b), i) })
}

// If runs then if p is true.
func (s Scope) If(p *loop.Instr, then func(Scope)) {
	s.B.If(p, func(b *loop.Builder) { then(s.In(b)) })
}

// Along returns the address of the first element of v that is at i along an axis.
func (s Scope) Along(v *buffer.View, axis int, i *loop.Instr) *loop.Instr {
	return s.B.Offset(v.Pointer, s.B.Apply(ir.Mul, i, s.Size(v.Strides[axis])))
}

// Row returns row i of v.
func (s Scope) Row(v *buffer.View, i *loop.Instr) *buffer.View {
	return &buffer.View{Pointer: s.Along(v, 0, i), Shape: v.Shape[1:], Strides: v.Strides[1:]}
}

// Read returns the binding of a value that is in v.
func (s Scope) Read(v *buffer.View) buffer.Binding {
	if len(v.Shape) == 0 {
		return buffer.Binding{Scalar: s.B.Load(v.Pointer, 1, nil)}
	}
	return buffer.Binding{Array: v}
}

// FirstLanes returns the mask of a vector's first n lanes, or of all if there are not so many, and the number that it holds.
func (s Scope) FirstLanes(n *loop.Instr, lanes int) (mask, used *loop.Instr) {
	b := s.B
	used = b.Apply(ir.Min, n, b.Int(int64(lanes)))
	return b.Apply(ir.Lt, b.Count(ir.I32, lanes), b.Convert(used, ir.I32)), used
}

// Both returns a mask that is true where x and y are. A nil mask is true.
func (s Scope) Both(x, y *loop.Instr) *loop.Instr {
	switch {
	case x == nil:
		return y
	case y == nil:
		return x
	}
	return s.B.Apply(ir.And, x, y)
}

// Most returns the greatest n of all the lanes, in code for one lane. Elsewhere that is n.
func (s Scope) Most(n *loop.Instr) *loop.Instr {
	if !s.InLane || n.Kind == loop.Const {
		return n
	}
	return s.B.Add(&loop.Instr{Kind: loop.Most, Type: n.Type, Args: []*loop.Instr{n}})
}
