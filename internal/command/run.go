package command

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"runtime"

	"github.com/aotc/aotc/codegen"
	"github.com/aotc/aotc/codegen/gopkg"
	"github.com/aotc/aotc/internal/build/compile"
	"github.com/aotc/aotc/internal/build/config"
	"github.com/aotc/aotc/internal/build/source"
	"github.com/aotc/aotc/internal/run/cudasim"
	"github.com/aotc/aotc/internal/run/runner"
	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/ir/export"
	"github.com/aotc/aotc/ir/interp"
	"github.com/aotc/aotc/passes"
	"github.com/aotc/aotc/passes/nans"
	"github.com/aotc/aotc/runtime/cuda"
)

// Run is the command aotc run.
type Run struct {
	Streams
	Package, Func string
	Values        []string // name=VALUE, name=@FILE or @FILE
	Output        string   // a file for the results, in place of Out
	Target        string
	DebugNaNs     bool
	Profiling     *Profiling // nil for none
}

// RunTargets returns the values of Run.Target.
func RunTargets() []string { return []string{"native", "go", "interp", "cuda", "cuda-sim"} }

// Run calls one export and prints its results.
func (r Run) Run(ctx context.Context) error {
	if err := oneOf("target", r.Target, RunTargets()...); err != nil {
		return err
	}
	if err := r.checkProfiling(); err != nil {
		return err
	}
	if r.DebugNaNs && r.Target != "interp" {
		return UsageError("--debug-nans needs --target interp, which it implies; leave out --target " + r.Target)
	}
	values, err := r.givenValues()
	if err != nil {
		return err
	}
	if err := r.joinTeam(ctx, false); err != nil {
		return err
	}
	defer r.leaveTeam()
	p, exports, err := r.traceOne(ctx, r.Package, r.Func)
	if err != nil {
		return err
	}
	e := exports[0]
	if len(e.Callbacks) > 0 {
		c := e.Callbacks[0]
		return fmt.Errorf("%s: %s has the callback %s, and aotc run has no host to serve it\n\tbuild the package and call it from Go", c.Pos, e.Name, c.Name)
	}
	args, err := r.arguments(e, values)
	if err != nil {
		return err
	}
	call := r.gpu
	switch r.Target {
	case "native", "go":
		if call = r.cpu; r.Profiling != nil {
			call = r.profile
		}
	case "interp":
		call = r.interpret
	}
	results, err := call(ctx, p, e, args)
	if err != nil {
		return err
	}
	return r.writeResults(e, results)
}

func (r Run) interpret(ctx context.Context, _ *source.Package, e *export.Export, args []interp.Array) ([]interp.Array, error) {
	run := func(ctx context.Context, m *interp.Machine, f *ir.Func) ([]interp.Array, error) {
		return runner.Interpret(ctx, m, e, f, args)
	}
	if r.DebugNaNs {
		found, err := nans.Run(ctx, e, run)
		if err = cmp.Or(err, found.Reached); err == nil && found.Discarded != nil {
			_, err = fmt.Fprintln(r.Err, "note:", Relative(found.Discarded.Error()))
		}
		return found.Results, compile.Blame(e, err)
	}
	f, err := passes.CPU.Run(e.Func, passes.Simplified)
	if err != nil {
		return nil, compile.Blame(e, err)
	}
	return run(ctx, new(interp.Machine), f)
}

// cpu runs what a generated package would: native code if this machine can, and otherwise Go.
func (r Run) cpu(ctx context.Context, p *source.Package, e *export.Export, args []interp.Array) ([]interp.Array, error) {
	c, err := config.Load(p.Dir)
	if err != nil {
		return nil, err
	}
	compiler := r.compiler(c)
	if r.Target == "go" || len(runner.Variants()) == 0 {
		compiled, err := compiler.CompileGo(compile.Prepare(e))
		if err != nil {
			return nil, err
		}
		generated := gopkg.Package{Exports: []*export.Export{e}, Portable: []*codegen.Portable{compiled.Artifact}, MemoryLimit: int64(c.Limits.Memory)}
		process, err := runner.BuildPlain(ctx, generated, filepath.Join(p.Dir, "aotc_run"))
		if err != nil {
			return nil, err
		}
		results, err := process.Run(ctx, nil, args)
		return results, errors.Join(err, process.Close())
	}
	if compiler.LLVM, err = codegen.FindLLVM(ctx, c.LLVM); err != nil {
		return nil, err
	}
	compiled, err := compiler.Compile(ctx, compile.Prepare(e), runtime.GOARCH)
	if err != nil {
		return nil, err
	}
	loaded, err := runner.Load(e, compiled.Artifact)
	if err != nil {
		return nil, err
	}
	loaded.Program.MemoryLimit = int64(c.Limits.Memory)
	results, err := loaded.Run(ctx, nil, args)
	return results, errors.Join(err, loaded.Close())
}

func (r Run) gpu(ctx context.Context, p *source.Package, e *export.Export, args []interp.Array) (_ []interp.Array, err error) {
	c, err := config.Load(p.Dir)
	if err != nil {
		return nil, err
	}
	compiler := r.compiler(c)
	var device *cuda.Device
	if r.Target == "cuda-sim" {
		device, _ = cudasim.Open()
	} else if compiler.PTXAS, err = compile.FindAssembler(ctx); err != nil {
		return nil, err
	} else if device, err = cuda.Open(cuda.Options{}); err != nil {
		return nil, fmt.Errorf("%w\n\twith no GPU, --target cuda-sim runs the same code slowly", err)
	}
	// Closing the device frees everything on it. After a fault, it would only repeat that.
	defer func() { err = cmp.Or(err, device.Close()) }()
	compiled, err := compiler.CompileCUDA(ctx, compile.Prepare(e))
	if err != nil {
		return nil, err
	}
	loaded, err := runner.LoadCUDA(e, compiled.Artifact.Module, device, compiled.Artifact.Cubins...)
	if err != nil {
		return nil, err
	}
	loaded.Program.MemoryLimit = int64(c.Limits.Memory)
	return loaded.Run(ctx, nil, args)
}
