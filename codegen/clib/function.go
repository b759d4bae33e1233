package clib

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/ir/export"
)

// A function is the C function for one export, being written. Its definition numbers its
// variables, so no name of the user's can hide one of the runtime's.
type function struct {
	*writer
	number           int
	name             string
	shown, numbered  []string // its parameters, in the header and in the definition
	taken            map[string]bool
	prologue, ending text
}

func (w *writer) function(number int) {
	e := w.export
	f := &function{writer: w, number: number, name: w.Source + "_" + e.Name, taken: map[string]bool{}}
	w.declare(f.name, "the export "+e.Name)
	f.param(w.Source+"_call *", "call", "call")
	host := "NULL"
	if len(e.Callbacks) > 0 {
		host = "host"
		f.param("const "+f.host()+" *", host, host)
	}
	var args, results []string
	for i, t := range values(e.Params...) {
		arg := fmt.Sprint("arg", i)
		f.param(w.typeOf(t, f.name+"_"+t.Name, false)+" ", t.Name, arg)
		args = append(args, addresses(t, arg)...)
	}
	for i, t := range values(e.Results...) {
		typ := w.typeOf(t, f.name+"_"+t.Name, false)
		f.param(typ+" *", t.Name, fmt.Sprint("out", i))
		f.prologue.line("\t%s result%d;", typ, i)
		f.ending.line("\tif (status == %s_ok && out%d)\n\t\t*out%[2]d = result%[2]d;", w.Source, i)
		results = append(results, addresses(t, fmt.Sprint("result", i))...)
	}
	f.prototype()
	w.program(number)
	d := &w.definitions
	d.line("%s_status %s(%s) {\n%s", w.Source, f.name, commas(f.numbered), &f.prologue)
	d.line("\t%s_status status = run(call, &program%d, %s, %s, %s);", w.Source, number, host, literal("void *", args), literal("void *", results))
	d.line("%s\treturn status;\n}\n", &f.ending)
}

func (f *function) param(typ, name, variable string) {
	f.shown, f.numbered = append(f.shown, typ+f.parameter(name, f.taken)), append(f.numbered, typ+variable)
}

// addresses returns the addresses of the leaves of a variable.
func addresses(t export.Tree, variable string) []string {
	t.Name = "&" + variable
	return ir.Map(export.Leaves(t), func(leaf export.Tree) string { return leaf.Name })
}

func (f *function) prototype() {
	e, p := f.export, &f.protos
	p.comment("", cmp.Or(f.Docs[e.Name], f.name+" runs the compiled function "+e.Name+"."))
	heading := "\nIts arrays have these shapes:\n\n"
	for _, leaf := range export.Leaves(slices.Concat(e.Params, e.Results)...) {
		if isSized(leaf) {
			p.comment("", heading+"\t"+leaf.Name+":"+leaf.Type.String())
			heading = ""
		}
	}
	if note := e.ComputedNote(e.Results...); note != "" {
		p.comment("", "\n"+note+" Each result holds its own shape.")
	}
	if stack := f.stack(f.number); stack > notableStack {
		p.comment("", fmt.Sprintf("\nIt needs up to %d KiB of the caller's stack.", (stack+runtimeStack+1023)/1024))
	}
	line := fmt.Sprintf("%s_status %s(%s);\n", f.Source, f.name, commas(f.shown))
	if len(line) > 110 {
		line = fmt.Sprintf("%s_status %s(\n\t%s);\n", f.Source, f.name, strings.Join(f.shown, ",\n\t"))
	}
	p.line("%s", line)
}

// host declares the struct of the export's callbacks, and returns its name.
func (f *function) host() string {
	name := f.name + "_host"
	f.declare(name, "the host of "+f.export.Name)
	refuse := func(condition, why string) {
		f.prologue.line("\tif (%s)\n\t\treturn refuse(call, &program%d, %s);", condition, f.number, quote(why))
	}
	refuse("!host", "the host is null")
	var members text
	for i, c := range f.export.Callbacks {
		members.line("\tint (*%s)(%s);", f.member("callback", c.Name), commas(f.serve(i, name)))
		refuse("!host->"+c.Name, "the host's "+c.Name+" is null")
	}
	f.protos.line("// %s serves the callbacks of %s.", name, f.name)
	f.protos.line("// They run in program order on the caller's thread, and return 0, or else fail the call.")
	f.protos.line("// Outputs start as zeros, and all arrays are borrowed until the callback returns.")
	f.protos.line("typedef struct %s {\n\tvoid *user; // is passed to each\n%s} %[1]s;\n", name, &members)
	return name
}

// serve defines the function that passes a callback to the host, and returns the callback's parameters.
func (f *function) serve(number int, host string) (params []string) {
	c, d := f.export.Callbacks[number], &f.definitions
	d.line("static bool serve%d_%d(%s_call *call, const void *table) {\n\tconst %s *host = table;", f.number, number, f.Source, host)
	params = []string{"void *user"}
	args := []string{"host->user"}
	var leaves []string
	for _, t := range values(c.In, c.Out) {
		out := t.Name == c.Out.Name
		typ := f.typeOf(t, f.name+"_"+c.Name+"_"+t.Name, out)
		d.line("\t%s %s;", typ, t.Name)
		leaves = append(leaves, addresses(t, t.Name)...)
		if out {
			params, args = append(params, typ+" *"+t.Name), append(args, "&"+t.Name)
		} else {
			params, args = append(params, typ+" "+t.Name), append(args, t.Name)
		}
	}
	d.line("\tvoid *const *leaves = %s;\n\tlend(call, leaves);", literal("void *", leaves))
	d.line("\treturn reply(call, leaves, host->%s(%s));\n}\n", c.Name, commas(args))
	return params
}
