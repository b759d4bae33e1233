package dist

// These let a test choose what Sample draws.
var (
	QuantileSlope = quantileSlope
	PoissonHat    = poissonHat
	BinomialHat   = binomialHat
	Propose       = hat.propose
)
