package apportion

import (
	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/ir/loop"
)

// The numbers here are round figures for a recent processor, in cycles. Only their ratios matter.

// jumpCycles is for getting into a block and out again.
const jumpCycles = 0.5

// issueCycles returns how long in keeps a unit of the processor from other work.
func issueCycles(in *loop.Instr) float64 {
	const vectorBytes = 64
	vectors := float64(max(in.Type.Lanes*in.Type.DType.Bytes()/vectorBytes, 1)) // an interleaved loop has several
	switch {
	case in.Kind == loop.Gather, in.Kind == loop.Scatter:
		return float64(in.Args[1].Type.Lanes)
	case accesses(in), in.Kind == loop.Shuffle, in.Kind == loop.Any, in.Kind == loop.Switch, in.Kind == loop.Exit:
		return 0.5 * vectors
	case in.Kind == loop.Call:
		return float64(2 + len(in.Args))
	case in.Kind != loop.Apply, in.Fn == ir.Bitcast:
		return 0
	case divides(in) && in.Type.DType.IsInt():
		return 6 * float64(in.Type.Lanes)
	case divides(in) && in.Type.Lanes > 1:
		return 8 * vectors
	case divides(in):
		return 5
	case in.Type.Lanes == 1 && !in.Type.DType.IsFloat(): // there are more units for these, and many become part of an address
		return 0.15
	}
	return 0.4 * vectors
}

// latency returns how long what needs in's result must wait for it.
func latency(in *loop.Instr) float64 {
	switch {
	case accesses(in):
		return 5
	case issueCycles(in) == 0:
		return 0
	case divides(in):
		return 16
	case in.Type.DType.IsFloat():
		return 3
	}
	return 1
}

func divides(in *loop.Instr) bool {
	return in.Kind == loop.Apply && (in.Fn == ir.Div || in.Fn == ir.Rem || in.Fn == ir.Sqrt)
}

// criticalPath returns the longest chain of instructions from what one step of a loop carries in to what it carries out.
// It returns nil if the step has more than enough other work to fill that time.
func criticalPath(step *loop.Block) map[*loop.Instr]bool {
	// A chain ends in an instruction that depends on a carry, or in a variable of the step's own that does.
	type chain struct {
		cycles float64
		before *chain
		last   *loop.Instr
	}
	chains, own := map[*loop.Instr]*chain{}, map[*loop.Instr]bool{}
	longest := new(chain)
	step.Walk(func(in *loop.Instr) {
		own[in] = true
		var before *chain
		if in.Kind == loop.Get && !own[in.Args[0]] {
			before = new(chain)
		}
		for _, arg := range in.Args {
			if c := chains[arg]; c != nil && (before == nil || c.cycles > before.cycles) {
				before = c
			}
		}
		switch {
		case before == nil:
		case in.Kind != loop.Set:
			chains[in] = &chain{before.cycles + latency(in), before, in}
		case own[in.Args[0]]:
			chains[in.Args[0]] = before
		case before.cycles > longest.cycles:
			longest = before
		}
	})
	work := 0.0
	for _, in := range step.Instrs {
		work += issueCycles(in)
	}
	if longest.cycles <= work {
		return nil
	}
	path := map[*loop.Instr]bool{}
	for c := longest; c != nil; c = c.before {
		path[c.last] = true
	}
	return path
}
