// Package adaptive holds what a method needs to control the error of its derivatives as it does that of its value.
//
// The method is written twice, forward and as its adjoint, and given to [Solve]. Neither is ever
// transposed. Both may be differentiated forward, any number of times, and see those derivatives
// through [Worst] and [AsLinear].
package adaptive

import (
	"github.com/aotc/aotc/frontend/aot"
	"github.com/aotc/aotc/frontend/internal/common"
	"github.com/aotc/aotc/ir"
)

// A Method is a function of some floats, x. Nothing that it captures may be differentiated.
type Method struct {
	// Value gives the results, and is never differentiated. Forward gives the same for forward mode.
	Value, Forward func(x []aot.Array) []aot.Array
	// Adjoint returns the cotangents of x, given dy for the results. The counts are the integers
	// among those results. Each of wanted is a bool, known by the time that the derivative is built,
	// and is false if nothing reads that cotangent.
	Adjoint func(x, counts, dy, wanted []aot.Array) []aot.Array
}

// Solve applies m to x. A solve is thousands of ops, and an optimiser traces its objective in
// a dozen places, so equal solves are counted, differentiated and compiled once.
func Solve(x []aot.Array, m Method) []aot.Array { return aot.Call(x, m.emit) }

func (m Method) emit(x []aot.Array) []aot.Array {
	g := x[0].Graph()
	operands := common.Tracer.Values(g, x)
	in := ir.Types(operands)
	value := region(g, ir.Adaptive, nil, func([]aot.Array) []aot.Array { return m.Value(x) })
	forward := region(g, ir.Adaptive, in, m.Forward)
	adjoint := region(g, ir.Adaptive, ir.AdjointParams(in, ir.Types(value.Results)), func(params []aot.Array) []aot.Array {
		return m.Adjoint(ir.SplitAdjoint(params, len(x), len(value.Results)))
	})
	common.Tracer.Release(g, forward)
	common.Tracer.Release(g, adjoint)
	return common.Tracer.Arrays(g, common.Tracer.Builder(g).Adaptive(operands, value, ir.Rules{Forward: forward, Adjoint: adjoint}))
}

// region traces an open region for an op of the given kind.
func region(g *aot.Graph, kind ir.Kind, params []ir.Type, body func([]aot.Array) []aot.Array) *ir.Region {
	return common.Tracer.Builder(g).Body(params, func(b *ir.Builder, params []*ir.Value) []*ir.Value {
		b.Within = kind
		return common.Tracer.Within(g, b, func() []aot.Array { return body(common.Tracer.Arrays(g, params)) })
	})
}

// A Measure gives the size of some arrays, or that of their derivatives in their place.
// It is not negative. What it captures stays the same for all of them.
type Measure func(x ...aot.Array) aot.Array

// AsLinear returns the measure of x. Each of its derivatives is the measure of that derivative of x.
func AsLinear(measure Measure, x ...aot.Array) aot.Array { return measured(ir.AsLinear, measure, x) }

// Worst returns the greatest measure of any derivative of x that is being taken.
// If there is none it is 0, and costs nothing.
func Worst(measure Measure, x ...aot.Array) aot.Array { return measured(ir.Worst, measure, x) }

func measured(kind ir.Kind, measure Measure, x []aot.Array) aot.Array {
	g := x[0].Graph()
	operands := common.Tracer.Values(g, x)
	r := region(g, kind, ir.Types(operands), func(x []aot.Array) []aot.Array { return []aot.Array{measure(x...)} })
	return common.Tracer.Arrays(g, common.Tracer.Builder(g).Branch(ir.Attrs{Kind: kind}, operands, r))[0]
}

// Matters is true for each element of x that is not 0, or has a derivative that is not.
func Matters(x aot.Array) aot.Array {
	return x.Ne(0).Or(Worst(func(x ...aot.Array) aot.Array { return x[0].Abs() }, x).Ne(0))
}

// Sized calls body with the integer n as a size, which the shapes of its results must not mention.
func Sized(n aot.Array, body func(n aot.Dim) []aot.Array) []aot.Array {
	g := n.Graph()
	return common.Tracer.Arrays(g, common.Tracer.Builder(g).Sized(common.Tracer.Values(g, []aot.Array{n})[0], func(b *ir.Builder, n ir.Size) []*ir.Value {
		return common.Tracer.Within(g, b, func() []aot.Array { return body(common.Tracer.Dim(g, n)) })
	}))
}

// Fixed reports whether x is sure to have no derivative, as its floats come only from constants and the export's arguments.
func Fixed(x aot.Array) bool {
	top := common.Tracer.Builder(x.Graph())
	for top.Parent != nil {
		top = top.Parent
	}
	seen := map[*ir.Value]bool{}
	for work := common.Tracer.Values(x.Graph(), []aot.Array{x}); len(work) > 0; work = work[1:] {
		v := work[0]
		if seen[v] || v.Owner == top.Region || !v.DType.IsFloat() || v.From(ir.StopGradient) != nil {
			continue
		}
		if v.Op == nil {
			return false
		}
		seen[v], work = true, append(work, v.Op.Args...)
	}
	return true
}
