package compile

import (
	"context"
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
	missing []*kernel // from the local cache

	units      map[cache.Key]*codegen.Unit // of callees
	newCallees []cache.Key                 // those of them that the cache lacks
}

func newKernels(c *Compiler) *kernels {
	return &kernels{Compiler: c, byKey: map[cache.Key]*kernel{}, units: map[cache.Key]*codegen.Unit{}}
}

func (ks *kernels) keyOf(what string, digest loop.Digest) cache.Key {
	return cache.NewKey(what, string(digest[:]), Identity(), ks.LLVM.Version)
}

// load decodes what the local cache holds under a key, and reports whether it could.
func load[T any](c cache.Cache, key cache.Key, into *T) bool {
	entry, miss := c.Kernel(key)
	return miss == nil && decodeInto(into)(entry) == nil
}

// store puts values[i] under keys[i] in the local cache, and in the team's unless that is nil.
func store[T any](c *Compiler, team *cache.Team, keys []cache.Key, values []T) {
	entries := make([][]byte, len(keys))
	for i, value := range values {
		var fault error
		if entries[i], fault = encode(value); fault != nil {
			c.Warn(fault)
			return
		}
		team.Put(cache.OfKernel, keys[i], entries[i])
	}
	c.keepKernels(keys, entries)
}

func (c *Compiler) keepKernels(keys []cache.Key, entries [][]byte) {
	if len(keys) == 0 {
		return
	}
	if fault := c.Cache.PutKernels(keys, entries); fault != nil {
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
		ks.Team.Expect(cache.OfKernel, k.key)
	}
	return k
}

// fetch takes from the team the missing kernels that it has.
func (ks *kernels) fetch() {
	var keys []cache.Key
	var entries [][]byte
	ks.missing = slices.DeleteFunc(ks.missing, func(k *kernel) bool {
		entry, miss := ks.Team.Get(cache.OfKernel, k.key, decodeInto(&k.object))
		if miss == nil {
			keys, entries = append(keys, k.key), append(entries, entry)
		}
		return miss == nil
	})
	ks.keepKernels(keys, entries)
}

// Bounds on one run of LLVM, in instructions. Starting opt and llc takes about 60 ms, and an instruction about
// 50 µs, so the shortest run is three quarters work. The longest takes about two seconds, which is all that an interruption loses.
const (
	shortestRun = 4_000
	longestRun  = 40_000
)

// compile runs LLVM on every processor, until the missing kernels are done.
func (ks *kernels) compile(ctx context.Context, progress func(done, all int)) {
	ks.fetch()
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
	// A list saves less time than it would take to fetch one, so the team gets none.
	store(ks.Compiler, nil, ks.newCallees, ir.Map(ks.newCallees, func(key cache.Key) []listedUnit { return listOf(ks.units[key]) }))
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
		store(ks.Compiler, ks.Team, ir.Map(run, func(k *kernel) cache.Key { return k.key }), objects)
	}
}
