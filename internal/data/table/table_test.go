package table_test

import (
	"errors"
	"slices"
	"strconv"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/aotc/aotc/internal/data/table"
	"github.com/aotc/aotc/internal/test/fuzzkit"
)

func wide(text string, low int) string {
	var data []byte
	for _, unit := range utf16.Encode([]rune(text)) {
		data = append(data, byte(unit>>(8*low)), byte(unit>>(8-8*low)))
	}
	return string(data)
}

func texts(numbers []table.Number) (words []string) {
	for _, n := range numbers {
		words = append(words, n.Text)
	}
	return words
}

// read reads a file as a "matrix", as a "vector", or by the names of columns.
func read(file, how string) (string, error) {
	t, err := table.Parse([]byte(file))
	if err != nil {
		return "", err
	}
	var m table.Matrix
	switch how {
	case "vector":
		m, err = t.Vector()
		m.Cols = len(m.Data)
	case "matrix":
		m, err = t.Matrix()
	default:
		m, err = t.Columns(strings.Split(how, ",")...)
	}
	var rows []string
	for row := range slices.Chunk(texts(m.Data), max(m.Cols, 1)) {
		rows = append(rows, strings.Join(row, " "))
	}
	if m.Doubt != "" {
		doubt, _, _ := strings.Cut(m.Doubt, "\n")
		rows = append(rows, doubt)
	}
	return strings.Join(rows, "; "), err
}

// clean lists ways to save one table.
var clean = []string{
	"1.5,-2\n3,4000.25",
	"a,b\n1.5,-2\n3,4000.25\n",
	"# a,b\n1.5, -2\n 3 ,4000.25\n",
	"\ufeffa,b\r\n1.5,-2\r\n\r\n,\r\n3,4000.25\r\n\x1a",
	"a,b\r1.5,−2\r+3,4000.25\r",
	"Results; final, really\n\nRun 7,,\na,b,\n1.5,-2,\n3,4000.25,\n",
	"2024 results\n1.5,-2\n3,4000.25\n",
	",a,b,,\n,1.5,-2,,\n,3,4000.25,,\n",
	"a;b\n1,5;-2\n3;4000,25\n",
	"1,5;-2\n3;4.000,25\n",
	"a;b\n1,5;-2\n3;4 000,25\n",
	"a;b\n1.5;-2\n3;4'000.25\n",
	"Gr\xf6\xdfe;b\n1,5;-2\n3;4\xa0000,25\n",
	"sep=;\r\na;b\r\n1,5;-2\r\n3;4000,25\r\n",
	"a|b\n1.5|-2\n3|4000.25\n",
	"\"a\nx\",\"b\"\n\"1.5\",\"-2\"\n\"3\",\"4,000.25\"\n",
	"a,b\n\"1,5\",-2\n3,\"4000,25\"\n",
	wide("\ufeffa\tb\r\n1,5\t-2\r\n3\t4000,25\r\n", 0),
	wide("\ufeffa\tb\n1.5\t-2\n3\t4000.25\n", 1),
	wide("a,b\n1.5,-2\n3,4000.25\n", 0),
}

func TestSpreadsheetsGiveTheCleanResult(t *testing.T) {
	for _, file := range clean {
		if got, err := read(file, "matrix"); got != "1.5 -2; 3 4000.25" || err != nil {
			t.Errorf("%q: got %q, %v", file, got, err)
		}
	}
}

