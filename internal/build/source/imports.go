package source

import (
	"bytes"
	"context"
	"go/parser"
	"go/token"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/aotc/aotc/codegen/gopkg"
)

// BuildFlags returns the go command's flags for building p to be traced. Without -trimpath, positions are real paths.
// The package is compiled again after each edit, and inlining the generic functions that it uses would take a third of that time.
func (p *Package) BuildFlags() []string {
	return []string{"-trimpath=false", "-gcflags=" + p.ImportPath + "=-l -dwarf=false"}
}

// A Unit is a package of a program. One of the user's has its files, and any other may have the compiler's export data.
type Unit struct {
	ImportPath string
	Files      []File
	Export     string
}

// File is a Go file.
type File struct {
	Path string
	Text []byte
}

// IsLibrary reports whether a package is one of those that aotc offers to programs, or is under them.
func IsLibrary(importPath string) bool {
	rest, ours := strings.CutPrefix(importPath, "github.com/aotc/aotc/")
	folder, _, _ := strings.Cut(rest, "/")
	return ours && slices.Contains([]string{"frontend", "ir", "jaxfile", "runtime"}, folder) && !strings.Contains(rest, "/testdata/")
}

// Nearby returns p and the packages of its module that it imports at any depth, each after those that it imports. It is quick, as
// it does not ask the go command, and so it also has the files that build constraints exclude. It leaves out what it cannot read.
func (p *Package) Nearby() (units []Unit) {
	o, _ := userOverlay() // Load has reported any fault in it
	seen := map[string]bool{}
	var visit func(importPath string)
	visit = func(importPath string) {
		rest, inModule := strings.CutPrefix(importPath+"/", p.Module+"/")
		if !inModule || seen[importPath] || IsLibrary(importPath) {
			return
		}
		seen[importPath] = true
		dir := filepath.Join(p.ModuleDir, rest)
		var names []string
		entries, _ := os.ReadDir(dir)
		for _, entry := range entries {
			if name := entry.Name(); filepath.Ext(name) == ".go" && !strings.HasSuffix(name, "_test.go") {
				names = append(names, name)
			}
		}
		files := o.handWritten(dir, names)
		for _, f := range files {
			for _, path := range f.imports() {
				visit(path)
			}
		}
		units = append(units, Unit{ImportPath: importPath, Files: files})
	}
	visit(p.ImportPath)
	return units
}

func (f File) imports() (paths []string) {
	header, err := parser.ParseFile(token.NewFileSet(), f.Path, f.Text, parser.ImportsOnly|parser.SkipObjectResolution)
	if err != nil {
		return nil
	}
	for _, spec := range header.Imports {
		path, _ := strconv.Unquote(spec.Path.Value) // the parser has checked it
		paths = append(paths, path)
	}
	return paths
}

// handWritten reads some files, or none if aotc generated them.
func (o overlay) handWritten(dir string, names []string) (files []File) {
	for _, name := range names {
		path := filepath.Join(dir, name)
		text, err := os.ReadFile(o.actual(path))
		if bytes.HasPrefix(text, []byte(strings.TrimSpace(gopkg.Header))) {
			return nil
		}
		if err == nil {
			files = append(files, File{path, text})
		}
	}
	return files
}

// Program returns p and all that it imports as the go command builds them, each after those that it imports.
// The packages that are not in p's module or its workspace have export data. After a trace, none needs compiling.
func (p *Package) Program(ctx context.Context) ([]Unit, error) {
	type dependency struct {
		listed
		Export string
	}
	args := slices.Concat([]string{"list", "-e", "-deps", "-export", "-json=ImportPath,Dir,GoFiles,CgoFiles,Module,Export"}, p.BuildFlags(), []string{"."})
	all, err := Ask[dependency](ctx, p.Dir, args...)
	if err != nil {
		return nil, err
	}
	o, err := userOverlay()
	units := make([]Unit, len(all))
	for i, d := range all {
		units[i] = Unit{ImportPath: d.ImportPath, Export: d.Export}
		if d.Module != nil && (d.Module.Main || d.Module.Path == p.Module) && !IsLibrary(d.ImportPath) {
			units[i].Files = o.handWritten(d.Dir, slices.Concat(d.GoFiles, d.CgoFiles))
		}
	}
	return units, err
}
