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
	// loud, if the function has a Print, is the function as it was written. The rest of Func is then without its Prints.
	loud func(args []aot.Array) []aot.Array
}

// Lift traces f for arguments of the types of like, and returns it with the values of its parameters.
//
// Work that does not depend on the arguments is done now, once, and its results are the parameters. If f
// reads three elements of a long vector, a derivative then follows three numbers from step to step.
func Lift(like []aot.Array, f func(args []aot.Array) []aot.Array) (Func, []aot.Array) {
	g := like[0].Graph()
	types := ir.Types(common.Tracer.Values(g, like))
	r, captures := common.Tracer.Function(g, types, f)
	var loud func([]aot.Array) []aot.Array
	if r.HoldsPrint() { // what is only printed must not become a parameter, as derivatives would then follow it
		loud = inliner(g, r, captures)
		common.Tracer.Silently(g, func() { r, captures = common.Tracer.Function(g, types, f) })
		r.Ops = neededOps(r)
	}
	if r.Contains(ir.Is(ir.Call)) { // what a callee does with the captures must be seen, to be hoisted
		r = common.Tracer.Builder(g).Rewritten(r, ir.InlineCalls)
	}
	lifted := Func{g: g, region: r, outer: ir.Env{}, copy: ir.Copy, loud: loud}
	lifted.outer.Set(r.Params[len(like):], common.Tracer.Values(g, captures))
	lifted.hoist()
	lifted.choose()
	return lifted, common.Tracer.Arrays(g, lifted.outer.Get(lifted.params))
}

// inliner returns the function that copies a closed region, whose last parameters are the captures.
func inliner(g *aot.Graph, r *ir.Region, captures []aot.Array) func(args []aot.Array) []aot.Array {
	return func(args []aot.Array) []aot.Array {
		return common.Tracer.Arrays(g, common.Tracer.Builder(g).Inline(r, common.Tracer.Values(g, slices.Concat(args, captures))))
	}
}

// neededOps returns the ops of r that act, or that lead to its results or to such an op.
func neededOps(r *ir.Region) (ops []*ir.Op) {
	needed := map[*ir.Op]bool{}
	for _, v := range r.Results {
		needed[v.Op] = true
	}
	for _, op := range slices.Backward(r.Ops) {
		if needed[op] || op.Contains((*ir.Op).Acts) {
			ops = append(ops, op)
			for _, v := range op.Args {
				needed[v.Op] = true
			}
		}
	}
	slices.Reverse(ops)
	return ops
}

// hoist computes all that it can outside. A check stays where it is if a Print may come before it.
func (f *Func) hoist() {
	b := common.Tracer.Builder(f.g)
	for _, op := range f.region.Ops {
		stays := op.Contains(ir.Is(ir.Callback, ir.Record, ir.Replay)) || f.loud != nil && op.Kind == ir.Assert
		if args := f.outer.Get(op.Args); stays || slices.Contains(args, nil) {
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

// Reads reports whether f uses argument i.
func (f Func) Reads(i int) bool {
	arg := f.region.Params[i]
	return slices.Contains(f.region.Results, arg) || slices.ContainsFunc(f.ops, func(op *ir.Op) bool { return slices.Contains(op.Args, arg) })
}

// ReverseOnly reports whether f has a custom rule that forward mode cannot use.
func (f Func) ReverseOnly() bool { return (&ir.Region{Ops: f.ops}).ReverseOnly() }

// Silent returns f without its Prints and the callbacks that have no results, which are there only to watch it.
func (f Func) Silent() Func {
	f.copy, f.loud = silent, nil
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
// Unless f is [Func.Silent], the parameters must be those that Lift gave.
func (f Func) Call(params []aot.Array, args ...aot.Array) []aot.Array {
	if f.loud != nil {
		return aot.Call(args, f.loud)
	}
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
