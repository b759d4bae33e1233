// Package llvmir prints the loop IR as LLVM IR, in LLVM 14's spelling, which later versions also read.
package llvmir

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	ll "github.com/llir/llvm/ir"
	"github.com/llir/llvm/ir/constant"
	"github.com/llir/llvm/ir/enum"

	"github.com/aotc/aotc/codegen/internal/apportion"
	"github.com/aotc/aotc/codegen/internal/outline"
	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/ir/loop"
)

// The architectures, by Go's names for them.
const (
	AMD64 = "amd64"
	ARM64 = "arm64"
)

// Module is the LLVM IR of one program.
type Module struct {
	Arch string
	// Units has each after those that it imports, and so the entry last. No two are equal.
	Units   []*Unit
	Imports [][]int // for each unit, the places of its imports
}

// A Memory spares the work of printing a callee that has been printed before. What it recalls need not have its text.
type Memory interface {
	Recall(callee loop.Digest) *Unit
	Remember(callee loop.Digest, u *Unit)
}

// New returns the module of a program. The memory may be nil.
func New(source *loop.Program, target Processor, memory Memory) *Module {
	p := &program{
		Processor: target, memory: memory, splitter: outline.Splitter{},
		callees: map[*loop.Func]*Unit{}, data: map[string]*Unit{}, estimates: map[*loop.Instr]bool{}, recurrent: map[*loop.Instr]bool{},
	}
	if source.Profiled {
		p.sources = apportion.Program(source)
	}
	if memory != nil {
		p.digests = source.Digests()
	}
	p.noteRecurrences(source.Body)
	entry := p.standardFunction("entry", source.Body.Instrs)
	entry.block(source.Body)
	entry.finish()
	// A chunk may add to its family's other functions, so none is printed until all are built.
	for _, f := range p.functions {
		f.FuncAttrs = append(f.FuncAttrs, f.processor()...)
		if p.sources != nil {
			f.attachLines()
		}
		f.print(f.Func)
	}
	for _, f := range p.built {
		memory.Remember(p.digestOf(f), p.callees[f])
	}
	return ModuleOf(target.Arch, entry.Unit)
}

// A program is a Module that is being built.
type program struct {
	Processor
	splitter  outline.Splitter
	functions []*function
	runner    *function
	data      map[string]*Unit // the long tables, by their bytes
	callees   map[*loop.Func]*Unit
	// estimates are the floats that come from integers alone. A long program has thousands, which bound its sizes and its work.
	estimates map[*loop.Instr]bool
	recurrent map[*loop.Instr]bool // the selects that are better branches

	sources *apportion.Sources // nil unless the program is to be profiled

	memory  Memory
	digests map[*loop.Func]loop.Digest
	built   []*loop.Func // the callees that the memory lacks
}

// ModuleOf returns the module of all that an entry imports.
func ModuleOf(arch string, entry *Unit) *Module {
	m, places, byContent := &Module{Arch: arch}, map[*Unit]int{}, map[string]int{}
	var add func(u *Unit) int
	add = func(u *Unit) int {
		if place, done := places[u]; done {
			return place
		}
		imports := ir.Map(u.Imports, add)
		content := string(u.Digest[:]) + fmt.Sprint(imports) + string(u.Data)
		if u.Sources != nil { // it stands only for itself
			content += strconv.Itoa(len(m.Units))
		}
		if _, known := byContent[content]; !known {
			byContent[content], m.Units, m.Imports = len(m.Units), append(m.Units, u), append(m.Imports, imports)
		}
		places[u] = byContent[content]
		return places[u]
	}
	add(entry)
	return m
}

// Functions returns the units that need compiling.
func (m *Module) Functions() []*Unit {
	return slices.DeleteFunc(slices.Clone(m.Units), func(u *Unit) bool { return u.Data != nil })
}

// String returns the program as one module, for people and their tools. Its units call each other by name.
// It was made with no Memory.
func (m *Module) String() string {
	names := map[*Unit]string{m.Units[len(m.Units)-1]: "aotc_entry"}
	var text strings.Builder
	text.WriteString(header(m.Arch))
	for i, u := range m.Units[:len(m.Units)-1] {
		names[u] = strings.ReplaceAll(u.role, " ", "_") + strconv.Itoa(i)
	}
	for i, u := range slices.Backward(m.Units) {
		if u.Data != nil {
			table := ll.NewGlobalDef(names[u], constant.NewCharArray(u.Data))
			table.Immutable, table.Linkage, table.Align = true, enum.LinkagePrivate, Alignment
			text.WriteString("\n" + table.LLString() + "\n")
			continue
		}
		renames := []string{strconv.Quote(ownName), names[u], ` section ".text` + anyPart + `"`, "", `, section ".rodata` + anyPart + `"`, ""}
		for j, other := range m.Imports[i] {
			renames = append(renames, strconv.Quote(importName(j)), names[m.Units[other]])
		}
		text.WriteString("\n" + strings.NewReplacer(append(renames, anyPart, "."+strconv.Itoa(i))...).Replace(u.definition))
	}
	return text.String() + "\n" + intrinsicsOf(m.Units)
}

// intrinsicsOf declares each intrinsic that some units use.
func intrinsicsOf(units []*Unit) string {
	all := slices.Concat(ir.Map(units, func(u *Unit) []string { return u.intrinsics })...)
	slices.Sort(all)
	return strings.Join(slices.Compact(all), "")
}
