package clib_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/aotc/aotc/internal/command"
	"github.com/aotc/aotc/internal/test/testkit"
)

const strict = " -Wall -Wextra -Werror"

// A platform is a C compiler, and what runs its programs.
type platform struct{ arch, cc, ar, emulator string }

var (
	host  = platform{runtime.GOARCH, "cc", "ar", "env"}
	arm64 = platform{"arm64", "aarch64-linux-gnu-gcc -static", "aarch64-linux-gnu-ar", "qemu-aarch64"}
)

// build returns the folder of a package's library, whose runtime must compile without a warning.
func (p platform) build(t *testing.T, pkg string) string {
	t.Helper()
	t.Setenv("AOTC_CACHE", t.TempDir())
	t.Setenv("CC", p.cc+strict)
	t.Setenv("AR", p.ar)
	dir := t.TempDir()
	b := command.Build{Streams: command.Streams{Out: t.Output(), Err: t.Output()}, Patterns: []string{pkg}, Targets: []string{p.arch}, Emit: []string{"c"}, Output: dir}
	if err := b.Run(t.Context()); err != nil {
		t.Fatal(err)
	}
	return dir
}

// run compiles testdata/NAME.c with the library in dir, and returns what it prints.
func (p platform) run(t *testing.T, name, dir, compiler, input string) string {
	t.Helper()
	program := filepath.Join(dir, "main")
	words := append(strings.Fields(compiler+strict), "-pedantic", "-o", program, "testdata/"+name+".c", "-I", dir, "-L", dir, "-l"+name, "-lm", "-pthread")
	var out bytes.Buffer
	for _, words := range [][]string{words, {p.emulator, program}} {
		cmd := exec.CommandContext(t.Context(), words[0], words[1:]...)
		cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader(input), &out, t.Output()
		if err := cmd.Run(); err != nil {
			t.Fatalf("%v: %v", words, err)
		}
	}
	return out.String()
}

func TestRuntime(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("it needs a linker that has --wrap")
	}
	sanitized := host
	sanitized.cc += " -fsanitize=address,undefined -fno-sanitize-recover=all"
	for name, p := range map[string]platform{"plain": host, "sanitized": sanitized, "arm64": arm64} {
		t.Run(name, func(t *testing.T) {
			if p != host {
				testkit.Long(t)
			}
			const wraps = " -Wl,--wrap=malloc,--wrap=calloc,--wrap=realloc,--wrap=posix_memalign,--wrap=pthread_create"
			p.run(t, "probe", p.build(t, "testdata/probe"), p.cc+" -std=c99"+wraps, "")
		})
	}
}

func TestAwkwardText(t *testing.T) {
	dir := host.build(t, "testdata/odd")
	compilers := []string{"cc -std=c99", "cc -std=gnu17"}
	if testkit.IsLong() {
		compilers = append(compilers, "c++ -std=c++11 -x c++", "c++ -std=gnu++20 -x c++")
	}
	for _, compiler := range compilers {
		host.run(t, "odd", dir, compiler, "")
	}
	header, err := os.ReadFile(filepath.Join(dir, "odd.h"))
	if err != nil {
		t.Fatal(err)
	}
	for _, want := range []string{"// Größe ends a comment */ and starts one /* and a trigraph ??/", `// Δ is in C:\data\`, `%s and "quotes" and PACKAGE are`, "double /* errno */,", "double θ,"} {
		if !bytes.Contains(header, []byte(want)) {
			t.Errorf("the header lacks %s", want)
		}
	}
}

// flatten returns decoded JSON as five.c has it: fields by name, and an array's shape before its elements.
func flatten(v any) (words []float64) {
	switch v := v.(type) {
	case map[string]any:
		for _, name := range slices.Sorted(maps.Keys(v)) {
			words = append(words, flatten(v[name])...)
		}
	case []any:
		rank := 0
		for list, ok := v, true; ok; list, ok = list[0].([]any) {
			words, rank = append(words, float64(len(list))), rank+1
		}
		for _, item := range v {
			words = append(words, flatten(item)[rank-1:]...)
		}
	case float64:
		return []float64{v}
	case bool:
		return []float64{map[bool]float64{true: 1}[v]}
	}
	return words
}

func TestFiveCases(t *testing.T) {
	data, err := os.ReadFile("../../testdata/five.jsonl")
	if err != nil || len(data) == 0 {
		t.Fatalf("no cases: %v", err)
	}
	var input strings.Builder
	var wanted [][]float64
	for line := range bytes.Lines(data) {
		var c struct {
			Export        string
			Input, Output any
		}
		if err := json.Unmarshal(line, &c); err != nil {
			t.Fatal(err)
		}
		fmt.Fprintln(&input, c.Export, strings.Trim(fmt.Sprint(flatten(c.Input)), "[]"))
		wanted = append(wanted, flatten(c.Output))
	}
	outputOn := func(t *testing.T, p platform) string {
		return p.run(t, "five", p.build(t, "../../examples/five"), p.cc+" -std=c99", input.String())
	}
	output := outputOn(t, host)
	t.Run("arm64", func(t *testing.T) {
		testkit.Long(t)
		if outputOn(t, arm64) != output {
			t.Error("the results are not the same bits")
		}
	})
	lines := slices.Collect(strings.Lines(output))
	if len(lines) != len(wanted) {
		t.Fatalf("got %d lines for %d cases", len(lines), len(wanted))
	}
	// The cases were computed in f64, and most programs run in f32.
	near := func(word string, want float64) bool {
		got, err := strconv.ParseFloat(word, 64)
		return err == nil && math.Abs(got-want) <= 3e-6*math.Abs(want)
	}
	for i, want := range wanted {
		if !slices.EqualFunc(strings.Fields(lines[i]), want, near) {
			t.Errorf("case %d: got %.200s, want %.200s", i+1, lines[i], fmt.Sprint(want))
		}
	}
}
