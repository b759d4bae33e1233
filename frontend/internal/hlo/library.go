package hlo

import (
	"github.com/aotc/aotc/frontend/aot"
	"github.com/aotc/aotc/frontend/fft"
	"github.com/aotc/aotc/frontend/internal/common"
	"github.com/aotc/aotc/ir"
)

// library applies a function that is written with package aot. It is traced by itself, and then copied in.
func (e emitter) library(args []*ir.Value, f func(args []aot.Array) []aot.Array) []*ir.Value {
	trace := common.Tracer.Builder(e.g)
	defer func(pos ir.Pos) { trace.Pos = pos }(trace.Pos)
	trace.Pos = e.Pos
	body, _ := common.Tracer.Function(e.g, ir.Types(args), f)
	return e.InlineWith(body, args, valuesOnly)
}

func (e emitter) library1(x *ir.Value, f func(aot.Array) aot.Array) *ir.Value {
	return e.library([]*ir.Value{x}, func(args []aot.Array) []aot.Array { return []aot.Array{f(args[0])} })[0]
}

func (e emitter) dim(n ir.Size) aot.Dim { return common.Tracer.Dim(e.g, n) }

// valuesOnly copies an op of a library's without its checks, which are of its own indices, or its derivative, which is JAX's business.
// A triangular solve keeps its Root, since forward mode transposes those in a VJP.
func valuesOnly(b *ir.Builder, op *ir.Op, args []*ir.Value) []*ir.Value {
	switch op.Kind {
	case ir.Assert:
		return nil
	case ir.CustomJVP:
		return b.InlineWith(op.Regions[0], args, valuesOnly)
	default:
		return b.CopyWith(op, args, valuesOnly)
	}
}

// fft transforms the last axes one after another. A real transform is real along the very last.
func (s site) fft() value {
	const (
		complexForward = iota
		complexInverse
		realForward
		realInverse
	)
	x, lengths := s.args[0], s.sizes("fft_length")
	axes := ir.Range(x.Rank()-len(lengths), x.Rank())
	switch others := axes[:len(axes)-1]; s.number("fft_type") {
	case complexForward:
		return s.transform(x, axes, fft.Forward)
	case complexInverse:
		return s.transform(x, axes, fft.Inverse)
	case realForward:
		x = s.transform(value{x.Value, x.Value}, axes[len(others):], func(x fft.Complex) fft.Complex { return fft.Real(x.Re) })
		return s.transform(x, others, fft.Forward)
	case realInverse:
		x = s.transform(x, others, fft.Inverse)
		return plain(s.library(flatten([]value{x}), func(parts []aot.Array) []aot.Array {
			return []aot.Array{fft.InverseReal(fft.Complex{Re: parts[0], Im: parts[1]}, s.dim(lengths[len(others)]))}
		})[0])
	}
	s.malformed("it has the type %d", s.number("fft_type"))
	return value{}
}

func (e emitter) transform(x value, axes []int, f func(fft.Complex) fft.Complex) value {
	last := x.Rank() - 1
	for _, axis := range axes {
		x = x.each(func(v *ir.Value) *ir.Value { return e.MoveAxis(v, axis, last) })
		parts := e.library(flatten([]value{x}), func(parts []aot.Array) []aot.Array {
			y := f(fft.Complex{Re: parts[0], Im: parts[1]})
			return []aot.Array{y.Re, y.Im}
		})
		x = value{parts[0], parts[1]}.each(func(v *ir.Value) *ir.Value { return e.MoveAxis(v, last, axis) })
	}
	return x
}
