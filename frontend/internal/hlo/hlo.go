// Package hlo translates a StableHLO module, as JAX writes one, to the array IR.
//
// Each function is inlined where it is called, and each op is replaced by ops that give XLA's values. Three things
// are recovered on the way, which the module spells out in lower terms:
//
//   - Sizes. A type says only that an axis is dynamic, and an op is given its shape as a small array of integers
//     that the module computes. sizes.go works out what those are as formulas.
//   - Scans, which arrive as loops that count, read one row and write another. See raise.go.
//   - Reductions, sorts and the like, whose operation arrives as a region. See formula.go.
package hlo

import (
	"fmt"
	"runtime"
	"slices"
	"strings"

	"github.com/aotc/aotc/frontend/aot"
	"github.com/aotc/aotc/frontend/internal/common"
	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/jaxfile/mlir"
)

// A short module can call its functions without end, so the translation has limits of its own.
const (
	// maxSteps counts the ops that are read and those that are made, most of which turn out to be
	// arithmetic on sizes and are dropped. It is a few seconds' work, and twenty times an export's default.
	maxSteps = 1_000_000
	maxDepth = 200 // of calls and regions together
)

// A Request is one use of a module's function main.
type Request struct {
	Name   string // of the Python function
	Module *mlir.Module
	Params []ir.Type
	// Kept lists the parameters that main takes. Before them it takes Platform, unless that is negative.
	Kept     []int
	Platform int
	// Results, if set, has the types that the results are known to have. Those of bools are not computed.
	Results []ir.Type
}

// Translate returns a closed region that is in no function. It adds to g's trace only what each call must check of
// its sizes, and the callbacks. A fault is a panic with an *ir.Error.
func Translate(g *aot.Graph, r Request) (region *ir.Region) {
	common.Tracer.AtOneLine(g, func() {
		t := &translator{
			g: g, name: r.Name, caller: common.Tracer.Builder(g).Pos, module: r.Module, sizer: newSizer(nil),
			elements: map[elementKey]*ir.Value{}, formulas: map[*mlir.Op]string{}, unpacked: map[*ir.Value]qr{},
		}
		b := ir.NewBuilder()
		b.Pos = t.caller
		b.Rewrite = func(b *ir.Builder, op *ir.Op) []*ir.Value {
			t.step(b.Pos)
			return b.Append(op)
		}
		e := emitter{b, t}
		defer e.explainMalformed()
		region = b.Return(e.main(r)...)
		prune(region)
	})
	return region
}

func (e emitter) main(r Request) []*ir.Value {
	main, args := e.module.Funcs["main"], reals(pick(e.Params(r.Params...), r.Kept))
	if r.Platform >= 0 {
		args = slices.Insert(args, 0, e.convert(plain(e.Int(int64(r.Platform))), e.elementType(main.Regions[0].Params[0].Type)))
	}
	results := e.call(main, args)
	if slices.ContainsFunc(results, value.isComplex) {
		e.malformed("it gives complex numbers")
	}
	for i, want := range r.Results {
		if want.DType == ir.Bool {
			results[i] = plain(e.Zeros(want))
		}
		if results[i] = e.conformParts(results[i], want.Shape); results[i].DType != want.DType {
			e.malformed("it gives %s in place of %s", results[i].Type, want)
		}
	}
	return flatten(results)
}

// A translator holds what lasts through one translation.
type translator struct {
	g      *aot.Graph
	name   string
	caller ir.Pos // the line of Go that calls the function
	module *mlir.Module
	*sizer
	elements map[elementKey]*ir.Value
	formulas map[*mlir.Op]string // of the functions that have been called
	unpacked map[*ir.Value]qr

	current      *mlir.Op
	steps, depth int
}

func (t *translator) step(pos ir.Pos) {
	if t.steps++; t.steps > maxSteps {
		panic(&ir.Error{
			Pos: pos, Message: fmt.Sprintf("the JAX function %s has more than %d ops once its calls are inlined", t.name, maxSteps),
			Remedy: "a Python loop is unrolled: use lax.scan or lax.fori_loop",
		})
	}
}

// An emitter builds into one region.
type emitter struct {
	*ir.Builder
	*translator
}

// in returns the emitter for an inner region.
func (e emitter) in(b *ir.Builder) emitter { return emitter{b, e.translator} }

