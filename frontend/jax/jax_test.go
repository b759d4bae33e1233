package jax_test

import (
	"bytes"
	"fmt"
	"io/fs"
	"math"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/aotc/aotc/frontend/aot"
	"github.com/aotc/aotc/frontend/jax"
	"github.com/aotc/aotc/internal/run/runner"
	"github.com/aotc/aotc/internal/test/testkit"
	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/ir/export"
	"github.com/aotc/aotc/ir/interp"
	"github.com/aotc/aotc/passes"
)

// exported returns a file from whichever of the newest JAX's archives has it.
func exported(t testing.TB, name string) []byte {
	for _, archive := range append([]string{"special"}, modules...) {
		if file, err := fs.ReadFile(openArchive(archive), name+".jax"); err == nil {
			return file
		}
	}
	t.Fatalf("there is no export %s", name)
	return nil
}

func imported(t testing.TB, name string) func(x ...aot.Array) arrays {
	file := exported(t, name)
	return func(x ...aot.Array) arrays { return jax.Call(x[0].Graph(), file, x...) }
}

func applied(t testing.TB, name string) func(g *aot.Graph, x arrays) arrays {
	file := exported(t, name)
	return func(g *aot.Graph, x arrays) arrays { return jax.Call(g, file, x...) }
}

// pythonLine returns the place of the line that holds some text.
func pythonLine(file, text string) string {
	before, _, _ := bytes.Cut(must(os.ReadFile(folder+file)), []byte(text))
	return fmt.Sprintf("%s:%d", file, 1+bytes.Count(before, []byte("\n")))
}

func expectError(t *testing.T, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Errorf("got the error %v, want one with %q", err, part)
		}
	}
}

func TestBuildErrorsNameTheCauseAndThePlace(t *testing.T) {
	for _, c := range []struct {
		name, signature string
		want            []string
	}{
		{"eig", "x[0]:f64[3,3]", []string{pythonLine("special.py", "# has no kernel"), `the custom call "lapack_dgeev_ffi"`, "aotc.NAME"}},
		{"half", "x[0]:f64[n]", []string{pythonLine("special.py", "# has no type"), "the element type bfloat16"}},
		{"bytes", "x[0]:u32[3]", []string{"jax_test.go", "u8[3]", "lacks the element type u8"}},
		{"cuda", "x[0]:f64[n]", []string{"jax_test.go", `exported for "cuda"`, `platforms=["cpu"]`}},
		{"solve", "x[0]:f64[n,n]", []string{"jax_test.go", "takes the 2 arrays [f64[n,n] f64[n]], and is given 1"}},
		{"solve", "x[0]:f64[n,n] x[1]:f32[n]", []string{"argument 1", "is f64[n], and it is given f32[n]", "As"}},
		{"solve", "x[0]:f64[m,m] x[1]:f64[k]", []string{"its n is already m", "the same name"}},
		{"everywhere", "x[0]:f64[n,3]", []string{"is f64[3,3], and it is given f64[n,3]", "symbolic_shape"}},
		{"order", "x[0]:f32[4,2]", []string{"the JAX function order", "n >= 3"}},
		{"size_formulas", "x[0]:f32[7] x[1]:f32[4,1]", []string{"Division had remainder 1"}},
	} {
		t.Run(c.name, func(t *testing.T) { expectError(t, testkit.BuildError(c.signature, applied(t, c.name)), c.want...) })
	}
}

func TestEachCallChecksWhatJAXAssumedOfTheSizes(t *testing.T) {
	p := testkit.Trace(t, "x[0]:f32[m] x[1]:f32[k,d]", applied(t, "size_formulas"))
	for want, shapes := range map[string][2][]int{
		"Division had remainder": {{7}, {4, 2}},
		"Found inconsistency":    {{6}, {5, 2}},
		"Expected value >= 1":    {{6}, {4, 0}},
	} {
		_, err := p.Interpret(passes.Expanded, testkit.Random(1, shapes[0]...), testkit.Random(2, shapes[1]...))
		expectError(t, err, "the JAX function size_formulas", want)
	}
}

func TestSignaturesThatAreNotJustTheModules(t *testing.T) {
	a := [][]float64{{4, 2, 0}, {2, 2, 0}, {0, 0, 9}}
	run := func(name, signature string, args ...any) []testkit.Value {
		return must(testkit.Trace(t, signature, applied(t, name)).Interpret(passes.Expanded, args...))
	}
	testkit.Expect(t, run("everywhere", "x[0]:f64[3,3]", a), [][]float64{{2, 0, 0}, {1, 1, 0}, {0, 0, 3}})
	testkit.Expect(t, run("unused", "x[0]:f64[3,3] x[1]:f64[3,3] x[2]:f64", a, a, 0.5), [][]float64{{2, 1, 0}, {1, 1, 0}, {0, 0, 4.5}})
	testkit.Expect(t, run("keyed", "x[0]:u32[2]", []int{0, 0}), []uint32{928981903, 3453687069})
}

