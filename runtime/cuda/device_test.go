//go:build linux && !android && (amd64 || arm64)

package cuda_test

import (
	"context"
	"fmt"
	"runtime/debug"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/aotc/aotc/codegen"
	"github.com/aotc/aotc/frontend/aot"
	"github.com/aotc/aotc/internal/build/compile"
	"github.com/aotc/aotc/internal/test/testkit"
	"github.com/aotc/aotc/ptx/form"
	"github.com/aotc/aotc/runtime/cuda"
	"github.com/aotc/aotc/runtime/cuda/plan"
	"github.com/aotc/aotc/runtime/native"
)

type array = aot.Array

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func expectError(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got the error %v, want one with %q", err, want)
	}
}

// open opens the mock's card, and checks at the end that closing it frees everything.
func (m *mock) open(options cuda.Options) *cuda.Device {
	d, err := cuda.Open(options)
	must(m.t, err)
	m.t.Cleanup(func() {
		must(m.t, d.Close())
		if m.retained == 0 {
			m.expectEmpty()
		}
	})
	return d
}

// doubler returns a program that gives 2x and the sum of x, unless that is negative.
func doubler(t *testing.T) *cuda.Program {
	p := testkit.Trace(t, "x:f64[n]", func(x array) (array, array) {
		aot.Assert(x.Sum().Ge(0), "the sum is negative")
		return x.Mul(2), x.Sum()
	})
	code, err := compile.PTX(p.Export)
	must(t, err)
	return &cuda.Program{Interface: codegen.DescribeWithData(p.Export), Plan: code.Plan, PTX: code.Text}
}

// A doubleCall is what would be generated for doubler.
type doubleCall struct {
	cuda.Call
	program *cuda.Program
	module  *cuda.Module
	onHost  []float64
	onCard  *cuda.Array[float64]
	sum     float64
}

func newDoubleCall(t *testing.T, d *cuda.Device) *doubleCall {
	p := doubler(t)
	module, err := cuda.Load(d, p)
	must(t, err)
	return &doubleCall{program: p, module: module}
}

func (c *doubleCall) host(ctx context.Context, x []float64) error {
	s := c.Begin(c.program)
	native.PutVector(s, x)
	if err := c.Run(ctx, c.module, s, nil); err != nil {
		return err
	}
	c.onHost, c.sum = native.Vector[float64](s), native.Scalar[float64](s)
	return nil
}

func (c *doubleCall) card(ctx context.Context, x *cuda.Array[float64]) error {
	s := c.Begin(c.program)
	cuda.PutArray(s, x)
	if err := c.RunOnDevice(ctx, c.module, s, nil); err != nil {
		return err
	}
	c.onCard, c.sum = cuda.TakeArray[float64](&c.Call, s), native.Scalar[float64](s)
	return nil
}

func upload(t *testing.T, d *cuda.Device, data []float64, shape ...int) *cuda.Array[float64] {
	t.Helper()
	a, err := cuda.Upload(d, data, shape...)
	must(t, err)
	return a
}

func expectElements(t *testing.T, a *cuda.Array[float64], want ...float64) {
	t.Helper()
	got := make([]float64, a.Len())
	must(t, a.Read(got))
	if !slices.Equal(got, want) {
		t.Errorf("the array holds %v, want %v", got, want)
	}
}

func TestOpenSaysWhatIsMissing(t *testing.T) {
	m := newMock(t)
	_, err := cuda.OpenCard(t.TempDir()+"/libcuda.so.1", 0)
	expectError(t, err, "there is no NVIDIA driver")
	_, err = cuda.Open(cuda.Options{Card: 1})
	expectError(t, err, "there is no CUDA card number 1: the driver shows 1")
	m.sm = 61
	_, err = cuda.Open(cuda.Options{})
	expectError(t, err, "Mock is sm_61, and compiled code needs sm_75 or later")
	m.cards = 0
	_, err = cuda.Open(cuda.Options{})
	expectError(t, err, "there is no CUDA card: cuInit gave CUDA_ERROR_NO_DEVICE (100)")
	if m.retained != 0 {
		t.Errorf("%d contexts are left", m.retained)
	}
}

