package calls

import "github.com/aotc/aotc/ir"

// maxCopies bounds the callees that Separate makes. Calls that each make two more would otherwise need a number that doubles with their depth.
const maxCopies = 500

// Separate prepares a scheduled program that is [ir.Func.Relative] for a profile, in which each instruction must have one position. It
// changes no op. Each place that calls a callee gets a copy of its own, and all that a derivative's loop or branch does becomes that derivative's.
//
//	a = call f, x @1; b = call f, y @2  =>  a = call f1, x @1; b = call f2, y @2
func Separate(f *ir.Func) *ir.Func {
	s := separator{copies: map[copyKey]*ir.Callee{}, latest: map[copyKey]*ir.Callee{}}
	return f.Transform(s.op)
}

// A setting of positions: the call that is running, and whether a derivative's loop or branch is.
type within struct {
	call       ir.Pos
	derivative bool
}

func (w within) place(op *ir.Op) ir.Pos {
	pos := op.Pos.At(w.call)
	pos.Derivative = pos.Derivative || w.derivative
	return pos
}

type copyKey struct {
	of *ir.Callee
	within
}

type separator struct {
	within
	copies map[copyKey]*ir.Callee
	latest map[copyKey]*ir.Callee // by keys that have no call
}

func (s separator) op(b *ir.Builder, op *ir.Op, args []*ir.Value) (results []*ir.Value) {
	if op.Kind == ir.Call {
		if ops := op.Callee.Body.Ops; len(ops) != 1 || ops[0].Pos != op.Pos { // one that Share has made is part of its caller
			s.call = b.Pos
		}
		return b.Call(s.callee(op.Callee), op.Sizes, args)
	}
	s.derivative = s.derivative || b.Pos.Derivative && op.Kind != ir.Tile // which has the position of its first op
	b.Placing(s.place, func() { results = b.CopyWith(op, args, s.op) })
	return results
}

func (s separator) callee(c *ir.Callee) *ir.Callee {
	key, anywhere := copyKey{c, s.within}, copyKey{c, within{derivative: s.derivative}}
	if s.copies[key] == nil {
		if len(s.copies) >= maxCopies && s.latest[anywhere] != nil {
			return s.latest[anywhere]
		}
		placed := c.Placed(s.place, s.op)
		s.copies[key] = placed.Numbered(len(s.copies))
		s.latest[anywhere] = s.copies[key]
	}
	return s.copies[key]
}
