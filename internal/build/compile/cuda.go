package compile

import (
	"context"
	"errors"
	"fmt"

	"github.com/aotc/aotc/internal/build/config"
	"github.com/aotc/aotc/ir/export"
	"github.com/aotc/aotc/passes"
	"github.com/aotc/aotc/ptx"
	"github.com/aotc/aotc/ptx/ptxas"
	"github.com/aotc/aotc/runtime/cuda"
)

// Assembler is a ptxas whose version is known.
type Assembler struct {
	tool    *ptxas.Tool
	version string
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
	version, err := tool.Version(ctx)
	return &Assembler{tool, version}, err
}

// CUDA is an export's code for a GPU.
type CUDA struct {
	Module *ptx.Module
	Cubins []cuda.Cubin
}

// CompileCUDA returns the code of a traced function for a GPU.
func (c *Compiler) CompileCUDA(ctx context.Context, p *Program) (Result[CUDA], error) {
	version := ""
	if c.PTXAS != nil {
		version = c.PTXAS.version
	}
	return throughCache(c, p, config.CUDA, version, func() (code CUDA, err error) {
		if code.Module, err = PTX(p.Export); err != nil || c.PTXAS == nil {
			return code, err
		}
		if code.Cubins, err = Cubins(ctx, c.PTXAS.tool, code.Module); err != nil {
			err = fmt.Errorf("%s: %w", p.Name, err)
		}
		return code, err
	})
}

// Cubins assembles a module for each of ptxas.Archs.
func Cubins(ctx context.Context, tool *ptxas.Tool, m *ptx.Module) (cubins []cuda.Cubin, err error) {
	for _, arch := range ptxas.Archs() {
		assembly, err := tool.Assemble(ctx, m.Text, arch)
		if err != nil {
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
