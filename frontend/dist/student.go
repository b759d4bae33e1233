package dist

import (
	"math"

	"github.com/aotc/aotc/frontend/aot"
	"github.com/aotc/aotc/frontend/random"
)

// A bell holds the terms of a density that is a power of 1+w², where w is a distance in some unit.
type bell struct {
	// far says that w² is so large that 1 is nothing beside it, and that it might overflow.
	far aot.Array
	// inverse is 1/distance where far holds, and 1/(1+w²) elsewhere.
	inverse aot.Array
	// log is log(1+w²).
	log aot.Array
}

// bellAt takes one logarithm and one division for each element. Where w is far, it reads only the distance, so w may be infinite.
func bellAt(w, distance, logUnit aot.Array) bell {
	far := w.Abs().Gt(0x1p30)
	sum := w.Square().Add(1)
	base := aot.Where(far, distance, sum)
	inverse, logBase := aot.Div(1, base), log(base.Abs())
	roundedOff := aot.StopGradient(w.Square().Sub(sum.Sub(1)).Mul(inverse))
	return bell{far, inverse, aot.Where(far, logBase.Sub(logUnit).Mul(2), logBase.Add(roundedOff))}
}

// slopes returns the derivatives by x, Loc and Scale for df degrees of freedom.
func (b bell) slopes(s standardised, scale, df aot.Array) []aot.Array {
	pull := s.z.Mul(b.inverse)
	byLoc := aot.Where(b.far, df.Add(1).Mul(b.inverse), pull.Mul(aot.Div(1, df).Add(1)).Mul(s.perScale))
	byLogScale := aot.Where(b.far, df.Mul(aot.Sub(1, scale.Mul(b.inverse).Square())), pull.Mul(s.z).Sub(b.inverse))
	return []aot.Array{byLoc.Neg(), byLoc, byLogScale.Mul(s.perScale)}
}

// Cauchy is Student's t distribution with one degree of freedom.
type Cauchy struct {
	Loc   aot.Operand // the median; nil means 0
	Scale aot.Operand // the distance from there to a quartile, which is positive; nil means 1
}

func (d Cauchy) spec() spec {
	return specOf("Cauchy", optional("Loc", d.Loc, 0), optional("Scale", d.Scale, 1))
}

// LogProb returns the logarithm of the density at each x.
func (d Cauchy) LogProb(x aot.Operand) aot.Array {
	return d.spec().at(required("x", x)).logProb(func(v []aot.Array) density {
		x, loc, scale := v[0], v[1], v[2]
		s := standardise(x, loc, scale)
		b := bellAt(s.z, x.Sub(loc), s.logScale)
		return density{value: b.log.Add(s.logScale.Add(math.Log(math.Pi))).Neg(), slopes: b.slopes(s, scale, x.Graph().Ones(x.DType()))}
	})
}

// Sample returns draws of a float type.
func (d Cauchy) Sample(key aot.Array, dtype aot.DType, shape ...aot.Size) aot.Array {
	s := d.spec().continuous(key, dtype, shape)
	return s.placed(uniform(key, s.shape).Sub(0.5).Mul(math.Pi).Tan(), s.fields[0], s.fields[1])
}

// StudentT is Student's t distribution, moved by Loc and stretched by Scale.
type StudentT struct {
	DF    aot.Operand // the degrees of freedom, which are positive. +Inf gives the normal distribution
	Loc   aot.Operand // nil means 0
	Scale aot.Operand // positive; nil means 1
}

func (d StudentT) spec() spec {
	return specOf("StudentT", optional("Loc", d.Loc, 0), optional("Scale", d.Scale, 1), required("DF", d.DF))
}

// LogProb returns the logarithm of the density at each x.
func (d StudentT) LogProb(x aot.Operand) aot.Array {
	return d.spec().at(required("x", x)).logProbInF64(func(v []aot.Array) density {
		x, loc, scale, df := v[0], v[1], v[2], v[3]
		s, normal := standardise(x, loc, scale), df.Eq(inf)
		w := aot.Where(normal, 0, s.z.Mul(aot.Div(1, df.Sqrt())))
		b := bellAt(w, x.Sub(loc), s.logScale.Add(log(df).Mul(0.5)))
		fall := aot.Where(normal, s.z.Mul(0.5).Mul(s.z), b.log.Mul(df.Add(1).Mul(0.5)))
		peak, peakSlope := studentPeak(df)

		share := aot.Where(b.far, 1, w.Square().Mul(b.inverse)) // w²/(1+w²)
		rest := share.Sub(b.log)
		rest = refined(df.Gt(large), rest, func() aot.Array { return aot.Where(share.Lt(0.5), log1pRest(share.Neg()), rest) })
		byDF := share.Mul(aot.Div(1, df)).Add(rest).Mul(0.5).Add(peakSlope)
		return density{
			value: peak.Sub(s.logScale).Sub(fall), slopes: append(b.slopes(s, scale, df), byDF),
			valid: df.Gt(0).And(isPositive(scale)).And(isNumber(s.z)), outside: x.IsInf(),
		}
	})
}

// studentPeak returns the log-density of the standard t distribution at 0, and its derivative.
func studentPeak(df aot.Array) (value, slope aot.Array) {
	// From here on, five terms of the series in 1/df are exact to rounding. The lgammas cancel more and more.
	const seriesFrom = 50
	low, high, w := df.Mul(0.5), df.Add(1).Mul(0.5), aot.Div(1, df)
	series := w.Mul(polynomial(w.Square(), -1.0/4, 1.0/24, -1.0/20, 17.0/112, -31.0/36)).Sub(logRootTwoPi)
	seriesSlope := w.Square().Mul(polynomial(w.Square(), 1.0/4, -1.0/8, 1.0/4, -17.0/16, 31.0/4))
	direct := lgamma(high).Sub(lgamma(low)).Sub(log(df.Mul(math.Pi)).Mul(0.5))
	directSlope := high.Digamma().Sub(low.Digamma()).Sub(w).Mul(0.5)
	return aot.Where(df.Ge(seriesFrom), series, direct), aot.Where(df.Ge(seriesFrom), seriesSlope, directSlope)
}

// Sample returns draws of a float type.
func (d StudentT) Sample(key aot.Array, dtype aot.DType, shape ...aot.Size) aot.Array {
	s := d.spec().continuous(key, dtype, shape)
	df := s.fields[2]
	stretch := logGammaRatio(random.Fold(key, 0), df.Mul(0.5), s.shape).Mul(-0.5).Exp()
	return s.placed(onlyIf(df.Gt(0), random.Normal(random.Fold(key, 1), aot.F64, s.shape...).Mul(stretch)), s.fields[0], s.fields[1])
}
