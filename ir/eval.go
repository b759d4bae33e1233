package ir

import "math"

// Eval applies f to operands, the last of which has type in, and returns a value
// of type out. It defines what each function means.
func (f Fn) Eval(in, out DType, operands ...Scalar) Scalar {
	var args [3]Scalar
	copy(args[:], operands)
	x, y, z := args[0], args[1], args[2]
	switch {
	case f == Select && x != 0:
		return y
	case f == Select:
		return z
	case f == Bitcast:
		return x
	case f == Convert:
		return convert(in, out, x)
	case in.IsFloat():
		return evalFloat(f, in, in.Float(x), in.Float(y), in.Float(z))
	case in == Bool && f == Not:
		return x ^ 1
	case in == U64:
		return evalInt(f, in, uint64(x), uint64(y))
	}
	return evalInt(f, in, in.Int(x), in.Int(y))
}

func convert(in, out DType, x Scalar) Scalar {
	switch {
	case in == U64 && out == F32:
		return Scalar(math.Float32bits(float32(uint64(x))))
	case in.IsFloat(), in == U64 && out == F64:
		return out.FromFloat(in.Float(x))
	}
	return out.FromInt(in.Int(x))
}

func evalOrdered[N int64 | uint64 | float64](f Fn, x, y N, wrap func(N) Scalar) Scalar {
	switch f {
	case Add:
		return wrap(x + y)
	case Sub:
		return wrap(x - y)
	case Mul:
		return wrap(x * y)
	case Div:
		return wrap(x / y)
	case Neg:
		return wrap(-x)
	case Max, Min:
		if f == Max && x > y || f == Min && x < y || math.IsNaN(float64(x)) {
			return wrap(x)
		}
		return wrap(y)
	case Eq:
		return FromBool(x == y)
	case Ne:
		return FromBool(x != y)
	case Lt:
		return FromBool(x < y)
	case Le:
		return FromBool(x <= y)
	default:
		panic("ir: cannot evaluate " + f.String())
	}
}

func evalInt[N int64 | uint64](f Fn, t DType, x, y N) Scalar {
	wrap := func(n N) Scalar { return t.FromInt(int64(n)) }
	if y == 0 && (f == Div || f == Rem) {
		return 0
	}
	count := uint(y) % uint(8*t.Bytes())
	switch f {
	case Rem:
		return wrap(x % y)
	case Abs:
		if x < 0 {
			x = -x
		}
		return wrap(x)
	case And:
		return wrap(x & y)
	case Or:
		return wrap(x | y)
	case Xor:
		return wrap(x ^ y)
	case Not:
		return wrap(^x)
	case Shl:
		return wrap(x << count)
	case Shr:
		return wrap(x >> count)
	default:
		return evalOrdered(f, x, y, wrap)
	}
}

// evalFloat works in float64. For F32 that rounds twice, which is harmless for
// everything but FMA.
func evalFloat(f Fn, t DType, x, y, z float64) Scalar {
	switch {
	case f.IsElementary():
		return t.FromFloat(fns[f].reference(x, y))
	case f == Abs:
		return t.FromFloat(math.Abs(x))
	case f == Sqrt:
		return t.FromFloat(math.Sqrt(x))
	case f == Floor:
		return t.FromFloat(math.Floor(x))
	case f == Round:
		return t.FromFloat(math.RoundToEven(x))
	case f == FMA && t == F32:
		return t.FromFloat(addRoundToOdd(x*y, z))
	case f == FMA:
		return t.FromFloat(math.FMA(x, y, z))
	}
	return evalOrdered(f, x, y, t.FromFloat)
}

// addRoundToOdd returns x+y with its last bit set if it is inexact, so that
// rounding it to fewer bits gives what rounding the exact sum would.
func addRoundToOdd(x, y float64) float64 {
	sum := x + y
	fromY := sum - x
	lost := (x - (sum - fromY)) + (y - fromY)
	if lost == 0 || math.IsNaN(lost) || math.Float64bits(sum)&1 == 1 {
		return sum
	}
	return math.Nextafter(sum, math.Copysign(math.Inf(1), lost))
}
