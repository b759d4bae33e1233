package schedule

import (
	"slices"

	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/passes/internal/axes"
	"github.com/aotc/aotc/passes/internal/flow"
	"github.com/aotc/aotc/passes/internal/lanes"
	"github.com/aotc/aotc/passes/internal/simplify"
	"github.com/aotc/aotc/passes/internal/tuning"
)

// SplitRecurrences takes out of a Scan of scalars the costly work that no later step waits for, and does that on whole
// arrays, which is vector code. The likelihood of a time series is such a loop. Each op has the operands that it had, so no bit changes.
//
//	scan(v, s; y) { v = f(v, y); s += log v }  =>  vs = scan(v; y) { v = f(v, y); stack v }; scan(s; log vs) { s += row }
//
// The Scan must read or stack rows already, so that the arrays between its parts do not make memory grow any faster.
func SplitRecurrences(f *ir.Func) *ir.Func {
	plans := map[*ir.Op]*split{}
	var study func(r *ir.Region)
	study = func(r *ir.Region) {
		for _, op := range r.Ops {
			if _, inLanes := lanes.Fit(op); inLanes { // which are vector code as they are
				continue
			}
			if plan := planSplit(op); plan != nil {
				plans[op] = plan
			}
			for _, inner := range op.Regions {
				study(inner)
			}
		}
	}
	if study(f.Body); len(plans) == 0 {
		return f
	}
	var rule ir.Rule
	rule = func(b *ir.Builder, op *ir.Op, args []*ir.Value) []*ir.Value {
		if plan := plans[op]; plan != nil {
			return plan.emit(b, args)
		}
		return b.CopyWith(op, args, rule)
	}
	return simplify.Func(f.Transform(rule))
}

// A split deals a Scan's work into parts, which run in turn. The even ones work on whole arrays, and the odd ones are loops.
type split struct {
	scan *ir.Op
	body *ir.Region
	// part is that of each carry and each op's result. What has none is light, and is computed by each part that needs it.
	part map[*ir.Value]int
	// checks is the loop that has all the Asserts, so that the same one fails first.
	checks int
	last   int
	passed []*ir.Value // from one part to another
}

func isLoopPart(part int) bool { return part%2 == 1 }

// planSplit returns nil unless op is worth splitting.
func planSplit(op *ir.Op) *split {
	if !isScalarRecurrence(op) {
		return nil
	}
	s := &split{scan: op, body: op.Regions[0], part: map[*ir.Value]int{}}
	moved, saved, waited := s.movable()
	if saved < tuning.ElementaryCost || saved <= waited {
		return nil
	}
	for s.deal(moved) {
		if s.last >= tuning.RecurrenceParts {
			return nil
		}
	}
	if s.checks > 0 && !slices.ContainsFunc(s.carries(), func(v *ir.Value) bool { return s.part[v] == s.checks }) {
		return nil // the steps of a loop with no carries may fail in any order
	}
	if s.findPassed(); saved < tuning.PassedCost*len(s.passed) {
		return nil
	}
	return s
}

func isScalarRecurrence(op *ir.Op) bool {
	if op.Kind != ir.Scan || op.Carries == 0 || axes.Within(op.Sizes[0], tuning.JoinedAxis) {
		return false
	}
	body := op.Regions[0]
	hasRows := len(op.Operands()) > op.Carries || len(op.Results) > op.Carries
	unfit := func(inner *ir.Op) bool { return inner.Kind != ir.Assert && !isScalarFormula(inner) }
	return hasRows && len(body.Ops) <= tuning.RecurrenceOps && !slices.ContainsFunc(body.Ops, unfit) &&
		!slices.ContainsFunc(op.Own(body), isArray) && !slices.ContainsFunc(body.Results, isArray)
}

func isArray(v *ir.Value) bool { return v.Rank() > 0 }

