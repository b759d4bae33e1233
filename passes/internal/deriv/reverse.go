package deriv

import (
	"slices"

	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/passes/internal/flow"
)

// VJP expands a VJP op whose region holds no JVP, VJP or Vmap.
func VJP(b *ir.Builder, op *ir.Op, args []*ir.Value) []*ir.Value {
	operands, captures := op.Split(args)
	r := op.Regions[0]
	x := operands[:len(op.Own(r))]
	seeds := ir.Map(operands[len(x):], func(v *ir.Value) cotangent { return cotangent{value: v} })
	wrt := ir.Range(0, len(x))
	differentiate := func(b *ir.Builder, r *ir.Region) []*ir.Value {
		y, cts := pullBack(b, r, slices.Concat(x, captures), wrt, seeds)
		outer := b.Pos
		b.Pos = outer.DerivativeOf(op)
		for i, c := range cts {
			y = append(y, c.realValue(b, x[i].Type))
		}
		b.Pos = outer
		return y
	}
	if !r.Contains(func(op *ir.Op) bool { return op.Checkpoint }) || r.Contains(ir.Is(ir.Callback)) {
		return differentiate(b, r)
	}
	r = b.Printed(r, slices.Concat(x, captures))
	return chooseBlocks(b, r, activity(r, wrt, seeds), differentiate)
}

// activity returns the values of r that lie between its parameters at the places wrt and the results that have seeds.
func activity(r *ir.Region, wrt []int, seeds []cotangent) flow.Set {
	sinks := given(r.Results, ir.Map(seeds, func(c cotangent) *ir.Value { return c.value }))
	return flow.Derivatives(r).Between(flow.Pick(r.Params, wrt), sinks)
}

// pullBack copies r and returns its results. From seeds, the cotangents of its
// first results, it also finds those of the parameters at the places wrt.
func pullBack(b *ir.Builder, r *ir.Region, args []*ir.Value, wrt []int, seeds []cotangent) ([]*ir.Value, []cotangent) {
	r, args = b.Recorded(r, args)
	r = b.Printed(r, args)
	r, active := prepared(b, r, func(r *ir.Region) flow.Set { return activity(r, wrt, seeds) })
	s := newSweep(b, active)
	s.forward(r, args, nil)
	s.backward(r, seeds)
	return s.primal.Get(r.Results), s.get(flow.Pick(r.Params, wrt))
}

// prepared returns r with its loops made fit to be reversed, and the active values of that.
func prepared(b *ir.Builder, r *ir.Region, activeIn func(*ir.Region) flow.Set) (*ir.Region, flow.Set) {
	active := activeIn(r)
	// Each of these rewrites the outermost loops that need it, until none does.
	for _, prepare := range []func(*ir.Builder, *ir.Region, flow.Set) *ir.Region{inBlocks, logReads} {
		for next := prepare(b, r, active); next != r; next = prepare(b, r, active) {
			r, active = next, activeIn(next)
		}
	}
	return r, active
}

// rewritten returns a copy of the closed region r in which the chosen ops are replaced, or r itself if none is chosen.
func rewritten(b *ir.Builder, r *ir.Region, chosen func(*ir.Op) bool, replace ir.Rule) *ir.Region {
	if !r.Contains(chosen) {
		return r
	}
	var rule ir.Rule
	rule = func(b *ir.Builder, op *ir.Op, args []*ir.Value) []*ir.Value {
		switch {
		case chosen(op):
			return replace(b, op, args)
		case op.Contains(chosen):
			return b.CopyWith(op, args, rule)
		}
		return ir.Copy(b, op, args)
	}
	return b.Rewritten(r, rule)
}

// A sweep differentiates one region, in one builder.
type sweep struct {
	b      *ir.Builder
	active flow.Set
	again  bool // the region has run before, on the same values
	inLoop bool // the region is within a loop that is being differentiated
	primal ir.Env
	tapes  map[*ir.Op][]*ir.Value // what the forward run of each active loop or call saved
	cts    map[*ir.Value]cotangent
	// exchange is set in a callee. It is shown the residuals as the forward run makes them, and gives those to go on with.
	exchange func(residuals []*ir.Value) []*ir.Value
}

