// Package nest builds the loops of one step of the kernel IR.
//
//	build.go       what the step stores and reduces
//	expr.go        the expression for one element, with addresses as polynomials
//	distinct.go    which of a Scatter's updates may meet
//	element.go     one element, for a library kernel
//	vector.go      which axis the vectors run along
//	share.go       equal nests become one function
//	loops.go       the loops, and their tasks
//	reduce.go      the loops of a reduction
//	rows.go        those of a matrix times a vector
//	columns.go     those of a sum down the columns of a matrix
//	transpose.go   those of a transposition
//	interleave.go  those of a long formula
//	piecewise.go   a second body for a formula's first piece
//	edge.go        one for the vectors that are inside a Pad
//	prefetch.go    asking early for the rows that indices choose
//	grid.go        a GPU's loops, in which the lanes are dealt out among the axes
//	gridsum.go     its reductions
//	running.go     its running totals
//	crossing.go    its transpositions
//	wide.go        its 128-bit accesses
//	point.go       the instructions of one iteration
package nest

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/ir/kernel"
	"github.com/aotc/aotc/ir/loop"
	"github.com/aotc/aotc/passes/internal/lower/buffer"
	"github.com/aotc/aotc/passes/internal/lower/emit"
)

// Polynomials here have two sorts of name beside those of sizes, which cannot start with these.
const (
	axisPrefix  = "#" // the counter of one of the nest's loops
	indexPrefix = "@" // an index that is loaded from an array
)

// A Nest is one loop nest: expressions over its axes, and what is done with them.
type Nest struct {
	emit.Scope
	block   *kernel.Block
	storage *buffer.Storage

	shape      ir.Shape
	axes       []axis    // those longer than 1, outermost first
	index      []ir.Size // the current element, in the nest's shape
	stores     []store
	reductions []reduction

	nodes    []*node
	elements map[elementKey]*node
	defined  map[*ir.Value]*node // the results of the step's own ops so far
	data     map[string]*node    // the indices that come from arrays

	// These are chosen once the expressions are complete.
	cost   int      // of one element
	joined []string // axes that have become part of the next one
	vector string   // the axis of the vector, if there is one
	lanes  int
	// vectors is the number that an unmasked iteration takes. If it is 0, all iterations are masked.
	vectors int
	// interleaved says that the lanes are those of several vectors.
	interleaved bool
	// short says that the one axis is known to have at most tuning.ShortNest elements.
	short bool
}

type axis struct {
	number int // in the nest's shape
	name   string
	size   ir.Size
	role   role
}

// A role says what an axis is to a nest. Loops nest in this order.
type role uint8

const (
	orderedAxis role = iota // its iterations may write the same element
	keptAxis
	reducedAxis
)

type store struct{ to, value *node }

type reduction struct {
	fn  ir.Fn
	of  *node
	to  *node // nil for a scalar result
	pos *ir.Pos
}

// New starts a nest over a shape, which reads the values of a block.
func New(s emit.Scope, block *kernel.Block, storage *buffer.Storage, shape ir.Shape) *Nest {
	k := &Nest{
		Scope: s, block: block, storage: storage, shape: shape, index: make([]ir.Size, len(shape)), lanes: 1,
		elements: map[elementKey]*node{}, defined: map[*ir.Value]*node{}, data: map[string]*node{},
	}
	for i, n := range shape {
		if !n.Is(1) {
			a := axis{i, fmt.Sprint(axisPrefix, i), n, keptAxis}
			k.axes, k.index[i] = append(k.axes, a), ir.Name(a.name)
		}
	}
	return k
}

func (k *Nest) setRole(numbers []int, r role) {
	for i, a := range k.axes {
		if slices.Contains(numbers, a.number) {
			k.axes[i].role = r
		}
	}
}

// at returns the point outside all of k's loops.
func (k *Nest) at(s emit.Scope) point {
	for _, name := range k.joined {
		s = s.Bind(name, s.B.Int(0))
	}
	return point{Scope: s, lanes: 1, data: k.data, known: map[*node]*loop.Instr{}}
}

