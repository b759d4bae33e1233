// Package testkit lets the project's tests trace a function in process, and run it
// in the interpreter and as native code. Only tests and the GPU check import it.
package testkit

import (
	"context"
	"errors"
	"fmt"
	"os"
	"reflect"
	"slices"
	"strings"
	"unsafe"

	"github.com/aotc/aotc/codegen"
	"github.com/aotc/aotc/frontend/aot"
	"github.com/aotc/aotc/internal/build/source"
	"github.com/aotc/aotc/internal/build/tracer"
	"github.com/aotc/aotc/internal/run/runner"
	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/ir/export"
	"github.com/aotc/aotc/ir/interp"
	"github.com/aotc/aotc/ir/loop"
	"github.com/aotc/aotc/passes"
	"github.com/aotc/aotc/ptx/ptxas"
)

// T is the part of testing.T that is used, which rapid.T also has.
type T interface {
	Helper()
	Fatalf(format string, args ...any)
	Cleanup(func())
	Context() context.Context
}

// TryTrace traces f. The signature is the text of a directive. It gives the
// parameters in order, as a bare name where one needs no type.
func TryTrace(signature string, f any) (*export.Export, error) {
	t := reflect.TypeOf(f)
	d := export.Declaration{Name: "F", Pos: ir.Pos{File: "export.go", Line: 2}, Results: make([]string, t.NumOut())}
	if t.NumIn() > 0 && t.In(0) == reflect.TypeFor[*aot.Graph]() {
		d.Params = []string{"g"}
	}
	var entries []string
	for word := range strings.FieldsSeq(signature) {
		if name := word[:strings.IndexAny(word+":", ":.[")]; !slices.Contains(d.Params, name) {
			d.Params = append(d.Params, name)
		}
		if strings.Contains(word, ":") {
			entries = append(entries, word)
		}
	}
	d.Directives = []export.Directive{{Pos: ir.Pos{File: "export.go", Line: 1}, Text: strings.Join(entries, " ")}}
	return export.TraceOne(aot.TraceForCompiler, d, f)
}

// BuildError returns the fault that stops f from being built, or nil.
func BuildError(signature string, f any) error {
	e, err := TryTrace(signature, f)
	if err == nil {
		_, err = passes.CPU.Strict().Run(e.Func, passes.Scheduled)
	}
	return err
}

// Program is a traced function.
type Program struct {
	*export.Export
	// Host serves the callbacks.
	Host runner.Host
	// Allocate, if set, provides the memory of native code's arguments.
	Allocate func(bytes int) unsafe.Pointer
	// Archs are those for which ptxas must accept the PTX. At first they are all. [Program.GPU] takes one, and [Program.Assemblies] each.
	Archs []ptxas.Arch
	// KeepCalls says not to inline small callees. It is set before the program is first used.
	KeepCalls bool
	// Work is the interpreter's count for the last call of Interpret.
	Work int64

	t      T
	stages map[passes.Stage][]*ir.Func
	code   [2]*codegen.Code
	loaded [2]*runner.Native
	gpu    *GPU
	built  map[Platform]*runner.Process
}

// Trace is TryTrace for a function that must have no fault.
func Trace(t T, signature string, f any) *Program {
	t.Helper()
	e, err := TryTrace(signature, f)
	if err != nil {
		t.Fatalf("tracing: %v", err)
	}
	return Of(t, e)
}

// Package traces the exports in a folder as aotc build does, and returns them by name.
func Package(t T, dir string) map[string]*Program {
	t.Helper()
	found, err := source.Load(t.Context(), []string{dir})
	if err != nil {
		t.Fatalf("%v", err)
	}
	exports, err := tracer.Trace(t.Context(), found.Packages[0], found.Packages[0].Declarations, os.Stderr)
	if err != nil {
		t.Fatalf("%v", err)
	}
	programs := map[string]*Program{}
	for _, e := range exports {
		programs[e.Name] = Of(t, e)
	}
	return programs
}

// Of returns the Program of an export.
func Of(t T, e *export.Export) *Program {
	return &Program{Export: e, Archs: ptxas.Archs(), t: t, stages: map[passes.Stage][]*ir.Func{}, built: map[Platform]*runner.Process{}}
}

func (p *Program) must(err error) {
	p.t.Helper()
	if err != nil {
		p.t.Fatalf("%v", err)
	}
}

// At returns the general form of the program at a stage.
func (p *Program) At(stage passes.Stage) *ir.Func {
	p.t.Helper()
	return p.All(stage)[len(p.Cases)]
}

// All returns the program's special cases at a stage, and then its general form.
func (p *Program) All(stage passes.Stage) []*ir.Func {
	p.t.Helper()
	if p.stages[stage] == nil {
		funcs, err := p.Funcs()
		p.must(err)
		target := passes.CPU.Strict()
		if p.KeepCalls {
			target = target.KeepingCalls()
		}
		p.stages[stage], err = target.RunAll(funcs, stage)
		p.must(err)
	}
	return p.stages[stage]
}

// ShrinkTiles makes every tile this narrow, so that small arrays take several.
func (p *Program) ShrinkTiles(width int) {
	for _, f := range p.All(passes.Scheduled) {
		f.Body.Contains(func(op *ir.Op) bool { // which goes into callees
			if op.Kind == ir.Tile {
				op.Sizes = op.Sizes.With(1, op.Sizes[1].Min(ir.Int(width)))
			}
			return false
		})
	}
}

