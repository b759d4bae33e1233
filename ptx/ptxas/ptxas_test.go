package ptxas

import (
	"errors"
	"os"
	"path/filepath"
	"testing"
)

func TestUnreadableLog(t *testing.T) {
	if kernels, err := usages("ptxas info : Compiling entry function 'k0' for 'sm_75'\nptxas info : Used 8 registers\n"); err == nil {
		t.Errorf("a log with no word on spills gave %v", kernels)
	}
}

func TestFind(t *testing.T) {
	dir := t.TempDir()
	onPath, named := filepath.Join(dir, "ptxas"), filepath.Join(dir, "other")
	t.Setenv("PATH", dir)
	t.Setenv(Variable, "")
	var absent *NotFoundError
	if tool, err := Find(); !errors.As(err, &absent) && (err != nil || tool.Path != toolkit) {
		t.Errorf("with an empty PATH: %v, %v", tool, err)
	}
	for _, path := range []string{onPath, named} {
		if err := os.WriteFile(path, nil, 0o700); err != nil {
			t.Fatal(err)
		}
	}
	for variable, want := range map[string]string{"": onPath, named: named} {
		t.Setenv(Variable, variable)
		if tool, err := Find(); err != nil || tool.Path != want {
			t.Errorf("with %s=%q: %v, %v", Variable, variable, tool, err)
		}
	}
	t.Setenv(Variable, filepath.Join(dir, "missing"))
	if _, err := Find(); err == nil || errors.As(err, &absent) {
		t.Errorf("with a mistaken variable: %v", err)
	}
}
