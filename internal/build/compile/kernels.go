package compile

import (
	"bytes"
	"cmp"
	"context"
	"encoding/gob"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/aotc/aotc/cache"
	"github.com/aotc/aotc/codegen"
	"github.com/aotc/aotc/ir"
)

// A kernel is one function of machine code. Its key is the hash of its LLVM IR, so
// every export that has an equal function shares it, and an edit compiles only the functions that it changed.
type kernel struct {
	key  cache.Key
	arch string
	unit *codegen.Unit

	object *codegen.Object
	err    error
}

// kernels holds those that one build needs.
type kernels struct {
	*Compiler
	mu      sync.Mutex
	byKey   map[cache.Key]*kernel
	missing []*kernel // from the cache
}

// need returns the kernel for a function. Its object is there at once if the cache has it, and otherwise after compile.
func (ks *kernels) need(arch string, u *codegen.Unit) *kernel {
	compiler, unknown := buildID()
	key := cache.NewKey(u.Text(), compiler, arch, ks.LLVM.Version)
	ks.mu.Lock()
	defer ks.mu.Unlock()
	if k := ks.byKey[key]; k != nil {
		return k
	}
	if ks.byKey == nil {
		ks.byKey = map[cache.Key]*kernel{}
	}
	k := &kernel{key: key, arch: arch, unit: u}
	ks.byKey[key] = k
	if entry, miss := ks.Cache.Kernel(key); cmp.Or(unknown, miss) != nil || gob.NewDecoder(bytes.NewReader(entry)).Decode(&k.object) != nil {
		ks.missing = append(ks.missing, k)
	}
	return k
}

// Bounds on one run of LLVM, in instructions. Starting opt and llc takes about 60 ms, and an instruction about
// 50 µs, so the shortest run is three quarters work. The longest takes about two seconds, which is all that an interruption loses.
const (
	shortestRun = 4_000
	longestRun  = 40_000
)

// compile runs LLVM on every processor, until the missing kernels are done.
func (ks *kernels) compile(ctx context.Context, progress func(done, all int)) {
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	var done atomic.Int64
	for _, run := range runsOf(ks.missing, runtime.GOMAXPROCS(0)) {
		group.Go(func() error {
			progress(int(done.Load()), len(ks.missing))
			ks.run(ctx, run)
			done.Add(int64(len(run)))
			return nil
		})
	}
	_ = group.Wait() // each kernel holds its own error
	ks.missing = nil
}

// runsOf deals kernels into runs of about equal length, each for one architecture.
func runsOf(all []*kernel, processors int) (runs [][]*kernel) {
	all = slices.SortedStableFunc(slices.Values(all), func(a, b *kernel) int { return b.unit.Length - a.unit.Length })
	for _, arch := range []string{codegen.ARM64, codegen.AMD64} { // the slower first
		own, length := slices.DeleteFunc(slices.Clone(all), func(k *kernel) bool { return k.arch != arch }), 0
		for _, k := range own {
			length += k.unit.Length
		}
		enough := (length/longestRun/processors + 1) * processors
		dealt := make([][]*kernel, min(len(own), enough, length/shortestRun+1))
		lengths := make([]int, len(dealt))
		for _, k := range own {
			shortest := slices.Index(lengths, slices.Min(lengths))
			dealt[shortest], lengths[shortest] = append(dealt[shortest], k), lengths[shortest]+k.unit.Length
		}
		runs = append(runs, dealt...)
	}
	return runs
}

// run compiles some kernels and stores them.
func (ks *kernels) run(ctx context.Context, run []*kernel) {
	objects, err := ks.LLVM.Compile(ctx, run[0].arch, ir.Map(run, func(k *kernel) *codegen.Unit { return k.unit }))
	entries := make([][]byte, len(run))
	for i, k := range run {
		if k.err = err; err == nil {
			var entry bytes.Buffer
			k.object, k.err = objects[i], gob.NewEncoder(&entry).Encode(objects[i])
			entries[i] = entry.Bytes()
		}
	}
	if _, unknown := buildID(); cmp.Or(err, unknown) != nil {
		return
	}
	if fault := ks.Cache.PutKernels(ir.Map(run, func(k *kernel) cache.Key { return k.key }), entries); fault != nil {
		ks.Warn(fault)
	}
}
