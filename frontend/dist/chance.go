package dist

import "github.com/aotc/aotc/frontend/aot"

// A chance is a probability p with its complement q, each as accurate as the form that it was given in allows.
type chance struct {
	p, q, logP, logQ aot.Array
	valid            aot.Array
	// excess returns a - (a+b)p: how many more successes there are, among a successes and b failures, than expected.
	excess func(a, b aot.Array) aot.Array
	// slope returns the derivative of a log p + b log q by the form that was given.
	slope func(a, b aot.Array) aot.Array
}

// A chanceForm makes a chance from a field.
type chanceForm func(aot.Array) chance

// probOrLogit returns the field that is set, and its form.
func probOrLogit(distribution string, prob, logit aot.Operand) (field, chanceForm) {
	f := oneOf(distribution, required("Prob", prob), required("Logit", logit))
	if prob != nil {
		return f, chanceOfProb
	}
	return f, chanceOfLogit
}

func chanceOfProb(p aot.Array) chance {
	q := aot.Sub(1, p)
	return chance{
		p: p, q: q, logP: log(p), logQ: log1p(p.Neg()), valid: p.Ge(0).And(p.Le(1)),
		excess: func(a, b aot.Array) aot.Array {
			n := a.Add(b)
			roundedOff := aot.Minimum(a, b).Sub(n.Sub(aot.Maximum(a, b)))
			return minusProduct(a, n, p).Sub(roundedOff.Mul(p))
		},
		slope: func(a, b aot.Array) aot.Array { return ratio(a, p).Sub(ratio(b, q)) },
	}
}

func chanceOfLogit(logit aot.Array) chance {
	unlikely := logit.Lt(0)
	return chanceOfOdds(unlikely, exp(aot.Where(unlikely, logit, logit.Neg())), logit)
}

// chanceOfOdds takes the odds of the less likely outcome, which is success where unlikely holds, and log(p/q).
// Its sides are chosen by Where, and not by Abs or Minimum, so that derivatives are right at even odds too.
func chanceOfOdds(unlikely, odds, logit aot.Array) chance {
	greater, logGreater := aot.Div(1, odds.Add(1)), log1p(odds).Neg()
	lesser := odds.Mul(greater)
	p, q := aot.Where(unlikely, lesser, greater), aot.Where(unlikely, greater, lesser)
	excess := func(a, b aot.Array) aot.Array { return a.Mul(q).Sub(b.Mul(p)) }
	return chance{
		p: p, q: q, valid: isNumber(logit), excess: excess, slope: excess,
		logP: logGreater.Add(aot.Where(unlikely, logit, 0)),
		logQ: logGreater.Sub(aot.Where(unlikely, 0, logit)),
	}
}

// logSplit is the logarithm of gamma densities with the shapes a at np and b at nq, over nⁿe⁻ⁿ/n!. The count n is at
// least stirlingFrom, and the gaps are those of [logGammaDensity].
func (c chance) logSplit(n, a, gapA, b, gapB aot.Array) aot.Array {
	first := logGammaDensity(a, n.Mul(c.p), log(n).Add(c.logP), gapA)
	second := logGammaDensity(b, n.Mul(c.q), log(n).Add(c.logQ), gapB)
	return first.Add(second.Sub(logPeak(n)))
}
