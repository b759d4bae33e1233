package gpucheck

import (
	"compress/gzip"
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/aotc/aotc/codegen"
	"github.com/aotc/aotc/internal/build/compile"
	"github.com/aotc/aotc/internal/test/gpuwork"
	"github.com/aotc/aotc/ir/export"
)

// PackFile is the name of a Pack's file.
const PackFile = "programs.gob.gz"

// A Pack holds what takes Go or LLVM to make.
type Pack struct {
	// Revision names the sources that it was made from.
	Revision string
	// Workloads are the traced exports of bench/workloads. There may be none.
	Workloads []*export.Export
	// Native has the code of each program of package gpuwork, for the oldest processors of the machine's architecture.
	Native map[string]codegen.Artifact
}

// A stored Pack has its exports in the tracer's format.
type storedPack struct {
	Revision string
	Exports  []byte
	Native   map[string]codegen.Artifact
}

// Compile fills in the native code of some programs.
func (p *Pack) Compile(ctx context.Context, compiler *compile.Compiler, works []gpuwork.Work) error {
	var mu sync.Mutex
	var group errgroup.Group
	var faults error
	group.SetLimit(runtime.GOMAXPROCS(0))
	batch := compiler.Batch()
	p.Native = map[string]codegen.Artifact{}
	for _, w := range works {
		group.Go(func() error {
			e, err := w.Trace()
			if err != nil {
				return fmt.Errorf("%s: %w", w.Name, err)
			}
			batch.Add(compile.Prepare(e), runtime.GOARCH, func(r compile.Result[codegen.Artifact], err error) {
				mu.Lock()
				defer mu.Unlock()
				if err != nil {
					faults = errors.Join(faults, fmt.Errorf("%s: %w", w.Name, err))
				} else {
					p.Native[w.Name] = r.Artifact[:1]
				}
			})
			return nil
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}
	batch.Flush(ctx, func(int, int) {})
	return faults
}

// Write stores it in a file.
func (p *Pack) Write(path string) (err error) {
	exports, err := export.Response{Version: export.Version, Exports: p.Workloads}.Encode()
	if err != nil {
		return err
	}
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	defer closing(file, &err)
	zipped := gzip.NewWriter(file)
	defer closing(zipped, &err)
	return gob.NewEncoder(zipped).Encode(storedPack{p.Revision, exports, p.Native})
}

// ReadPack reads what Write wrote.
func ReadPack(path string) (_ *Pack, err error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, fmt.Errorf("%w\n\tcopy the whole of the folder that make gpu-check builds", err)
	}
	defer closing(file, &err)
	p, err := decodePack(file)
	if err != nil {
		return nil, fmt.Errorf("%s is damaged: %w", path, err)
	}
	return p, nil
}

func decodePack(r io.Reader) (*Pack, error) {
	zipped, err := gzip.NewReader(r)
	if err != nil {
		return nil, err
	}
	var stored storedPack
	if err := gob.NewDecoder(zipped).Decode(&stored); err != nil {
		return nil, err
	}
	workloads, err := export.Decode(stored.Exports)
	return &Pack{stored.Revision, workloads, stored.Native}, err
}
