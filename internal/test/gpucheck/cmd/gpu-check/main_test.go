package main

import (
	"context"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/aotc/aotc/internal/test/gpucheck"
)

// TestMain makes the test's program a worker too. It has the folder in its environment.
func TestMain(m *testing.M) {
	if len(os.Args) < 2 || os.Args[1] != "-worker" {
		os.Exit(m.Run())
	}
	if err := run(context.Background(), "", os.Getenv("GPU_CHECK_FOLDER"), os.Args[1:], os.Stdout); err != nil {
		panic(err)
	}
}

func TestTheCommandLine(t *testing.T) {
	folder, out := t.TempDir(), t.TempDir()
	t.Setenv("GPU_CHECK_FOLDER", folder)
	t.Setenv("OUT", out)
	check := func(args, want string) {
		t.Helper()
		err := run(t.Context(), os.Args[0], folder, strings.Fields(args), io.Discard)
		if (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("%s gave %v, want %q", args, err, want)
		}
	}
	check("-sim", "copy the whole of the folder")
	if err := new(gpucheck.Pack).Write(filepath.Join(folder, gpucheck.PackFile)); err != nil {
		t.Fatal(err)
	}
	check("-sim -only nothing", "no check has a name")
	check("-sim -only Sum/all -sizes 1,x", `"x" is not a size`)
	check("-sim -only Sum/all -sizes 7", "Sum/all takes sizes such as [40 3]")
	check("-card -1", "nothing was checked")

	check("-sim -only Sum/all -sizes 7,9 -python "+filepath.Join(folder, "absent"), "")
	report, err := os.ReadFile(filepath.Join(out, "report.txt"))
	if err != nil || !strings.Contains(string(report), "of the interpreter at [7 9]") {
		t.Errorf("got %v, and the report:\n%.2000s", err, report)
	}
}
