// Package source finds packages and the exports in them, by reading their syntax.
package source

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/aotc/aotc/codegen/gopkg"
	"github.com/aotc/aotc/ir/export"
)

// Package is a package that has exports.
type Package struct {
	Name, ImportPath, Dir string
	Module, ModuleDir     string // its module's path and folder
	Declarations          []export.Declaration
	// Docs holds the doc comments of functions, types, and fields (as Type.Field).
	Docs map[string]string
}

// listed is what go list says of a package.
type listed struct {
	Name, ImportPath, Dir string
	GoFiles, CgoFiles     []string
	Module                *struct {
		Path, Dir string
		Main      bool
		Replace   *struct{ Version string }
	}
	Error *struct{ Pos, Err string }
}

// Found is what some patterns match.
type Found struct {
	Packages []*Package
	Others   []Other
}

// Other is a package that has no exports.
type Other struct{ ImportPath, Dir string }

// Load finds each package once. It is an error if a pattern matches none that has exports.
func Load(ctx context.Context, patterns []string) (found Found, err error) {
	o, err := userOverlay()
	if err != nil {
		return Found{}, err
	}
	for _, pattern := range patterns {
		all, err := list(ctx, pattern)
		if err != nil {
			return Found{}, err
		}
		exports := false
		for _, l := range all {
			p, err := load(l, o)
			switch exports = exports || p != nil; {
			case err != nil:
				return Found{}, err
			case p == nil:
				found.Others = append(found.Others, Other{l.ImportPath, l.Dir})
			case !slices.ContainsFunc(found.Packages, func(old *Package) bool { return old.Dir == p.Dir }):
				found.Packages = append(found.Packages, p)
			}
		}
		if !exports {
			return Found{}, fmt.Errorf("%s has no exports\n\tput a line such as //aotc:export x:f64[n] above a function, or delete what was generated from it", pattern)
		}
	}
	return found, nil
}

// locate returns where to run go list for a pattern, and what to ask it for. A folder is listed from
// inside, so that it may be in another module. A Go file stands for its whole package.
func locate(pattern string) (dir, target string) {
	path, wild := strings.CutSuffix(pattern, "/...")
	switch info, err := os.Stat(path); {
	case err != nil:
	case info.IsDir() && wild:
		return path, "./..."
	case info.IsDir():
		return path, "."
	case filepath.Ext(pattern) == ".go":
		return filepath.Dir(path), "."
	}
	return "", pattern
}

func list(ctx context.Context, pattern string) ([]listed, error) {
	dir, target := locate(pattern)
	all, err := Ask[listed](ctx, dir, "list", "-e", "-find", "-json=Name,ImportPath,Dir,GoFiles,CgoFiles,Module,Error", "--", target)
	if err != nil {
		return nil, err
	}
	for _, l := range all {
		// Under a wildcard, a generated package that is broken must not keep itself from being written again.
		if l.Error != nil && (l.Dir == "" || !strings.Contains(pattern, "...")) {
			return nil, l.fault(ctx, dir, pattern)
		}
	}
	return all, nil
}

// fault explains the error of a package that was listed in dir.
func (l listed) fault(ctx context.Context, dir, pattern string) error {
	const remedy = "\n\tname a package by its folder, its import path or one of its Go files"
	switch info, err := os.Stat(pattern); {
	case err == nil && !info.IsDir() && filepath.Ext(pattern) != ".go":
		return fmt.Errorf("%s is not a Go file or a package%s", pattern, remedy)
	case errors.Is(err, fs.ErrNotExist) && filepath.Ext(pattern) == ".go" && l.Dir == "":
		return fmt.Errorf("there is no file %s%s", pattern, remedy)
	case l.Error.Pos != "":
		return fmt.Errorf("%s: %s", from(dir, l.Error.Pos), l.Error.Err)
	}
	return cmp.Or(ModuleFault(ctx, dir, l.Error.Err), errors.New(l.Error.Err))
}

// load returns nil for a package with no exports.
func load(l listed, o overlay) (*Package, error) {
	files, marked := map[string][]byte{}, false
	for _, name := range append(l.GoFiles, l.CgoFiles...) {
		path := filepath.Join(l.Dir, name)
		text, err := os.ReadFile(o.actual(path))
		if errors.Is(err, fs.ErrNotExist) || bytes.HasPrefix(text, []byte(strings.TrimSpace(gopkg.Header))) {
			continue // it is a generated package's, where another build may be at work
		}
		if err != nil {
			return nil, err
		}
		files[path], marked = text, marked || bytes.Contains(text, []byte("aotc:"))
	}
	if !marked {
		return nil, nil
	}
	p := &Package{Name: l.Name, ImportPath: l.ImportPath, Dir: l.Dir, Docs: map[string]string{}}
	switch err := p.read(files); {
	case err != nil:
		return nil, err
	case len(p.Declarations) == 0:
		return nil, nil
	case l.Name == "main":
		return nil, fmt.Errorf("%s: package main cannot be imported, so its exports cannot be traced\n\tmove them to a package of their own", p.Declarations[0].Pos)
	case l.Module == nil:
		return nil, fmt.Errorf("%s is not in a module\n\trun go mod init", l.Dir)
	case l.Module.Dir == "":
		return nil, fmt.Errorf("%s is in the vendor folder, where it cannot be traced\n\tcall its functions from exports in a package of your own", l.ImportPath)
	case !l.Module.Main && (l.Module.Replace == nil || l.Module.Replace.Version != ""):
		return nil, fmt.Errorf("%s is in the module cache, where it cannot be traced\n\tcall its functions from exports in a package of your own", l.ImportPath)
	}
	p.Module, p.ModuleDir = l.Module.Path, l.Module.Dir
	return p, nil
}
