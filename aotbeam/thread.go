package aotbeam

import (
	"context"
	"fmt"
	"reflect"
	"runtime"
	"strings"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/register"
)

// The DoFns are written in Beam's type variables rather than Go's. Beam keys its fast paths by the short name of
// a type, and a program may well have two called modelgen.Params.
func init() {
	register.DoFn4x1[context.Context, beam.T, func(beam.U), func(beam.V), error](&stepFn{})
	register.DoFn5x1[context.Context, beam.T, beam.W, func(beam.U), func(beam.V), error](&stepWithFn{})
	register.Emitter1[beam.U]()
	register.Emitter1[beam.V]()
}

// A stepFn is the DoFn of a Step. A worker makes one for each bundle that it runs at once, and reuses them for later
// bundles. A Call holds only Go's memory, so there is nothing to tear down.
type stepFn struct {
	Name   string
	thread thread
}

func (fn *stepFn) Setup() error {
	st := steps[fn.Name]
	if st == nil {
		return fmt.Errorf("aotbeam: this worker has no step %q\n\tmake it in a package-level variable, and give the workers the same program", fn.Name)
	}
	fn.thread = st.newThread()
	return nil
}

func (fn *stepFn) ProcessElement(ctx context.Context, record beam.T, emit func(beam.U), fail func(beam.V)) error {
	return fn.thread.process(ctx, struct{}{}, record, emit, fail)
}

// A stepWithFn is the DoFn of a StepWith.
type stepWithFn struct{ Step stepFn }

func (fn *stepWithFn) Setup() error { return fn.Step.Setup() }

func (fn *stepWithFn) ProcessElement(ctx context.Context, record beam.T, params beam.W, emit func(beam.U), fail func(beam.V)) error {
	return fn.Step.thread.process(ctx, params, record, emit, fail)
}

// A thread is a caller without its type parameters.
type thread interface {
	process(ctx context.Context, params beam.W, record beam.T, emit func(beam.U), fail func(beam.V)) error
}

// A caller is all that one thread keeps for one step.
type caller[Call, Params, Record, Result any] struct {
	f                 func(context.Context, *Call, Params, Record) (Result, error)
	call              *Call
	codec             *codec // of a Result
	buffer            []byte
	results, failures beam.Counter
}

func newCaller[Call, Params, Record, Result any](name string, f func(context.Context, *Call, Params, Record) (Result, error)) thread {
	return &caller[Call, Params, Record, Result]{
		f:        f,
		call:     new(Call),
		codec:    codecs[reflect.TypeFor[Result]()],
		results:  beam.NewCounter("aotbeam."+name, "results"),
		failures: beam.NewCounter("aotbeam."+name, "failures"),
	}
}

func (c *caller[Call, Params, Record, Result]) process(ctx context.Context, params beam.W, record beam.T, emit func(beam.U), fail func(beam.V)) error {
	result, err := c.try(ctx, params.(Params), record.(Record))
	if err != nil {
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		c.failures.Inc(ctx, 1)
		fail(Failure[Record]{record.(Record), err.Error()})
		return nil
	}
	// Beam hands a value to the next transform as it is, and that may keep it past the Call's next Run.
	// Copying by the codec gives the same value whether or not the runner fuses the two.
	c.buffer = c.codec.put(c.buffer[:0], reflect.ValueOf(&result).Elem())
	copied, err := c.codec.decode(c.buffer)
	if err != nil {
		return err
	}
	c.results.Inc(ctx, 1)
	emit(copied.Interface())
	return nil
}

// try makes an error of a panic in f. It must not cover emit, which is how Beam reports a later transform's error.
func (c *caller[Call, Params, Record, Result]) try(ctx context.Context, params Params, record Record) (_ Result, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			c.call = new(Call) // f may have left it half changed
			err = fmt.Errorf("panic at %s: %v", panicSite(), cause)
		}
	}()
	return c.f(ctx, c.call, params, record)
}

// panicSite returns the file and line that panicked, to a deferred function. A whole stack would differ from try to try.
func panicSite() string {
	const skip = 3 // Callers, panicSite and the deferred function
	var stack [16]uintptr
	frames := runtime.CallersFrames(stack[:runtime.Callers(skip, stack[:])])
	for {
		frame, more := frames.Next()
		if !more || !strings.HasPrefix(frame.Function, "runtime.") && !strings.HasPrefix(frame.Function, "internal/") {
			return fmt.Sprintf("%s:%d", frame.File, frame.Line)
		}
	}
}
