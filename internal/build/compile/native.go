package compile

import (
	"context"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/aotc/aotc/codegen"
	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/passes"
)

// worthARun is the number of LLVM instructions that are given a run to themselves. Starting opt and
// llc takes about 60 ms, and an instruction about 50 µs, so a run of this length is three quarters work.
const worthARun = 4000

// A Batch compiles programs to native code for one architecture. Short ones wait until there
// are enough for a run of LLVM. Add may be called from several goroutines at once.
type Batch struct {
	compiler *Compiler
	arch     string

	mu      sync.Mutex
	waiting []lowered
	length  int // of all that are waiting
}

// A lowered program lacks only LLVM's work.
type lowered struct {
	modules []*codegen.Module // one for each variant
	finish  func(codegen.Artifact, error)
}

// Batch returns an empty batch for an architecture.
func (c *Compiler) Batch(arch string) *Batch { return &Batch{compiler: c, arch: arch} }

// Compile returns native code for an architecture.
func (c *Compiler) Compile(ctx context.Context, p *Program, arch string) (result Result[codegen.Artifact], err error) {
	batch := c.Batch(arch)
	batch.Add(ctx, p, func(r Result[codegen.Artifact], fault error) { result, err = r, fault })
	batch.Flush(ctx)
	return result, err
}

// Add calls done with p's code, or leaves that to a later Add or to Flush.
func (b *Batch) Add(ctx context.Context, p *Program, done func(Result[codegen.Artifact], error)) {
	slot, err := lookUp[codegen.Artifact](b.compiler, p, b.arch, b.compiler.LLVM.Version)
	if err != nil || slot.Cached {
		done(slot.Result, err)
		return
	}
	l := lowered{finish: func(artifact codegen.Artifact, err error) { done(slot.fill(artifact, err)) }}
	if l.modules, err = forEachVariant(b.arch, func(_ int, v codegen.Variant) (*codegen.Module, error) { return p.Module(v) }); err != nil {
		l.finish(nil, err)
		return
	}
	b.run(ctx, b.join(l))
}

// Flush compiles the programs that still wait. It is called after the last Add has returned.
func (b *Batch) Flush(ctx context.Context) {
	b.run(ctx, b.waiting)
	b.waiting, b.length = nil, 0
}

// join returns the programs that are to be compiled now that l has come, if any.
func (b *Batch) join(l lowered) (ready []lowered) {
	length := l.modules[0].Length()
	if length >= worthARun {
		return []lowered{l}
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.waiting, b.length = append(b.waiting, l), b.length+length; b.length >= worthARun {
		ready, b.waiting, b.length = b.waiting, nil, 0
	}
	return ready
}

// run runs LLVM once for each variant.
func (b *Batch) run(ctx context.Context, programs []lowered) {
	if len(programs) == 0 {
		return
	}
	codes, err := forEachVariant(b.arch, func(variant int, _ codegen.Variant) ([]*codegen.Code, error) {
		return b.compiler.LLVM.Compile(ctx, ir.Map(programs, func(l lowered) *codegen.Module { return l.modules[variant] })...)
	})
	for i, l := range programs {
		if err != nil {
			l.finish(nil, err)
		} else {
			l.finish(ir.Map(codes, func(ofVariant []*codegen.Code) *codegen.Code { return ofVariant[i] }), nil)
		}
	}
}

// forEachVariant calls f for an architecture's variants, side by side.
func forEachVariant[T any](arch string, f func(int, codegen.Variant) (T, error)) ([]T, error) {
	variants := codegen.Variants(arch)
	results := make([]T, len(variants))
	var group errgroup.Group
	for i, variant := range variants {
		group.Go(func() (err error) {
			results[i], err = f(i, variant)
			return err
		})
	}
	return results, group.Wait()
}

// Module returns the program's LLVM IR.
func (p *Program) Module(variant codegen.Variant) (*codegen.Module, error) {
	funcs, err := p.scheduled()
	if err != nil {
		return nil, err
	}
	return Module(funcs, variant)
}

// Module returns the LLVM IR of an export's scheduled functions.
func Module(funcs []*ir.Func, variant codegen.Variant) (*codegen.Module, error) {
	program, err := passes.Lower(funcs, variant.Registers)
	if err != nil {
		return nil, err
	}
	return variant.IR(program), nil
}
