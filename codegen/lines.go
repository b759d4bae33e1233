package codegen

import (
	"debug/dwarf"
	"debug/elf"
	"errors"
	"io"
	"sort"

	"github.com/aotc/aotc/codegen/internal/apportion"
	"github.com/aotc/aotc/codegen/internal/llvmir"
	"github.com/aotc/aotc/ir"
)

// This file finds the position of each machine instruction, in code that was compiled to be profiled.

// A Line says that an object's instructions from one offset on, up to the next Line, have the source with this place among its unit's.
type Line struct{ At, Place int }

// readLines returns the lines of each part of LLVM's object, or nil if it has none.
func readLines(file *elf.File) (map[int][]Line, error) {
	if file.Section(".debug_line") == nil {
		return nil, nil
	}
	data, err := file.DWARF()
	if err != nil {
		return nil, err
	}
	module, err := data.Reader().Next()
	if err != nil || module == nil {
		return nil, err
	}
	table, err := data.LineReader(module)
	if err != nil || table == nil {
		return nil, err
	}
	lines := map[int][]Line{}
	for {
		var row dwarf.LineEntry
		if err := table.Next(&row); errors.Is(err, io.EOF) {
			return lines, nil
		} else if err != nil {
			return nil, err
		}
		// LLVM gives line 0 to what it makes up or merges, such as a spill. That goes with the instruction before it.
		if row.File == nil || row.Line == 0 || row.EndSequence {
			continue
		}
		if part, ours := llvmir.PartOf(row.File.Name); ours { // each function starts a section, and so is at address 0
			lines[part] = append(lines[part], Line{int(row.Address), row.Line - 1})
		}
	}
}

// Located is code that has been linked into one object, with the position of each of its instructions.
type Located struct {
	*Code
	functions []placedFunction // in order
}

type placedFunction struct {
	start   int
	lines   []Line
	sources []apportion.Source
}

// Locate is [Assemble] for a module that has positions. Equal functions whose positions differ each get a copy of the code.
func Locate(m *Module, objectOf func(*Unit) *Object) (*Located, error) {
	code := Assemble(m, objectOf)
	nodes := ir.Map(code.Objects, func(o *Object) *node { return &node{Object: o} })
	entry := nodes[len(nodes)-1]
	for i, n := range nodes {
		n.imports, n.home = ir.Map(code.Imports[i], func(j int) *node { return nodes[j] }), entry
	}
	image, err := entry.link(m.Arch)
	if err != nil {
		return nil, err
	}
	l := &Located{Code: &Code{Arch: m.Arch, Objects: []*Object{{Bytes: image.Bytes, Frame: code.Stack()}}, Imports: [][]int{nil}}}
	for i, n := range nodes {
		l.functions = append(l.functions, placedFunction{image.offsets[n], n.Lines, m.Units[i].Sources})
	}
	sort.Slice(l.functions, func(i, j int) bool { return l.functions[i].start < l.functions[j].start })
	return l, nil
}

// Size returns the length of the code, in bytes.
func (l *Located) Size() int { return len(l.Objects[0].Bytes) }

// A Share is one position's part of a sample.
type Share = apportion.Share

// Shares returns the positions that a sample stands for, if the processor was about to run the instruction at an offset in the code.
func (l *Located) Shares(offset int) []Share {
	f := l.functions[sort.Search(len(l.functions), func(i int) bool { return l.functions[i].start > offset })-1]
	if len(f.lines) == 0 {
		return []Share{{Fraction: 1}}
	}
	at := func(offset int) apportion.Source {
		next := sort.Search(len(f.lines), func(i int) bool { return f.start+f.lines[i].At > offset })
		return f.sources[f.lines[max(next-1, 0)].Place]
	}
	return apportion.Between(at(offset-1), at(offset))
}
