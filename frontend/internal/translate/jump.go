package translate

import (
	"go/ast"
	"go/token"
	"slices"

	"github.com/aotc/aotc/ir"
)

// The IR has no jumps. So a break, continue or return only sets a variable, and what follows
// it is skipped until its end is reached. Most often the variable is a constant, and costs nothing.

// A jump is a number for one place that a statement can go to.
type jump int

// running stands for no jump.
const running jump = 0

// A target is a loop or a switch.
type target struct {
	label                string
	isLoop               bool
	breaking, continuing jump
}

func (t *translator) newJump() jump { return jump(t.nextSerial()) }

// enter starts a loop or a switch, and leave ends it.
func (t *translator) enter(label string, isLoop bool) target {
	to := target{label, isLoop, t.newJump(), t.newJump()}
	t.frame.targets = append(t.frame.targets, to)
	return to
}

func (t *translator) leave() { t.frame.targets = t.frame.targets[:len(t.frame.targets)-1] }

func (t *translator) branchStatement(s *ast.BranchStmt) {
	if s.Tok != token.BREAK && s.Tok != token.CONTINUE {
		t.refuse(s, "use a for loop, with break or continue and a label", "%s", s.Tok)
	}
	for _, to := range slices.Backward(t.frame.targets) {
		switch {
		case s.Label != nil && s.Label.Name != to.label:
		case s.Tok == token.BREAK:
			t.setJumps(to.breaking)
			return
		case to.isLoop:
			t.setJumps(to.continuing)
			return
		}
	}
}

// setJumps says that one of these is under way.
func (t *translator) setJumps(jumps ...jump) {
	if t.jumps = jumps; len(jumps) == 1 {
		t.setScalar(t.jumped, t.b.Int(int64(jumps[0])))
	}
}

func (t *translator) setScalar(c *cell, x *ir.Value) { t.set(c, number{x}) }

func (s *state) isRunning() bool { return slices.Equal(s.jumps, []jump{running}) }

func (s *state) hasPanicked() bool { return len(s.jumps) == 0 }

func without(jumps []jump, j jump) []jump {
	return slices.DeleteFunc(slices.Clone(jumps), func(other jump) bool { return other == j })
}

func union(a, b []jump) []jump {
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(a, b))))
}

// isJumping returns whether j is under way.
func (t *translator) isJumping(j jump) *ir.Value {
	if !slices.Contains(t.jumps, j) {
		return t.boolean(false)
	}
	return t.apply(ir.Eq, t.scalar(t.jumped), t.b.Int(int64(j)))
}

// resume says that no jump is under way, and so that nothing has been returned.
func (t *translator) resume() {
	t.setJumps(running)
	t.set(t.frame.results, nil)
}

// ifRunning runs translate unless a jump is under way.
func (t *translator) ifRunning(translate func()) {
	t.branch(t.isJumping(running), func() {
		t.resume()
		translate()
	}, func() { t.setJumps(without(t.jumps, running)...) })
}

// land ends a jump, if it is under way.
func (t *translator) land(j jump) {
	if slices.Contains(t.jumps, j) {
		t.setScalar(t.jumped, t.apply(ir.Select, t.isJumping(j), t.b.Int(int64(running)), t.scalar(t.jumped)))
		t.setJumps(union(without(t.jumps, j), []jump{running})...)
	}
}
