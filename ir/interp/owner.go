package interp

import (
	"slices"

	"github.com/aotc/aotc/ir"
)

// A Scatter that copied its array would make a loop of updates take quadratic time. So the result of one is owned: nothing else
// has its memory. The last use of a value passes that on, and a Scatter writes to an array that it owns. Any other use only borrows.

// A use is an op's argument, or a region's result.
type use struct {
	slot  int  // the value's number in its region: first come the parameters, and then the results of each op
	moves bool // it is the value's last, and passes on the ownership
}

// A listing has the uses in a region.
type listing struct {
	args    [][]use // of each op
	results []use
	// These are memory for a run, and for the arguments of one op. No region runs within itself.
	env   environment
	given []Array
}

func (m *Machine) listingOf(r *ir.Region) *listing {
	if m.listings[r] == nil {
		m.listings[r] = newListing(r)
	}
	return m.listings[r]
}

func newListing(r *ir.Region) *listing {
	slots := map[*ir.Value]int{}
	for _, v := range slices.Concat(r.Params, slices.Concat(ir.Map(r.Ops, func(op *ir.Op) []*ir.Value { return op.Results })...)) {
		slots[v] = len(slots)
	}
	later := make([]int, len(slots)) // how many uses each has from here on
	list := func(values []*ir.Value, takes func(i int) bool) []use {
		for _, v := range values {
			later[slots[v]]++
		}
		return ir.Map(ir.Range(0, len(values)), func(i int) use { return use{slots[values[i]], later[slots[values[i]]] == 1 && takes(i)} })
	}
	l := &listing{env: make(environment, len(slots)), args: make([][]use, len(r.Ops)), results: list(r.Results, func(int) bool { return true })}
	for k, op := range slices.Backward(r.Ops) {
		l.args[k] = list(op.Args, func(i int) bool { return takesOver(op, i) })
		l.given = slices.Grow(l.given, len(op.Args))
	}
	return l
}

// takesOver reports whether op can own an argument. A loop cannot own a capture, which each step needs again.
func takesOver(op *ir.Op, arg int) bool {
	switch op.Kind {
	case ir.Scatter:
		return arg == 0
	case ir.Scan, ir.While:
		return arg < op.Carries
	default:
		return op.Kind == ir.Switch || op.Kind == ir.Sized || op.Kind == ir.Call
	}
}

// An environment has the array in each slot of a region.
type environment []Array

func (e environment) get(u use) Array {
	a := e[u.slot]
	a.owned = a.owned && u.moves
	return a
}

// disown notes that the arrays which an op has borrowed are no longer owned, if one of its results has their memory.
func (e environment) disown(args []use, results []Array) {
	for _, u := range args {
		if lent := &e[u.slot]; lent.owned && !u.moves && slices.ContainsFunc(results, lent.sharesMemory) {
			lent.owned = false
		}
	}
}

// sharesMemory relies on each part of an array keeping its capacity, so that they all end at one place.
func (a Array) sharesMemory(b Array) bool {
	end := func(x []ir.Scalar) *ir.Scalar { return &x[:cap(x)][cap(x)-1] }
	return cap(a.Data) > 0 && cap(b.Data) > 0 && end(a.Data) == end(b.Data)
}

// detached returns a copy of a, for whoever keeps it outside the program.
func (a Array) detached() Array {
	return Array{DType: a.DType, Shape: a.Shape, Data: slices.Clone(a.Data)}
}
