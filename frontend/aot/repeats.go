package aot

import (
	"slices"

	"github.com/aotc/aotc/ir"
)

// maxRepeatedOps is what telling equal bodies apart may add to an export. It allows for a few helpers with
// a loop each, called from a few lines each, and not for a second copy of a solver or a layer.
const maxRepeatedOps = 1000

// A repeat is the equal bodies of some loops or branches, whose checks have different chains.
type repeat struct {
	copies [][]*ir.Op // the checks of each
	cost   int        // the ops that compiling one for each chain would add
}

// keepRepeatsEqual gives the checks of equal bodies one chain, where telling them apart would cost too much:
// the passes compile equal loops and branches once, and checks with different numbers are not equal.
func keepRepeatsEqual(f *ir.Func) {
	repeats, spent := findRepeats(f), 0
	slices.SortStableFunc(repeats, func(a, b repeat) int { return a.cost - b.cost })
	for _, r := range repeats {
		if spent += r.cost; spent <= maxRepeatedOps {
			continue
		}
		for _, checks := range r.copies[1:] {
			standFor(r.copies[0], checks)
		}
		for _, checks := range r.copies[1:] {
			standFor(checks, r.copies[0])
		}
	}
}

func findRepeats(f *ir.Func) (repeats []repeat) {
	s := bodySurvey{rules: map[*ir.Rules]bool{}}
	for _, g := range f.WithCallees() {
		s.visit(g.Body)
	}
	// Bodies that one chain reaches, as in a Go loop, stay equal anyway.
	chains := func(group []checkedBody) int { return len(groupBy(group, func(b checkedBody) ir.Pos { return b.pos })) }
	// Digests take time, so only bodies of one line and one length are compared.
	for _, alike := range groupBy(s.bodies, func(b checkedBody) checkedBody { return checkedBody{pos: b.pos.Alone(), ops: b.ops} }) {
		if chains(alike) == 1 {
			continue
		}
		for _, equal := range groupBy(alike, func(b checkedBody) ir.Digest { return ir.NewCallee(b.region).Digest() }) {
			copies := ir.Map(equal, func(b checkedBody) []*ir.Op { return checksIn(opsUnder(b.region, false)) })
			repeats = append(repeats, repeat{copies, (chains(equal) - 1) * equal[0].ops})
		}
	}
	return repeats
}

// A checkedBody is the body of a loop or branch that holds a check.
type checkedBody struct {
	pos    ir.Pos // of the loop or branch
	ops    int
	region *ir.Region
}

type bodySurvey struct {
	bodies []checkedBody
	rules  map[*ir.Rules]bool // those that have been visited
}

// visit returns the number of ops under r, and whether any is a check.
func (s *bodySurvey) visit(r *ir.Region) (ops int, checks bool) {
	for _, op := range r.Ops {
		ops, checks = ops+1, checks || op.Kind == ir.Assert
		for _, inner := range op.Regions {
			n, has := s.visit(inner)
			if ops, checks = ops+n, checks || has; has && (op.Kind.IsLoop() || op.Kind == ir.Switch) {
				s.bodies = append(s.bodies, checkedBody{op.Pos, n, inner})
			}
		}
		if op.Rules != nil && !s.rules[op.Rules] {
			s.rules[op.Rules] = true
			s.visit(op.Rules.Forward)
			s.visit(op.Rules.Adjoint)
		}
	}
	return ops, checks
}
