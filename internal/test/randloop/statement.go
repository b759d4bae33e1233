package randloop

import (
	"fmt"

	"github.com/aotc/aotc/frontend/aot"
)

// state is what the main loop carries.
type state struct {
	c     array // a vector or a matrix
	total array // a scalar
}

func (st state) with(c array) state { return state{c, st.total} }

// A statement changes the state.
type statement = part[func(s scope, st state) state]

// block draws one or two statements, which nest at most depth deep.
func (g generator) block(r rank, depth int) statement {
	first := g.statement(r, depth)
	if g.IntN(3) > 0 {
		return first
	}
	second := g.statement(r, min(depth, 1))
	return statement{first.text + "; " + second.text, func(s scope, st state) state { return second.trace(s, first.trace(s, st)) }}
}

func (g generator) statement(r rank, depth int) statement {
	if depth == 0 {
		forms := []func(rank) statement{g.set, g.set, g.set, g.swap, g.setWindow, g.accumulate, g.trial, g.scratch, g.refresh}
		return forms[g.IntN(len(forms))](r)
	}
	forms := []func(rank, int) statement{g.cond, g.cond, g.cases, g.innerLoop, g.innerLoop, g.called}
	if r == matrix {
		forms = append(forms, g.eachRow, g.eachRow, g.oneRow)
	}
	return forms[g.IntN(len(forms))](r, depth-1)
}

// A place is some elements of the state's array, with ways to read and write them.
type place struct {
	text  string
	read  func(s scope, st state, c array) array
	write func(s scope, st state, c, v array) array
}

func (p place) String() string { return p.text }

// place draws the elements at some columns. The indices are worked out from st, whatever array they are used on.
func (g generator) place(r rank, columns index) place {
	update, sign := array.Set, "="
	if g.IntN(3) == 0 {
		update, sign = func(c array, v aot.Operand, index ...aot.Operand) array { return c.AddAt(squash(v.(array)), index...) }, "+="
	}
	// The indices apply to a view of the array, which is turned back once it is updated.
	unchanged := func(c, _ array) array { return c }
	name, view, back := "c", unchanged, unchanged
	indices := []index{columns}
	if r == matrix {
		switch g.IntN(6) {
		case 0:
			transpose := func(c, _ array) array { return c.Transpose() }
			name, view, back = "c.T", transpose, transpose
		case 1:
			name, view = "c.flat", func(c, _ array) array { return flatten(c) }
			back = func(c, like array) array { return c.Reshape(like.Shape()...) }
		default:
			indices = []index{g.row(), columns}
		}
	}
	at := func(s scope, st state) (operands []aot.Operand) {
		for _, i := range indices {
			operands = append(operands, i.trace(s, st))
		}
		return operands
	}
	return place{
		text:  fmt.Sprint(name, indices, sign),
		read:  func(s scope, st state, c array) array { return view(c, c).At(at(s, st)...) },
		write: func(s scope, st state, c, v array) array { return back(update(view(c, c), v, at(s, st)...), c) },
	}
}

func (g generator) set(r rank) statement {
	p, v := g.place(r, g.column(r)), g.value(r)
	return statement{p.text + v.text, func(s scope, st state) state { return st.with(p.write(s, st, st.c, v.trace(s, st))) }}
}

func (g generator) setWindow(r rank) statement {
	p := g.place(r, g.window(r))
	return statement{p.text + "squash", func(s scope, st state) state {
		return st.with(p.write(s, st, st.c, squash(p.read(s, st, st.c).Add(0.3))))
	}}
}

// swap reads the old array after it has been updated.
func (g generator) swap(r rank) statement {
	p, q := g.place(r, g.column(r)), g.place(r, g.column(r))
	return statement{call("swap", p, q), func(s scope, st state) state {
		c := p.write(s, st, st.c, q.read(s, st, st.c).Mean())
		return st.with(q.write(s, st, c, p.read(s, st, st.c).Mean()))
	}}
}

func (g generator) accumulate(r rank) statement {
	v := g.value(r)
	return statement{"total+=" + v.text, func(s scope, st state) state {
		return state{st.c, squash(st.total.Add(v.trace(s, st)))}
	}}
}

