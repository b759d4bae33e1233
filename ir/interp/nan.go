package interp

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/aotc/aotc/ir"
)

// While NaNs are traced, each carries in its payload the number of the op that made
// it. So one that Where discards is not blamed for another that reaches a result.

// payloadBits is as many as an f32 NaN has to spare.
const payloadBits = 1<<22 - 1

func isNaN(t ir.DType, x ir.Scalar) bool { return t.IsFloat() && math.IsNaN(t.Float(x)) }

func withPayload(t ir.DType, n ir.Scalar) ir.Scalar { return t.FromFloat(math.NaN())&^payloadBits | n }

// eval applies fn for op. A NaN that it gives is labelled as its first NaN operand is, or else as op's.
func (m *Machine) eval(op *ir.Op, fn ir.Fn, in, out ir.DType, operands ...ir.Scalar) ir.Scalar {
	x := fn.Eval(in, out, operands...)
	if !m.TraceNaNs || fn == ir.Select || !isNaN(out, x) {
		return x
	}
	if i := slices.IndexFunc(operands, func(y ir.Scalar) bool { return isNaN(in, y) }); i >= 0 {
		return withPayload(out, operands[i]&payloadBits)
	}
	return withPayload(out, m.blame(op))
}

// blame returns op's label. Label 0 is for the NaNs in arguments.
func (m *Machine) blame(op *ir.Op) ir.Scalar {
	if !slices.Contains(m.makers, op) {
		m.makers = append(m.makers, op)
	}
	return ir.Scalar(1 + slices.Index(m.makers, op))
}

// labelled returns a, whose NaNs come from op, or from the arguments if that is nil.
func (m *Machine) labelled(op *ir.Op, a Array) Array {
	if m.TraceNaNs {
		a.Data = ir.Map(a.Data, func(x ir.Scalar) ir.Scalar {
			switch {
			case !isNaN(a.DType, x):
				return x
			case op == nil:
				return withPayload(a.DType, 0)
			}
			return withPayload(a.DType, m.blame(op))
		})
	}
	return a
}

// FirstNaN explains the NaNs of the last Run, which must have traced them. If the
// results hold any, it names the first op that made one of those, and reached is
// true. Otherwise it names the first op that computed one at all, or returns nil.
func (m *Machine) FirstNaN(results []Array) (reached bool, explanation error) {
	var labels []ir.Scalar
	for _, a := range results {
		for _, x := range a.Data {
			if isNaN(a.DType, x) {
				labels = append(labels, x&payloadBits)
			}
		}
	}
	i := slices.IndexFunc(m.makers, func(op *ir.Op) bool { return op.Kind != ir.Const })
	if len(labels) > 0 {
		if i = int(slices.Min(labels)) - 1; i < 0 || i >= len(m.makers) {
			return true, errors.New("a NaN in the results came from the arguments")
		}
	}
	if i < 0 {
		return false, nil
	}
	op := m.makers[i]
	name := op.Kind.String()
	if op.Kind == ir.Elementwise {
		name = op.Fn.String()
	}
	return len(labels) > 0, fmt.Errorf("%s: %s made a NaN", op.Pos, name)
}
