package compile

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/aotc/aotc/internal/build/config"
	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/ir/export"
	"github.com/aotc/aotc/passes"
	"github.com/aotc/aotc/ptx"
	"github.com/aotc/aotc/ptx/ptxas"
	"github.com/aotc/aotc/runtime/cuda"
)

// Assembler is a ptxas whose version and abilities are known.
type Assembler struct {
	tool    *ptxas.Tool
	version string
	lacks   []ptxas.Arch
}

// FindAssembler returns nil, and no error, if the machine has none.
func FindAssembler(ctx context.Context) (*Assembler, error) {
	tool, err := ptxas.Find()
	if _, absent := errors.AsType[*ptxas.NotFoundError](err); absent {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	a := &Assembler{tool: tool}
	if a.version, err = tool.Version(ctx); err != nil {
		return nil, err
	}
	a.lacks, err = tool.Lacks(ctx)
	return a, err
}

// Path returns that of the program.
func (a *Assembler) Path() string { return a.tool.Path }

// Version returns that of the program, and says what it lacks. The cubins depend on nothing else of it.
func (a *Assembler) Version() string {
	if len(a.lacks) == 0 {
		return a.version
	}
	return a.version + " without " + a.Lacks()
}

// Lacks names the architectures for which it makes no cubin. It is empty if there are none.
func (a *Assembler) Lacks() string {
	return strings.Join(ir.Map(a.lacks, func(arch ptxas.Arch) string { return string(arch) }), " or ")
}

// CUDA is an export's code for a GPU.
type CUDA struct {
	Module *ptx.Module
	Cubins []cuda.Cubin
}

// CompileCUDA returns the code of a traced function for a GPU.
func (c *Compiler) CompileCUDA(ctx context.Context, p *Program) (Result[CUDA], error) {
	return throughCache(c, p, config.CUDA, func() (code CUDA, err error) {
		if code.Module, err = PTX(p.Export); err != nil || c.PTXAS == nil {
			return code, err
		}
		if code.Cubins, err = Cubins(ctx, c.PTXAS.tool, code.Module); err != nil {
			err = fmt.Errorf("%s: %w", p.Name, err)
		}
		return code, err
	})
}

// Cubins assembles a module for each of ptxas.Archs that the tool knows.
func Cubins(ctx context.Context, tool *ptxas.Tool, m *ptx.Module) (cubins []cuda.Cubin, err error) {
	for _, arch := range ptxas.Archs() {
		assembly, err := tool.Assemble(ctx, m.Text, arch)
		if errors.Is(err, ptxas.ErrUnknownArch) {
			continue
		} else if err != nil {
			return nil, err
		}
		cubin := cuda.Cubin{Image: string(assembly.Cubin)}
		if _, err := fmt.Sscanf(string(arch), "sm_%d", &cubin.SM); err != nil {
			return nil, err
		}
		cubins = append(cubins, cubin)
	}
	return cubins, nil
}

// PTX returns an export's code for a GPU.
func PTX(e *export.Export) (*ptx.Module, error) {
	funcs, err := nameless(e)
	if err != nil {
		return nil, err
	}
	fused, err := passes.GPU.Fuse(funcs)
	if err != nil {
		return nil, Blame(e, err)
	}
	module, err := PrintPTX(fused)
	return module, Blame(e, err)
}

// PrintPTX returns the code of an export that was scheduled for a GPU.
func PrintPTX(fused passes.Fused) (*ptx.Module, error) {
	program, err := fused.LowerForGPU()
	if err != nil {
		return nil, err
	}
	return ptx.Compile(program)
}
