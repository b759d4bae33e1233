// Package inplace makes a step of a loop cost only the elements that it reads and writes.
//
// Arrays in the IR are values: a Scatter gives a new version of its array, and the old one
// is still there to be read. A version is updated in place only if nothing needs it
// afterward, and its gradient is accumulated in place only if a Gather or Scatter names the
// array itself, not a row or a transpose of it. Programs are not written that way, and
// neither is what Vmap makes of them. These rewrites bring them to that form:
//
//	rotate.go    carries that change places stay where they are
//	rows.go      a Scan over the rows of an array indexes the array
//	update.go    an update of a row or a transpose updates the array
//	read.go      a read of a row, a transpose or a slice reads the array
//	either.go    a read of one of several arrays chooses among their elements
//	choose.go    a choice between two versions chooses only where they differ
//	order.go     the reads of a version come before its update
//	postpone.go  where they cannot, an update in a branch or a loop is made after it,
//	undo.go      and is undone for the read
//
// They share usage.go, versions.go and view.go. Each keeps the program's values and derivatives. Outside loops and Vmaps nothing changes.
package inplace

import (
	"sync"

	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/passes/internal/flow"
	"github.com/aotc/aotc/passes/internal/simplify"
	"github.com/aotc/aotc/passes/internal/tuning"
)

// Func returns f, which has been simplified, with its updates made fit to run in place.
func Func(f *ir.Func) *ir.Func {
	s := study(f)
	for range tuning.InPlaceRounds {
		next := s.after(rotateRoles, indexRows, updateWhole, readWhole, readEither, chooseUpdates)
		if next.Func == s.Func {
			s = s.after(orderReads)
			next = s.after(postponeUpdates)
		}
		if next.Func == s.Func {
			break
		}
		s = study(simplify.Func(next.Func))
	}
	if next := undoUpdates(s); next != s.Func {
		return simplify.Func(next)
	}
	return s.Func
}

// A subject is a function, and what the rewrites need to know of it. Most change nothing, so that is found once, when it is first asked for.
type subject struct {
	*ir.Func
	versions func() *Versions
	lasting  func() flow.Set
}

func study(f *ir.Func) subject {
	versions := sync.OnceValue(func() *Versions { return VersionsIn(f.Body) })
	return subject{f, versions, sync.OnceValue(func() flow.Set { return versions().lasting(f.Body) })}
}

// after applies some rewrites in turn. Each returns the function itself if it changes nothing.
func (s subject) after(rewrites ...func(subject) *ir.Func) subject {
	for _, rewrite := range rewrites {
		if next := rewrite(s); next != s.Func {
			s = study(next)
		}
	}
	return s
}

// rewrite returns f with each chosen op replaced, or f itself if none is chosen. Replace is
// given what was noted of the op, and the rule with which to copy the ops in its regions.
func rewrite[T any](f *ir.Func, chosen map[*ir.Op]T, replace func(*ir.Builder, *ir.Op, []*ir.Value, T, ir.Rule) []*ir.Value) *ir.Func {
	if len(chosen) == 0 {
		return f
	}
	var rule ir.Rule
	rule = func(b *ir.Builder, op *ir.Op, args []*ir.Value) []*ir.Value {
		if noted, ok := chosen[op]; ok {
			return replace(b, op, args, noted, rule)
		}
		return b.CopyWith(op, args, rule)
	}
	return f.Transform(rule)
}

// repeats reports whether op runs its region many times.
func repeats(op *ir.Op) bool { return op.Kind.IsLoop() || op.Kind == ir.Vmap }

func branches(op *ir.Op) bool { return op.Kind == ir.Switch || op.Kind == ir.Sized }
