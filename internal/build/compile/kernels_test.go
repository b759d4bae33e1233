package compile_test

import (
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/aotc/aotc/cache"
	"github.com/aotc/aotc/codegen"
	"github.com/aotc/aotc/frontend/aot"
	"github.com/aotc/aotc/internal/build/compile"
	"github.com/aotc/aotc/internal/test/testkit"
	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/ir/export"
)

func newCompiler(t *testing.T) *compile.Compiler {
	llvm, err := codegen.FindLLVM(t.Context(), os.Getenv("AOTC_LLVM"))
	if err != nil {
		t.Fatal(err)
	}
	return &compile.Compiler{LLVM: llvm, Cache: cache.Cache{Dir: t.TempDir()}, Warn: func(err error) { t.Error(err) }}
}

func build(t *testing.T, c *compile.Compiler, f func(aot.Array) aot.Array) codegen.Artifact {
	t.Helper()
	r, err := c.Compile(t.Context(), compile.Prepare(testkit.Trace(t, "x:f64[n]", f).Export), codegen.AMD64)
	if err != nil || r.Cached {
		t.Fatalf("cached %t, or failed: %v", r.Cached, err)
	}
	return r.Artifact
}

func scaled(by float64) func(aot.Array) aot.Array {
	return func(x aot.Array) aot.Array { return x.Mul(by).Softmax(0).Mul(x.Max().Add(by)) }
}

func kernelFiles(t *testing.T, c *compile.Compiler) []string {
	files, err := filepath.Glob(filepath.Join(c.Cache.Dir, "*", "*.aotc-kernel"))
	if err != nil || len(files) == 0 {
		t.Fatalf("the cache has no kernels: %v", err)
	}
	return files
}

func TestEditingAConstantNeedsNoLLVM(t *testing.T) {
	t.Parallel()
	c := newCompiler(t)
	before := build(t, c, scaled(0.3))
	c.LLVM = &codegen.LLVM{Opt: "no such program", LLC: "no such program", Version: c.LLVM.Version}
	after := build(t, c, scaled(0.7))
	if reflect.DeepEqual(before, after) || !reflect.DeepEqual(after, build(t, newCompiler(t), scaled(0.7))) {
		t.Error("the code is not what an empty cache gives")
	}
}

func TestAnEditCompilesOnlyWhatItChanged(t *testing.T) {
	t.Parallel()
	c := newCompiler(t)
	build(t, c, scaled(0.3))
	cold := len(kernelFiles(t, c))
	edited := func(x aot.Array) aot.Array { return x.Mul(0.3).Softmax(0).Sub(x.Max().Add(0.3)) }
	after := build(t, c, edited)
	if added := len(kernelFiles(t, c)) - cold; added == 0 || added > cold/2 {
		t.Errorf("a cold build stores %d kernels, and the edit %d", cold, added)
	}
	if !reflect.DeepEqual(after, build(t, newCompiler(t), edited)) {
		t.Error("the code is not what an empty cache gives")
	}
}

func TestDamagedAndMissingKernelsAreCompiledAgain(t *testing.T) {
	t.Parallel()
	c := newCompiler(t)
	build(t, c, scaled(0.3))
	for i, file := range kernelFiles(t, c) {
		var err error
		switch i % 4 {
		case 0:
			err = os.Remove(file)
		case 1:
			err = os.Truncate(file, 40)
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	if !reflect.DeepEqual(build(t, c, scaled(0.7)), build(t, newCompiler(t), scaled(0.7))) {
		t.Error("the code is not what an empty cache gives")
	}
}

func TestAFrontEndCannotAskForAnAccessOutOfBounds(t *testing.T) {
	b := ir.NewBuilder()
	x := b.Params(ir.Type{DType: ir.F64, Shape: ir.Shape{ir.Int(8)}})[0]
	e := &export.Export{Package: "example.com/model", Name: "F", Func: &ir.Func{Body: b.Return(b.Slice(x, 0, ir.Int(1000), ir.Int(2)))}}
	c := newCompiler(t)
	_, nativeErr := c.Compile(t.Context(), compile.Prepare(e), codegen.AMD64)
	_, goErr := c.CompileGo(compile.Prepare(e))
	_, ptxErr := compile.PTX(e)
	for _, err := range []error{nativeErr, goErr, ptxErr} {
		for _, want := range []string{`the pass "trace" on example.com/model.F`, "may be out of bounds", "please report it"} {
			if err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("got %v, want %q", err, want)
			}
		}
	}
}
