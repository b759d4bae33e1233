package plain_test

import (
	"fmt"
	"math"
	"path"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/aotc/aotc/frontend/aot"
	"github.com/aotc/aotc/frontend/plain"
	"github.com/aotc/aotc/internal/test/testkit"
	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/passes"
)

// This file compares a translation with Go's own run of the function.

type (
	args   = []any
	floats = []float64
	ints   = []int
)

// A trial is a function, and the arguments of some calls.
type trial struct {
	f     any
	calls []args
	// sized gives its int parameters as Dims only, since they are the lengths of its results. Otherwise they are also given as Arrays.
	sized bool
	// kinked leaves out its gradient, which is not the slope of finite differences.
	kinked bool
	// compiled also runs it as native code and PTX, where the others are only interpreted unless the tests are long.
	compiled bool
	// anyLine allows it to fail at another line than Go does, as a loop whose steps run together may.
	anyLine bool
}

func try(f any, calls ...args) trial { return trial{f: f, calls: calls} }

func (c trial) withSizes() trial { c.sized = true; return c }
func (c trial) withKinks() trial { c.kinked = true; return c }
func (c trial) compile() trial   { c.compiled = true; return c }

func nameOf(f any) string {
	return path.Ext(strings.TrimSuffix(runtime.FuncForPC(reflect.ValueOf(f).Pointer()).Name(), "[...]"))[1:]
}

func agree(t *testing.T, trials ...trial) {
	for _, c := range trials {
		t.Run(nameOf(c.f), func(t *testing.T) {
			t.Parallel()
			c.check(t, true)
			if hasInt := slices.Contains(slices.Collect(reflect.TypeOf(c.f).Ins()), reflect.TypeFor[int]()); hasInt && !c.sized {
				c.check(t, false)
			}
		})
	}
}

var dtypes = map[reflect.Kind]ir.DType{
	reflect.Bool: ir.Bool, reflect.Float32: ir.F32, reflect.Float64: ir.F64, reflect.Int: ir.I64, reflect.Int64: ir.I64, reflect.Int32: ir.I32,
	reflect.Int16: ir.I32, reflect.Int8: ir.I32, reflect.Uint: ir.U64, reflect.Uint64: ir.U64, reflect.Uint32: ir.U32, reflect.Uint16: ir.U32, reflect.Uint8: ir.U32,
}

// typeFor returns the array type for a Go type. Each slice has a length of its own, named after the parameter.
func typeFor(name string, t reflect.Type) ir.Type {
	var shape ir.Shape
	for ; t.Kind() == reflect.Slice || t.Kind() == reflect.Array; t = t.Elem() {
		if t.Kind() == reflect.Array {
			shape = append(shape, ir.Int(t.Len()))
		} else {
			shape = append(shape, ir.Name(fmt.Sprint(name, "n", len(shape))))
		}
	}
	return ir.Type{DType: dtypes[t.Kind()], Shape: shape}
}

// traced returns the program that applies body to the arguments of f, which are Arrays or Dims.
func traced(t *testing.T, f any, dims bool, body func(args []aot.Operand) []aot.Array) *testkit.Program {
	t.Helper()
	var signature []string
	var params []reflect.Type
	for i, in := range slices.Collect(reflect.TypeOf(f).Ins()) {
		if name := fmt.Sprint("a", i); dims && in == reflect.TypeFor[int]() {
			signature, params = append(signature, name), append(params, reflect.TypeFor[aot.Dim]())
		} else {
			signature, params = append(signature, name+":"+typeFor(name, in).String()), append(params, reflect.TypeFor[aot.Array]())
		}
	}
	export := reflect.MakeFunc(reflect.FuncOf(params, []reflect.Type{reflect.TypeFor[[]aot.Array]()}, false), func(in []reflect.Value) []reflect.Value {
		return []reflect.Value{reflect.ValueOf(body(ir.Map(in, reflect.Value.Interface)))}
	})
	return testkit.Trace(t, strings.Join(signature, " "), export.Interface())
}

// valueOf returns a Go value as an array. An empty one has 0 for the sizes that it does not show.
func valueOf(v reflect.Value) testkit.Value {
	a := testkit.Value{DType: typeFor("", v.Type()).DType}
	for t, first := v.Type(), v; t.Kind() == reflect.Slice || t.Kind() == reflect.Array; t = t.Elem() {
		if a.Shape = append(a.Shape, first.Len()); first.Len() > 0 {
			first = first.Index(0)
		} else {
			first = reflect.Zero(t.Elem())
		}
	}
	eachNumber(v, func(x reflect.Value) { a.Data = append(a.Data, testkit.Array(a.DType, x.Interface()).Data...) })
	return a
}

func eachNumber(v reflect.Value, visit func(reflect.Value)) {
	if v.Kind() != reflect.Slice && v.Kind() != reflect.Array {
		visit(v)
		return
	}
	for i := range v.Len() {
		eachNumber(v.Index(i), visit)
	}
}

// fresh returns a copy of v that can be set, and whose slices have no spare capacity.
func fresh(v reflect.Value, t reflect.Type) reflect.Value {
	own := reflect.New(t).Elem()
	if v.Kind() != reflect.Slice {
		own.Set(v.Convert(t))
		return own
	}
	own.Set(reflect.MakeSlice(t, v.Len(), v.Len()))
	for i := range v.Len() {
		own.Index(i).Set(fresh(v.Index(i), t.Elem()))
	}
	return own
}

func (c trial) inputs(call args) []reflect.Value {
	return ir.Map(ir.Range(0, len(call)), func(i int) reflect.Value { return fresh(reflect.ValueOf(call[i]), reflect.TypeOf(c.f).In(i)) })
}

