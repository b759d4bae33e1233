package kept_test

import (
	"context"
	"errors"
	"slices"
	"testing"

	"github.com/aotc/aotc/internal/run/cudasim"
	"github.com/aotc/aotc/runtime/cuda"
	"github.com/aotc/aotc/runtime/native"
	"github.com/aotc/aotc/runtime/tensor"
	"github.com/aotc/aotc/testdata/format5/kept/keptcudagen"
	"github.com/aotc/aotc/testdata/format5/kept/keptgen"
)

type negate struct{}

func (negate) Weigh(_ context.Context, in, out []float64) error {
	for i := range out {
		out[i] = -in[i]
	}
	return nil
}

var (
	some = []float64{0, 2, 0, 3}
	none = []float64{0}
	// many has a table that is beyond the memory limit.
	many = slices.Repeat([]float64{1}, 800)
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func expectSome(t *testing.T, kept []float64, total float64, table tensor.Dense[float64]) {
	t.Helper()
	if !slices.Equal(kept, []float64{2, 3}) || total != 5 || !slices.Equal(table.Shape, []int{1, 2, 2}) || !slices.Equal(table.Data, []float64{-4, -6, -6, -9}) {
		t.Errorf("got %v, %v and %v", kept, total, table)
	}
}

func expectOverLimit(t *testing.T, err error) {
	t.Helper()
	if !errors.Is(err, native.ErrMemoryLimit) {
		t.Errorf("a call beyond the limit gave %v", err)
	}
}

func TestThePlainForm(t *testing.T) {
	kept, total, table, err := keptgen.Sift(negate{}, some)
	must(t, err)
	empty, _, flat, err := keptgen.Sift(negate{}, none)
	if err != nil || len(empty) != 0 || !slices.Equal(flat.Shape, []int{1, 0, 0}) {
		t.Errorf("got %v, %v and %v", empty, flat, err)
	}
	_, _, _, err = keptgen.Sift(negate{}, many)
	expectOverLimit(t, err)
	expectSome(t, kept, total, table)
}

func TestTheReusableForm(t *testing.T) {
	var c keptgen.SiftCall
	allocations := testing.AllocsPerRun(3, func() {
		for _, x := range [][]float64{many[:40], none, some} {
			must(t, c.Run(t.Context(), negate{}, x))
		}
	})
	if allocations != 0 {
		t.Errorf("a warm call made %v allocations", allocations)
	}
	must(t, c.Run(t.Context(), negate{}, c.Kept))
	expectOverLimit(t, c.Run(t.Context(), negate{}, many))
	expectSome(t, c.Kept, c.Total, c.Table)
}

func load(t *testing.T) (*cuda.Device, *cuda.Module) {
	t.Helper()
	device, _ := cudasim.Open()
	t.Cleanup(func() { must(t, device.Close()) })
	module, err := keptcudagen.Load(device)
	must(t, err)
	return device, module
}

func TestOnTheGPU(t *testing.T) {
	_, module := load(t)
	var c keptcudagen.SiftCall
	for _, x := range [][]float64{none, many[:40], some} {
		must(t, c.Run(t.Context(), module, negate{}, x))
	}
	must(t, c.Run(t.Context(), module, negate{}, c.Kept))
	expectOverLimit(t, c.Run(t.Context(), module, negate{}, many))
	expectSome(t, c.Kept, c.Total, c.Table)
}

func TestResultsThatStayOnTheGPU(t *testing.T) {
	device, module := load(t)
	var c keptcudagen.SiftDeviceCall
	run := func(data []float64) error {
		x, err := cuda.Upload(device, data)
		must(t, err)
		return c.Run(t.Context(), module, negate{}, x)
	}
	must(t, errors.Join(run(none), run(many[:40]), run(some)))
	must(t, c.Run(t.Context(), module, negate{}, c.Kept))
	expectOverLimit(t, run(many))
	kept, table := make([]float64, c.Kept.Len()), make([]float64, c.Table.Len())
	must(t, errors.Join(c.Kept.Read(kept), c.Table.Read(table)))
	expectSome(t, kept, c.Total, tensor.Dense[float64]{Shape: c.Table.Shape(), Data: table})
}
