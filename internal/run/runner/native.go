package runner

import (
	"context"
	"errors"
	"runtime"
	"unsafe"

	"golang.org/x/sys/cpu"

	"github.com/aotc/aotc/codegen"
	"github.com/aotc/aotc/internal/run/runner/wire"
	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/ir/export"
	"github.com/aotc/aotc/ir/interp"
	"github.com/aotc/aotc/runtime/native"
)

// Native is an export whose code is mapped into this process.
type Native struct {
	Program *native.Program
	// Allocate, if set, provides the memory of each argument.
	Allocate func(bytes int) unsafe.Pointer

	export *export.Export
	call   native.Call
	mapped [][]byte
}

// Variants returns those that this machine can run, which may be none.
func Variants() []codegen.Variant {
	all, x := codegen.Variants(runtime.GOARCH), &cpu.X86
	switch {
	case runtime.GOOS != "linux" && runtime.GOOS != "darwin":
		return nil
	case runtime.GOARCH != codegen.AMD64:
		return all
	case !x.HasAVX2 || !x.HasFMA || !x.HasBMI1 || !x.HasBMI2:
		return nil
	case !x.HasAVX512F || !x.HasAVX512BW || !x.HasAVX512CD || !x.HasAVX512DQ || !x.HasAVX512VL:
		return all[:1]
	}
	return all
}

// Load maps an artifact. The caller must Close the result.
func Load(e *export.Export, artifact codegen.Artifact) (*Native, error) {
	n := &Native{Program: codegen.DescribeWithData(e), export: e}
	var entries []uintptr
	for _, code := range artifact {
		image, err := code.Image()
		if err != nil {
			return nil, errors.Join(err, n.Close())
		}
		memory, err := mapCode(image.Bytes)
		if err != nil {
			return nil, errors.Join(err, n.Close())
		}
		n.mapped, entries = append(n.mapped, memory), append(entries, uintptr(unsafe.Pointer(&memory[0])))
	}
	n.Program.Stack, n.Program.Code = artifact.Stack(), func() (base, wide uintptr) { return entries[0], entries[len(entries)-1] }
	return n, nil
}

// Close unmaps the code.
func (n *Native) Close() error { return errors.Join(ir.Map(n.mapped, unmapCode)...) }

// Run takes the arguments that Interpret does. The host may be nil if there are no callbacks.
func (n *Native) Run(ctx context.Context, host Host, args []interp.Array) ([]interp.Array, error) {
	s := n.call.Begin(n.Program)
	caller := wire.Caller{Program: n.Program, Host: wireHost(n.export, host), Allocate: n.Allocate}
	results, err := caller.Call(s, toWire(args), func(serve func(int) error) error { return s.Run(ctx, serve) })
	return fromWire(results, n.export.Results...), err
}
