// Package depfile writes a build's inputs and outputs as rules for make.
package depfile

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/aotc/aotc/cache"
)

// Depfile describes a build. The file is itself a target, and is written by every build that
// succeeds: outputs that do not change keep their times, so they cannot show that one has run.
type Depfile struct {
	Path            string
	Inputs, Outputs []string // absolute
	Started         time.Time
}

const separator = " \\\n "

// escape spells a path so that make reads it. Where its escapes differ between versions, or between
// targets and prerequisites, a wildcard stands for the character. At worst make runs too often.
func escape(path string) string {
	var text strings.Builder
	for i, c := range []byte(filepath.ToSlash(path)) {
		switch {
		case c == '$':
			text.WriteString("$$")
		case c == ' ' && i < len(path)-1, c == '#', c == ':':
			text.WriteString(`\` + string(c))
		case c <= ' ', c == '-' && i == 0, strings.IndexByte(`\%=;|*[()&~`, c) >= 0:
			text.WriteByte('?')
		default:
			text.WriteByte(c)
		}
	}
	return text.String()
}

// names returns the paths from the current folder, where make runs.
func names(paths []string, cwd string) []string {
	list := make([]string, len(paths))
	for i, path := range paths {
		if rel, err := filepath.Rel(cwd, path); err == nil && sameFile(rel, path) { // .. may not lead back through a link
			path = rel
		}
		list[i] = escape(path)
	}
	slices.Sort(list)
	return slices.Compact(list)
}

func sameFile(a, b string) bool {
	x, errX := os.Stat(a)
	y, errY := os.Stat(b)
	return errX == nil && errY == nil && os.SameFile(x, y)
}

// Vet refuses a path that holds some other file.
func (d Depfile) Vet() error {
	data, err := os.ReadFile(d.Path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	first, _, cut := strings.Cut(string(data), separator)
	if ours := cut && strings.HasSuffix(first, escape(filepath.Base(d.Path))); len(data) > 0 && !ours {
		return fmt.Errorf("%s is not a depfile of aotc's, so it is left alone\n\tdelete it, or give --depfile another name", d.Path)
	}
	return err
}

// Write writes the file.
func (d Depfile) Write() error {
	cwd, err := os.Getwd()
	if err != nil {
		return err
	}
	self, inputs, outputs := escape(d.Path), names(d.Inputs, cwd), names(d.Outputs, cwd)
	text := strings.Join(slices.Concat([]string{self}, outputs), separator) + ":" + separator + strings.Join(inputs, separator) + "\n\n"
	text += self + ":" + separator + strings.Join(outputs, separator) + "\n\n"
	// An empty rule lets make go on when the file has been deleted.
	for _, input := range inputs {
		text += input + ":\n"
	}
	if err := cache.WriteFile(d.Path, []byte(text)); err != nil {
		return err
	}
	for _, path := range d.Inputs {
		// An input that was saved during the build may have been read before that.
		if info, err := os.Stat(path); err == nil && info.ModTime().After(d.Started) {
			return os.Chtimes(d.Path, time.Time{}, d.Started)
		}
	}
	return nil
}
