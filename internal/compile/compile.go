// Package compile takes a traced function to machine code, through the cache.
package compile

import (
	"bytes"
	"context"
	"encoding/gob"
	"strconv"

	"golang.org/x/sync/errgroup"

	"github.com/aotc/aotc/cache"
	"github.com/aotc/aotc/codegen"
	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/passes"
)

// Target is the one target that is compiled.
const Target = "amd64"

// Compiler compiles with one LLVM and one cache.
type Compiler struct {
	LLVM  *codegen.LLVM
	Cache cache.Cache
	// Warn is told when the cache cannot be written. That costs time and nothing else.
	Warn func(error)
}

// Result is compiled code and where it came from.
type Result struct {
	Artifact codegen.Artifact
	Key      cache.Key
	Cached   bool
}

// nameless numbers f's sizes. Its values, callbacks and failures are numbered already.
func nameless(f *ir.Func) *ir.Func {
	return f.Rename(ir.Map(ir.Range(0, len(f.Sizes)), func(i int) string { return "s" + strconv.Itoa(i) }))
}

// Compile returns the code of a traced function. Its key covers the program's
// structure and the tools, and neither names nor positions, so a hit skips every pass.
func (c *Compiler) Compile(ctx context.Context, f *ir.Func) (Result, error) {
	compiler, err := buildID()
	if err != nil {
		return Result{}, err
	}
	r := Result{Key: cache.NewKey(nameless(f).String(), compiler, Target, c.LLVM.Version)}
	if entry, ok := c.Cache.Get(r.Key); ok && gob.NewDecoder(bytes.NewReader(entry)).Decode(&r.Artifact) == nil {
		r.Cached = true
		return r, nil
	}
	if r.Artifact, err = uncached(ctx, c.LLVM, f); err != nil {
		return Result{}, err
	}
	var entry bytes.Buffer
	if err := gob.NewEncoder(&entry).Encode(r.Artifact); err != nil {
		return Result{}, err
	}
	if err := c.Cache.Put(r.Key, entry.Bytes()); err != nil {
		c.Warn(err)
	}
	return r, nil
}

// uncached compiles a traced function for every variant.
func uncached(ctx context.Context, llvm *codegen.LLVM, f *ir.Func) (codegen.Artifact, error) {
	modules, err := Modules(f)
	if err != nil {
		return nil, err
	}
	artifact := make(codegen.Artifact, len(modules))
	group, ctx := errgroup.WithContext(ctx)
	for i, module := range modules {
		group.Go(func() (err error) {
			artifact[i], err = llvm.Compile(ctx, module)
			return err
		})
	}
	return artifact, group.Wait()
}

// Modules returns the LLVM IR of a traced function for each of codegen.Variants.
func Modules(f *ir.Func) (modules []string, err error) {
	if f, err = passes.Run(nameless(f), passes.Scheduled); err != nil {
		return nil, err
	}
	for _, variant := range codegen.Variants() {
		module, err := Module(f, variant)
		if err != nil {
			return nil, err
		}
		modules = append(modules, module)
	}
	return modules, nil
}

// Module returns the LLVM IR of a scheduled function.
func Module(f *ir.Func, variant codegen.Variant) (string, error) {
	program, err := passes.Lower(f, variant.Registers)
	if err != nil {
		return "", err
	}
	return variant.IR(program), nil
}
