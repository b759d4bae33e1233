// Package gosrc finds the source of a running program's functions, and checks its types. It asks the go
// command where packages are, so it needs the module that the program was built in.
package gosrc

import (
	"errors"
	"fmt"
	"go/ast"
	"go/types"
	"path"
	"path/filepath"
	"reflect"
	"runtime"
	"slices"
	"strings"

	"github.com/aotc/aotc/ir"
)

// A Func is a function, method or function literal that has been type-checked.
type Func struct {
	Name      string // as package runtime has it
	Node      ast.Node
	Body      *ast.BlockStmt // nil if it is written in assembly
	Signature *types.Signature
	Package   *Package
}

// Params returns f's receiver, if it has one, and then its parameters.
func (f *Func) Params() []*types.Var { return withReceiver(f.Signature) }

func withReceiver(s *types.Signature) []*types.Var {
	params := slices.Collect(s.Params().Variables())
	if s.Recv() != nil {
		return slices.Insert(params, 0, s.Recv())
	}
	return params
}

// ShortName returns f's name without its package.
func (f *Func) ShortName() string {
	if _, literal := f.Node.(*ast.FuncLit); literal {
		return "the function"
	}
	return localName(f.Name)
}

// TypeArgs says which type each type parameter stands for.
type TypeArgs map[*types.TypeParam]types.Type

// Find returns the source of the function value f, and its type arguments if it is generic.
func Find(f reflect.Value) (*Func, TypeArgs, error) {
	entry := entryOf(f)
	if strings.HasSuffix(entry.Function, "-fm") || !filepath.IsAbs(entry.File) && !strings.Contains(entry.File, "/") {
		return nil, nil, errMethodValue
	}
	p, err := packageOfFile(entry.File)
	if err != nil {
		return nil, nil, fmt.Errorf("cannot find the source of %s: %w", path.Base(entry.Function), err)
	}
	candidates := p.literalsAt(entry)
	if !ir.IsLiteral(entry.Function) {
		candidates = nil
		if declared := p.declared[localName(entry.Function)]; declared != nil {
			candidates = []*Func{declared}
		}
	}
	candidates = slices.DeleteFunc(candidates, func(c *Func) bool { return !TypeArgs{}.match(c.Signature, f.Type()) })
	switch len(candidates) {
	case 0:
		return nil, nil, errMethodValue
	case 1:
		args := TypeArgs{}
		args.match(candidates[0].Signature, f.Type())
		return candidates[0], args, nil
	}
	return nil, nil, fmt.Errorf("line %d of %s has %d function literals of this type\ngive each a name, or lines of its own", entry.Line, path.Base(entry.File), len(candidates))
}

var errMethodValue = errors.New("this function has no source of its own, as a method value such as x.Method has not\n" +
	"give a function that is declared with func, and that takes all that it needs as arguments")

// entryOf returns the frame of f's first instruction. That may belong to a function which is inlined in f,
// and which runtime.FuncForPC would name in f's place.
func entryOf(f reflect.Value) (outermost runtime.Frame) {
	// Frames are expanded only where another counter follows.
	frames := runtime.CallersFrames([]uintptr{f.Pointer(), 0})
	for more := true; more && outermost.Func == nil; {
		var next runtime.Frame
		if next, more = frames.Next(); next.PC != 0 {
			outermost = next
		}
	}
	return outermost
}

// localName turns example.com/model.Curve[...].At into Curve.At.
func localName(function string) string {
	_, name, _ := strings.Cut(path.Base(strings.ReplaceAll(function, "[...]", "")), ".")
	return strings.NewReplacer("(*", "", ")", "").Replace(name)
}

// literalsAt returns the function literals that span a frame's line.
func (p *Package) literalsAt(at runtime.Frame) (found []*Func) {
	for _, file := range p.files {
		for node := range ast.Preorder(file) {
			literal, ok := node.(*ast.FuncLit)
			if !ok {
				continue
			}
			from, to := p.Fset.Position(literal.Pos()), p.Fset.Position(literal.End())
			signature, typed := p.Info.TypeOf(literal).(*types.Signature)
			if typed && filepath.Base(from.Filename) == path.Base(at.File) && from.Line <= at.Line && at.Line <= to.Line {
				found = append(found, &Func{Name: at.Function, Node: literal, Body: literal.Body, Signature: signature, Package: p})
			}
		}
	}
	return found
}

// match reports whether a type in the source may be the one that the program has, and notes the type arguments that make it so.
// It looks only at numbers, bools, and slices and arrays of them.
func (args TypeArgs) match(source types.Type, actual reflect.Type) bool {
	if param, ok := types.Unalias(source).(*types.TypeParam); ok {
		args[param] = unnamed(actual)
		return true
	}
	switch source := source.Underlying().(type) {
	case *types.Signature:
		return actual.Kind() == reflect.Func &&
			args.matchAll(withReceiver(source), slices.Collect(actual.Ins())) &&
			args.matchAll(slices.Collect(source.Results().Variables()), slices.Collect(actual.Outs()))
	case *types.Slice:
		return actual.Kind() == reflect.Slice && args.match(source.Elem(), actual.Elem())
	case *types.Array:
		return actual.Kind() == reflect.Array && args.match(source.Elem(), actual.Elem())
	case *types.Basic:
		return types.Identical(source, unnamed(actual))
	}
	return unnamed(actual) == types.Typ[types.Invalid]
}

func (args TypeArgs) matchAll(source []*types.Var, actual []reflect.Type) bool {
	return slices.EqualFunc(source, actual, func(v *types.Var, t reflect.Type) bool { return args.match(v.Type(), t) })
}

// unnamed returns the underlying type of t, or the invalid type unless that is basic, or a slice or array of such.
func unnamed(t reflect.Type) types.Type {
	switch t.Kind() {
	case reflect.Slice:
		return types.NewSlice(unnamed(t.Elem()))
	case reflect.Array:
		return types.NewArray(unnamed(t.Elem()), int64(t.Len()))
	default:
		if basic, ok := types.Universe.Lookup(t.Kind().String()).(*types.TypeName); ok {
			return basic.Type()
		}
		return types.Typ[types.Invalid]
	}
}
