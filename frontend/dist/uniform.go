package dist

import (
	"math"

	"github.com/aotc/aotc/frontend/aot"
)

// Uniform is the distribution whose density is level from Low to High, both included. They are finite, and Low is the less.
type Uniform struct {
	Low  aot.Operand // nil means 0
	High aot.Operand // nil means 1
}

func (d Uniform) spec() spec {
	return specOf("Uniform", optional("Low", d.Low, 0), optional("High", d.High, 1))
}

// halfWidth is half of high-low. Unlike the whole, it cannot overflow.
func halfWidth(low, high aot.Array) aot.Array { return high.Mul(0.5).Sub(low.Mul(0.5)) }

func logWidth(low, high aot.Array) aot.Array { return log(halfWidth(low, high)).Add(math.Ln2) }

// LogProb returns the logarithm of the density at each x.
func (d Uniform) LogProb(x aot.Operand) aot.Array {
	return d.spec().at(required("x", x)).logProb(func(v []aot.Array) density {
		x, low, high := v[0], v[1], v[2]
		height := aot.Div(0.5, halfWidth(low, high))
		return density{
			value:  logWidth(low, high).Neg(),
			slopes: []aot.Array{x.ZerosLike(), height, height.Neg()},
			valid:  isPositive(halfWidth(low, high)).And(isNumber(x)), outside: x.Lt(low).Or(x.Gt(high)),
		}
	})
}

// Sample returns draws of a float type.
func (d Uniform) Sample(key aot.Array, dtype aot.DType, shape ...aot.Size) aot.Array {
	s := d.spec().continuous(key, dtype, shape)
	low, high := s.fields[0], s.fields[1]
	u := uniform(key, s.shape)
	return onlyIf(isPositive(halfWidth(low, high)), between(low, high, u, aot.Sub(1, u))).As(dtype)
}

// between returns the point at the fraction p of the way from low to high, where q is 1-p. It is measured
// from the nearer end, so it keeps its digits there, and rounding cannot take it beyond either.
func between(low, high, p, q aot.Array) aot.Array {
	half := halfWidth(low, high)
	return aot.Where(p.Lt(q), low.Add(half.Mul(p.Mul(2))), high.Sub(half.Mul(q.Mul(2))))
}
