package emit

import (
	"slices"

	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/ir/loop"
	"github.com/aotc/aotc/passes/internal/lower/buffer"
	"github.com/aotc/aotc/passes/internal/machine"
)

// largest is the greatest size that code is run with. It leaves room for a frame in each lane.
const largest = 1 << 58

// WithInnerFrame is WithFrame for code that stays on the thread of the present frame.
func (s Scope) WithInnerFrame(purpose string, build func(Scope)) {
	s.WithFrame(purpose, func(inner Scope) {
		inner.Frame.Outer = s.Frame
		build(inner)
	})
}

// WithFrame builds code that has a new frame, in one block of the thread's scratch memory.
// The frame's size is known only once the code is built, so what allocates it is put in front afterward.
func (s Scope) WithFrame(purpose string, build func(Scope)) {
	s.Frame = new(buffer.Frame)
	body := s.B.Nest(func(b *loop.Builder) { build(s.In(b)) })

	b, slots := s.B, s.Frame.Slots
	var bytes ir.Size
	offsets := []*loop.Instr{b.Int(0)}
	for i, slot := range slots {
		bytes = bytes.Add(slot.Bytes)
		padded := b.Apply(ir.And, b.Apply(ir.Add, s.Most(s.Size(slot.Bytes)), b.Int(machine.VectorBytes-1)), b.Int(-machine.VectorBytes))
		offsets = append(offsets, b.Apply(ir.Add, offsets[i], padded))
	}
	s.Frame.Uses(bytes)
	s.checkSizes()

	if len(slots) > 0 {
		s.Report.Scratch = slices.Insert(s.Report.Scratch, 0, loop.Scratch{For: purpose, Bytes: bytes})
		block := b.Add(&loop.Instr{Kind: loop.Alloc, Type: loop.Pointer(ir.Bool), Args: offsets[len(slots):]})
		for i, slot := range slots {
			slot.Locate(b, block, offsets[i])
		}
		defer b.Do(loop.Release, 0, block)
	}
	b.Block.Instrs = append(b.Block.Instrs, body.Instrs...)
}

// checkSizes stops the call if a size under the frame might overflow.
func (s Scope) checkSizes() {
	b := s.B
	bound := s.Estimate(s.Frame.Sizes...)
	b.If(b.Apply(ir.Lt, b.Float(ir.F64, largest), bound), func(b *loop.Builder) { b.Do(loop.TooLarge, 0) })
}
