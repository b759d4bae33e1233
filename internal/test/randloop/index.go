package randloop

import (
	"fmt"

	"github.com/aotc/aotc/frontend/aot"
)

// An index gives a place, or a short vector of places, along the last axis of the state's array.
type index = part[func(s scope, st state) array]

func wrap(i array, st state) array { return i.Rem(st.c.Dim(-1)) }

// column draws a scalar index.
func (g generator) column(r rank) index {
	shift := g.IntN(3)
	near := index{fmt.Sprint("i+", shift), func(s scope, st state) array { return wrap(s.i.Add(shift), st) }}
	switch g.IntN(8) {
	case 0:
		return index{fmt.Sprint(shift), func(_ scope, st state) array { return st.c.Graph().Full(aot.I64, shift) }}
	case 1:
		return index{"7i", func(s scope, st state) array { return wrap(s.i.Mul(7), st) }}
	case 2:
		e := g.elementAt(r, near)
		return index{call("index", e), func(s scope, st state) array {
			return wrap(e.trace(s, st).Abs().Mul(5).As(aot.I64).Add(s.i), st)
		}}
	}
	return near
}

// window draws a short vector of indices, which may repeat.
func (g generator) window(r rank) index {
	start := g.column(r)
	offsets := []part[func(*aot.Graph, aot.Dim) array]{
		{"iota 3", func(g *aot.Graph, _ aot.Dim) array { return g.Iota(aot.I64, 3) }},
		{"iota 5", func(g *aot.Graph, _ aot.Dim) array { return g.Iota(aot.I64, 5) }},
		{"iota few", func(g *aot.Graph, few aot.Dim) array { return g.Iota(aot.I64, few) }},
		{"iota few/2", func(g *aot.Graph, few aot.Dim) array { return g.Iota(aot.I64, few).Div(2) }},
		{"0 1 0", func(g *aot.Graph, _ aot.Dim) array { return g.Const([]int64{0, 1, 0}) }},
	}[g.IntN(5)]
	return index{call("window", start, offsets), func(s scope, st state) array {
		return wrap(offsets.trace(st.c.Graph(), s.few).Add(start.trace(s, st)), st)
	}}
}

// row draws an index for the first axis of a matrix.
func (g generator) row() index {
	if g.IntN(4) == 0 {
		return index{"1", func(_ scope, st state) array { return st.c.Graph().Full(aot.I64, 1) }}
	}
	return index{"i%b", func(s scope, st state) array { return s.i.Rem(st.c.Dim(0)) }}
}

// A value is a scalar.
type value = part[func(s scope, st state) array]

// value draws a smooth function of a few elements.
func (g generator) value(r rank) value {
	x := g.element(r)
	switch g.IntN(4) {
	case 0:
		return x
	case 1:
		return value{call("with total", x), func(s scope, st state) array { return squash(x.trace(s, st).Add(st.total)) }}
	}
	y := g.element(r)
	return value{call("mix", x, y), func(s scope, st state) array { return squash(x.trace(s, st).Mul(y.trace(s, st)).Add(0.3)) }}
}

func (g generator) element(r rank) value { return g.elementAt(r, g.column(r)) }

// elementAt draws a way to read the state's array, or the loop's input, at or near a column.
func (g generator) elementAt(r rank, column index) value {
	read := g.vectorRead(column)
	if r == matrix {
		read = g.matrixRead(column)
	}
	if g.IntN(5) == 0 {
		return value{"input" + read.text, func(s scope, st state) array { return read.trace(s, st, s.input) }}
	}
	return value{"c" + read.text, func(s scope, st state) array { return read.trace(s, st, st.c) }}
}

// A read gives a scalar from a few elements of x.
type read = part[func(s scope, st state, x array) array]

func (g generator) vectorRead(column index) read {
	switch g.IntN(12) {
	case 0:
		return read{fmt.Sprintf("[%s+iota].sum", column), func(s scope, st state, x array) array {
			return x.At(wrap(x.Graph().Iota(aot.I64, s.few).Add(column.trace(s, st)), st)).Mean()
		}}
	case 1:
		return read{fmt.Sprintf("[1:][%s]", column), func(s scope, st state, x array) array {
			return x.Slice(0, 1, x.Dim(0)).At(column.trace(s, st).Div(2))
		}}
	case 2:
		return read{"[0:2].mean", func(_ scope, _ state, x array) array { return squash(x.Slice(0, 0, 2)).Mean() }}
	}
	return read{fmt.Sprintf("[%s]", column), func(s scope, st state, x array) array { return x.At(column.trace(s, st)) }}
}

func (g generator) matrixRead(column index) read {
	row := g.row()
	switch g.IntN(8) {
	case 0, 1:
		inner := g.vectorRead(column)
		return read{fmt.Sprintf("[%s]%s", row, inner), func(s scope, st state, x array) array {
			return inner.trace(s, st, x.At(row.trace(s, st)))
		}}
	case 2:
		return read{fmt.Sprintf(".T[%s].mean", column), func(s scope, st state, x array) array {
			return x.Transpose().At(column.trace(s, st)).Mean()
		}}
	case 3:
		return read{fmt.Sprintf(".flat[%s]", column), func(s scope, st state, x array) array {
			return flatten(x).At(column.trace(s, st).Mul(2))
		}}
	}
	return read{fmt.Sprintf("[%s,%s]", row, column), func(s scope, st state, x array) array {
		return x.At(row.trace(s, st), column.trace(s, st))
	}}
}

func flatten(x array) array { return x.Reshape(x.Dim(0).Mul(x.Dim(1))) }
