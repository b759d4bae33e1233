package llvmir

// This file joins modules, so that one run of LLVM compiles them all, and names the places at
// which its object is cut apart again. Each module is then a numbered part of the object.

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

// PoolAlignment is the alignment of each part's share of a pool, which is that of the widest vector.
const PoolAlignment = 64

const partInfix = ".part."

func inPart(name string, part int) string { return name + partInfix + strconv.Itoa(part) }

// EntryOf returns the name of the function in which a call of a part starts.
func EntryOf(part int) string { return inPart(entry, part) }

// StartOf returns the name of the label at which a part's share of a pool starts. It ends where the next part's starts.
func StartOf(pool string, part int) string { return inPart("start"+pool, part) }

// PartOf returns the part that a section belongs to, unless all share it.
func PartOf(section string) (part int, owned bool) {
	_, number, _ := strings.Cut(section, partInfix)
	part, err := strconv.Atoi(number)
	return part, err == nil
}

// Join returns the text of one module that holds all these, which are for one architecture. It uses them up.
func Join(modules []*Module) string {
	joined := ll.NewModule()
	joined.TargetTriple, joined.DataLayout = modules[0].text.TargetTriple, modules[0].text.DataLayout
	declared := map[string]bool{}
	for part, m := range modules {
		addLabels(joined, part, inPart(".text", len(modules)))
		for _, table := range m.text.Globals {
			table.SetName(inPart(table.Name(), part))
			table.Section = inPart(".rodata", part)
			joined.Globals = append(joined.Globals, table)
		}
		for _, f := range m.text.Funcs {
			if len(f.Blocks) > 0 {
				f.SetName(inPart(f.Name(), part))
				f.Section = inPart(".text", part)
			}
			if !declared[f.Name()] { // several parts may declare an intrinsic
				joined.Funcs, declared[f.Name()] = append(joined.Funcs, f), true
			}
		}
	}
	return joined.String()
}

// addLabels marks where a part starts in each pool. LLVM fills the pools a function at a time, so
// the labels are written by a function that precedes the part's. Its code goes to a section that no part owns.
func addLabels(m *ll.Module, part int, section string) {
	var text strings.Builder
	for _, pool := range pools {
		fmt.Fprintf(&text, ".pushsection %s,%s\n.balign %d\n%s:\n.popsection\n", pool.name, pool.flags, PoolAlignment, StartOf(pool.name, part))
	}
	labels := ll.NewInlineAsm(types.NewPointer(types.NewFunc(types.Void)), text.String(), "")
	labels.SideEffect = true
	f := m.NewFunc(inPart("labels", part), types.Void)
	f.Section, f.FuncAttrs = section, []ll.FuncAttribute{enum.FuncAttrNoUnwind}
	body := f.NewBlock("")
	body.NewCall(labels)
	body.NewRet(nil)
}
