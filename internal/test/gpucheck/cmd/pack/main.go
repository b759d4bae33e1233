// Command pack traces the workloads and compiles gpu-check's programs for the CPU, so that gpu-check needs neither Go nor LLVM.
//
//	pack WORKLOADS FOLDER REVISION
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/aotc/aotc/cache"
	"github.com/aotc/aotc/codegen"
	"github.com/aotc/aotc/internal/build/compile"
	"github.com/aotc/aotc/internal/build/config"
	"github.com/aotc/aotc/internal/build/source"
	"github.com/aotc/aotc/internal/build/tracer"
	"github.com/aotc/aotc/internal/test/gpucheck"
	"github.com/aotc/aotc/internal/test/gpuwork"
)

func main() {
	if err := run(context.Background(), os.Args[1:]); err != nil {
		fmt.Fprintln(os.Stderr, "pack:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, args []string) error {
	if len(args) != 3 {
		return errors.New("give the folder of the workloads, the folder to write to, and the revision")
	}
	found, err := source.Load(ctx, args[:1])
	if err != nil {
		return err
	}
	workloads, pack := found.Packages[0], gpucheck.Pack{Revision: args[2]}
	if pack.Workloads, err = tracer.Trace(ctx, workloads, workloads.Declarations, os.Stderr); err != nil {
		return err
	}
	settings, err := config.Load(workloads.Dir)
	if err != nil {
		return err
	}
	compiler := compile.Compiler{Cache: cache.Cache{Dir: settings.Cache.Dir, Size: int64(settings.Cache.Size)}, Warn: func(error) {}}
	if compiler.LLVM, err = codegen.FindLLVM(ctx, settings.LLVM); err != nil {
		return err
	}
	if err := pack.Compile(ctx, &compiler, gpuwork.All(pack.Workloads)); err != nil {
		return err
	}
	return pack.Write(filepath.Join(args[1], gpucheck.PackFile))
}
