package ode

import (
	"slices"

	"github.com/aotc/aotc/frontend/aot"
	"github.com/aotc/aotc/frontend/internal/adaptive"
)

// A function is one of the user's, on flat states, with values for the floats that it captures.
type function struct {
	f      adaptive.Func
	params []aot.Array
	offset int // of those among all of its model's
}

func (f function) call(when, y aot.Array) aot.Array { return f.f.Call(f.params, when, y)[0] }

func (f function) silent() function { return function{f.f.Silent(), f.params, f.offset} }

// differentiate returns g(x) and its derivative by the scalar x, where g calls f. If
// forward mode cannot take f, this transposes the pullback, which comes to the same.
func differentiate[Y any](f function, x aot.Array, g func(aot.Array) Y) (y, dy Y) {
	if !f.f.ReverseOnly() {
		return aot.JVP(x, x.OnesLike(), g)
	}
	y = g(x)
	return y, aot.Grad(y, func(cotangent Y) aot.Array {
		_, pullback := aot.VJP(x, g)
		return pullback(cotangent)
	})
}

// own returns f's part of a list that has an element for each parameter of its model.
func own[T any](f function, all []T) []T { return all[f.offset : f.offset+len(f.params)] }

// A model is all that a solve has derivatives by, beside its start and its times.
type model struct {
	slope               function
	event, jump, atStop *function // each may be nil
	// params has those of each function. If there are stops they come last, between -Inf and +Inf.
	params    []aot.Array
	hasStops  bool
	firstTime aot.Array // held still
}

// lift traces f for arguments like when and y, and adds its parameters to the model's.
func (m *model) lift(when, y aot.Array, f func(when, y aot.Array) aot.Array) *function {
	lifted, params := adaptive.Lift([]aot.Array{when, y}, func(args []aot.Array) []aot.Array { return []aot.Array{f(args[0], args[1])} })
	offset := len(m.params)
	m.params = slices.Concat(m.params, params)
	return &function{lifted, params, offset}
}

// each returns m with each of its functions changed.
func (m model) each(change func(function) function) model {
	m.slope = change(m.slope)
	for _, f := range []**function{&m.event, &m.jump, &m.atStop} {
		if *f != nil {
			changed := change(**f)
			*f = &changed
		}
	}
	return m
}

// with returns m for other values of its parameters.
func (m model) with(params []aot.Array) model {
	m.params = params
	return m.each(func(f function) function { return function{f.f, own(f, params), f.offset} })
}

// silent returns m without its Prints, for the solves and evaluations that only serve a derivative.
func (m model) silent() model { return m.each(function.silent) }

// reverseOnly reports whether any of m's functions has a rule that forward mode cannot use.
func (m model) reverseOnly() bool {
	return slices.ContainsFunc([]*function{&m.slope, m.event, m.jump, m.atStop}, func(f *function) bool { return f != nil && f.f.ReverseOnly() })
}

// pauses reports whether a solve ever does anything but take a step.
func (m model) pauses() bool { return m.event != nil || m.hasStops }

// endsAtEvent reports whether the state stays as it is after an event.
func (m model) endsAtEvent() bool { return m.event != nil && m.jump == nil }