// isScalarFormula reports whether op gives one scalar, in a way that [split.onWhole] can follow.
func isScalarFormula(op *ir.Op) bool {
	return !op.Contains(func(op *ir.Op) bool {
		return !op.Shortcut && !ir.Is(ir.Elementwise, ir.Const, ir.DimValue, ir.Gather)(op) || len(op.Results) != 1 || isArray(op.Results[0])
	})
}

func (s *split) carries() []*ir.Value { return s.body.Params[1 : 1+s.scan.Carries] }

// movable returns the ops that are to leave the loops: the costly ones that are on no cycle, and those that serve only them.
// It also returns the cost of the first, and that of the costly ops which must stay.
func (s *split) movable() (moved map[*ir.Op]bool, saved, waited int) {
	graph, cyclic := flow.Dependence(&ir.Region{Ops: []*ir.Op{s.scan}}), flow.Set{}
	for _, carry := range s.carries() {
		for v := range graph.Between([]*ir.Value{carry}, []*ir.Value{carry}) {
			cyclic[v] = true
		}
	}
	moved, inLoop := map[*ir.Op]bool{}, flow.Set{}
	for _, v := range s.body.Results {
		inLoop[v] = true
	}
	for _, op := range slices.Backward(s.body.Ops) {
		switch cost := slowCost(op); {
		case op.Kind == ir.Assert, cyclic.Any(op.Results):
			waited += cost
		case cost > 0 || !inLoop.Any(op.Results):
			moved[op], saved = true, saved+cost
			continue
		}
		for _, v := range op.Args {
			inLoop[v] = true
		}
	}
	return moved, saved, waited
}

// slowCost is 0 for an op that takes about as long as an addition, or has no vector form.
func slowCost(op *ir.Op) int {
	switch {
	case op.Shortcut: // which may hide anything, and is too long to copy into each part
		return tuning.DivisionCost
	case op.Kind != ir.Elementwise || flow.Quick(op.Fn) || !op.Results[0].DType.IsFloat():
		return 0
	case op.Fn.IsElementary():
		return tuning.ElementaryCost
	}
	return tuning.DivisionCost
}

// deal moves each value on to the first part that can have it, and reports whether any moved.
func (s *split) deal(moved map[*ir.Op]bool) (changed bool) {
	place := func(v *ir.Value, part int) {
		if old, placed := s.part[v]; !placed || old < part {
			s.part[v], s.last, changed = part, max(s.last, part), true
		}
	}
	for i, carry := range s.carries() {
		place(carry, s.part[s.body.Results[i]]|1)
	}
	for _, op := range s.body.Ops {
		ready, light := 0, slowCost(op) == 0
		for _, v := range op.Args {
			part, placed := s.part[v]
			ready, light = max(ready, part), light && !placed
		}
		switch {
		case op.Kind == ir.Assert:
			s.checks = max(s.checks, ready|1)
			s.last = max(s.last, s.checks)
		case light:
		case moved[op] && isLoopPart(ready):
			place(op.Results[0], ready+1)
		default:
			place(op.Results[0], ready)
		}
	}
	return changed
}

// partOf returns the part that has an op, and false if it is light.
func (s *split) partOf(op *ir.Op) (part int, placed bool) {
	if op.Kind == ir.Assert {
		return s.checks, true
	}
	part, placed = s.part[op.Results[0]]
	return part, placed
}

func (s *split) findPassed() {
	use := func(v *ir.Value, by int) {
		if part, placed := s.part[v]; placed && part != by && !slices.Contains(s.passed, v) {
			s.passed = append(s.passed, v)
		}
	}
	for _, op := range s.body.Ops {
		by, _ := s.partOf(op)
		for _, v := range op.Args {
			use(v, by)
		}
	}
	for i, carry := range s.carries() {
		use(s.body.Results[i], s.part[carry])
	}
}

