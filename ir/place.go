package ir

import (
	"crypto/sha256"
	"fmt"
)

// This file has the ways in which a pass gives a copy of an op another position than the op's own.

// An Operation is what an op does, in enough detail to name it. The zero value names nothing.
type Operation struct {
	Kind    Kind
	Fn      Fn
	Routine Routine
}

// Operation returns what op does.
func (op *Op) Operation() Operation { return Operation{op.Kind, op.Fn, op.Routine} }

func (o Operation) String() string {
	switch {
	case o.Kind == Builtin:
		return o.Routine.String()
	case o.Fn == Select:
		return "where"
	case o.Kind == Reduce && o.Fn == Add:
		return "sum"
	case o.Kind == Elementwise, o.Kind == Reduce:
		return o.Fn.String()
	}
	return o.Kind.String()
}

// Value returns p as the position of what its line computes, and not of a derivative.
func (p Pos) Value() Pos {
	p.Derivative, p.Of = false, Operation{}
	return p
}

// DerivativeOf returns the position for the derivative of an op at p. A higher derivative is still that of the first op.
func (p Pos) DerivativeOf(op *Op) Pos {
	if !p.Derivative && op.Kind.Has(OneArray) {
		p.Of = op.Operation()
	}
	p.Derivative = true
	return p
}

// Placing calls build with another [Context.Place], which may be nil.
func (c *Context) Placing(place func(*Op) Pos, build func()) {
	defer func(outer func(*Op) Pos) { c.Place = outer }(c.Place)
	c.Place = place
	build()
}

// PlaceOf returns the position for what stands for op.
func (c *Context) PlaceOf(op *Op) Pos {
	if c.Place == nil {
		return op.Pos
	}
	return c.Place(op)
}

// anyCall stands, at the end of a chain in a callee, for the position of whichever call is running.
var anyCall = Pos{File: "(call)"}

// moved returns p with to in place of from, which is p itself or one of its callers. P may lack the far end of from's chain.
func (p Pos) moved(from, to Pos) (_ Pos, found bool) {
	if own := p.Value(); own.Line == from.Line && own.File == from.File && own.Common(from) == own {
		to.Derivative, to.Of = p.Derivative, p.Of
		return to, true
	}
	l := p.link()
	if l.caller.File == "" {
		return p, false
	}
	if l.caller, found = l.caller.moved(from, to); found {
		p = p.linked(l)
	}
	return p, found
}

// under returns p with one more caller, at the far end of its chain.
func (p Pos) under(outermost Pos) Pos {
	l := p.link()
	if l.caller.File == "" {
		return p.CalledFrom(outermost)
	}
	l.caller = l.caller.under(outermost)
	return p.linked(l)
}

// At returns the position that p, in a callee of a function that is [Func.Relative], has in one call. Other positions stay as they are.
func (p Pos) At(call Pos) Pos {
	p, relative := p.moved(anyCall, call)
	p.Derivative = p.Derivative || relative && call.Derivative
	return p
}

// Relative returns a traced function with the chains in each callee cut off at its call. Otherwise
// they hold only what is true of all its calls. [Pos.At] completes them for any one.
func (f *Func) Relative() *Func {
	made := map[Digest]*Callee{}
	var rule Rule
	rule = Deep(func(b *Builder, op *Op, args []*Value) []*Value {
		if op.Kind != Call {
			return b.CopyWith(op, args, rule)
		}
		if c := op.Callee; made[c.digest] == nil { // so this is the call that was traced
			made[c.digest] = c.Placed(func(inner *Op) Pos {
				if p, found := inner.Pos.moved(op.Pos, anyCall); found {
					return p
				}
				return inner.Pos.under(anyCall) // the tracer has cut it already, since the calls differ
			}, rule)
		}
		return b.Call(made[op.Callee.digest], op.Sizes, args)
	})
	return f.Transform(rule)
}

// Placed returns the callee that rule makes of c's ops, at the positions that place gives them.
func (c *Callee) Placed(place func(*Op) Pos, rule Rule) *Callee {
	return NewCallee(c.Rebuild(func(b *Builder, params []*Value) []*Value {
		b.Place = place
		return b.InlineWith(c.Body, params, rule)
	}).Body, c.Sizes...)
}

// Numbered returns c with a digest that only callees of the same number have, so that it is not taken for its equals.
func (c *Callee) Numbered(n int) *Callee {
	own := NewCallee(c.Body, c.Sizes...)
	own.digest = sha256.Sum256(fmt.Append(own.digest[:], n))
	return own
}

// InlineCall applies rule to the ops of a Call's callee, in place of the call.
func (b *Builder) InlineCall(call *Op, args []*Value, rule Rule) (results []*Value) {
	at := b.Pos
	b.Placing(func(op *Op) Pos { return op.Pos.At(at) }, func() { results = b.InlineWith(b.CalleeBody(call), args, rule) })
	return results
}

// As gives new ops the position of op, until the function that it returns is called.
func (b *Builder) As(op *Op) (restore func()) {
	outer := b.Pos
	b.Pos = b.PlaceOf(op)
	return func() { b.Pos = outer }
}
