// Package shapevet finds code that takes the sizes from Array.Shape for ints. Each is an aot.Dim in an interface,
// so x.Shape()[0] == 3 compiles and is always false, and a trace cannot see that it happened.
//
// Go's type checker needs the go command to find the types of imports, which would slow every build. So the search runs
// first without them, assuming the worst of whatever it cannot type, and runs with them only if that finds something.
package shapevet

import (
	"bytes"
	"context"
	"errors"
	"go/ast"
	"go/importer"
	"go/parser"
	"go/token"
	"go/types"
	"io"
	"os"
	"slices"

	"github.com/aotc/aotc/internal/build/source"
	"github.com/aotc/aotc/ir"
)

// Check returns a warning for each such mistake in p, and in the packages of the user's that it imports.
func Check(ctx context.Context, p *source.Package) ([]*ir.Error, error) {
	if !suspect(p.Nearby()) {
		return nil, nil
	}
	units, err := p.Program(ctx)
	if err != nil {
		return nil, err
	}
	return load(units, true).mistakes(), nil
}

// suspect reports whether some packages are worth checking with their imports' types.
func suspect(units []source.Unit) bool {
	mentionsShape := func(u source.Unit) bool {
		return slices.ContainsFunc(u.Files, func(f source.File) bool { return bytes.Contains(f.Text, []byte("Shape(")) })
	}
	return slices.ContainsFunc(units, mentionsShape) && len(load(units, false).mistakes()) > 0
}

// A program is the user's packages, with their types.
type program struct {
	*types.Info
	positions *token.FileSet
	files     []*ast.File
	exact     bool // the types of other packages are known

	flows
}

// load goes on past errors, which it leaves to the compiler to report.
func load(units []source.Unit, exact bool) *program {
	p := &program{positions: token.NewFileSet(), exact: exact, Info: &types.Info{
		Types: map[ast.Expr]types.TypeAndValue{}, Defs: map[*ast.Ident]types.Object{}, Uses: map[*ast.Ident]types.Object{},
	}}
	imports := imports{checked: map[string]*types.Package{}}
	imports.compiled = importer.ForCompiler(p.positions, "gc", func(path string) (io.ReadCloser, error) {
		if i := slices.IndexFunc(units, func(u source.Unit) bool { return u.ImportPath == path }); i >= 0 && exact {
			return os.Open(units[i].Export)
		}
		return nil, errors.New("it has no export data")
	})
	config := types.Config{Importer: imports, FakeImportC: true, Error: func(error) {}}
	for _, u := range units {
		var files []*ast.File
		for _, f := range u.Files {
			if file, err := parser.ParseFile(p.positions, f.Path, f.Text, parser.SkipObjectResolution); err == nil {
				files = append(files, file)
			}
		}
		if len(files) > 0 {
			imports.checked[u.ImportPath], _ = config.Check(u.ImportPath, p.positions, files, p.Info)
			p.files = append(p.files, files...)
		}
	}
	p.follow()
	return p
}

// imports gives the user's packages as they were checked from source, so that a function is one object in all of them.
type imports struct {
	checked  map[string]*types.Package
	compiled types.Importer
}

func (i imports) Import(path string) (*types.Package, error) {
	if known := i.checked[path]; known != nil {
		return known, nil
	}
	return i.compiled.Import(path)
}

// walk visits each node of the program, with those that enclose it.
func (p *program) walk(visit func(n ast.Node, around []ast.Node)) {
	for _, file := range p.files {
		ast.PreorderStack(file, nil, func(n ast.Node, around []ast.Node) bool {
			visit(n, around)
			return true
		})
	}
}
