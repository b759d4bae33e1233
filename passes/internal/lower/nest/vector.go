package nest

import (
	"fmt"
	"math"
	"slices"

	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/passes/internal/lower/emit"
	"github.com/aotc/aotc/passes/internal/tuning"
)

// A nest has its vector along one axis, which is chosen by what an element would then cost.

// elementCost estimates the work for one element.
func (k *Nest) elementCost() (total int) {
	for _, n := range k.nodes {
		switch n.kind {
		case loadNode:
			total += n.dtype.Bytes()/2 + 1 // memory is slower than arithmetic, the more so the wider the element
		case applyNode:
			total += emit.FnCost(n.fn)
		default:
		}
	}
	return total + len(k.reductions)
}

// elementBytes returns the size of the elements that set how many lanes a vector along an axis has. Computed indices and
// masks do not count, since they are few beside the floats or are never in memory. Nor does what is the same in all lanes.
func (k *Nest) elementBytes(along string) int {
	bytes, memo := ir.F32.Bytes(), map[*node]bool{}
	for _, n := range k.nodes {
		if (n.kind == loadNode || n.dtype == ir.F64) && k.varies(n, along, memo) {
			bytes = max(bytes, n.dtype.Bytes())
		}
	}
	return bytes
}

// strided counts the accesses that are neither consecutive nor constant along an axis, and weighs them.
func (k *Nest) strided(name string) (count int, weight float64) {
	memo := map[*node]bool{}
	for _, n := range k.nodes {
		if n.kind != loadNode {
			continue
		}
		if stride, _, ok := n.offset.Linear(name); ok && (stride.Is(0) || stride.Is(1)) && !k.loadsIndex(n, name, memo) {
			continue
		}
		if count++; k.isResult(n) {
			weight += tuning.ResultShare
		} else {
			weight++
		}
	}
	return count, weight
}

// isResult reports whether n is where a reduction is written.
func (k *Nest) isResult(n *node) bool {
	return slices.ContainsFunc(k.reductions, func(r reduction) bool { return r.to == n })
}

// chooseVector picks the axis along which an element costs least. If the nest will be slow, it says why.
func (k *Nest) chooseVector() (slow string) {
	slow = "its updates may fall on one element, so they are made one at a time"
	best := math.Inf(1)
	for _, a := range k.axes {
		if a.role == orderedAxis {
			continue
		}
		lanes, used := k.lanesAlong(a)
		count, weight := k.strided(a.name)
		if each := (float64(k.cost) + tuning.StridedCost*weight*float64(lanes)) / float64(used); each <= best {
			best, k.vector, k.lanes, slow = each, a.name, lanes, ""
			k.vectors = k.vectorsAtOnce(a.role == keptAxis && weight < 1)
			if count > 0 {
				slow = fmt.Sprintf("%d of its accesses are strided or indexed", count)
			}
		}
	}
	return slow
}

// vectorPlace returns where the chosen axis is in k.axes.
func (k *Nest) vectorPlace() int {
	return slices.IndexFunc(k.axes, func(a axis) bool { return a.name == k.vector })
}

// lanesAlong returns the lanes of a vector along an axis, and how many of them would be in use. A short axis gets a narrow vector.
func (k *Nest) lanesAlong(a axis) (lanes, used int) {
	lanes = k.Lanes(k.elementBytes(a.name))
	n, static := a.size.Static()
	if !static || n >= int64(lanes) {
		return lanes, lanes
	}
	for used = max(int(n), 2); lanes/2 >= used && !k.HasWarps(); {
		lanes /= 2
	}
	return lanes, used
}

// vectorsAtOnce returns the value of k.vectors. Plain says that the vector runs along a kept axis, through consecutive elements.
func (k *Nest) vectorsAtOnce(plain bool) int {
	sums := slices.ContainsFunc(k.axes, func(a axis) bool { return a.role == reducedAxis })
	switch {
	case k.LaneBytes > 0 && plain && !sums && !k.Confined() && k.cost <= tuning.HeavyNest:
		return k.LaneBytes / k.elementBytes(k.vector)
	case k.FreeMasks, k.cost > tuning.HeavyNest:
		return 0
	case !plain || !sums || k.cost >= tuning.LightNest:
		return 1
	}
	// Several vectors of sums hide the delay of an addition. Each has a register for its block and
	// two for its total in f64, and the operands need as many again.
	const registersForFour = 16
	switch registers := k.Registers / len(k.reductions); {
	case registers >= registersForFour:
		return 4
	case registers >= registersForFour/2:
		return 2
	}
	return 1
}
