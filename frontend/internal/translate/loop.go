package translate

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/aotc/aotc/ir"
)

// A trial is one translation of a loop's body, from a guess at what the loop changes.
type trial struct {
	b       *ir.Builder
	carries []*ir.Value // b's parameters after the step's number, one for each phi of the guess
	start   *state
	discard func() // stops counting its ops
	// leaves says that the loop may end other than by its test.
	leaves bool
}

// loop emits a loop. It first guesses that this changes only what it did the last time, or nothing. Then it translates the
// body, and joins the state before the loop with the one after that, until the guess covers all that differs.
func (t *translator) loop(l loop) {
	to := t.enter(l.label, true)
	defer t.leave()
	first := l.test()
	t.at(l.node)
	if t.short[site{l.node.End(), t.b.Pos}] {
		first = t.peel(l, to, first)
	}
	if t.at(l.node); isZero(first) || t.hasPanicked() {
		return
	}
	more := t.newCell(l.node.End(), number{first}) // a range's counter has the start

	if t.carried[more.site] == nil {
		t.carried[more.site] = map[slot]bool{{site: more.site}: true}
	}
	carried := &carrySet{slots: t.carried[more.site], cells: map[slotOf]*cell{}}
	entry := side{state: t.state, b: t.b}
	guess := t.join([2]side{entry, entry}, carried)
	for growth := 0; ; {
		escaped := len(t.escaped)
		try, end := t.try(l, to, more, guess)
		found := t.join([2]side{entry, {state: end, b: try.b}}, carried)
		if len(t.escaped) > escaped { // such a slice can be made another way
			try.discard()
			continue
		}
		if t.outline(found) == t.outline(guess) {
			t.emitLoop(l, to, more, try, found)
			return
		}
		try.discard()
		if found.hasOutgrown(guess) {
			if growth++; growth > maxGrowth {
				t.refuse(l.node, "make it at its full length before the loop, and use a part", "a loop in which a slice may grow at every step")
			}
		}
		for _, p := range found.phis {
			carried.slots[p.slot] = true
		}
		guess = found
	}
}

// maxGrowth is how often a loop's arrays may be found to need more room. A few slices that take each other's places need it once each.
const maxGrowth = 8

// hasOutgrown reports whether an array has another shape than it had in an earlier join.
func (j *join) hasOutgrown(earlier *join) bool {
	return slices.ContainsFunc(j.phis, func(p phi) bool {
		i := slices.IndexFunc(earlier.phis, func(old phi) bool { return old.slot == p.slot })
		return i >= 0 && !earlier.phis[i].placeholder.Equal(p.placeholder.Type)
	})
}

// try translates one step, with the test that follows it.
func (t *translator) try(l loop, to target, more *cell, guess *join) (try trial, end *state) {
	try.b, try.discard = t.b.Nest(), t.trace.Mark()
	try.b.Params(ir.Type{DType: ir.I64})
	try.carries = try.b.Params(ir.Types(guess.placeholders())...)
	try.start = t.within(try.b, guess.replaced(guess.placeholders(), try.carries), t.resume)
	if len(t.escaped) > 0 {
		t.boundCounter(l, try)
	}
	end = t.within(try.b, try.start, func() {
		t.scoped(l.body)
		t.at(l.node)
		t.land(to.continuing)
		try.leaves = !t.isRunning()
		t.setScalar(more, t.boolean(false))
		t.ifRunning(func() {
			l.post()
			t.setScalar(more, l.test())
		})
		t.land(to.breaking)
	})
	return try, end
}

// outline describes all of a loop's joined state but the values of its phis.
func (t *translator) outline(j *join) string {
	var text strings.Builder
	for _, c := range j.ordered() {
		held := j.cells[c]
		fmt.Fprintln(&text, "cell", c.serial, held.fault != nil, held.version == t.cells[c].version)
		mapSlices(held.value, func(s slice) slice {
			fmt.Fprintln(&text, "slice", s.of.cell.serial, s.stale != nil)
			return s
		})
		for _, x := range numbersOf(held.value) {
			switch {
			case x.Owner == nil:
				fmt.Fprintln(&text, "phi", x.Type)
			case isInt(x):
				fmt.Fprintln(&text, t.formula(x))
			default:
				fmt.Fprintf(&text, "%p\n", x)
			}
		}
	}
	twins := ir.Map(slices.Collect(maps.Keys(j.twins)), func(pair [2]*cell) string { return fmt.Sprint(pair[0].serial, pair[1].serial, j.twins[pair]) })
	return fmt.Sprintln(text.String(), slices.Sorted(slices.Values(twins)), j.jumps)
}

// emitLoop emits a loop whose body has been translated.
func (t *translator) emitLoop(l loop, to target, more *cell, try trial, found *join) {
	inits := ir.Map(found.phis, func(p phi) *ir.Value { return t.detached(p, p.from[0]) })
	nexts := ir.Map(found.phis, func(p phi) *ir.Value { return p.from[1] })
	var last []*ir.Value
	switch count := t.count(l, try, inits, nexts); {
	case count == nil:
		last = t.emitWhile(try, slices.Index(found.placeholders(), found.scalar(more)), inits, nexts)
	case t.isShort(count, try.b.Region):
		try.discard()
		t.unroll(l, to, count)
		t.short[more.site] = !mayLeave(l.node)
		return
	default:
		last = t.emitCounted(count, try, inits, nexts)
	}
	for k, p := range found.phis {
		last[k] = t.detached(p, last[k])
	}
	t.state = found.replaced(found.placeholders(), last)
}

// emitWhile emits a loop that goes on while carry k is true, and returns its last carries.
func (t *translator) emitWhile(try trial, k int, inits, nexts []*ir.Value) []*ir.Value {
	// The op wants that carry first.
	swap := func(values []*ir.Value) []*ir.Value {
		values[0], values[k] = values[k], values[0]
		return values
	}
	swap(try.b.Region.Params[1:])
	body := try.b.Return(t.seal(try.b, swap(nexts))...)
	return swap(t.b.Emit(ir.Attrs{Kind: ir.While, Carries: len(inits)}, swap(inits), ir.Types(nexts), body))
}
