package shapevet

import (
	"go/ast"
	"go/token"
	"go/types"
)

// flows says what each variable may ever hold. It heeds neither the order of statements nor which call
// passed what, so it may miss a mistake, but what it takes to hold only Dims does.
type flows struct {
	bodies map[*types.Func]bool
	// holds has the variables of which every assignment can be seen. Others may hold anything.
	holds map[*types.Var]kind
	// written is what is stored in the elements of a variable's slice, by way of that variable or one that it is assigned to.
	written map[*types.Var]kind
	// literal has the variables that are given a literal as they are declared, and nothing else.
	literal map[*types.Var]*ast.CompositeLit
	changed bool
}

func (f *flows) held(v *types.Var) kind {
	if k, followed := f.holds[v]; followed {
		return k | f.written[v]
	}
	return other
}

func (f *flows) add(to map[*types.Var]kind, v *types.Var, k kind) {
	if _, followed := f.holds[v]; followed && to[v]|k != to[v] {
		to[v], f.changed = to[v]|k, true
	}
}

// follow works out the flows.
func (p *program) follow() {
	p.flows = flows{
		bodies: map[*types.Func]bool{}, holds: map[*types.Var]kind{}, written: map[*types.Var]kind{}, literal: map[*types.Var]*ast.CompositeLit{},
	}
	p.walk(p.declare)
	for p.changed = true; p.changed; {
		p.changed = false
		p.walk(p.flow)
	}
}

// declare chooses the variables to follow. Code that is not in the program may set what is exported.
func (p *program) declare(n ast.Node, _ []ast.Node) {
	name, _ := n.(*ast.Ident)
	switch object := p.Defs[name].(type) {
	case *types.Var:
		if role := object.Kind(); role == types.LocalVar || !object.Exported() && (role == types.PackageVar || role == types.FieldVar) {
			p.holds[object] = 0
		}
	case *types.Func:
		signature := object.Signature()
		if signature.Recv() != nil && types.IsInterface(signature.Recv().Type()) {
			return
		}
		p.bodies[object] = true
		for result := range signature.Results().Variables() {
			p.holds[result] = 0
		}
		for param := range signature.Params().Variables() {
			if p.holds[param] = 0; object.Exported() || signature.Recv() != nil {
				p.holds[param] = other
			}
		}
	}
}

// variable returns the variable or field that e names, or nil.
func (p *program) variable(e ast.Expr) *types.Var {
	switch e := ast.Unparen(e).(type) {
	case *ast.SelectorExpr:
		return p.variable(e.Sel)
	case *ast.Ident:
		if v, ok := p.ObjectOf(e).(*types.Var); ok {
			return v.Origin()
		}
	}
	return nil
}

// flow notes what one node assigns.
func (p *program) flow(n ast.Node, around []ast.Node) {
	switch n := n.(type) {
	case *ast.AssignStmt:
		p.assignAll(n.Lhs, n.Rhs)
	case *ast.ValueSpec:
		names := make([]ast.Expr, len(n.Names))
		for i, name := range n.Names {
			names[i] = name
		}
		p.assignAll(names, n.Values)
	case *ast.RangeStmt:
		if p.store(n.Key, other); p.mayBeList(n.X) {
			p.store(n.Value, p.kindOf(n.X))
		} else {
			p.store(n.Value, other)
		}
	case *ast.ReturnStmt:
		p.returned(n, around)
	case *ast.CallExpr:
		p.passed(n)
	case *ast.CompositeLit:
		p.filled(n)
	case *ast.SendStmt:
		p.assign(nil, n.Value)
	case *ast.UnaryExpr:
		if n.Op == token.AND {
			p.store(n.X, other)
			p.write(n.X, other)
		}
	case *ast.Ident:
		// A function that is used as a value may be called with anything.
		call, isCall := around[len(around)-1].(*ast.CallExpr)
		if f, ok := p.Uses[n].(*types.Func); ok && (!isCall || call.Fun != n) {
			for param := range f.Origin().Signature().Params().Variables() {
				p.add(p.holds, param, other)
			}
		}
	}
}

func (p *program) assignAll(left, right []ast.Expr) {
	for i, to := range left {
		v := p.variable(to)
		switch {
		case len(right) == len(left) && v != nil:
			p.assign(v, right[i])
		case len(right) == len(left):
			p.store(to, p.kindOf(right[i]))
			if name, ok := to.(*ast.Ident); !ok || name.Name != "_" {
				p.assign(nil, right[i])
			}
		case len(right) == 1:
			p.store(to, p.kindOfPart(right[0], i))
			p.write(right[0], p.written[v])
		}
		if name, ok := to.(*ast.Ident); ok && p.Defs[name] != nil && len(right) == len(left) {
			if _, seen := p.literal[v]; !seen {
				p.literal[v], _ = right[i].(*ast.CompositeLit)
			}
		} else {
			p.literal[v] = nil
		}
	}
}

