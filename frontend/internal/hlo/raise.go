package hlo

import (
	"slices"

	"github.com/aotc/aotc/ir"
)

// This file makes a Scan of a loop that counts. The rows that it reads and writes at the count become the Scan's own,
// which need no clamp, no copy and no array of zeros to start from.
//
//	while (i < n) { x = xs[i]; h = f(h, x); ys = set(ys, h, i); i = i+1 }  =>  h, ys = scan(h, xs) { f(h, x) }

// A counter is the carry that goes up by 1 in each step, from a first value to a bound.
type counter struct {
	carry        int
	first, steps ir.Size
}

func (e emitter) counter(l loop) (c counter, ok bool) {
	test := l.test.Results[0].From(ir.Elementwise)
	if test == nil || test.Fn != ir.Lt || l.test.Contains(ir.Is(ir.Callback)) {
		return c, false
	}
	if c.carry = slices.Index(l.test.Params, test.Args[0]); c.carry < 0 || !l.start[c.carry].DType.IsSigned() {
		return c, false
	}
	first, knownFirst := e.exactSize(l.start[c.carry])
	bound, knownBound := e.exactSize(test.Args[1])
	if !knownFirst || !knownBound || !e.sizeOf(l.body.Results[c.carry]).Sub(e.sizeOf(l.body.Params[c.carry])).Is(1) {
		return c, false
	}
	return counter{c.carry, first, e.greater(bound.Sub(first), zero)}, true
}

// A direction is the order in which a loop goes through the rows of an array.
type direction uint8

const (
	neither direction = iota
	up
	down
)

// rows is what a loop's body does at its count. Each op is a Gather from an outer array, or a Scatter that sets a row of a carry.
type rows struct {
	reads, writes []*ir.Op
	carries       []int // that the writes fill
}

// rowsOf returns the rows that are taken in each direction.
func (e emitter) rowsOf(l loop, c counter) (found [down + 1]rows) {
	done := ir.Name("#") // the steps so far
	last := c.steps.Sub(one)
	inside := newSizer(append(slices.Clip(e.facts), last.Sub(done)))
	inside.known[l.body.Params[c.carry]] = c.first.Add(done)
	directionOf := func(x, index *ir.Value) direction {
		switch {
		case index.Rank() > 0 || !x.Shape[0].Equal(c.steps):
		case inside.sizeOf(index).Equal(done):
			return up
		case inside.sizeOf(index).Equal(last.Sub(done)):
			return down
		}
		return neither
	}
	uses := map[*ir.Value]int{}
	for _, op := range append(slices.Clip(l.body.Ops), &ir.Op{Args: l.body.Results}) {
		for _, v := range op.Args {
			uses[v]++
		}
	}
	for _, op := range l.body.Ops {
		switch {
		case op.Kind == ir.Gather && len(op.Args) == 2 && op.Args[0].Owner != l.body:
			r := &found[directionOf(op.Args[0], op.Args[1])]
			r.reads = append(r.reads, op)
		case op.Kind == ir.Scatter && op.Fn == ir.NoFn && len(op.Args) == 3 && uses[op.Args[0]] == 1 && uses[op.Results[0]] == 1:
			if i := slices.Index(l.body.Params, op.Args[0]); i >= 0 && l.body.Results[i] == op.Results[0] {
				r := &found[directionOf(op.Args[0], op.Args[2])]
				r.writes, r.carries = append(r.writes, op), append(r.carries, i)
			}
		}
	}
	return found
}

func (r rows) count() int { return len(r.reads) + len(r.writes) }

func (e emitter) raise(l loop, c counter) []*ir.Value {
	if isShortChain(l.body, c.steps) {
		return e.unroll(l, c)
	}
	found := e.rowsOf(l, c)
	r, attrs := found[up], forward(c.steps)
	if found[down].count() > r.count() {
		r, attrs = found[down], backward(c.steps)
	}
	inputs := ir.Map(r.reads, func(op *ir.Op) *ir.Value { return op.Args[0] })
	carried := without(ir.Range(0, len(l.start)), append(slices.Clip(r.carries), c.carry))
	captures := l.body.Close()
	out := e.Loop(attrs, pick(l.start, carried), inputs, func(b *ir.Builder, step *ir.Value, carries, rows []*ir.Value) []*ir.Value {
		params := make([]*ir.Value, len(l.start))
		for i, at := range carried {
			params[at] = carries[i]
		}
		if attrs.Reverse {
			step = b.Apply(ir.Sub, b.DimValue(c.steps.Sub(one)), step)
		}
		params[c.carry] = b.Convert(b.Apply(ir.Add, b.DimValue(c.first), step), l.start[c.carry].DType)
		next := b.InlineWith(l.body, slices.Concat(params, captures), func(b *ir.Builder, op *ir.Op, args []*ir.Value) []*ir.Value {
			if i := slices.Index(r.reads, op); i >= 0 {
				return rows[i : i+1]
			}
			if slices.Contains(r.writes, op) {
				return args[1:2] // the row stands for the carry
			}
			return ir.Copy(b, op, args)
		})
		return pick(next, slices.Concat(carried, r.carries))
	})
	results := make([]*ir.Value, len(l.start))
	for i, at := range slices.Concat(carried, r.carries) {
		results[at] = out[i]
	}
	results[c.carry] = e.Convert(e.DimValue(c.first.Add(c.steps)), l.start[c.carry].DType)
	return results
}

// isShortChain reports whether a loop is a few steps of arithmetic on the elements of large arrays. Unrolled, it is one
// pass over them, and they are never stored. JAX's random bits are five such steps of about 100 ops.
func isShortChain(body *ir.Region, steps ir.Size) bool {
	const mostSteps, mostOps = 8, 1000
	n, static := steps.Static()
	isLarge := func(v *ir.Value) bool {
		elements, static := v.Shape.Elements().Static()
		return !static || elements > smallArray
	}
	isChain := !slices.ContainsFunc(body.Ops, func(op *ir.Op) bool {
		return !op.Kind.Has(ir.Pointwise) && op.Kind != ir.Broadcast && (!op.Kind.Has(ir.OneArray) || slices.ContainsFunc(op.Args, isLarge))
	})
	return static && n <= mostSteps && int(n)*len(body.Ops) <= mostOps && isChain && slices.ContainsFunc(body.Params, isLarge)
}

func (e emitter) unroll(l loop, c counter) []*ir.Value {
	state, captures := l.start, l.body.Close()
	steps, _ := c.steps.Static()
	for range steps {
		state = e.Inline(l.body, state, captures)
	}
	return state
}
