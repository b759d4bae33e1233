package deriv

import (
	"slices"

	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/passes/internal/axes"
	"github.com/aotc/aotc/passes/internal/flow"
	"github.com/aotc/aotc/passes/internal/tuning"
)

// Reverse mode through a loop. The forward run stacks each carry and each value
// worth saving. The backward run recomputes a step from those, and transposes it.
// Whatever it does not read is dead code, so the tape keeps only what is needed.
//
//	forward:   (c, x; w)                  -> (c, y, tape)
//	backward:  (dc, dw, x, tape, dy; w)   -> (dc, dw, dx)

// worthSaving returns the values of a loop's body that are better stacked than
// recomputed: products, which are costly, and gathers and sums of the loop's state, which may
// spare the tape the whole of that. An extreme is left out if it has a derivative,
// as that compares it with an operand that must be computed in just the same way.
func (s *sweep) worthSaving(op *ir.Op) []*ir.Value {
	if op.Blocks {
		return nil
	}
	body := op.Regions[0]
	varying := flow.Dependence(body).After(body.Params[1 : 1+op.Carries])
	var saved []*ir.Value
	for _, inner := range body.Ops {
		reads := inner.Kind == ir.Gather || inner.Kind == ir.Reduce && (inner.Fn == ir.Add || inner.Results[0].DType.IsFloat() && !s.active[inner.Results[0]])
		if reads && varying[inner.Args[0]] || inner.Kind == ir.Dot && (varying.Any(inner.Args) || op.Carries > 0 && hasLongSums(inner)) {
			saved = append(saved, inner.Results[0])
		}
	}
	return saved
}

// hasLongSums reports whether each element of a Dot takes so many terms that it is quicker to load than to compute again.
func hasLongSums(dot *ir.Op) bool {
	return !axes.Within(dot.Args[0].Shape[dot.Args[0].Rank()-1], tuning.JoinedAxis)
}

// taped runs a loop as the Scan that attrs describes, and returns its results and its tape.
func (s *sweep) taped(op *ir.Op, attrs ir.Attrs, args []*ir.Value) (results, tape []*ir.Value) {
	body, n := op.Regions[0], op.Carries
	operands, captures := op.Split(args)
	out := s.b.Loop(attrs, operands[:n], operands[n:], func(b *ir.Builder, step *ir.Value, carries, rows []*ir.Value) []*ir.Value {
		env := b.Replace(body, slices.Concat([]*ir.Value{step}, carries, rows, captures), s.copy)
		return slices.Concat(env.Get(body.Results), carries, env.Get(s.worthSaving(op)))
	})
	return out[:len(op.Results)], out[len(op.Results):]
}

// counted runs a While, and returns its results and the number of its steps.
func counted(b *ir.Builder, op *ir.Op, attrs ir.Attrs, args []*ir.Value, rule ir.Rule) (results, steps []*ir.Value) {
	operands, captures := op.Split(args)
	n := op.Carries
	out := b.Loop(attrs, append(operands, b.Int(0)), nil, func(b *ir.Builder, step *ir.Value, carries, _ []*ir.Value) []*ir.Value {
		next := b.InlineWith(op.Regions[0], slices.Concat([]*ir.Value{step}, carries[:n], captures), rule)
		return append(next, b.Apply(ir.Add, step, b.Int(1)))
	})
	return out[:n], out[n:]
}

// while reruns a While as a Scan of the length that was counted.
func (s *sweep) while(op *ir.Op, args []*ir.Value, cts []cotangent) {
	var touched []*ir.Value
	for _, v := range op.Args {
		if s.active[v] && !slices.Contains(touched, v) {
			touched = append(touched, v)
		}
	}
	steps := s.b.FreshSize()
	s.set(touched, s.withSize(steps, s.tapes[op][0], func(inner *sweep) []cotangent {
		attrs := ir.Attrs{Kind: ir.Scan, Sizes: ir.Shape{ir.Name(steps)}}
		inner.set(touched, s.get(touched))
		_, tape := inner.taped(op, attrs, args)
		inner.scan(op, attrs, args, tape, cts)
		return inner.get(touched)
	}))
}
