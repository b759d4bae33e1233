package ir

import "slices"

// facts are sizes that are known not to be negative. Names never are, so they need no mention.
type facts []Size

// with returns the facts and some more, and leaves the original as it is.
func (f facts) with(more ...Size) facts {
	for _, n := range more {
		if !n.nonNegative() && !slices.ContainsFunc(f, n.Equal) {
			f = append(slices.Clip(f), n)
		}
	}
	return f
}

// without returns the facts that mention none of the names.
func (f facts) without(names []string) facts {
	return slices.DeleteFunc(slices.Clone(f), func(n Size) bool { return slices.ContainsFunc(names, n.Mentions) })
}

// The search for a proof is cut off, since it is exponential. The deepest that the passes need is 4, for
// the blocks of a checkpointed loop. The steps keep a failure to a few milliseconds.
const (
	maxProofDepth = 5
	maxProofSteps = 4000
)

// Follows reports whether it can be proved that goal is not negative if none of the known sizes is.
func Follows(known []Size, goal Size) bool { return facts(known).prove(goal) }

// prove reports whether it finds that goal is not negative. It may miss a proof, and never makes a false one.
func (f facts) prove(goal Size) bool {
	if goal.nonNegative() || slices.ContainsFunc(f, goal.Equal) {
		return true
	}
	p := prover{steps: maxProofSteps}
	if slices.ContainsFunc(Range(0, maxProofDepth+1), func(depth int) bool { return p.prove(f, goal, depth) }) {
		return true
	}
	// Facts that are beside the point may have used up the steps.
	p.steps = maxProofSteps
	return slices.ContainsFunc(Range(1, maxProofDepth), func(depth int) bool { return p.byOperands(f, goal, depth) })
}

type prover struct{ steps int }

func (p *prover) prove(f facts, goal Size, depth int) bool {
	if goal.nonNegative() || slices.ContainsFunc(f, goal.Equal) {
		return true
	}
	if p.steps--; p.steps < 0 {
		return false
	}
	// These two work on smaller goals, so they need no bound on depth.
	if p.termByTerm(f, goal, depth) || p.byParts(f, goal, depth) {
		return true
	}
	return depth > 0 && (p.byFact(p.withQuotients(f, goal, depth-1), goal, depth-1) || p.byCases(f, goal, depth-1))
}

// termByTerm is nonNegative with the help of the facts: (n-1)/2 is not negative if n-1 is not.
func (p *prover) termByTerm(f facts, goal Size, depth int) bool {
	return !slices.ContainsFunc(goal.terms, func(t Term) bool { return t.Coef < 0 }) &&
		!slices.ContainsFunc(goal.terms, func(t Term) bool { return !p.atoms(f, t, depth) })
}

// byParts proves a goal that is one quotient, minimum or maximum, plus a constant, from the parts of that.
func (p *prover) byParts(f facts, goal Size, depth int) bool {
	t := goal.terms[0]
	constant, simple := goal.Sub(t.Size()).Static()
	if !simple || len(t.Atoms) != 1 || t.Coef < 0 {
		return false
	}
	a, margin := t.Atoms[0], Int(floorDiv(constant, t.Coef)) // a+margin must not be negative
	switch a.Fn {
	case Max:
		return p.prove(f, a.X.Add(margin), depth) || p.prove(f, a.Y.Add(margin), depth)
	case Min:
		return p.prove(f, a.X.Add(margin), depth) && p.prove(f, a.Y.Add(margin), depth)
	case Div: // the last way is enough since the divisor is at least 1
		return p.prove(f, a.Y.Sub(Int(1)), depth) &&
			(p.prove(f, a.X.Add(a.Y.Mul(margin)), depth) || constant > 0 && p.prove(f, a.X.Add(margin), depth))
	default:
		return false
	}
}

// atoms reports whether none of t's atoms is negative.
func (p *prover) atoms(f facts, t Term, depth int) bool {
	return !slices.ContainsFunc(t.Atoms, func(a *Atom) bool {
		switch {
		case !a.mayBeNegative(), slices.ContainsFunc(f, a.Size().Equal):
			return false
		case a.Fn == Max:
			return !p.prove(f, a.X, depth) && !p.prove(f, a.Y, depth)
		}
		return !p.prove(f, a.X, depth) || !p.prove(f, a.Y, depth)
	})
}

