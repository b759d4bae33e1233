// Package gocode prints a loop IR of scalars as Go, which runs on a native.Thread.
//
// An address is an int64, and becomes a pointer only to be used: the program works out
// addresses past the ends of arrays, which Go's collector must never see. Each declaration
// is named for the hash of its text, so exports share those that are equal.
package gocode

import (
	"crypto/sha256"
	"fmt"
	"go/format"
	"slices"
	"strings"

	"github.com/aotc/aotc/codegen/internal/outline"
	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/ir/loop"
)

// Code is a program as declarations, whose names all start with an underscore.
type Code struct {
	Entry string // the name of a native.Func
	Stack int    // the most of a thread's stack that it uses, in bytes
	Decls []Decl
}

// Decl is a formatted function or variable.
type Decl struct{ Name, Text string }

func (c *Code) String() string {
	return strings.Join(ir.Map(c.Decls, func(d Decl) string { return d.Text }), "\n")
}

type printer struct {
	Code
	splitter outline.Splitter
	declared map[string]bool
	callees  map[*loop.Func]string // their names
	uses     map[*loop.Instr]int   // how many operands each value is
}

// Print returns the code of p, from which it first removes what has no effect.
func Print(p *loop.Program) (*Code, error) {
	g := &printer{splitter: outline.Splitter{}, declared: map[string]bool{}, callees: map[*loop.Func]string{}, uses: map[*loop.Instr]int{}}
	for _, r := range p.Routines {
		g.routine(r)
	}
	for _, f := range p.Funcs {
		g.callee(f)
	}
	prune(p.Body, g.uses)
	f := g.function()
	f.block(p.Body)
	g.Entry = f.finish("entry", standardParams)
	for i, d := range g.Decls {
		text, err := format.Source([]byte(d.Text))
		if err != nil {
			return nil, fmt.Errorf("in the Go for %s: %w", d.Name, err)
		}
		g.Decls[i].Text = string(text)
	}
	return &g.Code, nil
}

func (g *printer) declare(keyword, name, rest string) string {
	if !g.declared[name] {
		g.declared[name], g.Decls = true, append(g.Decls, Decl{name, keyword + " " + name + rest + "\n"})
	}
	return name
}

func hashed(stem, text string) string {
	sum := sha256.Sum256([]byte(text))
	return fmt.Sprintf("_%s_%x", stem, sum[:6])
}

func routineName(fn ir.Fn, t ir.DType) string { return fmt.Sprintf("_%s_%s", fn, t) }

func (g *printer) routine(r loop.Routine) {
	prune(r.Body, g.uses, r.Result)
	f := g.function()
	params := ir.Map(r.Params, f.name)
	f.block(r.Body)
	t := r.Result.Type.DType
	g.declare("func", routineName(r.Fn, t), fmt.Sprintf("(%s %s) %[2]s {\n%sreturn %s\n}", strings.Join(params, ", "), types[t], &f.text, f.value(r.Result).text))
}

func (g *printer) callee(source *loop.Func) {
	prune(source.Body, g.uses)
	f, params := g.function(), "stack int64"
	for _, in := range source.Params {
		params += ", " + f.name(in) + " " + typeOf(in.Type)
	}
	f.block(source.Body)
	g.callees[source] = f.finish("kernel", params)
}

// table returns the address of constants. They are given as bits, since Go has no literal for a NaN or for -0.
func (g *printer) table(t ir.DType, data []ir.Scalar) string {
	var text strings.Builder
	fmt.Fprintf(&text, " = [...]uint%d{\n", 8*t.Bytes())
	for row := range slices.Chunk(data, 8) {
		for _, x := range row {
			fmt.Fprintf(&text, "%#x,", uint64(x))
		}
		text.WriteString("\n")
	}
	text.WriteString("}")
	return "int64(uintptr(unsafe.Pointer(&" + g.declare("var", hashed("table", text.String()), text.String()) + ")))"
}
