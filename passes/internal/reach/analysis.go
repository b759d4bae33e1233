package reach

import (
	"maps"
	"slices"

	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/passes/internal/flow"
)

// An analysis sorts the values of a Reach's region by what they depend on.
type analysis struct {
	active  flow.Set // on the tangent
	unknown flow.Set // on the point, the tangent or the host
	// fickle values depend on a condition that is not structure: an Undecided one, or a comparison of floats.
	fickle flow.Set
	// vague holds the names of the sizes that depend on what is unknown. One element stands for the whole of an axis that has such a size.
	vague map[string]bool
}

func analyse(r *ir.Region) *analysis {
	graph := flow.Dependence(r)
	a := &analysis{active: graph.After(r.Params[1:2]), vague: map[string]bool{}}
	var conditions []*ir.Value
	r.Walk(func(op *ir.Op) {
		if op.Kind == ir.Undecided || comparesFloats(op) {
			conditions = append(conditions, op.Results...)
		}
	})
	a.fickle = graph.After(conditions)

	// An unknown count makes more unknown than the graph shows: the steps of its loop, and all that has its size.
	sources := flow.Set{r.Params[0]: true, r.Params[1]: true}
	for found := 0; found < len(sources)+len(a.vague); {
		found = len(sources) + len(a.vague)
		a.unknown = graph.After(slices.Collect(maps.Keys(sources)))
		a.findUnknown(r, sources)
	}
	return a
}

func comparesFloats(op *ir.Op) bool {
	return op.Kind == ir.Elementwise && op.Fn.Compares() && op.Args[0].DType.IsFloat()
}

// findUnknown adds to sources the values in r that cannot be computed, whatever their operands are.
func (a *analysis) findUnknown(r *ir.Region, sources flow.Set) {
	add := func(values []*ir.Value) {
		for _, v := range values {
			sources[v] = true
		}
	}
	for _, op := range r.Ops {
		if op.Kind == ir.Sized && a.unknown[op.Args[0]] {
			a.vague[op.Names[0]] = true
		}
		switch {
		case op.Kind.IsLoop() && a.uncounted(op):
			add(op.Own(op.Regions[0]))
			add(op.Results)
		case op.Kind.IsLoop(), op.Kind == ir.Switch: // their results follow from their regions'
		case a.isVague(op), ir.Is(ir.Callback, ir.Record, ir.Replay, ir.Missing)(op):
			add(op.Results)
		}
		for _, inner := range op.Regions {
			a.findUnknown(inner, sources)
		}
	}
}

// uncounted reports whether the number of a loop's steps is unknown.
func (a *analysis) uncounted(loop *ir.Op) bool {
	return a.unknown.Any(flow.Deciders(loop)) || a.hasVague(loop.Sizes...)
}

// takesEveryCase reports whether op is a Switch all of whose cases count.
func (a *analysis) takesEveryCase(op *ir.Op) bool {
	return op.Kind == ir.Switch && !op.IsGuard() && (a.unknown[op.Args[0]] || a.fickle[op.Args[0]] && slices.ContainsFunc(op.Results, a.hasBits))
}

// hasBits reports whether the fact of v may have bits.
func (a *analysis) hasBits(v *ir.Value) bool {
	if v.DType == ir.Bool {
		return a.unknown[v] || a.fickle[v]
	}
	return a.active[v]
}

func (a *analysis) hasVague(sizes ...ir.Size) bool {
	return len(a.vague) > 0 && slices.ContainsFunc(sizes, func(n ir.Size) bool {
		return slices.ContainsFunc(n.Names(), func(name string) bool { return a.vague[name] })
	})
}

// isVague reports whether op binds a vague size, or has one among its attributes or results.
func (a *analysis) isVague(op *ir.Op) bool {
	return a.bindsVague(op) || a.hasVague(op.Sizes...) || slices.ContainsFunc(op.Results, func(v *ir.Value) bool { return a.hasVague(v.Shape...) })
}

func (a *analysis) bindsVague(op *ir.Op) bool { return op.Kind == ir.Sized && a.vague[op.Names[0]] }

// shapeOf returns the shape of v's bits.
func (a *analysis) shapeOf(v *ir.Value) ir.Shape {
	return ir.Map(v.Shape, func(n ir.Size) ir.Size {
		if a.hasVague(n) {
			return ir.Int(1)
		}
		return n
	})
}
