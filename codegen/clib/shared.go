package clib

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/aotc/aotc/codegen"
	"github.com/aotc/aotc/ir"
)

// Shared is a shared library for another language to load.
type Shared struct {
	Data  []byte
	Arch  string // a GOARCH
	Apple bool   // it is for macOS, and not for Linux
}

// bindingPrefix starts the runtime's names in a shared library. They are hidden, so every package can have the same.
const bindingPrefix = "aotc"

// Bind returns a shared library that has, in place of a C function for each export, a binding: C source that
// follows the runtime's, and so can use all of it. The library offers only what that marks as visible, and leaves
// what that declares to the program which loads it. No name of the user's becomes a name in C.
//
// The binding finds the exports in the array programs, and defines the function that serves every callback:
//
//	static bool serve(aotc_call *, const void *host);
//
// An error names the flag, as what asked for the tools.
func (l Library) Bind(ctx context.Context, flag, binding string) (_ *Shared, err error) {
	defer ir.Catch(&err)
	tools, err := l.findCompiler(ctx, flag)
	if err != nil {
		return nil, err
	}
	l.Source = bindingPrefix
	source, err := l.source("#include <stdbool.h>\n#include <stdint.h>\n"+l.embedded("api.h"), l.tables())
	if err != nil {
		return nil, err
	}
	data, err := tools.link(ctx, source+binding, l.data())
	return &Shared{data, tools.arch, tools.apple}, err
}

// tables defines the exports for a binding.
func (l *Library) tables() string {
	w := &writer{Library: l}
	d := &w.definitions
	d.line("static bool serve(%s_call *, const void *host);", l.Source)
	var programs []string
	for i, e := range l.Exports {
		w.export = e
		for c := range e.Callbacks {
			d.line("#define serve%d_%d serve", i, c)
		}
		w.program(i)
		programs = append(programs, fmt.Sprint("&program", i))
	}
	d.line("static const struct program *const programs[] = {%s};", commas(programs))
	return d.String()
}

// link compiles source to a shared library, which holds no path or time.
func (t tools) link(ctx context.Context, source string, data *codegen.DataFile) (_ []byte, err error) {
	work, err := os.MkdirTemp("", "aotc-")
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(work)) }()
	const name = "library.so"
	flags := []string{"-shared", "-fvisibility=hidden"}
	if t.apple {
		flags = append(flags, "-Wl,-undefined,dynamic_lookup,-install_name,"+name)
	}
	if err := t.compile(ctx, source, data, filepath.Join(work, name), flags...); err != nil {
		return nil, err
	}
	return os.ReadFile(filepath.Join(work, name))
}
