package ir

import "encoding/binary"

// Data returns a constant array of type t, whose elements are given as little-endian bytes in row-major order, one byte for a bool.
// It may keep the slice, which must not change afterwards.
func (b *Builder) Data(t Type, elements []byte) *Value {
	return b.Const(t, t.DType.Decode(elements)...)
}

// Decode returns the elements of type t that are given as little-endian bytes.
func (t DType) Decode(elements []byte) []Scalar {
	data := make([]Scalar, len(elements)/t.Bytes())
	for i := range data {
		switch t.Bytes() {
		case 1:
			data[i] = FromBool(elements[i] != 0)
		case 4:
			data[i] = Scalar(binary.LittleEndian.Uint32(elements[4*i:]))
		default:
			data[i] = Scalar(binary.LittleEndian.Uint64(elements[8*i:]))
		}
	}
	return data
}
