// Package deriv expands JVP and VJP ops into ordinary ones.
//
// Each formula is written once, as a partial derivative, and serves both modes.
// Forward mode pushes tangents through the ops. Reverse mode runs the ops, then
// applies the transpose of each one's derivative, last first, adding into an
// accumulator for each value. A missing tangent or cotangent is a symbolic zero.
package deriv

import "github.com/aotc/aotc/ir"

// masked returns x where mask is true or nil, and 0 elsewhere.
func masked(b *ir.Builder, mask, x *ir.Value) *ir.Value {
	if mask == nil {
		return x
	}
	return b.Apply(ir.Select, mask, x, b.Zeros(x.Type))
}

// plus adds values, either of which may be a symbolic zero.
func plus(b *ir.Builder, x, y *ir.Value) *ir.Value {
	switch {
	case x == nil:
		return y
	case y == nil:
		return x
	}
	return b.Apply(ir.Add, x, y)
}

// orZeros returns values with each symbolic zero made real, in the type of its match in like.
func orZeros(b *ir.Builder, values, like []*ir.Value) []*ir.Value {
	return ir.Map(ir.Range(0, len(values)), func(i int) *ir.Value {
		if values[i] == nil {
			return b.Zeros(like[i].Type)
		}
		return values[i]
	})
}

// noRule explains why a program cannot be differentiated through op, which is a Callback, a Replay or a CustomVJP.
func noRule(op *ir.Op) *ir.Error {
	if op.Refusal != "" {
		return op.Refused()
	}
	if op.Kind == ir.CustomVJP {
		return &ir.Error{
			Pos: op.Pos, Message: "CustomVJP has no forward-mode derivative",
			Remedy: "use Grad, VJP, Jacobian, Hessian or HVP, or write the rule with aot.CustomJVP",
		}
	}
	return &ir.Error{
		Pos: op.Pos, Message: "cannot differentiate through a Callback: its input depends on the differentiated value",
		Remedy: "wrap the input in aot.StopGradient, or give the callback a rule with aot.CustomJVP",
	}
}
