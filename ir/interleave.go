package ir

import "slices"

// The elements of a Vmap make their callbacks and prints in order, so one that reports its progress would have to
// finish before the next began. If all such ops are Interleaved, the elements stay together, on threads or in
// lanes, and each of those ops runs for one element after another when they reach it.
//
//	vmap { scan { y = while ...; callback interleaved y } }  =>  scan { ys = map { while ... }; scan(ys) { callback interleaved y } }

// Interleave marks the ops in r that may be Interleaved.
func (r *Region) Interleave() {
	r.Walk(func(op *Op) { op.Interleaved = Is(Callback, Print)(op) && len(op.Results) == 0 })
}

// Interleaves reports whether all the callbacks and prints that r runs are Interleaved, and within nothing but loops and branches.
func (r *Region) Interleaves() bool {
	return !slices.ContainsFunc(r.Ops, func(op *Op) bool {
		if Is(Scan, While, Switch, Sized, Vmap)(op) {
			return slices.ContainsFunc(op.Regions, func(r *Region) bool { return !r.Interleaves() })
		}
		return !op.Interleaved && op.Contains(func(op *Op) bool { return op.Kind == Callback || op.Prints() })
	})
}

// withoutCallbacks is the rule that leaves out callbacks, which must have no results.
func withoutCallbacks(b *Builder, op *Op, args []*Value) []*Value {
	switch {
	case op.Kind == Callback:
		return nil
	case op.Contains(Is(Callback)):
		return b.CopyWith(op, args, withoutCallbacks)
	}
	return Copy(b, op, args)
}
