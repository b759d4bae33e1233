// Package randgo draws Go functions in the subset that package plain translates.
//
// Their numbers stay modest and their loops short. Some panic, on an index that is out of range or a division by zero.
package randgo

import (
	"fmt"
	"math/rand/v2"
	"strings"
)

// Helpers is what the functions call, besides each other and package math.
const Helpers = `
type point struct {
	X, Y float64
	W    [3]float64
	N    int
}

func (p point) scaled(k float64) point { p.X, p.W[1], p.N = p.X*k, p.W[1]+k, p.N+1; return p }

func sumOf(s []float64) (sum float64) {
	for _, v := range s {
		sum += v
	}
	return sum
}

func nudge(s []float64, by float64) float64 {
	for i := range s {
		if s[i] > 1 {
			return s[i]
		}
		s[i] += by / 2
	}
	return by
}

func waves(s []float64) []float64 {
	out := make([]float64, len(s))
	for i, v := range s {
		out[i] = math.Cos(v + float64(i))
	}
	return out
}

func ordered(a, b float64) (low, high float64) {
	if low, high = a, b; b < a {
		return b, a
	}
	return
}
`

// Function returns the source of a function that depends only on the seed. Its type is
//
//	func(x, y []float64, a float64, n int) (float64, []float64, int)
func Function(name string, seed uint64) string {
	d := &drawing{Rand: rand.New(rand.NewPCG(seed, 15)), floats: []string{"a", "b", "c"}, integers: []string{"n", "k"}}
	d.line("func %s(x, y []float64, a float64, n int) (float64, []float64, int) {", name)
	d.line("b, c, best, k, found := a/2, 0.25, 0.4, 1, false")
	d.line("u, w, p, points, rows := waves(x), make([]float64, len(x)), point{X: a}, make([]point, len(y)), make([][]float64, 3)")
	d.line("for i := range rows {\nrows[i] = waves(y)\n}")
	d.statements(3 + d.IntN(4))
	d.line("if found {\nk += 100\n}")
	d.line("for _, q := range points {\nb += q.X + q.W[1]\n}")
	d.line("return a + 2*b - c + 3*best + p.X + p.Y + sumOf(p.W[:]) + sumOf(x) + sumOf(y)/3 + sumOf(w)/5 + sumOf(rows[0]) - sumOf(rows[2])/7, u, n + 7*k + p.N")
	d.line("}")
	return d.text.String()
}

// A drawing is a function that is being written.
type drawing struct {
	*rand.Rand
	text             strings.Builder
	floats, integers []string // the variables that may be set
	counters         []counter
	depth, names     int
	label            string // of the outermost loop
}

// A counter is that of a loop that the statement is in.
type counter struct {
	name  string
	over  string // a slice for which it is in range, if there is one
	inner bool   // its neighbours are too
}

func (d *drawing) line(format string, args ...any) { fmt.Fprintf(&d.text, format+"\n", args...) }

func (d *drawing) pick(choices ...string) string { return choices[d.IntN(len(choices))] }

// oneOf calls one of some functions.
func (d *drawing) oneOf(choices ...func()) { choices[d.IntN(len(choices))]() }

func (d *drawing) fresh(prefix string) string {
	d.names++
	return fmt.Sprint(prefix, d.names)
}
