package compile

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"fmt"
	"io/fs"
	"runtime/debug"
	"slices"
	"strings"
	"sync"

	"github.com/aotc/aotc"
)

// printers are the other modules that have a hand in compiled code. A user's go.mod may ask for later ones.
var printers = []string{"github.com/llir/llvm", "github.com/mewmew/float"}

// Identity stands for the running compiler, so that no other's code is taken from a cache.
// It is the same wherever, and for whichever machine, the same source was built.
var Identity = sync.OnceValue(func() string {
	var modules []*debug.Module
	if info, ok := debug.ReadBuildInfo(); ok {
		modules = info.Deps
	}
	return identify(aotc.Source, modules)
})

func identify(source fs.FS, modules []*debug.Module) string {
	hash := sha256.New()
	// Neither embedded files nor a hash can fail.
	_ = fs.WalkDir(source, ".", func(path string, entry fs.DirEntry, _ error) error {
		if !entry.IsDir() && !strings.HasSuffix(path, "_test.go") {
			text, _ := fs.ReadFile(source, path)
			text = bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n")) // as git may check it out on Windows
			_, _ = fmt.Fprintf(hash, "%s %d\n%s", path, len(text), text)
		}
		return nil
	})
	for _, m := range modules {
		if slices.Contains(printers, m.Path) {
			used := cmp.Or(m.Replace, m)
			_, _ = fmt.Fprintln(hash, used.Path, used.Version) // a vendored build has no checksums
		}
	}
	return fmt.Sprintf("%x", hash.Sum(nil))
}
