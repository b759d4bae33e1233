package pypkg_test

import (
	"context"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/aotc/aotc/codegen/clib"
	"github.com/aotc/aotc/codegen/pypkg"
	"github.com/aotc/aotc/internal/command"
	"github.com/aotc/aotc/internal/test/testkit"
	"github.com/aotc/aotc/ir/export"
)

func TestNamesThatPythonCannotHave(t *testing.T) {
	for _, c := range []struct{ pkg, param, want string }{
		{"lambda", "x", "package lambda cannot be a Python package: that is a keyword"},
		{"random", "x", "Python has a standard module of that name"},
		{"numpy", "x", "it would hide NumPy"},
		{"größe", "x", "pip needs a name in ASCII"},
		{"_model", "x", "no underscore at either end"},
		{"model", "x\u037a", "F: the name x\u037a has a letter that Python does not allow\n\trename it"},
		{"model", "x\u2e2f", "has a letter that Python does not allow"},
	} {
		e := &export.Export{Name: "F", Params: []export.Tree{{Name: c.param}}}
		err := pypkg.Package{Library: clib.Library{Source: c.pkg, Exports: []*export.Export{e}}}.Check()
		if err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s and %s: got %v, want %s", c.pkg, c.param, err, c.want)
		}
	}
}

// build copies each Python package, by itself, to one folder. The binding must compile without a warning.
func build(t *testing.T, packages ...string) string {
	t.Setenv("AOTC_CACHE", t.TempDir())
	t.Setenv("CC", "cc -Wall -Wextra -Werror")
	site := t.TempDir()
	for _, pkg := range packages {
		dir := t.TempDir()
		b := command.Build{Streams: command.Streams{Out: t.Output(), Err: t.Output()}, Patterns: []string{pkg}, Targets: []string{runtime.GOARCH}, Emit: []string{"python"}, Output: dir}
		if err := b.Run(t.Context()); err != nil {
			t.Fatal(err)
		}
		name := filepath.Base(pkg)
		if err := os.CopyFS(filepath.Join(site, name), os.DirFS(filepath.Join(dir, "python", name))); err != nil {
			t.Fatal(err)
		}
	}
	return site
}

func TestInPython(t *testing.T) {
	testkit.Long(t)
	// This shows go test the files that only other programs read, so that it runs again when they change.
	if err := filepath.Walk("testdata", func(_ string, _ fs.FileInfo, err error) error { return err }); err != nil {
		t.Fatal(err)
	}
	site := build(t, "testdata/awkward", "../clib/testdata/probe", "../../examples/five")
	tests := []string{"-X", "faulthandler", "-m", "unittest", "discover", "-s", "testdata/python"}
	for name, c := range map[string]struct {
		python string // as scripts/need knows it
		args   []string
	}{
		"newest": {"python", tests},
		"oldest": {"oldest-python", tests},
		"hints":  {"python", []string{"-m", "mypy", "--strict", "--cache-dir", os.DevNull, filepath.Join(site, "probe")}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			ctx, cancel := context.WithTimeout(t.Context(), 5*time.Minute) // if Ctrl-C is broken, a call never ends
			defer cancel()
			cmd := exec.CommandContext(ctx, filepath.Join("../../.tools", c.python, "bin/python"), c.args...)
			cmd.Env = append(os.Environ(), "PYTHONPATH="+site, "PYTHONDONTWRITEBYTECODE=1")
			if out, err := cmd.CombinedOutput(); err != nil {
				t.Errorf("%v (scripts/need %s installs Python)\n%s", err, c.python, out)
			}
		})
	}
}
