package nest

import (
	"fmt"
	"slices"

	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/ir/loop"
	"github.com/aotc/aotc/passes/internal/axes"
	"github.com/aotc/aotc/passes/internal/lower/buffer"
)

// A node is part of the expression for one element. Indices and addresses are
// polynomials over the nest's axes, so layout ops cost nothing, and strides can be
// read off them.
type node struct {
	kind   nodeKind
	dtype  ir.DType
	value  *loop.Instr // a scalarNode's value, or a loadNode's pointer
	offset ir.Size     // an indexNode's value, or a loadNode's offset
	guard  *node       // if not nil, a loadNode gives 0 where this is false
	ahead  ir.Size     // of a loadNode's view
	padded bool        // a loadNode is all of a padded view
	fn     ir.Fn
	args   []*node
	pos    *ir.Pos // of the op that computes it, or that first reads it
}

type nodeKind uint8

const (
	scalarNode nodeKind = iota
	indexNode
	loadNode
	applyNode
)

type elementKey struct {
	value *ir.Value
	index string
	guard *node
}

func (k *Nest) add(n node) *node {
	n.pos = k.B.Pos
	k.nodes = append(k.nodes, &n)
	return &n
}

// within gives new nodes op's position, until the function that it returns is called.
func (k *Nest) within(op *ir.Op) (restore func()) {
	outer := k.B.At(&op.Pos)
	return func() { k.B.Pos = outer }
}

func (k *Nest) scalar(x *loop.Instr) *node {
	return k.add(node{kind: scalarNode, dtype: x.Type.DType, value: x})
}

func (k *Nest) number(n ir.Size) *node {
	return k.add(node{kind: indexNode, dtype: ir.I64, offset: n})
}

func (k *Nest) apply(fn ir.Fn, args ...*node) *node {
	return k.add(node{kind: applyNode, dtype: fn.Result(args[len(args)-1].dtype), fn: fn, args: args})
}

func (k *Nest) access(v *buffer.View, index []ir.Size, guard *node) *node {
	return k.add(node{kind: loadNode, dtype: v.DType(), value: v.Pointer, offset: v.Offset(index), guard: guard, ahead: v.Ahead})
}

// element returns the expression for v at an index. Where guard is false the index
// may be out of range, and the value does not matter.
func (k *Nest) element(v *ir.Value, index []ir.Size, guard *node) *node {
	key := elementKey{v, ir.Shape(index).String(), guard}
	if n := k.elements[key]; n != nil {
		return n
	}
	var n *node
	switch c, uniform := v.Uniform(); {
	case uniform:
		n = k.scalar(k.B.Literal(loop.Scalar(v.DType), c))
	case k.defined[v] != nil:
		n = k.defined[v]
	case k.block.Fused[v]:
		NoteSizes(k.Frame, v.Op)
		n = k.define(v.Op, index, guard)
	case v.Rank() == 0:
		n = k.scalar(k.storage.Of(v).Scalar)
	default:
		n = k.access(k.storage.Of(v).Array, index, guard)
	}
	k.elements[key] = n
	return n
}

// define returns the expression for the result of op, which is fusible, from its operands.
func (k *Nest) define(op *ir.Op, index []ir.Size, guard *node) *node {
	if !op.Kind.Has(ir.Layout) { // a view costs nothing, so its loads are its reader's
		defer k.within(op)()
	}
	out := op.Results[0]
	if slices.ContainsFunc(out.Shape, func(n ir.Size) bool { return n.Is(0) }) {
		// An index that divides by 0 is a constant, so a load at it would leave the loop that has no steps.
		return k.scalar(k.B.Const(loop.Scalar(out.DType), 0))
	}
	switch op.Kind {
	case ir.Const:
		if len(op.Data) == 1 {
			return k.scalar(k.B.Literal(loop.Scalar(out.DType), op.Data[0]))
		}
		table := k.B.Add(&loop.Instr{Kind: loop.Table, Type: loop.Pointer(out.DType), Data: op.Data})
		return k.access(buffer.Dense(table, out.Shape), index, guard)
	case ir.Iota:
		return k.number(index[0])
	case ir.DimValue:
		return k.number(op.Sizes[0])
	case ir.Elementwise:
		args := ir.Map(op.Args, func(v *ir.Value) *node { return k.element(v, index, guard) })
		if n, ok := indexArithmetic(op.Fn, args); ok {
			return k.number(n)
		}
		return k.add(node{kind: applyNode, dtype: out.DType, fn: op.Fn, args: args})
	case ir.Pad:
		axis := op.Axes[0]
		index = ir.Shape(index).With(axis, index[axis].Sub(op.Sizes[0]))
		return k.orZero(op.Args[0], index, k.below(k.number(index[axis]), op.Args[0].Shape[axis], guard))
	case ir.Gather:
		index, inRange := k.indexed(op.Args[0].Shape, op.Args[1:], index, guard)
		return k.orZero(op.Args[0], index, inRange)
	case ir.Broadcast, ir.Transpose, ir.Slice, ir.Window, ir.Reshape:
		return k.element(op.Args[0], sourceIndex(op, index), guard)
	default:
		panic(ir.NoRule("rule for one element", op.Kind))
	}
}

// asIndex returns n as a polynomial, if it is one or is a small constant.
func (n *node) asIndex() (ir.Size, bool) {
	if n.kind == scalarNode && n.dtype == ir.I64 && n.value.Kind == loop.Const && n.value.Data[0]+maxIndexCoef < 2*maxIndexCoef {
		return ir.Int(int64(n.value.Data[0])), true
	}
	return n.offset, n.kind == indexNode
}

