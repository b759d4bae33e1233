package interp

import (
	"os"
	"slices"
	"strings"

	"github.com/aotc/aotc/ir"
)

// print writes a line in one piece. As in compiled code, a write that fails is no fault of the call.
func (m *Machine) print(number int, arrays []Array) {
	if m.Silent {
		return
	}
	var text strings.Builder
	for i, piece := range m.Prints[number] {
		if text.WriteString(piece.Text); piece.DType != "" {
			text.WriteString(nested(arrays[i].DType, arrays[i].Shape, arrays[i].Data))
		}
	}
	_, _ = os.Stderr.WriteString(text.String())
}

// nested prints elements as fmt prints nested slices. An array that has none is [], however long its other axes are.
func nested(t ir.DType, shape []int, data []ir.Scalar) string {
	switch {
	case len(shape) == 0:
		return t.Format(data[0])
	case len(data) == 0:
		return "[]"
	}
	rows := slices.Collect(slices.Chunk(data, len(data)/shape[0]))
	return "[" + strings.Join(ir.Map(rows, func(row []ir.Scalar) string { return nested(t, shape[1:], row) }), " ") + "]"
}
