package importer

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"go/ast"
	"go/build"
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/aotc/aotc/codegen/gopkg"
)

// A folder is a package that has wrappers, or is to have them.
type folder struct {
	dir      string
	wrappers []*wrapper // by rank
	// The rest is about the user's own files, and the wrappers that the user has edited.
	pkg       string
	declared  map[string]string // the file that declares each name
	generates bool              // one has a go:generate line for aotc build
}

var generateLine = regexp.MustCompile(`(?m)^//go:generate .*aotc\S* build\b`)

func readFolder(dir string) (*folder, error) {
	entries, err := os.ReadDir(dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("cannot use %s as a folder: %w", dir, errors.Unwrap(err))
	}
	f := &folder{dir: dir, declared: map[string]string{}}
	wrappersPackage := ""
	for _, entry := range entries {
		name := entry.Name()
		if entry.IsDir() || filepath.Ext(name) != ".go" || strings.IndexAny(name, "._") == 0 {
			continue
		}
		text, err := os.ReadFile(f.path(name))
		if err != nil {
			return nil, err
		}
		if bytes.HasPrefix(unixLines(text), []byte(gopkg.Header)) {
			return nil, fmt.Errorf("%s is a package that aotc build has generated\n\tchoose another folder with -o", dir)
		}
		// Mistakes in a file are for the build to report. What could be parsed is enough.
		syntax, _ := parser.ParseFile(token.NewFileSet(), name, text, parser.SkipObjectResolution)
		s, edited := readStamp(text)
		if s != nil {
			f.wrappers = append(f.wrappers, &wrapper{stamp: *s, goFile: name, old: text, edited: edited})
		}
		if s != nil && !edited {
			wrappersPackage = syntax.Name.Name
		} else if f.holds(name, syntax) {
			f.note(name, syntax)
			f.generates = f.generates || generateLine.Match(text)
		}
	}
	slices.SortStableFunc(f.wrappers, func(a, b *wrapper) int { return cmp.Compare(a.rank, b.rank) })
	absolute, err := filepath.Abs(dir)
	f.pkg = cmp.Or(f.pkg, wrappersPackage, packageName(filepath.Base(absolute)))
	return f, err
}

func (f *folder) path(name string) string { return filepath.Join(f.dir, name) }

// holds reports whether a file is compiled as part of the package, or of its own tests.
func (f *folder) holds(file string, syntax *ast.File) bool {
	built, _ := build.Default.MatchFile(f.dir, file) // its only error is for a file that does not parse
	external := strings.HasSuffix(file, "_test.go") && strings.HasSuffix(syntax.Name.Name, "_test")
	return built && !external
}

// note records the package and the top-level names of one of the user's files.
func (f *folder) note(file string, syntax *ast.File) {
	f.pkg = cmp.Or(f.pkg, syntax.Name.Name)
	ast.Inspect(syntax, func(node ast.Node) bool {
		switch node := node.(type) {
		case *ast.File, *ast.GenDecl:
			return true
		case *ast.FuncDecl:
			if node.Recv == nil {
				f.declared[node.Name.Name] = file
			}
		case *ast.TypeSpec:
			f.declared[node.Name.Name] = file
		case *ast.ValueSpec:
			for _, name := range node.Names {
				f.declared[name.Name] = file
			}
		}
		return false
	})
}

// add makes the .jax file at a path one of the folder's, in place of any of the same name.
func (f *folder) add(path string) error {
	function, data, err := readFunction(path)
	if err != nil {
		return err
	}
	file := filepath.Base(path)
	if err := checkFileName(file); err != nil {
		return fmt.Errorf("cannot import %s: %w", path, err)
	}
	if f.pkg == "main" {
		return fmt.Errorf("cannot import %s into package main, whose exports cannot be traced\n\tgive it a package of its own: aotc import -o %s", path, f.path("model"))
	}
	i := slices.IndexFunc(f.wrappers, func(w *wrapper) bool { return w.file == file })
	if i < 0 {
		rank := 1
		for _, w := range f.wrappers {
			rank = max(rank, w.rank+1)
		}
		i, f.wrappers = len(f.wrappers), append(f.wrappers, &wrapper{stamp: stamp{file: file, rank: rank}, goFile: wrapperName(file)})
	}
	w := f.wrappers[i]
	if w.from != "" && !sameFile(w.from, path) {
		return fmt.Errorf("%s and %s would both be copied to %s\n\trename one of them", w.from, path, f.path(file))
	}
	w.from, w.function, w.data = path, function, data
	return nil
}

// changes returns what must be written for the folder to be up to date.
func (f *folder) changes() (changes []change, err error) {
	var ours []*wrapper
	for i, w := range f.wrappers {
		if err := f.vet(w, f.wrappers[:i]); err != nil {
			return nil, err
		}
		if !w.edited {
			ours = append(ours, w)
		}
		if w.from == "" {
			continue
		}
		if changes, err = appendChange(changes, f.path(w.file), w.data); err != nil {
			return nil, err
		}
	}
	texts, err := f.write(ours)
	for i := 0; i < len(ours) && err == nil; i++ {
		if !bytes.Equal(unixLines(ours[i].old), texts[i]) {
			changes, err = appendChange(changes, f.path(ours[i].goFile), texts[i])
		}
	}
	return changes, err
}

// vet reads a wrapper's function, if that has not been done, and makes sure that nothing stands in its way.
func (f *folder) vet(w *wrapper, earlier []*wrapper) (err error) {
	goPath, jaxPath, export := f.path(w.goFile), f.path(w.file), exportName(w.file)
	if w.function == nil {
		if _, err := os.Stat(jaxPath); errors.Is(err, fs.ErrNotExist) {
			return fmt.Errorf("%s embeds %s, which is missing\n\timport it again, or delete the Go file", goPath, w.file)
		}
		if w.function, _, err = readFunction(jaxPath); err != nil {
			return err
		}
	}
	signature := w.function.signature()
	if w.edited && signature != w.signature {
		return fmt.Errorf("%s has been edited, so it is left alone, but the signature of %s has changed\n"+
			"\tmove the Go file away and run aotc import again; or bring it up to date yourself, and delete its line that starts \"// aotc import:\"", goPath, w.file)
	}
	if w.signature = signature; w.edited {
		return nil
	}
	for _, other := range earlier {
		if strings.EqualFold(other.goFile, w.goFile) || exportName(other.file) == export {
			return fmt.Errorf("%s and %s are too alike in name to be in one package\n\trename one of them; if it has been imported, also delete its Go file", f.path(other.file), jaxPath)
		}
	}
	if _, err := os.Lstat(goPath); err == nil && w.old == nil {
		return fmt.Errorf("%s is not from aotc import, so it is left alone\n\trename it or %s, or choose another folder with -o", goPath, w.file)
	}
	if file := f.declared[export]; file != "" {
		return fmt.Errorf("%s would be the function %s, but %s declares that name\n\trename one of them, or choose another folder with -o", jaxPath, export, f.path(file))
	}
	return nil
}
