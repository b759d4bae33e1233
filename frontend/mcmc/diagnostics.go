package mcmc

import (
	"math"

	"github.com/aotc/aotc/frontend/aot"
	"github.com/aotc/aotc/frontend/fft"
	"github.com/aotc/aotc/frontend/internal/common"
)

// RHat returns the potential scale reduction of each quantity in draws, which is [chains, draws, ...]. It is near 1 if the
// chains agree, and above 1.01 is a sign that they have not converged. One chain is compared with itself.
// Draws may be integers or bools, which give an F64.
//
// It is Stan's, from Vehtari and others (2021): the chains are split in halves and their draws replaced by the normal scores of
// their ranks. The same is done to the distances from the median, and the larger result is given. It is NaN for
// a quantity that is constant or not finite, and for chains of fewer than 4 draws.
func RHat(draws aot.Array) aot.Array {
	return diagnose("RHat", draws, 2, func(halves aot.Array) aot.Array {
		folded := halves.Sub(median(halves)).Abs()
		return aot.Vmap(aot.Stack(0, halves, folded), func(x aot.Array) aot.Array {
			within, pooled := variances(normalScores(x))
			// Draws that are shared evenly between two values are all as far from the median, which tells nothing.
			return aot.Where(varies(x), pooled.Div(within).Sqrt(), 0)
		}).Max()
	})
}

// ESS returns the bulk effective sample size of each quantity in draws, which is [chains, draws, ...]: the number
// of independent draws that would locate the centre of its distribution as well. It takes the types that [RHat] does.
//
// It is Stan's, of the split chains' normal scores, with Geyer's initial monotone sequence. For n draws in all it is at most
// n log10(n). It is NaN for a quantity that is constant or not finite, and for chains of fewer than 8 draws.
func ESS(draws aot.Array) aot.Array {
	return diagnose("ESS", draws, 4, func(halves aot.Array) aot.Array {
		total := halves.Graph().Full(aot.F64, halves.Dim(0).Mul(halves.Dim(1)))
		time := correlationTime(autocorrelations(normalScores(halves)))
		return total.Div(aot.Maximum(time, aot.Div(math.Ln10, total.Log())))
	})
}

// diagnose applies a statistic to each quantity. That is given an f64 row for each half of a chain, without the middle
// one of an odd number of draws. It needs rows of the least length.
func diagnose(name string, draws aot.Array, least int, statistic func(halves aot.Array) aot.Array) aot.Array {
	if draws.Rank() < 2 {
		common.Refuse("run the chains under aot.Vmap, or give one chain a first axis with Unsqueeze(0)", "%s: needs [chains, draws, ...], not %s", name, draws)
	}
	if draws.DType() != aot.F32 {
		draws = draws.As(aot.F64)
	}
	g, n := draws.Graph(), draws.Dim(1)
	half, quantities := n.Div(2), common.Tracer.Dim(g, common.TypeOf(draws).Shape[2:].Elements())
	return underived(g, name, func() aot.Array {
		each := draws.As(aot.F64).Reshape(draws.Dim(0), n, quantities).Transpose(2, 0, 1)
		return aot.Vmap(each, func(chains aot.Array) aot.Array {
			halves := aot.Concat(0, chains.Slice(1, 0, half), chains.Slice(1, n.Sub(half), n))
			sound := common.Finite(chains).And(varies(halves)).And(g.Full(aot.I64, half).Ge(least))
			return aot.Where(sound, statistic(halves), math.NaN())
		}).Reshape(draws.Shape()[2:]...).As(draws.DType())
	})
}

func varies(x aot.Array) aot.Array { return x.Max().Gt(x.Min()) }

func elements(x aot.Array) aot.Array { return x.Reshape(x.Dim(0).Mul(x.Dim(1))) }

// median is that of all the halves' draws, of which there is an even number.
func median(halves aot.Array) aot.Array {
	sorted := elements(halves).Sort(0)
	upper := sorted.Graph().Full(aot.I64, sorted.Dim(0)).Div(2)
	return row(sorted, upper.Sub(1)).Mul(0.5).Add(row(sorted, upper).Mul(0.5))
}

// normalScores replaces each element of a matrix by the normal quantile of its rank, with Blom's offsets. Ties share their mean rank.
func normalScores(x aot.Array) aot.Array {
	flat := elements(x)
	n, order := flat.Dim(0), flat.ArgSort(0)
	sorted, place := flat.At(order), x.Graph().Iota(aot.I64, n)
	// Each run of ties has its first place carried forward, and its last carried back.
	first := aot.Where(sorted.Ne(row(sorted, place.Sub(1))), place, 0).CumMax(0)
	last := aot.Where(sorted.Ne(row(sorted, place.Add(1))), place, n.Sub(1)).Reverse(0).CumMin(0).Reverse(0)
	centred := first.Add(last).Sub(n.Sub(1)).As(aot.F64).Div(x.Graph().Full(aot.F64, n).Add(0.25)) // 2p - 1, for p = (rank - 3/8) / (n + 1/4)
	return flat.Set(centred.ErfInv().Mul(math.Sqrt2), order).Reshape(x.Shape()...)
}

// variances returns the mean variance within the rows, and an estimate of the whole distribution's that takes in how their means differ.
func variances(x aot.Array) (within, pooled aot.Array) {
	unbiased := func(variance aot.Array, n aot.Dim) aot.Array { return variance.Mul(n).Div(n.Sub(1)) }
	spread := x.Variance(1).Mean()
	return unbiased(spread, x.Dim(1)), spread.Add(unbiased(x.Mean(1).Variance(), x.Dim(0)))
}

// autocorrelations returns one for each lag from 0, of all the rows together.
func autocorrelations(x aot.Array) aot.Array {
	n := x.Dim(1)
	spectrum := fft.Real(x.Sub(x.Mean(1).Unsqueeze(1)).Pad(1, 0, n)) // padded, so that no lag wraps round
	power := spectrum.Re.Square().Add(spectrum.Im.Square()).Mean(0)
	covariances := fft.InverseReal(fft.Complex{Re: power, Im: power.ZerosLike()}, n.Mul(2)).Slice(0, 0, n).Div(n)
	within, pooled := variances(x)
	return aot.Where(x.Graph().Iota(aot.I64, n).Eq(0), 1, aot.Sub(1, within.Sub(covariances).Div(pooled)))
}

// correlationTime sums autocorrelations over all lags, in both directions. Far ones are mostly noise, so they are taken in pairs
// only while those are positive, and no pair counts for more than an earlier one (Geyer, 1992).
func correlationTime(correlations aot.Array) aot.Array {
	g, n := correlations.Graph(), correlations.Dim(0)
	k := g.Iota(aot.I64, n.Div(2))
	even := row(correlations, k.Mul(2))
	pairs := even.Add(row(correlations, k.Mul(2).Add(1)))
	falling := pairs.CumMin(0)
	stop := aot.Where(pairs.Gt(0).And(k.Mul(2).Add(5).Lt(n)), n, k).Min() // Stan leaves out the last few lags
	time := aot.Where(k.Lt(stop), falling, 0).Sum().Mul(2).Sub(1)

	// The even lag at the stop steadies the sum for an antithetic chain. Where the lags ran out first, Stan also counts it as it does the others.
	lag, pair, bound := row(even, stop), row(pairs, stop), row(falling, stop)
	ranOut := aot.Where(pair.Gt(bound), bound.Mul(0.5), lag)
	return time.Add(aot.Maximum(lag, 0)).Add(aot.Where(pair.Ge(0).Or(stop.Eq(0)), ranOut.Mul(2), 0))
}