var readable = [][3]string{
	{"1\n2.5\n\n3e-2\n", "vector", "1 2.5 3e-2"},
	{"Title\n\"\"\nx\n1\n", "vector", "1"},
	{"PM2.5\n1\n", "vector", "1"},
	{"x\nten\n2\n", "vector", `2; line 2: "ten" is read as the header`},
	{"time,size\ns,m\n1,2\n", "matrix", `1 2; line 2: "s,m" is read as the header`},
	{"1,2,3", "vector", "1 2 3"},
	{"1.234\n2.500\n", "vector", "1.234 2.500"},
	{"x\n1,5\n2\n", "vector", "1.5 2"},
	{"Title\nx\n2\n1,5\n", "x", "2; 1.5"},
	{"x\n1,5\n2,234\n", "x", "1.5; 2.234"},
	{"sep=;\n1,5\n2,25\n", "vector", "1.5 2.25"},
	{"1,5;\n2,25;\n", "vector", "1.5 2.25"},
	{"sep=,\n1,5\n2,25\n", "matrix", "1 5; 2 25"},
	{"x,y\n1,5\n2,25\n", "matrix", "1 5; 2 25"},
	{"1,5\n2,25\n", "matrix", `1 5; 2 25; line 1: "1,5" is read as two numbers`},
	{"0,1,2\n7,8,9\n", "matrix", `0 1 2; 7 8 9; line 1: "0,1,2" is read as data`},
	{"a,b\n0,1\n0.5,1.5\n", "matrix", "0 1; 0.5 1.5"},
	{"a;b\n1,234;0,5\n", "a", "1.234"},
	{"a;b\n1.234;0.5\n", "a", "1.234"},
	{"a;b\n1.234;1\n0,5;2\n", "a", "1234; 0.5"},
	{"a,b\n\"1,234\",1\n\"1,234,567\",2\n", "a", "1234; 1234567"},
	{"x\nTRUE\nfalse\nnan\n-Infinity\n18446744073709551615\n", "x", "1; 0; NaN; -Inf; 18446744073709551615"},
	{"Name,When,Y,x,Note\n\"Li, A\",01.02.2024,1,2,a;b\nBo,2024-02-01,3,4\n", "x,y", "2 1; 4 3"},
	{"Year,2024\nname,a,b\nann,1,2\n", "b", "2"},
	{",a\n0,1.5\n1,2.5\n", "a", "1.5; 2.5"},
	{"Trial 3\nname;Höhe\nann;1,5\nbo;1.002,25\n", "höhe", "1.5; 1002.25"},
	{"x,X\n1,2\n", "X", "2"},
	{"e\u0301,b\n1,2\n", "\u00e9", "1"},
}

func TestReads(t *testing.T) {
	for _, c := range readable {
		if got, err := read(c[0], c[1]); got != c[2] || err != nil {
			t.Errorf("%q as %s: got %q, %v; want %q", c[0], c[1], got, err, c[2])
		}
	}
}

var refused = [][3]string{
	{"a;b\n1;2\n1,234;3\n", "a", `line 3: "1,234" in column "a" may be 1234 or 1.234`},
	{"a;b\n1.234;3\n", "a", `line 2: "1.234" in column "a" may be 1.234 or 1234`},
	{"a\tb\n1.234\t0,5\n", "a", `line 2: "1.234" in column "a" may be`},
	{"a,b\n\"1,234\",0.5\n", "a", `line 2: "1,234" in column "a" may be`},
	{"x\n1,234\n2,345\n", "vector", `line 2: "1,234" in column "x" may be`},
	{"a;b\n1.5;1\n2,5;1\n", "a", `line 3: "2,5" and "1.5" on line 2 have different decimal marks`},
	{"1,5\n2,25\n", "vector", `line 1: "1,5" may be one number or two`},
	{"1,5\n", "vector", `line 1: "1,5" may be one number or two`},
	{"2\n1,5\n", "matrix", `line 2: "1,5" may be one number or two`},
	{"Title\n1,5\n2,25\n", "matrix", `line 2: "1,5" may be one number or two`},
	{"1 234\n5 678\n", "vector", `line 1: "1 234" may be one number or several`},
	{"a,b\n1,234.5,2\n", "a", `line 2: "1,234.5,2" has 3 cells, but the header on line 1 has 2`},
	{"a,b\n1,5,2,5\n", "matrix", "line 2: \"1,5,2,5\" has 4 cells"},
	{"0,1,2\n0.5,1.5,2.5\n", "matrix", `line 1: "0,1,2" may be a header of numbers`},
	{"2023;2024\n1,5;2\n", "matrix", `line 1: "2023;2024" may be a header of numbers`},
	{"0\n1.5\n2.5\n", "vector", `line 1: "0" may be a header of numbers`},
	{"t,1,2\n0.5,1,2\n", "matrix", `line 1: "t" in column 1 is not a number`},
	{"1O.5,2\n3,4\n", "matrix", `line 1: "1O.5" in column 1 is not a number`},
	{"l.5\n2\n", "vector", `line 1: "l.5" is not a number`},
	{"x\nabout 1.5\n2\n", "vector", `line 2: "about 1.5" is not a number`},
	{"１．５\n2\n", "vector", `line 1: "１．５" is not a number`},
	{"1.5x\n2\n", "vector", `line 1: "1.5x" is not a number`},
	{"1..5\n2\n", "vector", `line 1: "1..5" is not a number`},
	{"x\n#DIV/0!\n2\n", "vector", `line 2: "#DIV/0!" is not a number`},
	{"a,b\nNA,NA\n1,2\n", "matrix", `line 2: "NA" is not a number`},
	{"x\nten\n2\n", "x", `line 2: "ten" is between the name "x" and its numbers`},
	{"name,v\nann,\nbo,2\n", "v", `line 2: "ann" has no value in column "v"`},
	{"x\n1\n\"\"\n2\n", "x", `line 3: "" is a missing value`},
	{"1,2,3\n4,5\n", "matrix", `line 2: "4,5" has no value in column 3`},
	{"a,b\n1,2\n3,5%\n", "b", `line 3: "5%" in column "b" is not a number`},
	{"a,b\n1,2\n3,0x10\n", "b", `line 3: "0x10" in column "b" is not a number`},
	{"name,v\nann,1\nTotal,1\n", "v", `line 3: "Total,1" looks like a summary`},
	{",a\n0,1.5\n", "matrix", "line 1: column 1 has no name"},
	{"a,a\n1,2\n", "a", `line 1: columns 1 and 2 are both called "a"`},
	{"a,b\n1,2\n", "c", `line 1: no column is called "c"`},
	{"1.5,2\n", "c", `line 1: "1.5,2" is taken for data`},
	{"v,note\n1,\"open\n2,b\n", "v", `line 2: "1,\"open" has a stray or unclosed quote`},
	{"a,b\n", "a", `line 1: the file ends with "a,b", and no cell is a number`},
	{"\n,,\n", "a", "it is empty"},
	{"\xd0\xcf\x11\x00", "a", "it is not text"},
}

