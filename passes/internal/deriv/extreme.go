package deriv

import (
	"math"
	"slices"

	"github.com/aotc/aotc/ir"
)

// SpellOutExtremes rewrites each Scatter of a Max or Min that may be differentiated, into ops that have rules.
//
//	scatter fn=max x, v, i  =>  old = gather x, i; scatter x, (the best of old and v at each index), i
//
// A rule of its own would need the elements that were overwritten, and a loop would then keep the whole array
// for each step. As a Gather they are taped like any other read. For the same reason this comes before every pass
// that moves updates, and so before two can be merged, which would change their shares of a tie.
func SpellOutExtremes(f *ir.Func) *ir.Func {
	if !holdsExtreme(f.Body) {
		return f
	}
	var outside, within ir.Rule
	outside = func(b *ir.Builder, op *ir.Op, args []*ir.Value) []*ir.Value {
		switch op.Kind {
		case ir.JVP, ir.VJP, ir.Adaptive: // whose rules hold derivatives
			return within(b, op, args)
		case ir.Call:
			return b.CopyCall(op, "with extremes spelt out under its derivatives", args, outside)
		default:
			return b.CopyWith(op, args, outside)
		}
	}
	within = ir.Deep(func(b *ir.Builder, op *ir.Op, args []*ir.Value) []*ir.Value {
		switch {
		case op.IsImported(): // its indices, unlike the tracer's, may be out of range
			return ir.Copy(b, op, args)
		case scattersExtreme(op):
			x, indices := args[0], args[2:]
			return []*ir.Value{b.Scatter(ir.NoFn, x, newElements(b, op.Fn, x, args[1], indices), indices...)}
		case op.Kind == ir.Call:
			return b.CopyCall(op, "with extremes spelt out", args, within)
		}
		return b.CopyWith(op, args, within)
	})
	return f.Transform(outside)
}

func scattersExtreme(op *ir.Op) bool {
	return op.Kind == ir.Scatter && (op.Fn == ir.Max || op.Fn == ir.Min) && op.Results[0].DType.IsFloat()
}

// holdsExtreme also looks in the regions that are never run, and in the rules of adaptive solves. The adjoint runs nothing that the forward rule does not.
func holdsExtreme(r *ir.Region) (found bool) {
	for _, f := range (&ir.Func{Body: r}).WithCallees() {
		f.Body.Walk(func(op *ir.Op) {
			found = found || scattersExtreme(op) || op.Rules != nil && holdsExtreme(op.Rules.Forward)
		})
	}
	return found
}

// needLinear refuses a Scatter that SpellOutExtremes should have rewritten.
func needLinear(op *ir.Op) {
	if scattersExtreme(op) {
		panic(ir.NoRule("derivative of a Max or Min", op.Kind))
	}
}

// newElements returns what each indexed element of x becomes. No array here is larger than the updates: those
// for one element meet in the row of the last of them, which also holds the old element.
func newElements(b *ir.Builder, fn ir.Fn, x, updates *ir.Value, indices []*ir.Value) *ir.Value {
	old := b.Gather(x, indices...)
	if distinct(indices) {
		return b.Apply(fn, old, updates)
	}
	order, row := lastWriters(b, x, indices)
	flat := slices.Concat(ir.Shape{order.Shape.Elements()}, updates.Shape[order.Rank():])
	meet := func(fn ir.Fn, olds, news *ir.Value) *ir.Value {
		return b.Gather(b.Scatter(fn, b.Reshape(olds, flat), news, row), row)
	}
	best := meet(fn, b.StopGradient(old), b.StopGradient(updates))

	// The result is best less the mean distance of its ties from it. That is 0, and has the derivative of
	// their mean, whose own value might round or overflow. An infinity is its own mean, and so is measured from 0.
	f := formula{b, x.DType}
	origin := f.finiteOrZero(best)
	overTies := func(of func(v *ir.Value) *ir.Value) *ir.Value {
		tied := func(v *ir.Value) *ir.Value { return masked(b, contends(b, fn, v, best), of(v)) }
		return meet(ir.Add, tied(old), tied(updates))
	}
	distance := overTies(func(v *ir.Value) *ir.Value { return b.Convert(b.Apply(ir.Sub, origin, v), ir.F64) })
	count := overTies(func(v *ir.Value) *ir.Value { return b.Full(ir.Type{DType: ir.F64, Shape: v.Shape}, 1) })
	count = b.Apply(ir.Select, b.Apply(ir.Eq, best, best), count, b.Full(count.Type, math.NaN()))
	return b.Apply(ir.Sub, origin, b.Convert(b.Apply(ir.Div, distance, count), x.DType))
}
