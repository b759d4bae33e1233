// Package datafile gathers the arguments of aotc run from JSON, NumPy, safetensors and CSV files, and
// writes its results to them. docs/data-files.md has the rules.
package datafile

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/aotc/aotc/internal/arrayfile"
	"github.com/aotc/aotc/internal/data/jsondata"
	"github.com/aotc/aotc/internal/data/table"
	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/ir/export"
	"github.com/aotc/aotc/ir/interp"
)

// A format is the contents of a file.
type format interface {
	// names lists its members or columns.
	names() ([]string, error)
	// has reports whether one of them is for the parameter.
	has(param export.Tree) bool
	// read returns an array for each leaf of the parameter, from the member that is picked, if one is.
	read(param export.Tree, pick string) ([]interp.Array, error)
}

// Source is where one parameter comes from, or several.
type Source struct {
	format
	file, pick string // the file is empty for a value that was typed
}

// Literal returns a source for JSON text.
func Literal(text []byte) (Source, error) {
	value, err := jsondata.Parse(text)
	return Source{format: jsonValue(value)}, err
}

var picking = regexp.MustCompile(`^(?i)(.*?\.(?:csv|tsv|tab|txt|npz|safetensors|json)):(.+)$`)

// Open reads FILE or FILE:PART. It tells note of anything that it reads in the usual way, but doubts.
func Open(path string, note func(string)) (Source, error) {
	s := Source{file: path}
	if _, err := os.Stat(path); err != nil {
		if m := picking.FindStringSubmatch(path); m != nil {
			s.file, s.pick = m[1], m[2]
		}
	}
	data, err := os.ReadFile(s.file)
	if err != nil {
		return s, err
	}
	s.format, err = parse(strings.ToLower(filepath.Ext(s.file)), data, func(doubt string) { note(s.file + ": " + doubt) })
	if err != nil {
		return s, fmt.Errorf("cannot read %s: %w", s.file, err)
	}
	return s, nil
}

func parse(extension string, data []byte, note func(string)) (format, error) {
	file := io.NewSectionReader(bytes.NewReader(data), 0, int64(len(data)))
	switch kind, err := arrayfile.Identify(file, extension); {
	case err != nil:
		return nil, err
	case kind == arrayfile.NPY:
		a, err := arrayfile.OpenArray(file)
		return array{a}, err
	case kind != arrayfile.Unknown:
		a, err := arrayfile.OpenArchive(file, extension)
		return archive{a}, err
	case !slices.Contains([]string{".csv", ".tsv", ".tab"}, extension):
		value, err := jsondata.Parse(data)
		if err == nil || extension == ".json" || bytes.ContainsAny(data[:min(len(data), 4)], "[{") {
			return jsonValue(value), err
		}
	}
	t, err := table.Parse(data)
	return sheet{t, note}, err
}

func list(names []string) string {
	if len(names) > 20 {
		names = append(names[:20:20], "...")
	}
	return strings.Join(names, ", ")
}

// size returns the argument for a Dim, from an i64 scalar.
func size(a interp.Array) (interp.Array, error) {
	n := ir.I64.Int(a.Data[0])
	if n < 0 {
		return a, fmt.Errorf("a size cannot be %d", n)
	}
	return interp.Array{Shape: []int{int(n)}}, nil
}

// stored returns the type of the array that a file must have for a leaf.
func stored(leaf export.Tree) ir.Type {
	if leaf.Form == export.Dim {
		return ir.Type{DType: ir.I64}
	}
	return leaf.Type
}
