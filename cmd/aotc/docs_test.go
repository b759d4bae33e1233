package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/aotc/aotc/internal/test/testkit"
)

// TestDocs follows each page as a reader would, from an empty folder. It reads three kinds of fenced block.
//
// The first line of every go block says what to do with the rest:
//
//	// FILE           write the file
//	// Add to FILE:   append to it
//	// In FILE:       check that it has these lines, at any indentation
//
// A python block is written to a file if its first line is "# FILE". Commands have the Python of scripts/need.
//
// In a console block, each line that starts with "$ " is a command, and the lines after it are all that it prints.
// There "..." stands for any text, and decimals need agree only to 6 digits. A command must fail if it ends in
// "# fails", and succeed if not.
func TestDocs(t *testing.T) {
	t.Parallel()
	read := func(page string) string {
		text, err := os.ReadFile(filepath.Join(checkout(t), page))
		if err != nil {
			t.Fatal(err)
		}
		return string(text)
	}
	fromJAX, inGo := cutSection(read("README.md"), "## A function from JAX\n")
	for _, c := range []struct {
		page, text string
		long       bool
		folder     string // the name of the empty one, if the page gives it
	}{
		{"README.md", inGo, false, ""},
		{"README.md", fromJAX, true, "fromjax"},
		{"docs/tutorial.md", read("docs/tutorial.md"), true, ""},
		{"docs/plain-go.md", read("docs/plain-go.md"), true, ""},
		{"docs/debugging.md", read("docs/debugging.md"), true, ""},
		{"docs/importing.md", read("docs/importing.md"), true, ""},
	} {
		t.Run(filepath.Base(c.page), func(t *testing.T) {
			if c.long {
				testkit.Long(t)
			}
			t.Parallel()
			r := newReader(t)
			r.dir = filepath.Join(r.dir, c.folder)
			if err := r.follow(c.text); err != nil {
				t.Fatalf("%s:%v", c.page, err)
			}
			if r.commands == 0 {
				t.Errorf("%s has no commands", c.page)
			}
		})
	}
}

// TestClusterPage follows that page with the packages that examples/cluster has already downloaded and compiled.
func TestClusterPage(t *testing.T) {
	if os.Getenv("AOTC_TEST_BEAM") == "" {
		t.Skip("runs under make check-beam")
	}
	t.Setenv("EXAMPLE", filepath.Join(checkout(t), "examples/cluster"))
	text, err := os.ReadFile(filepath.Join(checkout(t), "docs/cluster.md"))
	if err != nil {
		t.Fatal(err)
	}
	page := string(text)
	for old, cheaper := range map[string]string{
		`/x/beamx"`:        `/runners/prism"`,
		"err := beamx.Run": "_, err := prism.Execute",
		"go mod tidy\n...": `sed -n '/^require (/,/^)/p' "$EXAMPLE/go.mod" >> go.mod && cat "$EXAMPLE/go.sum" >> go.sum`,
		"go run ./cmd/job": "go run -mod=mod ./cmd/job 2> log || ! cat log", // only the job's own output is compared
	} {
		if !strings.Contains(page, old) {
			t.Fatalf("docs/cluster.md no longer has %s", old)
		}
		page = strings.ReplaceAll(page, old, cheaper)
	}
	r := newReader(t)
	if err := r.console("$ mkdir hello && cd hello && aotc init && make\n...\n"); err != nil {
		t.Fatal(err)
	}
	if err := r.follow(page); err != nil {
		t.Fatalf("docs/cluster.md:%v", err)
	}
}

// cutSection returns a page's section and all the rest, with each line at the number that it had.
func cutSection(page, heading string) (section, rest string) {
	before, section, _ := strings.Cut(page, heading)
	section, after, _ := strings.Cut(section, "\n## ")
	blank := func(text string) string { return strings.Repeat("\n", strings.Count(text, "\n")) }
	return blank(before+heading) + section, before + blank(heading+section) + "\n## " + after
}

func TestDocsThatDrift(t *testing.T) {
	t.Parallel()
	const file = "```go\n// a.go\n\npackage a\n```\n"
	for page, want := range map[string]string{
		"text\n\n```go\npackage a\n```\n":           "3: a Go block must name its file",
		"- step\n  ```golang\n  package a\n  ```\n": "2: a Go block must name its file",
		file: "1: no command follows",
		file + "```go\n// In a.go:\npackage b\n```\n": "6: a.go does not have these lines",
		"```console\necho 1\n```\n":                   "must start with a command",
		"```console\n$ echo 1.5001\n1.5002\n```\n":    "printed",
		"```console\n$ echo a; echo b\na\n```\n":      "printed",
		"```console\n$ echo a; echo b\n...\na\n```\n": "printed",
		"```console\n$ false\n```\n":                  "exit status 1",
		"```console\n$ true    # fails\n```\n":        "did not fail",
	} {
		if err := newReader(t).follow(page); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q, for\n%s", err, want, page)
		}
	}
}

// A reader does what a page says.
type reader struct {
	t        *testing.T
	dir      string // where the last command left off
	scratch  string
	commands int
}

