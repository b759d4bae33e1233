package deriv

import (
	"slices"

	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/passes/internal/flow"
)

// moving returns the places of the captures that are active in some region of op.
func (s *sweep) moving(op *ir.Op) []int {
	return slices.DeleteFunc(ir.Range(0, op.Captures), func(i int) bool {
		return !slices.ContainsFunc(op.Regions, func(r *ir.Region) bool { return s.active[r.Params[len(op.Own(r))+i]] })
	})
}

// branch reruns the region that ran. The accumulators of the captures pass
// through it, so a branch that reads x[i] costs one addition.
func (s *sweep) branch(op *ir.Op, args []*ir.Value, cts []cotangent) {
	moving := s.moving(op)
	outer := flow.Pick(op.Captured(), moving)
	hasMask := make([]bool, len(moving))
	regions := ir.Map(op.Regions, func(r *ir.Region) *ir.Region {
		return s.b.Block(func(b *ir.Builder) []*ir.Value {
			inner, params := s.rerun(b), flow.Pick(r.Params, moving)
			inner.set(params, s.get(outer))
			inner.forward(r, args[1:], nil)
			inner.backward(r, cts)
			for i, c := range inner.get(params) {
				hasMask[i] = hasMask[i] || c.partly()
			}
			return pack(b, inner.get(params), params)
		})
	})
	s.set(outer, unpack(s.b.Branch(op.Attrs, args[:1], regions...), hasMask))
}

// sized is branch for a Sized op.
func (s *sweep) sized(op *ir.Op, args []*ir.Value, cts []cotangent) {
	moving, r := s.moving(op), op.Regions[0]
	outer, params := flow.Pick(op.Captured(), moving), flow.Pick(r.Params, moving)
	s.set(outer, s.withSize(op.Names[0], args[0], func(inner *sweep) []cotangent {
		inner.set(params, s.get(outer))
		inner.forward(r, args[1:], nil)
		inner.backward(r, cts)
		return inner.get(params)
	}))
}

// withSize emits a Sized op that binds name to n, and returns the cotangents that build finds in it.
func (s *sweep) withSize(name string, n *ir.Value, build func(inner *sweep) []cotangent) []cotangent {
	var cts []cotangent
	var made []**ir.Value // the parts of cts that must be passed out
	region := s.b.Block(func(b *ir.Builder) []*ir.Value {
		cts = build(s.rerun(b))
		for i := range cts {
			for _, part := range []**ir.Value{&cts[i].value, &cts[i].mask, &cts[i].all} {
				if *part != nil && (*part).Owner == b.Region {
					made = append(made, part)
				}
			}
		}
		return ir.Map(made, func(part **ir.Value) *ir.Value { return *part })
	})
	for i, v := range s.b.Branch(ir.Attrs{Kind: ir.Sized, Names: []string{name}}, []*ir.Value{n}, region) {
		*made[i] = v
	}
	return cts
}
