package translate

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"github.com/aotc/aotc/ir"
)

// operators maps each assignment such as += to its operator.
var operators = map[token.Token]token.Token{
	token.ADD_ASSIGN: token.ADD, token.SUB_ASSIGN: token.SUB, token.MUL_ASSIGN: token.MUL, token.QUO_ASSIGN: token.QUO, token.REM_ASSIGN: token.REM,
	token.AND_ASSIGN: token.AND, token.OR_ASSIGN: token.OR, token.XOR_ASSIGN: token.XOR, token.AND_NOT_ASSIGN: token.AND_NOT,
	token.SHL_ASSIGN: token.SHL, token.SHR_ASSIGN: token.SHR, token.INC: token.ADD, token.DEC: token.SUB,
}

func (t *translator) assignment(s *ast.AssignStmt) {
	if op, updates := operators[s.Tok]; updates {
		t.callFirst(s.Lhs[0], s.Rhs[0])
		t.update(s.Lhs[0], s.TokPos, op, func() value { return t.expr(s.Rhs[0]) })
		return
	}
	t.callFirst(slices.Concat(s.Lhs, s.Rhs)...)
	if t.swapsRows(s) {
		t.swapRows(s)
		return
	}
	t.assign(s.Lhs, spread(ir.Map(s.Rhs, t.expr), len(s.Lhs)))
}

// spread returns n values, which may be the results of one call.
func spread(values []value, n int) []value {
	if len(values) == 1 && n > 1 {
		return values[0].(record)
	}
	return values
}

// assign declares or sets each target. As in Go, all their indices are worked out before any is set.
func (t *translator) assign(targets []ast.Expr, values []value) {
	stores := make([]func(), len(targets))
	for i, target := range targets {
		name, _ := ast.Unparen(target).(*ast.Ident)
		switch variable, declares := t.info().Defs[name].(*types.Var); {
		case name != nil && name.Name == "_":
			stores[i] = func() {}
		case declares:
			t.admit(name, name.Name, variable.Type())
			stores[i] = func() { t.declare(variable, values[i]) }
		default:
			p, through := t.placeThrough(target)
			v := t.assignable(values[i], t.typeOf(target))
			stores[i] = func() { t.write(target, through, func() { t.store(p, v) }) }
		}
	}
	for _, store := range stores {
		store()
	}
}

// write runs a store to a target, which may be an element of a slice.
func (t *translator) write(target ast.Expr, through *slice, store func()) {
	t.at(target)
	if through == nil {
		store()
		return
	}
	t.usable(*through)
	store()
	t.spoilNames(*through)
}

// update is target op= operand.
func (t *translator) update(target ast.Expr, at token.Pos, op token.Token, operand func() value) {
	typ := t.typeOf(target)
	p, through := t.placeThrough(target)
	y := operand()
	t.write(target, through, func() {
		t.atToken(at)
		// A sum into an element does not read it, so a loop of them may have independent steps.
		if indices := p.indices(); len(indices) > 0 && (op == token.ADD || op == token.SUB) && t.numberType(typ).narrow == 0 {
			if op == token.SUB {
				y = number{t.apply(ir.Neg, scalarOf(y))}
			}
			t.overwrite(p, func(old value) value { return t.scatter(ir.Add, old, y, indices) })
			return
		}
		t.store(p, number{t.binary(op, typ, t.load(p, typ), y)})
	})
}

// declaration runs a var statement. Constants and types are the type checker's business.
func (t *translator) declaration(decl *ast.GenDecl) {
	if decl.Tok != token.VAR {
		return
	}
	for _, spec := range decl.Specs {
		spec := spec.(*ast.ValueSpec)
		values := make([]value, len(spec.Names))
		if len(spec.Values) > 0 {
			values = spread(t.evaluate(spec.Values...), len(spec.Names))
		}
		t.assign(ir.Map(spec.Names, func(name *ast.Ident) ast.Expr { return name }), values)
	}
}

// swapsRows reports whether s is a[i], a[j] = a[j], a[i] for a slice whose elements hold slices. That gives no row a second name.
func (t *translator) swapsRows(s *ast.AssignStmt) bool {
	if s.Tok != token.ASSIGN || len(s.Lhs) != 2 || len(s.Rhs) != 2 {
		return false
	}
	a, aIndexed := s.Lhs[0].(*ast.IndexExpr)
	b, bIndexed := s.Lhs[1].(*ast.IndexExpr)
	if !aIndexed || !bIndexed || !t.holdsSlices(t.typeOf(a)) || t.callsIn(s) {
		return false
	}
	text := types.ExprString
	return text(a.X) == text(b.X) && text(a) == text(s.Rhs[1]) && text(b) == text(s.Rhs[0])
}

// callsIn reports whether node calls a function of the user's, which may give another result each time.
func (t *translator) callsIn(node ast.Node) bool {
	return slices.ContainsFunc(slices.Collect(ast.Preorder(node)), func(n ast.Node) bool {
		call, ok := n.(*ast.CallExpr)
		return ok && !t.info().Types[call.Fun].IsBuiltin() && !t.info().Types[call.Fun].IsType()
	})
}

func (t *translator) swapRows(s *ast.AssignStmt) {
	rows := ir.Map(s.Rhs, func(e ast.Expr) value {
		p := t.place(e)
		return mapNumbers(t.arrays(p), func(x *ir.Value) *ir.Value { return t.b.Gather(x, p.indices()...) })
	})
	for i, p := range ir.Map(s.Lhs, t.place) {
		t.replaceRow(p, rows[i])
	}
}
