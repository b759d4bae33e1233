package adaptive

import (
	"maps"
	"slices"

	"github.com/aotc/aotc/frontend/aot"
	"github.com/aotc/aotc/frontend/internal/common"
	"github.com/aotc/aotc/ir"
)

// A Func is a traced function whose captured floats have been made parameters, so that a [Method] can take them in x.
type Func struct {
	g      *aot.Graph
	region *ir.Region // closed; it takes the arguments, and then what it captured
	// outer has, for each value that is the same in every call, that value as computed once, outside.
	outer  ir.Env
	params []*ir.Value // those of outer's keys that are parameters
	ops    []*ir.Op    // what each call runs
	copy   ir.Rule
}

// Lift traces f for arguments of the types of like, and returns it with the values of its parameters.
//
// Work that does not depend on the arguments is done now, once, and its results are the parameters. If f
// reads three elements of a long vector, a derivative then follows three numbers from step to step.
func Lift(like []aot.Array, f func(args []aot.Array) []aot.Array) (Func, []aot.Array) {
	g := like[0].Graph()
	r, captures := common.Tracer.Function(g, ir.Types(common.Tracer.Values(g, like)), f)
	if r.Contains(ir.Is(ir.Call)) { // what a callee does with the captures must be seen, to be hoisted
		r = common.Tracer.Builder(g).Rewritten(r, ir.InlineCalls)
	}
	lifted := Func{g: g, region: r, outer: ir.Env{}, copy: ir.Copy}
	lifted.outer.Set(r.Params[len(like):], common.Tracer.Values(g, captures))
	lifted.hoist()
	lifted.choose()
	return lifted, common.Tracer.Arrays(g, lifted.outer.Get(lifted.params))
}

// hoist computes all that it can outside.
func (f *Func) hoist() {
	b := common.Tracer.Builder(f.g)
	for _, op := range f.region.Ops {
		if args := f.outer.Get(op.Args); slices.Contains(args, nil) || op.Contains(ir.Is(ir.Callback, ir.Record, ir.Replay)) {
			f.ops = append(f.ops, op)
		} else {
			b.Pos = op.Pos
			f.outer.Set(op.Results, ir.Copy(b, op, args))
		}
	}
}

// choose finds the parameters. A constant or a broadcast is not one, and is made again in each call:
// some rules need to see a constant, and a broadcast's cotangent is larger than its operand's.
func (f *Func) choose() {
	var again []*ir.Op
	seen := map[*ir.Value]bool{}
	var need func(values []*ir.Value)
	need = func(values []*ir.Value) {
		for _, v := range values {
			if seen[v] || f.outer[v] == nil {
				continue
			}
			seen[v] = true
			if _, constant := v.Uniform(); constant || v.From(ir.Broadcast) != nil {
				need(v.Op.Args)
				again = append(again, v.Op)
			} else if v.DType.IsFloat() {
				f.params = append(f.params, v)
			}
		}
	}
	for _, op := range f.ops {
		need(op.Args)
	}
	need(f.region.Results)
	f.ops = slices.Concat(again, f.ops)
}

// Ops returns the number of ops in a call.
func (f Func) Ops() (n int) {
	(&ir.Region{Ops: f.ops}).Walk(func(*ir.Op) { n++ })
	return n
}

// Silent returns f without the callbacks that have no results, which are there only to watch it.
func (f Func) Silent() Func {
	f.copy = silent
	return f
}

func silent(b *ir.Builder, op *ir.Op, args []*ir.Value) []*ir.Value {
	switch {
	case op.Kind == ir.Callback && len(op.Results) == 0:
		return nil
	case op.Kind == ir.Record: // its log has an entry for each callback
		return ir.Copy(b, op, args)
	default:
		return b.CopyWith(op, args, silent)
	}
}

// Call applies f. A step calls it for each stage, and all those share its derivatives, and its code if it is long.
func (f Func) Call(params []aot.Array, args ...aot.Array) []aot.Array {
	return aot.Call(args, func(args []aot.Array) []aot.Array {
		return common.Tracer.Arrays(f.g, f.run(params, args, nil).Get(f.region.Results))
	})
}

// run copies f's ops, and adds to each of their results what added has for it.
func (f Func) run(params, args []aot.Array, added ir.Env) ir.Env {
	b, env := common.Tracer.Builder(f.g), maps.Clone(f.outer)
	env.Set(f.region.Params[:len(args)], common.Tracer.Values(f.g, args))
	env.Set(f.params, common.Tracer.Values(f.g, params))
	outer := b.Pos
	for _, op := range f.ops {
		b.Pos = op.Pos
		env.Set(op.Results, f.copy(b, op, env.Get(op.Args)))
		for _, v := range op.Results {
			if added[v] != nil {
				env[v] = b.Apply(ir.Add, env[v], added[v])
			}
		}
	}
	b.Pos = outer
	return env
}
