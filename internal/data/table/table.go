// Package table reads numbers from CSV and TSV files as people and spreadsheets save them.
// It finds the encoding, the separator, the header and the decimal mark. Where a file can
// be read in two ways, the error names the line, the value and the fix.
package table

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/text/unicode/norm"
)

// Table is a parsed file. Only the columns that are asked for need to hold numbers.
type Table struct {
	separator rune
	titles    []row
	header    row // has no cells if there is none
	rows      []row
	columns   []int // those with a name or a value
	gaps      []int // the lines that are just "", which in a lone column is a missing value
	marks     marks
	// joined is the file read as one column with decimal commas, if it can be read so too.
	joined *Table
}

// Number is the value of a cell.
type Number struct {
	Line int
	Text string // as strconv.ParseFloat reads it, so no digit is lost; TRUE and FALSE are 1 and 0
}

// Matrix holds numbers row by row.
type Matrix struct {
	Rows, Cols int
	Data       []Number
	// Doubt is set if the file is ordinary CSV and was read so, but could mean something else.
	Doubt string
}

// Parse reads the bytes of a file.
func Parse(data []byte) (*Table, error) {
	text, err := decode(data)
	if err != nil {
		return nil, err
	}
	text, separator, declared := declaredSeparator(text)
	if !declared {
		separator = findSeparator(text)
	}
	t, err := parse(text, separator)
	if declared || separator != ',' {
		return t, err
	}
	joined, joinedErr := parse(text, noSeparator)
	switch {
	case joinedErr != nil || !joined.hasDecimalCommas():
		return t, err
	case err != nil && joined.header.cells != nil && !slices.ContainsFunc(append(joined.titles, joined.header), row.hasComma):
		return joined, nil
	case err == nil && len(t.columns) == 2 && t.header.cells == nil:
		t.joined = joined
	}
	return t, err
}

func (r row) hasComma() bool { return strings.Contains(r.cells[0], ",") }

func parse(text string, separator rune) (*Table, error) {
	t := &Table{separator: separator}
	if err := t.split(text); err != nil {
		return nil, err
	}
	if err := t.findHeader(); err != nil {
		return nil, err
	}
	for _, r := range t.rows {
		for _, cell := range r.cells {
			t.marks.add(r.line, cell)
		}
	}
	return t, t.checkRows()
}

// named returns the table in which names are looked up.
func (t *Table) named() *Table {
	if t.joined != nil && t.joined.header.cells != nil {
		return t.joined
	}
	return t
}

// Names returns the names in the header, if there is one.
func (t *Table) Names() []string {
	return slices.DeleteFunc(slices.Clone(t.named().header.cells), func(name string) bool { return name == "" })
}

// Has reports whether a line above the numbers names the column, in any case of letters.
func (t *Table) Has(name string) bool {
	t = t.named()
	return len(t.header.find(name)) > 0 || slices.ContainsFunc(t.titles, func(r row) bool { return t.isHeaderWith(r, name) })
}

// isHeaderWith reports whether the title r may be the true header, followed by a faulty row.
func (t *Table) isHeaderWith(r row, name string) bool {
	return len(r.cells) == len(t.header.cells) && len(r.find(name)) > 0
}

// find returns the cells that are name, or failing that, those that differ from it only in case.
func (r row) find(name string) []int {
	var exact, folded []int
	name = norm.NFC.String(strings.TrimSpace(name))
	for i, cell := range r.cells {
		if cell = norm.NFC.String(cell); cell == name {
			exact = append(exact, i)
		} else if strings.EqualFold(cell, name) {
			folded = append(folded, i)
		}
	}
	if exact != nil {
		return exact
	}
	return folded
}

func (t *Table) index(name string) (int, error) {
	found := t.header.find(name)
	switch {
	case len(found) == 1:
		return found[0], nil
	case len(found) > 1:
		return 0, fault(t.header.line, "rename one of them", "columns %d and %d are both called %s", found[0]+1, found[1]+1, quote(name))
	case t.header.cells == nil:
		return 0, fault(t.rows[0].line, "put a row of names above it, none of them a number",
			"%s is taken for data, so there is no header to find the column %s in", t.show(t.rows[0]), quote(name))
	case t.Has(name):
		return 0, fault(t.header.line, "delete the line if it holds units or notes, or else mend it",
			"%s is between the name %s and its numbers", t.show(t.header), quote(name))
	}
	return 0, fault(t.header.line, "the columns are: "+strings.Join(t.Names(), ", "), "no column is called %s", quote(name))
}

