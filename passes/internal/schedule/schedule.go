// Package schedule rearranges a program's work for speed, in the array IR, where
// the interpreter can still check it.
package schedule

import (
	"slices"

	"github.com/aotc/aotc/ir"
)

// maxSmallDot is the most multiplications in a product that is not worth packing.
const maxSmallDot = 512

// ThinDots turns products with a vector, and tiny ones, into sums of products,
// which fuse with the ops around them.
//
//	dot [m,k] [k,1]  =>  sum (mul [m,k,1] [m,k,1]) over k
func ThinDots(f *ir.Func) *ir.Func {
	var rule ir.Rule
	rule = func(b *ir.Builder, op *ir.Op, args []*ir.Value) []*ir.Value {
		if op.Kind != ir.Dot {
			return b.CopyWith(op, args, rule)
		}
		x, y := args[0], args[1]
		last := x.Rank() - 1
		shape := slices.Concat(x.Shape, y.Shape[last:])
		own := shape[last-1:]
		if !slices.ContainsFunc(own, func(n ir.Size) bool { return n.Is(1) }) && !own.Elements().AtMost(ir.Int(maxSmallDot)) {
			return ir.Copy(b, op, args)
		}
		// Axes of size 1 are left out, so that the sum has the shape of the matrix and can share its nest.
		long := slices.DeleteFunc(ir.Range(0, len(shape)), func(axis int) bool { return axis != last && shape[axis].Is(1) })
		spread := func(v *ir.Value, lacks int) *ir.Value {
			has := slices.DeleteFunc(slices.Clone(long), func(axis int) bool { return axis == lacks })
			places := ir.Map(has, func(axis int) int { return slices.Index(long, axis) })
			return b.Broadcast(b.Reshape(v, shape.Pick(has)), shape.Pick(long), places)
		}
		sum := b.Reduce(ir.Add, b.Apply(ir.Mul, spread(x, last+1), spread(y, last-1)), []int{slices.Index(long, last)})
		return []*ir.Value{b.Reshape(sum, op.Results[0].Shape)}
	}
	return f.Transform(rule)
}

// ReduceInLoops reduces the rows of a Scan as they are made, so that they need not be stacked.
//
//	ys = scan { y }; sum ys  =>  s = scan { sum y }; sum s
func ReduceInLoops(f *ir.Func) *ir.Func {
	uses := map[*ir.Value]int{}
	reducer := map[*ir.Value]*ir.Op{}
	count := func(values []*ir.Value) {
		for _, v := range values {
			uses[v]++
		}
	}
	count(f.Body.Results)
	f.Body.Walk(func(op *ir.Op) {
		count(op.Args)
		for _, r := range op.Regions {
			count(r.Results)
		}
		if op.Kind == ir.Reduce {
			reducer[op.Args[0]] = op
		}
	})
	moved := func(v *ir.Value) bool {
		return v.From(ir.Scan) != nil && slices.Index(v.Op.Results, v) >= v.Op.Carries && uses[v] == 1 && reducer[v] != nil
	}
	var rule ir.Rule
	rule = func(b *ir.Builder, op *ir.Op, args []*ir.Value) []*ir.Value {
		switch {
		case op.Kind == ir.Reduce && moved(op.Args[0]) && op.Axes[0] == 0:
			return []*ir.Value{b.Reduce(op.Fn, args[0], []int{0})}
		case op.Kind == ir.Reduce && moved(op.Args[0]):
			return args
		case op.Kind != ir.Scan:
			return b.CopyWith(op, args, rule)
		}
		operands, captures := op.Split(args)
		return b.Loop(op.Attrs, operands[:op.Carries], operands[op.Carries:], func(b *ir.Builder, step *ir.Value, carries, rows []*ir.Value) []*ir.Value {
			next := b.InlineWith(op.Regions[0], slices.Concat([]*ir.Value{step}, carries, rows, captures), rule)
			for i, v := range op.Results {
				if moved(v) {
					axes := ir.Map(reducer[v].Axes, func(axis int) int { return axis - 1 })
					next[i] = b.Reduce(reducer[v].Fn, next[i], slices.DeleteFunc(axes, func(axis int) bool { return axis < 0 }))
				}
			}
			return next
		})
	}
	return f.Transform(rule)
}
