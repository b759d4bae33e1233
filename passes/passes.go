// Package passes takes a traced program to the loop IR. It is part of the compiler
// and is not offered to programs.
package passes

import (
	"fmt"
	"slices"

	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/ir/loop"
	"github.com/aotc/aotc/passes/internal/inplace"
	"github.com/aotc/aotc/passes/internal/lower"
	"github.com/aotc/aotc/passes/internal/schedule"
	"github.com/aotc/aotc/passes/internal/simplify"
	"github.com/aotc/aotc/passes/internal/unroll"
)

// A Stage is a named point on the way from a trace to the loop IR.
type Stage string

// The stages.
const (
	Traced     Stage = "traced"
	Expanded   Stage = "expanded" // the first that the interpreter can run
	Simplified Stage = "simplified"
	Scheduled  Stage = "scheduled"
)

// Stages returns the stages in order.
func Stages() []Stage { return []Stage{Traced, Expanded, Simplified, Scheduled} }

// A Target is a sort of machine that programs are scheduled for.
type Target uint8

// The targets.
const (
	CPU Target = iota
	GPU
)

type pass struct {
	name  string
	stage Stage // that the pass leads to
	run   func(*ir.Func) *ir.Func
}

func (t Target) pipeline() []pass {
	dots, tile := []pass{{"thin dots", Scheduled, schedule.ThinDots}}, schedule.Tile
	if t == GPU {
		dots, tile = append(dots, pass{"warp dots", Scheduled, schedule.WarpDots}), schedule.TileForWarps
	}
	return slices.Concat([]pass{
		{"short dots", Expanded, schedule.ShortDots},
		{"expand", Expanded, t.expand},
		{"simplify", Simplified, simplify.Func},
		{"update in place", Simplified, inplace.Func},
	}, dots, []pass{
		{"unroll", Scheduled, unroll.Func},
		{"arrange", Scheduled, schedule.Arrange},
		{"reduce in sized regions", Scheduled, schedule.ReduceEarly(ir.Sized)},
		{"sink", Scheduled, simplify.Sink},
		{"tile", Scheduled, tile},
		{"reduce in loops", Scheduled, schedule.ReduceEarly(ir.Scan)},
		{"sink", Scheduled, simplify.Sink},
	})
}

// Run takes a traced function to a stage. A fault in the user's program is an *ir.Error.
func (t Target) Run(f *ir.Func, stage Stage) (_ *ir.Func, err error) {
	defer ir.Catch(&err)
	for _, pass := range t.pipeline() {
		if slices.Index(Stages(), pass.stage) > slices.Index(Stages(), stage) {
			break
		}
		f = pass.run(f)
		if err := f.Verify(); err != nil {
			return nil, fmt.Errorf("internal error after the pass %q: %w", pass.name, err)
		}
	}
	return f, nil
}

// RunAll is Run for each of several functions.
func (t Target) RunAll(funcs []*ir.Func, stage Stage) (_ []*ir.Func, err error) {
	funcs = slices.Clone(funcs)
	for i := 0; err == nil && i < len(funcs); i++ {
		funcs[i], err = t.Run(funcs[i], stage)
	}
	return funcs, err
}

// Lower takes scheduled functions to the loop IR, for a CPU whose registers hold the
// given number of 64-byte vectors. A call runs the first whose case it fits, or the last.
func Lower(funcs []*ir.Func, registers int) (_ *loop.Program, err error) {
	defer ir.Catch(&err)
	return lower.Program(funcs, lower.Machine{Registers: registers}), nil
}

// LowerToScalars is Lower for a machine that has no vectors.
func LowerToScalars(funcs []*ir.Func) (_ *loop.Program, err error) {
	defer ir.Catch(&err)
	return lower.Program(funcs, lower.Machine{Scalar: true, Registers: 16}), nil
}

// LowerForGPU is Lower for functions that were scheduled for a GPU.
func LowerForGPU(funcs []*ir.Func) (_ *loop.Program, err error) {
	defer ir.Catch(&err)
	return lower.Program(funcs, lower.Machine{GPU: true}), nil
}
