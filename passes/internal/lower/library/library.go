// Package library has the kernels that are written by hand, because no fusion of single elements would be
// as fast: that of Dot, and one for each [ir.Routine]. They are written with package code, in packages of their own.
package library

import (
	"fmt"
	"slices"

	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/ir/loop"
	"github.com/aotc/aotc/passes/internal/lower/buffer"
	"github.com/aotc/aotc/passes/internal/lower/code"
	"github.com/aotc/aotc/passes/internal/lower/emit"
	"github.com/aotc/aotc/passes/internal/lower/library/dense"
	"github.com/aotc/aotc/passes/internal/lower/library/fourier"
	"github.com/aotc/aotc/passes/internal/lower/library/gpuproduct"
	"github.com/aotc/aotc/passes/internal/lower/library/nonzero"
	"github.com/aotc/aotc/passes/internal/lower/library/product"
	"github.com/aotc/aotc/passes/internal/lower/library/sorting"
)

// Dot emits a Dot, or an AddDot that adds to out, whose operands are in memory at any strides. After the batch's axes, the left one has
// so many that make up its rows, and the rest make up its columns.
func Dot(s emit.Scope, op *ir.Op, left, right, out *buffer.View, rowAxes int) {
	shape := slices.Concat(out.Shape, right.Shape[len(right.Shape)-2:len(right.Shape)-1])
	report(s, op, "dot", shape, s.HasWarps() && !s.Confined() || s.MayShare(s.Estimate(shape.Elements())))
	switch w := (&code.Writer{Scope: s}); {
	case !s.HasWarps():
		product.Dot(w, left, right, out, rowAxes, op.Kind == ir.AddDot)
	case op.Kind == ir.AddDot:
		gpuproduct.Dot(w, left, right, out, rowAxes).Add()
	default:
		gpuproduct.Dot(w, left, right, out, rowAxes).Store()
	}
}

func report(s emit.Scope, op *ir.Op, what string, shape ir.Shape, parallel bool) {
	s.Report.Kernels = append(s.Report.Kernels, loop.Kernel{Pos: op.Pos, What: what, Shape: shape, Lanes: s.Lanes(op.Args[0].DType.Bytes()), Parallel: parallel})
}

var routines = map[ir.Routine]func(code.Batch){
	ir.Cholesky:          dense.Cholesky,
	ir.CholeskyTangent:   dense.CholeskyTangent,
	ir.CholeskyCotangent: dense.CholeskyCotangent,
	ir.LU:                dense.LU,
	ir.SolveLower:        dense.Triangle{Lower: true}.Solve,
	ir.SolveUpper:        dense.Triangle{}.Solve,
	ir.SolveUnitLower:    dense.Triangle{Lower: true, Unit: true}.Solve,
	ir.SolveUnitUpper:    dense.Triangle{Unit: true}.Solve,
	ir.QR:                dense.QR,
	ir.Triangularise:     dense.Triangularise,
	ir.Eigh:              dense.Eigh,
	ir.SVD:               dense.SVD,
	ir.Fourier:           fourier.Transform,
	ir.Sort:              sorting.Sort,
	ir.ArgSort:           sorting.ArgSort,
	ir.Nonzero:           nonzero.OnCPU,
}

// Builtin emits the kernel for a Builtin. Its operands are in memory at any strides, and each item of its results is dense.
func Builtin(s emit.Scope, op *ir.Op, operands, results []*buffer.View) {
	kernel, found := routines[op.Routine]
	if s.HasWarps() {
		kernel, found = gpuRoutines[op.Routine]
	}
	if !found {
		panic(fmt.Errorf("the routine %s has no kernel in package library", op.Routine))
	}
	report(s, op, op.Routine.String(), op.Args[0].Shape, !s.Confined())
	batch := code.Batch{Writer: &code.Writer{Scope: s}, Shape: op.Batch(), Arrays: slices.Concat(operands, results)}
	if s.MayCall() {
		batch.Call(op.Routine.String(), kernel)
	} else {
		kernel(batch)
	}
}
