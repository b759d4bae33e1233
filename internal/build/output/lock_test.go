package output

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/rogpeppe/go-internal/lockedfile"
)

func TestWritersTakeTurns(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "gen")
	var group sync.WaitGroup
	var last atomic.Pointer[Folder]
	var guarded atomic.Bool
	for i := range 16 {
		f := version(dir, fmt.Sprint(i), "a.go", fmt.Sprint("lib", i, ".a"), "z.go")
		group.Go(func() {
			err := f.write(func(from, to string) error {
				switch filepath.Base(to) {
				case guardName:
					if guarded.Swap(true) {
						t.Error("two builds are writing at once")
					}
				case "z.go":
					last.Store(&f)
					guarded.Store(false)
				}
				return os.Rename(from, to)
			})
			if err != nil {
				t.Error(err)
			}
		})
	}
	group.Wait()
	expectOnly(t, *last.Load())
}

// Whoever waits for the lock has the manifest open, and would hold a lock on nothing if it were replaced.
func TestTheManifestStaysOneFile(t *testing.T) {
	dir := t.TempDir()
	long, short := version(dir, "1", "a.go", "b.go"), version(dir, "2", "a.go")
	writeErr := long.Write()
	before, err := os.Open(long.Paths()[0])
	if err := errors.Join(writeErr, err, short.Write()); err != nil {
		t.Fatal(err)
	}
	was, wasErr := before.Stat()
	is, isErr := os.Stat(before.Name())
	text, err := lockedfile.Read(before.Name())
	if err := errors.Join(wasErr, isErr, err, before.Close()); err != nil || !os.SameFile(was, is) || string(text) != string(short.manifest().Data) {
		t.Errorf("the same file: %v; got %q, %v", os.SameFile(was, is), text, err)
	}
}

func TestARefusedFolderGainsNoFile(t *testing.T) {
	f := version(t.TempDir(), "1", "a.go")
	err := errors.Join(os.WriteFile(f.Paths()[1], []byte("package mine\n"), 0o600), f.Write())
	if entries, _ := os.ReadDir(f.Dir); err == nil || !strings.Contains(err.Error(), "not written by aotc") || len(entries) != 1 {
		t.Errorf("got %v, and the files %v", err, entries)
	}
}

func TestAFolderThatIsUpToDateIsOnlyRead(t *testing.T) {
	f := version(t.TempDir(), "1", "a.go")
	if err := f.Write(); err != nil {
		t.Fatal(err)
	}
	reader, err := lockedfile.Open(f.Paths()[0]) // a writer would wait for this
	if err != nil {
		t.Fatal(err)
	}
	if err := errors.Join(f.Write(), reader.Close()); err != nil {
		t.Error(err)
	}
}
