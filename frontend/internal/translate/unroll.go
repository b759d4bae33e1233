package translate

import (
	"go/ast"
	"go/token"
	"slices"

	"github.com/aotc/aotc/frontend/internal/loops"
	"github.com/aotc/aotc/ir"
)

// A short loop of a constant length is translated once for each step. Its indices are then constants, so
// the compiler keeps each element of a small array, such as a [6]float64, in a register.
const (
	// fewSteps would fill half a vector.
	fewSteps = 4
	// maxArraySteps is for a loop that indexes a small array: the longest that the compiler takes apart.
	maxArraySteps = 16
	// maxUnrolledOps bounds what a nest of such loops grows to, and so the time to build it. A product of 4×4 matrices has about half as many.
	maxUnrolledOps = 1200
)

// isShort reports whether a loop of count steps is better unrolled.
func (t *translator) isShort(count *ir.Value, body *ir.Region) bool {
	steps, constant := t.formula(count).Static()
	ops := int64(0)
	body.Walk(func(*ir.Op) { ops++ })
	indexesSmall := slices.ContainsFunc(body.Ops, func(op *ir.Op) bool { return ir.Is(ir.Gather, ir.Scatter)(op) && loops.IsSmall(op.Args[0]) })
	return constant && (steps <= fewSteps || steps <= maxArraySteps && indexesSmall) && steps*ops <= maxUnrolledOps
}

func (t *translator) unroll(l loop, to target, count *ir.Value) {
	steps, _ := t.formula(count).Static()
	for range steps {
		t.wholeStep(l, to)
	}
}

// peel runs the steps of a loop that was short before, for as long as its test is constantly true, and returns the next test.
// That spares finding out again what it carries, which in a nest of such loops would take exponential time.
func (t *translator) peel(l loop, to target, more *ir.Value) *ir.Value {
	for steps := 0; steps < maxArraySteps && is(more, 1); steps++ {
		more = t.wholeStep(l, to)
	}
	return more
}

// wholeStep runs one step of a loop that no jump leaves, and returns its next test.
func (t *translator) wholeStep(l loop, to target) *ir.Value {
	t.scoped(l.body)
	if t.land(to.continuing); t.hasPanicked() {
		return t.boolean(false)
	}
	l.post()
	return l.test()
}

// mayLeave reports whether a loop has a statement that could jump out of it.
func mayLeave(loop ast.Node) bool {
	return slices.ContainsFunc(slices.Collect(ast.Preorder(loop)), func(node ast.Node) bool {
		_, returns := node.(*ast.ReturnStmt)
		jump, jumps := node.(*ast.BranchStmt)
		return returns || jumps && (jump.Tok != token.CONTINUE || jump.Label != nil)
	})
}

// detached returns a small vector that a loop carries, and writes at constant indices, put together afresh from its
// elements. The compiler can then take it apart within the loop, however it is indexed before and after.
func (t *translator) detached(p phi, x *ir.Value) *ir.Value {
	write := p.from[1].From(ir.Scatter)
	if write == nil || x.Rank() != 1 || isData(write.Args[2]) {
		return x
	}
	n, constant := x.Shape[0].Static()
	if !constant || n == 0 || !loops.IsSmall(x) {
		return x
	}
	return t.stack(ir.Map(ir.Range(0, int(n)), func(i int) *ir.Value { return t.gather(x, []*ir.Value{t.b.Int(int64(i))}) })...)
}