// kindOfPart is kindOf for one of several values.
func (p *program) kindOfPart(e ast.Expr, i int) kind {
	if call, ok := ast.Unparen(e).(*ast.CallExpr); ok {
		return p.kindOfResult(call, i)
	}
	return other
}

// assign notes that v, which may be nil, is given e. If that is a slice, the two then share its elements.
func (p *program) assign(v *types.Var, e ast.Expr) {
	p.add(p.holds, v, p.kindOf(e))
	if _, followed := p.holds[v]; followed {
		p.write(e, p.written[v])
	} else {
		p.write(e, other)
	}
}

// store notes that a variable or an element, which may be nil, is given a value of kind k.
func (p *program) store(to ast.Expr, k kind) {
	if index, ok := ast.Unparen(to).(*ast.IndexExpr); ok {
		p.write(index.X, k)
	}
	p.add(p.holds, p.variable(to), k)
}

// write notes that the elements of e, if it is a slice, are given values of kind k.
func (p *program) write(e ast.Expr, k kind) {
	if k == 0 || !p.mayBeList(e) {
		return
	}
	switch e := ast.Unparen(e).(type) {
	case *ast.SliceExpr:
		p.write(e.X, k)
	case *ast.CallExpr:
		if f := p.ownCallee(e); f != nil {
			for result := range f.Signature().Results().Variables() {
				p.add(p.written, result, k)
			}
		} else if name := p.calleeName(e); len(e.Args) > 0 && (name == "append" || name == "slices.Delete" || p.isConversion(e)) {
			p.write(e.Args[0], k)
		}
	default:
		p.add(p.written, p.variable(e), k)
	}
}

func (p *program) returned(n *ast.ReturnStmt, around []ast.Node) {
	var results *types.Tuple // stays nil in a function literal
	if declaration, ok := enclosingFunction(around).(*ast.FuncDecl); ok {
		if f, ok := p.Defs[declaration.Name].(*types.Func); ok {
			results = f.Signature().Results()
		}
	}
	for i := range max(results.Len(), len(n.Results)) {
		switch {
		case len(n.Results) == results.Len():
			p.assign(results.At(i), n.Results[i])
		case i >= results.Len():
			p.assign(nil, n.Results[i])
		case len(n.Results) == 1:
			p.add(p.holds, results.At(i), p.kindOfPart(n.Results[0], i))
		}
	}
}

func enclosingFunction(around []ast.Node) ast.Node {
	for i := len(around) - 1; i >= 0; i-- {
		switch around[i].(type) {
		case *ast.FuncDecl, *ast.FuncLit:
			return around[i]
		}
	}
	return nil
}

func (p *program) passed(call *ast.CallExpr) {
	switch name, f := p.calleeName(call), p.ownCallee(call); {
	case f != nil:
		p.bind(call, f.Signature())
	case name == "copy" && len(call.Args) == 2:
		p.write(call.Args[0], p.kindOf(call.Args[1]))
	case name == "append" && len(call.Args) > 0:
		if part, ok := call.Args[0].(*ast.SliceExpr); ok && part.High != nil && !part.Slice3 { // it overwrites what follows
			p.write(part.X, p.kindOfAll(call.Args[1:]))
		}
	case !onlyReads(name) && !p.isConversion(call):
		for _, arg := range call.Args {
			p.assign(nil, arg)
		}
	}
}

func (p *program) bind(call *ast.CallExpr, signature *types.Signature) {
	params := signature.Params()
	// A method expression takes its receiver first, and f(g()) spreads g's results.
	spread := false
	if len(call.Args) == 1 {
		_, spread = p.TypeOf(call.Args[0]).(*types.Tuple)
	}
	selector, isSelector := call.Fun.(*ast.SelectorExpr)
	if spread || isSelector && p.Types[selector.X].IsType() || params.Len() == 0 {
		for param := range params.Variables() {
			p.add(p.holds, param, other)
		}
		for _, arg := range call.Args {
			p.assign(nil, arg)
		}
		return
	}
	for i, arg := range call.Args {
		p.assign(params.At(min(i, params.Len()-1)), arg)
	}
}

func (p *program) filled(literal *ast.CompositeLit) {
	var fields *types.Struct
	if t := p.TypeOf(literal); t != nil {
		if pointer, ok := t.Underlying().(*types.Pointer); ok { // in a list of pointers, &T may be left out
			t = pointer.Elem()
		}
		fields, _ = t.Underlying().(*types.Struct)
	}
	for i, e := range values(literal) {
		switch pair, keyed := literal.Elts[i].(*ast.KeyValueExpr); {
		case fields != nil && keyed:
			p.assign(p.variable(pair.Key), e)
		case fields != nil && i < fields.NumFields():
			p.assign(fields.Field(i).Origin(), e)
		default:
			p.assign(nil, e)
		}
	}
}
