package command

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"time"

	"github.com/aotc/aotc/codegen"
	"github.com/aotc/aotc/internal/build/config"
	"github.com/aotc/aotc/internal/build/source"
	"github.com/aotc/aotc/internal/run/profile"
	"github.com/aotc/aotc/internal/run/runner"
	"github.com/aotc/aotc/ir/export"
	"github.com/aotc/aotc/ir/interp"
)

// Profiling asks aotc run for the time of each source line.
type Profiling struct {
	Output string        // a file for go tool pprof, if one is wanted
	Time   time.Duration // for which the call is repeated
}

// DefaultProfileTime gives 750 samples of a thread where the system's clock ticks 250 times a second. A share is then good to about two points.
const DefaultProfileTime = 3 * time.Second

// checkProfiling finds the faults in the flags before any time is spent.
func (r Run) checkProfiling() error {
	switch p := r.Profiling; {
	case p == nil:
		return nil
	case r.DebugNaNs:
		return UsageError("--profile measures native code, and --debug-nans interprets; use one at a time")
	case r.Target != "native":
		return UsageError("--profile measures only native code; leave out --target " + r.Target)
	case len(runner.Variants()) == 0:
		return UsageError("--profile measures only native code, which needs Linux or macOS, on arm64 or on amd64 with AVX2")
	case p.Time < 0:
		return UsageError(fmt.Sprintf("--profile-time cannot be %v; give one such as 10s", p.Time))
	case p.Output == "":
		return nil
	case filepath.Clean(p.Output) == filepath.Clean(r.Output):
		return UsageError("--profile-out and -o name the same file")
	}
	if info, err := os.Stat(r.Profiling.Output); err == nil && info.IsDir() {
		return UsageError(fmt.Sprintf("--profile-out cannot be %q, which is a folder", r.Profiling.Output))
	}
	if _, err := os.Stat(filepath.Dir(r.Profiling.Output)); err != nil {
		return fmt.Errorf("cannot write the profile: %w", err)
	}
	return nil
}

// profile is [Run.cpu] that also says where the time went.
func (r Run) profile(ctx context.Context, p *source.Package, e *export.Export, args []interp.Array) (_ []interp.Array, err error) {
	c, err := config.Load(p.Dir)
	if err != nil {
		return nil, err
	}
	compiler, variants := r.compiler(c), runner.Variants()
	if compiler.LLVM, err = codegen.FindLLVM(ctx, c.LLVM); err != nil {
		return nil, err
	}
	code, err := compiler.CompileForProfile(ctx, e, variants[len(variants)-1])
	if err != nil {
		return nil, err
	}
	process, err := runner.BuildSampled(ctx, p, e, code.Code, int64(c.Limits.Memory))
	if err != nil {
		return nil, err
	}
	results, samples, err := process.Sample(ctx, args, r.Profiling.Time)
	if err = errors.Join(err, process.Close()); err != nil {
		return nil, err
	}
	found, err := profile.New(e, code, samples)
	if err != nil {
		return nil, err
	}
	return results, r.report(found)
}

func (r Run) report(found *profile.Profile) error {
	dir, _ := os.Getwd() // without it, paths stay whole
	if _, err := io.WriteString(r.Err, found.Table(dir)); err != nil || r.Profiling.Output == "" {
		return err
	}
	var file bytes.Buffer
	if err := found.Write(&file); err != nil {
		return err
	}
	if err := os.WriteFile(r.Profiling.Output, file.Bytes(), 0o666); err != nil {
		return fmt.Errorf("cannot write the profile: %w", err)
	}
	return nil
}
