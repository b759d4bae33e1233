package engine

import (
	"os"
	"unsafe"

	"github.com/aotc/aotc/runtime/internal/printout"
)

// A printer writes a call's lines. It keeps its memory, so a warm call allocates none.
type printer struct {
	text  []byte
	shape []int
	// A call that meets the memory limit may start again. It then reaches the same Prints, and passes over those that it has written.
	reached, written int64
}

// print writes a line in one piece, so that those of other calls do not break into it.
// The words are the shape and then the address of each array.
func (p *printer) print(pieces []printout.Piece, words []uint64) {
	if p.reached++; p.reached <= p.written {
		return
	}
	p.written, p.text = p.reached, p.text[:0]
	for _, piece := range pieces {
		if p.text = append(p.text, piece.Text...); piece.DType == "" {
			continue
		}
		p.shape = p.shape[:0]
		for _, n := range words[:piece.Rank] {
			p.shape = append(p.shape, int(n))
		}
		address, bytes := &words[piece.Rank], printout.ElementBytes(piece.DType)
		p.text = printout.AppendArray(p.text, piece.DType, p.shape, func(i int) uint64 { return load(unsafe.Add(pointerIn(address), i*bytes), bytes) })
		words = words[piece.Rank+1:]
	}
	_, _ = os.Stderr.Write(p.text) // a call does not fail for want of somewhere to print
}

func load(element unsafe.Pointer, bytes int) uint64 {
	switch bytes {
	case 1:
		return uint64(*(*uint8)(element))
	case 4:
		return uint64(*(*uint32)(element))
	default:
		return *(*uint64)(element)
	}
}
