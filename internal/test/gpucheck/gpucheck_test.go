package gpucheck

import (
	"encoding/binary"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/aotc/aotc/frontend/aot"
	"github.com/aotc/aotc/internal/run/cudasim"
	"github.com/aotc/aotc/internal/test/gpuwork"
	"github.com/aotc/aotc/internal/test/testkit"
	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/ir/export"
	"github.com/aotc/aotc/ir/interp"
	"github.com/aotc/aotc/runtime/cuda"
	"github.com/aotc/aotc/runtime/cuda/driver"
)

// faulty is a card that subtracts f64s when it should add them.
type faulty struct{ *cudasim.Driver }

func (f faulty) Load(text string) (driver.Module, error) {
	return f.Driver.Load(strings.ReplaceAll(text, "add.rn.f64", "sub.rn.f64"))
}

func checkOn(t *testing.T, d driver.Driver) (*Check, *strings.Builder) {
	out := &strings.Builder{}
	c := &Check{Device: cuda.OpenDriver(d, cuda.Options{}), Out: out, Tiny: true}
	t.Cleanup(func() {
		if err := c.Device.Close(); err != nil {
			t.Error(err)
		}
	})
	return c, out
}

func TestAFaultyCardIsCaught(t *testing.T) {
	c, out := checkOn(t, faulty{cudasim.New()})
	if c.forms(t.Context()); c.failed != 1 || strings.Count(out.String(), "rows differ") != 1 || !strings.Contains(out.String(), "add.rn.f64 of") {
		t.Errorf("the forms gave:\n%s", out)
	}
	if err := c.compareSample(t.Context(), randomSample(0), []int{33}); err == nil || !strings.Contains(err.Error(), "size 33: result") {
		t.Errorf("a program gave %v", err)
	}
}

func TestThePeerMustGiveTheSameResults(t *testing.T) {
	trace := func() (*export.Export, error) {
		return testkit.TryTrace("x:f32[m,n]", func(x aot.Array) aot.Array { return x.Sum() })
	}
	work := gpuwork.Work{Name: "Sum", Trace: trace, Args: func(int, int) []interp.Array {
		return []interp.Array{testkit.Array(ir.F32, [][]float64{{1, 2}, {3, 4}})}
	}}
	const times = `{"Device": "abacus", "Nanoseconds": [9000, 1000, 2000]}` + "\n"
	sum := func(x float32) string { return string(binary.LittleEndian.AppendUint32(nil, math.Float32bits(x))) }
	for answer, want := range map[string]string{
		times + sum(10):          "",
		times + sum(11):          "want 11",
		times:                    "too short",
		times + sum(10) + sum(0): "too long",
		"{}\n":                   "cannot read",
	} {
		c, out := checkOn(t, cudasim.New())
		file := filepath.Join(t.TempDir(), "answer")
		if err := os.WriteFile(file, []byte(answer), 0o600); err != nil {
			t.Fatal(err)
		}
		c.Peer = []string{"sh", "-c", `cat "$0"`, file}
		err := c.race(t.Context(), work, true)
		if want == "" && (err != nil || !strings.Contains(out.String(), "JAX 2µs (abacus)")) || want != "" && (err == nil || !strings.Contains(err.Error(), want)) {
			t.Errorf("%q gave %v, want %q, after:\n%s", answer, err, want, out)
		}
	}
}
