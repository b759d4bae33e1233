// Package importer makes an export of a function that JAX has serialised. Beside the .jax file it writes
// a wrapper: a Go file that embeds it, has a struct for each of its trees, and passes their leaves to jax.Call.
//
// The wrappers of a folder share their types, so that one function's results can be another's arguments. They are
// therefore written together, from the folder's .jax files and the order in which those were first imported.
package importer

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/aotc/aotc/cache"
)

// Import copies each .jax file to dir, or leaves it where it is if dir is empty, and writes its wrapper. It
// tells log of each step. If anything is wrong with a file or a folder, it writes nothing.
func Import(paths []string, dir string, log io.Writer) error {
	var folders []*folder
	var faults []error
	for _, path := range paths {
		to := filepath.Clean(cmp.Or(dir, filepath.Dir(path)))
		i := slices.IndexFunc(folders, func(f *folder) bool { return f.dir == to || sameFile(f.dir, to) })
		if i < 0 {
			f, err := readFolder(to)
			if err != nil {
				return err
			}
			i, folders = len(folders), append(folders, f)
		}
		faults = append(faults, folders[i].add(path))
	}
	if err := errors.Join(faults...); err != nil {
		return err
	}
	var changes []change
	for _, f := range folders {
		more, err := f.changes()
		if err != nil {
			return err
		}
		changes = append(changes, more...)
	}
	if err := apply(changes, log); err != nil {
		return err
	}
	for _, f := range folders {
		f.report(log)
	}
	return nil
}

// Refresh brings the wrappers in dir up to date with their .jax files, and reports whether any changed.
func Refresh(dir string, log io.Writer) (changed bool, err error) {
	changes, err := staleWrappers(dir)
	if err != nil {
		return false, err
	}
	return len(changes) > 0, apply(changes, log)
}

// Check returns an error if Refresh would change anything. A stale wrapper may still
// compile and trace, and yet give an array to the wrong parameter.
func Check(dir string) error {
	changes, err := staleWrappers(dir)
	if err != nil || len(changes) == 0 {
		return err
	}
	return fmt.Errorf("%s is stale: the signature in a .jax file, or a name in the package, has changed\n\trun aotc build, or aotc import again", changes[0].path)
}

func staleWrappers(dir string) ([]change, error) {
	entries, err := os.ReadDir(dir)
	if err != nil || !slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return isJAX(e.Name()) }) {
		return nil, err
	}
	f, err := readFolder(dir)
	if err != nil {
		return nil, err
	}
	return f.changes()
}

// A change is a file to write.
type change struct {
	path     string
	data     []byte
	replaces bool
}

// appendChange adds one, unless the file is already so. It then keeps its time, and make has nothing to do.
func appendChange(changes []change, path string, data []byte) ([]change, error) {
	switch info, err := os.Lstat(path); {
	case errors.Is(err, fs.ErrNotExist):
		return append(changes, change{path, data, false}), nil
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular():
		return nil, fmt.Errorf("%s is a link or a folder, where Go needs a plain file\n\tmove it away, or choose another folder with -o", path)
	case info.Size() == int64(len(data)):
		if old, err := os.ReadFile(path); err != nil || bytes.Equal(old, data) {
			return changes, err
		}
	}
	return append(changes, change{path, data, true}), nil
}

// apply replaces each file whole. If it is stopped between two, the next build finds the wrappers that are stale.
func apply(changes []change, log io.Writer) error {
	for _, c := range changes {
		if err := cache.WriteFile(c.path, c.data); err != nil {
			return err
		}
		verb := "wrote"
		if c.replaces {
			verb = "updated"
		}
		_, _ = fmt.Fprintln(log, verb, c.path)
	}
	return nil
}

func sameFile(a, b string) bool {
	x, errX := os.Stat(a)
	y, errY := os.Stat(b)
	return errX == nil && errY == nil && os.SameFile(x, y)
}
