package shapevet

import (
	"go/ast"
	"go/types"
	"strings"

	"golang.org/x/tools/go/types/typeutil"
)

// A kind is a set of the things that an interface may hold, or that the elements of a slice may be.
type kind uint8

const (
	dim    kind = 1 << iota // an aot.Dim
	number                  // a Go number
	other                   // anything at all
)

const aotPath = "github.com/aotc/aotc/frontend/aot"

// element returns the type of the elements of a slice or array, or nil.
func element(t types.Type) types.Type {
	if t == nil {
		return nil
	}
	switch list := t.Underlying().(type) {
	case *types.Slice:
		return list.Elem()
	case *types.Array:
		return list.Elem()
	}
	return nil
}

func isValid(t types.Type) bool { return t != nil && t.Underlying() != types.Typ[types.Invalid] }

// kindOfType returns 0 if the type does not settle the kind.
func kindOfType(t types.Type) kind {
	if elem := element(t); elem != nil {
		t = elem
	}
	if !isValid(t) || types.IsInterface(t) {
		return 0
	}
	if basic, ok := t.Underlying().(*types.Basic); ok && basic.Info()&types.IsNumeric != 0 {
		return number
	}
	if types.Unalias(t).String() == aotPath+".Dim" {
		return dim
	}
	return other
}

// mayBeList reports whether e may be a slice or an array.
func (p *program) mayBeList(e ast.Expr) bool {
	return element(p.TypeOf(e)) != nil || !isValid(p.TypeOf(e))
}

// kindOf returns what e may be, as far as the flows that have been followed say.
func (p *program) kindOf(e ast.Expr) kind {
	if p.Types[e].IsNil() {
		return 0
	}
	if k := kindOfType(p.TypeOf(e)); k != 0 {
		return k
	}
	switch e := ast.Unparen(e).(type) {
	case *ast.Ident, *ast.SelectorExpr:
		return p.held(p.variable(e))
	case *ast.SliceExpr:
		return p.kindOf(e.X)
	case *ast.IndexExpr:
		if p.mayBeList(e.X) {
			return p.kindOf(e.X)
		}
	case *ast.CompositeLit:
		if p.mayBeList(e) {
			return p.kindOfAll(values(e))
		}
	case *ast.CallExpr:
		return p.kindOfResult(e, 0)
	}
	return other
}

func (p *program) kindOfAll(list []ast.Expr) (k kind) {
	for _, e := range list {
		k |= p.kindOf(e)
	}
	return k
}

// values returns the elements of a literal, without their keys.
func values(literal *ast.CompositeLit) (list []ast.Expr) {
	for _, e := range literal.Elts {
		if pair, ok := e.(*ast.KeyValueExpr); ok {
			e = pair.Value
		}
		list = append(list, e)
	}
	return list
}

func (p *program) kindOfResult(call *ast.CallExpr, i int) kind {
	method, isSelector := call.Fun.(*ast.SelectorExpr)
	f := p.ownCallee(call)
	switch name := p.calleeName(call); {
	case name == aotPath+".Shape", !p.exact && f == nil && isSelector && method.Sel.Name == "Shape":
		return dim
	case name == "make":
		return 0
	case name == "append", name == "slices.Clone", name == "slices.Concat", p.isConversion(call):
		return p.kindOfAll(call.Args)
	case name == "slices.Delete" && len(call.Args) > 0:
		return p.kindOf(call.Args[0])
	case f != nil && i < f.Signature().Results().Len():
		return p.held(f.Signature().Results().At(i))
	}
	return other
}

// isConversion knows aot.Size(n) for one even without aot's types.
func (p *program) isConversion(call *ast.CallExpr) bool {
	return p.Types[call.Fun].IsType() || p.calleeName(call) == aotPath+".Size"
}

// calleeName returns the name of a builtin, or that of a function or method after the path of its package.
func (p *program) calleeName(call *ast.CallExpr) string {
	switch f := typeutil.Callee(p.Info, call).(type) {
	case *types.Builtin:
		return f.Name()
	case *types.Func:
		if f.Pkg() != nil {
			return f.Pkg().Path() + "." + f.Name()
		}
	}
	if selector, ok := call.Fun.(*ast.SelectorExpr); ok { // of a package whose types are not known
		if name, ok := selector.X.(*ast.Ident); ok {
			if pkg, ok := p.Uses[name].(*types.PkgName); ok {
				return pkg.Imported().Path() + "." + selector.Sel.Name
			}
		}
	}
	return ""
}

// ownCallee returns the function that a call names, if its body is in the program.
func (p *program) ownCallee(call *ast.CallExpr) *types.Func {
	if f := typeutil.StaticCallee(p.Info, call); f != nil && p.bodies[f.Origin()] {
		return f.Origin()
	}
	return nil
}

// onlyReads reports whether a function from outside the program is known to put nothing new in the slices that it is given.
func onlyReads(name string) bool {
	pkg := name[:max(strings.LastIndex(name, "."), 0)]
	switch pkg {
	case "":
		return name == "len" || name == "cap"
	case "slices":
		return name != "slices.Insert" && name != "slices.Replace" && name != "slices.AppendSeq"
	case "fmt", "log", "reflect":
		return name != "reflect.ValueOf"
	}
	return strings.HasPrefix(pkg, strings.TrimSuffix(aotPath, "aot"))
}
