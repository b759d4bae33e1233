package ode

import (
	"github.com/aotc/aotc/frontend/aot"
	"github.com/aotc/aotc/frontend/internal/adaptive"
)

// A taped is one turn of a solve's loop, or all of them along a first axis.
type taped struct {
	instant
	y, slope, segment, due aot.Array // at its start
	leapt                  aot.Array
	trails                 []trail
	entry
}

// An entry is what a tape keeps of a move.
type entry struct {
	h       aot.Array
	bends   []aot.Array
	arrival aot.Array // how many outputs there are once it has made one, or 0 if it makes none
}

// A tape has a row for each turn, and at least one more for the state at which they end.
type tape struct {
	rows  taped
	turns aot.Array
}

// withTape tapes a solve until it has made so many outputs, and returns what use makes of the tape, which is of the
// types of like. That is NaN if the solve fails. The plain solve took so many steps.
func (s solver) withTape(outputs, steps aot.Array, like []aot.Array, use func(tape) []aot.Array) []aot.Array {
	// A solve that is being differentiated takes more steps, though seldom twice as many. If
	// the tape is still too short it is doubled, so all the tries together cost two solves at most.
	room := steps.Add(aot.Where(moves(s.unit), steps, 0)).Add(1)
	if s.endsAtEvent() { // each output after it takes a turn
		room = room.Add(outputs)
	}
	type attempt struct {
		room, ended aot.Array
		results     []aot.Array
	}
	first := attempt{room, outputs.Graph().Zeros(aot.Bool), like}
	return aot.While(first, func(a attempt) aot.Array { return a.ended.Not() }, func(a attempt) attempt {
		out := adaptive.Sized(a.room, func(room aot.Dim) []aot.Array {
			t, end := s.record(outputs, room)
			ended := t.turns.Lt(room)
			results := use(tape{t.rows, aot.Where(ended.And(end.status.Eq(Done)), t.turns, 0)})
			return append(aot.MapTree(func(x ...aot.Array) aot.Array { return end.ifDone(x[0]) }, results), ended)
		})
		return attempt{a.room.Mul(2), out[len(like)], out[:len(like)]}
	}).results
}

// record tapes a solve until it has made so many outputs, fails or has no more room.
func (s solver) record(outputs aot.Array, room aot.Dim) (tape, clock) {
	type state struct {
		progress
		made, turns aot.Array
	}
	type result struct {
		state
		entry
	}
	g := outputs.Graph()
	turn := func(now state) result {
		goal := now.made.Add(s.firstOutput())
		next, m := s.advance(now.progress, s.times.At(aot.Maximum(goal.Sub(1), 0)), s.times.At(goal))
		made := now.made.Add(m.arrived.As(aot.I64))
		return result{state{next, made, now.turns.Add(1)}, entry{m.h, m.bends, aot.Where(m.arrived, made, 0)}}
	}
	end, rows := aot.Scan(state{s.begin(), g.Zeros(aot.I64), g.Zeros(aot.I64)}, g.Iota(aot.I64, room), func(now state, _ aot.Array) (state, taped) {
		r := aot.Cond(now.made.Lt(outputs).And(now.status.Eq(Done)),
			func() result { return turn(now) },
			func() result { return result{now, entry{now.time.ZerosLike(), s.noBends(), g.Zeros(aot.I64)}} })
		return r.state, taped{now.instant, now.y, now.slope, now.segment, now.due, now.lookout.leapt, now.trails, r.entry}
	})
	return tape{rows, end.turns}, end.clock
}
