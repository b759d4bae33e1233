package ir

import "slices"

// A Print writes once for each time that the program reaches it, but a derivative runs its function
// again, and a Vmap runs all its elements at once. So such a function is split in two: a copy that only prints,
// and a silent one, which is transformed just as it would have been without the Print.
//
//	y = exp x; print y; z = mul y, w   =>   y = exp x; print y
//	                                        { y = exp x; z = mul y, w }
//
// Simplifying drops what the first copy does not print, and merges what the two have in common.

// Prints reports whether op itself, leaving aside the ops nested in it, may print.
func (op *Op) Prints() bool { return op.Kind == Print || op.Loud }

// Printed emits what r prints when it runs on args, and returns r without that.
func (b *Builder) Printed(r *Region, args []*Value) *Region {
	if !r.Contains((*Op).Prints) {
		return r
	}
	b.Inline(r.PrintingPart(), args)
	return b.Silenced(r)
}

// PrintingPart returns a view of r, for copying, that has no results and ends with its last op that prints.
// The checks before that op stay, so nothing is printed after one has failed.
func (r *Region) PrintingPart() *Region {
	ops := r.Ops
	for len(ops) > 0 && !ops[len(ops)-1].Contains((*Op).Prints) {
		ops = ops[:len(ops)-1]
	}
	return &Region{Params: r.Params, Ops: slices.Clip(ops)}
}

// Silenced returns the closed region r, or a copy of it if need be, so that running it prints nothing.
func (b *Builder) Silenced(r *Region) *Region {
	if !r.Contains((*Op).Prints) {
		return r
	}
	return b.Rewritten(r, Silent)
}

// Silent is the rule that leaves out what an op prints when it runs. The Prints in its
// rules stay, since they are for a derivative that has yet to be taken.
func Silent(b *Builder, op *Op, args []*Value) []*Value {
	switch {
	case op.Kind == Print:
		return nil
	case !op.Contains((*Op).Prints):
		return Copy(b, op, args)
	case op.Kind == Call:
		return b.CopyCall(op, "silent", args, Silent)
	}
	attrs := op.Attrs
	attrs.Loud = false
	return b.remake(op, attrs, args, func(v *Value) Type { return v.Type }, func(b *Builder, r *Region, params []*Value) []*Value {
		if slices.Contains(op.Runs(), r) {
			return b.InlineWith(r, params, Silent)
		}
		return b.Inline(r, params)
	})
}

// HoldsPrint reports whether r has a Print anywhere: in what it runs, in a rule or in a callee.
func (r *Region) HoldsPrint() bool { return (&Func{Body: r}).Holds(Print) }

// Piece is a part of what a Print writes: some text and then, if it has a DType, an array.
// Shapes are given at run time, so one Print serves a function that is called at several sizes.
type Piece struct {
	Text  string
	DType string // as a directive spells it
	Rank  int
}
