package interior

import (
	"math"

	"github.com/aotc/aotc/frontend/aot"
)

// farthest is the size beyond which a number counts as infinite. Other solvers' users write 1e20 for no bound.
const farthest = 1e19

// A box is the bounds on the unknowns. An array that has an element for each bound has two rows, the lower and the upper.
type box struct {
	lower, upper aot.Array
	// inner has the floats next to the bounds, as a function may be singular on them.
	inner aot.Array
	// inward is 1 for a lower bound and -1 for an upper one. It is 0 where the barrier has no term, and then the gap is 1 and z is 0.
	inward aot.Array
	fixed  aot.Array // where the bounds leave no room, as for the slack of an equation
	empty  aot.Array // whether some unknown has no value at all
}

func newBox(p Problem) box {
	g := p.Start.Graph()
	none := g.Zeros(aot.F64, p.Inequality.Dim(0))
	lower, upper := join(p.Lower, none), join(p.Upper, aot.Where(p.Inequality, math.Inf(1), none))
	fixed := lower.Ge(upper)
	near := aot.Stack(0, lower.Gt(-farthest).As(aot.F64), upper.Lt(farthest).As(aot.F64).Neg())
	empty := lower.Gt(upper).Or(fixed.And(lower.IsInf())).Any()
	b := box{lower: lower, upper: upper, inward: aot.Where(fixed, 0, near), fixed: fixed, empty: empty}
	b.inner = b.bounds().Add(aot.Where(b.has(), aot.Minimum(b.bounds().Abs().Mul(p.Epsilon), upper.Sub(lower).Div(2)).Mul(b.inward), 0))
	return b
}

// has reports which bounds are in the barrier.
func (b box) has() aot.Array { return b.inward.Ne(0) }

func (b box) bounds() aot.Array { return aot.Stack(0, b.lower, b.upper) }

// gaps returns the distances from v to the bounds.
func (b box) gaps(v aot.Array) aot.Array {
	return aot.Where(b.has(), v.Sub(b.bounds()).Mul(b.inward), 1)
}

// units returns what a margin is a fraction of: the bound's magnitude, or the room between the two if that is less.
func (b box) units() aot.Array { return aot.Minimum(magnitude(b.bounds()), b.upper.Sub(b.lower)) }

// enter returns the point nearest to v that is inside each bound by a margin, and its gaps.
func (b box) enter(v, margin aot.Array) (inside, gaps aot.Array) {
	least := aot.Where(b.has(), b.units().Mul(margin), 0)
	inside = v.Clamp(b.lower.Add(least.At(0)), b.upper.Sub(least.At(1)))
	return inside, aot.Maximum(b.gaps(inside), least)
}

// advance returns v+dv and its gaps. A gap can become too small for the floats around its bound to
// express. It is then updated by itself, and so stays positive and accurate while v rests on the bound.
func (b box) advance(v, gaps, dv aot.Array) (moved, movedGaps aot.Array) {
	const resolved = 1e-10 // of the bound's size: a difference still has six digits there
	moved = v.Add(dv).Clamp(b.inner.At(0), b.inner.At(1))
	measured := b.gaps(moved)
	return moved, aot.Where(measured.Gt(b.bounds().Abs().Mul(resolved)), measured, gaps.Add(b.inward.Mul(dv)))
}

// sides adds up an array's rows: what the two bounds of each unknown contribute.
func sides(x aot.Array) aot.Array { return x.At(0).Add(x.At(1)) }
