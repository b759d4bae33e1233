package aot

import (
	"math"

	"github.com/aotc/aotc/ir"
)

// LoopOption changes how a loop runs. Its zero value changes nothing.
type LoopOption struct{ set *loopSettings }

type loopSettings struct {
	reversed, checkpoint bool
	maxSteps             Operand
}

// Reversed runs a Scan or For from its last step to its first. A Scan's stacked
// results stay in the order of its rows.
func Reversed() LoopOption { return LoopOption{&loopSettings{reversed: true}} }

// MaxSteps ends a While or For after at most n steps. That is not an error. A For
// that is [Reversed] still starts at its last step. Of several MaxSteps, the last one counts.
func MaxSteps(n Operand) LoopOption {
	naturalType(n)
	return LoopOption{&loopSettings{maxSteps: n}}
}

// Checkpoint makes the gradient of a loop of n steps keep about 2√n of its carries
// and not all n. The others are computed again, so the loop runs up to three times.
// It changes nothing at sizes where that would save no memory, as when each of n steps
// updates one element of an array of n.
func Checkpoint() LoopOption { return LoopOption{&loopSettings{checkpoint: true}} }

func merge(opts []LoopOption) (all loopSettings) {
	for _, o := range opts {
		if s := o.set; s != nil {
			all.reversed, all.checkpoint = all.reversed || s.reversed, all.checkpoint || s.checkpoint
			if s.maxSteps != nil {
				all.maxSteps = s.maxSteps
			}
		}
	}
	return all
}

func (s loopSettings) attrs(kind ir.Kind, steps ...ir.Size) ir.Attrs {
	return ir.Attrs{Kind: kind, Sizes: steps, Reverse: s.reversed, Checkpoint: s.checkpoint}
}

// steps returns a number of steps as an i64 scalar.
func (g *Graph) steps(n Operand) Array {
	if count, ok := n.(Array); ok && count.DType() == U64 {
		n = Minimum(count, int64(math.MaxInt64))
	}
	return g.integer(n).needScalar(ir.Ints, "the number of steps", "reduce it to one value, as with Max, or put the loop in a Vmap; the length of an array is x.Dim(0)")
}
