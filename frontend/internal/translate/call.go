package translate

import (
	"go/ast"
	"go/types"
	"maps"
	"slices"

	"github.com/aotc/aotc/frontend/internal/gosrc"
	"github.com/aotc/aotc/ir"
)

// call evaluates a call or a conversion. Several results are a record.
func (t *translator) call(e *ast.CallExpr) value {
	switch fun := t.info().Types[e.Fun]; {
	case fun.IsType():
		return t.conversion(e)
	case fun.IsBuiltin():
		return t.builtin(e)
	}
	c := t.callee(e)
	t.callFirst(append([]ast.Expr{e.Fun}, e.Args...)...)
	var args []value
	if c.receiver != nil {
		args = append(args, selected(t.expr(c.receiver), c.embedding))
	}
	args = append(args, t.arguments(e)...)
	if c.isMethodExpression {
		args[0] = selected(args[0], c.embedding)
	}
	t.atToken(e.Lparen)
	var results []value
	switch {
	case c.fn.Pkg().Path() == "math":
		results = t.math(t.frame.Package, c.fn.Name(), args)
	case c.fn.FullName() == "slices.Clone" && !t.holdsSlices(t.elemType(t.typeOf(e))): // which is written with append
		results = []value{t.cloneSlice(t.typeOf(e), args[0].(slice))}
	default:
		f := t.source(e, c.fn)
		results = t.inline(f, t.bind(f, c.typeArgs), args)
	}
	if len(results) == 1 {
		return results[0]
	}
	return record(results)
}

// A callee is what a call names.
type callee struct {
	fn                 *types.Func
	typeArgs           *types.TypeList // of the function, or of the method's type
	receiver           ast.Expr
	isMethodExpression bool   // as T.Method, which takes its receiver as an argument
	embedding          []step // leads from the receiver to the field that has the method
}

// callee finds what a call names, and refuses it unless its signature is in the subset.
func (t *translator) callee(e *ast.CallExpr) (c callee) {
	fun := ast.Unparen(e.Fun)
	switch generic := fun.(type) {
	case *ast.IndexExpr:
		fun = generic.X
	case *ast.IndexListExpr:
		fun = generic.X
	}
	name, _ := fun.(*ast.Ident)
	if selector, ok := fun.(*ast.SelectorExpr); ok {
		if name = selector.Sel; t.info().Selections[selector] != nil && t.info().Selections[selector].Kind() != types.FieldVal {
			c = t.method(selector)
		}
	}
	if c.fn == nil {
		c.fn, _ = t.info().Uses[name].(*types.Func)
		c.typeArgs = t.info().Instances[name].TypeArgs
	}
	if c.fn == nil {
		t.typeOf(e.Fun)
	}
	signature := t.underlying(t.info().TypeOf(e.Fun)).(*types.Signature)
	for _, v := range slices.Concat(slices.Collect(signature.Params().Variables()), slices.Collect(signature.Results().Variables())) {
		if kind, remedy := t.objection(v.Type(), nil); kind != "" {
			if c.fn.Pkg().Path() == "fmt" || c.fn.Pkg().Path() == "log" {
				remedy = "return the value, and give it to aot.Print; or put the call under a constant that is false"
			}
			t.refuse(e, remedy, "the call of %s: it takes or gives a %s, and %s are not supported", types.ExprString(e.Fun), typeString(v.Type()), kind)
		}
	}
	return c
}

// method looks a method up in the type that the receiver has in this call, since in the source that may be a type parameter.
func (t *translator) method(selector *ast.SelectorExpr) (c callee) {
	selection := t.info().Selections[selector]
	t.admit(selector.X, types.ExprString(selector.X), selection.Recv())
	found, path, _ := types.LookupFieldOrMethod(resolve(selection.Recv(), t.frame.typeArgs), true, selection.Obj().Pkg(), selector.Sel.Name)
	fn, ok := found.(*types.Func)
	if !ok {
		t.refuse(selector, "call it from a function that is not generic, and give that to Call or Map", "the method %s of a type argument that is not known", selector.Sel.Name)
	}
	if _, byPointer := types.Unalias(fn.Signature().Recv().Type()).(*types.Pointer); byPointer {
		t.refuse(selector, "give the method a value receiver, and return what changes", "the call of %s: its receiver is a pointer, and pointers are not supported", types.ExprString(selector))
	}
	c = callee{fn: fn, typeArgs: gosrc.Receiver(fn.Signature()).TypeArgs(), isMethodExpression: selection.Kind() == types.MethodExpr}
	c.embedding = ir.Map(path[:len(path)-1], func(field int) step { return step{field: field} })
	if !c.isMethodExpression {
		c.receiver = selector.X
	}
	return c
}

