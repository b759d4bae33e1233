// Package compile takes a traced function to machine code, through the cache.
package compile

import (
	"errors"
	"fmt"
	"strconv"
	"sync"

	"github.com/aotc/aotc/cache"
	"github.com/aotc/aotc/codegen"
	"github.com/aotc/aotc/internal/build/config"
	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/ir/export"
	"github.com/aotc/aotc/ir/loop"
	"github.com/aotc/aotc/passes"
)

// Compiler compiles with one set of tools and one cache.
type Compiler struct {
	LLVM  *codegen.LLVM // for Compile
	PTXAS *Assembler    // for CompileCUDA; without one there are no cubins
	Cache cache.Cache
	Team  *cache.Team // may be nil. It is asked for what Cache lacks, and given what is compiled
	// Warn is told when the cache cannot be written. That costs time and nothing else.
	Warn func(error)
}

// nameless returns e's functions with their sizes numbered. Values, callbacks and failures are numbered already.
func nameless(e *export.Export) ([]*ir.Func, error) {
	funcs, err := e.Funcs()
	names := ir.Map(ir.Range(0, len(e.Func.Sizes)), func(i int) string { return "s" + strconv.Itoa(i) })
	return ir.Map(funcs, func(f *ir.Func) *ir.Func { return f.Rename(names) }), err
}

// Blame names the export in an error that is a crash of the compiler.
func Blame(e *export.Export, err error) error {
	if crash, ok := errors.AsType[*ir.Crash](err); ok {
		named := *crash // the targets of an export share its errors
		named.Export = e.Package + "." + e.Name
		return &named
	}
	return err
}

// Program is an export on its way to several targets, which share the passes that they can.
type Program struct {
	*export.Export
	structure func() (string, error)
	fused     func() (passes.Fused, error)
	lowered   map[int]func() (*loop.Program, error) // by the number of registers
}

// Prepare does no work until some target needs it.
func Prepare(e *export.Export) *Program {
	traced := sync.OnceValues(func() ([]*ir.Func, error) { return nameless(e) })
	p := &Program{
		Export: e,
		structure: sync.OnceValues(func() (string, error) {
			funcs, err := traced()
			return fmt.Sprint(funcs), err
		}),
		fused: sync.OnceValues(func() (passes.Fused, error) {
			funcs, err := traced()
			if err != nil {
				return nil, err
			}
			return passes.CPU.Fuse(funcs)
		}),
	}
	p.lowered = p.lowerings()
	return p
}

// Structure returns a text that is the same for programs that have the same code.
func (p *Program) Structure() (string, error) { return p.structure() }

// CompileGo returns the code as plain Go. It needs no tools.
func (c *Compiler) CompileGo(p *Program) (Result[*codegen.Portable], error) {
	return throughCache(c, p, config.Go, func() (*codegen.Portable, error) {
		fused, err := p.fused()
		if err != nil {
			return nil, err
		}
		return Go(fused)
	})
}

// Go returns the plain Go of an export.
func Go(fused passes.Fused) (*codegen.Portable, error) {
	program, err := fused.LowerToScalars()
	if err != nil {
		return nil, err
	}
	return codegen.PrintGo(program)
}
