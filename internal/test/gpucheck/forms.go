package gpucheck

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/aotc/aotc/internal/run/cudasim"
	"github.com/aotc/aotc/ptx/formcheck"
	"github.com/aotc/aotc/runtime/cuda"
	"github.com/aotc/aotc/runtime/cuda/plan"
	"github.com/aotc/aotc/runtime/native"
)

func (w *Worker) compareForms(ctx context.Context, device *cuda.Device) (outcome, error) {
	w.stage("running the executor")
	cases := formcheck.Cases()
	executor, _ := cudasim.Open()
	want, err := runForms(ctx, executor, cases)
	if err := errors.Join(err, executor.Close()); err != nil {
		return outcome{}, err
	}
	var got [][]formcheck.Result
	err = w.card.oneByOne(nil, func() (err error) {
		got, err = runForms(ctx, device, cases)
		return err
	})
	if err != nil {
		return outcome{}, err
	}
	w.stage("comparing with the executor")
	for i, one := range cases {
		err = errors.Join(err, one.Compare(got[i], want[i]))
	}
	return outcome{Detail: fmt.Sprintf("%d forms of instruction agree with the executor", len(cases))}, err
}

// runForms puts the memory of all the cases in one array, which their kernels change in place.
func runForms(ctx context.Context, device *cuda.Device, cases []*formcheck.Case) (results [][]formcheck.Result, err error) {
	var memory []uint64
	var starts []int
	for _, one := range cases {
		starts, memory = append(starts, len(memory)), append(memory, one.Memory()...)
	}
	program := formsProgram(cases, starts)
	module, err := cuda.Load(device, program)
	if err != nil {
		return nil, err
	}
	defer closing(module, &err)
	array, err := cuda.Upload(device, memory)
	if err != nil {
		return nil, err
	}
	defer closing(array, &err)
	var call cuda.Call
	defer closing(&call, &err)
	state := call.Begin(program)
	cuda.PutArray(state, array)
	if err := call.RunOnDevice(ctx, module, state, nil); err != nil {
		return nil, err
	}
	if err := array.Read(memory); err != nil {
		return nil, err
	}
	for i, end := range append(slices.Clone(starts[1:]), len(memory)) {
		results = append(results, cases[i].Results(memory[starts[i]:end]))
	}
	return results, nil
}

// formsProgram launches each case's kernel on the words of its one parameter from some start.
func formsProgram(cases []*formcheck.Case, starts []int) *cuda.Program {
	const (
		base = iota
		blank
		blocks
		address
		registers
	)
	pattern := uint64(formcheck.Blank)
	p := plan.Plan{Registers: registers, Globals: 1, Steps: []plan.Step{
		{Op: plan.Word, To: base, N: 1}, // after the array's length
		{Op: plan.Const, To: blank, N: int64(pattern)},
	}}
	for i, one := range cases {
		p.Kernels = append(p.Kernels, plan.Kernel{Name: one.Kernel(), Warps: formcheck.Threads / plan.WarpSize, Together: true})
		p.Steps = append(p.Steps,
			plan.Step{Op: plan.Const, To: blocks, N: int64(one.Blocks())},
			plan.Step{Op: plan.Const, To: address, N: 8 * int64(starts[i])},
			plan.Step{Op: plan.Add, To: address, Args: []int32{base, address}},
			plan.Step{Op: plan.Run, N: int64(i), Args: []int32{blocks, address, blank}})
	}
	return &cuda.Program{Plan: p, PTX: formcheck.Module(cases), Interface: &native.Program{
		Name:   "Forms",
		Sizes:  []native.Size{{Text: "n", Op: native.Bound}},
		Params: []native.Array{{Name: "memory", Bytes: 8, Shape: []int{0}}},
	}}
}
