package compile

import (
	"context"
	"sync"

	"github.com/aotc/aotc/codegen"
	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/ir/loop"
)

// A Batch compiles programs to native code. Their kernels wait until all are known, so that
// each is compiled once, and many in one run of LLVM. Add may be called from several goroutines at once.
type Batch struct {
	compiler *Compiler
	kernels  *kernels

	mu      sync.Mutex
	waiting []func() // each finishes a program, once its kernels are done
}

// Batch returns an empty batch.
func (c *Compiler) Batch() *Batch { return &Batch{compiler: c, kernels: newKernels(c)} }

// Compile returns native code for an architecture.
func (c *Compiler) Compile(ctx context.Context, p *Program, arch string) (result Result[codegen.Artifact], err error) {
	batch := c.Batch()
	batch.Add(p, arch, func(r Result[codegen.Artifact], fault error) { result, err = r, fault })
	batch.Flush(ctx, func(int, int) {})
	return result, err
}

// Add calls done with p's code if the cache has it or p has a fault. Otherwise it leaves that to Flush.
func (b *Batch) Add(p *Program, arch string, done func(Result[codegen.Artifact], error)) {
	slot, err := lookUp[codegen.Artifact](b.compiler, p, arch)
	if err != nil || slot.Cached {
		done(slot.Result, err)
		return
	}
	var modules []*codegen.Module
	needs := map[*codegen.Unit]*kernel{}
	for _, variant := range codegen.Variants(arch) {
		module, err := p.module(variant, callees{b.kernels, arch})
		if err != nil {
			done(slot.Result, err)
			return
		}
		modules = append(modules, module)
		for _, u := range module.Functions() {
			needs[u] = b.kernels.need(arch, u)
		}
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	b.waiting = append(b.waiting, func() { done(slot.fill(assemble(modules, needs))) })
}

func assemble(modules []*codegen.Module, needs map[*codegen.Unit]*kernel) (codegen.Artifact, error) {
	for _, m := range modules {
		for _, u := range m.Functions() {
			if err := needs[u].err; err != nil {
				return nil, err
			}
		}
	}
	return ir.Map(modules, func(m *codegen.Module) *codegen.Code {
		return codegen.Assemble(m, func(u *codegen.Unit) *codegen.Object { return needs[u].object })
	}), nil
}

// Flush compiles the kernels that the cache lacks, and finishes the programs. It is called after the
// last Add has returned. Progress is told how many kernels are done, and of how many.
func (b *Batch) Flush(ctx context.Context, progress func(done, all int)) {
	b.kernels.compile(ctx, progress)
	for _, finish := range b.waiting {
		finish()
	}
	b.waiting = nil
}

// Module returns the program's LLVM IR.
func (p *Program) Module(variant codegen.Variant) (*codegen.Module, error) {
	return p.module(variant, nil)
}

func (p *Program) module(variant codegen.Variant, memory codegen.Memory) (*codegen.Module, error) {
	lowered, err := p.lowered[variant.Registers]()
	if err != nil {
		return nil, Blame(p.Export, err)
	}
	module, err := variant.IR(lowered, memory)
	return module, Blame(p.Export, err)
}

// lowerings returns what lowers p for each number of registers. Variants that have as many share the loop IR.
func (p *Program) lowerings() map[int]func() (*loop.Program, error) {
	lowered := map[int]func() (*loop.Program, error){}
	for _, v := range append(codegen.Variants(codegen.AMD64), codegen.Variants(codegen.ARM64)...) {
		lowered[v.Registers] = sync.OnceValues(func() (*loop.Program, error) {
			fused, err := p.fused()
			if err != nil {
				return nil, err
			}
			return fused.Lower(v.Registers)
		})
	}
	return lowered
}
