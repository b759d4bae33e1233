// Package aottest runs aot functions from ordinary Go tests, in an interpreter. It
// needs no LLVM and no generated package.
//
//	func TestLoss(t *testing.T) {
//		weights := func(g *aot.Graph) aot.Array { return g.Const([]float64{1, 2}) }
//		got := aottest.Eval(t, func(g *aot.Graph) aot.Array { return Loss(weights(g)) })
//		...
//		aottest.CheckGrad(t, weights, Loss)
//	}
package aottest

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/aotc/aotc/frontend/aot"
	"github.com/aotc/aotc/frontend/internal/common"
	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/ir/export"
	"github.com/aotc/aotc/ir/interp"
	"github.com/aotc/aotc/passes"
	"github.com/aotc/aotc/passes/nans"
)

// Value is an array's shape and its elements in row-major order. Bools are 0 and 1,
// and integers beyond 2^53 are rounded. It may gain fields.
type Value struct {
	Shape []int
	Data  []float64
}

// String prints v as fmt prints a number or nested slices, such as [[1 2] [3 4]].
// Whole numbers up to 2^53 have no exponent.
func (v Value) String() string {
	count := 1
	for _, n := range v.Shape {
		count *= n
	}
	if count != len(v.Data) || slices.ContainsFunc(v.Shape, func(n int) bool { return n < 0 }) {
		return fmt.Sprintf("{Shape:%v Data:%v}", v.Shape, v.Data)
	}
	if len(v.Shape) == 0 {
		if x := v.Data[0]; x == math.Trunc(x) && math.Abs(x) <= 1<<53 {
			return fmt.Sprintf("%.0f", x)
		}
		return fmt.Sprint(v.Data[0])
	}
	rows := make([]Value, v.Shape[0])
	for i := range rows {
		width := count / len(rows)
		rows[i] = Value{v.Shape[1:], v.Data[i*width : (i+1)*width]}
	}
	return fmt.Sprint(rows)
}

// Eval is [Run] for a function that should not fail. An error ends the test, and warnings are logged to it.
func Eval[Y any](t testing.TB, f func(g *aot.Graph) Y) []Value {
	t.Helper()
	values, err := run(f, func(warning string) { t.Helper(); t.Logf("%s", warning) })
	if err != nil {
		t.Fatalf("%v", err)
	}
	return values
}

// Run returns the leaves of the tree that f builds. Make its inputs with g.Const.
// A build error, a failed check or a callback is an error.
func Run[Y any](f func(g *aot.Graph) Y) ([]Value, error) { return run(f, func(string) {}) }

func run[Y any](f func(g *aot.Graph) Y, warn func(warning string)) ([]Value, error) {
	e, err := trace(func(g *aot.Graph) []aot.Array { return common.Leaves(f(g)) })
	if err != nil {
		return nil, err
	}
	for _, w := range e.Warnings {
		warn(w.AsWarning())
	}
	expanded, err := passes.CPU.Run(e.Func, passes.Simplified)
	if err != nil {
		return nil, err
	}
	results, err := runnerOf(e)(context.Background(), new(interp.Machine), expanded)
	if err != nil {
		return nil, err
	}
	return ir.Map(results, func(a interp.Array) Value { return Value{a.Shape, ir.Map(a.Data, a.DType.Float)} }), nil
}

func runnerOf(e *export.Export) nans.Runner {
	return func(ctx context.Context, m *interp.Machine, f *ir.Func) ([]interp.Array, error) {
		m.Prints = e.Prints
		m.Host = func(index int, _, _ []interp.Array) error {
			c := e.Callbacks[index]
			return &ir.Error{
				Pos: c.Pos, Message: fmt.Sprintf("aottest has no host to serve the callback %s", c.Name),
				Remedy: "test this function through its generated package, which takes a host",
			}
		}
		results, err := m.Run(ctx, e.WithConstants(f), nil, nil)
		if failed, ok := errors.AsType[*interp.Failure](err); ok {
			err = e.Failures[failed.Index].With(failed.Values)
		}
		return results, err
	}
}

func trace(f func(*aot.Graph) []aot.Array) (*export.Export, error) {
	declaration := export.Declaration{Name: "the function", Params: []string{"g"}, Results: []string{""}, Directives: []export.Directive{{}}}
	return export.TraceOne(aot.TraceForCompiler, declaration, f)
}
