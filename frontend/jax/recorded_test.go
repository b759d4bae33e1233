package jax_test

import (
	"archive/zip"
	"bytes"
	"flag"
	"fmt"
	"io"
	"io/fs"
	"math"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/aotc/aotc/frontend/aot"
	"github.com/aotc/aotc/frontend/jax"
	"github.com/aotc/aotc/internal/arrayfile"
	"github.com/aotc/aotc/internal/data/npyfile"
	"github.com/aotc/aotc/internal/test/testkit"
	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/jaxfile"
	"github.com/aotc/aotc/passes"
)

var compileAll = flag.Bool("compile", false, "compile every recorded program, for the CPU and for the GPU's executor")

// Each module of programs has an archive for each version of JAX. That of the newest has the results.
var (
	modules  = []string{"everyday", "operations", "libraries"}
	versions = []string{"", "-0.9"}
)

const folder = "../../testdata/jax/"

type arrays = []aot.Array

// A recording is a program that testdata/jax/record.py exported, with what JAX gave for it.
type recording struct {
	file  []byte
	f     *jaxfile.Function
	cases []*arrayfile.Archive
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func openArchive(name string) fs.FS {
	file := must(os.ReadFile(folder + name + ".zip"))
	return must(zip.NewReader(bytes.NewReader(file), int64(len(file))))
}

func readRecording(module, version, name string) recording {
	r, archive := recording{file: must(fs.ReadFile(openArchive(module+version), name+".jax"))}, openArchive(module)
	r.f = must(jaxfile.Read(r.file))
	for _, path := range must(fs.Glob(archive, name+".*.npz")) {
		npz := must(fs.ReadFile(archive, path))
		r.cases = append(r.cases, must(arrayfile.OpenArchive(io.NewSectionReader(bytes.NewReader(npz), 0, int64(len(npz))), path)))
	}
	return r
}

func (r recording) has(list string) bool { return slices.Contains(r.cases[0].Names(), list+"0") }

// list returns the arrays of one list of a case, in the types of some leaves.
func list(c *arrayfile.Archive, name string, leaves []jaxfile.Leaf) []testkit.Value {
	return ir.Map(ir.Range(0, len(leaves)), func(i int) testkit.Value {
		return must(npyfile.Read(must(c.Member(fmt.Sprint(name, i))), must(ir.ParseType(leaves[i].Element)).DType))
	})
}

var plainSize = regexp.MustCompile(`^\w+$`)

// signature gives types to a slice of arrays. An axis whose size is a formula, or any of a result, gets a name of its own.
func signature(param string, leaves []jaxfile.Leaf, prefix string) (text string) {
	for i, leaf := range leaves {
		leaf.Shape = slices.Clone(leaf.Shape)
		for axis, size := range leaf.Shape {
			if !plainSize.MatchString(size) {
				leaf.Shape[axis] = fmt.Sprintf("%s%d_%d", prefix, i, axis)
			}
		}
		text += fmt.Sprintf("%s[%d]:%s ", param, i, leaf)
	}
	return text
}

// like cuts each array to the shape of its match. They are the same sizes under other names.
func like(xs, matches arrays) arrays {
	return aot.MapTree(func(pair ...aot.Array) aot.Array {
		x := pair[0]
		for axis := range x.Rank() {
			x = x.Slice(axis, 0, pair[1].Dim(axis))
		}
		return x
	}, xs, matches)
}

func inner(xs, ys arrays) aot.Array {
	sum := xs[0].Graph().Zeros(aot.F64)
	for i, x := range xs {
		if x.DType() == aot.F32 || x.DType() == aot.F64 {
			sum = sum.Add(x.Mul(ys[i]).Sum().As(aot.F64))
		}
	}
	return sum
}

// A mode is one use of an imported function f. It needs a list to have been recorded, and gives that list.
type mode struct {
	name, list string
	use        func(f func(arrays) arrays, x, v, dy arrays) arrays
}

func pullback(f func(arrays) arrays, x, dy arrays) arrays {
	y, back := aot.VJP(x, f)
	return back(like(dy, y))
}

var modes = []mode{
	{"value", "y", func(f func(arrays) arrays, x, _, _ arrays) arrays { return f(x) }},
	{"reverse", "dx", func(f func(arrays) arrays, x, _, dy arrays) arrays { return pullback(f, x, dy) }},
	{"forward", "jv", func(f func(arrays) arrays, x, v, _ arrays) arrays {
		_, jv := aot.JVP(x, v, f)
		return jv
	}},
	{"reverse twice", "hv", func(f func(arrays) arrays, x, v, dy arrays) arrays {
		return pullback(func(x arrays) arrays { return pullback(f, x, dy) }, x, v)
	}},
	{"reverse of forward", "hv", func(f func(arrays) arrays, x, v, dy arrays) arrays {
		return aot.Grad(x, func(x arrays) aot.Array {
			_, jv := aot.JVP(x, v, f)
			return inner(jv, like(dy, jv))
		})
	}},
}

func (r recording) trace(t *testing.T, m mode) *testkit.Program {
	f := func(x arrays) arrays { return jax.Call(x[0].Graph(), r.file, x...) }
	if m.list == "y" {
		return testkit.Trace(t, signature("x", r.f.In, "x"), f)
	}
	return testkit.Trace(t, signature("x", r.f.In, "x")+signature("v", r.f.In, "x")+signature("dy", r.f.Out, "y"), func(x, v, dy arrays) arrays { return m.use(f, x, v, dy) })
}

func (r recording) check(t *testing.T, m mode, compile, simulate bool) {
	p := r.trace(t, m)
	if !*compileAll {
		p.Archs = nil // ptxas would take longer than all the rest
	}
	for k, c := range r.cases[:testkit.Amount(1, len(r.cases))] {
		args, leaves := list(c, "x", r.f.In), r.f.In
		if m.list != "y" {
			args = slices.Concat(args, list(c, "v", r.f.In), list(c, "dy", r.f.Out))
		}
		if m.list == "y" || m.list == "jv" {
			leaves = r.f.Out
		}
		operands := testkit.Args(args)
		expect := func(how string, got []testkit.Value, err error) {
			if err != nil {
				t.Fatalf("case %d, %s: %v", k, how, err)
			}
			if m.list == "jv" && slices.Contains(notTransposes, r.f.Name) {
				forward, reverse := dot(got, list(c, "dy", r.f.Out)), dot(list(c, "dx", r.f.In), list(c, "v", r.f.In))
				if !(math.Abs(forward-reverse) <= 1e-5*math.Abs(reverse)) {
					t.Errorf("case %d, %s: <dy, Jv> is %v, but <dx, v> is %v", k, how, forward, reverse)
				}
				return
			}
			compareAll(t, fmt.Sprintf("case %d, %s", k, how), got, list(c, m.list, leaves))
		}
		got, err := p.Interpret(passes.Expanded, operands...)
		expect("interpreted", got, err)
		if compile {
			got, err = p.Native(testkit.Variants()-1, operands...)
			expect("compiled", got, err)
		}
		if simulate {
			got, err = p.OnGPU(operands...)
			expect("as PTX", got, err)
		}
	}
}

// notTransposes has the programs for which JAX's two modes disagree, at an index out of range or a tie in a pool. Forward mode must agree with its VJP.
var notTransposes = []string{"indexing", "batched_indexing", "pools_with_ties"}

func dot(xs, ys []testkit.Value) (sum float64) {
	for i, x := range xs {
		for j, element := range testkit.Floats(x) {
			sum += element * ys[i].DType.Float(ys[i].Data[j])
		}
	}
	return sum
}

// compareAll allows for rounding, relative to the largest element of an array. One that is all rounding, such as
// the gradient of a bias before a normalisation, is judged by the numbers that it came from, which are about 1.
func compareAll(t *testing.T, how string, got, want []testkit.Value) {
	for i := range want {
		tolerance := map[ir.DType]float64{ir.F32: 1e-4, ir.F64: 1e-9}[want[i].DType]
		if strings.Contains(t.Name(), "cnn_grad/reverse") {
			tolerance *= 10 // JAX's own result is 1e-4 from what it gives in f64
		}
		if err := testkit.Compare(got[i], want[i], tolerance); err != nil && testkit.CompareWithin(got[i], want[i], tolerance/10) != nil {
			t.Errorf("%s, result %d: %v", how, i, err)
		}
	}
}

// Every program is interpreted, from each version of JAX. The quick tests take one size, and of derivatives only the newest's gradients.
// Compiling takes far longer, so it is done for a few, in the long tests for the values of the everyday programs, and for all with -compile.
// Those are also run in the GPU's executor, as are the newest's values and gradients in the long tests.
func TestRecordedPrograms(t *testing.T) {
	for _, module := range modules {
		for _, version := range versions {
			for _, file := range must(fs.Glob(openArchive(module+version), "*.jax")) {
				name := strings.TrimSuffix(file, ".jax")
				r := readRecording(module, version, name)
				for _, m := range modes {
					usual := version == "" && (m.list == "y" || m.list == "dx")
					if !r.has(m.list) || !usual && m.list != "y" && !testkit.IsLong() {
						continue
					}
					compile := *compileAll || usual && (slices.Contains(alwaysCompiled, name) || module == "everyday" && m.list == "y" && testkit.IsLong())
					t.Run(fmt.Sprintf("%s%s/%s/%s", module, version, name, m.name), func(t *testing.T) {
						t.Parallel()
						r.check(t, m, compile, compile || usual && testkit.IsLong())
					})
				}
			}
		}
	}
}

var alwaysCompiled = []string{"scan_grad", "indexing", "mlp", "sizes"}
