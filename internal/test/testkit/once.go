package testkit

import (
	"bytes"
	"context"
	"encoding/gob"
	"os"
	"slices"
	"sync"

	"github.com/aotc/aotc/cache"
	"github.com/aotc/aotc/codegen"
	"github.com/aotc/aotc/internal/build/compile"
	"github.com/aotc/aotc/ir"
)

// kept holds what LLVM and ptxas made of each kernel, if AOTC_TEST_CACHE names a folder, as it does under make.
// Test programs have many kernels in common, and those tools compile each apart from the rest of its module.
func kept() cache.Cache { return cache.Cache{Dir: os.Getenv("AOTC_TEST_CACHE"), Size: 1 << 30} }

// once returns a result for each kernel. Those that are not kept come from one call of build.
func once[K, R any](p *Program, kernels []K, key func(K) cache.Key, build func(unseen []K) []R) []R {
	p.t.Helper()
	keys, results := ir.Map(kernels, key), make([]R, len(kernels))
	missing := slices.DeleteFunc(ir.Range(0, len(keys)), func(i int) bool {
		entry, err := kept().Kernel(keys[i])
		return err == nil && gob.NewDecoder(bytes.NewReader(entry)).Decode(&results[i]) == nil
	})
	if len(missing) == 0 {
		return results
	}
	var entries [][]byte
	for i, result := range build(pick(kernels, missing)) {
		var entry bytes.Buffer
		p.must(gob.NewEncoder(&entry).Encode(result))
		results[missing[i]], entries = result, append(entries, entry.Bytes())
	}
	_ = kept().PutKernels(pick(keys, missing), entries) // a failure costs only time
	return results
}

func pick[E any](from []E, places []int) []E { return ir.Map(places, func(i int) E { return from[i] }) }

var llvm = sync.OnceValues(func() (*codegen.LLVM, error) {
	return codegen.FindLLVM(context.Background(), os.Getenv("AOTC_LLVM"))
})

func (p *Program) compile(variant codegen.Variant) *codegen.Code {
	p.t.Helper()
	tools, err := llvm()
	p.must(err)
	module := p.Module(variant)
	functions := module.Functions()
	key := func(u *codegen.Unit) cache.Key {
		return cache.NewKey(compile.Identity(), tools.Version, module.Arch, string(u.Digest[:]))
	}
	objects := once(p, functions, key, func(unseen []*codegen.Unit) []*codegen.Object {
		objects, err := tools.Compile(p.t.Context(), module.Arch, unseen)
		p.must(err)
		return objects
	})
	return codegen.Assemble(module, func(u *codegen.Unit) *codegen.Object { return objects[slices.Index(functions, u)] })
}
