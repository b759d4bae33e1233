package command

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"

	"github.com/aotc/aotc/cache"
	"github.com/aotc/aotc/codegen"
	"github.com/aotc/aotc/internal/build/compile"
	"github.com/aotc/aotc/internal/build/config"
	"github.com/aotc/aotc/internal/build/release"
	"github.com/aotc/aotc/internal/build/source"
	"github.com/aotc/aotc/internal/run/runner"
	"github.com/aotc/aotc/ptx/ptxas"
	"github.com/aotc/aotc/runtime/cuda"
)

// Doctor is the command aotc doctor.
type Doctor struct{ Streams }

// A finding is what was looked for. An error says how to get it.
type finding struct {
	name, use string // the use is empty if a build here needs it
	look      func(context.Context) (string, error)
}

// Run reports on the tools. It fails if a build in the current folder would lack one.
func (d Doctor) Run(ctx context.Context) error {
	dir, err := os.Getwd()
	if err != nil {
		return err
	}
	c, configErr := config.Load(dir)
	if configErr != nil {
		c = &config.Config{}
	}
	llvmUse := "native code"
	if slices.Contains(c.Targets, config.AMD64) || slices.Contains(c.Targets, config.ARM64) {
		llvmUse = ""
	}
	var report strings.Builder
	var lacking []string
	for _, f := range []finding{
		{"aotc", "", func(context.Context) (string, error) { return Version(), nil }},
		{"Go", "", findGo},
		{"settings", "", func(context.Context) (string, error) {
			return cmp.Or(c.File, "the defaults") + ", for " + strings.Join(c.Targets, " and "), configErr
		}},
		{"LLVM", llvmUse, func(ctx context.Context) (string, error) { return findLLVM(ctx, c.LLVM) }},
		{"cache", "quick builds", func(context.Context) (string, error) { return findCache(c.Cache.Dir) }},
		{"helper", "", tryHelper},
		{"processor", "native code to run here", findProcessor},
		{"make", "the Makefile of aotc init", program("make", "install make from the system's packages")},
		{"C compiler", "--emit c and --emit python", program(cmp.Or(os.Getenv("CC"), "cc"), "install gcc or clang from the system's packages, or set CC")},
		{"ptxas", "cubins under --target cuda", findPTXAS},
		{"GPU", "CUDA code to run here", findGPU},
	} {
		found, err := f.look(ctx)
		switch {
		case err != nil && f.use == "":
			found, lacking = "MISSING\n"+err.Error(), append(lacking, f.name)
		case err != nil:
			found = "missing; needed only for " + f.use + "\n" + err.Error()
		}
		fmt.Fprintf(&report, "%-12s%s\n", f.name, strings.ReplaceAll(found, "\n", "\n"+strings.Repeat(" ", 12)))
	}
	if _, err := io.WriteString(d.Out, report.String()); err != nil || len(lacking) == 0 {
		return err
	}
	return errors.New("a build here cannot work without: " + strings.Join(lacking, ", "))
}

// Version returns this command's version.
func Version() string {
	version, _ := release.Version()
	return version
}

func findGo(ctx context.Context) (string, error) {
	out, err := source.Output(source.Go(ctx, "", "env", "GOVERSION"))
	if err != nil {
		return "", fmt.Errorf("%w\ninstall Go 1.26 or later from https://go.dev/dl", err)
	}
	return strings.TrimSpace(string(out)), nil
}

func findLLVM(ctx context.Context, dir string) (string, error) {
	llvm, err := codegen.FindLLVM(ctx, dir)
	if err != nil {
		return "", err
	}
	return fmt.Sprintf("%s: %s and %s", llvm.Version, llvm.Opt, llvm.LLC), nil
}

func findCache(dir string) (string, error) {
	if dir == "" {
		return "", fmt.Errorf("%w\n%s", cache.ErrNoPlace, placeRemedy)
	}
	err := os.MkdirAll(dir, 0o777)
	if err == nil {
		var probe string
		if probe, err = os.MkdirTemp(dir, "probe"); err == nil {
			return dir, os.Remove(probe)
		}
	}
	return "", fmt.Errorf("%w\n%s", err, placeRemedy)
}

func findProcessor(context.Context) (string, error) {
	variants := runner.Variants()
	if len(variants) == 0 {
		return "", errors.New("plain Go runs in its place; it takes Linux or macOS, on arm64 or on amd64 with AVX2")
	}
	return "runs the code for " + variants[len(variants)-1].CPU, nil
}

func program(command, advice string) func(context.Context) (string, error) {
	return func(context.Context) (string, error) {
		name, _, _ := strings.Cut(command, " ")
		path, err := exec.LookPath(name)
		if err != nil {
			return "", errors.New(advice)
		}
		return path, nil
	}
}

func findPTXAS(ctx context.Context) (string, error) {
	a, err := compile.FindAssembler(ctx)
	switch {
	case err != nil:
		return "", err
	case a == nil:
		return "", &ptxas.NotFoundError{}
	}
	return a.Version() + ": " + a.Path(), nil
}

func findGPU(context.Context) (string, error) {
	device, err := cuda.Open(cuda.Options{})
	if err != nil {
		return "", err
	}
	return "the driver opens card 0", device.Close()
}
