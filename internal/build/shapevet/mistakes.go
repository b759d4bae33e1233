package shapevet

import (
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"github.com/aotc/aotc/ir"
)

const (
	reason = "Shape holds aot.Dims, never Go numbers"
	remedy = "read a size with Dim.Static, as in n, ok := x.Dim(0).Static(), where ok is false if it is bound at run time"
)

// mistakes returns them in the order of the source.
func (p *program) mistakes() (found []*ir.Error) {
	p.walk(func(n ast.Node, around []ast.Node) {
		if message := p.mistake(n, around); message != "" {
			at := p.positions.Position(n.Pos())
			found = append(found, &ir.Error{Pos: ir.Pos{File: at.Filename, Line: at.Line}, Message: message + ": " + reason, Remedy: remedy})
		}
	})
	return found
}

// mistake says what is wrong with one node, if anything is.
func (p *program) mistake(n ast.Node, around []ast.Node) string {
	switch n := n.(type) {
	case *ast.BinaryExpr:
		if (n.Op == token.EQL || n.Op == token.NEQ) && p.neverEqual(n.X, n.Y) {
			return fmt.Sprintf("%s is always %t", types.ExprString(n), n.Op == token.NEQ)
		}
	case *ast.CaseClause:
		return p.deadCase(n, around)
	case *ast.TypeAssertExpr:
		if n.Type != nil && p.neverOfType(n.X, n.Type, around) {
			return types.ExprString(n) + " always fails"
		}
	case *ast.CallExpr:
		name := p.calleeName(n)
		if outcome, compares := comparisons[name]; compares && len(n.Args) == 2 {
			x, y := n.Args[0], n.Args[1]
			if p.neverEqual(x, y) || outcome.whole && (p.isDim(x) && p.listsNumber(y) || p.isDim(y) && p.listsNumber(x)) {
				return fmt.Sprintf("%s is always %s", name, outcome.result)
			}
		}
	}
	return ""
}

// comparisons are the functions that apply == to elements. One that compares whole lists is false if any pair differs.
var comparisons = map[string]struct {
	result string
	whole  bool
}{
	"slices.Equal": {"false here", true}, "reflect.DeepEqual": {"false here", true}, "slices.Contains": {"false here", false}, "slices.Index": {"-1 here", false},
}

// isDim and isNumber say what is certain, or without exact types what is possible.
func (p *program) isDim(e ast.Expr) bool {
	return p.kindOf(e) == dim || !p.exact && p.kindOf(e)&dim != 0
}

func (p *program) isNumber(e ast.Expr) bool {
	return p.kindOf(e) == number || !p.exact && p.kindOf(e) != 0 && !p.isDim(e)
}

func (p *program) neverEqual(x, y ast.Expr) bool {
	return p.isDim(x) && p.isNumber(y) || p.isNumber(x) && p.isDim(y)
}

// listsNumber reports whether e is a literal that has a number among its elements, such as []aot.Size{n, 3}.
func (p *program) listsNumber(e ast.Expr) bool {
	literal, _ := ast.Unparen(e).(*ast.CompositeLit)
	if v := p.variable(e); v != nil && p.held(v) != other && p.written[v] == 0 {
		literal = p.literal[v]
	}
	return literal != nil && slices.ContainsFunc(values(literal), p.isNumber)
}

func (p *program) deadCase(clause *ast.CaseClause, around []ast.Node) string {
	var dead func(e ast.Expr) bool
	switch statement := around[len(around)-2].(type) { // the block of its cases lies between
	case *ast.SwitchStmt:
		dead = func(e ast.Expr) bool { return statement.Tag != nil && p.neverEqual(statement.Tag, e) }
	case *ast.TypeSwitchStmt:
		dead = func(e ast.Expr) bool { return p.neverOfType(subject(statement), e, around) }
	}
	if i := slices.IndexFunc(clause.List, dead); i >= 0 {
		return fmt.Sprintf("case %s is never taken", types.ExprString(clause.List[i]))
	}
	return ""
}

// subject returns the x of switch x.(type).
func subject(statement *ast.TypeSwitchStmt) ast.Expr {
	for n := range ast.Preorder(statement.Assign) {
		if guard, ok := n.(*ast.TypeAssertExpr); ok {
			return guard.X
		}
	}
	return nil
}

// neverOfType reports whether x is taken for a number of type t, and is a Dim.
// A function that also asks for a Dim is written for any Size, and is right.
func (p *program) neverOfType(x, t ast.Expr, around []ast.Node) bool {
	if kindOfType(p.TypeOf(t)) != number && p.exact || !p.isDim(x) {
		return false
	}
	function := enclosingFunction(around)
	if function == nil || !p.exact {
		return true
	}
	for n := range ast.Preorder(function) {
		var asked []ast.Expr
		switch n := n.(type) {
		case *ast.TypeAssertExpr:
			asked = []ast.Expr{n.Type}
		case *ast.CaseClause:
			asked = n.List
		}
		if slices.ContainsFunc(asked, func(e ast.Expr) bool { return p.Types[e].IsType() && kindOfType(p.Types[e].Type) == dim }) {
			return false
		}
	}
	return true
}
