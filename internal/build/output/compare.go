package output

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/aotc/aotc/codegen/gopkg"
)

// changes are what would bring a folder up to date.
type changes struct {
	manifest    []byte // nil if it is right
	write       []gopkg.File
	stale       []string // the files of an earlier build that this one does not make
	litter      []string // what killed builds had staged
	interrupted bool     // the guard is there, and must go even if all else is in place
}

// none reports whether the package is whole and right.
func (c changes) none() bool {
	return c.manifest == nil && len(c.write) == 0 && len(c.stale) == 0 && !c.interrupted
}

// compare looks at the folder, whose manifest has the given text.
func (f Folder) compare(manifestText []byte) (c changes, err error) {
	old, next := parseManifest(manifestText), f.manifest()
	for _, file := range slices.Concat([]gopkg.File{next}, f.Files, []gopkg.File{{Name: guardName}}) {
		path := filepath.Join(f.Dir, file.Name)
		data, err := manifestText, error(nil)
		if file.Name != Manifest { // on Windows, a locked file can be read only through its lock
			data, err = os.ReadFile(path)
		}
		switch {
		case err != nil && !errors.Is(err, fs.ErrNotExist):
			return c, err
		case len(data) > 0 && !bytes.Equal(data, file.Data) && !old.owns(file.Name, data):
			return c, fmt.Errorf("%s was not written by aotc, so it is left alone\n\tmove or delete it, or choose another folder with -o", path)
		case file.Name == guardName:
			c.interrupted = err == nil
		case holds(data, file):
		case file.Name == Manifest:
			c.manifest = file.Data
		default:
			c.write = append(c.write, file)
		}
		delete(old.files, file.Name)
	}
	for _, name := range slices.Sorted(maps.Keys(old.files)) {
		if data, err := os.ReadFile(filepath.Join(f.Dir, name)); err == nil && old.owns(name, data) {
			c.stale = append(c.stale, name)
		}
	}
	entries, err := os.ReadDir(f.Dir)
	if errors.Is(err, fs.ErrNotExist) {
		return c, nil
	}
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), stagePrefix) {
			c.litter = append(c.litter, entry.Name())
		}
	}
	return c, err
}

// holds reports whether data is the file, perhaps with the line endings that git gives it on Windows.
func holds(data []byte, file gopkg.File) bool {
	if len(data) > len(file.Data) && file.Name != gopkg.DataName {
		data = bytes.ReplaceAll(data, []byte("\r\n"), []byte("\n"))
	}
	return bytes.Equal(data, file.Data)
}

// owns reports whether aotc wrote a file. Text says so in its first line, which a library cannot.
// The file of constants is aotc's whatever has become of it, so that a build mends it.
func (m manifest) owns(name string, data []byte) bool {
	first, _, _ := bytes.Cut(data, []byte("\n"))
	return bytes.Contains(first, []byte(strings.Trim(gopkg.Header, "/ \n"))) ||
		m.files[name] != "" && (isLibrary(data) || name == gopkg.DataName)
}

// isLibrary reports whether data starts as an archive, an ELF file or a Mach-O file does.
func isLibrary(data []byte) bool {
	return slices.ContainsFunc([]string{"!<arch>\n", "\x7fELF", "\xcf\xfa\xed\xfe"}, func(magic string) bool { return bytes.HasPrefix(data, []byte(magic)) })
}

// YieldAttributes drops git's attributes from f's files if the folder has the user's own, which may be there for Git LFS.
func (f *Folder) YieldAttributes() {
	data, _ := os.ReadFile(filepath.Join(f.Dir, gopkg.AttributesName)) // Write reports one that cannot be read
	if len(data) > 0 && !(manifest{}).owns(gopkg.AttributesName, data) {
		f.Files = slices.DeleteFunc(f.Files, func(file gopkg.File) bool { return file.Name == gopkg.AttributesName })
	}
}
