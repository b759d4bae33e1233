// Package dist holds probability distributions, and the maps from free numbers to constrained ones.
//
// A distribution is a struct of operands, which broadcast with each other and with x:
//
//	dist.Normal{Mean: mu, Scale: 1}.LogProb(y).Sum()
//	dist.Poisson{LogRate: f}.Sample(key, aot.I64)
//
// The structs may gain fields, so name those that you set.
//
// # LogProb
//
// LogProb is normalised, and has an element for each x. It is -Inf outside the support, where its derivatives are 0.
// For a NaN or a parameter that is not allowed, it and its gradient are NaN.
//
// The result has the type of the float arrays among x and the fields, which must agree, or is F64 if there are none.
// The x of a discrete distribution, and a field N, may also be integers or bools. No derivative is taken by such an x.
//
// # Sample
//
// Sample returns independent draws of the given element type. Their shape is the given one broadcast with those of
// the fields, so with no sizes there is one draw for each set of parameters. A draw that is a vector adds a last axis.
// The same key gives the same draws, so use each key once.
//
// A continuous draw is a smooth function of the parameters, and can be differentiated by them. If it would round to
// an infinity, or to an end of the support where the density may be 0 or infinite, it is the nearest float inside.
// A discrete draw has no derivative, and may have any type that holds it. Where a parameter is not allowed, a float
// draw is NaN, and any other fails the call.
package dist
