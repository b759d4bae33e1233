package fuse

import (
	"slices"

	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/ir/kernel"
	"github.com/aotc/aotc/passes/internal/axes"
	"github.com/aotc/aotc/passes/internal/flow"
	"github.com/aotc/aotc/passes/internal/tuning"
)

// An array is fused if that computes each element once, or if computing it again costs less than storing it.

// A demand is how the ops after a value use it.
type demand struct {
	times int  // how often each element would be computed if the value were fused; 2 stands for more than once
	view  bool // some op wants it in memory, at any strides
	// strided says that one such op needs a stride for each axis. A Dot's left operand can do without.
	strided bool
	stored  bool // it must have memory of its own
	// whole says that some op may read most of it. Otherwise each reads a tile or a few elements.
	whole bool
}

// chooseFused fills b.Fused. It returns ops without the layout ops that parts have made needless.
func chooseFused(b *kernel.Block, ops []*ir.Op) []*ir.Op {
	demands := map[*ir.Value]*demand{}
	of := func(v *ir.Value) *demand {
		if demands[v] == nil {
			demands[v] = new(demand)
		}
		return demands[v]
	}
	for _, v := range b.Results {
		of(v).stored = true
	}
	for v := range b.Parts {
		of(v).stored = true
	}
	updated, cheap := mayBeUpdated(ops), flow.Cheap(ops)
	lasts := func(v *ir.Value) bool {
		_, resident := b.Resident[v]
		return !updated[v] && !resident
	}
	shallow := shallowValues(ops, cheap, lasts)
	storedAnyway := func(v *ir.Value) bool { return demands[v] != nil && demands[v].times > 1 && lasts(v) }
	needless := func(op *ir.Op) bool { return rearranges(op) && demands[op.Results[0]] == nil }
	for _, op := range slices.Backward(ops) {
		if needless(op) {
			continue
		}
		own := demand{times: 1, whole: true}
		if op.Kind.Has(ir.Fusible) && op.Results[0].Rank() > 0 {
			v := op.Results[0]
			d := of(v)
			viewable := op.Kind == ir.Const || op.Kind.Has(ir.Layout)
			// A row or a short slice that is read late would keep its array from being updated in place.
			early := (op.Kind == ir.Gather && !outgrows(op) || op.Kind == ir.Slice && isShort(op)) && updated[behindViews(op.Args[0], updated)]
			repeatable := cheap[v] || shallow[v] || op.Kind == ir.Pad || clampsStored(v, cheap, storedAnyway)
			if !d.stored && !early && (viewable || !d.view && (d.times <= 1 || repeatable)) {
				b.Fused[v], own = true, *d
			}
		}
		for i, v := range op.Args {
			if !kernel.Aligns(op) || slices.Index(op.Args, v) == i {
				of(v).note(op, i, own, cheap[v])
			}
		}
		if op.Kind == ir.Call { // a callee cannot start its carries from an expression, as a loop can
			for _, v := range op.Results {
				if old := kernel.Predecessor(v); old != nil {
					of(old).stored = true
				}
			}
		}
	}
	storeLong(b, ops)
	return slices.DeleteFunc(ops, needless)
}

// mayBeUpdated returns the values whose memory some op may want to take over.
func mayBeUpdated(ops []*ir.Op) flow.Set {
	updated := flow.Set{}
	for _, op := range ops {
		candidates := slices.Concat(kernel.Updated(op), op.Captured())
		if op.Kind == ir.Call {
			candidates = op.Args
		}
		for _, v := range candidates {
			updated[v] = true
		}
	}
	return updated
}

// isShort reports whether a Slice takes a few elements from a long axis.
func isShort(slice *ir.Op) bool {
	return axes.Large(slice.Args[0].Shape.Pick(slice.Axes)) && !axes.Large(slice.Results[0].Shape.Pick(slice.Axes))
}

// outgrows reports whether a Gather is known to be larger than its large array, which would then be the cheaper to copy.
func outgrows(gather *ir.Op) bool {
	array := gather.Args[0].Shape
	return axes.Large(array) && array.Elements().Add(ir.Int(1)).AtMost(gather.Results[0].Shape.Elements())
}

// behindViews follows layout ops from v back to an array that is in stop, or as far as they go.
func behindViews(v *ir.Value, stop flow.Set) *ir.Value {
	for !stop[v] && v.Op != nil && v.Op.Kind.Has(ir.Layout) {
		v = v.Op.Args[0]
	}
	return v
}

