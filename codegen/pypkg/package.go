// Package pypkg writes the Python package that calls exports. It has three layers:
//
//   - __init__.py is written for the user's package. It has a function for each export, and a named tuple for each struct.
//   - python/_runtime takes trees apart and puts them together, and converts whatever is not already the right array.
//   - The binding in the folder c passes the leaves to package clib's runtime, and is compiled with it as one shared library.
//
// It is part of the compiler and is not offered to programs.
package pypkg

import (
	"context"
	"crypto/sha256"
	"embed"
	"fmt"
	"io/fs"
	"path"
	"strings"

	"github.com/aotc/aotc/codegen"
	"github.com/aotc/aotc/codegen/clib"
	"github.com/aotc/aotc/codegen/gopkg"
	"github.com/aotc/aotc/ir"
)

// folder holds the package, and is itself in the generated Go package's.
const folder = "python"

var firstLine = "#" + strings.TrimPrefix(gopkg.Header, "//")

// Package is what a Python package is made from. It has the name of the user's Go package.
type Package struct{ Library clib.Library }

// Check reports the first name that Python cannot have. It needs no code and no tools.
func (p Package) Check() (err error) {
	defer ir.Catch(&err)
	p.module("")
	return nil
}

// Files returns the package, with its library as $CC compiles it. Their names are paths from the generated Go package.
func (p Package) Files(ctx context.Context) (_ []gopkg.File, err error) {
	defer ir.Catch(&err)
	shared, err := p.Library.Bind(ctx, "--emit python", binding(p.Library.Exports))
	if err != nil {
		return nil, err
	}
	// A process never loads one path twice. With a new name for new code, importlib.reload takes that up.
	sum := sha256.Sum256(shared.Data)
	library := fmt.Sprintf("_code-%x.so", sum[:6])
	files := []gopkg.File{textFile("__init__.py", p.module(library)), {Name: library, Data: shared.Data}, textFile("py.typed", "")}
	runtime, err := fs.Glob(sources, "python/_runtime/*.py")
	for _, name := range runtime {
		files = append(files, textFile(strings.TrimPrefix(name, "python/"), source(name)))
	}
	files = append(files, p.backend(shared, files), project("."))
	for i := range files {
		files[i].Name = path.Join(p.Library.Source, files[i].Name)
	}
	// pip takes the folder above the package, as is usual, or the package when it has been copied by itself.
	files = append(files, project(p.Library.Source))
	for i := range files {
		files[i].Name = path.Join(folder, files[i].Name)
	}
	return files, err
}

// backend returns the module that makes a wheel of the files.
func (p Package) backend(shared *clib.Shared, files []gopkg.File) gopkg.File {
	names := strings.Join(ir.Map(files, func(f gopkg.File) string { return f.Name }), " ")
	blanks := strings.NewReplacer("@NAME@", p.Library.Source, "@TAG@", wheelTag(shared), "@FILES@", names)
	return textFile("_wheel.py", blanks.Replace(source("python/_wheel.py")))
}

// wheelTag says where a library runs: on one platform, but in any version of Python.
func wheelTag(shared *clib.Shared) string {
	platforms := map[string]string{codegen.AMD64: "linux_x86_64", codegen.ARM64: "linux_aarch64"}
	if shared.Apple {
		platforms = map[string]string{codegen.AMD64: "macosx_11_0_x86_64", codegen.ARM64: "macosx_11_0_arm64"}
	}
	return "py3-none-" + platforms[shared.Arch]
}

// project returns the file that tells pip where the backend is.
func project(backendPath string) gopkg.File {
	return textFile("pyproject.toml", fmt.Sprintf("[build-system]\nrequires = []\nbuild-backend = \"_wheel\"\nbackend-path = [%q]\n", backendPath))
}

func textFile(name, text string) gopkg.File {
	return gopkg.File{Name: name, Data: []byte(firstLine + text)}
}

//go:embed c python/_wheel.py python/_runtime/*.py
var sources embed.FS

func source(name string) string {
	data, err := sources.ReadFile(name)
	if err != nil {
		panic(err)
	}
	return string(data)
}