// indexArithmetic keeps short sums and products of indices as polynomials, so that
// reading x[i+1] is seen to be consecutive.
func indexArithmetic(fn ir.Fn, args []*node) (ir.Size, bool) {
	combine := map[ir.Fn]func(ir.Size, ir.Size) ir.Size{ir.Add: ir.Size.Add, ir.Sub: ir.Size.Sub, ir.Mul: ir.Size.Mul}[fn]
	var operands []ir.Size
	for _, n := range args {
		if i, ok := n.asIndex(); ok {
			operands = append(operands, i)
		}
	}
	large := func(n ir.Size) bool {
		return len(n.Terms()) > maxIndexTerms || slices.ContainsFunc(n.Terms(), func(t ir.Term) bool {
			return len(t.Atoms) > maxIndexDegree || max(t.Coef, -t.Coef) > maxIndexCoef
		})
	}
	if combine == nil || len(operands) < 2 || slices.ContainsFunc(operands, large) {
		return ir.Size{}, false
	}
	n := combine(operands[0], operands[1])
	return n, !large(n)
}

// Bounds on an index that is kept as a polynomial, such as n*i + j + 1. They leave room to multiply it by a stride.
const (
	maxIndexTerms  = 4
	maxIndexDegree = 2
	maxIndexCoef   = 1 << 16
)

// orZero returns v's element where guard holds, and 0 elsewhere.
func (k *Nest) orZero(v *ir.Value, index []ir.Size, guard *node) *node {
	n := k.element(v, index, guard)
	if guard == nil || n.kind == loadNode && n.guard == guard {
		return n
	}
	return k.apply(ir.Select, guard, n, k.scalar(k.B.Const(loop.Scalar(v.DType), 0)))
}

// below narrows guard to where 0 <= i < limit.
func (k *Nest) below(i *node, limit ir.Size, guard *node) *node {
	if i.kind == indexNode {
		at, static := i.offset.Static()
		ownAxis := func(a axis) bool { return i.offset.Equal(ir.Name(a.name)) && a.size.AtMost(limit) }
		if static && at >= 0 && ir.Int(at+1).AtMost(limit) || slices.ContainsFunc(k.axes, ownAxis) {
			return guard
		}
	}
	unsigned := func(n *node) *node {
		return k.add(node{kind: applyNode, dtype: ir.U64, fn: ir.Bitcast, args: []*node{n}})
	}
	within := k.apply(ir.Lt, unsigned(i), unsigned(k.number(limit)))
	if guard == nil {
		return within
	}
	return k.apply(ir.And, guard, within)
}

// indexed maps an index of a Gather's result, or of a Scatter's updates, to one of
// the array of the given shape, and narrows guard to where that is in range.
func (k *Nest) indexed(shape ir.Shape, indices []*ir.Value, index []ir.Size, guard *node) ([]ir.Size, *node) {
	rank, inRange := indices[0].Rank(), guard
	var leading []ir.Size
	for axis, v := range indices {
		i := k.element(v, index[:rank], guard)
		inRange = k.below(i, shape[axis], inRange)
		leading = append(leading, k.polynomial(i))
	}
	return slices.Concat(leading, index[rank:]), inRange
}

// polynomial returns an index as one, with a name for what is data. In start+i only the start is, so a window at it is seen to be consecutive.
func (k *Nest) polynomial(i *node) ir.Size {
	if n, ok := i.asIndex(); ok {
		return n
	}
	if i.counts(maxIndexTerms) {
		x, y := k.polynomial(i.args[0]), k.polynomial(i.args[1])
		if i.fn == ir.Sub {
			return x.Sub(y)
		}
		return x.Add(y)
	}
	name := fmt.Sprint(indexPrefix, len(k.data))
	k.data[name] = i
	return ir.Name(name)
}

// counts reports whether n is a sum, nested at most so deep, in which some term is a polynomial.
func (n *node) counts(depth int) bool {
	return n.kind == indexNode || depth > 0 && n.kind == applyNode && (n.fn == ir.Add || n.fn == ir.Sub) && (n.args[0].counts(depth-1) || n.args[1].counts(depth-1))
}

// sourceIndex maps an index of the result of a layout op to one of its operand.
func sourceIndex(op *ir.Op, index ir.Shape) []ir.Size {
	switch op.Kind {
	case ir.Broadcast:
		return index.Pick(op.Axes)
	case ir.Transpose:
		return ir.Map(ir.Range(0, len(index)), func(axis int) ir.Size { return index[slices.Index(op.Axes, axis)] })
	case ir.Slice:
		return index.With(op.Axes[0], index[op.Axes[0]].Add(op.Sizes[0]))
	case ir.Window:
		axis := op.Axes[0]
		return slices.Concat(index[:axis], ir.Shape{index[axis].Mul(op.Sizes[0]).Add(index[axis+1].Mul(op.Sizes[1]))}, index[axis+2:])
	default: // Reshape
		from, to := op.Args[0].Shape, op.Results[0].Shape
		source := make([]ir.Size, len(from))
		for _, run := range axes.Runs(from, to) {
			offset := buffer.Dense(nil, to.Pick(run.To)).Offset(index.Pick(run.To))
			// A remainder is written as x - n*(x/n), so it cancels in the address of a dense array.
			for i, axis := range slices.Backward(run.From) {
				var carry ir.Size
				if i > 0 {
					carry = offset.Div(from[axis])
				}
				source[axis], offset = offset.Sub(carry.Mul(from[axis])), carry
			}
		}
		return source
	}
}
