package llvmir

import (
	"encoding/binary"
	"fmt"
	"slices"
	"strconv"
	"strings"

	ll "github.com/llir/llvm/ir"
	"github.com/llir/llvm/ir/constant"
	"github.com/llir/llvm/ir/enum"
	"github.com/llir/llvm/ir/types"

	"github.com/aotc/aotc/ir"
)

// A Unit is what is compiled and cached by itself: one function, or else one long table of constants. It knows
// the units that it imports only by number, so its text, and so its machine code, does not change when theirs does.
type Unit struct {
	Imports []*Unit
	Data    []byte // of a table, which needs no compiling
	// Length is the number of a function's instructions.
	Length int

	role       string   // for people: entry, task, chunk, table, or what a callee does
	definition string   // of the function and its short tables
	imports    string   // the declarations of those
	intrinsics []string // and of these
}

// Text returns all that a function's machine code depends on, but for the architecture and the version of LLVM.
func (u *Unit) Text() string { return u.definition + u.imports }

// A unit's symbols end in this, which is replaced when it is joined with others.
const anyPart = partInfix + "?"

const ownName = "function" + anyPart

func importName(i int) string { return importPrefix + strconv.Itoa(i) + anyPart }

// A unit is a Unit that is being built.
type unit struct {
	*program
	*Unit
	module     *ll.Module // only holds the symbols, which are printed one by one
	intrinsics map[string]*ll.Func
	tables     map[string]*ll.Global
	imported   map[*Unit]constant.Constant
}

func (p *program) newUnit(role string) *unit {
	return &unit{
		program: p, Unit: &Unit{role: role}, module: ll.NewModule(),
		intrinsics: map[string]*ll.Func{}, tables: map[string]*ll.Global{}, imported: map[*Unit]constant.Constant{},
	}
}

// callee returns the symbol by which u calls a function.
func (u *unit) callee(f *function) constant.Constant {
	if u.imported[f.Unit] == nil {
		symbol := ll.NewFunc(importName(len(u.Imports)), types.Void, ir.Map(f.Params, func(p *ll.Param) *ll.Param { return ll.NewParam("", p.Type()) })...)
		symbol.Visibility = enum.VisibilityHidden // so that its address is found from the program counter
		u.Imports, u.imported[f.Unit] = append(u.Imports, f.Unit), symbol
	}
	return u.imported[f.Unit]
}

// longTable is the number of elements beyond which a table is a unit of its own. Several
// functions can then share it, LLVM need not read it, and editing it compiles nothing.
const longTable = 16

// table returns a pointer to constants in read-only memory.
func (u *unit) table(t ir.DType, data []ir.Scalar) constant.Constant {
	if len(data) > longTable {
		return u.importTable(t, data)
	}
	init := literal{types.NewArray(uint64(len(data)), stored(t)), "[" + sequence(stored(t), t, data) + "]"}
	key := init.String()
	if u.tables[key] == nil {
		g := u.module.NewGlobalDef(fmt.Sprint("table", len(u.tables), anyPart), init)
		g.Immutable, g.Linkage, g.UnnamedAddr, g.Section = true, enum.LinkagePrivate, enum.UnnamedAddrUnnamedAddr, ".rodata"+anyPart
		u.tables[key] = g
	}
	return constant.NewBitCast(u.tables[key], types.NewPointer(stored(t)))
}

func (u *unit) importTable(t ir.DType, data []ir.Scalar) constant.Constant {
	var bytes []byte
	for _, x := range data {
		bytes = binary.LittleEndian.AppendUint64(bytes, uint64(x))
		bytes = bytes[:len(bytes)-8+t.Bytes()]
	}
	table := u.data[string(bytes)]
	if table == nil {
		table = &Unit{role: "table", Data: bytes}
		u.data[string(bytes)] = table
	}
	return constant.NewBitCast(u.importData(table), types.NewPointer(stored(t)))
}

// importData returns the symbol of a table, whose length is set when u is printed.
func (u *unit) importData(table *Unit) constant.Constant {
	if u.imported[table] == nil {
		symbol := ll.NewGlobal(importName(len(u.Imports)), types.NewArray(0, types.I8))
		symbol.Immutable, symbol.Linkage, symbol.Visibility, symbol.Align = true, enum.LinkageExternal, enum.VisibilityHidden, Alignment
		u.Imports, u.imported[table] = append(u.Imports, table), symbol
	}
	return u.imported[table]
}

// print fills in the Unit's text, once nothing more will be added to its function.
func (u *unit) print(f *ll.Func) {
	for _, other := range u.Imports {
		switch symbol := u.imported[other].(type) {
		case *ll.Global: // LLVM moves a load out of a loop only if it knows that there is something to load
			symbol.ContentType.(*types.ArrayType).Len = uint64(len(other.Data))
			u.imports += symbol.LLString() + "\n"
		case *ll.Func:
			u.imports += symbol.LLString() + "\n"
		}
	}
	var text strings.Builder
	for _, table := range u.module.Globals {
		text.WriteString(table.LLString() + "\n")
	}
	if err := f.AssignIDs(); err != nil {
		panic(err)
	}
	text.WriteString(f.LLString() + "\n")
	u.definition = text.String()
	u.Unit.intrinsics = ir.Map(u.module.Funcs, func(f *ll.Func) string { return f.LLString() + "\n" })
	for _, block := range f.Blocks {
		u.Length += len(block.Insts) + 1 // and the branch that ends it
	}
}

// Module is the LLVM IR of one program.
type Module struct {
	Arch string
	// Units has each after those that it imports, and so the entry last. No two are equal.
	Units []*Unit
}

// Functions returns the units that need compiling.
func (m *Module) Functions() []*Unit {
	return slices.DeleteFunc(slices.Clone(m.Units), func(u *Unit) bool { return u.Data != nil })
}

// add puts u and what it imports in the module, and returns the unit there that is equal to it.
func (m *Module) add(u *Unit, done map[*Unit]*Unit, byContent map[string]*Unit) *Unit {
	if done[u] == nil {
		u.Imports = ir.Map(u.Imports, func(other *Unit) *Unit { return m.add(other, done, byContent) })
		content := u.Text() + string(u.Data) + fmt.Sprint(ir.Map(u.Imports, func(other *Unit) int { return slices.Index(m.Units, other) }))
		if byContent[content] == nil {
			byContent[content], m.Units = u, append(m.Units, u)
		}
		done[u] = byContent[content]
	}
	return done[u]
}

// String returns the program as one module, for people and their tools. Its units call each other by name.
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
		for j, other := range u.Imports {
			renames = append(renames, strconv.Quote(importName(j)), names[other])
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
