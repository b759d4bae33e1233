package compile

import (
	"context"

	"github.com/aotc/aotc/codegen"
	"github.com/aotc/aotc/ir/export"
	"github.com/aotc/aotc/passes"
)

// CompileForProfile returns the native code that Compile does for one variant, with the position of each instruction.
// The cache keeps only its kernels, which have no positions, and whose keys are not those of any other build.
func (c *Compiler) CompileForProfile(ctx context.Context, e *export.Export, variant codegen.Variant) (*codegen.Located, error) {
	module, err := ModuleForProfile(e, variant)
	if err != nil {
		return nil, Blame(e, err)
	}
	kernels, needs := newKernels(c), map[*codegen.Unit]*kernel{}
	for _, u := range module.Functions() {
		needs[u] = kernels.need(variant.Arch, u)
	}
	kernels.compile(ctx, func(int, int) {})
	for _, u := range module.Functions() {
		if err := needs[u].err; err != nil {
			return nil, err
		}
	}
	return codegen.Locate(module, func(u *codegen.Unit) *codegen.Object { return needs[u].object })
}

// ModuleForProfile returns the LLVM IR that CompileForProfile compiles.
func ModuleForProfile(e *export.Export, variant codegen.Variant) (*codegen.Module, error) {
	funcs, err := nameless(e)
	if err != nil {
		return nil, err
	}
	fused, err := passes.CPU.ForProfile().Fuse(funcs)
	if err != nil {
		return nil, err
	}
	lowered, err := fused.LowerForProfile(variant.Registers)
	if err != nil {
		return nil, err
	}
	return variant.IR(lowered, nil)
}
