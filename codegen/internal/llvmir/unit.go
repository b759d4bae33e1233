package llvmir

import (
	"crypto/sha256"
	"fmt"
	"strconv"
	"strings"

	ll "github.com/llir/llvm/ir"
	"github.com/llir/llvm/ir/constant"
	"github.com/llir/llvm/ir/enum"
	"github.com/llir/llvm/ir/types"

	"github.com/aotc/aotc/codegen/internal/apportion"
	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/ir/loop"
)

// A Unit is what is compiled and cached by itself: one function, or else one long table of constants. It knows
// the units that it imports only by number, so its text, and so its machine code, does not change when theirs does.
type Unit struct {
	Imports []*Unit
	Data    []byte // of a table, which needs no compiling
	// Digest covers all that a function's machine code depends on, but for the architecture and the version of LLVM.
	Digest loop.Digest
	// Length is the number of a function's instructions.
	Length int
	// Params is the number of a function's parameters. Each is a scalar or a pointer.
	Params int
	// Interleaved says that the function has such a loop, whose instructions must be left in their order.
	Interleaved bool
	// Sources are those of its instructions, in a program that is to be profiled. They are no part of the Digest.
	Sources []apportion.Source

	role       string   // for people: entry, task, chunk, table, or what a callee does
	definition string   // of the function and its short tables
	imports    string   // the declarations of those
	intrinsics []string // and of these
}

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

// A callee is a function that can be called, and the types of its parameters.
type callee struct {
	unit   *Unit
	params []types.Type
}

// symbol returns the symbol by which u calls a function.
func (u *unit) symbol(c callee) constant.Constant {
	if u.imported[c.unit] == nil {
		symbol := ll.NewFunc(importName(len(u.Imports)), types.Void, ir.Map(c.params, func(t types.Type) *ll.Param { return ll.NewParam("", t) })...)
		symbol.Visibility = enum.VisibilityHidden // so that its address is found from the program counter
		u.Imports, u.imported[c.unit] = append(u.Imports, c.unit), symbol
	}
	return u.imported[c.unit]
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
		bytes = t.Append(bytes, x)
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
	u.definition, u.Params = text.String(), len(f.Params)
	u.Digest = sha256.Sum256([]byte(u.definition + u.imports))
	u.Unit.intrinsics = ir.Map(u.module.Funcs, func(f *ll.Func) string { return f.LLString() + "\n" })
	for _, block := range f.Blocks {
		u.Length += len(block.Insts) + 1 // and the branch that ends it
	}
}
