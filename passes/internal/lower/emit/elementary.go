package emit

import (
	"slices"

	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/ir/loop"
	"github.com/aotc/aotc/passes/internal/elementary"
)

// Elementary computes an elementary function. Scalar code loses little by a call, so it has
// one copy of each, except of Polygamma, whose code depends on its first operand.
func (s Scope) Elementary(fn ir.Fn, args []*loop.Instr) *loop.Instr {
	if s.HasVectors() || fn == ir.Polygamma {
		return elementary.Expand(s.B, s.apart(), fn, args...)
	}
	t := args[0].Type
	if !slices.ContainsFunc(s.built.Routines, func(r loop.Routine) bool { return r.Fn == fn && r.Result.Type == t }) {
		r := loop.Routine{Fn: fn, Params: ir.Map(args, func(*loop.Instr) *loop.Instr { return &loop.Instr{Kind: loop.Arg, Type: t} })}
		b := newBuilder(s.Machine)
		r.Body, r.Result = b.Block, elementary.Expand(b, nil, fn, r.Params...)
		s.built.Routines = append(s.built.Routines, r)
	}
	// The builder would fold constants with the host's library, which differs between machines.
	return s.B.Add(&loop.Instr{Kind: loop.Apply, Type: t, Fn: fn, Args: args})
}

// apart returns the way to make a rare call from here, or nil if there is none.
func (s Scope) apart() elementary.Apart {
	if !s.MayCall() {
		return nil
	}
	return func(b *loop.Builder, name string, room *loop.Instr, body func(*loop.Builder, *loop.Instr)) {
		c := s.Confine(b).NewCall(name)
		c.rare, room = true, c.Variable(room)
		c.Emit(func(s Scope) []*loop.Instr {
			body(s.B, room)
			return nil
		})
	}
}
