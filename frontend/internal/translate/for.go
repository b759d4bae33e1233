package translate

import (
	"go/ast"
	"go/types"
	"slices"

	"github.com/aotc/aotc/ir"
)

// A loop is a for statement of any form.
type loop struct {
	node       ast.Node
	label      string
	test       func() *ir.Value
	body, post func()
}

func (t *translator) forStatement(s *ast.ForStmt, label string) {
	before := t.serial
	t.statement(s.Init, "")
	declared := slices.DeleteFunc(t.ordered(), func(c *cell) bool { return c.serial <= before || c.name == "" })
	t.loop(loop{node: s, label: label, body: func() { t.block(s.Body.List) }, post: func() { t.statement(s.Post, "") }, test: func() *ir.Value {
		if s.Cond == nil {
			return t.boolean(true)
		}
		return t.condition(s.Cond)
	}})
	// Go gives each step a copy of these variables, which only a slice of one could tell.
	if i := slices.IndexFunc(declared, func(c *cell) bool { return c.lasts }); i >= 0 {
		t.refuse(s, "declare it before the loop, or in its body", "a slice of the loop's variable %s", declared[i].name)
	}
}

func (t *translator) rangeStatement(s *ast.RangeStmt, label string) {
	count, element := t.ranged(s)
	counter := t.newCell(s.Pos(), number{t.b.Int(0)})
	t.loop(loop{
		node: s, label: label,
		test: func() *ir.Value { return t.apply(ir.Lt, t.scalar(counter), count) },
		post: func() { t.setScalar(counter, t.apply(ir.Add, t.scalar(counter), t.b.Int(1))) },
		body: func() {
			var targets []ast.Expr
			var values []value
			if i := t.scalar(counter); s.Key != nil {
				targets, values = append(targets, s.Key), append(values, number{t.cast(i, t.keyType(s))})
				if element != nil {
					targets, values = append(targets, s.Value), append(values, element(i))
				}
			}
			t.callFirst(targets...)
			t.assign(targets, values)
			t.block(s.Body.List)
		},
	})
}

// ranged evaluates what a range is over. It returns the number of steps, and a way to read each element if the loop wants them.
func (t *translator) ranged(s *ast.RangeStmt) (count *ir.Value, element func(i *ir.Value) value) {
	name, _ := s.Value.(*ast.Ident)
	typ, indexOnly := t.typeOf(s.X), s.Value == nil || name != nil && name.Name == "_"
	array, isArray := typ.(*types.Array)
	if isArray && indexOnly && !t.callsIn(s.X) { // Go does not evaluate it
		return t.b.Int(array.Len()), nil
	}
	v := t.evaluate(s.X)[0]
	t.at(s)
	if _, counts := typ.(*types.Basic); counts {
		return t.cast(scalarOf(v), ir.I64), nil
	}
	if isArray { // the loop has a copy
		v = t.allocate(v, t.b.Int(array.Len()))
	}
	over := v.(slice)
	if indexOnly {
		return t.length(over), nil
	}
	return t.length(over), func(i *ir.Value) value { return t.load(t.element(over, i), t.elemType(typ)) }
}

func (t *translator) keyType(s *ast.RangeStmt) ir.DType {
	if typ, counts := t.typeOf(s.X).(*types.Basic); counts {
		return t.numberType(typ).DType
	}
	return ir.I64
}