// inGo calls the function. If it panics, it returns where, as file:line.
func (c trial) inGo(in []reflect.Value) (results []reflect.Value, panicked string) {
	defer func() {
		for skip := 1; panicked == "" && results == nil; skip++ {
			if _, file, line, _ := runtime.Caller(skip); path.Base(path.Dir(file)) != "runtime" {
				panicked = fmt.Sprintf("%s:%d", path.Base(file), line)
				_ = recover()
			}
		}
	}()
	if f := reflect.ValueOf(c.f); f.Type().IsVariadic() {
		return f.CallSlice(in), ""
	}
	return reflect.ValueOf(c.f).Call(in), ""
}

func (c trial) run(p *testkit.Program, call args, dims bool) ([]testkit.Value, error) {
	given := ir.Map(c.inputs(call), func(v reflect.Value) any {
		if n, isInt := v.Interface().(int); isInt && dims {
			return n
		}
		return valueOf(v)
	})
	if c.compiled || testkit.IsLong() {
		return p.Try(given...)
	}
	return p.Interpret(passes.Scheduled, given...)
}

func (c trial) check(t *testing.T, dims bool) {
	t.Helper()
	values := traced(t, c.f, dims, func(args []aot.Operand) []aot.Array { return plain.Call(c.f, args...) })
	var gradient *testkit.Program
	for _, call := range c.calls {
		if dims && slices.ContainsFunc(call, func(arg any) bool { n, _ := arg.(int); return n < 0 }) {
			continue
		}
		want, panicked := c.inGo(c.inputs(call))
		got, err := c.run(values, call, dims)
		if (err != nil) != (panicked != "") || err != nil && !c.anyLine && !strings.Contains(err.Error(), panicked+": ") {
			t.Fatalf("%v gave the error %v, and Go panics at %q", call, err, panicked)
		}
		for i, v := range want {
			expected := valueOf(v)
			if len(expected.Data) == 0 && len(got[i].Data) == 0 {
				continue
			}
			if err := testkit.CompareWithin(got[i], expected, testkit.Rounding(expected.DType)*max(largest(testkit.Floats(expected)), 1)); err != nil {
				t.Fatalf("%v, result %d: %v", call, i, err)
			}
		}
		if panicked == "" && !c.kinked && c.isSmooth() {
			if gradient == nil {
				gradient = traced(t, c.f, dims, c.gradient)
			}
			c.checkGradient(t, gradient, call, dims)
		}
	}
}

func largest(xs []float64) (most float64) {
	for _, x := range xs {
		if !math.IsInf(x, 0) && !math.IsNaN(x) {
			most = max(most, math.Abs(x))
		}
	}
	return most
}

func isF64(t reflect.Type) bool { return typeFor("", t).DType == ir.F64 }

// isSmooth reports whether the function leads from f64 to f64, in which finite differences are sharp.
func (c trial) isSmooth() bool {
	f := reflect.TypeOf(c.f)
	return slices.ContainsFunc(slices.Collect(f.Ins()), isF64) && slices.ContainsFunc(slices.Collect(f.Outs()), isF64)
}

// gradient returns that of a weighted sum of the f64 results, by each f64 argument. Element i has the weight cos(i).
func (c trial) gradient(args []aot.Operand) []aot.Array {
	places := slices.DeleteFunc(ir.Range(0, len(args)), func(i int) bool { return !isF64(reflect.TypeOf(c.f).In(i)) })
	return aot.Grad(ir.Map(places, func(i int) aot.Array { return args[i].(aot.Array) }), func(xs []aot.Array) aot.Array {
		for k, i := range places {
			args[i] = xs[k]
		}
		sum := xs[0].Graph().Zeros(aot.F64)
		for _, y := range plain.Call(c.f, args...) {
			if y = y.Reshape(-1); y.DType() == aot.F64 {
				sum = sum.Add(y.Mul(y.Graph().Iota(aot.F64, y.Dim(0)).Cos()).Sum())
			}
		}
		return sum
	})
}

// moved returns the weighted sum in Go, with element k of argument i moved by h.
func (c trial) moved(call args, i, k int, h float64) (sum float64) {
	in := c.inputs(call)
	eachNumber(in[i], func(x reflect.Value) {
		if k--; k == -1 {
			x.SetFloat(x.Float() + h)
		}
	})
	results, panicked := c.inGo(in)
	if panicked != "" {
		return math.NaN()
	}
	for _, y := range slices.DeleteFunc(results, func(y reflect.Value) bool { return !isF64(y.Type()) }) {
		for j, x := range testkit.Floats(valueOf(y)) {
			sum += x * math.Cos(float64(j))
		}
	}
	return sum
}

func (c trial) checkGradient(t *testing.T, p *testkit.Program, call args, dims bool) {
	t.Helper()
	got, err := c.run(p, call, dims)
	if err != nil {
		t.Fatalf("the gradient at %v: %v", call, err)
	}
	for i := range call {
		if !isF64(reflect.TypeOf(c.f).In(i)) {
			continue
		}
		for k, slope := range testkit.Floats(got[0]) {
			const h = 1e-6
			here := c.moved(call, i, k, 0)
			left, right := (here-c.moved(call, i, k, -h))/h, (c.moved(call, i, k, h)-here)/h
			want, scale := (left+right)/2, 1+math.Abs(here)+math.Abs(left)
			if smooth := math.Abs(left-right) < 1e-4*scale && !math.IsInf(scale, 0); smooth && !(math.Abs(slope-want) < 1e-6*scale+math.Abs(left-right)) {
				t.Fatalf("at %v, element %d of argument %d has the derivative %g, but finite differences give %g", call, k, i, slope, want)
			}
		}
		got = got[1:]
	}
}
