package opt

import (
	"github.com/aotc/aotc/frontend/aot"
	"github.com/aotc/aotc/frontend/internal/common"
)

// A problem is a scalar function of a flat vector, to be minimised within a box.
type problem struct {
	Settings
	box
	f func(aot.Array) aot.Array
}

// A point is a place with the objective's value and gradient there.
type point struct{ x, value, grad aot.Array }

// at is used in several places of each method, which share one gradient.
func (p problem) at(x aot.Array) point {
	found := aot.Call(x, func(x aot.Array) [2]aot.Array {
		value, grad := aot.ValueAndGrad(x, p.f)
		return [2]aot.Array{value.As(x.DType()), grad}
	})
	return point{x, found[0], found[1]}
}

// downhill returns the direction of steepest descent within the box.
func (p problem) downhill(at point) aot.Array { return p.inward(at.x, at.grad.Neg()) }

// held reports which elements press against a bound.
func (p problem) held(at point) aot.Array { return p.blocked(at.x, at.grad.Neg()) }

// rounding returns the error to expect in an objective's value, which is often a long sum.
func rounding(value aot.Array) aot.Array { return value.Abs().Mul(64 * common.Epsilon(value)) }
