package deriv

import (
	"slices"

	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/passes/internal/flow"
	"github.com/aotc/aotc/passes/internal/inplace"
)

// A checkpointed loop of n steps becomes a loop over blocks of k. Reverse mode reruns an inner
// loop, so it then keeps a carry for each block, and a tape for the block at hand.
//
//	scan[n] { step }  =>  scan[n/k] { scan[k] { step } }; scan[n%k] { step }
//
// If a step adds T bytes to the tape, and a block starts from C bytes of carries, that is
// nC/k + kT bytes, which is least at k = √(nC/T). Where the steps are few, or T is far less than
// C, as in a loop that updates one element a step, the whole tape is smaller still. The sizes choose.

// A tapeCost is the bytes that a loop's gradient keeps for each step, and those that a block would start from.
type tapeCost struct{ step, restart ir.Size }

// worthBlocks is the least nT/C at which blocks save memory. They take 2√(nCT) bytes, and
// up to five copies of the carries to work on: 2√12 + 5 is just under 12.
const worthBlocks = 12

// saving is positive if blocks save memory in a loop of n steps.
func (c tapeCost) saving(n ir.Size) ir.Size {
	return n.Mul(c.step).Sub(c.restart.Mul(ir.Int(worthBlocks)))
}

// chooseBlocks calls differentiate on r, with its checkpointed loops in blocks if that saves memory.
// It does so for the loops whose sizes are known before r runs, so that without blocks the
// gradient is just what it would have been without Checkpoint. inBlocks takes the others.
func chooseBlocks(b *ir.Builder, r *ir.Region, active flow.Set, differentiate func(*ir.Builder, *ir.Region) []*ir.Value) []*ir.Value {
	var bound []string
	r.Walk(func(op *ir.Op) { bound = append(bound, op.Names...) })
	var saving ir.Size
	var loops []*ir.Op
	var costs []tapeCost
	r.Contains(func(op *ir.Op) bool {
		if op.Checkpoint && op.Kind == ir.Scan && active.Any(op.Results) {
			cost := tapeCostOf(b, op, active)
			if own := cost.saving(op.Sizes[0]); !cost.step.Is(0) && !slices.ContainsFunc(bound, own.Mentions) {
				loops, costs, saving = append(loops, op), append(costs, cost), saving.Add(own)
			}
		}
		return false
	})
	if len(loops) == 0 {
		return differentiate(b, r)
	}
	chosen := func(op *ir.Op) bool { return slices.Contains(loops, op) }

	// The blocks' lengths are bound around the whole gradient, so that both its sweeps can share a tile.
	var withBlocks func(b *ir.Builder, lengths []ir.Size) []*ir.Value
	withBlocks = func(b *ir.Builder, lengths []ir.Size) []*ir.Value {
		if i := len(lengths); i < len(loops) {
			return costs[i].withBestLength(b, loops[i].Sizes[0], func(b *ir.Builder, k ir.Size) []*ir.Value { return withBlocks(b, append(lengths, k)) })
		}
		return differentiate(b, rewritten(b, r, chosen, func(b *ir.Builder, op *ir.Op, args []*ir.Value) []*ir.Value {
			return blocked(b, op, op.Sizes[0], lengths[slices.Index(loops, op)], args)
		}))
	}
	return b.If(positive(b, saving), func(b *ir.Builder) []*ir.Value { return withBlocks(b, nil) }, func(b *ir.Builder) []*ir.Value {
		return differentiate(b, rewritten(b, r, chosen, func(b *ir.Builder, op *ir.Op, args []*ir.Value) []*ir.Value {
			return whole(b, op, op.Sizes[0], args)
		}))
	})
}

// inBlocks rewrites each outermost active loop that is still checkpointed, to choose for itself.
func inBlocks(b *ir.Builder, r *ir.Region, active flow.Set) *ir.Region {
	checkpointed := func(op *ir.Op) bool { return op.Checkpoint && active.Any(op.Results) }
	return rewritten(b, r, checkpointed, func(b *ir.Builder, op *ir.Op, args []*ir.Value) []*ir.Value {
		cost := tapeCostOf(b, op, active)
		cheaper := func(b *ir.Builder, n ir.Size) []*ir.Value {
			if cost.step.Is(0) {
				return whole(b, op, n, args)
			}
			return b.If(positive(b, cost.saving(n)), func(b *ir.Builder) []*ir.Value {
				return cost.withBestLength(b, n, func(b *ir.Builder, k ir.Size) []*ir.Value { return blocked(b, op, n, k, args) })
			}, func(b *ir.Builder) []*ir.Value { return whole(b, op, n, args) })
		}
		if op.Kind == ir.Scan {
			return cheaper(b, op.Sizes[0])
		}
		_, steps := counted(b, op, ir.Attrs{Kind: ir.While}, args, ir.Copy)
		return b.Sized(steps[0], cheaper)
	})
}

