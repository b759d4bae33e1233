package arrayfile

import (
	"encoding/binary"
	"math"
	"strconv"
)

// A class is a family of element types. Its letter is NumPy's.
type class byte

const (
	bools    class = 'b'
	signed   class = 'i'
	unsigned class = 'u'
	floats   class = 'f'
	bfloats  class = 'V' // NumPy has no bfloat16 of its own, and saves JAX's as two bytes of no type
)

// An element is a type of element.
type element struct {
	class class
	width int // in bytes
}

// String returns aotc's name for the type, such as f32.
func (e element) String() string {
	switch e.class {
	case bools:
		return "bool"
	case bfloats:
		return "bf16"
	}
	return string(e.class) + strconv.Itoa(8*e.width)
}

// bounds returns an integer type's least value, and one more than its greatest. Both are exact.
func (e element) bounds() (low, high float64) {
	if e.class == signed {
		high = math.Ldexp(1, 8*e.width-1)
		return -high, high
	}
	return 0, math.Ldexp(1, 8*e.width)
}

// A dtype says how an element is stored.
type dtype struct {
	element
	order binary.ByteOrder
}

// swapped reports whether the bytes are in another order than this machine's.
func (t dtype) swapped() bool {
	probe := []byte{1, 2}
	return t.width > 1 && t.order.Uint16(probe) != binary.NativeEndian.Uint16(probe)
}

// fromFloat16 returns the value of an IEEE half: a sign, 5 bits of exponent biased by 15, and 10 of fraction.
func fromFloat16(bits uint16) float32 {
	const (
		leastNormal = 1 << 10
		infinity    = 31 << 10
	)
	sign, magnitude := uint32(bits>>15)<<31, uint32(bits&0x7fff)
	switch {
	case magnitude < leastNormal:
		return math.Float32frombits(sign | math.Float32bits(float32(magnitude)*0x1p-24))
	case magnitude >= infinity:
		return math.Float32frombits(sign | 255<<23 | magnitude<<13)
	}
	return math.Float32frombits(sign | (magnitude<<13 + (127-15)<<23))
}

// fromBFloat16 returns the value of the upper half of a float32.
func fromBFloat16(bits uint16) float32 { return math.Float32frombits(uint32(bits) << 16) }
