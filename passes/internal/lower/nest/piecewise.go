package nest

import (
	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/ir/loop"
	"github.com/aotc/aotc/passes/internal/tuning"
)

// A piecewise formula, such as a polynomial whose coefficients depend on the interval, makes many choices by one condition,
// and the usual case is written first. So the loop tests each vector as a whole, and has a second body for that case alone.

// withFirstPiece returns the body of the loop along the vector, with that test if it is worth having.
func (k *Nest) withFirstPiece(body func(point)) func(point) {
	conditions := k.commonConditions()
	if len(conditions) == 0 || k.HasWarps() || k.vectorPlace() != len(k.axes)-1 {
		return body
	}
	return func(p point) { p.inFirstPieceOrAny(conditions, body) }
}

// commonConditions returns those that differ from lane to lane, and each make many choices.
func (k *Nest) commonConditions() (conditions []*node) {
	choices, memo := map[*node]int{}, map[*node]bool{}
	for _, n := range k.nodes {
		if n.kind != applyNode || n.fn != ir.Select || !k.varies(n.args[0], k.vector, memo) {
			continue
		}
		if choices[n.args[0]]++; choices[n.args[0]] == tuning.ManyChoices {
			conditions = append(conditions, n.args[0])
		}
	}
	return conditions
}

// inFirstPieceOrAny runs body at p: knowing the conditions if they hold in all its lanes, and otherwise as it is.
func (p point) inFirstPieceOrAny(conditions []*node, body func(point)) {
	var hold *loop.Instr
	for _, n := range conditions {
		hold = p.Both(hold, p.value(n))
	}
	someFail := p.B.Fold(ir.Or, p.Both(p.mask, p.B.Apply(ir.Not, hold)))
	p.B.Switch(someFail, 2, func(b *loop.Builder, failed int) {
		if failed == 0 {
			body(p.inBranch(b, conditions...))
		} else {
			body(p.inBranch(b))
		}
	})
}
