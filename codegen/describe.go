package codegen

import (
	"fmt"
	"slices"

	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/ir/export"
	"github.com/aotc/aotc/runtime/native"
)

// Describe returns the runtime's tables for an export, without its code and its large constants.
func Describe(e *export.Export) *native.Program {
	d := describer{&native.Program{Name: e.Name}, e}
	for _, pieces := range e.Prints {
		d.Prints = append(d.Prints, ir.Map(pieces, func(p ir.Piece) native.Piece { return native.Piece(p) }))
	}
	params := export.Leaves(e.Params...)
	for _, name := range e.Func.Sizes {
		binds := func(leaf export.Tree) int { return slices.IndexFunc(leaf.Type.Shape, ir.Name(name).Equal) }
		i := slices.IndexFunc(params, func(leaf export.Tree) bool { return binds(leaf) >= 0 })
		d.step(name, native.Bound, int64(i), int64(binds(params[i])))
	}
	d.Params, d.Results = d.arrays(e.Params...), d.arrays(e.Results...)
	for _, r := range e.Requires {
		d.Requires = append(d.Requires, native.Requirement{Size: int(d.size(r.Size)), Message: fmt.Sprint(r.Pos, ": ", r.Message, r.Pos.Chain())})
	}
	for _, c := range e.Callbacks {
		d.Callbacks = append(d.Callbacks, native.Callback{Name: c.Name, In: d.arrays(c.In), Out: d.arrays(c.Out)})
	}
	for _, f := range e.Failures {
		d.Failures = append(d.Failures, native.Failure{Message: fmt.Sprint(f.Pos, ": ", f.Message, f.Pos.Chain()), Values: f.Values})
	}
	return d.Program
}

type describer struct {
	*native.Program
	export *export.Export
}

func (d describer) arrays(trees ...export.Tree) []native.Array {
	return ir.Map(export.Leaves(trees...), func(leaf export.Tree) native.Array {
		a := native.Array{Name: leaf.Name, Shape: ir.Map(leaf.Type.Shape, func(n ir.Size) int { return int(d.size(n)) })}
		if leaf.Form == export.Leaf {
			a.Bytes = leaf.Type.DType.Bytes()
		}
		return a
	})
}

func (d describer) step(text string, op native.Op, x, y int64) int64 {
	d.Sizes = append(d.Sizes, native.Size{Text: text, Op: op, X: x, Y: y})
	return int64(len(d.Sizes) - 1)
}

var atomOps = map[ir.Fn]native.Op{ir.Div: native.Div, ir.Min: native.Min, ir.Max: native.Max}

// size returns the place of n in the table, and adds the steps that lead to it.
func (d describer) size(n ir.Size) int64 {
	text := n.String()
	if i := slices.IndexFunc(d.Sizes, func(s native.Size) bool { return s.Text == text }); i >= 0 {
		return int64(i)
	}
	if v, static := n.Static(); static {
		return d.step(text, native.Number, v, 0)
	}
	if d.export.IsComputed(n) {
		return d.step(text, native.Computed, 0, 0)
	}
	first := n.Terms()[0]
	atom := first.Atoms[0]
	switch {
	case len(n.Terms()) > 1:
		return d.step(text, native.Add, d.size(first.Size()), d.size(n.Sub(first.Size())))
	case first.Coef != 1 || len(first.Atoms) > 1:
		return d.step(text, native.Mul, d.size(atom.Size()), d.size(ir.Term{Coef: first.Coef, Atoms: first.Atoms[1:]}.Size()))
	}
	return d.step(text, atomOps[atom.Fn], d.size(atom.X), d.size(atom.Y))
}