func newSweep(b *ir.Builder, active flow.Set) *sweep {
	return &sweep{b: b, active: active, tapes: map[*ir.Op][]*ir.Value{}, cts: map[*ir.Value]cotangent{}}
}

// rerun returns a sweep for a region that has run before.
func (s *sweep) rerun(b *ir.Builder) *sweep {
	inner := newSweep(b, s.active)
	inner.again, inner.inLoop = true, s.inLoop
	return inner
}

// copy is the rule for primal ops.
func (s *sweep) copy(b *ir.Builder, op *ir.Op, args []*ir.Value) []*ir.Value {
	if s.again {
		return quiet(b, op, args)
	}
	return primal(b, op, args)
}

// primal copies an op that runs for the first time.
func primal(b *ir.Builder, op *ir.Op, args []*ir.Value) []*ir.Value {
	if op.Kind == ir.Logged {
		return args[:1]
	}
	return b.CopyWith(op, args, primal)
}

// quiet copies an op that has run before on the same values. Its checks have
// passed and its loops have ended, so the copy is kept only as far as it is used.
func quiet(b *ir.Builder, op *ir.Op, args []*ir.Value) []*ir.Value {
	switch op.Kind {
	case ir.Assert:
		return nil
	case ir.CustomJVP, ir.CustomVJP, ir.Root, ir.Logged:
		return primal(b, op, args)
	case ir.Call:
		if op.Contains((*ir.Op).Acts) {
			return b.CopyCall(op, "quiet", args, quiet)
		}
		return ir.Copy(b, op, args)
	default:
		return repeat(b, op, args, quiet)
	}
}

// repeat copies an op that has run to its end before, and the ops in its regions by the rule.
func repeat(b *ir.Builder, op *ir.Op, args []*ir.Value, rule ir.Rule) []*ir.Value {
	return b.Retype(op, ended(op), args, func(v *ir.Value) ir.Type { return v.Type }, rule)
}

// ended returns the attributes for a copy of op, which has run to its end before.
func ended(op *ir.Op) ir.Attrs {
	attrs := op.Attrs
	attrs.Ends = op.Kind == ir.While
	return attrs
}

// forward computes r's values, except those that are saved.
func (s *sweep) forward(r *ir.Region, args []*ir.Value, saved ir.Env) {
	s.primal = s.b.Replace(r, args, func(b *ir.Builder, op *ir.Op, args []*ir.Value) (results []*ir.Value) {
		switch {
		case len(op.Results) == 1 && saved[op.Results[0]] != nil:
			return saved.Get(op.Results)
		case op.Kind == ir.Scan && s.active.Any(op.Results):
			results, s.tapes[op] = s.taped(op, op.Attrs, args)
		case op.Kind == ir.While && s.active.Any(op.Results):
			results, s.tapes[op] = counted(b, op, ir.Attrs{Kind: ir.While, Ends: op.Ends || s.again}, args, s.copy)
		case op.Kind == ir.Call && s.active.Any(op.Results):
			results, s.tapes[op] = s.callForward(op, args)
		default:
			results = s.copy(b, op, args)
		}
		if s.exchange != nil && isResidual(op) {
			results, s.tapes[op] = s.exchange(results), s.exchange(s.tapes[op])
		}
		return results
	})
}

// backward adds seeds to the cotangents of r's first results, and carries them back to its parameters.
func (s *sweep) backward(r *ir.Region, seeds []cotangent) {
	for i, c := range seeds {
		s.add(r.Results[i], c)
	}
	outer := s.b.Pos
	for _, op := range slices.Backward(r.Ops) {
		cts := s.get(op.Results)
		if slices.ContainsFunc(cts, func(c cotangent) bool { return !c.absent() }) {
			s.b.Pos = s.b.PlaceOf(op).DerivativeOf(op)
			s.op(op, s.primal.Get(op.Args), cts)
		}
	}
	s.b.Pos = outer
}

