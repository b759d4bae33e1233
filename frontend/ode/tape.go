package ode

import (
	"github.com/aotc/aotc/frontend/aot"
	"github.com/aotc/aotc/frontend/internal/adaptive"
)

// A taped is one step of a solve, or all of them along a first axis.
type taped struct {
	instant
	y, slope aot.Array // at its start
	outcome
}

// An outcome is what a tape keeps of a trial.
type outcome struct {
	h       aot.Array // 0 if it was rejected
	quartic aot.Array // for its interpolant
	arrival aot.Array // the number of the time that it reached, or 0 if none
}

// A tape has a row for each step that was tried, and at least one more for the state at which they end.
type tape struct {
	rows  taped
	steps aot.Array
}

func (t tape) row(i aot.Array) taped {
	return aot.MapTree(func(leaf ...aot.Array) aot.Array { return leaf[0].At(i) }, t.rows)
}

// withTape tapes a solve as far as the time numbered last, and returns what use makes of the tape, which is of the
// types of like. That is NaN if the solve fails. The plain solve took so many steps.
func (p problem) withTape(last, steps aot.Array, like []aot.Array, use func(tape) []aot.Array) []aot.Array {
	// A solve that is being differentiated takes more steps, though seldom twice as many. If
	// the tape is still too short it is doubled, so all the tries together cost two solves at most.
	differentiated := adaptive.Worst(func(d ...aot.Array) aot.Array { return d[0] }, p.unit).Ne(0)
	type attempt struct {
		room, ended aot.Array
		results     []aot.Array
	}
	first := attempt{steps.Add(aot.Where(differentiated, steps, 0)).Add(1), last.Graph().Zeros(aot.Bool), like}
	return aot.While(first, func(a attempt) aot.Array { return a.ended.Not() }, func(a attempt) attempt {
		out := adaptive.Sized(a.room, func(room aot.Dim) []aot.Array {
			rows, end := p.record(last, room)
			ended := end.steps.Lt(room)
			results := use(tape{rows, aot.Where(ended.And(end.status.Eq(Done)), end.steps, 0)})
			return append(aot.MapTree(func(x ...aot.Array) aot.Array { return end.ifDone(x[0]) }, results), ended)
		})
		return attempt{a.room.Mul(2), out[len(like)], out[:len(like)]}
	}).results
}

// record tapes a solve until it reaches the time numbered last, fails or has no more room.
func (p problem) record(last aot.Array, room aot.Dim) (taped, clock) {
	type state struct {
		progress
		reached aot.Array // the number of the latest time
	}
	type result struct {
		state
		outcome
	}
	g := last.Graph()
	step := func(s state) result {
		goal := s.reached.Add(1)
		next, trial := p.try(s.progress, p.times.At(s.reached), p.times.At(goal))
		arrived := trial.accepted.And(trial.final)
		return result{
			state{next, aot.Where(arrived, goal, s.reached)},
			outcome{aot.Where(trial.accepted, trial.h, 0), combine(quarticWeights, trial.slopes).Mul(trial.h), aot.Where(arrived, goal, 0)},
		}
	}
	end, rows := aot.Scan(state{p.begin(), g.Zeros(aot.I64)}, g.Iota(aot.I64, room), func(s state, _ aot.Array) (state, taped) {
		r := aot.Cond(s.reached.Lt(last).And(s.status.Eq(Done)),
			func() result { return step(s) },
			func() result { return result{s, outcome{s.time.ZerosLike(), s.y.ZerosLike(), g.Zeros(aot.I64)}} })
		return r.state, taped{s.instant, s.y, s.slope, r.outcome}
	})
	return rows, end.clock
}