func TestAPlanIsToldTheMultiprocessors(t *testing.T) {
	// It launches a warp for each, of a kernel that does nothing.
	p := &cuda.Program{
		Interface: &native.Program{Name: "F"},
		PTX:       form.Header + ".visible .entry k(.param .u64 p0, .param .u64 p1, .param .u64 p2, .param .u64 p3, .param .u64 p4, .param .u64 p5) {\nret;\n}\n",
		Plan: plan.Plan{
			Kernels: []plan.Kernel{{Name: "k", Warps: 1}}, Registers: 1, Globals: 1,
			Steps: []plan.Step{{Op: plan.Processors}, {Op: plan.Run, Args: []int32{0}}},
		},
	}
	for claimed, want := range map[int64]int{40: 40, 0: 132} {
		t.Run(fmt.Sprint(claimed), func(t *testing.T) {
			m := newMock(t)
			m.multiprocessors = claimed
			module, err := cuda.Load(m.open(cuda.Options{}), p)
			must(t, err)
			var c cuda.Call
			if must(t, c.Run(t.Context(), module, c.Begin(p), nil)); m.blocks != want {
				t.Errorf("the launch had %d blocks, want %d", m.blocks, want)
			}
		})
	}
}

func TestCubinsAndFallback(t *testing.T) {
	p := doubler(t)
	good := cubinMark + p.PTX
	all := []cuda.Cubin{{SM: 75, Image: good}, {SM: 80, Image: good}, {SM: 90, Image: good}}
	for _, c := range []struct {
		sm            int64
		cubins        []cuda.Cubin
		code, refusal string
	}{
		{86, all, "sm_80", ""},
		{90, all, "sm_90", ""},
		{120, []cuda.Cubin{{SM: 90, Image: good}}, "PTX", "loading F on Mock (sm_120): the package has no cubin for this card"},
		{80, []cuda.Cubin{{SM: 86, Image: good}}, "PTX", "no cubin for this card"},
		{80, nil, "PTX", "built without ptxas"},
		{80, []cuda.Cubin{{SM: 80, Image: "too new"}}, "PTX", "refused the cubin for sm_80: cuModuleLoadDataEx gave an unknown error (218): the mock's log"},
	} {
		t.Run(c.code, func(t *testing.T) {
			m := newMock(t)
			m.sm, p.Cubins = c.sm, c.cubins
			module, err := cuda.Load(m.open(cuda.Options{}), p)
			must(t, err)
			if module.Code() != c.code {
				t.Errorf("loaded %s, want %s", module.Code(), c.code)
			}
			if _, err = cuda.Load(m.open(cuda.Options{RequireCubin: true}), p); c.refusal == "" {
				must(t, err)
			} else {
				expectError(t, err, c.refusal)
			}
		})
	}
}

func TestResultsStayOnTheCard(t *testing.T) {
	d := newMock(t).open(cuda.Options{})
	c, x := newDoubleCall(t, d), upload(t, d, []float64{1, 2, 3})
	must(t, c.card(t.Context(), x))
	for range 3 {
		must(t, c.card(t.Context(), c.onCard))
	}
	expectElements(t, x, 1, 2, 3)
	must(t, x.Write([]float64{1, 2, -9}))
	expectError(t, c.card(t.Context(), x), "the sum is negative")
	expectElements(t, c.onCard, 16, 32, 48)
	if c.sum != 48 {
		t.Errorf("the sum is %v, want 48", c.sum)
	}
	must(t, c.card(t.Context(), upload(t, d, nil)))
	expectElements(t, c.onCard)
	must(t, c.card(t.Context(), upload(t, d, []float64{1, 2, 3, 4, 5})))
	expectElements(t, c.onCard, 2, 4, 6, 8, 10)
}

func TestMisuseIsAnError(t *testing.T) {
	m, ctx := newMock(t), t.Context()
	d, other := m.open(cuda.Options{}), m.open(cuda.Options{})
	c, x := newDoubleCall(t, d), upload(t, d, []float64{1, 2})
	must(t, c.card(ctx, x))

	_, err := cuda.Upload(d, []float64{1, 2}, 1<<62, 4)
	expectError(t, err, "the slice has 2 elements, but the array has shape [4611686018427387904 4]")
	_, err = cuda.Upload(d, []float64{1, 2}, -1, -2)
	expectError(t, err, "a size cannot be negative")
	_, err = cuda.Upload(nil, []float64{1})
	expectError(t, err, "the device was not opened")
	expectError(t, x.Read(nil), "the slice has 0 elements")
	expectError(t, c.onCard.Close(), "close the call instead")
	expectError(t, c.card(ctx, nil), "F: x is nil")
	expectError(t, c.card(ctx, new(cuda.Array[float64])), "F: x has shape [] but must have 1 axes")
	expectError(t, c.card(ctx, upload(t, d, []float64{1, 2}, 1, 2)), "F: x has shape [1 2] but must have 1 axes")
	expectError(t, c.card(ctx, upload(t, other, []float64{1})), "F: x is on another device")

	own := c.module
	elsewhere, err := cuda.Load(other, c.program)
	must(t, err)
	for want, module := range map[string]*cuda.Module{
		"the module is nil": nil, "did not come from this package's Load": newDoubleCall(t, d).module, "has run on another device": elsewhere,
	} {
		c.module = module
		expectError(t, c.card(ctx, x), want)
	}
	c.module = own

	must(t, x.Close())
	must(t, x.Close())
	expectError(t, c.card(ctx, x), "F: x is closed")
	expectError(t, x.Write([]float64{1, 2}), "the array is closed")
	must(t, own.Close())
	expectError(t, c.card(ctx, c.onCard), "F: the module is closed")
	must(t, c.Close())
	expectError(t, c.card(ctx, c.onCard), "F: the call is closed")
	expectError(t, c.onCard.Read(make([]float64, 2)), "the array is closed")

	late, y := newDoubleCall(t, d), upload(t, d, []float64{1})
	must(t, d.Close())
	expectError(t, late.card(ctx, y), "F: the device is closed")
	expectError(t, y.Read([]float64{0}), "the device is closed")
	must(t, y.Close())
}

