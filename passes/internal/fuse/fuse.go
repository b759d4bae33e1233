// Package fuse turns a scheduled program into the kernel IR. It is the same for every machine. For each region:
//
//	parts.go   the operands of a Concat are given their places in its result
//	choose.go  each array is either fused into its readers, or stored
//	order.go   the stored ones are grouped into nests, and put in order with the other steps
//	fuse.go    each update takes over the memory of an array that is dead
package fuse

import (
	"fmt"
	"slices"

	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/ir/kernel"
)

// Funcs fuses the special cases of a function and its general form, which hold no derivative or Vmap ops.
func Funcs(funcs []*ir.Func) []*kernel.Func {
	callees := fuser{}
	return ir.Map(funcs, func(f *ir.Func) *kernel.Func {
		return &kernel.Func{Sizes: f.Sizes, Case: f.Case, Body: callees.block(f.Body, nil)}
	})
}

// A fuser holds the callees that are done.
type fuser map[variant]*kernel.Func

// A variant is a callee, and which of its arguments it may overwrite.
type variant struct {
	callee  ir.Digest
	inPlace string
}

func (f fuser) block(r *ir.Region, resident map[*ir.Value]int) *kernel.Block {
	b := &kernel.Block{
		Params: r.Params, Resident: resident, Results: slices.Clone(r.Results),
		Fused: map[*ir.Value]bool{}, Parts: map[*ir.Value]kernel.Part{}, LastUse: map[*ir.Value]int{},
	}
	ops, parts := findParts(b, copyResults(b, r.Ops))
	b.Steps = order(b, chooseFused(b, ops))
	for now, s := range b.Steps {
		for _, r := range s.Reads {
			b.LastUse[r.Value] = now
		}
	}
	for _, v := range b.Results {
		b.LastUse[v] = len(b.Steps)
	}
	for now, s := range b.Steps {
		s.Parts, s.InPlace = parts[s.Op()], updatesInPlace(b, now)
		for _, inner := range s.Op().Regions {
			s.Blocks = append(s.Blocks, f.block(inner, s.Residents(inner.Params)))
		}
		if s.Kind == kernel.Call {
			s.Callee = f.callee(s)
		}
	}
	return b
}

func (f fuser) callee(call *kernel.Step) *kernel.Func {
	c := call.Op().Callee
	v := variant{c.Digest(), fmt.Sprint(call.InPlace)}
	if f[v] == nil {
		f[v] = &kernel.Func{Sizes: c.Sizes, Body: f.block(c.Body, call.Residents(c.Body.Params))}
	}
	return f[v]
}

// copyResults returns ops with a copy for each array result that would have no memory of its own.
func copyResults(b *kernel.Block, ops []*ir.Op) []*ir.Op {
	ops, originals := slices.Clone(ops), slices.Clone(b.Results)
	for i, v := range originals {
		home, resident := b.Resident[v]
		if v.Rank() == 0 || resident && home == i || v.Op != nil && !rearranges(v.Op) && slices.Index(originals, v) == i {
			continue
		}
		kind := ir.Reshape
		if rearranges(v.Op) {
			kind = ir.Concat // so that what is rearranged is made in the result's memory
		}
		op := copyOf(kind, v)
		b.Results[i] = op.Results[0]
		// The copy comes early, so that it does not keep v from being updated in place.
		ops = slices.Insert(ops, slices.Index(ops, v.Op)+1, op)
	}
	return ops
}

// updatesInPlace returns the InPlace of a step.
func updatesInPlace(b *kernel.Block, now int) (inPlace map[int]int) {
	op := b.Steps[now].Op()
	if op.Unfilled {
		return nil // it starts from no array
	}
	taken := map[int]bool{}
	for i, v := range op.Results {
		arg := -1
		for _, old := range kernel.Predecessors(v) {
			// A carry that a branch may leave alone is best left where it is.
			home, resident := b.Resident[old]
			if at := slices.Index(op.Args, old); !taken[at] && b.MayOverwrite(now, at) && (arg < 0 || resident && b.Results[home] == v) {
				arg = at
			}
		}
		if arg < 0 {
			continue
		}
		if inPlace == nil {
			inPlace = map[int]int{}
		}
		inPlace[i], taken[arg] = arg, true
	}
	return inPlace
}
