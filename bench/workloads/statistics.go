package workloads

import (
	"github.com/aotc/aotc/frontend/aot"
	"github.com/aotc/aotc/frontend/linalg"
)

func squaredDistances(x, y aot.Array) aot.Array { return x.Unsqueeze(1).Sub(y).Square().Sum(-1) }

// GP differentiates a Gaussian process's negative log marginal likelihood by the logarithms of its
// length scale, variance and noise.
//
//aotc:export theta:f64[3] x:f64[n,d] y:f64[n]
func GP(g *aot.Graph, theta, x, y aot.Array) (loss, grad aot.Array) {
	return aot.ValueAndGrad(theta, func(theta aot.Array) aot.Array {
		t := theta.Exp()
		k := squaredDistances(x, x).Div(t.At(0).Square().Mul(-2)).Exp().Mul(t.At(1))
		l := linalg.Cholesky(k.Add(g.Eye(aot.F64, x.Dim(0)).Mul(t.At(2))))
		return linalg.SolveLower(l, y).Square().Sum().Mul(0.5).Add(l.Diagonal().Log().Sum())
	})
}

func logistic(x, y aot.Array) func(aot.Array) aot.Array {
	return func(w aot.Array) aot.Array {
		z := x.Dot(w)
		return z.Softplus().Sub(y.Mul(z)).Mean()
	}
}

// Logistic differentiates the loss of a logistic regression.
//
//aotc:export w:f64[d] x:f64[n,d] y:f64[n]
func Logistic(w, x, y aot.Array) (loss, grad aot.Array) { return aot.ValueAndGrad(w, logistic(x, y)) }

// LogisticHessian returns that loss's Hessian.
//
//aotc:export w:f64[d] x:f64[n,d] y:f64[n]
func LogisticHessian(w, x, y aot.Array) (hessian aot.Array) { return aot.Hessian(w, logistic(x, y)) }

// Effects are the parameters of a model with crossed random effects.
type Effects struct {
	Intercept, Slope aot.Array `aot:"f64[groups]"`
	Item             aot.Array `aot:"f64[items]"`
	LogScale         aot.Array `aot:"f64[4]"`
}

func logNormal(x, logScale aot.Array) aot.Array {
	return x.Div(logScale.Exp()).Square().Mul(-0.5).Sub(logScale).Sum()
}

// Hierarchical differentiates that model's log density.
//
//aotc:export group:i32[n] item:i32[n] x:f64[n] y:f64[n]
func Hierarchical(p Effects, group, item, x, y aot.Array) (density aot.Array, grad Effects) {
	return aot.ValueAndGrad(p, func(p Effects) aot.Array {
		s, mean := p.LogScale, p.Intercept.At(group).Add(p.Slope.At(group).Mul(x)).Add(p.Item.At(item))
		prior := logNormal(p.Intercept, s.At(0)).Add(logNormal(p.Slope, s.At(1))).Add(logNormal(p.Item, s.At(2)))
		return prior.Add(logNormal(y.Sub(mean), s.At(3)))
	})
}

// A Chain holds the logits of a hidden Markov model.
type Chain struct {
	Move aot.Array `aot:"f64[k,k]"`
	Emit aot.Array `aot:"f64[k,v]"`
}

func logSoftmax(x aot.Array) aot.Array { return x.Sub(x.LogSumExp(-1).Unsqueeze(-1)) }

// HMM differentiates the forward algorithm, in logarithms.
//
//aotc:export symbols:i32[t]
func HMM(g *aot.Graph, p Chain, symbols aot.Array) (likelihood aot.Array, grad Chain) {
	return aot.ValueAndGrad(p, func(p Chain) aot.Array {
		move, emit := logSoftmax(p.Move), logSoftmax(p.Emit).Transpose().At(symbols)
		alpha, _ := aot.Scan(g.Zeros(aot.F64, move.Dim(0)), emit, func(alpha, e aot.Array) (aot.Array, aot.None) {
			return alpha.Unsqueeze(1).Add(move).LogSumExp(0).Add(e), aot.None{}
		})
		return alpha.LogSumExp()
	})
}

// A System is a linear state-space model with diagonal noise.
type System struct {
	A    aot.Array `aot:"f64[s,s]"`
	H    aot.Array `aot:"f64[m,s]"`
	LogQ aot.Array `aot:"f64[s]"`
	LogR aot.Array `aot:"f64[m]"`
}

// Kalman differentiates a Kalman filter's negative log likelihood.
//
//aotc:export ys:f64[t,m]
func Kalman(g *aot.Graph, p System, ys aot.Array) (loss aot.Array, grad System) {
	type belief struct{ mean, cov aot.Array }
	return aot.ValueAndGrad(p, func(p System) aot.Array {
		q, r := p.LogQ.Exp().Diag(), p.LogR.Exp().Diag()
		_, terms := aot.Scan(belief{p.LogQ.ZerosLike(), g.Eye(aot.F64, p.A.Dim(0))}, ys, func(b belief, y aot.Array) (belief, aot.Array) {
			mean, cov := p.A.Dot(b.mean), p.A.Dot(b.cov).Dot(p.A.Transpose()).Add(q)
			l := linalg.Cholesky(p.H.Dot(cov).Dot(p.H.Transpose()).Add(r))
			z, w := linalg.SolveLower(l, y.Sub(p.H.Dot(mean))), linalg.SolveLower(l, p.H.Dot(cov))
			return belief{mean.Add(z.Dot(w)), cov.Sub(w.Transpose().Dot(w))}, z.Dot(z).Mul(0.5).Add(l.Diagonal().Log().Sum())
		})
		return terms.Sum()
	})
}

// Sinkhorn differentiates the cost of entropic transport by the points x, through its iterations.
//
//aotc:export x:f32[n,d] y:f32[m,d]
func Sinkhorn(g *aot.Graph, x, y aot.Array, steps aot.Dim) (cost, grad aot.Array) {
	return aot.ValueAndGrad(x, func(x aot.Array) aot.Array {
		c := squaredDistances(x, y)
		k := c.Div(-0.1)
		uv := aot.For(steps, [2]aot.Array{g.Zeros(aot.F32, x.Dim(0)), g.Zeros(aot.F32, y.Dim(0))}, func(_ aot.Array, uv [2]aot.Array) [2]aot.Array {
			u := k.Add(uv[1]).LogSumExp(1).Neg()
			return [2]aot.Array{u, k.Add(u.Unsqueeze(1)).LogSumExp(0).Neg()}
		})
		return k.Add(uv[0].Unsqueeze(1)).Add(uv[1]).Exp().Mul(c).Sum()
	})
}
