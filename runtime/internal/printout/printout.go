// Package printout makes the text of an aot.Print, on a CPU and for a GPU. The interpreter
// makes the same text, and so does the C library, in codegen/clib/c/print.c.
package printout

import (
	"math"
	"slices"
	"strconv"
)

// Piece is a part of what an aot.Print writes: some text and then, if it has a DType, an array.
// Shapes are given at run time, so one Print serves a function that is called at several sizes.
type Piece struct {
	Text  string
	DType string // as a directive spells it
	Rank  int
}

// ElementBytes returns the size of an element of the type.
func ElementBytes(dtype string) int {
	switch dtype {
	case "bool":
		return 1
	case "i32", "u32", "f32":
		return 4
	default:
		return 8
	}
}

// AppendArray appends an array as fmt prints nested slices, such as [[1 2] [3 4]]. One that has
// no elements is [], however long its other axes are. bits gives each element, in row-major order.
func AppendArray(text []byte, dtype string, shape []int, bits func(i int) uint64) []byte {
	if slices.Contains(shape, 0) {
		return append(text, "[]"...)
	}
	return appendPart(text, dtype, shape, 0, bits)
}

// appendPart appends the part that has the given number, among all the array's parts of this shape.
func appendPart(text []byte, dtype string, shape []int, number int, bits func(i int) uint64) []byte {
	if len(shape) == 0 {
		return appendElement(text, dtype, bits(number))
	}
	text = append(text, '[')
	for i := range shape[0] {
		if i > 0 {
			text = append(text, ' ')
		}
		text = appendPart(text, dtype, shape[1:], number*shape[0]+i, bits)
	}
	return append(text, ']')
}

// appendElement gives a float the fewest digits that read back as the same number of its type.
func appendElement(text []byte, dtype string, bits uint64) []byte {
	switch dtype {
	case "bool":
		return strconv.AppendBool(text, bits != 0)
	case "i32":
		return strconv.AppendInt(text, int64(int32(bits)), 10)
	case "i64":
		return strconv.AppendInt(text, int64(bits), 10)
	case "u32":
		return strconv.AppendUint(text, uint64(uint32(bits)), 10)
	case "u64":
		return strconv.AppendUint(text, bits, 10)
	case "f32":
		return strconv.AppendFloat(text, float64(math.Float32frombits(uint32(bits))), 'g', -1, 32)
	default:
		return strconv.AppendFloat(text, math.Float64frombits(bits), 'g', -1, 64)
	}
}
