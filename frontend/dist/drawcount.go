package dist

import "github.com/aotc/aotc/frontend/aot"

// Counts with a small mean are found by adding up probabilities. Others are drawn by Hörmann's transformed rejection, whose
// tries do not grow with the mean. The numbers in its hats are from "The transformed rejection method for generating
// Poisson random variables" and "The generation of binomial random variates", and hold for means from hatsFrom on.
const hatsFrom = 10

// A hat is a density that lies above a distribution's probabilities. It is that of shift + (2a/(½-|u|) + b)u, for a uniform u from -½ to ½.
type hat struct{ a, b, shift, height aot.Array }

// poissonHat is 1% higher than Hörmann's, which dips up to 0.6% below some probabilities at small rates.
func poissonHat(rate, fraction aot.Array) hat {
	b := rate.Sqrt().Mul(2.53).Add(0.931)
	return hat{a: b.Mul(0.02483).Sub(0.059), b: b, shift: fraction.Add(0.43), height: aot.Div(1.1328, b.Sub(3.4)).Add(1.1239).Mul(1.01)}
}

// binomialHat takes the fraction of the mean, as poissonHat does, and the greatest probability.
func binomialHat(n, p, fraction, atMode aot.Array) hat {
	deviation := n.Mul(p).Mul(aot.Sub(1, p)).Sqrt()
	b := deviation.Mul(2.53).Add(1.15)
	return hat{a: b.Mul(0.0248).Add(p.Mul(0.01)).Sub(0.0873), b: b, shift: fraction.Add(0.5), height: aot.Div(5.1, b).Add(2.83).Mul(deviation).Mul(atMode)}
}

// propose returns the whole number that a uniform draw from 0 to 1 stands for, and the hat's height there.
func (h hat) propose(u aot.Array) (offset, height aot.Array) {
	u = u.Sub(0.5)
	edge := aot.Sub(0.5, u.Abs())
	return h.a.Mul(2).Div(edge).Add(h.b).Mul(u).Add(h.shift).Floor(), h.height.Div(h.a.Div(edge.Square()).Add(h.b))
}

// draw returns a whole number, given the log-probability of each. That is measured from the mean, rounded
// down, so that a huge mean does not round the proposals.
func (h hat) draw(r stream, wanted aot.Array, logProb func(offset aot.Array) aot.Array) (offset aot.Array) {
	return r.firstAccepted(wanted, func(u, v aot.Array) (offset, accepted aot.Array) {
		offset, height := h.propose(u)
		return offset, v.Mul(height).Log().Le(logProb(offset))
	})
}

// search returns the count at which the probabilities, added up from that of 0, reach a uniform draw. The ratio is that of the probability of k+1 to that of k.
func search(r stream, wanted, first aot.Array, ratio func(k aot.Array) aot.Array) aot.Array {
	// Rounding may leave the sum short of the draw. The search then ends where the terms no longer matter.
	const negligible = 0x1p-60
	type state struct{ k, term, left aot.Array }
	g := first.Graph()
	u, _ := r.pair(g.Zeros(aot.I64))
	return aot.While(state{g.Zeros(aot.F64), first, u},
		func(s state) aot.Array { return wanted.And(s.left.Gt(s.term)).And(s.term.Gt(negligible)) },
		func(s state) state { return state{s.k.Add(1), s.term.Mul(ratio(s.k)), s.left.Sub(s.term)} }).k
}

// drawPoisson takes rates that are finite and not negative.
func drawPoisson(key, rate aot.Array, shape []aot.Size) aot.Array {
	return eachElement(key, shape, []aot.Array{rate}, func(r stream, v []aot.Array) aot.Array {
		rate := v[0]
		small, base, logRate := rate.Lt(hatsFrom), rate.Floor(), log(rate)
		searched := search(r, small, exp(rate.Neg()), func(k aot.Array) aot.Array { return rate.Div(k.Add(1)) })

		fraction := rate.Sub(base)
		offset := poissonHat(rate, fraction).draw(r, small.Not(), func(offset aot.Array) aot.Array {
			k := base.Add(offset)
			return aot.Where(k.Lt(0), -inf, logGammaDensity(k.Add(1), rate, logRate, offset.Sub(fraction)))
		})
		return aot.Where(small, searched, base.Add(offset))
	})
}

// drawBinomial takes counts, and probabilities from 0 to a half.
func drawBinomial(key, n, p aot.Array, shape []aot.Size) aot.Array {
	return eachElement(key, shape, []aot.Array{n, p}, func(r stream, v []aot.Array) aot.Array {
		n, c := v[0], chanceOfProb(v[1])
		mean, odds := n.Mul(c.p), c.p.Div(c.q)
		small, base := mean.Lt(hatsFrom), mean.Floor()
		searched := search(r, small, exp(n.Mul(c.logQ)), func(k aot.Array) aot.Array { return n.Sub(k).Mul(odds).Div(k.Add(1)) })

		// Past 2⁵³, the base is off by more than 1. Draws then round to it anyway, so the difference is dropped.
		rest := minusProduct(base, n, c.p).Neg()
		fraction := aot.Where(rest.Abs().Le(1), rest, 0)
		logProb := func(offset aot.Array) aot.Array {
			k := base.Add(offset)
			return aot.Where(k.Lt(0).Or(k.Gt(n)), -inf, c.logBinomial(n, k, offset.Sub(fraction)))
		}
		h := binomialHat(n, c.p, fraction, exp(logProb(fraction.Add(c.p).Floor())))
		return aot.Where(small, aot.Minimum(searched, n), base.Add(h.draw(r, small.Not(), logProb)))
	})
}
