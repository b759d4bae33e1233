package config

import (
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"
)

const clean = `targets = ["cuda"] # café
output = "build/gen"
[cache]
dir = "~/kept"
size = "4 GB"
[limits]
ops = 1000
depth = 5
constants = 1024
trace_time = "90s"
memory = "1.5 GiB"
`

func load(t *testing.T, dir, text string) (*Config, error) {
	t.Helper()
	t.Setenv("AOTC_LLVM", "")
	t.Setenv("AOTC_CACHE", "")
	if err := os.WriteFile(filepath.Join(dir, fileName), []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return Load(dir)
}

func TestOtherSpellingsMeanTheSame(t *testing.T) {
	dir, home := t.TempDir(), t.TempDir()
	t.Setenv("HOME", home)
	want := &Config{Targets: []string{CUDA}, Output: filepath.Join(dir, "build", "gen"), Limits: Limits{1000, 5, 1024, 90 * time.Second, 3 << 29}}
	want.File = filepath.Join(dir, fileName)
	want.Cache.Dir, want.Cache.Size = filepath.Join(home, "kept"), 4e9
	texts := []string{clean, "\ufeff" + clean}
	for _, order := range []unicode.Endianness{unicode.LittleEndian, unicode.BigEndian} {
		text, _ := unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(strings.ReplaceAll(clean, "\n", "\r\n"))
		texts = append(texts, text)
	}
	for _, change := range [][2]string{
		{"\n", "\r\n"}, {"\n", "\r"}, {`"build/gen"`, `'build\gen'`}, {`"build/gen"`, `".\\build\\gen\\"`},
		{"4 GB", "4GB"}, {"4 GB", " 4 gb "}, {"4 GB", "4\u00a0GB"}, {"1.5 GiB", "1536 mib"}, {"90s", "1m 30s"}, {"1024", `"1KiB"`},
		{"[cache]\ndir = \"~/kept\"\nsize", "cache.dir = \"~/kept\"\ncache.size"},
	} {
		texts = append(texts, strings.ReplaceAll(clean, change[0], change[1]))
	}
	for _, text := range texts {
		if got, err := load(t, dir, text); !reflect.DeepEqual(got, want) {
			t.Errorf("%q gave %+v, %v", text, got, err)
		}
	}
}

func TestFaultsGiveTheirLineAndCause(t *testing.T) {
	dir := t.TempDir()
	for _, c := range []struct{ old, with, want string }{
		{`"build/gen"`, `“build/gen”`, "2: curly quotes"},
		{`"build/gen"`, `"build/gen”`, "2: curly quotes"},
		{`["cuda"]`, `[‘cuda’]`, "1: curly quotes"},
		{`"build/gen"`, `"build\gen"`, "2: in double quotes a backslash"},
		{`"build/gen"`, `"build\new"`, "2: output: the path has a control character"},
		{`"build/gen"`, `'C:\gen'`, `2: output: C:\gen is a path for Windows only`},
		{`"build/gen"`, `"$HOME/gen"`, "2: output: variables are not expanded"},
		{`"build/gen"`, `"gen "`, `2: output: the path "gen " starts or ends with a space`},
		{`"build/gen"`, `["gen"]`, "2: output: a list is not a path"},
		{`"build/gen"`, `gen`, "2: text needs quotes"},
		{`["cuda"]`, `"cuda"`, `1: targets: the text "cuda" is not a list`},
		{`["cuda"]`, `[1]`, `1: targets: 1 is not the name of a target`},
		{`["cuda"]`, `["gpu"]`, `1: targets: cannot build for the target "gpu"`},
		{`["cuda"]`, `[]`, `1: targets: the list of targets is empty`},
		{`output = "build/gen"`, `emit = ["python", "py"]`, "2: emit: cannot emit \"py\"\n\tchoose from llvm, ptx, c, python"},
		{`output = "build/gen"`, `emit = "python"`, `2: emit: the text "python" is not a list`},
		{"output =", "Output =", "2: unknown key \"Output\"\n\tdid you mean \"output\"? Keys are in lower case"},
		{"[cache]", "[CACHE]", `3: unknown key "CACHE"`},
		{"[cache]", "[[cache]]", "3: cache: a list is not a table"},
		{"[cache]", `cache = "kept"`, `3: cache: the text "kept" is not a table`},
		{"depth = 5", `llvm = "x"`, "8: unknown key \"limits.llvm\"\n\tdid you mean \"llvm\"? It belongs above"},
		{"depth = 5", "ops = 5", "8: Key 'limits.ops' has already been defined"},
		{"depth = 5", "depth: 5", "8: a colon"},
		{"depth = 5", "depth\u00a0= 5", "8: the line has a no-break space"},
		{"depth = 5", "// depth", "8: this is not a comment"},
		{"depth = 5", "depth = 0", "8: limits.depth: 0 is not a whole number from 1"},
		{"1000", "1,000", "7: a number cannot have commas"},
		{"1000", `"1000"`, `7: limits.ops: the text "1000" is not a whole number`},
		{"1.5 GiB", "1,5 GiB", `11: limits.memory: the comma in "1,5 GiB" is ambiguous`},
		{"1.5 GiB", "1.5", `11: limits.memory: the text "1.5" is not a positive number of bytes`},
		{"1.5 GiB", "-1 GiB", `11: limits.memory: the text "-1 GiB" is not`},
		{"1.5 GiB", "9 EiB", `11: limits.memory: the text "9 EiB" is not`},
		{`"1.5 GiB"`, "1.5", "11: limits.memory: the decimal number 1.5 is not"},
		{`"1.5 GiB"`, "1.5 GiB", "11: text needs quotes"},
		{`"90s"`, "90", "10: limits.trace_time: 90 is not a length of time"},
		{"é", "\xe9", "1: the line is not in UTF-8"},
		{"t", "t\x00", "1: the file is not text, or is UTF-16"},
	} {
		_, err := load(t, dir, strings.Replace(clean, c.old, c.with, 1))
		if err == nil || !strings.Contains(err.Error(), fileName+":"+c.want) {
			t.Errorf("%s gave %v, not %s", c.with, err, c.want)
		}
	}
}

func TestNoHomeLeavesTheCacheWithoutAPlace(t *testing.T) {
	t.Setenv("HOME", "")
	t.Setenv("XDG_CACHE_HOME", "")
	for _, text := range []string{"", clean} {
		if c, err := load(t, t.TempDir(), text); err != nil || c.Cache.Dir != "" {
			t.Errorf("got %+v, %v", c, err)
		}
	}
}
