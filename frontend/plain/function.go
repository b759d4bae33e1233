package plain

import (
	"fmt"
	"go/types"
	"reflect"
	"slices"
	"strings"

	"github.com/aotc/aotc/frontend/aot"
	"github.com/aotc/aotc/frontend/internal/common"
	"github.com/aotc/aotc/frontend/internal/gosrc"
	"github.com/aotc/aotc/frontend/internal/translate"
	"github.com/aotc/aotc/ir"
)

// A function is one that has been given to Call or Map.
type function struct {
	*gosrc.Func
	typeArgs        gosrc.TypeArgs
	params, results []translate.Form

	g       *aot.Graph
	givenTo string
}

// find returns the source of f, whose signature must suit the arguments.
func find(givenTo string, f any, args []aot.Operand) function {
	fn, v := function{givenTo: givenTo}, reflect.ValueOf(f)
	if v.Kind() != reflect.Func || v.IsNil() {
		fn.refuse("give the function itself, and then its arguments", "needs a Go function, not %s", describe(v))
	}
	var err error
	if fn.Func, fn.typeArgs, err = gosrc.Find(v); err != nil {
		message, remedy, _ := strings.Cut(err.Error(), "\n")
		fn.refuse(remedy, "%s", message)
	}
	fn.params = ir.Map(fn.Params(), fn.form)
	fn.results = ir.Map(slices.Collect(fn.Signature.Results().Variables()), fn.form)
	if len(args) != len(fn.params) {
		fn.refuse("give one for each parameter, and one vector for a slice or a final ...", "%s takes %d arguments, not %d", fn.ShortName(), len(fn.params), len(args))
	}
	fn.g = common.Tracer.GraphOf(args...)
	return fn
}

func describe(v reflect.Value) string {
	if !v.IsValid() || v.Kind() == reflect.Func {
		return "nil"
	}
	return "a " + v.Type().String()
}

func (f function) refuse(remedy, format string, args ...any) {
	common.Refuse(remedy, "%s: %s", f.givenTo, fmt.Sprintf(format, args...))
}

func (f function) form(v *types.Var) translate.Form {
	form, ok := translate.FormOf(v.Type(), f.typeArgs)
	if !ok {
		remedy := "give a function of numbers, bools, and slices and arrays of them, which calls this one"
		if strings.HasSuffix(v.Type().String(), "/aot.Array") {
			remedy = "a function of Arrays needs no translation: call it, or give it to aot.Vmap"
		}
		f.refuse(remedy, "%s, on line %d, takes or gives a %s", f.ShortName(), f.Package.Fset.Position(f.Node.Pos()).Line, typeString(v))
	}
	return form
}

func typeString(v *types.Var) string { return types.TypeString(v.Type(), (*types.Package).Name) }

// param names parameter i for a message.
func (f function) param(i int) string {
	v := f.Params()[i]
	if v.Name() == "" || v.Name() == "_" {
		return fmt.Sprintf("parameter %d of %s, a %s,", i+1, f.ShortName(), typeString(v))
	}
	return fmt.Sprintf("the parameter %s %s of %s", v.Name(), typeString(v), f.ShortName())
}

// arrays returns each argument with the element type of its parameter.
func (f function) arrays(args []aot.Operand) []aot.Array {
	return ir.Map(ir.Range(0, len(args)), func(i int) aot.Array {
		want := aot.DType(f.params[i].DType)
		if x, ok := args[i].(aot.Array); ok && x.DType() != want {
			f.refuse(fmt.Sprintf("arrays are never promoted: convert it with As(aot.%s), or change the parameter's type", constantName(want)),
				"%s takes %s, not %s", f.param(i), want, x)
		}
		return common.Tracer.Operand(f.g, args[i], ir.DType(want))
	})
}

func constantName(t aot.DType) string { return strings.ToUpper(t.String()[:1]) + t.String()[1:] }

func (f function) needShape(i int, x aot.Array) {
	lengths := f.params[i].Lengths
	if x.Rank() != len(lengths) {
		remedy := "give it an axis for each slice or array; Reshape(-1) makes a vector of a matrix"
		if x.Rank() > len(lengths) {
			remedy = "to apply the function to each element use Map, and to each row aot.Vmap; Reshape(-1) makes a vector of a matrix"
		}
		f.refuse(remedy, "%s takes an array of rank %d, not %s", f.param(i), len(lengths), x)
	}
	for axis, want := range lengths {
		if n, static := x.Dim(axis).Static(); want != translate.AnyLength && (!static || int64(n) != want) {
			f.refuse(fmt.Sprintf("give that axis the size %d in the //aotc:export line, or make the parameter a slice", want), "%s cannot take %s", f.param(i), x)
		}
	}
}

func (f function) needNumbers() {
	if len(f.results) != 1 || slices.ContainsFunc(slices.Concat(f.params, f.results), func(form translate.Form) bool { return len(form.Lengths) > 0 }) {
		f.refuse("use Call, within aot.Vmap to apply it to each row", "%s must take numbers and give one number, but is a %s",
			f.ShortName(), types.TypeString(f.Signature, (*types.Package).Name))
	}
}

// apply translates f for arguments that suit it.
func (f function) apply(args []aot.Array) (results []aot.Array) {
	g, tracer := f.g, common.Tracer
	values := tracer.Values(g, args)
	tracer.AtOneLine(g, func() {
		results = tracer.Arrays(g, translate.Apply(translate.Trace{
			Builder: tracer.Builder(g), GivenTo: f.givenTo,
			Check: func(b *ir.Builder, ok *ir.Value, message string, values ...*ir.Value) {
				tracer.Check(g, b, ok, message, values...)
			},
			Require: func(small, large ir.Size, what string) { tracer.Require(g, small, large, what) },
			Bind:    func(name string, count *ir.Value, first int, pos ir.Pos) { tracer.Bind(g, name, count, first, pos) },
			Mark:    func() func() { return tracer.Mark(g) },
		}, f.Func, f.typeArgs, values))
	})
	return results
}
