package buffer

import (
	"slices"

	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/ir/loop"
	"github.com/aotc/aotc/passes/internal/tuning"
)

// A Frame is scratch memory, cut into slots that are reused as values die. A call of an export has one. So does each
// task of a parallel loop, and each region that binds a size, whose needs are known only once it is reached.
// A function's slots are lent to it from its caller's frame.
type Frame struct {
	Slots []*Slot
	Outer *Frame // if not nil, a frame of the same thread that holds the small arrays of this one
	// Sizes are those that the code under the frame computes. It checks once that none overflows.
	Sizes []ir.Size
}

// A Slot holds one array at a time.
type Slot struct {
	Bytes    ir.Size
	busy     bool
	pointers []*loop.Instr // one for each element type used; Locate gives them their operands
}

// Uses notes that n is computed under f.
func (f *Frame) Uses(n ir.Size) {
	_, static := n.Static()
	if _, bare := n.Bare(); bare || static || slices.ContainsFunc(f.Sizes, n.Equal) {
		return
	}
	f.Sizes = append(f.Sizes, n)
	for _, t := range n.Terms() {
		for _, a := range t.Atoms {
			f.Uses(a.X)
			f.Uses(a.Y)
		}
	}
}

// Take returns memory for an array of type t, and the slot to free when it is dead.
func (f *Frame) Take(t ir.Type) (*View, *Slot) {
	s := f.TakeBytes(t.Shape.Elements().Mul(ir.Int(t.DType.Bytes())))
	v := Dense(s.Pointer(t.DType), t.Shape)
	v.Padded = true // every slot starts on a vector's boundary
	return v, s
}

// TakeBytes returns a slot. It prefers a free one of that very size, then one that is provably larger or smaller, and then
// one that is the product of as many sizes. Any would do no worse than a new one, unless it is missed by a larger array later.
func (f *Frame) TakeBytes(bytes ir.Size) *Slot {
	if n, static := bytes.Static(); f.Outer != nil && static && n <= tuning.SmallSlot {
		return f.Outer.TakeBytes(bytes)
	}
	find := func(fits func(have ir.Size) bool) int {
		return slices.IndexFunc(f.Slots, func(s *Slot) bool { return !s.busy && fits(s.Bytes) })
	}
	i := find(bytes.Equal)
	if i < 0 {
		i = find(func(have ir.Size) bool { return bytes.AtMost(have) || have.AtMost(bytes) })
	}
	if i < 0 {
		i = find(func(have ir.Size) bool { return degree(have) == degree(bytes) })
	}
	if i < 0 {
		i = len(f.Slots)
		f.Slots = append(f.Slots, &Slot{Bytes: bytes})
	}
	s := f.Slots[i]
	s.busy, s.Bytes = true, s.Bytes.Max(bytes)
	return s
}

// degree returns the most sizes that are multiplied together in n.
func degree(n ir.Size) (most int) {
	for _, t := range n.Terms() {
		own := 0
		for _, a := range t.Atoms {
			own += max(degree(a.X), degree(a.Y), 1)
		}
		most = max(most, own)
	}
	return most
}

// Pointer returns the slot's address, for elements of type t.
func (s *Slot) Pointer(t ir.DType) *loop.Instr {
	for _, p := range s.pointers {
		if p.Type.DType == t {
			return p
		}
	}
	p := &loop.Instr{Kind: loop.Offset, Type: loop.Pointer(t)}
	s.pointers = append(s.pointers, p)
	return p
}

// Locate puts the slot at some bytes from a base, once its frame is complete. b comes before all its uses.
func (s *Slot) Locate(b *loop.Builder, base, offset *loop.Instr) {
	for _, pointer := range s.pointers {
		b.Add(pointer).Args = []*loop.Instr{base, offset}
	}
}

// Free lets the slot be taken again.
func (s *Slot) Free() { s.busy = false }
