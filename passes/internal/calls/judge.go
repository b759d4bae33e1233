package calls

import (
	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/passes/internal/tuning"
)

// A setting is what is around a call, within its own function.
type setting struct {
	// inLoop says that it is made many times, so its few nanoseconds add up.
	inLoop bool
	// inBatch says that a Vmap will turn its ops into loops over the batch, which could be fused and tiled with those around it.
	inBatch bool
}

func (s setting) inside(op *ir.Op) setting {
	untiled := s.inBatch && op.Kind.IsLoop() && op.Contains((*ir.Op).Acts)
	return setting{s.inLoop || op.Kind.IsLoop(), op.Kind == ir.Vmap || s.inBatch && !untiled}
}

// isHot reports whether a call of a callee of this weight would cost enough time to be worth more copies.
func (s setting) isHot(weight int) bool { return s.inBatch || s.inLoop && weight <= tuning.SmallCallee }

// A verdict says which calls of one callee are inlined.
type verdict struct {
	all, hot bool
	weight   int
}

func (v verdict) inlines(s setting) bool { return v.all || v.hot && s.isHot(v.weight) }

// settingsOfCalls returns the setting of each call of each callee.
func settingsOfCalls(f *ir.Func) map[ir.Digest][]setting {
	settings := map[ir.Digest][]setting{}
	var visit func(r *ir.Region, s setting)
	visit = func(r *ir.Region, s setting) {
		for _, op := range r.Ops {
			if op.Kind == ir.Call {
				settings[op.Callee.Digest()] = append(settings[op.Callee.Digest()], s)
			}
			for _, inner := range op.Regions {
				visit(inner, s.inside(op))
			}
		}
	}
	for _, g := range f.WithCallees() {
		visit(g.Body, setting{})
	}
	return settings
}

// judge returns a verdict for each callee that has calls to inline. It takes the innermost first, so that each is
// weighed with what will be copied into it.
func (p Policy) judge(f *ir.Func) map[ir.Digest]verdict {
	verdicts, settings := map[ir.Digest]verdict{}, settingsOfCalls(f)
	for _, c := range f.Callees() {
		v := verdict{weight: weightOf(c.Body)}
		c.Body.Walk(func(op *ir.Op) {
			if op.Kind == ir.Call && verdicts[op.Callee.Digest()].all {
				v.weight += verdicts[op.Callee.Digest()].weight
			}
		})
		calls, hot := len(settings[c.Digest()]), 0
		for _, s := range settings[c.Digest()] {
			if s.isHot(v.weight) {
				hot++
			}
		}
		v.all = (calls-1)*v.weight <= p.Budget || touchesPart(c)
		if v.hot = hot > 0 && (hot-1)*v.weight <= p.HotBudget; v.all || v.hot {
			verdicts[c.Digest()] = v
		}
	}
	return verdicts
}
