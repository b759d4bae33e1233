package deriv

import (
	"fmt"

	"github.com/aotc/aotc/ir"
)

// needFourier refuses a Builtin other than the Fourier transform. The front end keeps derivatives away from the others.
func needFourier(op *ir.Op) {
	if op.Routine != ir.Fourier {
		panic(fmt.Errorf("the routine %s has no derivative of its own", op.Routine))
	}
}

// fourier transposes a Fourier transform. Its matrix is symmetric, so the transpose of the real map is the
// conjugate transform, which is the same one with the real and imaginary parts exchanged before and after.
func (s *sweep) fourier(op *ir.Op, cts []cotangent) {
	needFourier(op)
	b, t := s.b, op.Results[0].Type
	back := b.Builtin(op.Attrs, cts[1].realValue(b, t), cts[0].realValue(b, t))
	var reached *ir.Value // each result depends on all of its row
	if cts[0].partly() && cts[1].partly() {
		along := []int{t.Rank() - 1}
		reached = b.Unreduce(b.Reduce(ir.Or, b.Apply(ir.Or, cts[0].realMask(b, t.Shape), cts[1].realMask(b, t.Shape)), along), t.Shape, along)
	}
	s.add(op.Args[0], cotangent{value: back[1], mask: reached})
	s.add(op.Args[1], cotangent{value: back[0], mask: reached})
}