// emit builds the parts, and returns what stands for the Scan's results.
func (s *split) emit(b *ir.Builder, args []*ir.Value) []*ir.Value {
	operands, captures := s.scan.Split(args)
	n, own := s.scan.Carries, s.scan.Own(s.body)
	// This has each value for all the steps, or a scalar if that does not change. Captures are as they are.
	whole := ir.Env{own[0]: b.Iota(s.scan.Sizes[0])}
	whole.Set(s.body.Params[1+n:], slices.Concat(operands[n:], captures))
	results := slices.Clone(operands[:n])
	for part := 0; part <= s.last; part++ {
		if isLoopPart(part) {
			s.emitLoop(b, part, whole, results)
		} else {
			s.emitWhole(b, part, whole)
		}
	}
	for _, v := range s.body.Results[n:] {
		results = append(results, s.forEachStep(b, whole[v]))
	}
	return results
}

func (s *split) forEachStep(b *ir.Builder, v *ir.Value) *ir.Value {
	return b.Broadcast(v, s.scan.Sizes[:1], nil)
}

// emitWhole builds an even part. The first has the light values too.
func (s *split) emitWhole(b *ir.Builder, part int, whole ir.Env) {
	for _, op := range s.body.Ops {
		if own, _ := s.partOf(op); own == part {
			restore := b.As(op)
			whole.Set(op.Results, s.onWhole(b, op, whole.Get(op.Args)))
			restore()
		}
	}
}

// onWhole is the rule that does an op for all the steps at once. A shortcut is taken if they all can take it.
func (s *split) onWhole(b *ir.Builder, op *ir.Op, args []*ir.Value) []*ir.Value {
	spread := func(b *ir.Builder, values []*ir.Value) []*ir.Value {
		return ir.Map(values, func(v *ir.Value) *ir.Value { return s.forEachStep(b, v) })
	}
	switch op.Kind {
	case ir.Elementwise:
		return b.Emit(op.Attrs, spread(b, args), []ir.Type{op.Results[0].Stacked(s.scan.Sizes[0])})
	case ir.Gather:
		return []*ir.Value{b.Gather(args[0], spread(b, args[1:])...)}
	case ir.Switch:
		careful := b.Reduce(ir.Or, b.Apply(ir.Ne, s.forEachStep(b, args[0]), b.Int(0)), []int{0})
		return b.Branch(op.Attrs, []*ir.Value{b.Convert(careful, ir.I64)}, ir.Map(op.Regions, func(r *ir.Region) *ir.Region {
			return b.Block(func(b *ir.Builder) []*ir.Value { return spread(b, b.InlineWith(r, args[1:], s.onWhole)) })
		})...)
	default:
		return ir.Copy(b, op, args)
	}
}

// emitLoop builds an odd part, and takes its carries from their first values to their last.
func (s *split) emitLoop(b *ir.Builder, part int, whole ir.Env, carries []*ir.Value) {
	n, own := s.scan.Carries, s.scan.Own(s.body)
	in := func(v *ir.Value) bool { return s.part[v] == part }
	carried := slices.DeleteFunc(ir.Range(0, n), func(i int) bool { return !in(own[1+i]) })
	read := slices.Concat(own[1+n:], slices.DeleteFunc(slices.Clone(s.passed), func(v *ir.Value) bool { return s.part[v] >= part }))
	stacked := slices.DeleteFunc(slices.Concat(s.passed, s.body.Results[n:]), func(v *ir.Value) bool { return !in(v) })
	out := b.Loop(s.scan.Attrs, flow.Pick(carries, carried), whole.Get(read), func(b *ir.Builder, step *ir.Value, state, rows []*ir.Value) []*ir.Value {
		env := ir.Env{own[0]: step}
		env.Set(flow.Pick(s.carries(), carried), state)
		env.Set(read, rows)
		env.Set(s.body.Params[len(own):], whole.Get(s.body.Params[len(own):]))
		for _, op := range s.body.Ops {
			if at, placed := s.partOf(op); !placed || at == part {
				restore := b.As(op)
				env.Set(op.Results, ir.Copy(b, op, env.Get(op.Args)))
				restore()
			}
		}
		return env.Get(slices.Concat(flow.Pick(s.body.Results, carried), stacked))
	})
	for i, at := range carried {
		carries[at] = out[i]
	}
	whole.Set(stacked, out[len(carried):])
}