func (s *sweep) add(v *ir.Value, c cotangent) {
	if s.active[v] {
		s.cts[v] = s.cts[v].plus(s.b, c)
	}
}

func (s *sweep) get(values []*ir.Value) []cotangent {
	return ir.Map(values, func(v *ir.Value) cotangent { return s.cts[v] })
}

func (s *sweep) set(values []*ir.Value, cts []cotangent) {
	for i, v := range values {
		s.cts[v] = cts[i]
	}
}

func (s *sweep) op(op *ir.Op, args []*ir.Value, cts []cotangent) {
	switch op.Kind {
	case ir.Scan:
		s.scan(op, op.Attrs, args, s.tapes[op], cts)
	case ir.While:
		s.while(op, args, cts)
	case ir.Switch:
		s.branch(op, args, cts)
	case ir.Sized:
		s.sized(op, args, cts)
	case ir.Call:
		s.callBackward(op, args, cts)
	case ir.CustomJVP:
		asDerivative(s.b, func() { s.custom(op, args, cts) })
	case ir.CustomVJP:
		asPullback(s.b, op, func() { s.customReverse(op, args, cts) })
	case ir.Root:
		for i, c := range newRoot(op, s.primal[op.Results[0]], args).backward(s.b, s.active, cts[0]) {
			s.add(op.Args[1+i], c)
		}
	case ir.Adaptive:
		asDerivative(s.b, func() { s.adaptive(op, args, cts) })
	case ir.Builtin:
		s.fourier(op, cts)
	case ir.Missing:
		for i, c := range missing(s.b, op, slices.Concat(args, ir.Map(cts, func(c cotangent) *ir.Value { return c.value })), args) {
			s.add(op.Args[i], cotangent{value: c})
		}
	case ir.Callback, ir.Replay:
		panic(noRule(op))
	default:
		s.transpose(op, args, s.primal[op.Results[0]], cts[0])
	}
}

// custom transposes a CustomJVP's rule. The rule is linear in dx, so its
// transpose is its VJP by dx, at any dx.
func (s *sweep) custom(op *ir.Op, args []*ir.Value, cts []cotangent) {
	checkCaptures(op, s.active)
	x, captures := op.Split(args)
	y := s.primal.Get(op.Results)
	moving := s.active.Indices(op.Operands())
	dx := ir.Map(moving, func(i int) int { return len(x) + len(y) + i })
	zeros := orZeros(s.b, make([]*ir.Value, len(x)), x)
	_, back := pullBack(s.b, op.Regions[1], slices.Concat(x, y, zeros, captures), dx, cts)
	for i, c := range back {
		s.add(op.Args[moving[i]], c)
	}
}

// customReverse applies a CustomVJP's rule. What it gives for an element of a batch is discarded if all that it was given for it is.
func (s *sweep) customReverse(op *ir.Op, args []*ir.Value, cts []cotangent) {
	checkCaptures(op, s.active)
	b := s.b
	x, captures := op.Split(args)
	y := s.primal.Get(op.Results)
	dy, reached := make([]*ir.Value, len(y)), b.Zeros(ir.Type{DType: ir.Bool, Shape: y[0].Shape.Pick(op.Axes)})
	for i, c := range cts {
		dy[i], reached = c.realValue(b, y[i].Type), b.Apply(ir.Or, reached, c.reachedAlong(b, y[i].Shape, op.Axes))
	}
	for i, dx := range b.InlineWith(op.Regions[1], slices.Concat(x, y, dy, captures), forUsedResults(op, cts)) {
		s.add(op.Args[i], cotangent{value: dx, mask: b.Broadcast(reached, dx.Shape, op.Axes), dirty: true})
	}
}
