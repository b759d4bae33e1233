package simplify

import (
	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/passes/internal/axes"
	"github.com/aotc/aotc/passes/internal/tuning"
)

// foldDot turns a product with a diagonal matrix into a scaling. Jacobians and Hessians start from the identity.
// This is the one fold that departs from IEEE: a zero of that matrix no longer makes a NaN of an infinity.
//
//	dot (mul eye, broadcast d), y  =>  mul (broadcast d), y
func foldDot(b *ir.Builder, op *ir.Op) *ir.Value {
	for i, v := range op.Args {
		if factors, ok := diagonal(v, 0); ok && v.Rank() == 2 {
			product := op.Args[1-i]
			for _, factor := range factors {
				// A vector scales the product's rows if it comes from the left operand, and otherwise its columns. A scalar scales all.
				scale := b.Reshape(factor, factor.Shape.Pick(axes.Long(factor.Shape)))
				product = b.Apply(ir.Mul, product, b.Broadcast(scale, product.Shape, []int{i}[:scale.Rank()]))
			}
			return product
		}
	}
	return nil
}

// diagonal reports whether v, but for axes of size 1, is the identity matrix times some vectors and scalars, and returns those.
func diagonal(v *ir.Value, depth int) (factors []*ir.Value, ok bool) {
	op := v.Op
	if long := v.Shape.Pick(axes.Long(v.Shape)); op == nil || len(long) != 2 || !long[0].Equal(long[1]) || depth > 2*tuning.SearchDepth {
		return nil, false
	}
	switch {
	case op.Kind == ir.Transpose, op.Kind == ir.Reshape, op.Kind == ir.Elementwise && op.Fn == ir.Convert && op.Args[0].DType == ir.Bool:
		return diagonal(op.Args[0], depth+1)
	case op.Kind != ir.Elementwise:
	case op.Fn == ir.Eq:
		x, y := op.Args[0].From(ir.Broadcast), op.Args[1].From(ir.Broadcast)
		return nil, x != nil && y != nil && x.Args[0].From(ir.Iota) != nil && y.Args[0].From(ir.Iota) != nil && x.Axes[0] != y.Axes[0]
	case op.Fn == ir.Mul:
		for i, x := range op.Args {
			if by := op.Args[1-i].From(ir.Broadcast); by != nil && len(axes.Long(by.Args[0].Shape)) <= 1 {
				if factors, ok := diagonal(x, depth+1); ok {
					return append(factors, by.Args[0]), true
				}
			}
		}
	}
	return nil, false
}
