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
		return elementary.Expand(s.B, fn, args...)
	}
	t := args[0].Type
	if !slices.ContainsFunc(s.built.Routines, func(r loop.Routine) bool { return r.Fn == fn && r.Result.Type == t }) {
		r := loop.Routine{Fn: fn, Params: ir.Map(args, func(*loop.Instr) *loop.Instr { return &loop.Instr{Kind: loop.Arg, Type: t} })}
		b := newBuilder(s.Machine)
		r.Body, r.Result = b.Block, elementary.Expand(b, fn, r.Params...)
		s.built.Routines = append(s.built.Routines, r)
	}
	// The builder would fold constants with the host's library, which differs between machines.
	return s.B.Add(&loop.Instr{Kind: loop.Apply, Type: t, Fn: fn, Args: args})
}
