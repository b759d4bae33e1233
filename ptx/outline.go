package ptx

import (
	"slices"

	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/ir/loop"
	"github.com/aotc/aotc/runtime/cuda/plan"
)

// A Step is a part of the plan, as people would see it: a launch, a loop or a branch of the host's, an Exit, or a Fetch or request that waits for the card.
type Step struct {
	// Instr is what it comes from. For a launch of the code between Parallels, that has only the block.
	Instr *loop.Instr
	// Kernel is set for a launch.
	Kernel *plan.Kernel
	// Rare says that the launch is made only to report a failure.
	Rare bool
	// Waits says that the host needs a value from the card first.
	Waits  bool
	Blocks [][]Step
}

// Outline returns the steps of the plan that Compile makes.
func Outline(p *loop.Program) (steps []Step, err error) {
	err = ir.Guard("print PTX", func() error {
		h := newHost(p.Body)
		h.block(p.Body)
		h.module() // which names the kernels
		steps = h.outline
		return nil
	})
	return steps, err
}

// note adds a step to the outline.
func (h *host) note(s Step) {
	s.Waits = slices.ContainsFunc(s.Instr.Args, func(arg *loop.Instr) bool { return h.device[arg] && arg.Kind != loop.Const })
	h.outline = append(h.outline, s)
}

// nested is block for that of the loop or branch that was noted last.
func (h *host) nested(b *loop.Block) {
	outer := h.outline
	h.outline = nil
	h.block(b)
	around := &outer[len(outer)-1]
	around.Blocks, h.outline = append(around.Blocks, h.outline), outer
}