// byFact takes a multiple of a fact from the goal, and proves what is left.
func (p *prover) byFact(f facts, goal Size, depth int) bool {
	for _, fact := range f {
		if factor, divides := goal.factorOut(fact); divides && p.prove(f, factor, depth) {
			return true
		}
		if goal.includes(fact) && p.prove(f, goal.Sub(fact), depth) {
			return true
		}
		// The multiple is one that cancels a term of the goal which may be negative.
		for _, t := range goal.terms {
			if t.Size().nonNegative() {
				continue
			}
			for _, u := range fact.terms {
				multiple, divides := Term{1, t.Atoms}.over(Term{1, u.Atoms}.Size())
				if !divides || (t.Coef < 0) != (u.Coef < 0) || !p.atoms(f, multiple, depth) {
					continue
				}
				multiple.Coef = max(t.Coef/u.Coef, 1)
				if p.prove(f, goal.Sub(fact.Mul(multiple.Size())), depth) {
					return true
				}
			}
		}
	}
	return false
}

// includes reports whether t is a term less a constant, and s has that term, others, and a constant that is less still, as m+n-2 has of n-1.
func (s Size) includes(t Size) bool {
	if len(t.terms) != 2 || len(t.terms[1].Atoms) > 0 || len(s.terms) < 3 {
		return false
	}
	constant := s.terms[len(s.terms)-1]
	return len(constant.Atoms) == 0 && constant.Coef < t.terms[1].Coef &&
		slices.ContainsFunc(s.terms, func(u Term) bool { return u.Coef > 0 && compareTerms(u, t.terms[0]) == 0 })
}

// withQuotients adds what is known of each q = x/y in the goal: that x-y < y*q <= x, if y is positive.
func (p *prover) withQuotients(f facts, goal Size, depth int) facts {
	for _, t := range goal.terms {
		for _, a := range t.Atoms {
			if a.Fn == Div && p.prove(f, a.Y.Sub(Int(1)), depth) {
				remainder := a.X.Sub(a.Y.Mul(a.Size()))
				f = f.with(remainder, a.Y.Sub(Int(1)).Sub(remainder))
			}
		}
	}
	return f
}

// byCases proves the goal for each value of its first minimum or maximum.
func (p *prover) byCases(f facts, goal Size, depth int) bool {
	for _, t := range goal.terms {
		for _, a := range t.Atoms {
			if a.Fn != Min && a.Fn != Max {
				continue
			}
			holdsFor := func(chosen, other Size) bool {
				margin := chosen.Sub(other)
				if a.Fn == Min {
					margin = other.Sub(chosen)
				}
				known := facts(Map(f, func(n Size) Size { return n.replace(a, chosen) }))
				return p.prove(known.with(margin), goal.replace(a, chosen), depth)
			}
			return holdsFor(a.X, a.Y) && holdsFor(a.Y, a.X)
		}
	}
	return false
}

// byOperands puts the operands of minima and maxima in their place, until the goal is at least 0 or a fact. Unlike byCases
// it takes them in any order and learns nothing on the way, so the number of facts does not multiply its steps.
func (p *prover) byOperands(f facts, goal Size, depth int) bool {
	if goal.nonNegative() || slices.ContainsFunc(f, func(fact Size) bool { return fact.AtMost(goal) }) {
		return true
	}
	if p.steps--; p.steps < 0 || depth == 0 {
		return false
	}
	return slices.ContainsFunc(goal.terms, func(t Term) bool {
		if len(t.Atoms) != 1 || t.Atoms[0].Fn != Min && t.Atoms[0].Fn != Max {
			return false
		}
		a := t.Atoms[0]
		holdsFor := func(operand Size) bool {
			return p.byOperands(f, goal.Sub(t.Size()).Add(operand.Mul(Int(t.Coef))), depth-1)
		}
		if (a.Fn == Max) == (t.Coef > 0) { // either operand can only make the goal smaller
			return holdsFor(a.X) || holdsFor(a.Y)
		}
		return holdsFor(a.X) && holdsFor(a.Y)
	})
}

// replace returns s with a value in place of one of its atoms.
func (s Size) replace(a *Atom, value Size) (sum Size) {
	for _, t := range s.terms {
		product := Int(t.Coef)
		for _, factor := range t.Atoms {
			if factor.text == a.text {
				product = product.Mul(value)
			} else {
				product = product.Mul(factor.Size())
			}
		}
		sum = sum.Add(product)
	}
	return sum
}

// factorOut returns s/t, if the polynomial t divides s. That finds n-1 and m-1 in the size of a flattened [n-1,m-1].
func (s Size) factorOut(t Size) (quotient Size, ok bool) {
	for len(s.terms) > 0 && len(t.terms) > 0 {
		q, divides := s.terms[0].over(t.terms[0].Size())
		if !divides {
			break
		}
		quotient, s = quotient.Add(q.Size()), s.Sub(t.Mul(q.Size()))
	}
	return quotient, len(s.terms) == 0
}
