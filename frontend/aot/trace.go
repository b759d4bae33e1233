package aot

import (
	"cmp"
	"encoding/json"
	"fmt"
	"reflect"
	"strconv"
	"strings"

	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/ir/export"
)

// TraceForCompiler is how the aotc command traces exports. It is not for programs,
// and the form of its request and its result may change in any release.
func TraceForCompiler(request []byte, functions ...any) ([]byte, error) {
	var r export.Request
	response := export.Response{Version: export.Version}
	// A request of another version need not parse. The command sees the version and explains.
	if json.Unmarshal(request, &r) != nil || r.Version != export.Version {
		return json.Marshal(response)
	}
	for i, d := range r.Declarations {
		if e, err := trace(r.Package, r.Limits, d, reflect.ValueOf(functions[i])); err != nil {
			response.Errors = append(response.Errors, err)
		} else {
			response.Exports = append(response.Exports, e)
		}
	}
	return response.Encode()
}

var (
	graphType = reflect.TypeFor[*Graph]()
	dimType   = reflect.TypeFor[Dim]()
)

func trace(pkg string, limits export.Limits, d export.Declaration, f reflect.Value) (e *export.Export, err *ir.Error) {
	e = &export.Export{Package: pkg, Name: d.Name, Pos: d.Pos}
	g := &Graph{b: ir.NewBuilder(), pkg: pkg, export: e, ended: map[*ir.Region]call{}, sizes: map[string]ir.Size{}, limits: limits}
	g.calls = &callTree{next: map[step]*callTree{}}
	g.bodyCall = g.calls
	g.definitions = map[definitionKey]*ir.Callee{}
	g.callees, g.failures = map[ir.Digest]*ir.Callee{}, map[checkKey]int{}
	g.computedSizes, g.labels, g.scopes, g.numbering = map[string]*computedSize{}, map[string]int{}, map[*ir.Region][]scope{}, newNumbering()
	g.large = largeConstants{top: g.b, blobs: map[ir.Digest]*ir.Blob{}, params: map[constantKey]*ir.Value{}}
	g.b.Pos, g.b.Rewrite, g.b.Large = d.Pos, g.admit, g.largeConstant
	defer func() {
		g.b = nil
		if r := recover(); r != nil {
			e, err = nil, g.relabel(explainPanic(r, d))
		}
	}()

	var args []reflect.Value
	if f.Type().NumIn() > 0 && f.Type().In(0) == graphType {
		args = append(args, reflect.ValueOf(g))
	}
	names, types := d.Params[len(args):], ir.Map(ir.Range(len(args), f.Type().NumIn()), f.Type().In)
	e.Params = readDirectives(d, pkg, names, types)
	e.Func = &ir.Func{Sizes: g.bindSizes(d)}
	for i, param := range e.Params {
		args = append(args, g.argument(param, reflect.New(types[i]).Elem()))
	}

	var leaves []Array
	results := f.Call(args)
	for i, v := range results {
		name := "result"
		if len(results) > 1 {
			name += strconv.Itoa(i)
		}
		own := reflect.New(v.Type()).Elem()
		own.Set(v)
		e.Results = append(e.Results, g.describe(cmp.Or(d.Results[i], name), own))
		eachLeaf(own, "", func(leaf *Array, _ string) { leaves = append(leaves, *leaf) })
	}
	e.Func.Body = g.b.Return(g.seal(g.useAll(g.giveComputed(leaves)))...)
	g.judgeCertainFaults()
	g.numberChecks()
	g.dropUnusedConstants()
	g.requireBounds()
	return e, e.Specialize(d.Specialize)
}

// explainPanic is called while the stack that panicked is still there.
func explainPanic(r any, d export.Declaration) *ir.Error {
	err, ok := r.(*ir.Error)
	if !ok {
		err = &ir.Error{
			Message: fmt.Sprintf("panic while tracing %s: %v", d.Name, r),
			Remedy:  "this code runs at build time: mend it, or use aot.Assert for a check on the arguments of a call",
		}
		if text, ok := r.(string); ok && strings.HasPrefix(text, "ir: ") {
			err.Remedy = "this is a fault in aotc; please report it"
		}
	}
	err.Pos = cmp.Or(err.Pos, caller().pos, d.Pos)
	return err
}

// bindSizes returns the names that a call binds, in order of first use.
func (g *Graph) bindSizes(d export.Declaration) (names []string) {
	leaves, bound := export.Leaves(g.export.Params...), map[string]bool{}
	for _, leaf := range leaves {
		for _, n := range leaf.Type.Shape {
			if name, bare := n.Bare(); bare && !bound[name] {
				names, bound[name] = append(names, name), true
			}
		}
	}
	for _, leaf := range leaves {
		for _, n := range leaf.Type.Shape {
			for _, name := range n.Names() {
				if !bound[name] {
					panic(&ir.Error{
						Pos: d.Directives[0].Pos, Message: fmt.Sprintf("the size %s in %s:%s cannot be found from the arguments", name, leaf.Name, leaf.Type),
						Remedy: fmt.Sprintf("let it stand alone as the size of some axis, or add a parameter %s aot.Dim", name),
					})
				}
			}
			g.requireDivisors(n, leaf.Name, d.Directives[0].Pos)
		}
	}
	return names
}

// requireBounds gives the function its requirements. Those that the methods have made keep it in bounds.
// Where the verifier cannot follow that, as through a long sum of products, each call checks it too.
func (g *Graph) requireBounds() {
	e := g.export
	e.Func.Requires = ir.Map(e.Requires, func(r export.Requirement) ir.Size { return r.Size })
	for _, need := range e.Func.Needs() {
		e.Requires = append(e.Requires, export.Requirement{Pos: forFailedCall(need.Op.Pos), Size: need.Size, Message: describeNeed(need)})
		e.Func.Requires = append(e.Func.Requires, need.Size)
	}
}

func describeNeed(need ir.Need) string {
	return fmt.Sprintf("a %s needs 0 <= %s", need.Op.Kind, need.Size)
}

func (g *Graph) requireDivisors(n ir.Size, param string, pos ir.Pos) {
	for _, t := range n.Terms() {
		for _, a := range t.Atoms {
			if slack := a.Y.Sub(ir.Int(1)); a.Fn == ir.Div && !(ir.Size{}).AtMost(slack) {
				message := fmt.Sprintf("the shape of %s divides by %s, which must be positive", param, a.Y)
				g.export.Requires = append(g.export.Requires, export.Requirement{Pos: pos, Size: slack, Message: message})
			}
			g.requireDivisors(a.X, param, pos)
			g.requireDivisors(a.Y, param, pos)
		}
	}
}

// argument fills v with new parameters, as t describes, and returns it.
func (g *Graph) argument(t export.Tree, v reflect.Value) reflect.Value {
	switch t.Form {
	case export.Leaf:
		v.Set(reflect.ValueOf(g.wrap(g.b.Params(t.Type)[0])))
	case export.Dim:
		v.Set(reflect.ValueOf(g.dim(t.Type.Shape[0])))
	case export.Slice:
		v.Set(reflect.MakeSlice(v.Type(), len(t.Children), len(t.Children)))
	default:
	}
	for i, child := range t.Children {
		g.argument(child, part(v, i))
	}
	return v
}

// part returns field or element i of v.
func part(v reflect.Value, i int) reflect.Value {
	if v.Kind() == reflect.Struct {
		return v.Field(i)
	}
	return v.Index(i)
}