func newReader(t *testing.T) *reader {
	r := &reader{t: t, dir: t.TempDir(), scratch: t.TempDir()}
	// Python's own folder is kept off PATH, where its other programs would hide the system's.
	python := fmt.Sprintf("#!/bin/sh\nexec %q \"$@\"\n", filepath.Join(checkout(t), ".tools/python/bin/python"))
	if err := os.WriteFile(filepath.Join(r.scratch, "python"), []byte(python), 0o700); err != nil {
		t.Fatal(err)
	}
	return r
}

var (
	fenced   = regexp.MustCompile("(?ms)^[ \t]*```+ *(\\w*)[^\n]*\n(.*?)^[ \t]*```+$")
	fileLine = regexp.MustCompile(`^// (Add to |In |)([\w/]+\.go):?\n+`)
	script   = regexp.MustCompile(`^# (\w+\.py)\n+`)
	prompt   = regexp.MustCompile(`(?m)^\$ `)
	indent   = regexp.MustCompile(`(?m)^\t+`)
	decimal  = regexp.MustCompile(`\d+\.\d+`)
)

// follow returns the first fault in a page, after the line number of its block.
func (r *reader) follow(page string) error {
	unused := 0 // the line of a Go block with no command after it yet
	for _, at := range fenced.FindAllStringSubmatchIndex(page, -1) {
		line, language, body := 1+strings.Count(page[:at[0]], "\n"), page[at[2]:at[3]], page[at[4]:at[5]]
		var err error
		switch strings.ToLower(language) {
		case "go", "golang":
			if err = r.code(body); !strings.HasPrefix(body, "// In ") {
				unused = line
			}
		case "python":
			if first := script.FindStringSubmatch(body); first != nil {
				err = write(filepath.Join(r.dir, first[1]), body)
			}
		case "console":
			unused, err = 0, r.console(body)
		}
		if err != nil {
			return fmt.Errorf("%d: %w", line, err)
		}
	}
	if unused > 0 {
		return fmt.Errorf("%d: no command follows this Go block, so nothing compiles it", unused)
	}
	return nil
}

func write(path, text string) error {
	return errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(text), 0o600))
}

func (r *reader) code(block string) error {
	first := fileLine.FindStringSubmatch(block)
	if first == nil {
		return errors.New("a Go block must name its file on its first line")
	}
	verb, name := first[1], first[2]
	path, text := filepath.Join(r.dir, name), block[len(first[0]):]
	if verb == "" {
		return write(path, text)
	}
	old, err := os.ReadFile(path)
	switch {
	case err != nil:
		return err
	case verb == "Add to ":
		return os.WriteFile(path, fmt.Appendf(old, "\n%s", text), 0o600)
	case !strings.Contains("\n"+indent.ReplaceAllString(string(old), ""), "\n"+indent.ReplaceAllString(text, "")):
		return fmt.Errorf("%s does not have these lines. It is:\n%s", name, old)
	}
	return nil
}

func (r *reader) console(block string) error {
	steps := prompt.Split(block, -1)
	if steps[0] != "" || len(steps) == 1 {
		return errors.New(`a console block must start with a command, after "$ "`)
	}
	for _, step := range steps[1:] {
		command, want, _ := strings.Cut(step, "\n")
		got, err := r.run(command)
		switch fails := strings.HasSuffix(command, "# fails"); {
		case err != nil && !fails:
			return fmt.Errorf("%s: %w\n%s", command, err, got)
		case err == nil && fails:
			return fmt.Errorf("%s did not fail", command)
		case !shows(want, got):
			return fmt.Errorf("%s printed\n%sbut the page has\n%s", command, got, want)
		}
	}
	return nil
}

func (r *reader) run(command string) (string, error) {
	r.commands++
	last := filepath.Join(r.scratch, "folder")
	cmd := exec.CommandContext(r.t.Context(), "sh", "-c", `trap 'pwd > "$0"' EXIT; `+command, last)
	cmd.Dir = r.dir
	// A make that is running these tests must not affect the page's.
	cmd.Env = append(cmd.Environ(), "AOTC_CACHE="+filepath.Join(r.scratch, "cache"), "AOTC_CACHEPROG=off", "MAKEFLAGS=", "MAKELEVEL=")
	cmd.Env = append(cmd.Env, "PATH="+r.scratch+string(filepath.ListSeparator)+os.Getenv("PATH"))
	out, err := cmd.CombinedOutput()
	dir, lost := os.ReadFile(last)
	r.dir = strings.TrimSuffix(string(dir), "\n")
	return string(out), errors.Join(err, lost)
}

// shows reports whether the text on a page stands for what a command printed.
func shows(page, printed string) bool {
	round := func(text string) string {
		return decimal.ReplaceAllStringFunc(text, func(number string) string {
			x, _ := strconv.ParseFloat(number, 64)
			return strconv.FormatFloat(x, 'g', 6, 64)
		})
	}
	pattern := strings.ReplaceAll(regexp.QuoteMeta(round(page)), `\.\.\.`, ".*")
	return regexp.MustCompile(`(?s)\A` + pattern + `\z`).MatchString(round(printed))
}
