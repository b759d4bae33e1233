package translate

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"github.com/aotc/aotc/ir"
)

// block runs statements in turn.
func (t *translator) block(list []ast.Stmt) {
	t.scoped(func() {
		for i, s := range list {
			if !t.isRunning() {
				t.ifRunning(func() { t.block(list[i:]) })
				return
			}
			// If one side leaves, the rest of the block is the other. That spares a test of whether it has left.
			if choice, ok := s.(*ast.IfStmt); ok && choice.Else == nil && endsInJump(choice.Body) {
				t.ifStatement(choice, func() { t.block(list[i+1:]) })
				return
			}
			t.statement(s, "")
		}
	})
}

func endsInJump(b *ast.BlockStmt) bool {
	if len(b.List) == 0 {
		return false
	}
	switch b.List[len(b.List)-1].(type) {
	case *ast.ReturnStmt, *ast.BranchStmt:
		return true
	}
	return false
}

// statement runs s, which may have a label.
func (t *translator) statement(s ast.Stmt, label string) {
	if s == nil {
		return
	}
	t.at(s)
	switch s := s.(type) {
	case *ast.EmptyStmt:
	case *ast.LabeledStmt:
		t.statement(s.Stmt, s.Label.Name)
	case *ast.BlockStmt:
		t.block(s.List)
	case *ast.DeclStmt:
		t.declaration(s.Decl.(*ast.GenDecl))
	case *ast.ExprStmt:
		t.evaluate(s.X)
	case *ast.AssignStmt:
		t.assignment(s)
	case *ast.IncDecStmt:
		t.callFirst(s.X)
		t.update(s.X, s.TokPos, operators[s.Tok], func() value { return number{t.constant(t.numberType(t.typeOf(s.X)).DType, 1)} })
	case *ast.IfStmt:
		t.scoped(func() { t.ifStatement(s, func() { t.statement(s.Else, "") }) })
	case *ast.SwitchStmt:
		t.scoped(func() { t.switchStatement(s, label) })
	case *ast.ForStmt:
		t.scoped(func() { t.forStatement(s, label) })
	case *ast.RangeStmt:
		t.scoped(func() { t.rangeStatement(s, label) })
	case *ast.BranchStmt:
		t.branchStatement(s)
	case *ast.ReturnStmt:
		t.returnStatement(s)
	case *ast.TypeSwitchStmt:
		t.refuse(s, "use a concrete type or a type parameter", "a type switch: interfaces are not supported")
	case *ast.DeferStmt:
		t.refuse(s, "make the call before each return", "defer")
	default:
		t.refuse(s, "use a loop; aotc shares independent steps among threads", "goroutines and channels")
	}
}

func (t *translator) ifStatement(s *ast.IfStmt, otherwise func()) {
	t.statement(s.Init, "")
	condition := t.condition(s.Cond)
	t.at(s)
	t.branch(condition, func() { t.block(s.Body.List) }, otherwise)
}

// switchStatement runs a switch as a chain of ifs.
func (t *translator) switchStatement(s *ast.SwitchStmt, label string) {
	t.statement(s.Init, "")
	var tag value = number{t.boolean(true)}
	if s.Tag != nil {
		tag = t.evaluate(s.Tag)[0]
	}
	if _, isSlice := tag.(slice); isSlice {
		t.refuse(s, "test its length", "the comparison of a slice with nil")
	}
	clauses := ir.Map(s.Body.List, func(s ast.Stmt) *ast.CaseClause { return s.(*ast.CaseClause) })
	var try func(i int)
	try = func(i int) {
		switch {
		case i == len(clauses):
			if fallback := slices.IndexFunc(clauses, func(c *ast.CaseClause) bool { return c.List == nil }); fallback >= 0 {
				t.clauses(clauses[fallback:])
			}
		case clauses[i].List == nil:
			try(i + 1)
		default:
			t.branch(t.matches(tag, clauses[i].List), func() { t.clauses(clauses[i:]) }, func() { try(i + 1) })
		}
	}
	end := t.enter(label, false)
	try(0)
	t.leave()
	t.land(end.breaking)
}

// matches compares a tag with each of a list until one is equal.
func (t *translator) matches(tag value, list []ast.Expr) *ir.Value {
	t.at(list[0])
	found := t.newCell(list[0].Pos(), number{t.boolean(false)})
	for _, e := range list {
		t.branch(t.scalar(found), func() {}, func() { t.setScalar(found, t.equal(tag, t.evaluate(e)[0])) })
	}
	return t.scalar(found)
}

// clauses runs the first, and those that it falls through to.
func (t *translator) clauses(list []*ast.CaseClause) {
	body := list[0].Body
	if len(body) > 0 {
		if last, ok := body[len(body)-1].(*ast.BranchStmt); ok && last.Tok == token.FALLTHROUGH {
			t.block(body[:len(body)-1])
			t.ifRunning(func() { t.clauses(list[1:]) })
			return
		}
	}
	t.block(body)
}

func (t *translator) returnStatement(s *ast.ReturnStmt) {
	results := slices.Collect(t.frame.Signature.Results().Variables())
	values := spread(t.evaluate(s.Results...), len(results))
	if len(s.Results) == 0 {
		values = ir.Map(results, func(v *types.Var) value { return t.load(place{cell: t.frame.variables[v]}, v.Type()) })
	}
	t.at(s)
	returned := make(record, len(results))
	for i, v := range results {
		returned[i] = t.assignable(values[i], v.Type())
		if named := t.frame.variables[v]; named != nil && named.lasts { // a slice of it sees the value
			t.store(place{cell: named}, returned[i])
		}
	}
	t.set(t.frame.results, returned)
	t.setJumps(t.frame.returning)
}
