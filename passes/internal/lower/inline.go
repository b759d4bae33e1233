package lower

import (
	"slices"

	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/passes/internal/axes"
	"github.com/aotc/aotc/passes/internal/flow"
)

// An array is inline if that computes each element once, or if computing it again costs less than storing it.

// Bounds on an inline expression, in ops. They keep a loop's body within the registers and the
// compile time in proportion to the program.
const (
	maxInlineCost   = 150
	maxShallowSteps = 3 // of one that is recomputed from a stored array
)

// A demand is how the ops after a value use it.
type demand struct {
	times  int  // how often each element would be computed if the value were inline
	memory bool // some op wants a view of it
	root   bool
	// whole says that some op may read most of it. Otherwise each reads a tile or a few elements.
	whole bool
}

// chooseInline returns ops without the layout ops that parts have made needless.
func (p *plan) chooseInline(ops []*ir.Op, lasts func(*ir.Value) bool) []*ir.Op {
	demands := map[*ir.Value]*demand{}
	of := func(v *ir.Value) *demand {
		if demands[v] == nil {
			demands[v] = new(demand)
		}
		return demands[v]
	}
	for _, v := range p.results {
		of(v).root = true
	}
	updated := flow.Set{}
	for _, op := range ops {
		for _, v := range slices.Concat(overwritten(op), op.Captured()) {
			updated[v] = true
		}
	}
	for v := range p.partOf {
		of(v).root = true
	}
	cheap := flow.Cheap(ops)
	shallow := shallowValues(ops, cheap, func(v *ir.Value) bool { return !updated[v] && lasts(v) })
	needless := func(op *ir.Op) bool { return rearranges(op) && demands[op.Results[0]] == nil }
	for _, op := range slices.Backward(ops) {
		if needless(op) {
			continue
		}
		own := demand{times: 1, whole: true}
		if fusible(op) && op.Results[0].Rank() > 0 {
			v := op.Results[0]
			d := of(v)
			viewable := op.Kind == ir.Const || op.Kind.IsLayout()
			// A row or a short slice that is read late would keep its array from being updated in place.
			early := (op.Kind == ir.Gather || op.Kind == ir.Slice && isShort(op)) && updated[behindViews(op.Args[0], updated)]
			if !d.root && !early && (viewable || !d.memory && (d.times <= 1 || cheap[v] || shallow[v])) {
				p.inline[v], own = true, *d
			}
		}
		for i, v := range op.Args {
			if identity(op) && slices.Index(op.Args, v) < i {
				continue
			}
			of(v).note(op, i, own, cheap[v])
		}
	}
	p.cutLong(ops)
	return slices.DeleteFunc(ops, needless)
}

// isShort reports whether a Slice takes a few elements from a long axis.
func isShort(slice *ir.Op) bool {
	return axes.Large(slice.Args[0].Shape.Pick(slice.Axes)) && !axes.Large(slice.Results[0].Shape.Pick(slice.Axes))
}

// behindViews follows layout ops from v back to an array that is in stop, or as far as they go.
func behindViews(v *ir.Value, stop flow.Set) *ir.Value {
	for !stop[v] && v.Op != nil && v.Op.Kind.IsLayout() {
		v = v.Op.Args[0]
	}
	return v
}

// cutLong makes a root of each expression that has grown too long.
func (p *plan) cutLong(ops []*ir.Op) {
	cost := map[*ir.Value]int{}
	for _, op := range ops {
		if len(op.Results) == 1 && p.inline[op.Results[0]] {
			total := 1
			for _, v := range slices.Compact(slices.Clone(op.Args)) {
				total += cost[v]
			}
			if total > maxInlineCost && !op.Kind.IsLayout() {
				delete(p.inline, op.Results[0])
			} else {
				cost[op.Results[0]] = total
			}
		}
	}
}

// note adds the demand of op, whose own result is used as own says, on its argument i.
func (d *demand) note(op *ir.Op, i int, own demand, cheap bool) {
	v := op.Args[i]
	whole := own.whole && (i > 0 || !takesPart(op))
	if d.whole = d.whole || whole; cheap && !whole {
		// A broadcast is copied into each tile or step that uses it. None may store more than its own part.
		d.times = 2
		return
	}
	switch {
	case i < len(overwritten(op)):
		d.times++
		d.root = d.root || v.From(ir.Elementwise) != nil
	case i < op.Carries:
		d.times += 2
	case op.Kind == ir.Dot, len(op.Regions) > 0:
		d.memory = true
	case op.Kind == ir.Broadcast, op.Kind == ir.Gather && i == 0 && op.Args[1].Rank() > 0:
		d.times += 2
	case op.Kind == ir.Reshape && merges(v.Shape, op.Results[0].Shape) && !flat(v, 0):
		d.root = true // finding each element would take a division
	default:
		d.times = min(d.times+own.times, 2)
	}
	d.memory = d.memory || own.memory
}

// takesPart reports whether op reads only a tile, or a few elements, of its first operand.
func takesPart(op *ir.Op) bool {
	if op.Kind == ir.Slice {
		return slices.ContainsFunc(op.Sizes[0].Names(), ir.IsBound)
	}
	return op.Kind == ir.Gather && axes.Fewer(op.Results[0].Shape, op.Args[0].Shape)
}

// flat reports whether v can be read by its row-major offset alone, as far as a short search shows.
func flat(v *ir.Value, depth int) bool {
	switch op := v.Op; {
	case op == nil || !fusible(op) || op.Kind <= ir.Iota || v.Rank() == 0:
		return true
	case op.Kind == ir.Broadcast:
		return op.Args[0].Rank() == 0
	case op.Kind == ir.Elementwise || op.Kind == ir.Reshape:
		return depth < 4 && !slices.ContainsFunc(op.Args, func(x *ir.Value) bool { return !flat(x, depth+1) })
	}
	return false
}

// shallowValues returns the arrays that come in a few quick steps from one array that is
// stored anyway. Reading that again costs no more than reading a copy, and spares the store.
func shallowValues(ops []*ir.Op, cheap flow.Set, lasts func(*ir.Value) bool) flow.Set {
	type origin struct {
		array *ir.Value
		steps int
	}
	origins, shallow := map[*ir.Value]origin{}, flow.Set{}
	for _, op := range ops {
		if op.Kind != ir.Elementwise || !flow.Quick(op.Fn) {
			continue
		}
		var from origin
		for _, v := range slices.Compact(slices.Clone(op.Args)) {
			o, known := origins[v]
			switch {
			case cheap[v]:
				continue
			case !known && (v.Op == nil || !fusible(v.Op) || v.Op.Fn.IsElementary()) && lasts(v):
				o.array = v
			}
			if o.array == nil || from.array != nil && from.array != o.array {
				from.steps = maxShallowSteps
			}
			from = origin{o.array, from.steps + o.steps + 1}
		}
		if from.steps <= maxShallowSteps {
			origins[op.Results[0]], shallow[op.Results[0]] = from, true
		}
	}
	return shallow
}
