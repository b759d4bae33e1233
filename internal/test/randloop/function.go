package randloop

import (
	"fmt"

	"github.com/aotc/aotc/frontend/aot"
)

// A function maps an array to another of the same shape. It is a main loop under some transforms.
type function = part[func(s scope, x array) array]

func (g generator) function(r rank) function {
	switch choice := g.IntN(10); {
	case choice < 4 && *g.derivatives > 0:
		*g.derivatives--
		return g.gradient(g.function(r))
	case choice == 4 && *g.derivatives > 0:
		*g.derivatives--
		return tangent(g.function(r))
	case choice == 5:
		return branched(g.function(r))
	case r == matrix && g.IntN(2) == 0:
		return mapped(g.function(vector))
	}
	return g.mainLoop(r)
}

func (generator) gradient(f function) function {
	return function{call("grad", f), func(s scope, x array) array {
		loss := func(x array) array { return f.trace(s, x).Square().Sum() }
		if !s.reference {
			return aot.Grad(x, loss)
		}
		flat, unravel := aot.Ravel(x)
		_, slopes := aot.Scan(aot.None{}, x.Graph().Eye(aot.F64, flat.Dim(0)), func(_ aot.None, unit array) (aot.None, array) {
			_, slope := aot.JVP(x, unravel(unit), loss)
			return aot.None{}, slope
		})
		return unravel(slopes)
	}}
}

func tangent(f function) function {
	return function{call("jvp", f), func(s scope, x array) array {
		y, dy := aot.JVP(x, x.Add(0.5), func(x array) array { return f.trace(s, x) })
		return y.Add(dy)
	}}
}

// branched runs f in a branch that is taken, though the compiler cannot know that.
func branched(f function) function {
	return function{call("cond", f), func(s scope, x array) array {
		return aot.Cond(x.Max().Gt(-1e9), func() array { return f.trace(s, x) }, x.Neg)
	}}
}

func mapped(f function) function {
	return function{call("vmap", f), func(s scope, x array) array {
		return vmap(s, x, func(row array) array { return f.trace(s, row) })
	}}
}

// vmap is aot.Vmap, or a Scan in the reference.
func vmap[X, Y any](s scope, xs X, f func(X) Y) Y {
	if !s.reference {
		return aot.Vmap(xs, f)
	}
	_, ys := aot.Scan(aot.None{}, xs, func(_ aot.None, x X) (aot.None, Y) { return aot.None{}, f(x) })
	return ys
}

// mainLoop takes a step for each column.
func (g generator) mainLoop(r rank) function {
	body := g.block(r, g.IntN(3))
	loop := oneOf(g, forSize, forSize, forValue, while, scan)
	var options []aot.LoopOption
	switch g.IntN(6) {
	case 0:
		loop.text, options = loop.text+" checkpoint", append(options, aot.Checkpoint())
	case 1:
		if loop.text != "while" {
			loop.text, options = loop.text+" reversed", append(options, aot.Reversed())
		}
	}
	return function{fmt.Sprintf("%s{%s}", loop, body), func(s scope, x array) array {
		s.input = x
		last := loop.trace(x.Dim(-1), state{x, x.Mean()}, func(i array, st state) state {
			s.step, s.i = i, i
			return body.trace(s, st)
		}, options)
		return last.c.Add(last.total)
	}}
}

// A loop is one way to write a loop of n steps.
type loop = part[func(n aot.Dim, init state, step func(i array, st state) state, options []aot.LoopOption) state]

func forSize() loop {
	return loop{"for", func(n aot.Dim, init state, step func(array, state) state, options []aot.LoopOption) state {
		return aot.For(n, init, step, options...)
	}}
}

// forValue has a count that is data.
func forValue() loop {
	return loop{"for value", func(n aot.Dim, init state, step func(array, state) state, options []aot.LoopOption) state {
		return aot.For(init.total.Gt(0).As(aot.I64).Neg().Add(n), init, step, options...)
	}}
}

func while() loop {
	return loop{"while", func(n aot.Dim, init state, step func(array, state) state, options []aot.LoopOption) state {
		return countUp(init.c.Graph().Full(aot.I64, n), init, step, options...)
	}}
}

func countUp(n array, init state, step func(array, state) state, options ...aot.LoopOption) state {
	type counting struct {
		i  array
		st state
	}
	return aot.While(counting{n.ZerosLike(), init}, func(c counting) array { return c.i.Lt(n) }, func(c counting) counting {
		return counting{c.i.Add(1), step(c.i, c.st)}
	}, options...).st
}

// scan also stacks a result of each step.
func scan() loop {
	return loop{"scan", func(n aot.Dim, init state, step func(array, state) state, options []aot.LoopOption) state {
		last, totals := aot.Scan(init, init.c.Graph().Iota(aot.I64, n), func(st state, i array) (state, array) {
			return step(i, st), st.total
		}, options...)
		return state{last.c.Add(totals), last.total}
	}}
}