// tapeCostOf differentiates a loop on the side, to see what of its tape is read.
func tapeCostOf(b *ir.Builder, loop *ir.Op, active flow.Set) (cost tapeCost) {
	if loop.Carries == 0 {
		return cost // its steps are independent, so blocks would save nothing
	}
	trial := &ir.Builder{Context: b.Context, Region: new(ir.Region)}
	s, attrs := newSweep(trial, active), ir.Attrs{Kind: ir.Scan, Sizes: loop.Sizes}
	if loop.Kind == ir.While {
		attrs.Sizes = ir.Shape{ir.Name(b.FreshSize())}
	}
	args := trial.Params(ir.Types(loop.Args)...)
	_, tape := s.taped(loop, attrs, args)
	seeds := make([]cotangent, len(loop.Results))
	for _, i := range active.Indices(loop.Results) {
		seeds[i].value = trial.Params(loop.Results[i].Type)[0]
	}
	s.scan(loop, attrs, args, tape, seeds)
	var gradients []*ir.Value
	for _, v := range loop.Args {
		gradients = append(gradients, s.cts[v].realValue(trial, v.Type))
	}
	needed := flow.Dependence(trial.Return(gradients...)).Before(gradients)

	vs := inplace.VersionsIn(loop.Regions[0])
	for _, i := range needed.Indices(tape) {
		kept := tape[i].Row()
		if i < loop.Carries && len(readsOfCarry(loop, i, vs).sites) > 0 {
			kept.Shape = nil // its reads are logged instead, and a step is likely to make at least one
		}
		cost.step = cost.step.Add(bytesOf(kept))
	}
	for _, i := range needed.Indices(tape[0].Op.Regions[0].Params[1 : 1+loop.Carries]) {
		cost.restart = cost.restart.Add(bytesOf(loop.Args[i].Type))
	}
	return cost
}

func bytesOf(t ir.Type) ir.Size { return t.Shape.Elements().Mul(ir.Int(t.DType.Bytes())) }

// withBestLength gives build the length of block that needs least memory in a loop of n steps.
func (c tapeCost) withBestLength(b *ir.Builder, n ir.Size, build func(b *ir.Builder, k ir.Size) []*ir.Value) []*ir.Value {
	float := func(n ir.Size) *ir.Value { return b.Convert(b.DimValue(n), ir.F64) }
	best := b.Apply(ir.Sqrt, b.Apply(ir.Mul, float(n), b.Apply(ir.Div, float(c.restart), float(c.step.Max(ir.Int(1))))))
	return b.Sized(b.Convert(b.Apply(ir.Min, best, float(n)), ir.I64), func(b *ir.Builder, k ir.Size) []*ir.Value {
		return build(b, k.Add(ir.Int(1)))
	})
}

// whole emits the first n steps of a loop, with no checkpoints.
func whole(b *ir.Builder, loop *ir.Op, n ir.Size, args []*ir.Value) []*ir.Value {
	operands, captures := loop.Split(args)
	return someSteps(b, loop, b.Int(0), n, operands, captures)
}

// someSteps emits n steps of a loop, from the one numbered first. The operands are the carries, and the rows for those steps.
func someSteps(b *ir.Builder, loop *ir.Op, first *ir.Value, n ir.Size, operands, captures []*ir.Value) []*ir.Value {
	attrs := ir.Attrs{Kind: ir.Scan, Sizes: ir.Shape{n}, Reverse: loop.Reverse}
	return b.Loop(attrs, operands[:loop.Carries], operands[loop.Carries:], func(b *ir.Builder, i *ir.Value, carries, rows []*ir.Value) []*ir.Value {
		return b.Inline(loop.Regions[0], []*ir.Value{b.Apply(ir.Add, first, i)}, carries, rows, captures)
	})
}

// blocked emits n steps of a loop as blocks of k, and the steps that are left over.
func blocked(b *ir.Builder, loop *ir.Op, n, k ir.Size, args []*ir.Value) []*ir.Value {
	operands, captures := loop.Split(args)
	c, count := loop.Carries, n.Div(k)
	covered := count.Mul(k)
	blocks := func(carries []*ir.Value) []*ir.Value {
		xs := ir.Map(operands[c:], func(x *ir.Value) *ir.Value {
			return b.Reshape(b.Slice(x, 0, ir.Size{}, covered), slices.Concat(ir.Shape{count, k}, x.Shape[1:]))
		})
		attrs := ir.Attrs{Kind: ir.Scan, Sizes: ir.Shape{count}, Reverse: loop.Reverse, Blocks: true}
		out := b.Loop(attrs, carries, xs, func(b *ir.Builder, i *ir.Value, carries, rows []*ir.Value) []*ir.Value {
			return someSteps(b, loop, b.Apply(ir.Mul, i, b.DimValue(k)), k, slices.Concat(carries, rows), captures)
		})
		return slices.Concat(out[:c], ir.Map(out[c:], func(y *ir.Value) *ir.Value { return b.Reshape(y, y.Shape[1:].With(0, covered)) }))
	}
	leftOver := func(carries []*ir.Value) []*ir.Value {
		xs := ir.Map(operands[c:], func(x *ir.Value) *ir.Value { return b.Slice(x, 0, covered, n.Sub(covered)) })
		return someSteps(b, loop, b.DimValue(covered), n.Sub(covered), slices.Concat(carries, xs), captures)
	}
	var front, back, results []*ir.Value
	if loop.Reverse {
		back = leftOver(operands[:c])
		front = blocks(back[:c])
		results = slices.Clone(front[:c])
	} else {
		front = blocks(operands[:c])
		back = leftOver(front[:c])
		results = slices.Clone(back[:c])
	}
	for i := c; i < len(loop.Results); i++ {
		results = append(results, b.Concat(0, front[i], back[i]))
	}
	return results
}
