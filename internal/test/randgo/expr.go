package randgo

import (
	"fmt"
	"strings"
)

// fill replaces each F in a template by a float, each I by an integer, each B by a bool and each S by a slice.
func (d *drawing) fill(template string, depth int) string {
	var text strings.Builder
	for i, r := range template {
		if i+1 < len(template) && 'a' <= template[i+1] && template[i+1] <= 'z' { // it starts a name
			text.WriteRune(r)
			continue
		}
		switch r {
		case 'F':
			text.WriteString(d.float(depth))
		case 'I':
			text.WriteString(d.integer(depth))
		case 'B':
			text.WriteString(d.boolean(depth))
		case 'S':
			text.WriteString(d.slice())
		default:
			text.WriteRune(r)
		}
	}
	return text.String()
}

func (d *drawing) slice() string {
	return d.pick("x", "x", "y", "u", "u", "w", "rows[0]", "rows[k&1+1]")
}

// element returns one of a slice, most often by the counter of a loop over it.
func (d *drawing) element() string {
	s := d.slice()
	if len(d.counters) > 0 && d.IntN(4) > 0 {
		c := d.counters[max(d.IntN(len(d.counters)), d.IntN(len(d.counters)))]
		switch {
		case c.inner && d.IntN(3) == 0:
			return fmt.Sprintf("%s[%s%s]", c.over, c.name, d.pick("+1", "-1"))
		case c.over != "" && d.IntN(3) > 0:
			return fmt.Sprintf("%s[%s]", c.over, c.name)
		case c.over == "x" || c.over == "u" || c.over == "w":
			return fmt.Sprintf("%s[%s]", d.pick("x", "u", "w"), c.name)
		case d.IntN(12) == 0:
			return fmt.Sprintf("%s[%s%s]", s, c.name, d.pick("", "+1", "-1"))
		}
	}
	return fmt.Sprintf("%s[%s]", s, d.pick("0", "len("+s+")-1", fmt.Sprintf("(%s&15)%%len(%s)", d.integer(1), s)))
}

// target returns a float that can be set.
func (d *drawing) target() string {
	switch d.IntN(8) {
	case 0:
		return d.fill(d.pick("p.X", "p.Y", "p.W[2]", "p.W[I&1]", "points[0].X", "points[(I&7)%len(y)].W[1]"), 0)
	case 1, 2, 3:
		return d.element()
	}
	return d.pick(d.floats...)
}

func (d *drawing) float(depth int) string {
	if depth <= 0 || d.IntN(4) == 0 {
		if d.IntN(3) == 0 {
			return d.element()
		}
		return d.target()
	}
	return d.fill(d.pick(
		"(F + F)", "(F - F)", "(F * 0.375)", "(F * math.Tanh(F))", "(F / (2 + math.Cos(F)))", "math.Sin(F)", "math.Exp(-math.Abs(F))", "math.Atan(F)",
		"math.Sqrt(1 + math.Pow(F, 2))", "math.Hypot(F, 1)", "min(F, F)", "max(F, 0.3125)", "(float64(I) / 8)", "(best - F)", "(sumOf(S) / 8)", "p.scaled(F).W[1]",
	), depth-1)
}

func (d *drawing) integer(depth int) string {
	if depth <= 0 || d.IntN(3) == 0 {
		if len(d.counters) > 0 && d.IntN(2) == 0 {
			return d.counters[d.IntN(len(d.counters))].name
		}
		return d.pick("n", "k", "len(x)", "len(y)", "p.N")
	}
	return d.fill(d.pick("(I + I)", "(I - 2)", "(I * 3 % 7)", "(I / 2)", "(12 / (I + 1))", "min(I, I)", "(I ^ I)", "(I >> 1)", "int(int8(I * 50) / 32)"), depth-1)
}

func (d *drawing) boolean(depth int) string {
	if depth <= 0 || d.IntN(3) > 0 {
		// The offsets keep two floats from being equal but for their rounding.
		return d.fill(d.pick("F < 0.0137+F", "F >= 0.2113", "I < I", "I%2 == 0", "I != 2", "found"), max(depth-1, 0))
	}
	return d.fill(d.pick("(B && B)", "(B || B)", "!(B)"), depth-1)
}
