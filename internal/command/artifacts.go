package command

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/aotc/aotc/codegen"
	"github.com/aotc/aotc/internal/build/compile"
	"github.com/aotc/aotc/internal/build/config"
	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/ir/export"
	"github.com/aotc/aotc/ptx/ptxas"
	"github.com/aotc/aotc/runtime/cuda"
)

// An artifact is the code of one export for one target.
type artifact struct {
	export *export.Export
	target string
	compile.Origin
	// start compiles it into its place in a product, at once or when the batch is flushed.
	start func(done report)
}

// A report is told how the making of an artifact ended.
type report func(compile.Origin, error)

// compile makes a job's artifacts side by side, and reports their faults in order.
func (b Build) compile(ctx context.Context, j *job) ([]artifact, error) {
	compiler := b.compiler(j.config)
	var artifacts []artifact
	batch := compiler.Batch()
	for _, out := range j.products {
		for _, target := range out.targets {
			if err := b.findTools(ctx, compiler, j, target); err != nil {
				return nil, err
			}
			one := out.maker(ctx, compiler, batch, target)
			for i, p := range j.programs {
				compiler.Expect(p, target)
				artifacts = append(artifacts, artifact{export: p.Export, target: target, start: func(done report) { one(i, p, done) }})
			}
		}
	}
	faults := make([]error, len(artifacts))
	var finished atomic.Int64
	sideBySide(ctx, longestFirst(artifacts), func(i int) {
		a := &artifacts[i]
		b.status.Set(fmt.Sprintf("%d of %d done; compiling %s.%s for %s", finished.Load(), len(artifacts), j.source.Name, a.export.Name, a.target))
		a.start(func(origin compile.Origin, err error) {
			a.Origin, faults[i] = origin, err
			finished.Add(1)
		})
	})
	batch.Flush(ctx, func(done, all int) {
		b.status.Set(fmt.Sprintf("%d of %d kernels done; compiling %s", done, all, j.source.Name))
	})
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	return artifacts, errors.Join(distinct(faults)...)
}

// sideBySide starts f for each item in turn, on one goroutine for each processor, until ctx ends.
func sideBySide[T any](ctx context.Context, items []T, f func(T)) {
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for _, item := range items {
		group.Go(func() error {
			if ctx.Err() == nil {
				f(item)
			}
			return nil
		})
	}
	_ = group.Wait() // none fails
}

// longestFirst returns the order in which to start the artifacts, so that no long one is left
// to finish alone. Native code takes several times as long as plain Go.
func longestFirst(artifacts []artifact) []int {
	const native = 4
	lengths := ir.Map(artifacts, func(a artifact) (ops int) {
		if a.export.Func.Body.Walk(func(*ir.Op) { ops++ }); a.target != config.Go {
			ops *= native
		}
		return ops
	})
	order := ir.Range(0, len(artifacts))
	slices.SortStableFunc(order, func(i, j int) int { return lengths[j] - lengths[i] })
	return order
}

// distinct drops repeats, as a fault in a program is found by each target.
func distinct(faults []error) (list []error) {
	for _, err := range faults {
		if err != nil && !slices.ContainsFunc(list, func(old error) bool { return old.Error() == err.Error() }) {
			list = append(list, err)
		}
	}
	return list
}

// lookForLLVM starts the search, if the job will need it. LLVM is slow to say its version, and can do so while the job is traced.
func (j *job) lookForLLVM(ctx context.Context) {
	j.llvm = sync.OnceValues(func() (*codegen.LLVM, error) { return codegen.FindLLVM(ctx, j.config.LLVM) })
	native := func(target string) bool { return target != config.Go && target != config.CUDA }
	if slices.ContainsFunc(j.products, func(out *product) bool { return slices.ContainsFunc(out.targets, native) }) {
		go j.llvm() //nolint:errcheck // findTools reports it
	}
}

func (b Build) findTools(ctx context.Context, compiler *compile.Compiler, j *job, target string) (err error) {
	switch {
	case target == config.CUDA:
		if compiler.PTXAS, err = compile.FindAssembler(ctx); err == nil {
			b.noteMissingCubins(compiler.PTXAS)
		}
	case target != config.Go && compiler.LLVM == nil:
		if compiler.LLVM, err = j.llvm(); err != nil {
			err = fmt.Errorf("%w\nor use --target go, which needs no LLVM and gives slower code", err)
		}
	}
	return err
}

func (b Build) noteMissingCubins(a *compile.Assembler) {
	switch {
	case a == nil:
		_, _ = fmt.Fprintf(b.Err, "note: the package has no cubins, so the driver will compile its PTX when it is loaded\n\t%v\n", &ptxas.NotFoundError{})
	case a.Lacks() != "":
		_, _ = fmt.Fprintf(b.Err, "note: the package has no cubin for %s, so on such a card the driver will compile its PTX when it is loaded\n"+
			"\t%s is version %s; versions 11.8 to 13 make them all, and %s names another\n", a.Lacks(), a.Path(), a.Version(), ptxas.Variable)
	}
}

// maker makes room in out for a target's code, and returns the function that fills it for export i.
// For native code, that may leave some work to the batch.
func (out *product) maker(ctx context.Context, compiler *compile.Compiler, batch *compile.Batch, target string) func(i int, p *compile.Program, done report) {
	g, n := &out.generated, len(out.generated.Exports)
	switch target {
	case config.CUDA:
		g.GPU = make([]cuda.Program, n)
		return func(i int, p *compile.Program, done report) {
			r, err := compiler.CompileCUDA(ctx, p)
			if code := r.Artifact; err == nil {
				g.GPU[i] = cuda.Program{Plan: code.Module.Plan, PTX: code.Module.Text, Cubins: code.Cubins}
			}
			done(r.Origin, err)
		}
	case config.Go:
		g.Portable = make([]*codegen.Portable, n)
		return func(i int, p *compile.Program, done report) {
			r, err := compiler.CompileGo(p)
			g.Portable[i] = r.Artifact
			done(r.Origin, err)
		}
	}
	if g.Native == nil {
		g.Native = map[string][]codegen.Artifact{}
	}
	g.Native[target] = make([]codegen.Artifact, n)
	return func(i int, p *compile.Program, done report) {
		batch.Add(p, target, func(r compile.Result[codegen.Artifact], err error) {
			g.Native[target][i] = r.Artifact
			done(r.Origin, err)
		})
	}
}
