package llvmir

import (
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"

	ll "github.com/llir/llvm/ir"
	"github.com/llir/llvm/ir/metadata"

	"github.com/aotc/aotc/codegen/internal/apportion"
	"github.com/aotc/aotc/ir/loop"
)

// This file gives instructions their sources, for a program that is to be profiled. LLVM carries them to a line table, and
// makes the same code as without. To LLVM, each unit is a source file, and line n is the nth of the unit's Sources.
// So units that differ only in their positions have one text, and are compiled once.

// A lineList holds the line of each instruction of one block, as far as they have been noted, and that of the branch that ends it.
type lineList struct {
	instrs []int
	end    int
}

// locate gives the source of in to the instructions that f is given from now on, and returns the one before.
func (f *function) locate(in *loop.Instr) (outer apportion.Source) {
	if outer = f.source; f.sources != nil {
		f.setSource(f.sources.Instrs[in])
	}
	return outer
}

func (f *function) setSource(source apportion.Source) {
	if source != f.source {
		f.noteLines()
		f.source = source
	}
}

// noteLines gives the present source to the instructions that have none. They may be in any block.
func (f *function) noteLines() {
	line := slices.Index(f.Sources, f.source) + 1
	if line == 0 {
		f.Sources = append(f.Sources, f.source)
		line = len(f.Sources)
	}
	f.lines = append(f.lines, make([]lineList, len(f.Blocks)-len(f.lines))...)
	for i, block := range f.Blocks {
		noted := &f.lines[i]
		for len(noted.instrs) < len(block.Insts) {
			noted.instrs = append(noted.instrs, line)
		}
		if noted.end == 0 && block.Term != nil {
			noted.end = line
		}
	}
}

// anyScope stands for the number of a unit's own metadata, until it is joined with others.
const anyScope = "!scope?"

// A metadataText is printed as it is.
type metadataText string

func (t metadataText) Ident() string    { return string(t) }
func (t metadataText) LLString() string { return string(t) }

// attachLines writes the lines into a function that is complete.
func (f *function) attachLines() {
	debug := func(text string) ll.Metadata {
		return ll.Metadata{&metadata.Attachment{Name: "dbg", Node: metadataText(text)}}
	}
	// Every sort of instruction has this field, and no method sets it.
	attach := func(in ll.LLStringer, line int) {
		field := reflect.ValueOf(in).Elem().FieldByName("Metadata").Addr().Interface().(*ll.Metadata)
		*field = append(*field, debug(fmt.Sprintf("!DILocation(line: %d, scope: %s)", line, anyScope))...)
	}
	f.noteLines()
	f.Metadata = debug(anyScope)
	for i, block := range f.Blocks {
		for j, in := range block.Insts {
			attach(in, f.lines[i].instrs[j])
		}
		attach(block.Term, f.lines[i].end)
	}
}

// lineTables is the metadata that all the parts of a module share.
const lineTables = `!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!1, !2}
!0 = distinct !DICompileUnit(language: DW_LANG_C, file: !DIFile(filename: "module", directory: ""), isOptimized: true, emissionKind: LineTablesOnly)
!1 = !{i32 2, !"Debug Info Version", i32 3}
!2 = !{i32 7, !"Dwarf Version", i32 4}
`

// firstScope is the number after those.
const firstScope = 3

// withScope returns the text of a unit that has lines, as one part of a module. [PartOf] its file's name is that part.
func withScope(text string, part int) string {
	scope := "!" + strconv.Itoa(firstScope+part)
	return strings.ReplaceAll(text, anyScope, scope) + fmt.Sprintf(
		"%s = distinct !DISubprogram(name: %q, file: !DIFile(filename: %[2]q, directory: \"\"), type: !DISubroutineType(types: !{}), "+
			"spFlags: DISPFlagDefinition | DISPFlagOptimized, unit: !0)\n", scope, inPart("unit", part))
}
