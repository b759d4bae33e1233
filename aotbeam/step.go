// Package aotbeam runs the code that aotc generates in Apache Beam pipelines.
//
//	var fit = aotbeam.NewStep("fit", func(ctx context.Context, c *modelgen.FitCall, r Record) (modelgen.FitResult, error) {
//		err := c.Run(ctx, r.X, r.Y)
//		return c.Result, err
//	})
//
//	results, failures := fit.Apply(s, records)
//
// A [Step] keeps a warm Call for each of a worker's threads, and sets aside the records that fail. [Sum] adds up
// trees of arrays, such as gradients. [Register] gives a type a coder that keeps every bit.
//
// A worker is another process of the same binary, and never gets past beam.Init. So make each step in a
// package-level variable, and call Register in an init function. Like Beam's own, the functions here panic at
// a mistake in a pipeline's construction.
package aotbeam

import (
	"context"
	"fmt"
	"reflect"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/core/typex"
)

// A Failure is a record for which a step's function returned an error, or panicked.
type Failure[Record any] struct {
	Record Record
	Error  string
}

// A Step applies a function to each record of a collection.
type Step struct{ step *step }

// NewStep returns a step that calls f, and registers the types Record, Result and Failure[Record].
// The name must be the only one of its kind in the program.
//
// Call is a generated Call, or a struct of several along with whatever else a thread should keep. Each thread
// starts with a zero one, and keeps it from bundle to bundle. The result is copied, so it may share the Call's memory.
//
// A runner may call f more than once for a record, on any worker. So f should take its random keys from the
// record, and must not modify it.
func NewStep[Call, Record, Result any](name string, f func(context.Context, *Call, Record) (Result, error)) *Step {
	return &Step{newStep(name, func(ctx context.Context, c *Call, _ struct{}, r Record) (Result, error) { return f(ctx, c, r) })}
}

// Apply returns a collection of the Results, and one with a Failure[Record] for each record that has none.
// The counters "results" and "failures", in the namespace "aotbeam." and the step's name, count them.
//
// An error that comes once the bundle's context has ended is not the record's fault. It fails the bundle, for the runner to retry.
func (st *Step) Apply(s beam.Scope, records beam.PCollection) (results, failures beam.PCollection) {
	return st.step.apply(s, &stepFn{Name: st.step.name}, records)
}

// A StepWith is a [Step] whose function also takes parameters, which are the same for all records.
type StepWith struct {
	step   *step
	params reflect.Type
}

// NewStepWith is [NewStep] for a function with parameters, which it must not modify. It also registers Params.
func NewStepWith[Call, Params, Record, Result any](name string, f func(context.Context, *Call, Params, Record) (Result, error)) *StepWith {
	st := newStep(name, f)
	Register[Params]()
	return &StepWith{st, reflect.TypeFor[Params]()}
}

// Apply is [Step.Apply] with a side input, params, which must hold exactly one Params.
func (st *StepWith) Apply(s beam.Scope, params, records beam.PCollection) (results, failures beam.PCollection) {
	st.step.expect("parameters", params, st.params)
	return st.step.apply(s, &stepWithFn{stepFn{Name: st.step.name}}, records, beam.SideInput{Input: params})
}

// A step is what both kinds have. Only its name travels to a worker, which finds the rest in steps.
type step struct {
	name                    string
	record, result, failure reflect.Type
	newThread               func() thread
}

// steps is written only before beam.Init.
var steps = map[string]*step{}

func newStep[Call, Params, Record, Result any](name string, f func(context.Context, *Call, Params, Record) (Result, error)) *step {
	switch {
	case beam.Initialized():
		panic(fmt.Sprintf("aotbeam: the step %q is made after beam.Init, so no worker would have it\n\tmake it in a package-level variable", name))
	case name == "":
		panic("aotbeam: a step has no name")
	case steps[name] != nil:
		panic(fmt.Sprintf("aotbeam: two steps are named %q\n\trename one", name))
	}
	Register[Record]()
	Register[Result]()
	Register[Failure[Record]]()
	steps[name] = &step{
		name:      name,
		record:    reflect.TypeFor[Record](),
		result:    reflect.TypeFor[Result](),
		failure:   reflect.TypeFor[Failure[Record]](),
		newThread: func() thread { return newCaller(name, f) },
	}
	return steps[name]
}

func (st *step) apply(s beam.Scope, fn any, records beam.PCollection, options ...beam.Option) (results, failures beam.PCollection) {
	st.expect("records", records, st.record)
	options = append(options, beam.TypeDefinition{Var: beam.UType, T: st.result}, beam.TypeDefinition{Var: beam.VType, T: st.failure})
	return beam.ParDo2(s.Scope(st.name), fn, records, options...)
}

// expect checks what Beam cannot, since the DoFns take any type.
func (st *step) expect(what string, col beam.PCollection, want reflect.Type) {
	if typex.IsEqual(col.Type(), typex.New(want)) {
		return
	}
	mistake := fmt.Sprintf("aotbeam: the step %q takes %s of type %v, but is given a collection of %v", st.name, what, want, col.Type())
	if typex.IsKV(col.Type()) || typex.IsCoGBK(col.Type()) {
		mistake += "\n\ta step takes no keys, so make the key a field of a struct"
	}
	panic(mistake)
}
