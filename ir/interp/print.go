package interp

import (
	"os"

	"github.com/aotc/aotc/internal/printout"
)

// print writes a line in one piece. As in compiled code, a write that fails is no fault of the call.
func (m *Machine) print(number int, arrays []Array) {
	if m.Silent {
		return
	}
	var text []byte
	for i, piece := range m.Prints[number] {
		if text = append(text, piece.Text...); piece.DType != "" {
			text = printout.AppendArray(text, piece.DType, arrays[i].Shape, func(at int) uint64 { return uint64(arrays[i].Data[at]) })
		}
	}
	_, _ = os.Stderr.Write(text)
}
