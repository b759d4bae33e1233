package dist

// QuantileSlope lets a test choose the quantile, which Sample draws.
var QuantileSlope = quantileSlope
