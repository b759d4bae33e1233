package opt

import (
	"math"

	"github.com/aotc/aotc/frontend/aot"
	"github.com/aotc/aotc/frontend/internal/common"
	"github.com/aotc/aotc/frontend/linalg"
)

// Covariance estimates the covariance of unknowns x that [LeastSquares] has fitted to the
// same residuals, which are taken to be independent and of one variance. Its rows and
// columns are in the order of [aot.Ravel], and the square roots of its diagonal are the
// standard errors.
//
// It is s²(JᵀJ)⁻¹, where J is the Jacobian of the m residuals by the n unknowns, and s²
// is their sum of squares over m-n. Every element is +Inf if the residuals do not
// determine it: if m <= n, or if J's columns are dependent to within rounding.
func Covariance[X any](x X, residuals func(X) aot.Array) aot.Array {
	at, unravel := flatten("Covariance", x)
	f := flatResiduals(residuals, unravel)
	g, t, r := at.Graph(), at.DType(), f(at)
	m, n := r.Dim(0), at.Dim(0)
	jacobian := aot.Jacobian(at, f)
	// With columns of length 1, the test of rank does not depend on the unknowns' units.
	scale := aot.StopGradient(jacobian.Norm(0))
	scale = aot.Where(scale.Eq(0), 1, scale)
	// JᵀJ is never formed, since that would lose twice as many digits.
	_, triangle := linalg.QR(jacobian.Div(scale).Pad(0, 0, n))
	inverse := linalg.SolveUpper(triangle, g.Eye(t, n))

	freedom := g.Full(t, m).Sub(n)
	root := inverse.Mul(r.Norm().Div(aot.Maximum(freedom, 1).Sqrt()).Div(scale).Unsqueeze(1))
	noise := 8 * common.Epsilon(at)
	dependent := triangle.Diagonal().Eq(0).Any().Or(inverse.Norm().Mul(n).Mul(noise).Ge(1))
	return aot.Where(freedom.Le(0).Or(dependent), math.Inf(1), root.Dot(root.Transpose()))
}
