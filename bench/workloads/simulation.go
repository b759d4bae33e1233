package workloads

import (
	"github.com/aotc/aotc/frontend/aot"
	"github.com/aotc/aotc/frontend/random"
)

// LennardJones returns the energy of all pairs of particles, and its gradient.
//
//aotc:export x:f64[n,3]
func LennardJones(g *aot.Graph, x aot.Array) (energy, grad aot.Array) {
	return aot.ValueAndGrad(x, func(x aot.Array) aot.Array {
		self := g.Eye(aot.Bool, x.Dim(0))
		s := aot.Div(1, aot.Where(self, 1, squaredDistances(x, x))).Pow(3)
		return aot.Where(self, 0, s.Square().Sub(s)).Sum().Mul(2)
	})
}

func laplacian(u aot.Array) aot.Array {
	padded := u.Pad(0, 1, 1).Pad(1, 1, 1)
	at := func(i, j int) aot.Array { return padded.Slice(0, i, u.Dim(0).Add(i)).Slice(1, j, u.Dim(1).Add(j)) }
	return at(0, 1).Add(at(2, 1)).Add(at(1, 0)).Add(at(1, 2)).Sub(u.Mul(4))
}

// Wave differentiates a wave's last state by the speed at each point.
//
//aotc:export speed:f32[h,w] start:f32[h,w]
func Wave(speed, start aot.Array, steps aot.Dim) (loss, grad aot.Array) {
	return aot.ValueAndGrad(speed, func(speed aot.Array) aot.Array {
		return aot.For(steps, [2]aot.Array{start, start}, func(_ aot.Array, u [2]aot.Array) [2]aot.Array {
			return [2]aot.Array{u[1], u[1].Mul(2).Sub(u[0]).Add(speed.Square().Mul(laplacian(u[1])))}
		})[1].Square().Mean()
	})
}

// Greeks prices an Asian call by Monte Carlo, and differentiates by the spot, volatility and rate.
//
//aotc:export market:f64[3]
func Greeks(g *aot.Graph, market aot.Array, paths, steps aot.Dim) (price, greeks aot.Array) {
	z, dt := random.Normal(random.NewKey(g, 0), aot.F64, paths, steps), aot.Div(1, g.Full(aot.F64, steps))
	return aot.ValueAndGrad(market, func(m aot.Array) aot.Array {
		spot, vol, rate := m.At(0), m.At(1), m.At(2)
		moves := z.Mul(vol.Mul(dt.Sqrt())).Add(rate.Sub(vol.Square().Mul(0.5)).Mul(dt))
		return relu(moves.CumSum(1).Exp().Mul(spot).Mean(1).Sub(100)).Mean().Mul(rate.Neg().Exp())
	})
}
