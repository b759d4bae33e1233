// Package gpufit judges, without a GPU, whether a program would make good use of one. It records the launches of a call
// at real sizes in the PTX executor, which runs a few blocks of each and scales their counts:
//
//	p := testkit.Trace(t, "x:f32[n,d]", func(x aot.Array) aot.Array { return x.Sum(0) })
//	t.Log(gpufit.Record(t, p, gpufit.Random(1, 1_000_000, 64)))
//	gpufit.Check(t, p, gpufit.Case{Size: 1_000_000, Args: func(n int) []gpufit.Array {
//		return []gpufit.Array{gpufit.Random(1, n, 64)}
//	}})
//
// In a sample, the arguments are real, but what the other blocks would have written reads as zeros. Where that would
// change a path or an address, as in an iteration or a sort, run every block, at a size for which there is time.
// Results are not checked here, and a sample goes on after one of the program's own checks has failed.
package gpufit

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/aotc/aotc/codegen"
	"github.com/aotc/aotc/internal/test/testkit"
	"github.com/aotc/aotc/ir/export"
	"github.com/aotc/aotc/ptx"
	"github.com/aotc/aotc/ptx/sim"
	"github.com/aotc/aotc/runtime/cuda"
	"github.com/aotc/aotc/runtime/cuda/plan"
)

// Record returns the launches of a warm call, from a sample of their blocks. There is an argument for each leaf.
func Record(t testkit.T, p *testkit.Program, args ...Array) Launches {
	t.Helper()
	return mustRecord(t, p, sim.Sampled, args)
}

// RecordWhole is Record that runs every block, at a few million warp instructions a second.
func RecordWhole(t testkit.T, p *testkit.Program, args ...Array) Launches {
	t.Helper()
	return mustRecord(t, p, sim.Unchecked, args)
}

func mustRecord(t testkit.T, p *testkit.Program, mode sim.Mode, args []Array) Launches {
	t.Helper()
	launches, err := RecordCode(t.Context(), p.Export, p.GPU().Code, mode, args)
	if err != nil && mode == sim.Sampled {
		t.Fatalf("%v\n\tin a sample, most of what kernels write reads as zeros; if that is the cause, run every block", err)
	} else if err != nil {
		t.Fatalf("%v", err)
	}
	return launches
}

// RecordCode is Record outside a test.
func RecordCode(ctx context.Context, e *export.Export, code *ptx.Module, mode sim.Mode, args []Array) (_ Launches, err error) {
	if len(e.Callbacks) > 0 {
		return nil, fmt.Errorf("%s has callbacks, so its launches cannot be recorded", e.Name)
	}
	r := newRecorder(mode)
	device := cuda.OpenDriver(r, cuda.Options{})
	defer func() { err = errors.Join(err, device.Close()) }()
	program := &cuda.Program{Interface: codegen.DescribeWithData(e), Plan: code.Plan, PTX: code.Text}
	module, err := cuda.Load(device, program)
	if err != nil {
		return nil, err
	}
	put, err := place(device, e, args, r.lendBlank)
	if err != nil {
		return nil, err
	}
	// A first call waits for the card whenever its memory grows, so it is the second that counts.
	// The first need run no kernel, unless kernels have a say in how much memory there must be.
	// Neither can be cancelled, so that they wait for the card and do not poll it.
	var call cuda.Call
	for _, r.dry = range []bool{!kernelsSteer(&code.Plan), false} {
		r.launches, r.queued = nil, nil
		r.Executor().Resample()
		state := call.Begin(program)
		put(state)
		if err := call.RunOnDevice(context.WithoutCancel(ctx), module, state, nil); err != nil {
			return nil, err
		}
	}
	return r.launches, nil
}

func kernelsSteer(p *plan.Plan) bool {
	return slices.ContainsFunc(p.Kernels, func(k plan.Kernel) bool { return k.Private }) ||
		slices.ContainsFunc(p.Steps, func(s plan.Step) bool { return s.Op == plan.Fetch })
}
