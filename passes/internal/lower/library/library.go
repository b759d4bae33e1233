// Package library has the kernels that are written by hand, because no fusion of single elements would be
// as fast. An op comes here if it computes one array and is not fusible. Its meaning and its derivatives are those of the op.
//
// Plain loops serve every machine. A long kernel had better be an [emit.Call], which is built once for each element
// type and pattern of strides. A machine with warps makes no calls, so such a kernel has a second body for those.
package library

import (
	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/passes/internal/lower/buffer"
	"github.com/aotc/aotc/passes/internal/lower/emit"
)

// A body emits op, whose operands and result are in memory at any strides.
type body func(s emit.Scope, op *ir.Op, operands []*buffer.View, result *buffer.View)

var kernels = map[ir.Kind]struct{ usual, onWarps body }{
	ir.Dot: {multiply, multiplyOnWarps},
}

// Emit emits the kernel for op. An operand that has no axes is given as a view of one element.
func Emit(s emit.Scope, op *ir.Op, operands []*buffer.View, result *buffer.View) {
	switch k, found := kernels[op.Kind]; {
	case !found:
		panic(ir.NoRule("kernel in package library, and is not fusible", op.Kind))
	case s.HasWarps() && k.onWarps != nil:
		k.onWarps(s, op, operands, result)
	default:
		k.usual(s, op, operands, result)
	}
}

// passStrides passes an array to a function, which will know only which of its strides are 1.
func passStrides(c *emit.Call, v *buffer.View) *buffer.View {
	return &buffer.View{Pointer: c.Variable(v.Pointer), Shape: make(ir.Shape, len(v.Shape)), Strides: ir.Map(v.Strides, c.Stride)}
}
