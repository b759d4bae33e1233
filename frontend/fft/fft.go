// Package fft holds discrete Fourier transforms.
//
// Each works along the last axis, whose length may be any number, prime or not, in time that grows as n log n.
// The other axes are a batch. The scaling is NumPy's: none going forward, and 1/n going back.
package fft

import (
	"slices"

	"github.com/aotc/aotc/frontend/aot"
	"github.com/aotc/aotc/frontend/internal/common"
	"github.com/aotc/aotc/ir"
)

// Complex is an array of complex numbers, as two arrays of floats that have one type and shape.
type Complex struct{ Re, Im aot.Array }

// Forward returns the sums of x[j] exp(-2πijk/n) over j, for each k.
func Forward(x Complex) Complex {
	x.need("Forward")
	y := common.Builtin(ir.Fourier, "n n", define, x.Re, x.Im)
	return Complex{y[0], y[1]}
}

// Inverse undoes Forward.
func Inverse(x Complex) Complex {
	x.need("Inverse")
	// Exchanging the two parts before and after a transform turns its roots the other way.
	y, n := Forward(Complex{x.Im, x.Re}), x.Re.Dim(-1)
	return Complex{y.Im.Div(n), y.Re.Div(n)}
}

// Real returns the first n/2+1 terms of the transform of n real numbers. The others are their conjugates.
func Real(x aot.Array) Complex {
	whole := Complex{x, x.ZerosLike()}
	whole.need("Real")
	y, k := Forward(whole), x.Graph().Iota(aot.I64, x.Dim(-1).Div(2).Add(1))
	// Rounding would give these an imaginary part of either sign, and so a phase of π or -π.
	return Complex{resized(y.Re, k.Dim(0)), aot.Where(ownConjugate(k, x.Dim(-1)), 0, resized(y.Im, k.Dim(0)))}
}

// InverseReal undoes Real for a length of n. It uses n/2+1 terms of x, and takes any that are missing as 0.
// The imaginary part of the first is ignored, and for an even n so is that of the last.
func InverseReal(x Complex, n aot.Size) aot.Array {
	x.need("InverseReal")
	k := x.Re.Graph().Iota(aot.I64, n)
	length := k.Dim(0)
	// A term and its conjugate add up to twice its real part, so the later half is left out and the earlier doubled.
	alone, early := ownConjugate(k, length), k.Mul(2).Lt(length)
	re, im := resized(x.Re, length), resized(x.Im, length)
	return Inverse(Complex{aot.Where(alone, re, aot.Where(early, re.Mul(2), 0)), aot.Where(early.And(alone.Not()), im.Mul(2), 0)}).Re
}

// ownConjugate reports whether term k of the transform of n real numbers is real too.
func ownConjugate(k aot.Array, n aot.Dim) aot.Array { return k.Eq(0).Or(k.Mul(2).Eq(n)) }

// resized cuts the last axis short, or lengthens it with zeros.
func resized(x aot.Array, n aot.Dim) aot.Array { return x.Pad(-1, 0, n).Slice(-1, 0, n) }

func (x Complex) need(name string) {
	common.NeedFloats(name, x.Re.DType())
	if x.Re.Rank() == 0 {
		common.Refuse("add an axis with Unsqueeze", "%s: needs an axis to transform, not %s", name, x.Re)
	}
	if x.Im.DType() != x.Re.DType() || !slices.Equal(x.Re.Shape(), x.Im.Shape()) {
		common.Refuse("use Re.ZerosLike() for an imaginary part of 0, and give sizes that are always equal the same name",
			"%s: the real part is %s, and the imaginary part %s", name, x.Re, x.Im)
	}
}
