// Package randloop makes random programs that update an array in a loop, for the property
// test of growth. Only tests import it.
//
// A program maps a matrix of b rows and n columns to another. Its main loop has n steps,
// and a step reads and writes a few elements. Whatever touches a whole row is reached once
// in all. So, as it is written, a program needs work and memory in proportion to n.
package randloop

import (
	"fmt"
	"math/rand/v2"
	"strings"

	"github.com/aotc/aotc/frontend/aot"
)

type array = aot.Array

// Program is a random function.
type Program struct{ body function }

func (p Program) String() string { return p.body.text }

// Apply traces the program. The size few is the length of short inner loops and windows.
func (p Program) Apply(x aot.Array, few aot.Dim) aot.Array { return p.body.trace(scope{few: few}, x) }

// Reference traces a program that has the same results, and uses neither Vmap nor reverse
// mode. It is far slower.
func (p Program) Reference(x aot.Array, few aot.Dim) aot.Array {
	return p.body.trace(scope{few: few, reference: true}, x)
}

// Draw returns the program for a seed.
func Draw(seed uint64) Program {
	g := generator{rand.New(rand.NewPCG(seed, 0)), new(1)}
	if g.IntN(4) == 0 { // a second derivative takes several times as long to compile
		*g.derivatives = 2
	}
	return Program{g.function(matrix)}
}

// A scope is what a part of a program may use.
type scope struct {
	few       aot.Dim
	reference bool
	step      array // of the main loop
	i         array // a counter that differs between the steps of the innermost loop
	input     array // what the main loop started from; it has the shape of the state's array
}

// A part is a piece of a program, with a description for the test's log.
type part[F any] struct {
	text  string
	trace F
}

func (p part[F]) String() string { return p.text }

func call(name string, parts ...fmt.Stringer) string {
	texts := make([]string, len(parts))
	for i, p := range parts {
		texts[i] = p.String()
	}
	return name + "(" + strings.Join(texts, ", ") + ")"
}

// A rank is that of the array that a part works on.
type rank int

const (
	vector rank = 1
	matrix rank = 2
)

type generator struct {
	*rand.Rand
	derivatives *int // how many more may be drawn
}

// oneOf calls one of the forms.
func oneOf[T any](g generator, forms ...func() T) T { return forms[g.IntN(len(forms))]() }

// squash keeps values near 1.
func squash(x array) array { return x.Div(x.Square().Add(1)) }