// storeLong stores each expression that has grown too long.
func storeLong(b *kernel.Block, ops []*ir.Op) {
	length := map[*ir.Value]int{}
	for _, op := range ops {
		if len(op.Results) == 1 && b.Fused[op.Results[0]] {
			total := 1
			for _, v := range slices.Compact(slices.Clone(op.Args)) {
				total += length[v]
			}
			if total > tuning.InlineOps && !op.Kind.Has(ir.Layout) {
				delete(b.Fused, op.Results[0])
			} else {
				length[op.Results[0]] = total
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
	switch step := kernel.KindOf(op); {
	case i < len(kernel.Updated(op)):
		d.times++
		d.stored = d.stored || v.From(ir.Elementwise) != nil
	case op.Kind == ir.Scatter && i == 1 && v.Rank() == op.Args[2].Rank() && v.Rank() > 0 && isCostly(v, 0):
		d.stored = true // the updates are made one at a time, and so would this be
	case i < op.Carries: // each run of tiles starts from it
		d.times += 2
	case step == kernel.Library, step == kernel.Control, step == kernel.Call:
		d.view, d.strided = true, d.strided || !ir.Is(ir.Dot, ir.AddDot)(op) || i != len(op.Args)-2
	case op.Kind == ir.Broadcast, op.Kind == ir.Window, op.Kind == ir.Gather && i == 0 && op.Args[1].Rank() > 0:
		d.times += 2
	case op.Kind == ir.Reshape && own.times == 0 && !own.strided && v.Op != nil && v.Op.Kind.Has(ir.Layout) && onlyMerges(op):
		d.strided = true // a Dot can read it by its own axes
	case op.Kind == ir.Reshape && mergesAxes(op) && !readableByOffset(v, 0):
		d.stored = true // finding each element would take a division
	default:
		d.times = min(d.times+own.times, 2)
	}
	d.view, d.strided = d.view || own.view, d.strided || own.strided
}

// isCostly reports whether v comes in a few elementwise steps from a division or an elementary function.
func isCostly(v *ir.Value, depth int) bool {
	op := v.From(ir.Elementwise)
	return op != nil && depth < tuning.ShallowOps && (!flow.Quick(op.Fn) || slices.ContainsFunc(op.Args, func(x *ir.Value) bool { return isCostly(x, depth+1) }))
}

// takesPart reports whether op reads only a tile, or a few elements, of its first operand.
func takesPart(op *ir.Op) bool {
	if op.Kind == ir.Slice {
		return slices.ContainsFunc(op.Sizes[0].Names(), ir.IsBound)
	}
	return op.Kind == ir.Gather && axes.Fewer(op.Results[0].Shape, op.Args[0].Shape)
}

func mergesAxes(reshape *ir.Op) bool {
	return slices.ContainsFunc(axes.Runs(reshape.Args[0].Shape, reshape.Results[0].Shape), func(r axes.Run) bool { return len(r.From) > 1 })
}

func onlyMerges(reshape *ir.Op) bool {
	source, _ := axes.Unmerged(reshape.Results[0])
	return source != nil
}

// readableByOffset reports whether an element of v can be found from its row-major offset alone, as far as a short search shows.
func readableByOffset(v *ir.Value, depth int) bool {
	switch op := v.Op; {
	case op == nil || !op.Kind.Has(ir.Fusible) || op.Kind.Has(ir.Source) || v.Rank() == 0:
		return true
	case op.Kind == ir.Broadcast:
		return op.Args[0].Rank() == 0
	case op.Kind == ir.Elementwise || op.Kind == ir.Reshape:
		return depth < tuning.SearchDepth && !slices.ContainsFunc(op.Args, func(x *ir.Value) bool { return !readableByOffset(x, depth+1) })
	}
	return false
}

// shallowValues returns the arrays that come in a few quick steps from one array that is stored anyway, and that lasts.
// Reading that again costs no more than reading a copy, and spares the store.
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
			case !known && (v.Op == nil || !v.Op.Kind.Has(ir.Fusible) || v.Op.Fn.IsElementary()) && lasts(v):
				o.array = v
			}
			if o.array == nil || from.array != nil && from.array != o.array {
				from.steps = tuning.ShallowOps
			}
			from = origin{o.array, from.steps + o.steps + 1}
		}
		if from.steps <= tuning.ShallowOps {
			origins[op.Results[0]], shallow[op.Results[0]] = from, true
		}
	}
	return shallow
}

// clampsStored reports whether v only keeps within bounds some indices that are stored anyway. JAX
// clamps an index to read an array, and uses it as it is for the gradient.
func clampsStored(v *ir.Value, cheap flow.Set, storedAnyway func(*ir.Value) bool) bool {
	for range tuning.ShallowOps {
		op := v.From(ir.Elementwise)
		if op == nil || v.DType != ir.I64 || op.Fn != ir.Min && op.Fn != ir.Max || !cheap[op.Args[1]] {
			return false
		}
		if v = op.Args[0]; storedAnyway(v) {
			return true
		}
	}
	return false
}
