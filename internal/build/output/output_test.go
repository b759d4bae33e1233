package output

import (
	"errors"
	"go/build"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/aotc/aotc/codegen/gopkg"
)

func version(dir, recipe string, names ...string) Folder {
	f := Folder{Dir: dir, Source: "example.com/m", Recipe: recipe}
	for _, name := range names {
		text := gopkg.Header + "\npackage gen // " + recipe + "\n"
		if filepath.Ext(name) == ".a" {
			text = "!<arch>\n" + recipe
		}
		f.Files = append(f.Files, gopkg.File{Name: name, Data: []byte(text)})
	}
	return f
}

func expectOnly(t *testing.T, f Folder) {
	t.Helper()
	got, err := filepath.Glob(filepath.Join(f.Dir, "*"))
	if want := slices.Sorted(slices.Values(f.Paths())); errors.Join(err, f.Check()) != nil || !slices.Equal(got, want) {
		t.Fatalf("got %v, %v, %v; want %v", got, err, f.Check(), want)
	}
}

// A kill falls between two renames too seldom for a test that kills to see it.
func TestAWriteThatStopsAtAnyStepCannotBeBuiltAndIsMended(t *testing.T) {
	stopped := errors.New("stopped")
	for steps := range 5 { // the guard and four files
		for _, back := range []bool{false, true} {
			dir := t.TempDir()
			old, next := version(dir, "1", "a.go", "gone.go", "lib.a"), version(dir, "2", "a.go", "added.go", "lib.a", "z.go")
			done := 0
			err := errors.Join(old.Write(), next.write(func(from, to string) error {
				if done++; done > steps {
					return stopped
				}
				return os.Rename(from, to)
			}))
			if !errors.Is(err, stopped) {
				t.Fatalf("after %d steps: %v", steps, err)
			}
			if _, err := build.ImportDir(dir, 0); steps == 0 {
				expectOnly(t, old)
			} else if err == nil || !strings.Contains(err.Error(), "interrupted") || old.Check() == nil || next.Check() == nil {
				t.Errorf("after %d steps the package passes for whole: %v", steps, err)
			}
			if back {
				next = old
			}
			if err := errors.Join(os.WriteFile(filepath.Join(dir, stagePrefix+"left"), nil, 0o600), next.Write()); err != nil {
				t.Fatalf("after %d steps: %v", steps, err)
			}
			expectOnly(t, next)
		}
	}
}

func TestAGuardThatIsAllThatIsLeftGoes(t *testing.T) {
	f := version(t.TempDir(), "1", "a.go")
	if err := errors.Join(f.Write(), os.WriteFile(filepath.Join(f.Dir, guardName), guard.Data, 0o600), f.Write()); err != nil {
		t.Fatal(err)
	}
	expectOnly(t, f)
}

func TestAManifestCannotReachOutsideItsFolder(t *testing.T) {
	root := t.TempDir()
	other, f := version(root, "1", "a.go"), version(filepath.Join(root, "gen"), "1", "b.go")
	text := gopkg.Header + "<<<<<<< ours\nfile ../a.go 0\nfile " + other.Paths()[1] + " 0\n"
	if err := errors.Join(other.Write(), f.Write(), os.WriteFile(f.Paths()[0], []byte(text), 0o600), f.Write(), other.Check()); err != nil {
		t.Fatal(err)
	}
	expectOnly(t, f)
}

func TestLineEndingsCountOnlyInTheFileOfConstants(t *testing.T) {
	for name, counts := range map[string]bool{"a.go": false, gopkg.DataName: true} {
		f := version(t.TempDir(), "1", name)
		converted := strings.ReplaceAll(string(f.Files[0].Data), "\n", "\r\n")
		if err := errors.Join(f.Write(), os.WriteFile(f.Paths()[1], []byte(converted), 0o600)); err != nil {
			t.Fatal(err)
		}
		stale := f.Check() != nil
		err := f.Write()
		after, _ := os.ReadFile(f.Paths()[1])
		if rewritten := string(after) != converted; err != nil || stale != counts || rewritten != counts {
			t.Errorf("%s: stale is %t and rewritten is %t, want %t; %v", name, stale, rewritten, counts, err)
		}
	}
}
