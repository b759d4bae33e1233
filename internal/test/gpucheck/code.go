package gpucheck

import (
	"bytes"
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"slices"

	"github.com/aotc/aotc/cache"
	"github.com/aotc/aotc/internal/build/compile"
	"github.com/aotc/aotc/internal/run/runner"
	"github.com/aotc/aotc/ir/export"
	"github.com/aotc/aotc/ptx"
	"github.com/aotc/aotc/ptx/ptxas"
	"github.com/aotc/aotc/runtime/cuda"
)

// A code is a compiled program. It is kept in a file, for later jobs and for the report.
type code struct {
	Module *ptx.Module
	Cubins []cuda.Cubin
	Usage  map[string]ptxas.Usage
}

func codePath(folder, name string) string { return filepath.Join(folder, url.PathEscape(name)+".gob") }

func readCode(folder, name string) (c code, err error) {
	data, err := os.ReadFile(codePath(folder, name))
	if err != nil {
		return c, err
	}
	return c, gob.NewDecoder(bytes.NewReader(data)).Decode(&c)
}

func (c code) write(folder, name string) error {
	var data bytes.Buffer
	if err := gob.NewEncoder(&data).Encode(c); err != nil {
		return err
	}
	return cache.WriteFile(codePath(folder, name), data.Bytes())
}

// A loaded program is on a device.
type loaded struct {
	program
	*runner.CUDA
	code   code
	export *export.Export
	device *cuda.Device
}

func (w *Worker) load(ctx context.Context, device *cuda.Device, p program, folder string) (_ *loaded, err error) {
	w.stage("compiling")
	l := &loaded{program: p, device: device}
	if l.export, err = p.trace(); err != nil {
		return nil, err
	}
	if l.code, err = readCode(folder, p.name); errors.Is(err, os.ErrNotExist) {
		l.code, err = w.compile(ctx, p, l.export, folder)
	}
	if err != nil {
		return nil, err
	}
	w.stage("loading")
	l.CUDA, err = runner.LoadCUDA(l.export, l.code.Module, device, l.code.Cubins...)
	return l, err
}

func (w *Worker) compile(ctx context.Context, p program, e *export.Export, folder string) (c code, err error) {
	if c.Module, err = compile.PTX(e); err != nil {
		return c, err
	}
	arch, sm := archFor(w.card.Card().SM)
	// The PTX is written first, so that the report has it if ptxas fails.
	if err := c.write(folder, p.name); err != nil || p.real == nil || w.Assembler == nil || sm == 0 {
		return c, err
	}
	w.stage("running ptxas")
	assembly, err := w.Assembler.Assemble(ctx, c.Module.Text, arch)
	if errors.Is(err, ptxas.ErrUnknownArch) {
		return c, nil
	} else if err != nil {
		return c, err
	}
	c.Cubins, c.Usage = []cuda.Cubin{{SM: sm, Image: string(assembly.Cubin)}}, assembly.Kernels
	return c, c.write(folder, p.name)
}

// archFor returns the architecture whose cubin a card would take from a generated package, or 0 if there is none.
func archFor(card int) (_ ptxas.Arch, sm int) {
	for sm := card; sm >= card/10*10; sm-- {
		if arch := ptxas.Arch(fmt.Sprint("sm_", sm)); slices.Contains(ptxas.Archs(), arch) {
			return arch, sm
		}
	}
	return "", 0
}
