package kept_test

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/aotc/aotc/internal/command"
	"github.com/aotc/aotc/internal/run/cudasim"
	"github.com/aotc/aotc/runtime/cuda"
	"github.com/aotc/aotc/runtime/tensor"
	"github.com/aotc/aotc/testdata/format1/kept/keptcudagen"
	"github.com/aotc/aotc/testdata/format1/kept/keptgen"
)

func expect[T any](t *testing.T, err error, got, want T) {
	t.Helper()
	if err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %v, %v; want %v", got, err, want)
	}
}

func expectError(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got %v, want %q", err, want)
	}
}

type host func(step int64) float64

func (h host) Factor(_ context.Context, step int64, out *float64) error {
	*out = h(step)
	return nil
}

// With these factors two steps make 12x⁴ of x.
var twoThenThree = host(func(step int64) float64 { return float64(step + 2) })

func TestTypesAndSizes(t *testing.T) {
	m := keptgen.Mixed{
		On: true, Words: [][]uint32{{1, 2}, {3, 1 << 31}},
		Grid: tensor.Matrix[int32]{Rows: 2, Cols: 1, Stride: 1, Data: []int32{-4, 5}},
		Cube: tensor.Dense[float32]{Shape: []int{2, 1, 3}, Data: []float32{1, 2, 3, 4, 5, 6.5}},
	}
	same, head, count, err := keptgen.Echo(m, 1)
	expect(t, err, same, m)
	expect(t, err, head, []uint32{3})
	expect(t, err, count, 1)
	_, _, _, err = keptgen.Echo(m, 3)
	expectError(t, err, "needs k <= n")
	m.Words = m.Words[:1]
	_, _, _, err = keptgen.Echo(m, 1)
	expectError(t, err, "m.Words has length 1")
}

func TestCallbacksAndTapes(t *testing.T) {
	var c keptgen.SlopeCall
	err := c.Run(t.Context(), twoThenThree, 0.5, 2)
	expect(t, err, c.Slope, 6)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	expectError(t, c.Run(ctx, host(func(int64) float64 { cancel(); return 1 }), 1, 9), "canceled")
}

func TestScratchMemory(t *testing.T) {
	total, err := keptgen.Triangles(4)
	expect(t, err, total, 10)
	_, err = keptgen.Triangles(1 << 40)
	expectError(t, err, "more than its limit of 67108864")
	_, err = keptgen.Triangles(1 << 62)
	expectError(t, err, "overflows")
}

func TestThreadsAndFailures(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(3))
	x, indices := []float64{1, 2, 4}, slices.Repeat([]int64{0, 2}, 1<<19)
	total, err := keptgen.Total(x, indices)
	expect(t, err, total, 5<<19)
	indices[777] = 3
	_, err = keptgen.Total(x, indices)
	expectError(t, err, "kept.go:33: index 3 is out of range")
}

func TestTheGPU(t *testing.T) {
	device, _ := cudasim.Open()
	module, err := keptcudagen.Load(device)
	x, xErr := cuda.Upload(device, []float64{1, 2, 4}, 3)
	indices, indicesErr := cuda.Upload(device, []int64{2, 2, 0}, 3)
	if err := errors.Join(err, xErr, indicesErr); err != nil {
		t.Fatal(err)
	}
	var slope keptcudagen.SlopeCall
	err = slope.Run(t.Context(), module, twoThenThree, 0.5, 2)
	expect(t, err, slope.Slope, 6)
	var total keptcudagen.TotalDeviceCall
	err = total.Run(t.Context(), module, x, indices)
	expect(t, err, total.Total, 9)
	expectError(t, errors.Join(indices.Write([]int64{0, -1, 0}), total.Run(t.Context(), module, x, indices)), "index -1 is out of range")
	if err := device.Close(); err != nil {
		t.Error(err)
	}
}

// The program and its settings still build, and today's aotc knows the old files for its own.
func TestBuildingAgain(t *testing.T) {
	t.Setenv("AOTC_CACHE", t.TempDir())
	dir := filepath.Join(t.TempDir(), "keptgen")
	b := command.Build{Streams: command.Streams{Out: t.Output(), Err: t.Output()}, Targets: []string{"go"}, Output: dir}
	if err := errors.Join(os.CopyFS(dir, os.DirFS("keptgen")), b.Run(t.Context())); err != nil {
		t.Fatal(err)
	}
	assembly, err := filepath.Glob(filepath.Join(dir, "*.s"))
	expect(t, err, assembly, nil)
}