// Interpret runs the program at a stage. There is an argument for each leaf, in a form that [Arrays] takes.
func (p *Program) Interpret(stage passes.Stage, args ...any) (results []interp.Array, err error) {
	p.t.Helper()
	m, f, arrays := interp.Machine{Host: p.Host}, p.At(stage), Arrays(p.Export, args)
	p.must(ir.Guard("interpreter", func() error { // so that a panic fails one test, and not all
		results, err = runner.Interpret(p.t.Context(), &m, p.Export, f, arrays)
		return nil
	}))
	p.Work = m.Work
	return results, err
}

// Fused returns the program in the kernel IR.
func (p *Program) Fused() passes.Fused {
	p.t.Helper()
	fused, err := passes.Fuse(p.All(passes.Scheduled))
	p.must(err)
	return fused
}

// Lowered returns the program in the loop IR.
func (p *Program) Lowered(variant codegen.Variant) *loop.Program {
	p.t.Helper()
	lowered, err := p.Fused().Lower(variant.Registers)
	p.must(err)
	return lowered
}

// Module returns the program's LLVM IR.
func (p *Program) Module(variant codegen.Variant) *codegen.Module {
	p.t.Helper()
	module, err := variant.IR(p.Lowered(variant), nil)
	p.must(err)
	return module
}

// CompileForARM64 generates the program's code for arm64, and does not run it.
func (p *Program) CompileForARM64() *codegen.Code {
	p.t.Helper()
	return p.compile(codegen.Variants(codegen.ARM64)[0])
}

// Fresh returns a new Call of one of runner.Variants, whose code runs whatever else the machine could.
func (p *Program) Fresh(variant int) *runner.Native {
	p.t.Helper()
	n := p.open(variant)
	p.t.Cleanup(func() { p.must(n.Close()) })
	return n
}

// open is Fresh for a caller that will close the Call, so that its memory need not last to the end of the test.
func (p *Program) open(variant int) *runner.Native {
	p.t.Helper()
	if p.code[variant] == nil {
		p.code[variant] = p.compile(runner.Variants()[variant])
	}
	n, err := runner.Load(p.Export, codegen.Artifact{p.code[variant]})
	p.must(err)
	return n
}

// Load is Fresh that returns the same Call each time.
func (p *Program) Load(variant int) *runner.Native {
	p.t.Helper()
	if p.loaded[variant] == nil {
		p.loaded[variant] = p.Fresh(variant)
	}
	p.loaded[variant].Allocate = p.Allocate
	return p.loaded[variant]
}

// Native runs the program's code for one of runner.Variants.
func (p *Program) Native(variant int, args ...any) ([]interp.Array, error) {
	p.t.Helper()
	return p.Load(variant).Run(p.t.Context(), p.Host, Arrays(p.Export, args))
}

// Try runs the program in every way: interpreted before and after the passes, as PTX in
// the executor, as each variant that this machine can run, and on ExtraPlatforms. The interpreter and the code must agree
// to rounding, the variants bit for bit, and all on whether and how the call fails.
// Most of the time goes to LLVM, so the quick tests take only the newest variant.
func (p *Program) Try(args ...any) ([]interp.Array, error) {
	p.t.Helper()
	want, wantErr := p.Interpret(passes.Expanded, args...)
	agree := func(how string, got []interp.Array, err error, tolerance func(ir.DType) float64) {
		p.t.Helper()
		if (err == nil) != (wantErr == nil) || err != nil && !sameFailure(err, wantErr) {
			p.t.Fatalf("%s gave the error %v, but the interpreter gave %v", how, err, wantErr)
		}
		for i := range got {
			if err := Compare(got[i], want[i], tolerance(got[i].DType)); err != nil {
				p.t.Fatalf("%s, result %d: %v", how, i, err)
			}
		}
	}
	got, err := p.OnGPU(args...)
	agree("the PTX", got, err, Rounding)
	got, err = p.Interpret(passes.Scheduled, args...)
	agree("the scheduled program", got, err, Rounding)
	tolerance, first := Rounding, 0
	if !IsLong() {
		first = max(Variants()-1, 0)
	}
	for variant := first; variant < Variants(); variant++ {
		want = got
		got, err = p.Native(variant, args...)
		agree(fmt.Sprint("the code for ", runner.Variants()[variant].CPU), got, err, tolerance)
		tolerance = exactly
	}
	want = got
	for _, platform := range ExtraPlatforms() {
		if tolerance = Rounding; platform.Native() {
			tolerance = exactly
		}
		elsewhere, err := p.On(platform, args...)
		agree(string(platform), elsewhere, err, tolerance)
	}
	return got, err
}

// sameFailure allows compiled code to add the sizes of the call to the first line.
func sameFailure(got, want error) bool {
	gotLine, gotChain, _ := strings.Cut(got.Error(), "\n")
	wantLine, wantChain, _ := strings.Cut(want.Error(), "\n")
	return strings.HasPrefix(gotLine, wantLine) && gotChain == wantChain
}

func exactly(ir.DType) float64 { return 0 }

// Run is Try for a call that must succeed.
func (p *Program) Run(args ...any) []interp.Array {
	p.t.Helper()
	results, err := p.Try(args...)
	p.must(err)
	return results
}

// Expect checks results against values, in forms that [Arrays] takes, to rounding.
func Expect(t T, got []interp.Array, want ...any) {
	t.Helper()
	if len(got) != len(want) {
		t.Fatalf("got %d results, want %d", len(got), len(want))
	}
	var faults []error
	for i, a := range got {
		if err := Compare(a, Array(a.DType, want[i]), Rounding(a.DType)); err != nil {
			faults = append(faults, fmt.Errorf("result %d: %w", i, err))
		}
	}
	if len(faults) > 0 {
		t.Fatalf("%v", errors.Join(faults...))
	}
}
