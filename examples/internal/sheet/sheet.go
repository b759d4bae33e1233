// Package sheet reads named columns of numbers from CSV files, as people and spreadsheets save them.
package sheet

import (
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// ReadFile returns a file's text, in UTF-8 and with Unix's line endings.
func ReadFile(path string) (string, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return "", err
	}
	// Spreadsheets may start UTF-8 with a byte-order mark, or write UTF-16.
	if data, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), data); err != nil {
		return "", fmt.Errorf("%s: %w", path, err)
	}
	return strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(data)), nil
}

// A Column is wanted by its name, in any case of letters.
type Column struct {
	Name string
	// Flag is the one with which the user can choose another name.
	Flag string
	// Sparse allows cells that are blank, or that say as statistical programs do that there is no value. They are read as NaN.
	Sparse bool
}

// A Row has a value for each Column.
type Row struct {
	Line   int
	Values []float64
}

// Rows looks for a header that names all the columns, which also shows the separator. It skips whatever is above that, and blank rows.
func Rows(text string, columns ...Column) ([]Row, error) {
	for _, separator := range ",;\t|" {
		r := csv.NewReader(strings.NewReader(text))
		r.Comma, r.FieldsPerRecord, r.LazyQuotes, r.TrimLeadingSpace = separator, -1, true, separator != '\t'
		for header, err := r.Read(); err == nil; header, err = r.Read() {
			if slices.ContainsFunc(columns, func(c Column) bool { return !slices.ContainsFunc(header, c.named) }) {
				continue
			}
			t := table{r: r, width: len(header), columns: columns}
			for _, c := range columns {
				place := slices.IndexFunc(header, c.named)
				if slices.ContainsFunc(header[place+1:], c.named) {
					return nil, fmt.Errorf("more than one column is named %q\n\trename the others", c.Name)
				}
				t.places = append(t.places, place)
			}
			return t.rows()
		}
	}
	var names, flags []string
	for _, c := range columns {
		names, flags = append(names, strconv.Quote(c.Name)), append(flags, c.Flag)
	}
	return nil, fmt.Errorf("no line names the columns %s\n\tadd such a header, or choose others with %s", list(names), list(flags))
}

func (c Column) named(cell string) bool { return strings.EqualFold(strings.TrimSpace(cell), c.Name) }

func list(words []string) string {
	last := len(words) - 1
	if last == 0 {
		return words[0]
	}
	return strings.Join(words[:last], ", ") + " and " + words[last]
}

// A table is a file whose header has been read.
type table struct {
	r       *csv.Reader
	width   int
	columns []Column
	places  []int // of the columns, in a row
}

func (t table) rows() (rows []Row, _ error) {
	t.r.LazyQuotes = false // or an open quote would swallow the rows after it
	for {
		cells, err := t.r.Read()
		if errors.Is(err, io.EOF) {
			return rows, nil
		} else if err != nil {
			return nil, err
		}
		if blank(cells) {
			continue
		}
		line, _ := t.r.FieldPos(0)
		if len(cells) <= slices.Max(t.places) || len(cells) > t.width && !blank(cells[t.width:]) {
			return nil, fmt.Errorf("line %d has %d cells, and the header has %d\n\tgive it one for each column, even if that is blank", line, len(cells), t.width)
		}
		if slices.ContainsFunc(cells, totals.MatchString) {
			return nil, fmt.Errorf("line %d looks like a row of totals\n\tdelete it", line)
		}
		row := Row{line, make([]float64, len(t.columns))}
		for i, c := range t.columns {
			if row.Values[i], err = t.value(c, cells[t.places[i]]); err != nil {
				return nil, fmt.Errorf("column %q, line %d: %w", c.Name, line, err)
			}
		}
		rows = append(rows, row)
	}
}

func (t table) value(c Column, cell string) (float64, error) {
	if c.Sparse && missing.MatchString(cell) {
		return math.NaN(), nil
	}
	if t.r.Comma == ';' { // where the decimal mark is a comma, as a rule
		if thousands.MatchString(cell) {
			return 0, fmt.Errorf("the point in %q may mark thousands\n\tsave the file with commas between cells, or with decimal commas and no points", cell)
		}
		if !strings.Contains(cell, ".") {
			cell = strings.Replace(cell, ",", ".", 1)
		}
	}
	v, err := number(cell)
	if err != nil && c.Sparse {
		return 0, fmt.Errorf("%w, or leave the cell blank", err)
	}
	return v, err
}

var (
	totals    = regexp.MustCompile(`(?i)^\s*((grand |sub)?totals?|sum)[:\s]*$`)
	thousands = regexp.MustCompile(`^\s*[-+]?[1-9]\d{0,2}\.\d{3}\s*$`)
	missing   = regexp.MustCompile(`(?i)^\s*(|\.|-|#?N/?A|NaN|NULL)\s*$`)
)

func blank(cells []string) bool { return strings.TrimSpace(strings.Join(cells, "")) == "" }

// Numbers reads a finite number from each word.
func Numbers(words []string) (values []float64, err error) {
	values = make([]float64, len(words))
	for i, word := range words {
		if values[i], err = number(word); err != nil {
			return nil, err
		}
	}
	return values, nil
}

func number(word string) (float64, error) {
	v, err := strconv.ParseFloat(strings.TrimSpace(word), 64)
	if err != nil || math.IsNaN(v) || math.IsInf(v, 0) {
		return 0, fmt.Errorf("%q is not a finite number\n\twrite it as in -1234.5, with no units or thousands separators", word)
	}
	return v, nil
}
