package llvmir

// This file joins units, so that one run of LLVM compiles them all, and names the places at
// which its object is cut apart again. Each unit is then a numbered part of the object.

import (
	"fmt"
	"strconv"
	"strings"

	ll "github.com/llir/llvm/ir"
	"github.com/llir/llvm/ir/enum"
	"github.com/llir/llvm/ir/types"
)

// pools are the sections in which LLVM puts the constants and jump tables that it makes up, with
// their flags. It cannot be told to give each function its own, so all parts share them.
var pools = []struct{ name, flags string }{
	{".rodata", `"a",%progbits`},
	{".rodata.cst32", `"aM",%progbits,32`},
	{".rodata.cst16", `"aM",%progbits,16`},
	{".rodata.cst8", `"aM",%progbits,8`},
	{".rodata.cst4", `"aM",%progbits,4`},
}

// Alignment is that of a unit, and of each part's share of a pool. It is the size of the widest vector.
const Alignment = 64

const (
	partInfix    = ".part."
	importPrefix = "import"
)

func inPart(name string, part int) string { return name + partInfix + strconv.Itoa(part) }

// StartOf returns the name of the label at which a part's share of a pool starts.
func StartOf(pool string, part int) string { return inPart("start"+pool, part) }

// EndOf returns the name of the label at which it ends.
func EndOf(pool string, part int) string { return inPart("end"+pool, part) }

// PartOf returns the part that a section belongs to, unless all share it.
func PartOf(section string) (part int, owned bool) {
	_, number, _ := strings.Cut(section, partInfix)
	part, err := strconv.Atoi(number)
	return part, err == nil
}

// ImportOf returns the place among a unit's Imports of the one that a symbol stands for, if it is such a symbol.
func ImportOf(symbol string) (place int, imported bool) {
	name, _, _ := strings.Cut(symbol, partInfix)
	number, imported := strings.CutPrefix(name, importPrefix)
	place, err := strconv.Atoi(number)
	return place, imported && err == nil
}

// header says what a module is for. The code uses nothing of the operating system, so one triple serves them
// all. Without a layout, opt lays out a struct by its own defaults, and llc by the triple's.
func header(arch string) string {
	m := ll.NewModule()
	m.TargetTriple, m.DataLayout = "x86_64-unknown-linux-gnu", "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-f80:128-n8:16:32:64-S128"
	if arch == ARM64 {
		m.TargetTriple, m.DataLayout = "aarch64-unknown-linux-gnu", "e-m:e-i8:8:32-i16:16:32-i64:64-i128:128-n32:64-S128"
	}
	return m.String()
}

// Join returns the text of one module that holds some functions for an architecture.
func Join(arch string, units []*Unit) string {
	var text strings.Builder
	text.WriteString(header(arch))
	shared := ""
	for part, u := range units {
		text.WriteString(labels(part, len(units)))
		own := strings.ReplaceAll(u.definition+u.imports, anyPart, inPart("", part))
		if u.Sources != nil {
			own, shared = withScope(own, part), lineTables
		}
		text.WriteString(own)
	}
	return text.String() + labels(len(units), len(units)) + intrinsicsOf(units) + shared
}

// labels marks where a part starts in each pool, and where the one before it ends. LLVM fills the pools a function at
// a time, so the labels are written by a function that precedes the part's. Its code goes to a section that no part owns.
func labels(part, parts int) string {
	var text strings.Builder
	for _, pool := range pools {
		fmt.Fprintf(&text, ".pushsection %s,%s\n\"%s\":\n.balign %d\n%s:\n.popsection\n",
			pool.name, pool.flags, EndOf(pool.name, part-1), Alignment, StartOf(pool.name, part))
	}
	assembly := ll.NewInlineAsm(types.NewPointer(types.NewFunc(types.Void)), text.String(), "")
	assembly.SideEffect = true
	f := ll.NewFunc(inPart("labels", part), types.Void)
	f.Section, f.FuncAttrs = inPart(".text", parts), []ll.FuncAttribute{enum.FuncAttrNoUnwind}
	body := f.NewBlock("start")
	body.NewCall(assembly)
	body.NewRet(nil)
	return f.LLString() + "\n"
}
