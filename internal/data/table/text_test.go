package table_test

import (
	"strings"
	"testing"
)

// The first letter that shows the encoding may come after any amount of ASCII.
func TestEncodingsThatShowLate(t *testing.T) {
	title := strings.Repeat("Results of the trial\n", 500)
	text := title + "Größe;b\n4\u00a0000,25;1\n"
	for name, file := range map[string]string{
		"UTF-8":        text,
		"Windows-1252": title + "Gr\xf6\xdfe;b\n4\xa0000,25;1\n",
		"UTF-16LE":     wide(text, 0),
		"UTF-16BE":     wide(text, 1),
	} {
		if got, err := read(file, "größe"); got != "4000.25" || err != nil {
			t.Errorf("%s: got %q, %v", name, got, err)
		}
	}
}

func TestALoneZeroIsNotText(t *testing.T) {
	for _, file := range []string{"\x00", "\x00\x001\n", "12\x00\n"} {
		if got, err := read(file, "vector"); err == nil {
			t.Errorf("%q: got %q", file, got)
		}
	}
}
