package ir

import (
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"slices"
)

// maxSmall is the most elements of a constant that is spelled out in a Const op. Up to here the passes fold
// its slices and reshapes, so its values are worth knowing. Past here they would only be text to print and parse.
const maxSmall = 256

// A Blob is the elements of a large constant, which the compiler stores and never looks at. It is never modified.
type Blob struct {
	DType  DType
	Digest Digest // of the other two fields
	Bytes  []byte `json:"-"` // in the form that [Builder.Data] takes
}

func newBlob(t DType, elements []byte) *Blob {
	if t == Bool && slices.Max(elements) > 1 { // compiled code takes true to be 1
		elements = Map(elements, func(x byte) byte { return min(x, 1) })
	}
	hash := sha256.New()
	hash.Write([]byte{byte(t)})
	hash.Write(elements)
	return &Blob{DType: t, Digest: Digest(hash.Sum(nil)), Bytes: elements}
}

// Data returns a constant array of type t, whose elements are given as little-endian bytes in row-major order, one byte for a bool.
// It may keep the slice, which must not change afterwards.
//
// A small constant is a Const op with Data. In a trace, a large one is a parameter of the export, which the region being
// built captures like any other outer value. In a region that is built apart, it is a Const op with a Blob
// until that is copied into a trace. No pass takes such an op.
func (b *Builder) Data(t Type, elements []byte) *Value {
	n := len(elements) / t.DType.Bytes()
	if len(elements)%t.DType.Bytes() != 0 || !t.Shape.Elements().Is(int64(n)) {
		panic(fmt.Sprintf("ir: bad constant from %s: %d bytes are not a %s", b.Pos, len(elements), t))
	}
	if n <= maxSmall {
		return b.Const(t, t.DType.Decode(elements)...)
	}
	return b.emit1(Attrs{Kind: Const, Blob: newBlob(t.DType, elements)}, t)
}

// SpellOut returns a Const op that has a blob's elements as its Data.
func (b *Builder) SpellOut(t Type, blob *Blob) *Value {
	return b.Const(t, t.DType.Decode(blob.Bytes)...)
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

// Append appends x, whose type is t, in the form that [DType.Decode] reads.
func (t DType) Append(elements []byte, x Scalar) []byte {
	switch t.Bytes() {
	case 1:
		return append(elements, byte(x))
	case 4:
		return binary.LittleEndian.AppendUint32(elements, uint32(x))
	default:
		return binary.LittleEndian.AppendUint64(elements, uint64(x))
	}
}
