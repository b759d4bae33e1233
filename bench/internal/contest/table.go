package contest

import (
	"fmt"
	"math"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/aotc/aotc/examples/five/workload"
)

// Unit is what a row's measurements count.
type Unit int

// The units.
const (
	Nanoseconds Unit = iota
	Bytes
	Times
	Count
)

func (u Unit) format(x float64) string {
	switch {
	case u == Bytes:
		return humanize.SIWithDigits(x, 1, "B")
	case u == Nanoseconds:
		return workload.Duration(x)
	case u == Count && x >= 100:
		return humanize.Comma(int64(math.Round(x)))
	case u == Count:
		return fmt.Sprintf("%.3g", x)
	case x >= 100:
		return fmt.Sprintf("%.0f×", x)
	}
	return fmt.Sprintf("%.3g×", x)
}

// Header starts a Markdown table whose lines come from [Result.Line].
const Header = `| Work | Size | aotc | Against | Ratio | Target | Result | Other peers |
|---|---|--:|---|--:|---|---|---|`

// Line returns r as a line of the table.
func (r Result) Line() string { return line(r.cells()) }

func line(cells []string) string { return "| " + strings.Join(cells, " | ") + " |" }

func (r Result) cells() []string {
	var ours, against, ratio, target, verdict string
	var others []string
	if r.Ours > 0 {
		ours = r.Unit.format(r.Ours)
	}
	for _, p := range r.Peers {
		others = append(others, p.Name+": "+r.Unit.format(p.Value))
	}
	if len(others) > 0 {
		against, others = others[0], others[1:]
	}
	if r.Compared() {
		ratio = Times.format(r.Ratio)
	}
	if r.Compared() && r.Target.bound > 0 {
		target, verdict = r.Target.String(), "met"
	}
	if r.Missed() {
		verdict = "**missed**"
	}
	size := r.Size
	if r.Note != "" {
		size += ", " + r.Note
	}
	return []string{r.Name, size, ours, against, ratio, target, verdict, strings.Join(others, ", ")}
}