// Emit builds the nest, and returns the reductions that are scalars. The place and the text are for the report.
func (k *Nest) Emit(pos ir.Pos, what string) []*loop.Instr {
	if k.shape.Elements().Is(0) && len(k.reductions) == 0 {
		return nil
	}
	k.joinAxes()
	for _, s := range k.stores {
		s.to.padded = s.to.padded && len(k.axes) == 1 && k.Overreads
	}
	k.cost = k.elementCost()
	slow := ""
	if !k.InLane && k.HasVectors() {
		slow = k.chooseVector()
	}
	k.orderLoops()
	if len(k.axes) == 0 || k.InLane {
		return k.loops()
	}
	k.Report.Kernels = append(k.Report.Kernels, loop.Kernel{Pos: pos, What: what, Shape: k.shape, Lanes: k.lanes, Parallel: k.shares(), Slow: slow})
	if k.hasLongFormula() {
		k.interleaveIfLong()
		return nil
	}
	return k.callOrLoops()
}

// callOrLoops builds k as a function that equal nests share, if it is large or there are many, and otherwise in place.
func (k *Nest) callOrLoops() []*loop.Instr {
	if k.mayBeShort() {
		return k.inPlaceIfShort()
	}
	if k.MayCall() && (k.shares() || k.Outlines) {
		return k.call()
	}
	return k.loops()
}

// orderLoops puts the axes in the order of their roles. The vector's is the last of its
// role, or the first if that lets the loops inside it reuse what it loads.
func (k *Nest) orderLoops() {
	vectorFirst := k.vectors > 1 && !k.HasWarps() && k.reuses()
	withinRole := func(a axis) int {
		switch {
		case a.name != k.vector:
			return 0
		case vectorFirst:
			return -1
		}
		return 1
	}
	slices.SortStableFunc(k.axes, func(a, b axis) int { return cmp.Or(cmp.Compare(a.role, b.role), withinRole(a)-withinRole(b)) })
}

// reuses reports whether the vectors that k sums over are the same along its other kept axes.
func (k *Nest) reuses() bool {
	spans := func(n *node, r role) bool {
		return slices.ContainsFunc(k.axes, func(a axis) bool { return a.role == r && a.name != k.vector && n.offset.Mentions(a.name) })
	}
	return !slices.ContainsFunc(k.nodes, func(n *node) bool {
		return n.kind == loadNode && n.offset.Mentions(k.vector) && spans(n, keptAxis) && spans(n, reducedAxis)
	})
}

// joinAxes makes one loop of neighbouring axes that every index and address treats as one.
func (k *Nest) joinAxes() {
	for i := len(k.axes) - 2; i >= 0; i-- {
		outer, inner := k.axes[i], k.axes[i+1]
		separates := func(n *node) bool {
			far, _, farOK := n.offset.Linear(outer.name)
			near, _, nearOK := n.offset.Linear(inner.name)
			return !farOK || !nearOK || !far.Equal(near.Mul(inner.size))
		}
		if outer.role == inner.role && !slices.ContainsFunc(k.nodes, separates) {
			k.joined = append(k.joined, outer.name)
			k.axes[i+1].size = outer.size.Mul(inner.size)
			k.axes = slices.Delete(k.axes, i, i+1)
		}
	}
}

// varies reports whether n may change along an axis.
func (k *Nest) varies(n *node, name string, memo map[*node]bool) bool {
	if v, ok := memo[n]; ok || n == nil {
		return v
	}
	memo[n] = n.offset.Mentions(name) || k.loadsIndex(n, name, memo) || k.varies(n.guard, name, memo) ||
		slices.ContainsFunc(n.args, func(arg *node) bool { return k.varies(arg, name, memo) })
	return memo[n]
}

// loadsIndex reports whether n's offset uses an index from an array that changes along an axis.
func (k *Nest) loadsIndex(n *node, name string, memo map[*node]bool) bool {
	return slices.ContainsFunc(n.offset.Names(), func(index string) bool { return k.varies(k.data[index], name, memo) })
}
