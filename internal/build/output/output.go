// Package output keeps the folder of a generated package up to date. It touches only files
// that aotc wrote, and only those that change.
//
// Several files cannot be replaced at once. So they are first written under hidden names, and
// while they are moved into place the folder has one more, which does not compile. Wherever
// a build is killed, the package is the old one, the new one, or one that says to build again.
//
// Builds take turns by locking the manifest, as the go command locks go.mod, so there is no
// file that is only a lock. The manifest is therefore rewritten in place, and never replaced.
package output

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/rogpeppe/go-internal/lockedfile"

	"github.com/aotc/aotc/codegen/gopkg"
)

// Folder is a generated package.
type Folder struct {
	Dir    string
	Source string // the import path of the package that it is generated from
	Recipe string // a hash of all that decides its files, but for the tools
	Files  []gopkg.File
}

const (
	guardName   = "interrupted.go"
	stagePrefix = ".aotc-staged-" // the go command passes over names that start with a dot
)

var guard = gopkg.File{Name: guardName, Data: []byte(gopkg.Header + "\npackage aotc_build_was_interrupted_so_run_it_again\n")}

// Paths returns the files that Write leaves in the folder.
func (f Folder) Paths() []string {
	paths := []string{filepath.Join(f.Dir, Manifest)}
	for _, file := range f.Files {
		paths = append(paths, filepath.Join(f.Dir, file.Name))
	}
	return paths
}

// Write makes the folder hold f's files, and none that an earlier build left.
// It changes nothing if a file that is not aotc's is in the way.
func (f Folder) Write() error { return f.write(os.Rename) }

func (f Folder) write(rename func(from, to string) error) (err error) {
	if done, err := f.settled(); done {
		return err
	}
	if err := os.MkdirAll(f.Dir, 0o777); err != nil {
		return err
	}
	locked, err := lockedfile.Edit(filepath.Join(f.Dir, Manifest))
	if err != nil {
		return fmt.Errorf("%w\n\ta build locks and rewrites this file: make it writable, or choose another folder with -o", err)
	}
	defer func() { err = errors.Join(err, locked.Close()) }()
	old, err := io.ReadAll(locked)
	if err != nil {
		return err
	}
	c, err := f.compare(old)
	if err != nil {
		return err
	}
	if err := f.remove(c.litter...); err != nil || c.none() {
		return err
	}
	return f.apply(c, locked, rename)
}

// settled reports whether a build has nothing to do but return err. It writes nothing, not even an empty
// manifest to lock, so that a folder which is up to date may be read-only, and one that is refused gains no file.
func (f Folder) settled() (done bool, err error) {
	old, err := readManifest(f.Dir)
	if err != nil {
		return false, nil //nolint:nilerr // taking the lock meets it again
	}
	c, err := f.compare(old)
	if err == nil {
		return c.none() && len(c.litter) == 0, nil
	}
	// If there is a manifest, another build may have been at work, and the fault may have passed.
	_, absent := os.Lstat(filepath.Join(f.Dir, Manifest))
	return absent != nil, err
}

// apply makes the changes, behind the guard.
func (f Folder) apply(c changes, manifest *lockedfile.File, rename func(from, to string) error) error {
	files := slices.Concat([]gopkg.File{guard}, c.write)
	var staged []string
	defer func() { _ = f.remove(staged...) }() // the next build will try again
	for i, file := range files {
		staged = append(staged, stagePrefix+rand.Text())
		if err := os.WriteFile(filepath.Join(f.Dir, staged[i]), file.Data, 0o666); err != nil {
			return fmt.Errorf("writing %s: %w", filepath.Join(f.Dir, file.Name), errors.Unwrap(err))
		}
	}
	place := func(i int) error {
		to := filepath.Join(f.Dir, files[i].Name)
		if err := os.MkdirAll(filepath.Dir(to), 0o777); err != nil {
			return err
		}
		return rename(filepath.Join(f.Dir, staged[i]), to)
	}
	if err := place(0); err != nil {
		return err
	}
	// The old files go before the manifest changes and the new ones come after, so that it always lists them all.
	if err := f.remove(c.stale...); err != nil {
		return err
	}
	if c.manifest != nil {
		if _, err := manifest.WriteAt(c.manifest, 0); err != nil {
			return err
		}
		if err := manifest.Truncate(int64(len(c.manifest))); err != nil {
			return err
		}
	}
	for i := 1; i < len(files); i++ {
		if err := place(i); err != nil {
			return err
		}
	}
	return f.remove(guardName)
}

// remove also removes the folders that it empties.
func (f Folder) remove(names ...string) error {
	for _, name := range names {
		if err := os.Remove(filepath.Join(f.Dir, name)); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		for dir := filepath.Dir(name); dir != "."; dir = filepath.Dir(dir) {
			if info, err := os.Lstat(filepath.Join(f.Dir, dir)); err != nil || !info.IsDir() || os.Remove(filepath.Join(f.Dir, dir)) != nil {
				break // it holds something else, or is the user's link
			}
		}
	}
	return nil
}
