package simplify

import (
	"slices"

	"github.com/aotc/aotc/ir"
)

// Lift takes a computed size that is the same on every step out of its loop, with all else that does not vary. So a loop
// of sparse solves finds its pattern once. Such work has loops and checks that hoist must leave, so it is done only if the loop runs.
//
//	scan(h; w) { k = count w; sized k { i = places w; gather h i } }
//	=>  if steps > 0 { k = count w; sized k { i = places w; scan(h; i) { gather h i } } }
//
// If that work fails, it does so ahead of anything that the first step would have done before it.
// Lift returns f itself if it has no such loop.
func Lift(f *ir.Func) *ir.Func {
	if !f.Body.Contains(func(op *ir.Op) bool { return planLift(op) != nil }) {
		return f
	}
	return f.Transform(liftRule)
}

func liftRule(b *ir.Builder, op *ir.Op, args []*ir.Value) []*ir.Value {
	l := planLift(op)
	if l == nil {
		return b.CopyWith(op, args, liftRule)
	}
	operands, captures := op.Split(args)
	body := op.Regions[0]
	l.outside = ir.Env{}
	l.outside.Set(body.Params[len(op.Own(body)):], captures)

	var runs *ir.Value
	if op.Kind == ir.While {
		runs = operands[0]
	} else {
		runs = b.Apply(ir.Lt, b.Int(0), b.DimValue(op.Sizes[0]))
	}
	return b.If(runs, func(b *ir.Builder) []*ir.Value {
		return l.emit(b, body.Ops, func(b *ir.Builder) []*ir.Value { return b.CopyWith(op, args, l.remainder) })
	}, func(b *ir.Builder) []*ir.Value {
		return slices.Concat(operands[:op.Carries], ir.Map(ir.Types(op.Results[op.Carries:]), b.Zeros))
	})
}

// A lift says what leaves one loop.
type lift struct {
	moved  map[*ir.Op]bool // these leave whole
	opened map[*ir.Op]bool // these Sized ops go around the loop, and leave in it what varies
	// outside has what stands, ahead of the loop, for the values that do not vary.
	outside ir.Env
}

// planLift returns nil unless op is a loop that repeats a loop over a computed size. A map is left alone, as its steps share vectors and threads.
func planLift(op *ir.Op) *lift {
	if op.Kind != ir.Scan && op.Kind != ir.While || op.IsMap() || !slices.ContainsFunc(op.Regions[0].Ops, ir.Is(ir.Sized)) {
		return nil
	}
	// Copies of one body bind the same names, which would clash if one came to be inside another.
	binders := map[string]int{}
	op.Regions[0].Walk(func(op *ir.Op) {
		for _, name := range op.Names {
			binders[name]++
		}
	})
	l, steady := &lift{moved: map[*ir.Op]bool{}, opened: map[*ir.Op]bool{}}, map[*ir.Value]bool{}
	varies := func(v *ir.Value) bool { return !steady[v] }
	worthwhile := false
	var visit func(owner *ir.Op)
	visit = func(owner *ir.Op) {
		r, sized := owner.Regions[0], owner.Kind == ir.Sized
		for i, param := range r.Params[len(owner.Own(r)):] {
			steady[param] = !sized || steady[owner.Captured()[i]]
		}
		for _, op := range r.Ops {
			switch {
			case !slices.ContainsFunc(op.Args, varies) && !op.Contains(happensEachTime) && !op.Contains(ir.Is(ir.Replay)):
				l.moved[op] = true
				worthwhile = worthwhile || (sized || op.Kind == ir.Sized) && op.Contains(ir.Is(ir.Scan, ir.While))
				for _, v := range op.Results {
					steady[v] = true
				}
			case op.Kind == ir.Sized && steady[op.Args[0]] && binders[op.Names[0]] == 1:
				l.opened[op] = true
				visit(op)
				for i, v := range op.Results {
					steady[v] = steady[op.Regions[0].Results[i]]
				}
			}
		}
	}
	visit(op)
	if !worthwhile {
		return nil
	}
	return l
}

// emit copies those of some ops that leave the loop, and then builds the rest where all of their sizes are bound.
func (l *lift) emit(b *ir.Builder, ops []*ir.Op, rest func(b *ir.Builder) []*ir.Value) []*ir.Value {
	outer := b.Pos
	defer func() { b.Pos = outer }()
	for i, op := range ops {
		b.Pos = b.PlaceOf(op)
		switch args := l.outside.Get(op.Args); {
		case l.moved[op]:
			l.outside.Set(op.Results, liftRule(b, op, args))
		case l.opened[op]:
			r := op.Regions[0]
			l.outside.Set(r.Params, args[1:])
			return b.Branch(op.Attrs, args[:1], b.Block(func(b *ir.Builder) []*ir.Value {
				b.Pos = outer
				return l.emit(b, r.Ops, func(b *ir.Builder) []*ir.Value {
					l.outside.Set(op.Results, l.outside.Get(r.Results))
					return l.emit(b, ops[i+1:], rest)
				})
			}))
		}
	}
	b.Pos = outer
	return rest(b)
}

// remainder is the rule that copies what stays in the loop.
func (l *lift) remainder(b *ir.Builder, op *ir.Op, args []*ir.Value) []*ir.Value {
	switch {
	case l.moved[op]:
		return l.outside.Get(op.Results)
	case l.opened[op]:
		return b.InlineWith(op.Regions[0], args[1:], l.remainder)
	}
	return liftRule(b, op, args)
}
