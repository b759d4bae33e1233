package constrained

import (
	"math"

	"github.com/aotc/aotc/frontend/aot"
	"github.com/aotc/aotc/frontend/opt"
)

// Chain hangs 2 m of rigid links from (0, 1) to (1.5, 1), over a sloping floor on which part of it rests. The unknowns are
// the places of the inner joints, and the cost is the sum of their heights over the number of links.
//
//aotc:export
func Chain(g *aot.Graph, links aot.Dim) (best Solution) {
	const length = 2
	ends := g.Const([]float64{0, 1, 1.5, 1}).Reshape(2, 1, 2)
	height := func(joints aot.Array) aot.Array { return joints.Transpose().At(1) }
	constraints := opt.Constraints[aot.Array]{
		Zero: func(joints aot.Array) aot.Array {
			spans := aot.Concat(0, joints, ends.At(1)).Sub(aot.Concat(0, ends.At(0), joints))
			return spans.Mul(links).Div(length).Square().Sum(1).Sub(1)
		},
		NonNegative: func(joints aot.Array) aot.Array { return height(joints).Sub(joints.Transpose().At(0).Mul(0.3).Add(0.3)) },
	}
	along := g.Iota(aot.F64, links.Sub(1)).Add(1).Div(links)
	start := aot.Stack(1, along.Mul(1.5), aot.Sub(1, along.Mul(math.Pi).Sin().Mul(0.3)))
	free := g.Const(math.Inf(1))
	return solve(start, free.Neg(), free, constraints, func(joints aot.Array) aot.Array { return height(joints).Sum().Div(links) })
}
