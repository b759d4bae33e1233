package aot

import (
	"slices"

	"github.com/aotc/aotc/ir"
)

// A function is a body that has been traced once and can be used many times.
type function struct {
	g        *Graph
	region   *ir.Region // closed
	captures []Array    // for its last parameters
}

func (g *Graph) function(params []ir.Type, body func(params []Array) []Array) function {
	r := g.body(params, body)
	g.release(r)
	return function{g, r, g.wrapAll(r.Close())}
}

func (f function) params() []ir.Type {
	return ir.Types(f.region.Params[:len(f.region.Params)-len(f.captures)])
}

func (f function) results() []ir.Type { return ir.Types(f.region.Results) }

func (f function) call(args []Array) []Array {
	return f.g.wrapAll(f.g.builder().Inline(f.region, f.g.useAll(args), f.g.useAll(f.captures)))
}

// at runs f's callbacks on args, now and once. It returns a function that is f at
// args, and calls nothing back however often it is evaluated there.
func (f function) at(args []Array) function {
	region, all := f.g.builder().Recorded(f.region, f.g.useAll(slices.Concat(args, f.captures)))
	return function{f.g, region, f.g.wrapAll(all[len(args):])}
}

// transform emits an op whose one region is f.
func (f function) transform(attrs ir.Attrs, operands []Array, results []ir.Type) []Array {
	g := f.g
	region := g.body(f.params(), f.call)
	return g.wrapAll(g.builder().Emit(attrs, g.useAll(operands), results, region))
}

// jvp returns f's results at x, and their tangents.
func (f function) jvp(x, dx []Array) (y, dy []Array) {
	out := f.transform(ir.Attrs{Kind: ir.JVP, Loud: f.region.HoldsPrint()}, slices.Concat(x, dx), slices.Concat(f.results(), f.results()))
	return out[:len(out)/2], out[len(out)/2:]
}

// vjp returns f's results at x, and the cotangents of x for those of its first results.
func (f function) vjp(x, dy []Array) (y, dx []Array) {
	out := f.transform(ir.Attrs{Kind: ir.VJP, Loud: f.region.HoldsPrint()}, slices.Concat(x, dy), slices.Concat(f.results(), f.params()))
	return out[:len(out)-len(x)], out[len(out)-len(x):]
}

// symmetricProduct is jvp for a function whose Jacobian is symmetric, and so is the same in either mode.
func (f function) symmetricProduct(x, v []Array) (y, product []Array) {
	if f.region.Contains(ir.Is(ir.CustomVJP)) {
		return f.vjp(x, v)
	}
	return f.jvp(x, v)
}
