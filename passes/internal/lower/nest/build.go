package nest

import (
	"slices"

	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/ir/loop"
	"github.com/aotc/aotc/passes/internal/lower/buffer"
)

// NoteSizes has a frame check the sizes that op computes.
func NoteSizes(frame *buffer.Frame, op *ir.Op) {
	for _, n := range op.Sizes {
		frame.Uses(n)
	}
	for _, v := range op.Results {
		frame.Uses(v.Shape.Elements())
	}
}

// Compute adds a fusible op or a reduction, whose domain is the nest's shape. Every op is added before
// any is given memory, since a result may take over the memory of an operand.
func (k *Nest) Compute(op *ir.Op) {
	defer k.within(op)()
	if op.Kind == ir.Reduce {
		k.setRole(op.Axes, reducedAxis)
		k.defined[op.Results[0]] = k.element(op.Args[0], k.index, nil) // which no other op of the nest reads
	} else {
		k.defined[op.Results[0]] = k.define(op, k.index, nil)
	}
}

// Keep writes the result of an op that has been added. With no view it is a reduction to a scalar, which Emit returns.
func (k *Nest) Keep(op *ir.Op, to *buffer.View) {
	defer k.within(op)()
	value := k.defined[op.Results[0]]
	switch {
	case op.Kind != ir.Reduce:
		k.store(to, value)
	case to == nil:
		k.reductions = append(k.reductions, reduction{fn: op.Fn, of: value, pos: k.B.Pos})
	default:
		kept := ir.Shape(k.index).Pick(ir.OtherAxes(len(k.index), op.Axes))
		k.reductions = append(k.reductions, reduction{op.Fn, value, k.access(to, kept, nil), k.B.Pos})
	}
}

func (k *Nest) store(to *buffer.View, value *node) {
	place := k.access(to, k.index, nil)
	place.padded = to.Padded
	k.stores = append(k.stores, store{place, value})
}

// Copy writes v, which has the nest's shape once the layout ops have been applied to it, last first.
func (k *Nest) Copy(to *buffer.View, v *ir.Value, layout ...*ir.Op) {
	index := k.index
	for _, op := range layout {
		index = sourceIndex(op, index)
	}
	k.store(to, k.element(v, index, nil))
}

// Scatter makes the updates of op, which have the nest's shape. They go in the order of the
// indices, so only the axes after theirs can be vectors, unless they are consecutive or, on a GPU, distinct.
func (k *Nest) Scatter(op *ir.Op, to *buffer.View) {
	updates, indices := op.Args[1], op.Args[2:]
	index, inRange := k.indexed(to.Shape, indices, k.index, nil)
	if apart := k.HasWarps() && len(k.Clashing(indices)) == 0; !apart && !k.consecutive(index[:len(indices)], indices[0].Rank()) {
		k.setRole(ir.Range(0, indices[0].Rank()), orderedAxis)
	}
	place, value := k.access(to, index, inRange), k.element(updates, k.index, nil)
	if op.Fn != ir.NoFn {
		value = k.apply(op.Fn, place, value)
	}
	k.stores = append(k.stores, store{place, value})
}

// consecutive reports whether each axis of a Scatter's indices, which have some rank, counts along an axis of its array that no other does.
func (k *Nest) consecutive(indices []ir.Size, rank int) bool {
	own := slices.DeleteFunc(slices.Clone(k.axes), func(a axis) bool { return a.number >= rank })
	taken := make([]bool, len(indices))
	for _, a := range own {
		moved := 0
		for along, i := range indices {
			stride, _, linear := i.Linear(a.name)
			switch {
			case !linear || k.loadsIndex(&node{offset: i}, a.name, map[*node]bool{}):
				return false
			case stride.Is(1) && !taken[along]:
				taken[along] = true
				moved++
			case !stride.Is(0):
				return false
			}
		}
		if moved != 1 {
			return false
		}
	}
	return len(own) > 0
}

// Scalar computes a fusible op whose result has no axes.
func (k *Nest) Scalar(op *ir.Op) *loop.Instr { return k.at(k.Scope).value(k.define(op, nil, nil)) }

// View returns v, a fused array of the nest's shape, as a view of the memory behind it. It returns nil if there is none.
func (k *Nest) View(v *ir.Value) *buffer.View {
	n := k.element(v, k.index, nil)
	if n.kind != loadNode || n.guard != nil {
		return nil
	}
	strides, rest := make(ir.Shape, v.Rank()), n.offset
	for _, a := range k.axes {
		var linear bool
		if strides[a.number], rest, linear = rest.Linear(a.name); !linear || !k.Binds(strides[a.number]) {
			return nil
		}
	}
	if !k.Binds(rest) {
		return nil
	}
	return &buffer.View{Pointer: k.B.Offset(n.value, k.Size(rest)), Shape: v.Shape, Strides: strides}
}