// arguments returns one value for each parameter of a call.
func (t *translator) arguments(e *ast.CallExpr) []value {
	signature := t.underlying(t.info().TypeOf(e.Fun)).(*types.Signature)
	args, params := ir.Map(e.Args, t.expr), signature.Params()
	if len(args) == 1 {
		if results, several := t.info().TypeOf(e.Args[0]).(*types.Tuple); several {
			args = slices.Clone(spread(args, results.Len()))
		}
	}
	if last := params.Len() - 1; signature.Variadic() && !e.Ellipsis.IsValid() {
		elem, given := t.elemType(params.At(last).Type()), map[int64]value{}
		for i, v := range args[last:] {
			given[int64(i)] = t.assignable(v, elem)
		}
		args = append(args[:last], t.list(elem, int64(len(given)), given))
	}
	return args
}

func (t *translator) source(e *ast.CallExpr, fn *types.Func) *gosrc.Func {
	f, err := t.frame.Package.Source(fn)
	if err != nil {
		t.refuse(e, "check that the go command can build the package", "the call of %s: %v", types.ExprString(e.Fun), err)
	}
	return f
}

// bind returns the type arguments for a call of f. They include the caller's, which they may mention.
func (t *translator) bind(f *gosrc.Func, given *types.TypeList) gosrc.TypeArgs {
	args := maps.Clone(t.frame.typeArgs)
	params := slices.Concat(slices.Collect(f.Signature.TypeParams().TypeParams()), slices.Collect(f.Signature.RecvTypeParams().TypeParams()))
	for i, param := range params {
		args[param] = given.At(i)
	}
	return args
}

// inline runs a function, and returns its results.
func (t *translator) inline(f *gosrc.Func, typeArgs gosrc.TypeArgs, args []value) (results []value) {
	caller, call := t.frame, t.b.Pos
	if f.Body == nil {
		panic(t.fault("write it in Go", "cannot translate %s, which is written in assembly", f.ShortName()))
	}
	for outer := caller; outer != nil; outer = outer.caller {
		if outer.Func == f {
			panic(t.fault("write it as a loop, with a slice for a stack if it needs one", "cannot translate the recursion in %s", f.ShortName()))
		}
	}
	t.frame = &frame{Func: f, caller: caller, depth: caller.depth + 1, calledAt: call, typeArgs: typeArgs, variables: map[*types.Var]*cell{}, returning: t.newJump()}
	if caller.Func == nil {
		t.frame.givenTo = t.trace.GivenTo
	}
	defer func() { t.frame, t.b.Pos = caller, call }()
	t.scoped(func() {
		t.at(f.Node)
		for i, param := range f.Params() {
			if s, isSlice := args[i].(slice); isSlice && caller.Func == nil {
				s.made = t.b.Pos // for a message, which should name the function
				args[i] = s
			}
			t.declare(param, args[i])
		}
		declared := slices.Collect(f.Signature.Results().Variables())
		for _, v := range declared {
			if v.Name() != "" {
				t.declare(v, nil)
			}
		}
		t.frame.results = t.newCell(f.Body.Pos(), nil)
		t.block(f.Body.List)
		t.land(t.frame.returning)
		if results, _ = t.cells[t.frame.results].value.(record); results == nil { // it never returns
			results = ir.Map(declared, func(v *types.Var) value { return t.zero(v.Type()) })
		}
	})
	return results
}

func (t *translator) conversion(e *ast.CallExpr) value {
	to, v := t.typeOf(e), t.expr(e.Args[0])
	t.at(e)
	switch to := to.(type) {
	case *types.Basic:
		return number{t.convert(scalarOf(v), t.numberType(to))}
	case *types.Array:
		if s, isSlice := v.(slice); isSlice {
			n := t.b.Int(to.Len())
			t.check(t.apply(ir.Le, n, s.length), "cannot convert a slice of length {0} to an array of length {1}", s.length, n)
			return t.elements(s, ir.Int(to.Len()))
		}
	}
	return t.assignable(v, to)
}
