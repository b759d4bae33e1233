package runner

import (
	"context"
	"errors"

	"github.com/aotc/aotc/codegen"
	"github.com/aotc/aotc/internal/run/runner/wire"
	"github.com/aotc/aotc/ir/export"
	"github.com/aotc/aotc/ir/interp"
	"github.com/aotc/aotc/ptx"
	"github.com/aotc/aotc/runtime/cuda"
	"github.com/aotc/aotc/runtime/native"
)

// CUDA is an export whose code is loaded on a GPU.
type CUDA struct {
	Program  *native.Program
	Module   *cuda.Module
	Compiled *cuda.Program

	export *export.Export
	call   cuda.Call
}

// LoadCUDA loads a module, or one of its cubins. The caller must Close the result.
func LoadCUDA(e *export.Export, m *ptx.Module, device *cuda.Device, cubins ...cuda.Cubin) (*CUDA, error) {
	code := &cuda.Program{Interface: codegen.DescribeWithData(e), Plan: m.Plan, PTX: m.Text, Cubins: cubins}
	module, err := cuda.Load(device, code)
	if err != nil {
		return nil, err
	}
	return &CUDA{Program: code.Interface, Module: module, export: e, Compiled: code}, nil
}

// Close frees the code and the call's memory, and leaves the device open.
func (c *CUDA) Close() error { return errors.Join(c.call.Close(), c.Module.Close()) }

// Run is like [Native.Run].
func (c *CUDA) Run(ctx context.Context, host Host, args []interp.Array) ([]interp.Array, error) {
	s := c.call.Begin(c.Compiled)
	caller := wire.Caller{Program: c.Program, Host: wireHost(c.export, host)}
	results, err := caller.Call(s, toWire(args), func(serve func(int) error) error { return c.call.Run(ctx, c.Module, s, serve) })
	return fromWire(results, c.export.Results...), err
}
