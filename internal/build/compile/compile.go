// Package compile takes a traced function to machine code, through the cache.
package compile

import (
	"fmt"
	"strconv"
	"sync"

	"github.com/aotc/aotc/cache"
	"github.com/aotc/aotc/codegen"
	"github.com/aotc/aotc/internal/build/config"
	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/ir/export"
	"github.com/aotc/aotc/passes"
)

// Compiler compiles with one set of tools and one cache.
type Compiler struct {
	LLVM  *codegen.LLVM // for Compile
	PTXAS *Assembler    // for CompileCUDA; without one there are no cubins
	Cache cache.Cache
	// Warn is told when the cache cannot be written. That costs time and nothing else.
	Warn func(error)
}

// nameless returns e's functions with their sizes numbered. Values, callbacks and failures are numbered already.
func nameless(e *export.Export) ([]*ir.Func, error) {
	funcs, err := e.Funcs()
	names := ir.Map(ir.Range(0, len(e.Func.Sizes)), func(i int) string { return "s" + strconv.Itoa(i) })
	return ir.Map(funcs, func(f *ir.Func) *ir.Func { return f.Rename(names) }), err
}

// Program is an export on its way to several targets, which share the passes that they can.
type Program struct {
	*export.Export
	structure func() (string, error)
	scheduled func() ([]*ir.Func, error)
}

// Prepare does no work until some target needs it.
func Prepare(e *export.Export) *Program {
	traced := sync.OnceValues(func() ([]*ir.Func, error) { return nameless(e) })
	return &Program{
		Export: e,
		structure: sync.OnceValues(func() (string, error) {
			funcs, err := traced()
			return fmt.Sprint(funcs), err
		}),
		scheduled: sync.OnceValues(func() ([]*ir.Func, error) {
			funcs, err := traced()
			if err != nil {
				return nil, err
			}
			return passes.CPU.RunAll(funcs, passes.Scheduled)
		}),
	}
}

// Structure returns a text that is the same for programs that have the same code.
func (p *Program) Structure() (string, error) { return p.structure() }

// CompileGo returns the code as plain Go. It needs no tools.
func (c *Compiler) CompileGo(p *Program) (Result[*codegen.Portable], error) {
	return throughCache(c, p, config.Go, "", func() (*codegen.Portable, error) {
		funcs, err := p.scheduled()
		if err != nil {
			return nil, err
		}
		return Go(funcs)
	})
}

// Go returns the plain Go of an export's scheduled functions.
func Go(funcs []*ir.Func) (*codegen.Portable, error) {
	program, err := passes.LowerToScalars(funcs)
	if err != nil {
		return nil, err
	}
	return codegen.PrintGo(program)
}
