package table

import (
	"encoding/csv"
	"errors"
	"io"
	"regexp"
	"slices"
	"strings"
	"unicode"
)

// A row has at least one cell, and its last is not empty.
type row struct {
	line  int
	cells []string
}

func (r row) cell(i int) string {
	if i < len(r.cells) {
		return r.cells[i]
	}
	return ""
}

var sepLine = regexp.MustCompile(`^(?i)"?sep=([,;\t|: ])"?[,;\t ]*\n`)

// declaredSeparator reads Excel's sep= line, and blanks it so that the other lines keep their numbers.
func declaredSeparator(text string) (rest string, separator rune, ok bool) {
	m := sepLine.FindStringSubmatch(text)
	if m == nil {
		return text, 0, false
	}
	return text[len(m[0])-1:], rune(m[1][0]), true
}

func newReader(text string, separator rune) *csv.Reader {
	r := csv.NewReader(strings.NewReader(text))
	r.Comma, r.FieldsPerRecord, r.TrimLeadingSpace = separator, -1, separator != '\t'
	return r
}

func tidy(cells []string) []string {
	for i, cell := range cells {
		cells[i] = strings.TrimFunc(cell, func(r rune) bool { return unicode.IsSpace(r) || r == '\u200b' })
	}
	for len(cells) > 0 && cells[len(cells)-1] == "" {
		cells = cells[:len(cells)-1]
	}
	return cells
}

// findSeparator picks the one that leaves the most text in cells that are numbers. So in
// 1,5;2,5 it is the semicolon, and a title or a label has no say.
func findSeparator(text string) rune {
	const sample = 200 // rows
	best, most := ',', 0
	for _, separator := range "\t;|," {
		r, score, splits := newReader(text, separator), 0, separator == ','
		for rows := 0; rows < sample; {
			record, err := r.Read()
			if errors.Is(err, io.EOF) {
				break
			}
			cells, before := tidy(record), score
			for _, cell := range cells {
				if isNumber(cell) {
					score += len(cell)
				}
			}
			// A tab at the end of a line may be stray white space.
			splits = splits || score > before && (len(cells) > 1 || len(record) > 1 && separator != '\t')
			if score > before || err != nil {
				rows++
			}
		}
		if splits && score > most {
			best, most = separator, score
		}
	}
	return best
}

// split sets t.rows to the rows that are not empty.
func (t *Table) split(text string) error {
	for r := newReader(text, t.separator); ; {
		record, err := r.Read()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if syntax, ok := errors.AsType[*csv.ParseError](err); ok {
			line := strings.SplitN(text, "\n", syntax.StartLine+1)[syntax.StartLine-1]
			return fault(syntax.StartLine, `put a cell wholly inside quotes, and write a quote in it as ""`, "%s has a stray or unclosed quote", quote(line))
		}
		line, _ := r.FieldPos(0)
		if cells := tidy(record); len(cells) > 0 {
			t.rows = append(t.rows, row{line, slices.Clip(cells)})
		} else if len(record) == 1 && strings.HasSuffix(text[:r.InputOffset()], "\"\"\n") {
			t.gaps = append(t.gaps, line)
		}
	}
}
