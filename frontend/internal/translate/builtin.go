package translate

import (
	"go/ast"
	"go/constant"
	"go/types"

	"github.com/aotc/aotc/ir"
)

// builtin evaluates a call of one of Go's own functions.
func (t *translator) builtin(e *ast.CallExpr) value {
	name := types.ExprString(ast.Unparen(e.Fun))
	switch name {
	case "panic":
		t.panic(e)
		return record{}
	case "make":
		typ := t.typeOf(e)
		t.callFirst(e.Args[1:]...)
		sizes := ir.Map(e.Args[1:], t.integer)
		t.at(e)
		return t.makeSlice(typ, sizes[0], sizes[len(sizes)-1])
	case "len", "cap", "min", "max", "copy", "clear":
		args := spread(t.evaluate(e.Args...), t.argumentCount(e))
		t.at(e)
		return t.applyBuiltin(e, name, args)
	case "append":
		t.refuse(e, "make the slice at its full length, and set its elements", "append")
	case "new":
		t.refuse(e, "declare a variable", "new: pointers are not supported")
	}
	t.refuse(e, "the built-in functions that can be translated are len, cap, make, copy, clear, min, max and panic", "%s", name)
	return nil
}

func (t *translator) argumentCount(e *ast.CallExpr) int {
	if results, several := t.info().TypeOf(e.Args[0]).(*types.Tuple); several {
		return results.Len()
	}
	return len(e.Args)
}

func (t *translator) applyBuiltin(e *ast.CallExpr, name string, args []value) value {
	if name == "min" || name == "max" {
		x, fn := scalarOf(args[0]), map[string]ir.Fn{"min": ir.Min, "max": ir.Max}[name]
		if len(args) > 2 && x.DType.IsFloat() { // so that all the ties share the derivative evenly
			return number{t.b.Reduce(fn, t.stack(ir.Map(args, scalarOf)...), []int{0})}
		}
		for _, y := range args[1:] {
			x = t.extreme(fn, x, scalarOf(y))
		}
		return number{x}
	}
	typ := t.info().TypeOf(e.Fun).(*types.Signature).Params().At(0).Type()
	if array, ok := t.underlying(typ).(*types.Array); ok {
		return number{t.b.Int(array.Len())}
	}
	s := args[0].(slice)
	switch {
	case name == "len":
		return number{t.length(s)}
	case name == "cap":
		return number{s.room}
	case t.holdsSlices(t.elemType(typ)):
		t.refuse(e, "use a loop over the rows", "%s of a slice that holds slices", name)
	case name == "clear":
		n := t.sizeFor(s.length)
		t.setElements(s, n, t.zero(t.elemType(typ), n))
		return record{}
	}
	source := args[1].(slice)
	count := s.length
	if !t.same(count, source.length) {
		count = t.apply(ir.Min, count, source.length)
	}
	n := t.sizeFor(count)
	t.setElements(s, n, t.elements(source, n))
	return number{count}
}

// panic fails the call. Its argument is not evaluated, so that it may be a call of fmt.Sprintf.
func (t *translator) panic(e *ast.CallExpr) {
	text := types.ExprString(e.Args[0])
	if c := t.info().Types[e.Args[0]].Value; c != nil && c.Kind() == constant.String {
		text = constant.StringVal(c)
	}
	t.at(e)
	t.check(t.boolean(false), "panic: "+text)
	t.setJumps()
}
