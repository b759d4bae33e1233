package pypkg

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/aotc/aotc/codegen/clib"
	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/ir/export"
)

// A module is __init__.py, being written an export at a time.
type module struct {
	clib.Library
	export                   *export.Export
	types, functions, tables text // its parts

	globals  scope
	reserved map[string]string // Python's name for each export, and each of the user's structs
	members  map[string]bool   // the names of all fields and methods
	classes  map[string]string // the class that has been declared for each struct
	public   []string
}

const imports = `
import collections.abc as _abc
import typing as _typing

import numpy as _np
import numpy.typing as _npt

from . import _runtime
`

const setThreads = `

def set_threads(threads: int | None) -> None:
    """Sets how many threads share a large loop. The default, None, is one for each core that the process may use.

    Results are the same bits for any number.
    """
    _library.set_threads(threads)
`

// module returns __init__.py, which loads the named library.
func (p Package) module(library string) string {
	checkPackage(p.Library.Source)
	m := &module{Library: p.Library, globals: scope{}, reserved: map[string]string{}, members: map[string]bool{}, classes: map[string]string{}}
	m.reserve()
	for i, e := range m.Exports {
		m.export = e
		m.function(i)
	}
	var t text
	t.docstring("", "The compiled exports of the Go package "+m.Source+".",
		"An argument that does not convert raises TypeError or ValueError, and a call that fails raises RuntimeError.")
	t.WriteString(imports)
	t.line("\n%s", bracketed("__all__ = [", ir.Map(append(slices.Sorted(slices.Values(m.public)), "set_threads"), quote), "]"))
	t.line("%s%s%s\n\n_library = _runtime.Library(%s)", &m.types, &m.functions, setThreads, quote(library))
	return t.String() + m.tables.String()
}

// reserve gives the user's own names their places, before any is made up.
func (m *module) reserve() {
	var names []string
	for _, m.export = range m.Exports {
		own := []string{m.export.Name}
		for _, t := range treesOf(m.export).Nodes("") {
			m.members[m.spell(t.Name)] = true
			if t.Kept != "" {
				own = append(own, t.Kept)
			}
		}
		for _, c := range m.export.Callbacks {
			m.members[m.spell(c.Name)] = true
		}
		for _, name := range own {
			if m.spell(name); !slices.Contains(names, name) { // here, an error has the right export
				names = append(names, name)
			}
		}
	}
	for i, name := range m.addAll(m.globals, names) {
		m.reserved[names[i]] = name
	}
}

// function writes an export's function, and the description that it runs.
func (m *module) function(number int) {
	e := m.export
	name, table := m.reserved[e.Name], fmt.Sprint("_export", number)
	locals := scope{table: true}
	args := m.addAll(locals, namesOf(e.Params))
	var params, trees []string
	for i, t := range e.Params {
		s := m.shapeOf(t, e.Name+": "+t.Name, e.Name+capital(t.Name))
		params, trees = append(params, args[i]+": "+s.taken), append(trees, s.tree)
	}
	result := m.result()
	run := []string{"[" + commas(args) + "]"}
	description := []string{"_library", fmt.Sprint(number), quote(e.Name), bracketed("[", trees, "]"), result.tree}
	if len(e.Callbacks) > 0 {
		host := locals.add("host")
		class, callbacks := m.host()
		params, run, description = slices.Insert(params, 0, host+": "+class), append(run, host), append(description, callbacks)
	}

	f := &m.functions
	f.line("\n\n%s -> %s:", bracketed("def "+name+"(", params, ")"), result.given)
	f.docstring(indent, cmp.Or(m.Docs[e.Name], "Runs the compiled function "+e.Name+"."), arrayTypes(e))
	if result == nothing {
		f.line("%s%s.run(%s)", indent, table, commas(run))
	} else {
		f.line("%sreturn %s.run(%s)  # type: ignore[no-any-return]", indent, table, commas(run))
	}
	m.tables.line("%s", bracketed(table+" = _runtime.Export(", description, ")"))
	m.public = append(m.public, name)
}

// result returns the lone result, or a named tuple of several.
func (m *module) result() shape {
	e := m.export
	each := func(i int) shape {
		t := e.Results[i]
		s := m.shapeOf(t, e.Name+": "+t.Name, e.Name+capital(t.Name))
		s.field = s.given // only a call makes the tuple
		return s
	}
	switch len(e.Results) {
	case 0:
		return nothing
	case 1:
		return each(0)
	}
	return m.structShape(export.Tree{Children: e.Results}, e.Name, e.Name+"Results", "What "+e.Name+" returns.", each)
}

// host declares the protocol of the export's first argument. It returns that, and the description of its methods.
func (m *module) host() (class, description string) {
	e := m.export
	var methods text
	var callbacks []string
	for i, method := range m.addAll(scope{}, ir.Map(e.Callbacks, func(c export.Callback) string { return c.Name })) {
		c := e.Callbacks[i]
		path := e.Name + ": callback " + c.Name + ": "
		in, out := m.shapeOf(c.In, path+c.In.Name, e.Name+c.Name+"In"), m.shapeOf(c.Out, path+c.Out.Name, e.Name+c.Name+"Out")
		params := "self"
		if in != nothing {
			params += ", value: " + in.given + ", /"
		}
		methods.line("\n%sdef %s(%s) -> %s: ...", indent, method, params, out.taken)
		callbacks = append(callbacks, bracketed("_runtime.Callback(", []string{quote(c.Name), quote(method), in.tree, out.tree}, ")"))
	}
	class = m.globals.add(m.spell(e.Name + "Host"))
	m.types.line("\n\nclass %s(_typing.Protocol):", class)
	m.types.docstring(indent, "Serves the callbacks of "+e.Name+". They run in program order, on the caller's thread.")
	m.types.WriteString(methods.String())
	m.public = append(m.public, class)
	return class, bracketed("[", callbacks, "]")
}

// arrayTypes returns the paragraph that gives each leaf's element type and shape, which a hint cannot.
func arrayTypes(e *export.Export) string {
	var t text
	list := func(heading string, trees []export.Tree) {
		for i, leaf := range export.Leaves(trees...) {
			if i == 0 {
				t.line("%s:", heading)
			}
			if leaf.Form == export.Dim {
				t.line("\t%s: a size", leaf.Name)
			} else {
				t.line("\t%s: %s", leaf.Name, leaf.Type)
			}
		}
	}
	list("Takes", e.Params)
	list("Returns", e.Results)
	if note := e.ComputedNote(e.Results...); note != "" {
		t.line("\n%s", note)
	}
	return t.String()
}
