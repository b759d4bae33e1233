package deriv

import (
	"slices"

	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/passes/internal/flow"
)

// The steps that suit a solve need not suit its derivative: a system at rest takes huge ones.
// So each derivative of an Adaptive op is another Adaptive op, which chooses its own. With F
// the op's function and B its adjoint, and ' for the derivative along the vector named:
//
//	          function            adjoint
//	forward   (x, v) -> F'(x) v   (x, v, w) -> B'(x, w) v, B(x, w)
//	reverse   (x, w) -> B(x, w)   (x, w, u) -> B'(x, w) u, F'(x) u
//
// Both adjoints rest on the symmetry of second derivatives. At any order, F and B are only
// differentiated forward, and there the Worst ops in them bring each tangent into their error
// tests. The rules here only wrap F and B in JVP ops, which are expanded if they come to run.

// judged returns the values whose tangents a Worst op in r reads, whether or not a result needs them.
func judged(r *ir.Region) (values []*ir.Value) {
	for _, op := range r.Ops {
		switch op.Kind {
		case ir.Worst:
			values = append(values, op.Operands()...)
		case ir.Scan, ir.While, ir.Switch, ir.Sized:
			values = append(values, slices.Concat(ir.Map(op.Regions, judged)...)...)
		default:
		}
	}
	return values
}

// onTangents returns the arguments that apply the region of an AsLinear or a Worst to its operands' tangents.
func onTangents(b *ir.Builder, op *ir.Op, args, tangents []*ir.Value) []*ir.Value {
	x, captures := op.Split(args)
	return slices.Concat(orZeros(b, tangents[:len(x)], x), captures)
}

// worst copies a Worst op so that it takes in its operands' tangents, and any later derivative of them.
func worst(b *ir.Builder, op *ir.Op, args, tangents []*ir.Value) []*ir.Value {
	others := ir.Copy(b, op, args)
	if len(given(op.Operands(), tangents[:len(op.Operands())])) == 0 {
		return others
	}
	moved := onTangents(b, op, args, tangents)
	own := b.StopGradient(b.Inline(op.Regions[0], moved)[0])
	return []*ir.Value{b.Apply(ir.Max, b.Apply(ir.Max, others[0], own), ir.Copy(b, op, moved)[0])}
}

// A mapping builds the results of a function of x.
type mapping func(b *ir.Builder, x []*ir.Value) []*ir.Value

// A solve is an Adaptive op that has run, with the results that are being differentiated.
type solve struct {
	op        *ir.Op
	x, others []*ir.Value // its operands that have derivatives, and the rest
	counts    []*ir.Value // its integer results
	outputs   []int
	copy      ir.Rule // for the ops in its rules
}

func newSolve(op *ir.Op, args, y []*ir.Value, outputs []int) solve {
	operands, _ := op.Split(args)
	n := op.Rules.Inputs()
	counts := slices.DeleteFunc(slices.Clone(y), func(v *ir.Value) bool { return v.DType.IsFloat() })
	return solve{op, operands[:n], operands[n:], counts, outputs, unchecked}
}

// function is F.
func (s solve) function(b *ir.Builder, x []*ir.Value) []*ir.Value {
	return flow.Pick(b.InlineWith(s.op.Rules.Forward, slices.Concat(x, s.others), s.copy), s.outputs)
}

// adjoint returns B at the outputs' cotangents w.
func (s solve) adjoint(w, wanted []*ir.Value) mapping {
	return func(b *ir.Builder, x []*ir.Value) []*ir.Value {
		dy := orZeros(b, flow.Spread(len(s.op.Results), s.outputs, w), s.op.Results)
		return b.InlineWith(s.op.Rules.Adjoint, slices.Concat(x, s.counts, dy, wanted, s.others), s.copy)
	}
}

// along emits a JVP op that gives f(x), and its tangent as the elements of x at the given places move along v.
func along(b *ir.Builder, f mapping, x []*ir.Value, places []int, v []*ir.Value) (y, dy []*ir.Value) {
	moving := flow.Pick(x, places)
	r := b.Body(ir.Types(moving), func(b *ir.Builder, moved []*ir.Value) []*ir.Value {
		all := slices.Clone(x)
		for i, at := range places {
			all[at] = moved[i]
		}
		return f(b, all)
	})
	out := b.Emit(ir.Attrs{Kind: ir.JVP}, slices.Concat(moving, v), slices.Repeat(ir.Types(r.Results), 2), r)
	return out[:len(out)/2], out[len(out)/2:]
}

// emitAdaptive emits an Adaptive op whose results are all floats.
func emitAdaptive(b *ir.Builder, x []*ir.Value, f mapping, adjoint func(b *ir.Builder, x, dy, wanted []*ir.Value) []*ir.Value) []*ir.Value {
	value := b.Block(func(b *ir.Builder) []*ir.Value { return f(b, x) })
	// The rules are no part of the program, so whatever watches it grow does not see them.
	detached := &ir.Builder{Context: &ir.Context{Pos: b.Pos, Place: b.Place}}
	back := detached.Body(ir.AdjointParams(ir.Types(x), ir.Types(value.Results)), func(b *ir.Builder, params []*ir.Value) []*ir.Value {
		x, _, dy, wanted := ir.SplitAdjoint(params, len(x), len(value.Results))
		return adjoint(b, x, dy, wanted)
	})
	return b.Adaptive(x, value, ir.Rules{Forward: detached.Body(ir.Types(x), f), Adjoint: back})
}

