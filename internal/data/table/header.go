package table

import (
	"cmp"
	"errors"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

const headerRemedy = "if it is a header, delete it or start each name with a letter; if it is data, put a row of names above it"

func (r row) hasNumber() bool { return slices.ContainsFunc(r.cells, isNumber) }

// findHeader moves the rows above the data from t.rows to t.titles and t.header.
func (t *Table) findHeader() error {
	if len(t.rows) == 0 {
		return errors.New("it is empty")
	}
	start := slices.IndexFunc(t.rows, row.hasNumber)
	if start < 0 {
		last := t.rows[len(t.rows)-1]
		return fault(last.line, plainRemedy, "the file ends with %s, and no cell is a number", t.show(last))
	}
	start = t.afterNotes(start)
	above, first := t.rows[:start], t.rows[start]
	for _, r := range above {
		if err := t.checkNotData(r, first); err != nil {
			return err
		}
	}
	// Above several columns, a lone cell is a title. Below the header, it is a row that lacks its numbers.
	h := start - 1
	for h >= 0 && len(above[h].cells) == 1 && len(first.cells) > 1 {
		h--
	}
	if h < 0 {
		t.titles, t.rows = above, t.rows[start:]
	} else {
		t.titles, t.header, t.rows = above[:h], above[h], t.rows[h+1:]
		t.header.cells[0] = strings.TrimPrefix(t.header.cells[0], "# ") // as numpy.savetxt writes it
	}
	return nil
}

// afterNotes passes over short lines such as "Year,2024" that have a wider header below them.
// It takes the first row that has a number, and returns the first of the data.
func (t *Table) afterNotes(start int) int {
	widest := 0
	for i := start; i+1 < len(t.rows) && !isNumber(t.rows[i].cells[0]); i++ {
		r, next := t.rows[i], t.rows[i+1]
		if r.hasNumber() {
			widest = max(widest, len(r.cells))
		} else if len(r.cells) > widest && len(r.cells) == len(next.cells) && next.hasNumber() {
			if start > 0 && len(t.rows[start-1].cells) >= len(r.cells) {
				break // there was a header already
			}
			return i + 1
		}
	}
	return start
}

// notName matches what stands for a missing value, and a number with a slip or a unit in it.
var notName = regexp.MustCompile(`^(?:(?i:n/?a|n\.a\.|<na>|null|none|nil|missing|#[a-z/0]+[!?]|#n/a|#{2,})|[-–—?.]+|` +
	`[^\pL\pN]*\pN\S*(?: \S{1,3})?|\S+ [-+]?\d+[.,]\d+|[\d\s.,+-]+|[-+]?[OolI][\dOolI]*[.,]?\d[\dOolI]*|\pL\d*[.,]\d+)$`)

// checkNotData refuses to skip a row that has something like a number above each number of the first row.
func (t *Table) checkNotData(r, first row) error {
	suspect := ""
	for c, cell := range first.cells {
		if isNumber(cell) {
			if suspect = r.cell(c); !notName.MatchString(suspect) {
				return nil
			}
		}
	}
	return fault(r.line, "if it is data, mend it; if it is a header or a title, delete it or start it with a word",
		"%s is not a number, but does not look like a name either", quote(suspect))
}

var total = regexp.MustCompile(`^(?i)(?:(?:grand |sub)?totals?|sum|summe|gesamt|average|mean):?$`)

// checkRows sets t.columns, and refuses rows that may not be what they seem.
func (t *Table) checkRows() error {
	var used []bool
	for _, r := range append([]row{t.header}, t.rows...) {
		if t.header.cells != nil && len(r.cells) > len(t.header.cells) {
			return fault(r.line, "name every column, and put quotes around a number that has a comma in it",
				"%s has %d cells, but the header on line %d has %d", t.show(r), len(r.cells), t.header.line, len(t.header.cells))
		}
		used = append(used, make([]bool, max(len(r.cells)-len(used), 0))...)
		for c, cell := range r.cells {
			used[c] = used[c] || cell != ""
		}
	}
	for c := range used {
		if used[c] {
			t.columns = append(t.columns, c)
		}
	}
	first, last := t.rows[0], t.rows[len(t.rows)-1]
	switch gap, _ := slices.BinarySearch(t.gaps, cmp.Or(t.header.line, first.line)); {
	case len(t.columns) == 1 && gap < len(t.gaps):
		return fault(t.gaps[gap], missingRemedy, `"" is a missing value`)
	case len(t.rows) > 1 && total.MatchString(last.cell(t.columns[0])):
		return fault(last.line, "delete it, or label it otherwise if it is data", "%s looks like a summary of the rows above it", t.show(last))
	case t.unlikeTheRest():
		return fault(first.line, headerRemedy, "%s may be a header of numbers", t.show(first))
	}
	return nil
}

// counts returns the start and step of a first row of whole numbers that rise evenly, with no header above them.
func (t *Table) counts() (from, step int, ok bool) {
	if t.header.cells != nil || len(t.rows) < 2 {
		return 0, 0, false
	}
	step = 1
	for i, c := range t.columns {
		n, err := strconv.Atoi(t.rows[0].cell(c))
		switch {
		case i == 0:
			from = n
		case i == 1 && len(t.columns) > 2:
			step = n - from
		}
		if err != nil || step < 1 || n != from+i*step {
			return 0, 0, false
		}
	}
	return from, step, true
}

// unlikeTheRest reports whether the first row counts, as 0,1,2 or 2023,2024 do, above rows of another kind.
func (t *Table) unlikeTheRest() bool {
	from, _, ok := t.counts()
	if !ok {
		return false
	}
	isYear := func(n int) bool { return n >= 1900 && n <= 2100 }
	cells, whole, years := 0, 0, 0
	for _, r := range t.rows[1:] {
		for _, cell := range r.cells {
			n, err := strconv.Atoi(cell)
			if isNumber(cell) {
				cells++
			}
			if err == nil {
				whole++
			}
			if err == nil && isYear(n) {
				years++
			}
		}
	}
	if len(t.columns) == 1 {
		return from == 0 && cells > 0 && whole == 0 // pandas calls a lone column 0
	}
	return 4*whole < cells || isYear(from) && years == 0
}

// hasSecondHeader reports whether the header has a line like it just above, so that it may be a faulty row of data.
func (t *Table) hasSecondHeader() bool {
	return t.header.cells != nil && slices.ContainsFunc(t.titles, func(r row) bool {
		return r.line == t.header.line-1 && len(r.cells) == len(t.header.cells)
	})
}

// mayBeNumbered reports whether the first row is what pandas writes for columns that have no names.
func (t *Table) mayBeNumbered() bool {
	from, step, ok := t.counts()
	return ok && from == 0 && step == 1 && len(t.columns) > 1
}
