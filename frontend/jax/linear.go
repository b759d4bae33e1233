package jax

import (
	"slices"

	"github.com/aotc/aotc/ir"
)

// Forward mode transposes a VJP, which is right only if that is linear in its cotangents. One from a jax.custom_vjp need not be, as when it clips
// them. This file shows that it is by following its ops, each of which must be linear. It refuses some that are linear as a whole, such as an iterative solver.

// A degree says how a value depends on the cotangents.
type degree uint8

const (
	zero degree = iota // it is 0, and so is both constant and linear
	constant
	linear
	other
)

// sum returns the degree of a value that is either of two others, or their sum.
func sum(a, b degree) degree {
	if a == b || min(a, b) == zero {
		return max(a, b)
	}
	return other
}

func product(a, b degree) degree {
	switch {
	case max(a, b) == other, a == linear && b == linear:
		return other
	case min(a, b) == zero:
		return zero
	}
	return max(a, b)
}

// A linearity finds degrees. It keeps the place of the first op that is to blame for one that is other.
type linearity struct{ blamed ir.Pos }

// isLinear reports whether r's float results are linear in the float parameters after the first few.
func isLinear(r *ir.Region, fixed int) (blamed ir.Pos, ok bool) {
	params := slices.Repeat([]degree{constant}, len(r.Params))
	for i, v := range r.Params[fixed:] {
		if v.DType.IsFloat() {
			params[fixed+i] = linear
		}
	}
	var l linearity
	for i, d := range l.region(r, params) {
		if v := r.Results[i]; v.DType.IsFloat() && sum(d, linear) != linear {
			if l.blamed.File == "" && v.Op != nil {
				return v.Op.Pos, false
			}
			return l.blamed, false
		}
	}
	return ir.Pos{}, true
}

func (l *linearity) region(r *ir.Region, params []degree) []degree {
	degrees := map[*ir.Value]degree{}
	of := func(values []*ir.Value) []degree {
		return ir.Map(values, func(v *ir.Value) degree { return degrees[v] })
	}
	for i, v := range r.Params {
		degrees[v] = params[i]
	}
	for _, op := range r.Ops {
		for i, d := range l.op(op, of(op.Args)) {
			if degrees[op.Results[i]] = d; d == other && l.blamed.File == "" {
				l.blamed = op.Pos
			}
		}
	}
	return of(r.Results)
}

func varies(degrees ...degree) bool { return len(degrees) > 0 && slices.Max(degrees) >= linear }

// opaque is the degree of a function about which nothing is known.
func opaque(args ...degree) degree {
	if varies(args...) {
		return other
	}
	return constant
}

// given returns d unless some values that choose or index vary.
func given(d degree, choosers ...degree) degree {
	if varies(choosers...) {
		return other
	}
	return d
}

func (l *linearity) op(op *ir.Op, args []degree) []degree {
	all := func(d degree) []degree { return slices.Repeat([]degree{d}, len(op.Results)) }
	switch op.Kind {
	case ir.Scan, ir.While:
		return l.loop(op, args)
	case ir.Switch:
		results := all(zero)
		for _, r := range op.Regions {
			for i, d := range l.region(r, args[1:]) {
				results[i] = given(sum(results[i], d), args[0])
			}
		}
		return results
	case ir.Vmap:
		return l.region(op.Regions[0], args)
	case ir.VJP: // the translation makes one only of a linear function, at zeros
		return append(all(zero)[1:], args[1])
	case ir.Root: // a linear system, whose solution is as linear as its right-hand side is
		if residual := l.region(op.Regions[0], slices.Concat([]degree{zero}, args[1:]))[0]; residual != linear {
			return all(residual)
		}
		return l.region(op.Regions[0], slices.Concat([]degree{linear}, args[1:]))
	case ir.Builtin:
		if op.Routine == ir.Fourier {
			return all(sum(args[0], args[1]))
		}
	default:
		if op.Kind.Has(ir.OneArray) {
			return all(array(op, args))
		}
	}
	return all(opaque(args...))
}

// loop raises the degrees of the carries until a step no longer changes them.
func (l *linearity) loop(op *ir.Op, args []degree) []degree {
	params := slices.Concat([]degree{constant}, args)
	for carries := params[1 : 1+op.Carries]; ; {
		results, before := l.region(op.Regions[0], params), slices.Clone(carries)
		for i := range carries {
			if carries[i] = sum(carries[i], results[i]); op.Kind == ir.While {
				carries[i] = given(carries[i], carries[0])
			}
		}
		if slices.Equal(before, carries) {
			return slices.Concat(carries, results[len(carries):])
		}
	}
}

func array(op *ir.Op, args []degree) degree {
	switch {
	case op.Kind.Has(ir.Source):
		if op.Kind == ir.Const && len(op.Data) > 0 && !slices.ContainsFunc(op.Data, func(x ir.Scalar) bool { return op.Results[0].DType.Float(x) != 0 }) {
			return zero
		}
		return constant
	case op.Kind == ir.Elementwise && op.Fn == ir.Convert && (args[0] == zero || op.Results[0].DType.IsFloat()):
		return args[0]
	case op.Kind == ir.Elementwise:
		return elementwise(op.Fn, args)
	case op.Kind == ir.Dot:
		return product(args[0], args[1])
	case op.Kind == ir.Gather:
		return given(args[0], args[1:]...)
	case !op.Kind.Has(ir.Linear), op.Fn != ir.NoFn && op.Fn != ir.Add:
		return opaque(args...)
	case op.Kind == ir.Scatter:
		return given(sum(args[0], args[1]), args[2:]...)
	}
	d := zero
	for _, part := range args {
		d = sum(d, part)
	}
	return d
}

func elementwise(fn ir.Fn, args []degree) degree {
	switch fn {
	case ir.Neg:
		return args[0]
	case ir.Add, ir.Sub:
		return sum(args[0], args[1])
	case ir.Mul:
		return product(args[0], args[1])
	case ir.Div:
		return given(args[0], args[1])
	case ir.Select:
		return given(sum(args[1], args[2]), args[0])
	default:
		return opaque(args...)
	}
}