// adaptive solves for the tangents apart from the values, which so stay those of the plain call.
func (f forward) adaptive(b *ir.Builder, op *ir.Op, args, y, tangents []*ir.Value) []*ir.Value {
	s, n := newSolve(op, args, y, f.active.Indices(op.Results)), op.Rules.Inputs()
	moving := slices.DeleteFunc(ir.Range(0, n), func(i int) bool { return tangents[i] == nil })
	if len(moving) == 0 {
		return nil
	}
	function := func(b *ir.Builder, xv []*ir.Value) []*ir.Value {
		_, dy := along(b, s.function, xv[:n], moving, xv[n:])
		return dy
	}
	adjoint := func(b *ir.Builder, xv, w, wanted []*ir.Value) []*ir.Value {
		either := slices.Clone(wanted[:n])
		for i, at := range moving {
			either[at] = b.Apply(ir.Or, wanted[at], wanted[n+i])
		}
		byV, byX := along(b, s.adjoint(w, either), xv[:n], moving, xv[n:])
		return slices.Concat(byX, flow.Pick(byV, moving))
	}
	dy := emitAdaptive(b, slices.Concat(s.x, flow.Pick(tangents, moving)), function, adjoint)
	return flow.Spread(len(y), s.outputs, dy)
}

// adaptive applies an Adaptive's adjoint. What it gives is discarded if all that it was given is.
func (s *sweep) adaptive(op *ir.Op, args []*ir.Value, cts []cotangent) {
	b, y := s.b, s.primal.Get(op.Results)
	outputs := slices.DeleteFunc(ir.Range(0, len(y)), func(i int) bool { return cts[i].absent() })
	var w []*ir.Value
	reached := b.Zeros(ir.Type{DType: ir.Bool})
	for _, i := range outputs {
		w = append(w, cts[i].realValue(b, y[i].Type))
		nonEmpty := b.Apply(ir.Lt, b.Int(0), b.DimValue(y[i].Shape.Elements()))
		reached = b.Apply(ir.Or, reached, b.Apply(ir.And, nonEmpty, cts[i].reached(b)))
	}
	moving := s.active.Indices(op.Args[:op.Rules.Inputs()])
	for i, dx := range newSolve(op, args, y, outputs).backward(b, w, moving) {
		s.add(op.Args[moving[i]], cotangent{value: dx, mask: b.Broadcast(reached, dx.Shape, nil), dirty: true})
	}
}

// backward returns the cotangents of the operands at the places moving, given w for the outputs.
func (s solve) backward(b *ir.Builder, w []*ir.Value, moving []int) []*ir.Value {
	n := len(s.x)
	function := func(b *ir.Builder, xw []*ir.Value) []*ir.Value {
		wanted := slices.Repeat([]*ir.Value{b.Zeros(ir.Type{DType: ir.Bool})}, n)
		for _, at := range moving {
			wanted[at] = b.Full(ir.Type{DType: ir.Bool}, 1)
		}
		return flow.Pick(s.adjoint(xw[n:], wanted)(b, xw[:n]), moving)
	}
	adjoint := func(b *ir.Builder, xw, u, wanted []*ir.Value) []*ir.Value {
		s := s
		s.copy = bothWays
		_, byX := along(b, s.adjoint(xw[n:], wanted[:n]), xw[:n], moving, u)
		_, byW := along(b, s.function, xw[:n], moving, u)
		return slices.Concat(byX, byW)
	}
	return emitAdaptive(b, slices.Concat(s.x, w), function, adjoint)
}

// unchecked copies an op for a derivative's own solve. That checks nothing again, and is kept only as far as it is used.
func unchecked(b *ir.Builder, op *ir.Op, args []*ir.Value) []*ir.Value {
	return copyUnchecked(b, op, args, "unchecked", unchecked)
}

func copyUnchecked(b *ir.Builder, op *ir.Op, args []*ir.Value, ruleName string, rule ir.Rule) []*ir.Value {
	switch {
	case op.Kind == ir.Assert:
		return nil
	case op.Kind == ir.Call && op.Callee.Holds(ir.Assert, ir.While, ir.CustomVJP):
		return b.CopyCall(op, ruleName, args, rule)
	default:
		return repeat(b, op, args, rule)
	}
}

// bothWays is unchecked that gives each CustomVJP a forward rule, the transpose of its pullback.
// Reverse mode twice over is open to a CustomVJP, and here it takes a JVP.
func bothWays(b *ir.Builder, op *ir.Op, args []*ir.Value) []*ir.Value {
	if op.Kind != ir.CustomVJP || op.IsImported() {
		return copyUnchecked(b, op, args, "both ways", bothWays)
	}
	x, captures := op.Split(args)
	in, out := ir.Types(x), ir.Types(op.Results)
	value := b.Body(in, func(b *ir.Builder, x []*ir.Value) []*ir.Value {
		return b.InlineWith(op.Regions[0], slices.Concat(x, captures), bothWays)
	})
	rule := b.Body(slices.Concat(in, out, in), func(b *ir.Builder, params []*ir.Value) []*ir.Value {
		xy, dx := params[:len(in)+len(out)], params[len(in)+len(out):]
		pullback := b.Body(out, func(b *ir.Builder, dy []*ir.Value) []*ir.Value {
			return b.InlineWith(op.Regions[1], slices.Concat(xy, dy, captures), bothWays)
		})
		return b.Emit(ir.Attrs{Kind: ir.VJP}, slices.Concat(ir.Map(out, b.Zeros), dx), slices.Concat(in, out), pullback)[len(in):]
	})
	return b.Emit(ir.Attrs{Kind: ir.CustomJVP}, x, out, value, rule)
}
