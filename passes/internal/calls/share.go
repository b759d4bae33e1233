package calls

import (
	"slices"

	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/passes/internal/tuning"
)

// Share makes a callee of each loop, tile or branch that a scheduled program holds more than once, so that it is
// lowered and compiled once. Nothing is fused across the edge of such an op, so a call in its place loses nothing.
//
//	a = scan {...} x; b = scan {...} y  =>  a = call f, x; b = call f, y
func (p Policy) Share(f *ir.Func) *ir.Func {
	s := sharer{Policy: p, callees: map[*ir.Op]*ir.Callee{}, count: map[ir.Digest]int{}, first: map[ir.Digest]*ir.Op{}}
	for _, g := range f.WithCallees() {
		s.survey(g.Body, true)
	}
	if !s.repeats {
		return f
	}
	s.made, s.wrapped = map[ir.Digest]*ir.Callee{}, map[ir.Digest]*ir.Callee{}
	return f.Transform(s.op)
}

type sharer struct {
	Policy
	callees map[*ir.Op]*ir.Callee // for each candidate, a callee that is just that op
	count   map[ir.Digest]int
	first   map[ir.Digest]*ir.Op // the copy that was looked into
	repeats bool
	// These hold what each old callee and each repeated op has become, once the work inside it is shared too.
	made, wrapped map[ir.Digest]*ir.Callee
}

// survey counts the candidates. What is inside a repeat is not counted, as only one copy of it will be left.
func (s *sharer) survey(r *ir.Region, counts bool) {
	for _, op := range r.Ops {
		if !s.isCandidate(op) {
			continue
		}
		isFirst := counts
		if !op.Contains(ir.Is(ir.Callback, ir.Record, ir.Replay)) {
			c := calleeOf(op)
			if s.callees[op] = c; counts {
				s.count[c.Digest()]++
			}
			if isFirst = counts && s.count[c.Digest()] == 1; isFirst {
				s.first[c.Digest()] = op
			} else {
				s.repeats = true
			}
		}
		if inLanes(op) || !isFirst && !s.KeepPositions {
			continue
		}
		for _, inner := range op.Regions {
			s.survey(inner, isFirst)
		}
	}
}

func (p Policy) isCandidate(op *ir.Op) bool {
	if len(op.Regions) == 0 {
		return false
	}
	weight, least := Weight(op), p.Shared
	for _, r := range op.Regions {
		weight += weightOf(r)
	}
	if !op.Contains(makesArray) {
		least *= tuning.ScalarShare
	}
	return weight >= least
}

func makesArray(op *ir.Op) bool {
	return op.Kind.Has(ir.OneArray) && op.Results[0].Rank() > 0
}

// arguments returns op's, each once.
func arguments(op *ir.Op) (distinct []*ir.Value) {
	for _, v := range op.Args {
		if !slices.Contains(distinct, v) {
			distinct = append(distinct, v)
		}
	}
	return distinct
}

// wrap returns a function of op's arguments, whose body is what rule makes of op.
func wrap(b *ir.Builder, op *ir.Op, rule ir.Rule) *ir.Region {
	env := ir.Env{}
	env.Set(arguments(op), b.Params(ir.Types(arguments(op))...))
	b.Pos = op.Pos
	return b.Return(rule(b, op, env.Get(op.Args))...)
}

func calleeOf(op *ir.Op) *ir.Callee { return ir.NewCallee(wrap(ir.NewBuilder(), op, ir.Copy)) }

func (s *sharer) op(b *ir.Builder, op *ir.Op, args []*ir.Value) []*ir.Value {
	inside := func(b *ir.Builder, op *ir.Op, args []*ir.Value) []*ir.Value { return b.CopyWith(op, args, s.op) }
	switch c := s.callees[op]; {
	case op.Kind == ir.Call:
		old := op.Callee
		if s.made[old.Digest()] == nil {
			s.made[old.Digest()] = ir.NewCallee(old.Transform(s.op).Body, old.Sizes...)
		}
		return b.Call(s.made[old.Digest()], op.Sizes, args)
	case c != nil && s.count[c.Digest()] > 1:
		callee, model := s.wrapped[c.Digest()], s.first[c.Digest()]
		if s.KeepPositions {
			callee, model = nil, op
		}
		if callee == nil {
			callee = ir.NewCallee(wrap(ir.NewBuilder(), model, inside), s.callees[model].Sizes...)
			s.wrapped[c.Digest()] = callee
		}
		env := ir.Env{}
		env.Set(op.Args, args)
		return b.Call(callee, c.OwnSizes(), env.Get(arguments(op)))
	default:
		return inside(b, op, args)
	}
}
