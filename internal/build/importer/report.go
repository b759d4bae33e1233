package importer

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"

	"golang.org/x/mod/modfile"
	"golang.org/x/mod/module"

	"github.com/aotc/aotc/internal/build/release"
)

const tool = release.Module + "/cmd/aotc"

// report says which exports the folder has gained, and what the user must do to build them.
func (f *folder) report(log io.Writer) {
	say := func(format string, args ...any) { _, _ = fmt.Fprintf(log, format+"\n", args...) }
	for _, w := range f.wrappers {
		switch {
		case w.from == "":
		case w.edited:
			say("kept %s, which has been edited; the signature of %s is as it was", f.path(w.goFile), w.file)
		default:
			say("%s.%s is %s", f.pkg, exportName(w.file), w.function.python())
		}
	}
	pattern := filepath.ToSlash(f.dir)
	if filepath.IsLocal(f.dir) && f.dir != "." {
		pattern = "./" + pattern
	}
	mod, importPath := findModule(f.dir)
	switch {
	case mod == nil:
		say("next: aotc init, since %s is not in a Go module", f.dir)
	case module.CheckImportPath(importPath) != nil:
		say("warning: Go cannot build a package at %q; rename the folder, with only ASCII letters, digits, - and _", importPath)
	case !slices.ContainsFunc(mod.Tool, func(t *modfile.Tool) bool { return t.Path == tool }):
		say("next: add aotc to go.mod, with aotc init or with go get -tool %s; then go generate %s", tool, pattern)
	default:
		say("next: go generate %s", pattern)
	}
}

// findModule returns the go.mod that a folder is under, or nil, and the folder's import path.
func findModule(dir string) (mod *modfile.File, importPath string) {
	dir, _ = filepath.Abs(dir) // readFolder has done so already
	for ; ; dir = filepath.Dir(dir) {
		if text, err := os.ReadFile(filepath.Join(dir, "go.mod")); err == nil {
			if mod, err = modfile.Parse("go.mod", text, nil); err != nil {
				mod = new(modfile.File) // the go command will say what is wrong with it
			}
			return mod, modfile.ModulePath(text) + importPath
		}
		if dir == filepath.Dir(dir) {
			return nil, ""
		}
		importPath = "/" + filepath.Base(dir) + importPath
	}
}
