package launches

import (
	"maps"

	"github.com/aotc/aotc/ir"
)

// facts says what some terms come to within a branch. A kernel's formulas often choose on the same conditions as its launch did:
//
//	if n <= 32: ceil(m/(128 if n <= 32 else 64))  =>  if n <= 32: ceil(m/128)
type facts map[*term]*term

// conjuncts returns the conditions that all hold if p does.
func conjuncts(p *term) []*term {
	if p.is(ir.And) {
		return append(conjuncts(p.args[0]), conjuncts(p.args[1])...)
	}
	return []*term{p}
}

// assume returns the facts that follow if p holds too.
func (ts terms) assume(known facts, p *term) facts {
	known = maps.Clone(known)
	for _, q := range conjuncts(p) {
		if !q.onAddress { // one term stands for the alignment of every array
			known[q], known[ts.not(q)] = ts.number(ir.Bool, 1), ts.number(ir.Bool, 0)
		}
	}
	return known
}

// given returns t as it is where some facts hold.
func (ts terms) given(known facts, t *term) *term {
	done := maps.Clone(known)
	var rewrite func(t *term) *term
	rewrite = func(t *term) *term {
		if done[t] != nil {
			return done[t]
		}
		simpler := t
		switch args := ir.Map(t.operands(), rewrite); t.kind {
		case application:
			simpler = ts.apply(t.fn, t.to, args...)
		case ceiling:
			simpler = ts.ceilDiv(args[0], args[1])
		default:
		}
		if known[simpler] != nil {
			simpler = known[simpler]
		}
		done[t] = simpler
		return simpler
	}
	return rewrite(t)
}
