// Package source finds packages and the exports in them, by reading their syntax.
package source

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/aotc/aotc/ir/export"
)

// Package is a package that has exports.
type Package struct {
	Name, ImportPath, Dir string
	ModuleDir             string
	Declarations          []export.Declaration
	// Docs holds the doc comments of functions, types, and fields (as Type.Field).
	Docs map[string]string
}

// Go returns a go command that works in dir and builds for this machine, even when
// the caller is cross-compiling.
func Go(ctx context.Context, dir string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, "go", args...)
	cmd.Dir, cmd.Env = dir, append(os.Environ(), "GOOS="+runtime.GOOS, "GOARCH="+runtime.GOARCH)
	return cmd
}

// listed is what go list says of a package.
type listed struct {
	Name, ImportPath, Dir string
	GoFiles, CgoFiles     []string
	Module                *struct {
		Dir     string
		Main    bool
		Replace *struct{ Version string }
	}
	Error *struct{ Pos, Err string }
}

// Load returns the packages that match the patterns and have exports. It is an error if none has.
func Load(ctx context.Context, patterns []string) ([]*Package, error) {
	var packages []*Package
	for _, pattern := range patterns {
		all, err := list(ctx, pattern)
		if err != nil {
			return nil, err
		}
		before := len(packages)
		for _, l := range all {
			p, err := load(l)
			if err != nil {
				return nil, err
			}
			if p != nil {
				packages = append(packages, p)
			}
		}
		if len(packages) == before {
			return nil, fmt.Errorf("%s has no exports\n\tput a line such as //aotc:export x:f64[n] above a function", pattern)
		}
	}
	return packages, nil
}

func list(ctx context.Context, pattern string) ([]listed, error) {
	// A folder is listed from inside, so that it may be in another module.
	dir, target := "", pattern
	folder, wild := strings.CutSuffix(pattern, "/...")
	if info, err := os.Stat(folder); err == nil && info.IsDir() {
		if dir, target = folder, "."; wild {
			target = "./..."
		}
	}
	out, err := Go(ctx, dir, "list", "-e", "-find", "-json=Name,ImportPath,Dir,GoFiles,CgoFiles,Module,Error", "--", target).Output()
	if failed, ok := errors.AsType[*exec.ExitError](err); ok {
		return nil, errors.New(string(bytes.TrimSpace(failed.Stderr)))
	} else if err != nil {
		return nil, fmt.Errorf("aotc needs the go command: %w", err)
	}
	var all []listed
	for decoder := json.NewDecoder(bytes.NewReader(out)); decoder.More(); {
		var l listed
		if err := decoder.Decode(&l); err != nil {
			return nil, fmt.Errorf("reading the output of go list: %w", err)
		}
		// Under a wildcard, a generated package that is broken must not keep itself from being written again.
		if l.Error != nil && (l.Dir == "" || !strings.Contains(pattern, "...")) {
			if l.Error.Pos == "" {
				return nil, errors.New(l.Error.Err)
			}
			if !filepath.IsAbs(l.Error.Pos) {
				l.Error.Pos = filepath.Join(dir, l.Error.Pos)
			}
			return nil, fmt.Errorf("%s: %s", l.Error.Pos, l.Error.Err)
		}
		all = append(all, l)
	}
	return all, nil
}

// load returns nil for a package with no exports.
func load(l listed) (*Package, error) {
	files, marked := map[string][]byte{}, false
	for _, name := range append(l.GoFiles, l.CgoFiles...) {
		path := filepath.Join(l.Dir, name)
		text, err := os.ReadFile(path)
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
	case !l.Module.Main && (l.Module.Replace == nil || l.Module.Replace.Version != ""):
		return nil, fmt.Errorf("%s is in the module cache, where it cannot be traced\n\tcall its functions from exports in a package of your own", l.ImportPath)
	}
	p.ModuleDir = l.Module.Dir
	return p, nil
}
