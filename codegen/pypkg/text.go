package pypkg

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"
)

// text is a file being written.
type text struct{ strings.Builder }

func (t *text) line(format string, args ...any) { fmt.Fprintf(&t.Builder, format+"\n", args...) }

const indent = "    "

// docstring writes a string that holds the paragraphs, whatever they hold. Empty ones are left out.
func (t *text) docstring(margin string, paragraphs ...string) {
	var lines []string
	for _, paragraph := range paragraphs {
		if paragraph = strings.TrimRightFunc(paragraph, unicode.IsSpace); paragraph != "" {
			lines = append(append(lines, strings.Split(paragraph, "\n")...), "")
		}
	}
	if len(lines) == 2 {
		lines = lines[:1] // one line has its closing quotes beside it
	}
	t.WriteString(margin + `"""`)
	for i, line := range lines {
		if i > 0 {
			t.WriteByte('\n')
		}
		if i > 0 && (line != "" || i == len(lines)-1) {
			t.WriteString(margin)
		}
		t.WriteString(escape(line))
	}
	t.line(`"""`)
}

// escape spells text for a string in double quotes. Python reads each of Go's escapes, for valid UTF-8, as Go does.
func escape(s string) string {
	quoted := strconv.Quote(strings.ReplaceAll(s, "\t", indent))
	return quoted[1 : len(quoted)-1]
}

func quote(s string) string { return `"` + escape(s) + `"` }

func commas(items []string) string { return strings.Join(items, ", ") }

// longLine is the length past which a list is written an item to a line.
const longLine = 100

// bracketed returns the items between two brackets.
func bracketed(open string, items []string, end string) string {
	line := open + commas(items) + end
	if len(line) <= longLine && !strings.Contains(line, "\n") {
		return line
	}
	body := "\n" + strings.Join(items, ",\n") + ","
	return open + strings.ReplaceAll(body, "\n", "\n"+indent) + "\n" + end
}
