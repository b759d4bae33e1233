package ir

import (
	"math"
	"strconv"
	"strings"
)

// Scalar holds one element of any type: its bits in memory, extended with zeros.
type Scalar uint64

// FromFloat returns x as a t. Integers saturate, and NaN gives 0.
func (t DType) FromFloat(x float64) Scalar {
	switch {
	case t == F64:
		return Scalar(math.Float64bits(x))
	case t == F32:
		return Scalar(math.Float32bits(float32(x)))
	case t == Bool:
		return FromBool(x != 0)
	case math.IsNaN(x):
		return 0
	case x <= t.Float(t.Lowest()):
		return t.Lowest()
	case x >= t.Float(t.Highest()):
		return t.Highest()
	case t == U64:
		return Scalar(uint64(x))
	}
	return t.FromInt(int64(x))
}

// FromInt returns n as a t. Integers wrap, as in Go.
func (t DType) FromInt(n int64) Scalar {
	switch t {
	case Bool:
		return FromBool(n != 0)
	case I32, U32:
		return Scalar(uint32(n))
	case F32:
		return Scalar(math.Float32bits(float32(n)))
	case F64:
		return t.FromFloat(float64(n))
	default:
		return Scalar(n)
	}
}

// FromBool returns 1 for true and 0 for false.
func FromBool(b bool) Scalar {
	if b {
		return 1
	}
	return 0
}

// Float returns the value of x, whose type is t.
func (t DType) Float(x Scalar) float64 {
	switch t {
	case F32:
		return float64(math.Float32frombits(uint32(x)))
	case F64:
		return math.Float64frombits(uint64(x))
	case U64:
		return float64(x)
	default:
		return float64(t.Int(x))
	}
}

// Int returns the value of x, whose type t is an integer or Bool.
func (t DType) Int(x Scalar) int64 {
	if t == I32 {
		return int64(int32(x))
	}
	return int64(x)
}

// Lowest returns the least value of t, which for floats is -Inf.
func (t DType) Lowest() Scalar {
	switch {
	case t.IsFloat():
		return t.FromFloat(math.Inf(-1))
	case t.IsSigned():
		return 1 << (8*t.Bytes() - 1)
	}
	return 0
}

// Highest returns the greatest value of t, which for floats is +Inf.
func (t DType) Highest() Scalar {
	switch {
	case t.IsFloat():
		return t.FromFloat(math.Inf(1))
	case t.IsSigned():
		return t.Lowest() - 1
	}
	return t.FromInt(-1)
}

// Format prints x, whose type is t, so that [DType.Parse] reads it back exactly.
func (t DType) Format(x Scalar) string {
	switch {
	case t == Bool:
		return strconv.FormatBool(x != 0)
	case t.IsFloat():
		return strconv.FormatFloat(t.Float(x), 'g', -1, 8*t.Bytes())
	case t.IsSigned():
		return strconv.FormatInt(t.Int(x), 10)
	}
	return strconv.FormatUint(uint64(x), 10)
}

// Parse reads a value of type t.
func (t DType) Parse(text string) (Scalar, error) {
	switch {
	case t == Bool:
		b, err := strconv.ParseBool(text)
		return FromBool(b), err
	case t.IsFloat():
		x, err := strconv.ParseFloat(text, 8*t.Bytes())
		return t.FromFloat(x), err
	case t.IsSigned():
		n, err := strconv.ParseInt(text, 10, 8*t.Bytes())
		return t.FromInt(n), err
	}
	n, err := strconv.ParseUint(text, 10, 8*t.Bytes())
	return Scalar(n), err
}

// otherNaN starts the text of a NaN that is not Go's own. A bitcast or a total order can tell them apart.
const otherNaN = "NaN_"

// formatBits is Format that keeps the sign and the payload of a NaN, and parseBits reads it back.
func (t DType) formatBits(x Scalar) string {
	if math.IsNaN(t.Float(x)) && x != t.FromFloat(math.NaN()) {
		return otherNaN + strconv.FormatUint(uint64(x), 16)
	}
	return t.Format(x)
}

func (t DType) parseBits(text string) (Scalar, error) {
	if hex, ok := strings.CutPrefix(text, otherNaN); ok && t.IsFloat() {
		bits, err := strconv.ParseUint(hex, 16, 8*t.Bytes())
		return Scalar(bits), err
	}
	return t.Parse(text)
}
