package passes

import (
	"errors"

	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/ir/kernel"
	"github.com/aotc/aotc/ir/loop"
	"github.com/aotc/aotc/passes/internal/fuse"
	"github.com/aotc/aotc/passes/internal/lower"
	"github.com/aotc/aotc/passes/internal/machine"
)

// Fused is an export in the kernel IR: its special cases, and then its general
// form. A call runs the first whose case it fits, or the last. It may be lowered many times.
type Fused []*kernel.Func

// Fuse takes traced functions to the kernel IR.
func (t Target) Fuse(funcs []*ir.Func) (Fused, error) {
	scheduled, err := t.RunAll(funcs, Scheduled)
	if err != nil {
		return nil, err
	}
	return Fuse(scheduled)
}

// Fuse takes scheduled functions to the kernel IR.
func Fuse(funcs []*ir.Func) (fused Fused, err error) {
	err = ir.Guard("fuse", func() error {
		fused = fuse.Funcs(funcs)
		return errors.Join(ir.Map(fused, (*kernel.Func).Verify)...)
	})
	return fused, err
}

// Lower returns the loop IR for a CPU whose registers hold the given number of 64-byte vectors.
func (f Fused) Lower(registers int) (*loop.Program, error) { return f.lower(machine.CPU(registers)) }

// LowerForProfile is Lower for functions that were scheduled [Target.ForProfile].
func (f Fused) LowerForProfile(registers int) (*loop.Program, error) {
	m := machine.CPU(registers)
	m.Profiled = true
	return f.lower(m)
}

// LowerToScalars is Lower for a machine that has no vectors.
func (f Fused) LowerToScalars() (*loop.Program, error) { return f.lower(machine.PlainGo()) }

// LowerForGPU is Lower for functions that were scheduled for a GPU.
func (f Fused) LowerForGPU() (*loop.Program, error) { return f.lower(machine.GPU()) }

func (f Fused) lower(m machine.Machine) (p *loop.Program, err error) {
	err = ir.Guard("lower", func() error {
		p = lower.Program(f, m)
		return p.Verify()
	})
	return p, err
}
