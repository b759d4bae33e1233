// Package randprog makes random programs for the property test. Only tests import it.
//
// A program is a tree of expressions over scalars, vectors of two run-time lengths
// and a matrix. Loops squash what they carry, so that values stay near 1.
package randprog

import (
	"fmt"
	"slices"
	"strings"

	"pgregory.net/rapid"

	"github.com/aotc/aotc/frontend/aot"
)

// Inputs are the arguments that are differentiated.
type Inputs struct {
	S aot.Array `aot:"f64"`
	X aot.Array `aot:"f64[n]"`
	Y aot.Array `aot:"f64[m]"`
	A aot.Array `aot:"f64[n,m]"`
}

// A shape is one of those of Inputs. Its bits say which of the axes n and m it has.
type shape int

const (
	scalar shape = iota
	alongN
	alongM
	matrix
)

// Program is a random function.
type Program struct {
	body expr
	// HasPlainForm says whether Apply's plain argument changes anything.
	HasPlainForm bool
}

func (p Program) String() string { return p.body.text }

// Apply traces the program. Index is i64[n], with elements from 0 to m inclusive. If
// plain is set, each Vmap is written as a Scan, and each aot.Call as a call in Go.
func (p Program) Apply(in Inputs, index aot.Array, plain bool) aot.Array {
	return p.body.trace(env{Inputs: in, index: index, plain: plain, vars: []aot.Array{in.S, in.X, in.Y, in.A}})
}

// Draw returns a program. Most nest two deep, as a deeper one takes several times as long to compile.
func Draw(t *rapid.T) Program {
	g := generator{t: t, vars: []shape{scalar, alongN, alongM, matrix}}
	g.depth = 2 + g.pick(5)/4
	body := g.expr(g.shape())
	return Program{body, strings.Contains(body.text, "vmap") || strings.Contains(body.text, "call")}
}

type env struct {
	Inputs
	index aot.Array
	plain bool
	vars  []aot.Array
}

func (e env) with(vars ...aot.Array) env {
	e.vars = slices.Concat(e.vars, vars)
	return e
}

func (e env) sizes(s shape) []aot.Size { return e.vars[s].Shape() }

type expr struct {
	text  string
	trace func(env) aot.Array
}

func node(name string, trace func(env) aot.Array, parts ...expr) expr {
	texts := make([]string, len(parts))
	for i, part := range parts {
		texts[i] = part.text
	}
	return expr{name + "(" + strings.Join(texts, ", ") + ")", trace}
}

type generator struct {
	t     *rapid.T
	vars  []shape
	depth int
}

// pick returns a number below n. Unlike rapid's own ranges, it does not favour small ones.
func (g generator) pick(n int) int {
	return int(rapid.Uint64().Draw(g.t, "choice") * 0x9e3779b97f4a7c15 >> 40 % uint64(n))
}

func (g generator) shape() shape { return shape(g.pick(4)) }

func (g generator) with(vars ...shape) generator {
	g.vars = slices.Concat(g.vars, vars)
	return g
}

// small returns a generator for a part that should not be large.
func (g generator) small() generator {
	g.depth = min(g.depth, g.pick(2))
	return g
}

// variable favours the innermost ones.
func (g generator) variable(s shape) expr {
	i := int(s)
	for j, v := range g.vars {
		if v == s && g.pick(4) > 0 {
			i = j
		}
	}
	return expr{fmt.Sprint("v", i), func(e env) aot.Array { return e.vars[i] }}
}

func (g generator) expr(s shape) expr {
	if g.depth == 0 {
		return g.variable(s)
	}
	g.depth--
	forms := []func(shape) expr{
		g.unary, g.binary, g.binary, g.where, g.let, g.reshaped, g.reshaped, g.indexed, g.shifted,
		g.scan, g.counted, g.while, g.cond, g.vmap, g.vmap, g.derivative, g.call, g.call,
	}
	return forms[g.pick(len(forms))](s)
}

func squash(x aot.Array) aot.Array { return x.Div(x.Square().Add(1)) }
