package depfile

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"
)

func TestMakeReadsEveryName(t *testing.T) {
	dir := t.TempDir()
	t.Chdir(dir)
	must := func(errs ...error) {
		t.Helper()
		if err := errors.Join(errs...); err != nil {
			t.Fatal(err)
		}
	}
	now := time.Now()
	date := func(path string, hours time.Duration) error { return os.Chtimes(path, now, now.Add(hours*time.Hour)) }
	d := Depfile{Path: "deps.d", Outputs: []string{filepath.Join(dir, "out put")}, Started: now.Add(-3 * time.Hour)}
	for _, name := range []string{
		"a b", "#c", "$(error d).go", "e:f", "g%", "h=i", "j;k", "l|m", "n*", "o[p]", "lib(q).go", "r\\", "s\nt", "u\tv", "~w", "x&", "'y\"", "größe", "-lz", "include", "z ",
	} {
		d.Inputs = append(d.Inputs, filepath.Join(dir, name))
	}
	for _, path := range append(d.Outputs, d.Inputs...) {
		must(os.WriteFile(path, nil, 0o600), date(path, -4))
	}
	must(os.WriteFile("Makefile", []byte("deps.d:\n\ttrue\ninclude ./././../"+filepath.Base(dir)+"/deps.d\n"), 0o600), d.Write(), d.Vet(), date(d.Path, -2))
	expect := func(when string, status int) {
		t.Helper()
		cmd := exec.CommandContext(t.Context(), "make", "-q")
		if out, _ := cmd.CombinedOutput(); cmd.ProcessState.ExitCode() != status {
			t.Errorf("%q: make -q gives %d, want %d\n%s", when, cmd.ProcessState.ExitCode(), status, out)
		}
	}
	expect("at first", 0)
	for _, path := range append(d.Outputs, d.Inputs...) {
		must(date(path, -1))
		expect("after touching "+path, 1)
		must(os.Remove(path))
		expect("after removing "+path, 1)
		must(os.WriteFile(path, nil, 0o600), date(path, -4))
	}

	must(date(d.Inputs[0], -1), d.Write())
	expect("after an edit during the build", 1)
}