func TestPoisonedContext(t *testing.T) {
	m := newMock(t)
	d, err := cuda.Open(cuda.Options{})
	must(t, err)
	c := newDoubleCall(t, d)
	m.launched = func() { m.poison = 700 }
	const want = "CUDA_ERROR_ILLEGAL_ADDRESS (700); this process cannot use the GPU again"
	expectError(t, c.host(t.Context(), []float64{1}), want)
	expectError(t, c.host(t.Context(), []float64{1}), want)
	expectError(t, d.Close(), want)
	if m.retained != 0 || m.pushed != 0 {
		t.Errorf("the context is retained %d times and pushed %d", m.retained, m.pushed)
	}
}

func TestConcurrentCalls(t *testing.T) {
	first := newDoubleCall(t, newMock(t).open(cuda.Options{}))
	var group sync.WaitGroup
	for i := range 4 {
		group.Go(func() {
			c := &doubleCall{program: first.program, module: first.module}
			for j := range 20 {
				if err := c.host(t.Context(), []float64{float64(i), float64(j)}); err != nil || c.sum != float64(i+j) {
					t.Errorf("%d + %d gave %v, %v", i, j, c.sum, err)
				}
			}
		})
	}
	group.Wait()
}

func TestWarmCallsAllocateNothing(t *testing.T) {
	m := newMock(t)
	d := m.open(cuda.Options{})
	onHost := newDoubleCall(t, d)
	onCard := &doubleCall{program: onHost.program, module: onHost.module}
	x := []float64{1, 2, 3}
	resident := upload(t, d, x)
	both := func() {
		must(t, onHost.host(context.Background(), x))
		must(t, onCard.card(t.Context(), resident))
	}
	both()
	allocs, loads := m.allocs, m.loads
	for i := range 5000 {
		x[0] = float64(i)
		if both(); onHost.sum != x[0]+5 || onHost.onHost[0] != 2*x[0] || onCard.sum != 6 {
			t.Fatalf("call %d gave %v, %v and %v", i, onHost.onHost, onHost.sum, onCard.sum)
		}
	}
	if m.allocs != allocs || m.loads != loads {
		t.Errorf("%d allocations and %d loads became %d and %d", allocs, loads, m.allocs, m.loads)
	}

	// The status is neither written nor read.
	warm := func() { must(t, onCard.card(t.Context(), resident)) }
	if writes, reads := m.count(opWrite, warm), m.count(opRead, warm); writes != 0 || reads != 1 {
		t.Errorf("a call on the card's arrays made %d copies to it and %d from it, want only that of the sum", writes, reads)
	}

	m.dry = 1
	if n := testing.AllocsPerRun(100, both); n != 0 && !raceDetector() {
		t.Errorf("two calls allocate %v times", n)
	}
	m.lag = 3000
	if n := testing.AllocsPerRun(20, both); n != 0 && !raceDetector() {
		t.Errorf("calls that are long enough to be watched allocate %v times", n)
	}
	m.dry, m.lag = 0, 0

	for _, closer := range []func() error{onHost.Close, onCard.Close, resident.Close, onHost.module.Close} {
		must(t, closer())
	}
	if m.Allocations() != 0 || m.Modules() != 0 {
		t.Errorf("%d allocations and %d modules are left", m.Allocations(), m.Modules())
	}
}

// raceDetector reports whether it is on. It makes purego's sync.Pool drop things at random.
func raceDetector() bool {
	info, ok := debug.ReadBuildInfo()
	return ok && slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"})
}
