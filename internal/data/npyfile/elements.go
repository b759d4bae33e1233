package npyfile

import (
	"math"

	"github.com/aotc/aotc/ir"
)

// bits returns the bits of each element in data.
func (t dtype) bits(data []byte) []ir.Scalar {
	elements := make([]ir.Scalar, len(data)/t.width)
	for i := range elements {
		switch element := data[i*t.width:]; t.width {
		case 1:
			elements[i] = ir.Scalar(element[0])
		case 2:
			elements[i] = ir.Scalar(t.order.Uint16(element))
		case 4:
			elements[i] = ir.Scalar(t.order.Uint32(element))
		default:
			elements[i] = ir.Scalar(t.order.Uint64(element))
		}
	}
	return elements
}

// widen turns the bits of elements into values of the type that it returns.
func widen(data []ir.Scalar, kind byte, width int) ir.DType {
	t := map[byte]ir.DType{'b': ir.Bool, 'i': ir.I32, 'u': ir.U32, 'f': ir.F32}[kind]
	if width == 8 {
		t = map[byte]ir.DType{'i': ir.I64, 'u': ir.U64, 'f': ir.F64}[kind]
	}
	for i, x := range data {
		switch spare := 64 - 8*width; {
		case kind == 'b':
			data[i] = ir.FromBool(x != 0)
		case kind == 'i':
			data[i] = t.FromInt(int64(x) << spare >> spare)
		case kind == 'f' && width == 2:
			data[i] = t.FromFloat(half(x))
		}
	}
	return t
}

// half returns the value of a float16.
func half(bits ir.Scalar) float64 {
	sign, exponent, fraction := 1-2*float64(bits>>15), int(bits>>10&31), float64(bits&1023)
	switch {
	case exponent == 0:
		return sign * math.Ldexp(fraction, -24)
	case exponent < 31:
		return sign * math.Ldexp(1024+fraction, exponent-25)
	case fraction == 0:
		return sign * math.Inf(1)
	}
	return math.NaN()
}

// rowMajor reorders elements whose first index varies fastest.
func rowMajor(data []ir.Scalar, shape []int) []ir.Scalar {
	out := make([]ir.Scalar, len(data))
	for from, x := range data {
		to := 0
		for _, size := range shape {
			to, from = to*size+from%size, from/size
		}
		out[to] = x
	}
	return out
}
