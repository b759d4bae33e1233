package gosrc

import (
	"cmp"
	"embed"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"io/fs"
	"os"
	"path/filepath"
)

// A Package is one whose source has been parsed and type-checked. What it imports comes from the compiler's summaries,
// so a type or function is a different object in each package that mentions it.
type Package struct {
	Path     string
	Standard bool // it is in Go's own library
	Fset     *token.FileSet
	Info     *types.Info

	listing  *listing
	files    []*ast.File
	declared map[string]*Func // by local name, such as Price or Curve.At
}

// Func returns the function of p that has this name, or nil.
func (p *Package) Func(name string) *Func { return p.declared[name] }

// Source returns the declaration of a function or method that p uses.
func (p *Package) Source(fn *types.Func) (*Func, error) {
	loaded.Lock()
	defer loaded.Unlock()
	owner, err := p.listing.load(fn.Pkg().Path())
	if err != nil {
		return nil, err
	}
	if f := owner.declared[declaredName(fn)]; f != nil {
		return f, nil
	}
	return nil, fmt.Errorf("%s does not declare %s", owner.Path, declaredName(fn))
}

// Beside returns the package that has these files, which may import whatever p depends on.
func (p *Package) Beside(importPath string, source embed.FS) (*Package, error) {
	loaded.Lock()
	defer loaded.Unlock()
	names, err := fs.Glob(source, "*.go")
	if err != nil {
		return nil, err
	}
	return p.listing.parse(importPath, names, source.ReadFile)
}

func (l *listing) load(importPath string) (*Package, error) {
	replaced, err := overlay()
	if err != nil {
		return nil, fmt.Errorf("cannot read the -overlay in GOFLAGS: %w", err)
	}
	var names []string
	for _, name := range l.packages[importPath].files() {
		names = append(names, filepath.Join(l.packages[importPath].Dir, name))
	}
	return l.parse(importPath, names, func(name string) ([]byte, error) { return os.ReadFile(cmp.Or(replaced[name], name)) })
}

// parse returns the package that has these files, and checks it only once.
func (l *listing) parse(importPath string, names []string, read func(name string) ([]byte, error)) (*Package, error) {
	if p := l.checked[importPath]; p != nil {
		return p, nil
	}
	var files []*ast.File
	for _, name := range names {
		text, err := read(name)
		if err != nil {
			return nil, err
		}
		file, err := parser.ParseFile(l.fset, name, text, parser.SkipObjectResolution)
		if err != nil {
			return nil, err
		}
		files = append(files, file)
	}
	return l.check(importPath, files), nil
}

func (l *listing) check(importPath string, files []*ast.File) *Package {
	p := &Package{Path: importPath, Standard: l.packages[importPath].Standard, Fset: l.fset, listing: l, files: files, declared: map[string]*Func{}, Info: &types.Info{
		Types: map[ast.Expr]types.TypeAndValue{}, Defs: map[*ast.Ident]types.Object{}, Uses: map[*ast.Ident]types.Object{},
		Selections: map[*ast.SelectorExpr]*types.Selection{}, Instances: map[*ast.Ident]types.Instance{},
	}}
	// The package has compiled, so an error is in code that uses C. That is left without types, and is refused if it is reached.
	config := types.Config{Importer: l.importer, FakeImportC: true, Error: func(error) {}}
	_, _ = config.Check(importPath, l.fset, files, p.Info)
	for _, file := range files {
		for _, decl := range file.Decls {
			if decl, ok := decl.(*ast.FuncDecl); ok {
				if fn, ok := p.Info.Defs[decl.Name].(*types.Func); ok {
					name := declaredName(fn)
					p.declared[name] = &Func{Name: importPath + "." + name, Node: decl, Body: decl.Body, Signature: fn.Signature(), Package: p}
				}
			}
		}
	}
	l.checked[importPath] = p
	return p
}

func declaredName(fn *types.Func) string {
	if named := Receiver(fn.Signature()); named != nil {
		return named.Obj().Name() + "." + fn.Name()
	}
	return fn.Name()
}

// Receiver returns the type that has a method of this signature, or nil.
func Receiver(s *types.Signature) *types.Named {
	if s.Recv() == nil {
		return nil
	}
	t := types.Unalias(s.Recv().Type())
	if pointer, ok := t.(*types.Pointer); ok {
		t = types.Unalias(pointer.Elem())
	}
	named, _ := t.(*types.Named)
	return named
}
