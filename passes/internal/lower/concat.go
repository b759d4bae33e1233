package lower

import (
	"slices"

	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/ir/kernel"
	"github.com/aotc/aotc/passes/internal/axes"
	"github.com/aotc/aotc/passes/internal/lower/buffer"
)

// concat copies the parts that are not yet in place.
func (g *block) concat(s *kernel.Step) {
	for i, v := range s.Op().Args {
		if part := s.Parts[i]; !g.placed[v] {
			k := g.newNest(part.Shape)
			k.Copy(g.memoryOf(part), v, part.Layout...)
			k.Emit(s.Op().Pos, "copy")
		}
	}
}

// memoryOf returns the memory of the operand that a part becomes. The first part gives the whole its memory.
func (g *block) memoryOf(part kernel.Part) *buffer.View {
	whole := part.Concat.Results[0]
	if g.Of(whole).Array == nil {
		g.place(whole)
	}
	to := g.Of(whole).Array
	return &buffer.View{Pointer: g.Along(to, part.Concat.Axes[0], g.Size(part.Start)), Shape: part.Shape, Strides: to.Strides}
}

// placePart returns the memory of v if it can be put where its Concat needs it.
func (g *block) placePart(v *ir.Value, suits func(*buffer.View) bool) *buffer.View {
	part, ok := g.Parts[v]
	if !ok {
		return nil
	}
	to := g.memoryOf(part)
	for _, op := range part.Layout {
		if to = operandView(op, to); to == nil {
			return nil
		}
	}
	if !suits(to) {
		return nil
	}
	g.Set(v, buffer.Binding{Array: to})
	g.placed[v] = true
	return to
}

// operandView returns the view of a Transpose's or Reshape's operand that is the view v of its result, or nil if there is none.
func operandView(op *ir.Op, v *buffer.View) *buffer.View {
	from := &buffer.View{Pointer: v.Pointer, Shape: op.Args[0].Shape, Strides: make(ir.Shape, op.Args[0].Rank())}
	if op.Kind == ir.Transpose {
		from.Strides = v.Strides.Pick(axes.Targets(op))
		return from
	}
	for _, run := range axes.Runs(from.Shape, v.Shape) {
		var stride ir.Size
		for i, axis := range run.To {
			if i > 0 && !stride.Equal(v.Strides[axis].Mul(v.Shape[axis])) {
				return nil
			}
			stride = v.Strides[axis]
		}
		for _, axis := range slices.Backward(run.From) {
			from.Strides[axis], stride = stride, stride.Mul(from.Shape[axis])
		}
	}
	return from
}
