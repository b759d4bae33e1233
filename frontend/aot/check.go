package aot

import (
	"slices"
	"strings"

	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/ir/export"
)

// A failed call names the check that failed by its number. While a trace goes on, the checks of one
// line share a number, so that the bodies that hold them are equal and can be shared. Once it ends,
// the checks that were reached by different calls get numbers of their own, except in code that is shared.

// A checkKey says which checks share a number during a trace.
type checkKey struct {
	export.Failure          // with no chain
	certain        ir.Error // what to tell the user, if the check cannot pass
}

// check makes the call fail unless ok is true. The message holds {0}, {1} and so on for the values.
func (g *Graph) check(ok Array, message string, values ...Array) {
	g.checkKnowing(ir.Error{}, ok, message, values...)
}

// checkKnowing is check, given the fault to report if ok is known to be false.
func (g *Graph) checkKnowing(certain ir.Error, ok Array, message string, values ...Array) {
	b, pos := g.builder(), g.here().pos
	b.Pos = pos
	b.Emit(ir.Attrs{Kind: ir.Assert, Index: g.failure(certain, pos, message, len(values))}, g.useAll(slices.Insert(values, 0, ok)), nil)
}

// failure returns the number for a check.
func (g *Graph) failure(certain ir.Error, pos ir.Pos, message string, values int) int {
	e, key := g.export, checkKey{export.Failure{Pos: pos.Alone(), Message: message, Values: values}, certain}
	if _, known := g.failures[key]; !known {
		g.failures[key], e.Failures = len(e.Failures), append(e.Failures, key.Failure)
	}
	return g.failures[key]
}

// opsUnder returns the ops of r at any depth, with those of rules and callees once each. Equal regions give matching lists.
func opsUnder(r *ir.Region, callees bool) (ops []*ir.Op) {
	seen := map[*ir.Region]bool{}
	var visit func(r *ir.Region)
	visit = func(r *ir.Region) {
		if seen[r] {
			return
		}
		seen[r] = true
		r.Walk(func(op *ir.Op) {
			if ops = append(ops, op); op.Rules != nil {
				visit(op.Rules.Forward)
				visit(op.Rules.Adjoint)
			} else if op.Kind == ir.Call && callees {
				visit(op.Callee.Body)
			}
		})
	}
	visit(r)
	return ops
}

// standFor shortens the chains of some ops to what is also true of others, which match them.
func standFor(ops, others []*ir.Op) {
	for i, op := range ops {
		if other := others[i].Pos; op.Pos.File == other.File && op.Pos.Line == other.Line {
			op.Pos = op.Pos.Common(other)
		}
	}
}

func checksIn(ops []*ir.Op) []*ir.Op {
	return slices.DeleteFunc(ops, func(op *ir.Op) bool { return op.Kind != ir.Assert })
}

// numberChecks gives the checks of a finished trace a number for each chain.
func (g *Graph) numberChecks() {
	e := g.export
	if len(e.Failures) == 0 {
		return
	}
	keepRepeatsEqual(e.Func)
	byNumber := make([][]*ir.Op, len(e.Failures))
	for _, op := range checksIn(opsUnder(e.Func.Body, true)) {
		byNumber[op.Index] = append(byNumber[op.Index], op)
	}
	for number, checks := range byNumber {
		for i, group := range groupByChain(checks) {
			failure, own := e.Failures[number], number
			if i > 0 {
				own, e.Failures = len(e.Failures), append(e.Failures, failure)
			}
			failure.Pos = group[0].Pos
			for _, op := range group {
				op.Index, failure.Pos = own, failure.Pos.Common(op.Pos)
			}
			failure.Pos = forFailedCall(failure.Pos)
			e.Failures[own] = failure
		}
	}
}

// forFailedCall drops a chain that has no helper in it, only function literals that are written where they are used.
// The line says all that, and the error stays one line long.
func forFailedCall(pos ir.Pos) ir.Pos {
	inner := pos
	for _, outer := range pos.Callers() {
		if !strings.HasPrefix(inner.Func(), outer.Func()+".") || inner.File != outer.File || inner.Line < outer.Line {
			return pos
		}
		inner = outer
	}
	return pos.Alone()
}

// maxChains bounds the messages for one line, which a recursion may reach in millions of ways. At this, they come to some 30 kB.
const maxChains = 64

// groupByChain tells the checks of one line apart by as many of their callers as maxChains allows.
// The nearest always counts, since the source has only so many calls.
func groupByChain(checks []*ir.Op) [][]*ir.Op {
	if whole := groupBy(checks, func(op *ir.Op) ir.Pos { return op.Pos }); len(whole) <= maxChains {
		return whole
	}
	groups, next := [][]*ir.Op{checks}, map[*ir.Op]ir.Pos{}
	for _, op := range checks {
		next[op] = op.Pos
	}
	for depth := 0; ; depth++ {
		var finer [][]*ir.Op
		ended := true
		for _, group := range groups {
			finer = append(finer, groupBy(group, func(op *ir.Op) ir.Pos {
				caller := next[op].Caller()
				next[op], ended = caller, ended && caller.File == ""
				return ir.Pos{File: caller.File, Line: caller.Line}
			})...)
		}
		if ended || depth > 0 && len(finer) > maxChains {
			return groups
		}
		groups = finer
	}
}

// groupBy returns the groups of xs that have equal keys, in order of their first members.
func groupBy[X any, K comparable](xs []X, key func(X) K) (groups [][]X) {
	places := map[K]int{}
	for _, x := range xs {
		k := key(x)
		if _, known := places[k]; !known {
			places[k], groups = len(groups), append(groups, nil)
		}
		groups[places[k]] = append(groups[places[k]], x)
	}
	return groups
}
