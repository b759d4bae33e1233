package nest

import (
	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/ir/loop"
	"github.com/aotc/aotc/passes/internal/tuning"
)

// A nest whose length is bound by the call is a function that cuts its work into tasks. For a few elements that is most of
// its time, and a solver with a few unknowns runs little else. So there the nest is also built in place, for a short axis.
// Both forms give the same bits. Other loops do without, as it makes their code a third larger.

// mayBeShort reports whether k is worth building twice.
func (k *Nest) mayBeShort() bool {
	if k.Depth < 2 || !k.MayCall() || k.Outlines || len(k.axes) != 1 || k.vector == "" || k.cost > tuning.ShortNestCost {
		return false
	}
	_, static := k.vectorLength().Static()
	return !static && k.shares()
}

// inPlaceIfShort builds both forms, and returns the reductions that are scalars.
func (k *Nest) inPlaceIfShort() []*loop.Instr {
	var scalars []*loop.Instr
	for _, r := range k.reductions {
		if r.to == nil {
			scalars = append(scalars, k.B.Var(k.B.Const(loop.Scalar(r.of.dtype), 0)))
		}
	}
	k.B.Switch(k.B.Apply(ir.Lt, k.B.Int(tuning.ShortNest), k.Size(k.vectorLength())), 2, func(b *loop.Builder, isLong int) {
		branch := *k
		build := branch.call
		if branch.Scope = k.In(b); isLong == 0 {
			branch.Scope, branch.short, build = k.Confine(b), true, branch.loops
		}
		for i, x := range build() {
			b.Set(scalars[i], x)
		}
	})
	return ir.Map(scalars, k.B.Get)
}