// trial makes an update, and keeps it if the new array is better than the old.
func (g generator) trial(r rank) statement {
	update, score := g.set(r), g.element(r)
	return statement{call("trial", update, score), func(s scope, st state) state {
		tried := update.trace(s, st)
		better := score.trace(s, tried).Gt(score.trace(s, st).Mul(0.9).Add(0.01))
		return aot.Cond(better, func() state { return tried }, func() state { return st })
	}}
}

// scratch reads an updated array, and then goes on with the old one.
func (g generator) scratch(r rank) statement {
	update, use := g.set(r), g.accumulate(r)
	return statement{call("scratch", update, use), func(s scope, st state) state {
		return use.trace(s, update.trace(s, st)).with(st.c)
	}}
}

// refresh changes every element, but only in one step of the main loop.
func (g generator) refresh(r rank) statement {
	p := g.place(r, g.column(r))
	return statement{call("refresh", p), func(s scope, st state) state {
		by := p.read(s, st, st.c).Mean()
		return aot.Cond(s.step.Eq(2), func() state { return st.with(squash(st.c.Add(by))) }, func() state { return st })
	}}
}

// test draws a bool that is either data or the same for every row.
func (g generator) test(r rank) value {
	if g.IntN(3) == 0 {
		return value{"i%3>0", func(s scope, _ state) array { return s.i.Rem(3).Gt(0) }}
	}
	e := g.element(r)
	return value{e.text + ">0", func(s scope, st state) array { return e.trace(s, st).Gt(0.01) }}
}

func (g generator) cond(r rank, depth int) statement {
	p, then, otherwise := g.test(r), g.block(r, depth), statement{"skip", func(_ scope, st state) state { return st }}
	if g.IntN(3) == 0 {
		otherwise = g.block(r, 0)
	}
	return statement{call("if", p, then, otherwise), func(s scope, st state) state {
		return aot.Cond(p.trace(s, st), func() state { return then.trace(s, st) }, func() state { return otherwise.trace(s, st) })
	}}
}

func (g generator) cases(r rank, depth int) statement {
	i, first, second := g.column(r), g.block(r, depth), g.block(r, 0)
	return statement{call("switch", i, first, second), func(s scope, st state) state {
		return aot.Switch(i.trace(s, st).Rem(3),
			func() state { return first.trace(s, st) }, func() state { return st }, func() state { return second.trace(s, st) })
	}}
}

// called runs a statement twice, through aot.Call.
func (g generator) called(r rank, depth int) statement {
	body := g.block(r, depth)
	return statement{call("call", body), func(s scope, st state) state {
		f := func(st state) state { return body.trace(s, st) }
		if s.reference {
			return f(f(st))
		}
		return aot.Call(aot.Call(st, f), f)
	}}
}

// innerLoop takes a few steps.
func (g generator) innerLoop(r rank, depth int) statement {
	body, count := g.block(r, depth), g.column(r)
	form := []string{"for 3", "for few", "for", "while"}[g.IntN(4)]
	text := form
	if form == "for" || form == "while" {
		text = call(form, count)
	}
	return statement{text + "{" + body.text + "}", func(s scope, st state) state {
		step := func(j array, st state) state {
			inner := s
			inner.i = s.i.Add(j)
			return body.trace(inner, st)
		}
		switch form {
		case "for 3":
			return aot.For(3, st, step)
		case "for few":
			return aot.For(s.few, st, step)
		case "for":
			return aot.For(count.trace(s, st).Rem(3), st, step)
		}
		return countUp(count.trace(s, st).Rem(3), st, step)
	}}
}

// eachRow applies a statement to every row of a matrix.
func (g generator) eachRow(_ rank, depth int) statement {
	body := g.block(vector, depth)
	return statement{call("vmap", body), func(s scope, st state) state {
		rows := vmap(s, [2]array{st.c, s.input}, func(rows [2]array) state {
			inner := s
			inner.input = rows[1]
			return body.trace(inner, st.with(rows[0]))
		})
		return state{rows.c, rows.total.Mean()}
	}}
}

// oneRow takes a row out of a matrix, applies a statement to it, and puts it back.
func (g generator) oneRow(_ rank, depth int) statement {
	row, body := g.row(), g.block(vector, depth)
	return statement{call("row", row, body), func(s scope, st state) state {
		r := row.trace(s, st)
		s.input = s.input.At(r)
		next := body.trace(s, st.with(st.c.At(r)))
		return next.with(st.c.Set(next.c, r))
	}}
}
