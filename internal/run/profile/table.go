package profile

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"

	"github.com/aotc/aotc/ir"
)

// These keep a table to one screen.
const (
	mostLines  = 15
	mostCalls  = 8
	leastShare = 0.001
	sourceWide = 60
)

// fewSamples is the number below which a share may well be out by more than five points.
const fewSamples = 100

// A cost counts the samples of one line.
type cost struct{ value, derivative float64 }

func (c cost) sum() float64 { return c.value + c.derivative }

func (c cost) plus(d cost) cost { return cost{c.value + d.value, c.derivative + d.derivative} }

// costs holds that of each line. Its keys have no chains.
type costs map[ir.Pos]cost

// Table describes the lines that cost most, and then the calls that do. Files under dir are named from there.
func (p *Profile) Table(dir string) string {
	own, calls, all := costs{}, costs{}, cost{}
	for pos, n := range p.Samples {
		c := cost{value: n}
		if pos.Derivative {
			c = cost{derivative: n}
		}
		all = all.plus(c)
		own[lineOf(pos)] = own[lineOf(pos)].plus(c)
		// A line that is in a chain twice, as a recursion's is, counts once.
		for _, line := range slices.Compact(slices.SortedFunc(slices.Values(ir.Map(pos.Callers(), lineOf)), compareLines)) {
			calls[line] = calls[line].plus(c)
		}
	}
	t := table{dir: dir, total: p.Inside, sources: map[string][]string{}}
	fmt.Fprintf(&t.text, "%s: %s %s of %v, %s in compiled code\n", p.Name, humanize.Comma(int64(p.Calls)), english.PluralWord(p.Calls, "call", ""),
		rounded(p.Elapsed/time.Duration(p.Calls)), english.Plural(int(t.total), "sample", ""))
	if t.total > 0 {
		t.section("line", own, mostLines, true)
		t.row(all, "all lines")
	}
	maps.DeleteFunc(calls, func(_ ir.Pos, c cost) bool { return c.sum() < leastShare*all.sum() })
	if len(calls) > 0 {
		t.section("within the call at", calls, mostCalls, false)
	}
	if outside := float64(p.Outside) / float64(t.total+p.Outside); outside >= 0.05 {
		fmt.Fprintf(&t.text, "\nnote: this leaves out %.0f%% of the processors' time, in which the runtime started calls, printed, or kept threads waiting\n", 100*outside)
	}
	if t.total < fewSamples {
		t.text.WriteString("\nnote: these are too few samples to trust; give a longer --profile-time, or larger arguments\n")
	}
	return t.text.String()
}

func lineOf(pos ir.Pos) ir.Pos { return ir.Pos{File: pos.File, Line: pos.Line} }

// rounded keeps three digits.
func rounded(d time.Duration) time.Duration {
	unit := time.Duration(1)
	for d/unit >= 1000 {
		unit *= 10
	}
	return d.Round(unit)
}

type table struct {
	text    strings.Builder
	dir     string
	total   int64
	sources map[string][]string // the lines of each file
}

// section lists the most costly of some lines. If their costs add up, it gives the sum of the others.
func (t *table) section(heading string, of costs, most int, addsUp bool) {
	lines := slices.SortedFunc(maps.Keys(of), func(a, b ir.Pos) int { return cmp.Or(cmp.Compare(of[b].sum(), of[a].sum()), compareLines(a, b)) })
	shown := slices.DeleteFunc(slices.Clone(lines[:min(len(lines), most)]), func(line ir.Pos) bool { return of[line].sum() < leastShare*float64(t.total) })
	if len(shown) == 0 {
		shown = lines[:1]
	}
	places := ir.Map(shown, t.place)
	width := slices.Max(ir.Map(places, func(s string) int { return len([]rune(s)) }))
	fmt.Fprintf(&t.text, "\n%6s  %6s  %10s  %s\n", "total", "value", "derivative", heading)
	for i, line := range shown {
		t.row(of[line], strings.TrimSpace(fmt.Sprintf("%-*s  %s", width, places[i], t.source(line))))
	}
	if others := lines[len(shown):]; addsUp && len(others) > 0 {
		var rest cost
		for _, line := range others {
			rest = rest.plus(of[line])
		}
		if rest.sum() >= leastShare*float64(t.total) {
			t.row(rest, english.Plural(len(others), "other line", ""))
		}
	}
}

func (t *table) row(c cost, label string) {
	share := func(n float64) string {
		if n == 0 {
			return "-"
		}
		return fmt.Sprintf("%.1f%%", 100*n/float64(t.total))
	}
	fmt.Fprintf(&t.text, "%6s  %6s  %10s  %s\n", share(c.sum()), share(c.value), share(c.derivative), label)
}

func (t *table) place(line ir.Pos) string {
	if short, err := filepath.Rel(t.dir, line.File); err == nil && filepath.IsLocal(short) {
		line.File = short
	}
	return printable(line.String())
}

// source returns the start of a line's text, if its file is at hand. An imported program may name any file, so only Go and Python are read.
func (t *table) source(line ir.Pos) string {
	if _, read := t.sources[line.File]; !read && slices.Contains([]string{".go", ".py"}, filepath.Ext(line.File)) {
		data, _ := os.ReadFile(line.File) // it may have been on another machine
		t.sources[line.File] = strings.Split(string(data), "\n")
	}
	lines := t.sources[line.File]
	if line.Line < 1 || line.Line > len(lines) {
		return ""
	}
	text := []rune(printable(strings.TrimSpace(lines[line.Line-1])))
	if len(text) > sourceWide {
		return string(text[:sourceWide-3]) + "..."
	}
	return string(text)
}

// printable puts a space for whatever would move a terminal's cursor.
func printable(s string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) {
			return ' '
		}
		return r
	}, s)
}
