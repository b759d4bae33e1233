package randprog

import (
	"fmt"

	"github.com/aotc/aotc/frontend/aot"
)

var (
	loopOptions  = [][]aot.LoopOption{nil, nil, nil, nil, {aot.Reversed()}, {aot.Reversed()}, {aot.Checkpoint()}, {aot.Reversed(), aot.Checkpoint()}}
	whileOptions = [][]aot.LoopOption{nil, nil, nil, nil, nil, {aot.MaxSteps(2)}, {aot.MaxSteps(2)}, {aot.Checkpoint()}}
)

// over returns a shape to run over, and that of its rows, for a loop that stacks along axis.
func (g generator) over(axis shape) (xs expr, row shape) {
	if g.pick(2) == 0 {
		return g.small().expr(axis), scalar
	}
	a := g.small().expr(matrix)
	if axis == alongN {
		return a, alongM
	}
	return node("transpose", func(e env) aot.Array { return a.trace(e).Transpose() }, a), alongN
}

// stackAxis returns an axis along which rows can be stacked to make s, which is not a scalar.
func (g generator) stackAxis(s shape) shape {
	if s == matrix {
		return shape(1 + g.pick(2))
	}
	return s
}

func upright(stacked aot.Array, axis shape) aot.Array {
	if axis == alongM {
		return stacked.Transpose()
	}
	return stacked
}

func (g generator) scan(s shape) expr {
	axis, carry, stacks := shape(1+g.pick(2)), s, s != scalar && g.pick(2) == 0
	if stacks {
		axis, carry = g.stackAxis(s), g.shape()
	}
	xs, row := g.over(axis)
	init, inner := g.small().expr(carry), g.with(row, carry)
	next, y := inner.binary(carry), inner.with(carry).small().expr(s&^axis)
	option := g.pick(len(loopOptions))
	return node(fmt.Sprint("scan", stacks, option), func(e env) aot.Array {
		last, ys := aot.Scan(init.trace(e), xs.trace(e), func(c, x aot.Array) (aot.Array, aot.Array) {
			d := squash(next.trace(e.with(x, c)))
			return d, y.trace(e.with(x, c, d))
		}, loopOptions[option]...)
		if stacks {
			return upright(ys, axis)
		}
		return last
	}, init, xs, next, y)
}

// counted is a For with two carries, which may swap, and one of which may be updated an element at a time.
func (g generator) counted(s shape) expr {
	first, second, count := g.small().expr(s), g.small().expr(s), g.small().expr(scalar)
	next, how := g.with(s, scalar, s).expr(s), g.pick(3)
	return node(fmt.Sprint("for", how), func(e env) aot.Array {
		start := [2]aot.Array{first.trace(e), second.trace(e)}
		n := aot.Operand(3)
		switch {
		case how == 1:
			n = squash(count.trace(e)).Mul(5).Add(1.37).As(aot.I32)
		case how == 2 && s != scalar:
			n = start[0].Dim(0)
		}
		last := aot.For(n, start, func(i aot.Array, c [2]aot.Array) [2]aot.Array {
			d := squash(next.trace(e.with(c[0], i.As(aot.F64).Mul(0.1), c[1])))
			if how == 2 && s != scalar {
				return [2]aot.Array{c[1].Set(d.At(i), i), c[0].AddAt(c[1].At(0).Mul(0.1), i)}
			}
			return [2]aot.Array{c[1], d}
		})
		return last[0].Sub(last[1].Mul(0.5))
	}, first, second, count, next)
}

func (g generator) while(s shape) expr {
	init, clock, next := g.small().expr(s), g.small().expr(scalar), g.with(scalar, s).expr(s)
	option := g.pick(len(whileOptions))
	return node(fmt.Sprint("while", option), func(e env) aot.Array {
		return aot.While([2]aot.Array{squash(clock.trace(e)), init.trace(e)},
			func(c [2]aot.Array) aot.Array { return c[0].Lt(0.4321) },
			func(c [2]aot.Array) [2]aot.Array {
				return [2]aot.Array{c[0].Add(0.29), squash(next.trace(e.with(c[0], c[1])))}
			}, whileOptions[option]...)[1]
	}, init, clock, next)
}

func (g generator) cond(s shape) expr {
	p, a, b, c := g.small().expr(scalar), g.expr(s), g.small().expr(s), g.variable(s)
	three := g.pick(2) == 0
	return node(fmt.Sprint("cond", three), func(e env) aot.Array {
		branch := func(x expr) func() aot.Array { return func() aot.Array { return x.trace(e) } }
		if three {
			return aot.Switch(squash(p.trace(e)).Mul(2.9).Add(1.49).As(aot.U32), branch(c), branch(a), branch(b))
		}
		return aot.Cond(p.trace(e).Gt(-0.0456), branch(a), branch(b))
	}, p, a, b, c)
}

func (g generator) vmap(s shape) expr {
	if s == scalar {
		v := g.vmap(alongN)
		return node("total", func(e env) aot.Array { return squash(v.trace(e).Sum()) }, v)
	}
	axis := g.stackAxis(s)
	xs, row := g.over(axis)
	y := g.with(row).expr(s &^ axis)
	return node("vmap", func(e env) (ys aot.Array) {
		f := func(x aot.Array) aot.Array { return y.trace(e.with(x)) }
		if e.plain {
			_, ys = aot.Scan(aot.None{}, xs.trace(e), func(c aot.None, x aot.Array) (aot.None, aot.Array) { return c, f(x) })
		} else {
			ys = aot.Vmap(xs.trace(e), f)
		}
		return upright(ys, axis)
	}, xs, y)
}

// call applies one function twice. It captures the variables around it, and has a second result that may go unused.
func (g generator) call(s shape) expr {
	other := g.shape()
	first, second, inner := g.small().expr(s), g.small().expr(other), g.with(other, s)
	y, z, how := inner.expr(s), inner.small().expr(other), g.pick(3)
	return node(fmt.Sprint("call", how), func(e env) aot.Array {
		f := func(x [2]aot.Array) [2]aot.Array {
			return [2]aot.Array{squash(y.trace(e.with(x[1], x[0])).Add(x[0])), z.trace(e.with(x[1], x[0]))}
		}
		call := aot.Call[[2]aot.Array, [2]aot.Array]
		if e.plain {
			call = func(x [2]aot.Array, f func([2]aot.Array) [2]aot.Array) [2]aot.Array { return f(x) }
		}
		x := [2]aot.Array{first.trace(e), second.trace(e)}
		once := call(x, f)
		switch how {
		case 0:
			return call(once, f)[0]
		case 1: // the second call has an argument that is a constant, and so has other derivatives and another batch
			return call([2]aot.Array{once[0], x[1].OnesLike()}, f)[0]
		}
		return once[0].Sub(call([2]aot.Array{x[0].Neg(), once[1]}, f)[0].Mul(0.5))
	}, first, second, y, z)
}

// derivative nests a derivative, of either mode, inside those that the test takes.
func (g generator) derivative(s shape) expr {
	at, y, forward := g.small().expr(s), g.with(s).expr(s), g.pick(2) == 0
	return node(fmt.Sprint("derivative", forward), func(e env) aot.Array {
		x := at.trace(e)
		f := func(x aot.Array) aot.Array { return y.trace(e.with(x)).Mul(x) }
		if forward {
			_, slope := aot.JVP(x, e.vars[s], f)
			return squash(slope)
		}
		return squash(aot.Grad(x, func(x aot.Array) aot.Array { return f(x).Sum() }))
	}, at, y)
}
