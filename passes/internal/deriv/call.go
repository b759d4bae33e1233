package deriv

import (
	"fmt"
	"slices"

	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/passes/internal/flow"
)

// A callee is differentiated once for each pattern of activity, however many calls it has. Reverse mode
// makes two functions of it. The first also gives the residuals: the values that would be costly to
// compute again. Those that the second does not read are dead code, and are dropped from both.
//
//	callee:    x                    -> y
//	tangent:   (x, dx)              -> (y, dy)
//	forward:   x                    -> (y, residuals)
//	backward:  (x, residuals, dy)   -> dx

func (f forward) call(b *ir.Builder, op *ir.Op, args, tangents []*ir.Value) (y, dy []*ir.Value) {
	wanted, n := f.active.Indices(op.Results), len(args)
	out := b.Derive(op, fmt.Sprint("tangent", wanted), slices.Concat(args, tangents), func(b *ir.Builder, body *ir.Region, params []*ir.Value) []*ir.Value {
		active := flow.Derivatives(body).Between(given(body.Params, params[n:]), flow.Pick(body.Results, wanted))
		y, dy := forward{active, ir.Env{}}.region(b, body, params[:n], params[n:])
		return slices.Concat(y, flow.Pick(dy, wanted))
	})
	return out[:len(op.Results)], flow.Spread(len(op.Results), wanted, out[len(op.Results):])
}

// A pattern is all that the two halves of a callee's gradient depend on, beside the callee.
type pattern struct {
	wrt, seeded   []int // the places of the active arguments and results
	again, inLoop bool
}

func (s *sweep) patternOf(call *ir.Op) pattern {
	return pattern{s.active.Indices(call.Args), s.active.Indices(call.Results), s.again, s.inLoop}
}

// start returns a callee's body as it will be differentiated, and a sweep for it.
func (p pattern) start(b *ir.Builder, body *ir.Region) (*ir.Region, *sweep) {
	body, active := prepared(b, body, func(r *ir.Region) flow.Set {
		return flow.Derivatives(r).Between(flow.Pick(r.Params, p.wrt), flow.Pick(r.Results, p.seeded))
	})
	s := newSweep(b, active)
	s.again, s.inLoop = p.again, p.inLoop
	return body, s
}

// isResidual reports whether the results of op are better passed to the backward function than computed there.
func isResidual(op *ir.Op) bool {
	return !op.Kind.Has(ir.Source|ir.Layout) && op.Kind != ir.Pad && op.Kind != ir.StopGradient && (op.Kind != ir.Elementwise || !flow.Quick(op.Fn))
}

// callForward emits the forward half of an active Call, and returns its results and its residuals.
func (s *sweep) callForward(op *ir.Op, args []*ir.Value) (results, residuals []*ir.Value) {
	p := s.patternOf(op)
	out := s.b.Derive(op, fmt.Sprint("forward", p), args, func(b *ir.Builder, body *ir.Region, params []*ir.Value) []*ir.Value {
		body, inner := p.start(b, body)
		var residuals []*ir.Value
		inner.exchange = func(values []*ir.Value) []*ir.Value {
			residuals = append(residuals, values...)
			return values
		}
		inner.forward(body, params, nil)
		return slices.Concat(inner.primal.Get(body.Results), residuals)
	})
	n := len(op.Results)
	return out[:n:n], out[n:]
}

// callBackward emits the backward half.
func (s *sweep) callBackward(op *ir.Op, args []*ir.Value, cts []cotangent) {
	p, residuals := s.patternOf(op), s.tapes[op]
	p.again = true
	seeds, shape := passed(cts)
	out := s.b.Derive(op, fmt.Sprint("backward", p, shape), slices.Concat(args, residuals, seeds), func(b *ir.Builder, body *ir.Region, params []*ir.Value) []*ir.Value {
		body, inner := p.start(b, body)
		// The forward run is built again, in the same order. Each residual replaces its copy, which is left for Prune.
		rest := params[len(args):]
		inner.exchange = func(values []*ir.Value) []*ir.Value {
			values, rest = rest[:len(values):len(values)], rest[len(values):]
			return values
		}
		inner.forward(body, params[:len(args)], nil)
		inner.backward(body, received(b, rest, cts))
		var parts []*ir.Value
		for _, c := range inner.get(flow.Pick(body.Params, p.wrt)) {
			parts = append(parts, c.clean(b), c.mask, c.all)
		}
		return parts
	})
	for i, at := range p.wrt {
		s.add(op.Args[at], fromParts(out, i))
	}
}

// partsOfCotangent counts the values that stand for one across a call: its value, its mask and its all. Any may be nil.
const partsOfCotangent = 3

func fromParts(parts []*ir.Value, i int) cotangent {
	own := parts[partsOfCotangent*i:]
	return cotangent{value: own[0], mask: own[1], all: own[2]}
}

// testsSizes reports whether c.all is a condition on sizes. The rules can often see through one, so a callee is given its formula.
func (c cotangent) testsSizes() bool { return c.all != nil && c.all.IsFixed() }

// passed returns the arguments that pass some cotangents to a callee, and a text for all else that it is told of them.
func passed(cts []cotangent) (parts []*ir.Value, shape string) {
	for _, c := range cts {
		if shape += fmt.Sprint(c.dirty); c.testsSizes() {
			b := ir.NewBuilder()
			shape += b.Return(b.Recompute(c.all)).String()
			c.all = nil
		}
		parts = append(parts, c.value, c.mask, c.all)
	}
	return parts, shape
}

// received undoes passed, inside the callee.
func received(b *ir.Builder, parts []*ir.Value, outside []cotangent) []cotangent {
	return ir.Map(ir.Range(0, len(outside)), func(i int) cotangent {
		c := fromParts(parts, i)
		if c.dirty = outside[i].dirty; outside[i].testsSizes() {
			c.all = b.Recompute(outside[i].all)
		}
		return c
	})
}