// refuse stops the build at the Python line of the op that is being translated.
func (e emitter) refuse(remedy, format string, args ...any) {
	panic(&ir.Error{Pos: e.Pos, Message: fmt.Sprintf("in the JAX function %s: ", e.name) + fmt.Sprintf(format, args...), Remedy: remedy})
}

// lacks refuses something that is valid StableHLO.
func (e emitter) lacks(remedy, format string, args ...any) {
	from := ""
	if e.current != nil && e.current.Location.Name != "" {
		from = fmt.Sprintf(", which JAX made for %.200q", e.current.Location.Name)
	}
	e.refuse(remedy, "aotc lacks %s%s", fmt.Sprintf(format, args...), from)
}

const otherWay = `write that part with other functions, or leave it to the host with jax.ffi.ffi_call("aotc.NAME", ...)`

// malformed refuses what JAX would never write.
func (e emitter) malformed(format string, args ...any) {
	op := "main"
	if e.current != nil {
		op = e.current.Name
	}
	e.refuse("the file is damaged: export it again, and if this recurs, please report it", "the op %s is malformed: %s", op, fmt.Sprintf(format, args...))
}

// explainMalformed is deferred. The rules take an op's operands and attributes to suit each other, as JAX has verified that they do.
// In a damaged file they may not, and a rule then indexes out of range, or makes an op that the builder refuses.
func (e emitter) explainMalformed() {
	switch r := recover().(type) {
	case nil:
	case runtime.Error:
		e.malformed("its operands and attributes do not suit each other (%s)", strings.TrimPrefix(r.Error(), "runtime error: "))
	case string:
		e.malformed("%s", strings.TrimPrefix(r, "ir: "))
	default:
		panic(r)
	}
}

// An env gives the values of one call of a function.
type env map[*mlir.Value]value

// call inlines a function.
func (e emitter) call(f *mlir.Op, args []value) []value {
	return e.region(env{}, f.Regions[0], args)
}

// region inlines r, which may use the values in env.
func (e emitter) region(env env, r *mlir.Region, args []value) []value {
	if e.depth++; e.depth > maxDepth {
		e.refuse("nest fewer jitted functions and loops", "calls and control flow are nested more than %d deep", maxDepth)
	}
	if len(args) != len(r.Params) {
		e.malformed("a region of %d parameters is given %d", len(r.Params), len(args))
	}
	for i, param := range r.Params {
		env[param] = e.typed(args[i], param.Type)
	}
	// An op with no line of the user's own is at that of the call which led to it.
	outer, pos := e.current, e.Pos
	for _, op := range r.Ops {
		if e.current, e.Pos = op, pos; op.Location.File != "" && (!op.Location.InPackage() || outer == nil) {
			e.Pos = ir.Pos{File: op.Location.File, Line: op.Location.Line}.InFunc(op.Location.Function).CalledFrom(e.caller)
		}
		e.Pos.Derivative = outer != nil && pos.Derivative || op.Location.InPullback()
		e.op(env, op)
	}
	e.current, e.Pos = outer, pos
	e.depth--
	return e.lookUp(env, r.Results)
}

func (e emitter) lookUp(env env, values []*mlir.Value) []value {
	return ir.Map(values, func(v *mlir.Value) value {
		if env[v].Value == nil {
			e.elementType(v.Type)
		}
		return env[v]
	})
}

func (e emitter) op(env env, op *mlir.Op) {
	e.step(e.Pos)
	rule := ruleFor(op.Name)
	if rule == nil {
		e.unknown(op)
	}
	for _, v := range op.Results {
		switch _, known := elementTypes[v.Type.Element]; {
		case known, v.Type.Element == mlir.Foreign, op.Name == "call": // what a function lacks is refused inside it
		case op.Name == "constant": // it has no line, so it is refused where it is used
			return
		case isBitCount(op):
			env[v] = plain(e.Convert(env[op.Operands[0]].Value, ir.U32))
			return
		default:
			e.elementType(v.Type)
		}
	}
	results := rule(site{e, op, e.lookUp(env, op.Operands), env})
	if len(results) != len(op.Results) {
		e.malformed("it has %d results, not %d", len(op.Results), len(results))
	}
	for i, v := range op.Results {
		env[v] = e.typed(results[i], v.Type)
	}
}

func (e emitter) unknown(op *mlir.Op) {
	if name, versioned := strings.CutPrefix(op.Name, "vhlo."); versioned {
		e.lacks("use a newer aotc, or export with JAX 0.9 or 0.10", "the op %s", name)
	}
	e.lacks(otherWay, "the op %s", op.Name)
}
