package translate

import (
	"go/ast"
	"go/token"
	"go/types"

	"github.com/aotc/aotc/ir"
)

// evaluate evaluates some expressions that make up a statement, or the arguments of a call.
func (t *translator) evaluate(list ...ast.Expr) []value {
	t.callFirst(list...)
	return ir.Map(list, t.expr)
}

func (t *translator) condition(e ast.Expr) *ir.Value { return scalarOf(t.evaluate(e)[0]) }

// callFirst makes the calls in some expressions, in order, and keeps their results for expr. The language leaves it
// open whether x[0] + f(x) reads x before f writes to it, and Go's compiler reads it afterwards.
func (t *translator) callFirst(list ...ast.Expr) {
	for _, root := range list {
		ast.Inspect(root, func(node ast.Node) bool {
			e, isExpr := node.(ast.Expr)
			if _, literal := node.(*ast.FuncLit); !isExpr || literal || t.info().Types[e].Value != nil {
				return false
			}
			call, isCall := e.(*ast.CallExpr)
			binary, isBinary := e.(*ast.BinaryExpr)
			if isCall && !t.info().Types[call.Fun].IsType() || isBinary && (binary.Op == token.LAND || binary.Op == token.LOR) {
				t.early[e] = t.expr(e)
				return false
			}
			return true
		})
	}
}

// expr returns the value of an expression, after callFirst.
func (t *translator) expr(e ast.Expr) value {
	if v, done := t.early[e]; done {
		delete(t.early, e)
		return v
	}
	if call, ok := e.(*ast.CallExpr); ok && t.info().Types[e].Value == nil {
		return t.call(call)
	}
	typ := t.typeOf(e)
	if c := t.info().Types[e].Value; c != nil {
		return number{t.literal(c, t.numberType(typ).DType)}
	}
	switch e := e.(type) {
	case *ast.ParenExpr:
		return t.expr(e.X)
	case *ast.Ident, *ast.SelectorExpr, *ast.IndexExpr:
		if t.info().Types[e].IsNil() {
			return nil // see assignable
		}
		return t.load(t.place(e), typ)
	case *ast.SliceExpr:
		return t.reslice(e)
	case *ast.CompositeLit:
		return t.composite(e, typ)
	case *ast.UnaryExpr:
		return number{t.unary(e)}
	case *ast.BinaryExpr:
		return number{t.operation(e)}
	case *ast.StarExpr:
		t.typeOf(e.X)
	case *ast.TypeAssertExpr:
		t.typeOf(e.X)
	}
	t.refuse(e, "use numbers, bools, structs, arrays and slices", "%s", types.ExprString(e))
	return nil
}

// assignable returns v for a variable of this type. The type checker gives nil no type, so it gets its meaning only here.
func (t *translator) assignable(v value, typ types.Type) value {
	if v == nil {
		return t.zero(typ)
	}
	return v
}

// place returns where the value of an expression is kept.
func (t *translator) place(e ast.Expr) place {
	p, _ := t.placeThrough(e)
	return p
}

// placeThrough also returns the slice of which the place is an element, or part of one, if there is such.
func (t *translator) placeThrough(e ast.Expr) (place, *slice) {
	t.typeOf(e)
	switch e := e.(type) {
	case *ast.ParenExpr:
		return t.placeThrough(e.X)
	case *ast.Ident:
		return place{cell: t.variable(e)}, nil
	case *ast.SelectorExpr:
		selection := t.info().Selections[e]
		if selection == nil { // of another package
			return t.placeThrough(e.Sel)
		}
		p, through := t.placeThrough(e.X)
		for _, i := range selection.Index() {
			p = p.field(i)
		}
		return p, through
	case *ast.IndexExpr:
		if array, ok := t.typeOf(e.X).(*types.Array); ok {
			p, through := t.placeThrough(e.X)
			return p.element(t.index(e, t.b.Int(array.Len()))), through
		}
		s := t.expr(e.X).(slice)
		return t.element(s, t.index(e, s.length)), &s
	}
	return place{cell: t.newCell(e.Pos(), t.expr(e))}, nil
}

func (t *translator) index(e *ast.IndexExpr, length *ir.Value) *ir.Value {
	i := t.integer(e.Index)
	t.atToken(e.Lbrack)
	t.checkIndex(i, length)
	return i
}

// variable returns the cell that a name stands for.
func (t *translator) variable(name *ast.Ident) *cell {
	v, _ := t.info().ObjectOf(name).(*types.Var)
	switch c := t.frame.variables[v]; {
	case c != nil:
		return c
	case v != nil && v.Parent() == v.Pkg().Scope():
		t.refuse(name, "make it a constant, a parameter, or the result of a function", "the package variable %s, which may change at run time", name.Name)
	default:
		t.refuse(name, "make it a parameter, and give it as an argument", "the captured variable %s", name.Name)
	}
	return nil
}

// declare gives a variable a new cell.
func (t *translator) declare(v *types.Var, initial value) {
	c := t.newCell(v.Pos(), t.assignable(initial, v.Type()))
	c.name, t.frame.variables[v] = v.Name(), c
}

func (t *translator) unary(e *ast.UnaryExpr) *ir.Value {
	x, typ := scalarOf(t.expr(e.X)), t.numberType(t.typeOf(e))
	t.at(e)
	switch e.Op {
	case token.SUB:
		return t.wrap(t.apply(ir.Neg, x), typ)
	case token.NOT, token.XOR:
		return t.wrap(t.apply(ir.Not, x), typ)
	default:
		return x
	}
}

func (t *translator) operation(e *ast.BinaryExpr) *ir.Value {
	if e.Op == token.LAND || e.Op == token.LOR {
		return t.shortCircuit(e)
	}
	x, y := t.expr(e.X), t.expr(e.Y)
	if x == nil || y == nil {
		t.refuse(e, "test its length", "the comparison of a slice with nil")
	}
	t.atToken(e.OpPos)
	return t.binary(e.Op, t.typeOf(e.X), x, y)
}

// shortCircuit evaluates the right side of && or || only if the left does not decide.
func (t *translator) shortCircuit(e *ast.BinaryExpr) *ir.Value {
	left := t.condition(e.X)
	result := t.newCell(e.OpPos, number{t.boolean(e.Op == token.LOR)})
	if e.Op == token.LOR {
		left = t.apply(ir.Not, left)
	}
	t.branch(left, func() { t.setScalar(result, t.condition(e.Y)) }, func() {})
	return t.scalar(result)
}
