package testkit

import (
	"errors"
	"slices"
	"testing"

	"github.com/aotc/aotc/internal/build/compile"
	"github.com/aotc/aotc/internal/run/cudasim"
	"github.com/aotc/aotc/internal/run/runner"
	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/ir/interp"
	"github.com/aotc/aotc/passes"
	"github.com/aotc/aotc/ptx"
	"github.com/aotc/aotc/ptx/ptxas"
)

// GPU is a program that is loaded on the PTX executor.
type GPU struct {
	*runner.CUDA
	Code   *ptx.Module
	Driver *cudasim.Driver

	assembled map[ptxas.Arch]*ptxas.Assembly
}

// PTXAS makes a test a long one, and returns the assembler, which must be installed.
func PTXAS(t testing.TB) *ptxas.Tool {
	t.Helper()
	Long(t)
	tool, err := assembler()
	if err != nil {
		t.Fatal(err)
	}
	return tool
}

// GPU loads the program the first time that it is called. In the long tests, ptxas must accept each kernel for one
// of the Archs. That is slow, and what one accepts the others do, so the kernel's length picks which.
func (p *Program) GPU() *GPU {
	p.t.Helper()
	if p.gpu != nil {
		return p.gpu
	}
	funcs, err := p.Funcs()
	p.must(err)
	fused, err := passes.GPU.Strict().Fuse(funcs)
	p.must(err)
	code, err := compile.PrintPTX(fused)
	p.must(err)
	device, driver := cudasim.Open()
	loaded, err := runner.LoadCUDA(p.Export, code, device)
	p.must(err)
	p.t.Cleanup(func() { p.must(errors.Join(loaded.Close(), device.Close())) })
	p.gpu = &GPU{CUDA: loaded, Code: code, Driver: driver, assembled: map[ptxas.Arch]*ptxas.Assembly{}}
	if IsLong() {
		for i, arch := range p.Archs {
			p.assemble(arch, func(k kernel) bool { return len(k.content)%len(p.Archs) == i })
		}
	}
	return p.gpu
}

// Assemblies returns one for each of the program's Archs, or none in the quick tests. They have no cubins.
func (p *Program) Assemblies() []*ptxas.Assembly {
	p.t.Helper()
	if !IsLong() {
		return nil
	}
	gpu := p.GPU()
	return ir.Map(p.Archs, func(arch ptxas.Arch) *ptxas.Assembly {
		if gpu.assembled[arch] == nil {
			gpu.assembled[arch] = p.assemble(arch, func(kernel) bool { return true })
		}
		return gpu.assembled[arch]
	})
}

// OnGPU runs the program's PTX in the executor, with all its checks on.
func (p *Program) OnGPU(args ...any) ([]interp.Array, error) {
	p.t.Helper()
	return p.GPU().Run(p.t.Context(), p.Host, Arrays(p.Export, args))
}

// BesideGPU returns the results of OnGPU, and then the interpreter's at a stage. Neither may fail in t, which may be a subtest.
func (p *Program) BesideGPU(t T, stage passes.Stage, args ...any) (got, want []interp.Array) {
	t.Helper()
	want, err := p.Interpret(stage, args...)
	if err == nil {
		got, err = p.OnGPU(args...)
	}
	if err != nil {
		t.Fatalf("%s at %v: %v", p.Name, ir.Map(Arrays(p.Export, args), func(a interp.Array) []int { return a.Shape }), err)
	}
	return got, want
}

// DropChecks removes the program's Asserts, other than those of callees. It must come before the program is compiled.
func (p *Program) DropChecks() {
	drop := func(r *ir.Region) { r.Ops = slices.DeleteFunc(r.Ops, ir.Is(ir.Assert)) }
	drop(p.Func.Body)
	p.Func.Body.Walk(func(op *ir.Op) {
		for _, r := range op.Regions {
			drop(r)
		}
	})
}
