// Package code lets a library kernel be written much as it would be in Go. Running the kernel's
// Go function writes its loop IR: a [Num] stands for a number that the compiled code will have, and
// the methods of a [Writer] stand for its statements.
//
//	sum := w.Var(w.Float(ir.F64, 0))
//	w.For(w.Int(0), n, func(i code.Num) { sum.Set(x.At(i).MulAdd(y.At(i), sum.Get())) })
//
// Go's own loops and conditions run at build time, so they unroll and specialise the code.
// No verifier checks an address.
package code

import (
	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/ir/loop"
	"github.com/aotc/aotc/passes/internal/lower/emit"
)

// A Writer is the place in a program at which code is being added.
type Writer struct{ emit.Scope }

// Wrap returns the Num that an instruction gives.
func (w *Writer) Wrap(in *loop.Instr) Num { return Num{w, in} }

// Int returns the i64 n.
func (w *Writer) Int(n int) Num { return w.Wrap(w.B.Int(int64(n))) }

// Float returns x as a t.
func (w *Writer) Float(t ir.DType, x float64) Num { return w.Wrap(w.B.Float(t, x)) }

// Bool returns a constant.
func (w *Writer) Bool(p bool) Num {
	if p {
		return w.Float(ir.Bool, 1)
	}
	return w.Float(ir.Bool, 0)
}

// Dim computes a size.
func (w *Writer) Dim(n ir.Size) Num { return w.Wrap(w.Size(n)) }

// Count returns a vector that holds the number of each lane.
func (w *Writer) Count(t ir.DType, lanes int) Num { return w.Wrap(w.B.Count(t, lanes)) }

// Within writes body in a scope that is nested in w's.
func (w *Writer) Within(s emit.Scope, body func()) {
	defer func(outer emit.Scope) { w.Scope = outer }(w.Scope)
	w.Scope = s
	body()
}

// A Loop has just been written.
type Loop struct{ in *loop.Instr }

// Short says that the loop ends too soon to hold up a cancellation, so its steps need not count their work.
func (l Loop) Short() { l.in.Short = true }

// For runs body for from <= i < to.
func (w *Writer) For(from, to Num, body func(i Num)) Loop { return w.Steps(from, to, 1, body) }

// Steps is For with i going up by a step.
func (w *Writer) Steps(from, to Num, step int, body func(i Num)) Loop {
	return Loop{w.Scope.For(from.in, to.in, step, func(s emit.Scope, i *loop.Instr) { w.Within(s, func() { body(w.Wrap(i)) }) })}
}

// Down is For in the reverse order.
func (w *Writer) Down(from, to Num, body func(i Num)) Loop {
	return w.For(from, to, func(i Num) { body(to.Plus(-1).Sub(i.Sub(from))) })
}

// Blocks cuts 0..n into runs of the given length, of which the last may be shorter.
func (w *Writer) Blocks(n Num, length int, body func(start, count Num)) Loop {
	return w.Steps(w.Int(0), n, length, func(start Num) { body(start, n.Sub(start).Min(w.Int(length))) })
}

// BlocksDown is Blocks in the reverse order.
func (w *Writer) BlocksDown(n Num, length int, body func(start, count Num)) {
	w.Down(w.Int(0), n.CeilOver(length), func(i Num) { body(i.Times(length), n.Sub(i.Times(length)).Min(w.Int(length))) })
}

// Vectors covers 0..n with whole vectors, and then with one that has a mask for what is left over.
func (w *Writer) Vectors(n Num, lanes int, body func(i Num, only Mask)) {
	whole := n.RoundDown(lanes)
	w.Steps(w.Int(0), whole, lanes, func(i Num) { body(i, Mask{Lanes: lanes}) })
	if lanes > 1 {
		w.If(whole.Lt(n), func() { body(whole, w.First(n.Sub(whole), lanes)) })
	}
}

// While runs body for as long as more gives true.
func (w *Writer) While(more func() Num, body func()) {
	w.B.Repeat(func(b *loop.Builder) {
		w.Within(w.In(b), func() {
			b.Do(loop.Exit, 0, more().Not().in)
			body()
		})
	})
}

// If runs then if p is true.
func (w *Writer) If(p Num, then func()) { w.IfElse(p, then, func() {}) }

// IfElse runs one of two bodies. If p is a constant, the other is not written at all.
func (w *Writer) IfElse(p Num, then, otherwise func()) {
	cases := [...]func(){otherwise, then}
	w.Switch(p, len(cases), func(i int) { cases[i]() })
}

// Switch runs case i of n, or the last if there is none such.
func (w *Writer) Switch(i Num, n int, body func(i int)) {
	if known, ok := i.Static(); ok {
		body(int(min(uint(known), uint(n-1))))
		return
	}
	w.B.Switch(i.in, n, func(b *loop.Builder, i int) { w.Within(w.In(b), func() { body(i) }) })
}

// Tasks shares 0..n among threads, if there is work enough. Each task starts at a multiple of align,
// a power of two. A task that is the only one may start tasks of its own.
func (w *Writer) Tasks(n, work Num, align int, body func(from, to Num)) {
	outer := w.Scope
	w.Parallel(n.in, work.As(ir.F64).in, align, func(s emit.Scope, t emit.Task) {
		w.Within(s, func() {
			from, to := w.Wrap(t.From), w.Wrap(t.To)
			if !outer.InTask() && s.InTask() {
				w.Scope = s.SoleTaskIf(to.Sub(from).Eq(n).in)
			}
			body(from, to)
		})
	})
}

// Work multiplies some counts as floats, which cannot overflow.
func Work(counts ...Num) Num {
	total := counts[0].As(ir.F64)
	for _, n := range counts[1:] {
		total = total.Mul(n.As(ir.F64))
	}
	return total
}

// A Var is a variable.
type Var struct{ cell Num }

// Var returns a new variable that holds x.
func (w *Writer) Var(x Num) Var { return Var{w.Wrap(w.B.Var(x.in))} }

// Get reads the variable.
func (v Var) Get() Num { return v.cell.w.Wrap(v.cell.w.B.Get(v.cell.in)) }

// Set writes it.
func (v Var) Set(x Num) { v.cell.w.B.Set(v.cell.in, x.in) }

// GetAll reads some variables.
func GetAll(vars []Var) []Num { return ir.Map(vars, Var.Get) }

// SetAll writes a value to each.
func SetAll(vars []Var, values []Num) {
	for i, v := range vars {
		v.Set(values[i])
	}
}

// Add adds to the variable.
func (v Var) Add(x Num) { v.Set(v.Get().Add(x)) }

// AddProduct adds x*y to it.
func (v Var) AddProduct(x, y Num) { v.Set(x.MulAdd(y, v.Get())) }
