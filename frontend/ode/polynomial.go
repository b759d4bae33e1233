package ode

import (
	"math"
	"slices"

	"github.com/aotc/aotc/frontend/aot"
	"github.com/aotc/aotc/frontend/internal/common"
	"github.com/aotc/aotc/ir"
)

// A polynomial on [0, 1] has its coefficients in Bernstein's form. The first and the last are its values
// at the ends, it lies between the least and the greatest, and it changes sign no more often than they do.
type polynomial []aot.Array

// degree is two more than that of a step's curve. So a linear function of the state is followed exactly, and is seen to be.
const degree = 6

// sampleParts are Chebyshev's points, at which samples pin a polynomial down best.
var sampleParts = ir.Map(ir.Range(0, degree+1), func(i int) float64 { return (1 - math.Cos(math.Pi*float64(i)/degree)) / 2 })

// fit returns the polynomial through a sample at each of sampleParts, and an estimate of
// how far it is from what was sampled: the size of its two highest terms as a Chebyshev series.
func fit(samples []aot.Array) (p polynomial, misfit aot.Array) {
	cardinals := ir.Map(ir.Range(0, degree+1), cardinal)
	p = slices.Clone(samples)
	for i := 1; i < degree; i++ {
		p[i] = combine(ir.Map(cardinals, func(c []float64) float64 { return c[i] }), samples)
	}
	term := func(order int) aot.Array {
		weights := ir.Map(ir.Range(0, degree+1), func(i int) float64 { return math.Cos(math.Pi*float64(i*order)/degree) * 2 / degree })
		weights[0], weights[degree] = weights[0]/2, weights[degree]/2
		return combine(weights, samples).Abs()
	}
	return p, term(degree - 1).Add(term(degree).Mul(0.5))
}

// cardinal returns the coefficients of the polynomial that is 1 at sample i, and 0 at the others.
func cardinal(i int) []float64 {
	c := []float64{1}
	for _, root := range slices.Delete(slices.Clone(sampleParts), i, i+1) {
		// Multiply by the line that is 0 at the root and 1 at the sample.
		atStart, atEnd := -root/(sampleParts[i]-root), (1-root)/(sampleParts[i]-root)
		n, product := float64(len(c)), make([]float64, len(c)+1)
		for k, x := range c {
			product[k] += x * atStart * (n - float64(k)) / n
			product[k+1] += x * atEnd * float64(k+1) / n
		}
		c = product
	}
	return c
}

func (p polynomial) ends() (first, last aot.Array) { return p[0], p[degree] }

// highest returns the greatest of p's values at its ends and its middle.
func (p polynomial) highest() aot.Array {
	return aot.Maximum(aot.Maximum(p[0], p[degree]), p.at(p[0].OnesLike().Mul(0.5)))
}

// bound returns a magnitude that p does not exceed.
func (p polynomial) bound() aot.Array { return common.Largest(aot.Stack(0, p...)) }

// signChanges returns how many times p may pass between being above 0 and not.
func (p polynomial) signChanges() aot.Array {
	count := p[0].Graph().Zeros(aot.I32)
	for i := range degree {
		count = count.Add(p[i].Gt(0).Xor(p[i+1].Gt(0)).As(aot.I32))
	}
	return count
}

// at evaluates p by de Casteljau's method.
func (p polynomial) at(x aot.Array) aot.Array {
	c := slices.Clone(p)
	for n := degree; n > 0; n-- {
		for i := range n {
			c[i] = c[i].Add(c[i+1].Sub(c[i]).Mul(x))
		}
	}
	return c[0]
}

// fallsTo returns a place at which p has the given value, which is between its first and its lower last one. It bisects.
func (p polynomial) fallsTo(value aot.Array) aot.Array {
	digits := int(-math.Log2(common.Epsilon(value)))
	return aot.For(digits, [2]aot.Array{value.ZerosLike(), value.OnesLike()}, func(_ aot.Array, ends [2]aot.Array) [2]aot.Array {
		middle := ends[0].Add(ends[1]).Mul(0.5)
		return common.Choose(p.at(middle).Gt(value), [2]aot.Array{middle, ends[1]}, [2]aot.Array{ends[0], middle})
	})[1]
}