func TestRefuses(t *testing.T) {
	for _, c := range refused {
		got, err := read(c[0], c[1])
		if err == nil || !strings.HasPrefix(err.Error(), c[2]) || strings.HasPrefix(c[2], "line") && !strings.Contains(err.Error(), "\n\t") {
			t.Errorf("%q as %s: got %q, %v; want %s", c[0], c[1], got, err, c[2])
		}
	}
	if _, err := read("1.5,2\n3,4\n", "vector"); !errors.Is(err, table.ErrNotVector) {
		t.Errorf("got %v", err)
	}
}

func FuzzParse(f *testing.F) {
	for _, file := range clean {
		f.Add(file)
	}
	for _, c := range slices.Concat(readable, refused) {
		f.Add(c[0])
	}
	f.Fuzz(func(t *testing.T, file string) {
		defer fuzzkit.Bound(t, 4<<20+20_000*len(file))()
		for _, how := range []string{"vector", "a"} {
			_, err := read(file, how)
			fuzzkit.Explains(t, err)
		}
		parsed, err := table.Parse([]byte(file))
		if err != nil {
			return
		}
		m, err := parsed.Matrix()
		if fuzzkit.Explains(t, err); err != nil {
			return
		}
		if m.Rows == 0 || len(m.Data) != m.Rows*m.Cols {
			t.Fatalf("%d numbers in %d rows and %d columns", len(m.Data), m.Rows, m.Cols)
		}
		// What was read is the same when it is saved with a header, in either style.
		saved := strings.Repeat("c,", m.Cols) + "\n"
		for row := range slices.Chunk(texts(m.Data), m.Cols) {
			for _, text := range row {
				if _, err := strconv.ParseFloat(text, 64); errors.Is(err, strconv.ErrSyntax) {
					t.Fatal(err)
				}
			}
			saved += strings.Join(row, ",") + ",\n"
		}
		for _, text := range []string{saved, strings.NewReplacer(",", ";", ".", ",").Replace(saved)} {
			got, err := read(text, "matrix")
			ambiguous := text != saved && err != nil && strings.Contains(err.Error(), "may be")
			if !ambiguous && (err != nil || strings.ReplaceAll(got, ";", "") != strings.Join(texts(m.Data), " ")) {
				t.Errorf("%q: got %q, %v", text, got, err)
			}
		}
	})
}
