// Package llvmir prints the loop IR as LLVM IR, in LLVM 14's spelling, which later versions also read.
package llvmir

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	ll "github.com/llir/llvm/ir"
	"github.com/llir/llvm/ir/constant"
	"github.com/llir/llvm/ir/enum"
	"github.com/llir/llvm/ir/types"
	"github.com/llir/llvm/ir/value"

	"github.com/aotc/aotc/codegen/internal/outline"
	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/ir/loop"
)

// entry is the name of the function that a call starts in.
const entry = "aotc_entry"

// The architectures, by Go's names for them.
const (
	AMD64 = "amd64"
	ARM64 = "arm64"
)

// Module is the LLVM IR of one program.
type Module struct{ text *ll.Module }

func (m *Module) String() string { return m.text.String() }

// Length returns the number of its instructions.
func (m *Module) Length() (n int) {
	for _, f := range m.text.Funcs {
		for _, block := range f.Blocks {
			n += len(block.Insts) + 1 // and the branch that ends it
		}
	}
	return n
}

// New returns the module of a program, for a processor of an architecture.
func New(p *loop.Program, arch, cpu string) *Module {
	m := &module{
		Module: ll.NewModule(), arch: arch, cpu: cpu, splitter: outline.Splitter{},
		tasks: map[string]*ll.Func{}, intrinsics: map[string]*ll.Func{}, tables: map[string]*ll.Global{},
	}
	// The code uses nothing of the operating system, so one triple serves them all.
	// Without a layout, opt lays out a struct by its own defaults, and llc by the triple's.
	m.TargetTriple, m.DataLayout = "x86_64-unknown-linux-gnu", "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-f80:128-n8:16:32:64-S128"
	if arch == ARM64 {
		m.TargetTriple, m.DataLayout = "aarch64-unknown-linux-gnu", "e-m:e-i8:8:32-i16:16:32-i64:64-i128:128-n32:64-S128"
	}
	f := m.function(entry)
	f.Visibility = enum.VisibilityHidden
	f.block(p.Body)
	f.finish()
	return &Module{m.Module}
}

// A module is a Module that is being built.
type module struct {
	*ll.Module
	arch, cpu  string
	tasks      map[string]*ll.Func
	splitter   outline.Splitter
	intrinsics map[string]*ll.Func
	tables     map[string]*ll.Global
}

// processor returns the attributes that say what a function may use.
func (m *module) processor() []ll.FuncAttribute {
	if m.arch == ARM64 {
		// Go's signal handler finds the goroutine in x28, and macOS may change x18 at any time.
		return []ll.FuncAttribute{ll.AttrPair{Key: "target-features", Value: "+neon,+reserve-x28,+reserve-x18"}}
	}
	return []ll.FuncAttribute{ll.AttrPair{Key: "target-cpu", Value: m.cpu}, ll.AttrPair{Key: "prefer-vector-width", Value: "512"}}
}

func element(t ir.DType) types.Type {
	return [...]types.Type{types.I1, types.I32, types.I64, types.I32, types.I64, types.Float, types.Double}[t]
}

// stored returns the type that t has in memory, where a bool is a byte.
func stored(t ir.DType) types.Type {
	if t == ir.Bool {
		return types.I8
	}
	return element(t)
}

func lanesOf(t types.Type, lanes int) types.Type {
	if lanes == 1 {
		return t
	}
	return types.NewVector(uint64(lanes), t)
}

func typeOf(t loop.Type) types.Type {
	if t.Pointer {
		return types.NewPointer(stored(t.DType))
	}
	return lanesOf(element(t.DType), t.Lanes)
}

// literal is a constant given by its text. llir's own floats are not exact.
type literal struct {
	typ  types.Type
	text string
}

func (l literal) IsConstant()      {}
func (l literal) Type() types.Type { return l.typ }
func (l literal) Ident() string    { return l.text }
func (l literal) String() string   { return l.typ.String() + " " + l.text }

func scalarText(t ir.DType, x ir.Scalar) string {
	switch {
	case t.IsFloat():
		return fmt.Sprintf("0x%016X", math.Float64bits(t.Float(x)))
	case t == ir.U32:
		t = ir.I32
	}
	return strconv.FormatInt(t.Int(x), 10)
}

// sequence returns the elements of a vector or array constant.
func sequence(elem types.Type, t ir.DType, data []ir.Scalar) string {
	return strings.Join(ir.Map(data, func(x ir.Scalar) string { return elem.String() + " " + scalarText(t, x) }), ", ")
}

func vector(t loop.Type, lane func(i int) ir.Scalar) constant.Constant {
	if t.Lanes == 1 {
		return literal{typeOf(t), scalarText(t.DType, lane(0))}
	}
	return literal{typeOf(t), "<" + sequence(element(t.DType), t.DType, ir.Map(ir.Range(0, t.Lanes), lane)) + ">"}
}

func filled(t loop.Type, x ir.Scalar) constant.Constant {
	return vector(t, func(int) ir.Scalar { return x })
}

func i64(n int64) constant.Constant { return constant.NewInt(types.I64, n) }

func i32(n int) constant.Constant { return constant.NewInt(types.I32, int64(n)) }

// table returns a pointer to constants in read-only memory.
func (m *module) table(t ir.DType, data []ir.Scalar) constant.Constant {
	init := literal{types.NewArray(uint64(len(data)), stored(t)), "[" + sequence(stored(t), t, data) + "]"}
	key := init.String()
	if m.tables[key] == nil {
		g := m.NewGlobalDef(fmt.Sprint("table", len(m.tables)), init)
		g.Immutable, g.Linkage, g.UnnamedAddr = true, enum.LinkagePrivate, enum.UnnamedAddrUnnamedAddr
		m.tables[key] = g
	}
	return constant.NewBitCast(m.tables[key], types.NewPointer(stored(t)))
}

// mangle returns the suffix that names t in an overloaded intrinsic.
func mangle(t types.Type) string {
	switch t := t.(type) {
	case *types.VectorType:
		return fmt.Sprint("v", t.Len, mangle(t.ElemType))
	case *types.PointerType:
		return "p0" + mangle(t.ElemType)
	}
	return strings.NewReplacer("float", "f32", "double", "f64").Replace(t.String())
}

// intrinsic calls an LLVM intrinsic that is overloaded on the given types.
func (f *function) intrinsic(name string, overloads []types.Type, result types.Type, args ...value.Value) value.Value {
	name = "llvm." + name + "." + strings.Join(ir.Map(overloads, mangle), ".")
	if f.intrinsics[name] == nil {
		f.intrinsics[name] = f.NewFunc(name, result, ir.Map(args, func(x value.Value) *ll.Param { return ll.NewParam("", x.Type()) })...)
	}
	return f.at.NewCall(f.intrinsics[name], args...)
}
