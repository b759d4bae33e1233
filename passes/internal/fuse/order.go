package fuse

import (
	"slices"

	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/ir/kernel"
	"github.com/aotc/aotc/passes/internal/axes"
	"github.com/aotc/aotc/passes/internal/tuning"
)

// order groups the ops that are not fused into steps. A scalar is computed as soon
// as it can be, an array joins the latest nest that can take it, and all else stays
// in the program's order.
func order(b *kernel.Block, ops []*ir.Op) (steps []*kernel.Step) {
	o := orderer{Block: b, stages: []stage{{}}, at: map[*ir.Value]int{}}
	for _, op := range ops {
		if len(op.Results) != 1 || !b.Fused[op.Results[0]] {
			o.add(op)
		}
	}
	for _, s := range o.stages {
		if s.step != nil {
			steps = append(steps, s.step)
		}
		steps = append(steps, s.scalars...)
	}
	return steps
}

type orderer struct {
	*kernel.Block
	stages []stage           // the first stands for the parameters, and has no step
	at     map[*ir.Value]int // the stage that defines each value
}

// A stage is a step, and the scalar ops that follow it.
type stage struct {
	step    *kernel.Step
	ops     int // in all the step's expressions
	scalars []*kernel.Step
}

func (o *orderer) add(op *ir.Op) {
	reads, fused := o.ReadsOf(op)
	own := stage{step: &kernel.Step{Kind: kernel.KindOf(op), Ops: []*ir.Op{op}, Reads: reads}, ops: len(fused)}
	ready := 0
	for _, r := range reads {
		ready = max(ready, o.at[r.Value])
	}
	at := len(o.stages)
	switch own.step.Kind {
	case kernel.Scalar:
		at = o.afterChecks(op, ready)
		o.stages[at].scalars = append(o.stages[at].scalars, own.step)
	case kernel.Nest:
		at = o.join(own, ready)
	default:
	}
	if at == len(o.stages) {
		o.stages = append(o.stages, own)
	}
	for _, v := range op.Results {
		o.at[v] = at
	}
}

// afterChecks returns the stage for a scalar op. A Gather waits for the checks that come next, after which it needs no guard of its own.
func (o *orderer) afterChecks(op *ir.Op, ready int) int {
	for op.Kind == ir.Gather && ready+1 < len(o.stages) && o.stages[ready+1].step.Op().Kind == ir.Assert {
		ready++
	}
	return ready
}

// join merges a nest into one at or after ready and returns its place, or returns the place for a new stage.
func (o *orderer) join(own stage, ready int) int {
	for i := len(o.stages) - 1; i >= max(ready, 1, len(o.stages)-tuning.LookBack); i-- {
		nest := &o.stages[i]
		late := func(r kernel.Read) bool { return o.at[r.Value] == i && !r.IsReadyInItsNest() }
		if !nest.accepts(own) || o.crowds(own.step, i) || slices.ContainsFunc(own.step.Reads, late) {
			continue
		}
		nest.step.Ops, nest.ops = append(nest.step.Ops, own.step.Ops...), nest.ops+own.ops+1
		for _, r := range own.step.Reads {
			nest.step.Reads = nest.step.Reads.With(r)
		}
		return i
	}
	return len(o.stages)
}

// crowds reports whether a step only copies a row of a large array, and would be one too many in a nest that has nothing to do with it.
// Such a nest gains nothing by its length, and the shorter ones that take its place are equal, and so are one function.
func (o *orderer) crowds(s *kernel.Step, nest int) bool {
	op := s.Op()
	copiesRow := op.Kind == ir.Gather && op.Args[1].Rank() == 0 && !o.Fused[op.Args[0]] && axes.Large(op.Results[0].Shape)
	follows := func(r kernel.Read) bool { return o.at[r.Value] == nest }
	return copiesRow && len(o.stages[nest].step.Ops) >= tuning.RowCopies && !slices.ContainsFunc(s.Reads, follows)
}

func (s *stage) accepts(other stage) bool {
	if s.step.Kind != kernel.Nest || s.ops+other.ops > tuning.NestOps || !s.step.Domain().Equal(other.step.Domain()) {
		return false
	}
	mine, theirs := s.step.Reduced(), other.step.Reduced()
	return mine == nil || theirs == nil || slices.Equal(mine, theirs)
}
