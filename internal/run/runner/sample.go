package runner

import (
	"context"
	_ "embed"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/aotc/aotc/codegen"
	"github.com/aotc/aotc/codegen/gopkg"
	"github.com/aotc/aotc/internal/build/source"
	"github.com/aotc/aotc/internal/run/runner/wire"
	"github.com/aotc/aotc/ir/export"
	"github.com/aotc/aotc/ir/interp"
)

// Go's profiler records where a thread is only in code that is part of its binary. So code that is
// to be sampled is not mapped into this process, but built into another, as a generated package is.

//go:embed wire/sample.go
var sampleText []byte

// Samples are what Go's profiler saw of some calls.
type Samples = wire.Samples

// sourceExtensions are those of the files that the go command takes as part of a package.
var sourceExtensions = []string{".go", ".s", ".S", ".sx", ".c", ".cc", ".cpp", ".cxx", ".m", ".f", ".F", ".for", ".f90", ".swig", ".swigcxx", ".syso"}

// BuildSampled builds a program for [Process.Sample], from this machine's code for an export of p. It changes no file of the user's.
func BuildSampled(ctx context.Context, p *source.Package, e *export.Export, code *codegen.Code, memoryLimit int64) (*Process, error) {
	generated := gopkg.Package{
		Exports: []*export.Export{e}, Native: map[string][]codegen.Artifact{code.Arch: {{code}}},
		Portable: []*codegen.Portable{{Entry: "nil"}}, MemoryLimit: memoryLimit,
	}
	// Go's assembler needs a folder that exists, so the program takes the place of the user's package.
	entries, err := os.ReadDir(p.Dir)
	if err != nil {
		return nil, err
	}
	// It has none of the user's code, and a tag such as purego would leave out its own.
	r := recipe{flags: []string{"-tags="}, serve: "ServeSampled", files: map[string][]byte{}}
	for _, entry := range entries {
		if !entry.IsDir() && slices.Contains(sourceExtensions, filepath.Ext(entry.Name())) {
			r.files[entry.Name()] = nil
		}
	}
	r.files["sample.go"] = inMain(sampleText)
	process, err := build(ctx, generated, p.Dir, r)
	if !errors.As(err, new(*source.ModuleError)) {
		return process, err
	}
	// A module that has never imported the runtime may lack what that needs. The go command can add it to a copy of go.mod.
	if process, again := buildInCopyOfModule(ctx, generated, p, r); again == nil {
		return process, nil
	}
	return nil, err
}

func buildInCopyOfModule(ctx context.Context, generated gopkg.Package, p *source.Package, r recipe) (_ *Process, err error) {
	work, err := os.MkdirTemp("", "aotc-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(work) //nolint:errcheck // it is only a temporary folder
	for _, name := range []string{"go.mod", "go.sum"} {
		data, err := os.ReadFile(filepath.Join(p.ModuleDir, name))
		if err == nil {
			err = os.WriteFile(filepath.Join(work, name), data, 0o600)
		}
		if err != nil && !errors.Is(err, os.ErrNotExist) {
			return nil, err
		}
	}
	r.flags = append(r.flags, "-mod=mod", "-modfile="+filepath.Join(work, "go.mod"))
	return build(ctx, generated, p.Dir, r)
}

// Sample is Run for a program from [BuildSampled]. It repeats the call until so much time has passed. Only the first one prints.
func (p *Process) Sample(ctx context.Context, args []interp.Array, repeat time.Duration) ([]interp.Array, *Samples, error) {
	cmd := p.command(ctx)
	cmd.ExtraFiles = []*os.File{os.Stderr}
	last, err := p.exchange(ctx, cmd, nil, wire.Message{In: toWire(args), Repeat: repeat})
	return fromWire(last.Out, p.export.Results...), last.Samples, err
}
