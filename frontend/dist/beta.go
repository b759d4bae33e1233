package dist

import (
	"github.com/aotc/aotc/frontend/aot"
	"github.com/aotc/aotc/frontend/internal/common"
	"github.com/aotc/aotc/frontend/random"
)

// Beta is the distribution from 0 to 1 whose density goes as x^(Alpha-1) (1-x)^(Beta-1).
type Beta struct {
	Alpha, Beta aot.Operand // positive
}

func (d Beta) spec() spec {
	return specOf("Beta", required("Alpha", d.Alpha), required("Beta", d.Beta))
}

// LogProb returns the logarithm of the density at each x.
func (d Beta) LogProb(x aot.Operand) aot.Array {
	return d.spec().at(required("x", x)).logProbInF64(func(v []aot.Array) density {
		x, a, b := v[0], v[1], v[2]
		c, n := chanceOfProb(x), a.Add(b)
		quick := times(a.Sub(1), c.logP).Add(times(b.Sub(1), c.logQ)).Add(lgamma(n).Sub(lgamma(a)).Sub(lgamma(b)))
		return density{
			value: refined(n.Gt(large), quick, func() aot.Array {
				excess := c.excess(a, b)
				return c.logSplit(n, a, excess.Sub(1), b, aot.Sub(-1, excess)).Add(log(n))
			}),
			slopes: []aot.Array{c.slope(a.Sub(1), b.Sub(1)), c.logP.Add(digammaRise(a, b, n)), c.logQ.Add(digammaRise(b, a, n))},
			valid:  isPositive(a).And(isPositive(b)).And(isNumber(x)), outside: x.Lt(0).Or(x.Gt(1)),
		}
	})
}

// Sample returns draws of a float type.
func (d Beta) Sample(key aot.Array, dtype aot.DType, shape ...aot.Size) aot.Array {
	s := d.spec().continuous(key, dtype, shape)
	a, b := s.fields[0], s.fields[1]
	lift := liftFor(aot.Maximum(a, b))
	logit := logGamma(random.Fold(key, 0), a.Mul(lift), s.shape).Sub(logGamma(random.Fold(key, 1), b.Mul(lift), s.shape))
	x := s.positive(isPositive(a).And(isPositive(b)), logit.Sigmoid())
	return aot.Where(x.Eq(1), 1-common.Epsilon(x)/2, x)
}

// liftFor returns a factor for concentrations, given the largest. If all are so tiny that the logarithms of their gamma draws
// could be -Inf, one share is all but 1, and only their ratios decide which.
func liftFor(largest aot.Array) aot.Array { return aot.Where(largest.Lt(0x1p-900), 0x1p200, 1.0) }

// Dirichlet is the distribution of vectors, along the last axis, whose elements are not negative and add up to 1.
// They must do that to within 1e-8, or 1e-5 in F32.
type Dirichlet struct {
	Alpha aot.Operand // a positive concentration for each element
}

func (d Dirichlet) spec() spec { return specOf("Dirichlet", required("Alpha", d.Alpha)) }

// LogProb returns the logarithm of the density at each vector of x.
func (d Dirichlet) LogProb(x aot.Operand) aot.Array {
	s := d.spec().at(required("x", x))
	args := s.arrays(s.graph(), s.floatType())
	needVectors(s.name, "Alpha", args[1])
	needSameLength(s.name, "x", args[0], "Alpha", args[1])
	return s.logProbInF64(func(v []aot.Array) density {
		x, a := v[0], v[1]
		total, power, logX := a.Sum(-1), a.Sub(1), log(x)
		n := total.Unsqueeze(-1)
		quick := times(power, logX).Sum(-1).Add(lgamma(total).Sub(lgamma(a).Sum(-1)))
		// Subtracting an element that is most of the total would leave mostly rounding.
		most := a.Gt(n.Mul(0.75))
		others := aot.Where(most, aot.Where(most, 0, a).Sum(-1).Unsqueeze(-1), n.Sub(a))
		return density{
			value: refined(total.Gt(large), quick, func() aot.Array {
				// This form also forgives the rounding in x's sum, which the plain one would multiply by the total.
				each := logGammaDensity(a, n.Mul(x), log(n).Add(logX), minusProduct(a, n, x).Sub(1))
				return each.Sum(-1).Sub(logPeak(total)).Add(log(total).Mul(a.Dim(-1).Sub(1)))
			}),
			slopes: []aot.Array{ratio(power, x), logX.Add(digammaRise(a, others, n))},
			valid:  isPositive(a).All(-1).And(isNumber(x).All(-1)), outside: isOffSimplex(x, s.floatType()),
		}
	})
}

// Sample returns vectors of a float type. The shape does not include their axis.
func (d Dirichlet) Sample(key aot.Array, dtype aot.DType, shape ...aot.Size) aot.Array {
	spec := d.spec()
	a := spec.arrays(key.Graph(), aot.F64)[0]
	needVectors(spec.name, "Alpha", a)
	s := spec.sampler(dtype, shape, a.Sum(-1)).needFloats()
	logs := logGamma(key, a.Mul(liftFor(a.Max(-1)).Unsqueeze(-1)), append(s.shape, a.Dim(-1)))
	return s.positive(isPositive(a).All(-1).Unsqueeze(-1), logs.Softmax(-1))
}
