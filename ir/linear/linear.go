// Package linear follows cotangents through the VJP of an imported function. It is part of the compiler and is not offered to programs.
//
// Forward mode transposes a VJP, which is right only if that is linear in its cotangents. One from a jax.custom_vjp need not be, as when
// it clips them. Here each of its ops must be linear, which refuses some that are so only as a whole, such as an iterative solver.
package linear

import (
	"math"
	"slices"

	"github.com/aotc/aotc/ir"
)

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

// A linearity holds the degree of each value that a region computes, and the place of the first op that is to blame for one that is other.
type linearity struct {
	degrees map[*ir.Value]degree
	blamed  ir.Pos
}

// follow finds the degrees in r, given its parameters that are cotangents, and some of those that are taken as 0.
func follow(r *ir.Region, cotangents, absent []*ir.Value) *linearity {
	l := &linearity{degrees: map[*ir.Value]degree{}}
	l.region(r, ir.Map(r.Params, func(v *ir.Value) degree {
		switch {
		case !v.DType.IsFloat() || !slices.Contains(cotangents, v):
			return constant
		case slices.Contains(absent, v):
			return zero
		}
		return linear
	}))
	return l
}

// In reports whether r's float results are linear in some of its parameters, and if not, where they cease to be.
func In(r *ir.Region, cotangents []*ir.Value) (blamed ir.Pos, ok bool) {
	l := follow(r, cotangents, nil)
	for _, v := range r.Results {
		if v.DType.IsFloat() && sum(l.degrees[v], linear) != linear {
			if l.blamed.File == "" && v.Op != nil {
				return v.Op.Pos, false
			}
			return l.blamed, false
		}
	}
	return ir.Pos{}, true
}

// Without returns the rule that copies r with zeros in place of all that is linear in the absent cotangents alone. So a result
// that a program does not use costs its gradient nothing, and cannot bring a NaN into it as 0 times infinity.
func Without(r *ir.Region, cotangents, absent []*ir.Value) ir.Rule {
	all, some := follow(r, cotangents, nil), follow(r, cotangents, absent)
	var rule ir.Rule
	rule = func(b *ir.Builder, op *ir.Op, args []*ir.Value) []*ir.Value {
		results := b.CopyWith(op, args, rule)
		for i, v := range op.Results {
			if all.degrees[v] == linear && some.degrees[v] == zero {
				results[i] = b.Zeros(v.Type)
			}
		}
		return results
	}
	return rule
}

func (l *linearity) region(r *ir.Region, params []degree) []degree {
	degrees := l.degrees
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
	case ir.Vmap, ir.CustomVJP:
		return l.region(op.Regions[0], args)
	case ir.VJP:
		if own := len(op.Own(op.Regions[0])); own == 1 && len(args) == 2 && args[0] == zero { // of a pool, which is linear
			return []degree{constant, args[1]}
		}
	case ir.Root: // a linear system, whose solution is as linear as its right-hand side is
		equation := linearity{degrees: map[*ir.Value]degree{}} // which holds for any x, and so is not to be simplified
		if residual := equation.region(op.Regions[0], slices.Concat([]degree{zero}, args[1:]))[0]; residual != linear {
			return all(residual)
		}
		return equation.region(op.Regions[0], slices.Concat([]degree{linear}, args[1:]))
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
		// A NaN, with which JAX fills the result of a solver that failed, is as linear as 0 is.
		matters := func(x ir.Scalar) bool { return math.Abs(op.Results[0].DType.Float(x)) > 0 }
		if op.Kind == ir.Const && len(op.Data) > 0 && !slices.ContainsFunc(op.Data, matters) {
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
