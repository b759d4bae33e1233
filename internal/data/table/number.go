package table

import (
	"cmp"
	"slices"
	"strings"
)

const plainRemedy = "write plain numbers such as -1234.5, with no units, and put commas, semicolons or tabs between them"

var words = map[string]string{
	"true": "1", "false": "0", "nan": "NaN", "-nan": "NaN",
	"inf": "Inf", "+inf": "Inf", "infinity": "Inf", "+infinity": "Inf", "-inf": "-Inf", "-infinity": "-Inf",
}

func digits(text string) bool {
	return !strings.ContainsFunc(text, func(r rune) bool { return r < '0' || r > '9' })
}

func cutSign(text string) (sign, rest string) {
	for _, minus := range []string{"-", "−"} {
		if rest, ok := strings.CutPrefix(text, minus); ok {
			return "-", rest
		}
	}
	return "", strings.TrimPrefix(text, "+")
}

// ungroup takes the thousands separators out of the whole part of a number.
func ungroup(whole, decimal string) (string, bool) {
	if digits(whole) {
		return whole, true
	}
	for _, mark := range []string{",", ".", " ", "\u00a0", "\u202f", "\u2009", "'", "’"} {
		if mark == decimal || !strings.Contains(whole, mark) {
			continue
		}
		groups := strings.Split(whole, mark)
		whole = strings.Join(groups, "")
		return whole, digits(whole) && groups[0] != "" && len(groups[0]) <= 3 && whole[0] != '0' &&
			!slices.ContainsFunc(groups[1:], func(g string) bool { return len(g) != 3 })
	}
	return "", false
}

// read returns a cell as strconv spells it, or "" if it is not a number with that decimal mark.
func read(cell, decimal string) string {
	sign, rest := cutSign(cell)
	exponent := ""
	if i := strings.IndexAny(rest, "eE"); i >= 0 {
		powerSign, power := cutSign(rest[i+1:])
		if power == "" || !digits(power) {
			return ""
		}
		rest, exponent = rest[:i], "e"+powerSign+power
	}
	grouped, fraction, _ := strings.Cut(rest, decimal)
	whole, ok := ungroup(grouped, decimal)
	switch {
	case !ok || !digits(fraction) || whole == "" && fraction == "" || exponent != "" && whole != grouped:
		return ""
	case fraction == "":
		return sign + whole + exponent
	}
	return sign + whole + "." + fraction + exponent
}

// readings returns the value of a cell if the decimal mark is a point, and if it is a comma.
func readings(cell string) (point, comma string) {
	if point, comma = read(cell, "."), read(cell, ","); point == "" && comma == "" {
		word := words[strings.ToLower(cell)]
		return word, word
	}
	if strings.HasSuffix(cell, ",") {
		return "", "" // 1. is a number to many programs, but 1, is half of a list
	}
	return point, comma
}

func isNumber(cell string) bool {
	point, comma := readings(cell)
	return point != "" || comma != ""
}

// A witness is a cell that can be read with only one of the decimal marks.
type witness struct {
	line int
	cell string
}

// marks holds the first witness for each.
type marks struct{ point, comma witness }

func (m *marks) add(line int, cell string) {
	if !strings.ContainsAny(cell, ".,") {
		return
	}
	switch point, comma := readings(cell); {
	case point != "" && comma == "":
		m.point = cmp.Or(m.point, witness{line, cell})
	case point == "" && comma != "":
		m.comma = cmp.Or(m.comma, witness{line, cell})
	}
}

// hasDecimalCommas reports whether t's one column is all numbers, some with a comma and none with a point.
func (t *Table) hasDecimalCommas() bool {
	found := false
	for _, r := range t.rows {
		if _, comma := readings(r.cells[0]); comma == "" || strings.ContainsAny(r.cells[0], ". ") {
			return false
		}
		found = found || r.hasComma()
	}
	return found
}

// number reads cell c of r, given the marks of its column.
func (t *Table) number(r row, c int, own marks) (string, error) {
	cell := r.cells[c]
	point, comma := readings(cell)
	switch {
	case point == "" && comma == "":
		remedy := plainRemedy
		if t.header.cells == nil && r.line == t.rows[0].line {
			remedy = "mend it; or, if this line is a header, start each name in it with a letter"
		}
		return "", fault(r.line, remedy, "%s in %s is not a number", quote(cell), t.column(c))
	case len(t.columns) == 1 && strings.Contains(cell, " "):
		return "", fault(r.line, plainRemedy, "%s may be one number or several", quote(cell))
	case own.point.line != 0 && own.comma.line != 0 && r.line == max(own.point.line, own.comma.line):
		other := own.point
		if other.line == r.line {
			other = own.comma
		}
		return "", fault(r.line, "use one of them throughout", "%s and %s on line %d have different decimal marks", quote(cell), quote(other.cell), other.line)
	case point == comma || point == "" || comma == "":
		return cmp.Or(point, comma), nil
	}
	// The cell is like 1,234 or 1.234. Its own column can show that the mark parts thousands; other
	// columns can only show that it is decimal. Semicolons come from places that write 1.234 for 1234.
	points, commas := t.marks.point.line != 0, t.marks.comma.line != 0
	switch dotted := strings.Contains(cell, "."); {
	case own.point.line != 0:
		return point, nil
	case own.comma.line != 0:
		return comma, nil
	case dotted && !commas && (points || t.separator != ';'):
		return point, nil
	case !dotted && commas && !points:
		return comma, nil
	}
	return "", fault(r.line, "save it with no thousands separators; or, if the mark is decimal, add a digit to one value in the column, as in "+cell+"0",
		"%s in %s may be %s or %s", quote(cell), t.column(c), point, comma)
}
