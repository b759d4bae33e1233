package stiff

import "github.com/aotc/aotc/frontend/aot"

// Robertson returns the final state of Robertson's reaction.
//
//aotc:export p:f64[3] relTol:f64 absTol:f64
func Robertson(p, relTol, absTol aot.Array) (out aot.Array) {
	return robertson.final(p, within(relTol, absTol))
}

// RobertsonGrad returns its scaled gradient.
//
//aotc:export p:f64[3] relTol:f64 absTol:f64
func RobertsonGrad(p, relTol, absTol aot.Array) (out aot.Array) {
	return robertson.gradient(p, within(relTol, absTol))
}

// RobertsonBatch is Robertson for each row.
//
//aotc:export p:f64[n,3] relTol:f64 absTol:f64
func RobertsonBatch(p, relTol, absTol aot.Array) (out aot.Array) {
	return each(Robertson, p, relTol, absTol)
}

// RobertsonGradBatch is RobertsonGrad for each row.
//
//aotc:export p:f64[n,3] relTol:f64 absTol:f64
func RobertsonGradBatch(p, relTol, absTol aot.Array) (out aot.Array) {
	return each(RobertsonGrad, p, relTol, absTol)
}

// Hires returns the final state of HIRES.
//
//aotc:export p:f64[3] relTol:f64 absTol:f64
func Hires(p, relTol, absTol aot.Array) (out aot.Array) {
	return hires.final(p, within(relTol, absTol))
}

// HiresGrad returns its scaled gradient.
//
//aotc:export p:f64[3] relTol:f64 absTol:f64
func HiresGrad(p, relTol, absTol aot.Array) (out aot.Array) {
	return hires.gradient(p, within(relTol, absTol))
}

// HiresBatch is Hires for each row.
//
//aotc:export p:f64[n,3] relTol:f64 absTol:f64
func HiresBatch(p, relTol, absTol aot.Array) (out aot.Array) { return each(Hires, p, relTol, absTol) }

// HiresGradBatch is HiresGrad for each row.
//
//aotc:export p:f64[n,3] relTol:f64 absTol:f64
func HiresGradBatch(p, relTol, absTol aot.Array) (out aot.Array) {
	return each(HiresGrad, p, relTol, absTol)
}

// VanDerPol returns the final state of van der Pol's oscillator.
//
//aotc:export p:f64[1] relTol:f64 absTol:f64
func VanDerPol(p, relTol, absTol aot.Array) (out aot.Array) {
	return vanDerPol.final(p, within(relTol, absTol))
}

// VanDerPolGrad returns its scaled gradient.
//
//aotc:export p:f64[1] relTol:f64 absTol:f64
func VanDerPolGrad(p, relTol, absTol aot.Array) (out aot.Array) {
	return vanDerPol.gradient(p, within(relTol, absTol))
}

// VanDerPolBatch is VanDerPol for each row.
//
//aotc:export p:f64[n,1] relTol:f64 absTol:f64
func VanDerPolBatch(p, relTol, absTol aot.Array) (out aot.Array) {
	return each(VanDerPol, p, relTol, absTol)
}

// VanDerPolGradBatch is VanDerPolGrad for each row.
//
//aotc:export p:f64[n,1] relTol:f64 absTol:f64
func VanDerPolGradBatch(p, relTol, absTol aot.Array) (out aot.Array) {
	return each(VanDerPolGrad, p, relTol, absTol)
}
