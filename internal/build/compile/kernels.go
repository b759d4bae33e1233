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
	"github.com/aotc/aotc/ir/loop"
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

	units      map[cache.Key]*codegen.Unit // of callees
	newCallees []cache.Key                 // those of them that the cache lacks
}

func newKernels(c *Compiler) *kernels {
	return &kernels{Compiler: c, byKey: map[cache.Key]*kernel{}, units: map[cache.Key]*codegen.Unit{}}
}

func (ks *kernels) keyOf(what string, digest loop.Digest) cache.Key {
	compiler, _ := buildID() // if it is unknown, nothing is loaded or stored
	return cache.NewKey(what, string(digest[:]), compiler, ks.LLVM.Version)
}

// load decodes what the cache holds under a key, and reports whether it could.
func load[T any](c cache.Cache, key cache.Key, into *T) bool {
	_, unknown := buildID()
	entry, miss := c.Kernel(key)
	return cmp.Or(unknown, miss) == nil && gob.NewDecoder(bytes.NewReader(entry)).Decode(into) == nil
}

// store puts values[i] in the cache under keys[i].
func store[T any](c *Compiler, keys []cache.Key, values []T) {
	if _, unknown := buildID(); unknown != nil || len(keys) == 0 {
		return
	}
	var fault error
	entries := ir.Map(values, func(value T) []byte {
		var entry bytes.Buffer
		fault = cmp.Or(fault, gob.NewEncoder(&entry).Encode(value))
		return entry.Bytes()
	})
	if fault == nil {
		fault = c.Cache.PutKernels(keys, entries)
	}
	if fault != nil {
		c.Warn(fault)
	}
}

// known returns the kernel for a function, if this build has one already or the cache does. The caller holds the lock.
func (ks *kernels) known(arch string, function loop.Digest) *kernel {
	key := ks.keyOf(arch, function)
	if k := (kernel{key: key}); ks.byKey[key] == nil && load(ks.Cache, key, &k.object) {
		ks.byKey[key] = &k
	}
	return ks.byKey[key]
}

// need returns the kernel for a function. Its object is there at once if the cache has it, and otherwise after compile.
func (ks *kernels) need(arch string, u *codegen.Unit) *kernel {
	ks.mu.Lock()
	defer ks.mu.Unlock()
	k := ks.known(arch, u.Digest)
	if k == nil {
		k = &kernel{key: ks.keyOf(arch, u.Digest), arch: arch, unit: u}
		ks.byKey[k.key], ks.missing = k, append(ks.missing, k)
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
	store(ks.Compiler, ks.newCallees, ir.Map(ks.newCallees, func(key cache.Key) []listedUnit { return listOf(ks.units[key]) }))
	ks.missing, ks.newCallees = nil, nil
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
	for i, k := range run {
		if k.err = err; err == nil {
			k.object = objects[i]
		}
	}
	if err == nil {
		store(ks.Compiler, ir.Map(run, func(k *kernel) cache.Key { return k.key }), objects)
	}
}
