package output

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/rogpeppe/go-internal/lockedfile"

	"github.com/aotc/aotc/codegen/gopkg"
)

// Manifest is the file that lists a folder's other files. After its header, each line is one of
//
//	source IMPORTPATH
//	recipe HASH
//	file NAME HASH
//
// A NAME may have folders, divided by slashes. Any other line is passed over, so that a later release may add kinds,
// and a merge conflict does no harm.
const Manifest = "aotc.sum"

type manifest struct {
	source, recipe string
	files          map[string]string
}

// sum is blind to line endings, which git may change, but for the file of constants, where that is damage.
// It copies nothing, since a library may hold hundreds of MiB.
func sum(name string, data []byte) string {
	if name == gopkg.DataName {
		return fmt.Sprintf("%x", sha256.Sum256(data))
	}
	hash := sha256.New()
	for {
		end := bytes.Index(data, []byte("\r\n"))
		if end < 0 {
			hash.Write(data)
			return fmt.Sprintf("%x", hash.Sum(nil))
		}
		hash.Write(data[:end])
		data = data[end+len("\r"):]
	}
}

func (f Folder) manifest() gopkg.File {
	text := fmt.Appendf(nil, "%ssource %s\nrecipe %s\n", gopkg.Header, f.Source, f.Recipe)
	for _, file := range f.Files {
		text = fmt.Appendf(text, "file %s %s\n", file.Name, sum(file.Name, file.Data))
	}
	return gopkg.File{Name: Manifest, Data: text}
}

// readManifest returns its text, which is empty if dir has none. It waits for a build that is writing there.
func readManifest(dir string) ([]byte, error) {
	text, err := lockedfile.Read(filepath.Join(dir, Manifest))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return text, err
}

func parseManifest(text []byte) manifest {
	m := manifest{files: map[string]string{}}
	for line := range strings.Lines(string(text)) {
		switch words := strings.Fields(line); {
		case len(words) == 2 && words[0] == "source":
			m.source = words[1]
		case len(words) == 2 && words[0] == "recipe":
			m.recipe = words[1]
		case len(words) == 3 && words[0] == "file" && filepath.IsLocal(words[1]) && path.Clean(words[1]) == words[1]:
			m.files[words[1]] = words[2]
		}
	}
	return m
}

// SourceOf returns the import path of the package from which dir was generated, or "" if it was not.
func SourceOf(dir string) string {
	text, _ := readManifest(dir) // a folder that cannot be read will be reported by whoever needs it
	return parseManifest(text).source
}

// Check returns the reason why the folder does not hold what Write would put there for f's Recipe.
func (f Folder) Check() error {
	text, err := readManifest(f.Dir)
	if err != nil {
		return err
	}
	m := parseManifest(text)
	stale := func(format string, args ...any) error {
		return fmt.Errorf("%s is stale: %s\n\trun aotc build, with the same flags", f.Dir, fmt.Sprintf(format, args...))
	}
	switch _, err := os.Lstat(filepath.Join(f.Dir, guardName)); {
	case err == nil:
		return stale("a build was interrupted")
	case m.recipe == "":
		return stale("it has not been built")
	case m.recipe != f.Recipe || m.source != f.Source:
		return stale("the program, its interface, the options or the version of aotc have changed")
	}
	for _, name := range slices.Sorted(maps.Keys(m.files)) {
		switch data, err := os.ReadFile(filepath.Join(f.Dir, name)); {
		case errors.Is(err, fs.ErrNotExist):
			return stale("%s is missing", name)
		case err != nil:
			return err
		case sum(name, data) != m.files[name]:
			return stale("%s has been changed", name)
		}
	}
	return nil
}