// Columns returns the named columns, in the order given.
func (t *Table) Columns(names ...string) (Matrix, error) {
	t = t.named()
	columns := make([]int, len(names))
	for i, name := range names {
		var err error
		if columns[i], err = t.index(name); err != nil {
			return Matrix{}, err
		}
	}
	return t.numbers(columns)
}

// ErrNotVector is the error of [Table.Vector] for a table that has several rows and several columns.
var ErrNotVector = errors.New("it has more than one row and more than one column")

const pairRemedy = "for one column with decimal commas, make sep=; the first line; for two columns, make it sep=,"

func (t *Table) pair() error {
	i := slices.IndexFunc(t.joined.rows, row.hasComma)
	return fault(t.joined.rows[i].line, pairRemedy, "%s may be one number or two", quote(t.joined.rows[i].cells[0]))
}

// Vector returns the table's only column, or its only row.
func (t *Table) Vector() (Matrix, error) {
	switch t = t.named(); {
	case t.joined != nil:
		return Matrix{}, t.pair()
	case len(t.columns) > 1 && len(t.rows) > 1:
		return Matrix{}, ErrNotVector
	}
	return t.Matrix()
}

// Matrix returns every column.
func (t *Table) Matrix() (Matrix, error) {
	if t.named() != t {
		return Matrix{}, t.pair() // the line above the numbers may be a title or a header
	}
	for _, c := range t.columns {
		if t.header.cells != nil && t.header.cell(c) == "" {
			return Matrix{}, fault(t.header.line, "name it, delete it, or pick the other columns by name", "column %d has no name, so it may hold row labels", c+1)
		}
	}
	m, err := t.numbers(t.columns)
	switch {
	case err != nil && t.joined != nil:
		return m, t.pair()
	case t.joined != nil:
		m.Doubt = fmt.Sprintf("line %d: %s is read as two numbers\n\t%s", t.rows[0].line, t.show(t.rows[0]), pairRemedy)
	case t.hasSecondHeader():
		m.Doubt = fmt.Sprintf("line %d: %s is read as the header\n\tif it is data, mend it; if not, delete the line above it", t.header.line, t.show(t.header))
	case t.mayBeNumbered():
		m.Doubt = fmt.Sprintf("line %d: %s is read as data\n\t%s", t.rows[0].line, t.show(t.rows[0]), headerRemedy)
	}
	return m, err
}

func (t *Table) numbers(columns []int) (Matrix, error) {
	// Short rows are found before anything is allocated for them.
	for _, r := range t.rows {
		for _, c := range columns {
			if r.cell(c) == "" {
				return Matrix{}, fault(r.line, missingRemedy, "%s has no value in %s", t.show(r), t.column(c))
			}
		}
	}
	m := Matrix{Rows: len(t.rows), Cols: len(columns), Data: make([]Number, len(t.rows)*len(columns))}
	for j, c := range columns {
		var own marks
		for _, r := range t.rows {
			own.add(r.line, r.cells[c])
		}
		for i, r := range t.rows {
			text, err := t.number(r, c, own)
			if err != nil {
				return Matrix{}, err
			}
			m.Data[i*m.Cols+j] = Number{r.line, text}
		}
	}
	return m, nil
}

const missingRemedy = "fill it in, write NaN, or delete the row"

func (t *Table) column(c int) string {
	if name := t.header.cell(c); name != "" {
		return "column " + quote(name)
	}
	return "column " + strconv.Itoa(c+1)
}

func (t *Table) show(r row) string { return quote(strings.Join(r.cells, string(t.separator))) }

func quote(text string) string {
	if len(text) > 60 {
		text = strings.ToValidUTF8(text[:60], "") + "..."
	}
	return strconv.Quote(text)
}

func fault(line int, remedy, format string, args ...any) error {
	return fmt.Errorf("line %d: %s\n\t%s", line, fmt.Sprintf(format, args...), remedy)
}