func TestANaNIsBlamedOnItsPythonLine(t *testing.T) {
	p := testkit.Trace(t, "x[0]:f64[n]", applied(t, "logarithm"))
	m := interp.Machine{TraceNaNs: true}
	y := must(runner.Interpret(t.Context(), &m, p.Export, p.At(passes.Expanded), testkit.Arrays(p.Export, []any{[]float64{-1}})))
	_, err := m.FirstNaN(y)
	expectError(t, err, pythonLine("special.py", "# makes a NaN"), "log")
}

func TestCallbacks(t *testing.T) {
	var calls []string
	serve := func(p *testkit.Program) {
		calls = nil
		p.Host = func(callback int, in, out []interp.Array) error {
			name, x := p.Callbacks[callback].Name, testkit.Floats(in[0])
			switch calls = append(calls, name); name {
			case "Factorize":
				out[0].Data[0] = ir.F64.FromFloat(x[0] + 1)
			case "Both":
				slices.Reverse(x)
				copy(out[0].Data, ir.Map(x, ir.F64.FromFloat))
				out[1].Data[0] = ir.I32.FromFloat(testkit.Floats(in[1])[0])
			case "Value":
				out[0].Data[0] = ir.F64.FromFloat(math.Sin(x[0]))
			case "Slope":
				out[0].Data[0] = ir.F64.FromFloat(math.Cos(x[0]))
			}
			return nil
		}
	}
	file := exported(t, "refactor")
	loop := testkit.Trace(t, "", func(g *aot.Graph) arrays { return jax.Call(g, file) })
	serve(loop)
	testkit.Expect(t, loop.Run(), 255)
	if c := loop.Callbacks[0]; c.In.Form != export.Leaf || c.Out.Form != export.Leaf {
		t.Errorf("a callback of one array takes %v and gives %v", c.In, c.Out)
	}

	several := testkit.Trace(t, "x[0]:f64[n] x[1]:f64", applied(t, "callbacks"))
	serve(several)
	testkit.Expect(t, must(several.Interpret(passes.Scheduled, []float64{1, 2, 3}, 7)), []float64{3, 2, 1}, 7)
	if !slices.Equal(calls, []string{"Note", "Both"}) || several.Callbacks[1].In.Children[1].Name != "Item1" {
		t.Errorf("got the calls %v of %v", calls, several.Callbacks)
	}

	hosted := imported(t, "hosted")
	slopes := testkit.Trace(t, "x:f64", func(x aot.Array) (y, reverse, forward aot.Array) {
		f := func(x aot.Array) aot.Array { return hosted(x)[0] }
		y, reverse = aot.ValueAndGrad(x, f)
		_, forward = aot.JVP(x, x.OnesLike(), f)
		return y, reverse, forward
	})
	serve(slopes)
	testkit.Expect(t, slopes.Run(0.5), math.Sin(0.5), math.Cos(0.5), math.Cos(0.5))
}

func count(f *ir.Func, match func(*ir.Op) bool) (n int) {
	f.Body.Walk(func(op *ir.Op) {
		if match(op) {
			n++
		}
	})
	return n
}

func TestLoopsAndWindowsAreRaised(t *testing.T) {
	for _, version := range versions {
		traced := func(name string) *ir.Func {
			return readRecording("everyday", version, name).trace(t, modes[0]).At(passes.Simplified)
		}
		for name, absent := range map[string][]ir.Kind{
			"scan_grad":  {ir.While, ir.Gather, ir.Scatter},
			"rnn_grad":   {ir.While, ir.Gather, ir.Scatter},
			"cumulative": {ir.Window},
			"cnn":        {ir.Gather, ir.Scan},
			"sizes":      {ir.Scan, ir.Scatter},
		} {
			if n := count(traced(name), ir.Is(absent...)); n > 0 {
				t.Errorf("%s%s has %d ops of the kinds %v", name, version, n, absent)
			}
		}
		for name, routine := range map[string]ir.Routine{"gp_grad": ir.CholeskyCotangent, "solve": ir.LU, "eigh": ir.Eigh, "svd": ir.SVD, "fft": ir.Fourier, "order": ir.Sort, "qr": ir.QR} {
			if count(traced(name), func(op *ir.Op) bool { return op.Routine == routine }) == 0 {
				t.Errorf("%s%s does not use the kernel %s", name, version, routine)
			}
		}
	}
}

func TestSizesComeOutAsPlainFormulas(t *testing.T) {
	p := testkit.Trace(t, "x[0]:f64[n] x[1]:f64[m]", applied(t, "sizes"))
	if got, want := fmt.Sprint(ir.Types(p.Func.Body.Results)), "[f64[m+n-1] f64[((n+1)/2)] f64[n+3] f64[m*n] f64[n] f64]"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
