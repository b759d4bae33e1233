package deriv

import (
	"slices"

	"github.com/aotc/aotc/ir"
)

// Checkpoint rewrites each checkpointed loop under a VJP as a loop over blocks of √n
// steps. Reverse mode reruns an inner loop, so it then keeps a carry for each block,
// and one for each step of the block at hand.
//
//	scan[n] { step }  =>  scan[n/k] { scan[k] { step } }; scan[n%k] { step }
func Checkpoint(b *ir.Builder, op *ir.Op, args []*ir.Value) []*ir.Value {
	if op.Kind == ir.VJP {
		return b.CopyWith(op, args, inBlocks)
	}
	return b.CopyWith(op, args, Checkpoint)
}

func inBlocks(b *ir.Builder, op *ir.Op, args []*ir.Value) []*ir.Value {
	switch {
	case !op.Checkpoint:
		return b.CopyWith(op, args, inBlocks)
	case op.Kind == ir.Scan:
		return blocked(b, op, op.Sizes[0], args)
	}
	_, steps := counted(b, op, ir.Attrs{Kind: ir.While}, args, inBlocks)
	return b.Sized(steps[0], func(b *ir.Builder, n ir.Size) []*ir.Value { return blocked(b, op, n, args) })
}

func blocked(b *ir.Builder, op *ir.Op, n ir.Size, args []*ir.Value) []*ir.Value {
	operands, captures := op.Split(args)
	c := op.Carries
	loop := func(b *ir.Builder, steps ir.Size, carries, xs []*ir.Value, step ir.Step) []*ir.Value {
		return b.Loop(ir.Attrs{Kind: ir.Scan, Sizes: ir.Shape{steps}, Reverse: op.Reverse}, carries, xs, step)
	}
	run := func(b *ir.Builder, first *ir.Value, steps ir.Size, carries, xs []*ir.Value) []*ir.Value {
		return loop(b, steps, carries, xs, func(b *ir.Builder, i *ir.Value, carries, rows []*ir.Value) []*ir.Value {
			return b.InlineWith(op.Regions[0], slices.Concat([]*ir.Value{b.Apply(ir.Add, first, i)}, carries, rows, captures), inBlocks)
		})
	}
	squareRoot := b.Convert(b.Apply(ir.Sqrt, b.Convert(b.DimValue(n), ir.F64)), ir.I64)
	return b.Sized(squareRoot, func(b *ir.Builder, k ir.Size) []*ir.Value {
		k = k.Add(ir.Int(1))
		count := n.Div(k)
		whole := count.Mul(k)
		parts := []func(carries []*ir.Value) []*ir.Value{
			func(carries []*ir.Value) []*ir.Value {
				xs := ir.Map(operands[c:], func(x *ir.Value) *ir.Value {
					return b.Reshape(b.Slice(x, 0, ir.Size{}, whole), slices.Concat(ir.Shape{count, k}, x.Shape[1:]))
				})
				out := loop(b, count, carries, xs, func(b *ir.Builder, i *ir.Value, carries, rows []*ir.Value) []*ir.Value {
					return run(b, b.Apply(ir.Mul, i, b.DimValue(k)), k, carries, rows)
				})
				return append(out[:c:c], ir.Map(out[c:], func(y *ir.Value) *ir.Value { return b.Reshape(y, y.Shape[1:].With(0, whole)) })...)
			},
			func(carries []*ir.Value) []*ir.Value {
				xs := ir.Map(operands[c:], func(x *ir.Value) *ir.Value { return b.Slice(x, 0, whole, n.Sub(whole)) })
				return run(b, b.DimValue(whole), n.Sub(whole), carries, xs)
			},
		}
		carries, outs := operands[:c], make([][]*ir.Value, 2)
		for i := range parts {
			if op.Reverse {
				i = 1 - i
			}
			outs[i] = parts[i](carries)
			carries = outs[i][:c:c]
		}
		for i := c; i < len(op.Results); i++ {
			carries = append(carries, b.Concat(0, outs[0][i], outs[1][i]))
		}
		return carries
	})
}
