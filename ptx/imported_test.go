package ptx_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"

	"github.com/aotc/aotc/frontend/aot"
	"github.com/aotc/aotc/frontend/jax"
	"github.com/aotc/aotc/internal/test/gpufit"
	"github.com/aotc/aotc/internal/test/gpuwork"
	"github.com/aotc/aotc/internal/test/testkit"
	"github.com/aotc/aotc/jaxfile"
)

// The workloads' twins in JAX are exported at their real sizes, and held to the same rules.
func TestTheImportedWorkloads(t *testing.T) {
	testkit.Long(t)
	t.Parallel()
	folder := t.TempDir()
	if out, err := exec.CommandContext(t.Context(), "../.tools/python/bin/python", "-B", "../bench/export_workloads.py", folder).CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	for _, w := range gpuwork.Workloads(nil) {
		t.Run(w.Name, func(t *testing.T) {
			t.Parallel()
			p := imported(t, filepath.Join(folder, w.Name+".jax"))
			// The arguments that are sizes are constants here, and a random key is an argument.
			args := slices.DeleteFunc(w.Args(w.Real...), func(a gpufit.Array) bool { return len(a.Shape) == 0 })
			if w.Name == "greeks" {
				args = append(args, gpufit.Indices(1, 100, 2))
			}
			c := w.Case()
			c.Static, c.Args = true, func(int) []gpufit.Array { return args }
			gpufit.Check(t, p, c)
		})
	}
}

func imported(t *testing.T, path string) *testkit.Program {
	file, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	f, err := jaxfile.Read(file)
	if err != nil {
		t.Fatal(err)
	}
	signature := ""
	for i, leaf := range f.In {
		signature += fmt.Sprintf("x[%d]:%s ", i, leaf)
	}
	p := testkit.Trace(t, signature, func(x []aot.Array) []aot.Array { return jax.Call(x[0].Graph(), file, x...) })
	p.Archs = p.Archs[len(p.Archs)-1:] // the workloads that are written in Go take all three
	return p
}
