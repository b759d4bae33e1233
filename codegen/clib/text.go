package clib

import (
	"fmt"
	"strings"
	"unicode"
)

// text is C being written.
type text struct{ strings.Builder }

func (t *text) line(format string, args ...any) { fmt.Fprintf(&t.Builder, format+"\n", args...) }

// comment writes a comment that ends at a line's end, whatever it holds.
func (t *text) comment(indent, doc string) {
	for line := range strings.Lines(doc) {
		line = strings.TrimRightFunc(line, unicode.IsSpace)
		if strings.HasSuffix(line, `\`) || strings.HasSuffix(line, "??/") {
			line += " //" // or the next line would be joined to it
		}
		t.WriteString(indent + "//")
		if line != "" && line[0] != '\t' {
			t.WriteByte(' ')
		}
		for _, r := range line {
			if r == '\t' || unicode.IsGraphic(r) {
				t.WriteRune(r)
			} else {
				fmt.Fprintf(&t.Builder, "<%U>", r)
			}
		}
		t.WriteByte('\n')
	}
}

// quote returns a string literal. A NUL would end it, so that is spelt out.
func quote(s string) string { return quoteBytes(strings.ReplaceAll(s, "\x00", `\x00`)) }

// quoteBytes returns a string literal that has just the bytes of s.
func quoteBytes(s string) string {
	var t text
	for _, b := range []byte(s) {
		if b < ' ' || b > '~' || b == '"' || b == '\\' || b == '?' {
			fmt.Fprintf(&t.Builder, `\%03o`, b)
		} else {
			t.WriteByte(b)
		}
	}
	return `"` + t.String() + `"`
}

func commas(items []string) string { return strings.Join(items, ", ") }

// literal returns a pointer to an array of the items. C has no empty arrays.
func literal(element string, items []string) string {
	if len(items) == 0 {
		return "NULL"
	}
	return "(" + element + "[]){" + commas(items) + "}"
}
