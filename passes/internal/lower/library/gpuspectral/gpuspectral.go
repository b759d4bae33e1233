// Package gpuspectral has a GPU's kernels for QR, least squares, eigenvalues and singular values.
//
// Two methods are written once, for a [team] of threads: Householder's reflections, and Jacobi's rotations.
// A matrix that fits shared memory has a team of 1 to 256 threads, so a batch of them is one launch. Within a task the
// team is that task's warp, and the matrix may have any size.
//
// A larger matrix is cut into pieces for such teams, and the rest of the work is products:
//
//   - QR goes a panel of columns at a time, and reduces each panel by a tree of small QRs. See [panel].
//
//   - Eigh and SVD rotate pairs of blocks of rows, all the pairs of a round at once. See [blockJacobi]. The host waits
//     once in each sweep, to learn whether another is needed. SVD starts with a QR.
//
//     qr.go           QR and least squares
//     householder.go  a team's reflections
//     panel.go        the panels of a large QR
//     eigh.go         Eigh
//     svd.go          SVD
//     jacobi.go       a team's rotations
//     blockjacobi.go  those of a large matrix
//     bandround.go    the kernels for one of their rounds
//     tile.go         the tiles that those multiply
//     small.go        a launch in which each team has a whole matrix
//     team.go         teams, and the matrices that they work on
//     share.go        a team's loops and sums
//     box.go          copies to and from its memory
//     copy.go         kernels that fill, copy or search a large matrix
//     stack.go        scratch memory for each item
package gpuspectral

import (
	"math"

	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/passes/internal/lower/code"
	"github.com/aotc/aotc/passes/internal/lower/library/dense"
)

// A job is a batch of matrices of one type, at a place from which kernels are launched.
type job struct {
	*code.Writer
	dtype ir.DType
	items code.Num
}

// run writes a kernel for a batch whose results are empty if n is 0. It is given a stack for each operand and result.
func run(b code.Batch, n code.Num, kernel func(j job, arrays []code.Stack)) {
	j := job{b.Writer, b.DType(), b.Items()}
	b.If(n.Min(j.items).AtLeast(1), func() {
		kernel(j, ir.Map(ir.Range(0, len(b.Arrays)), b.StackOf))
	})
}

// orZero returns x where p is true.
func orZero(p, x code.Num) code.Num { return p.Choose(x, x.Like(0)) }

// orNaN returns x where p is true.
func orNaN(p, x code.Num) code.Num { return p.Choose(x, x.Like(math.NaN())) }

// A scaling brings a matrix's largest element near 1, by a power of two.
type scaling struct{ unit, finite code.Num }

// scalingFor is given the largest magnitude, which is NaN if some element is.
func scalingFor(top code.Num) scaling {
	word, limit := ir.I64, dense.ByPrecision(top, 0x1p126, 0x1p1022)
	if top.DType() == ir.F32 {
		word = ir.I32
	}
	infinity := top.Like(math.Inf(1)) // which has all the bits of the exponent, and no others
	power := top.Bits(word).And(infinity.Bits(word)).Bits(top.DType())
	return scaling{power.Min(limit).Max(top.Like(1).Div(limit)), top.Lt(infinity)}
}

// apply gives 0 throughout a matrix that is not finite, which leaves an iteration nothing to do.
func (s scaling) apply(x code.Num) code.Num { return orZero(s.finite, x.Mul(x.Like(1).Div(s.unit))) }
