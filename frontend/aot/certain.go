package aot

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/aotc/aotc/ir"
)

// This file finds the indices that are certain to be out of range, and reports them as the program is built.

// indexers are the functions whose indices are the user's own. A library may index an empty array where it never gets to.
var indexers = []string{"At", "Set", "AddAt", "MaxAt", "MinAt", "TakeAlong", "OneHot", "Switch"}

// An indexUse describes what an index chooses from.
type indexUse struct {
	message string // for a failed call, with {0} for the index and {1} for the size
	size    string // how a program spells that size
}

func alongAxis(axis int) indexUse {
	return indexUse{fmt.Sprintf("index {0} is out of range for axis %d, of size {1}", axis), fmt.Sprintf("x.Dim(%d)", axis)}
}

// certainFault describes an element of i that is sure to be outside 0 to n-1. If it knows of none, it returns the zero Error.
func (g *Graph) certainFault(i Array, n ir.Size, use indexUse) ir.Error {
	if !hasElements(i.v.Shape) {
		return ir.Error{}
	}
	known := (&witnesses{large: &g.large, fuel: maxIndexOps}).of(i.v)
	bad := slices.IndexFunc(known, func(index ir.Size) bool { return outside(index, n) })
	if bad < 0 {
		return ir.Error{}
	}
	at := g.here()
	if !slices.Contains(indexers, at.name) {
		return ir.Error{}
	}
	message := strings.NewReplacer("{0}", known[bad].String(), "{1}", n.String()).Replace(use.message)
	if !strings.HasPrefix(message, at.name) {
		message = at.prefix() + message
	}
	return ir.Error{Message: message, Remedy: use.remedy(known[bad], n, i.Rank() > 0)}
}

func (use indexUse) remedy(index, n ir.Size, inArray bool) string {
	last := n.Sub(ir.Int(1)).String()
	if use.size != "" {
		last = use.size + ".Sub(1)"
	}
	switch back, static := index.Static(); {
	case n.Is(0):
		return "there is nothing to choose from: check the sizes, or test Dim.Static for 0 first"
	case !static || back >= 0:
		return "indices count from 0, so the last is " + last
	case use.size != "" && inArray:
		return fmt.Sprintf("indices do not count back from the end: the last is %s, and aot.Where(i.Lt(0), i.Add(%s), i) wraps an array of them", last, use.size)
	case use.size != "" && back < -1 && isSmall(index):
		return fmt.Sprintf("indices do not count back from the end: write %s.Sub(%d), as the last is %s", use.size, -back, last)
	}
	return "indices do not count back from the end: the last is " + last
}

func hasElements(shape ir.Shape) bool {
	return !slices.ContainsFunc(shape, func(n ir.Size) bool { return !ir.Int(1).AtMost(n) })
}

// isSmall reports whether arithmetic on n is far from overflowing.
func isSmall(n ir.Size) bool {
	return !slices.ContainsFunc(n.Terms(), func(t ir.Term) bool { return t.Coef < math.MinInt32 || t.Coef > math.MaxInt32 })
}

// outside reports whether an index is out of range whatever the sizes are.
func outside(index, n ir.Size) bool {
	i, static := index.Static()
	if size, both := n.Static(); static && (both || i < 0) {
		return i < 0 || i >= size
	}
	return isSmall(index) && isSmall(n) && (index.AtMost(ir.Int(-1)) || n.AtMost(index))
}

// maxIndexOps bounds the search behind one index. One that is written out takes a few ops, and one that is computed may have the whole program behind it.
const maxIndexOps = 32

// witnesses finds elements that an array is sure to hold.
type witnesses struct {
	large *largeConstants
	fuel  int
}

// of returns some elements of v, if it has any. They include the least and the greatest of a constant.
func (w *witnesses) of(v *ir.Value) []ir.Size {
	if w.fuel--; w.fuel < 0 || !v.DType.IsInt() {
		return nil
	}
	op := v.Op
	if op == nil {
		return extremes(v.DType, w.large.elements(v))
	}
	switch op.Kind {
	case ir.Const:
		return extremes(v.DType, op.Data)
	case ir.DimValue:
		return op.Sizes
	case ir.Iota:
		return []ir.Size{{}, v.Shape[0].Sub(ir.Int(1))}
	case ir.Broadcast, ir.Reshape, ir.Transpose, ir.StopGradient:
		return w.of(op.Args[0])
	case ir.Concat:
		return slices.Concat(ir.Map(op.Args, func(part *ir.Value) []ir.Size {
			if !hasElements(part.Shape) {
				return nil
			}
			return w.of(part)
		})...)
	case ir.Elementwise:
		return fitting(v.DType, w.arithmetic(op))
	default:
		return nil
	}
}

var sizeArithmetic = map[ir.Fn]func(x, y ir.Size) ir.Size{ir.Add: ir.Size.Add, ir.Sub: ir.Size.Sub, ir.Mul: ir.Size.Mul}

// arithmetic is of for an elementwise op. Two operands' elements meet only if those of one are all the same.
func (w *witnesses) arithmetic(op *ir.Op) (results []ir.Size) {
	small := func(v *ir.Value) []ir.Size {
		return slices.DeleteFunc(slices.Clone(w.of(v)), func(n ir.Size) bool { return !isSmall(n) })
	}
	switch op.Fn {
	case ir.Convert:
		return w.of(op.Args[0])
	case ir.Neg:
		return ir.Map(small(op.Args[0]), ir.Size{}.Sub)
	default:
	}
	combine := sizeArithmetic[op.Fn]
	if combine == nil || !slices.ContainsFunc(op.Args, isOneValue) {
		return nil
	}
	left, right := small(op.Args[0]), small(op.Args[1])
	for _, x := range left {
		for _, y := range right {
			if op.Fn != ir.Mul || len(x.Names()) == 0 || len(y.Names()) == 0 { // products of sums grow without end
				results = append(results, combine(x, y))
			}
		}
	}
	return results
}

func isOneValue(v *ir.Value) bool {
	_, uniform := v.Uniform()
	op := v.From(ir.Broadcast)
	return uniform || v.Shape.Elements().Is(1) || op != nil && isOneValue(op.Args[0])
}

// extremes returns the least and the greatest of some integers as i64, which is how an index is read.
func extremes(t ir.DType, data []ir.Scalar) []ir.Size {
	if len(data) == 0 {
		return nil
	}
	values := ir.Map(data, t.Int)
	return ir.Map(slices.Compact([]int64{slices.Min(values), slices.Max(values)}), ir.Int)
}

// fitting keeps the values that t is sure to hold without wrapping.
func fitting(t ir.DType, values []ir.Size) []ir.Size {
	return slices.DeleteFunc(slices.Clone(values), func(n ir.Size) bool {
		v, static := n.Static()
		return t != ir.I64 && (!static || t.Int(t.FromInt(v)) != v)
	})
}

// judgeCertainFaults stops the build at a check that cannot pass, if every call reaches it.
// Any other becomes a warning, since a call that does not reach it works.
func (g *Graph) judgeCertainFaults() {
	certain := map[int]ir.Error{}
	for key, number := range g.failures {
		if key.certain.Message != "" {
			certain[number] = key.certain
		}
	}
	if len(certain) == 0 {
		return
	}
	faults := func(ops []*ir.Op) (found []*ir.Error) {
		for _, op := range checksIn(ops) {
			if fault, ok := certain[op.Index]; ok {
				fault.Pos = op.Pos
				found = append(found, &fault)
			}
		}
		return found
	}
	e := g.export
	if fatal := faults(alwaysRun(e.Func.Body, map[*ir.Region]bool{})); len(fatal) > 0 {
		panic(fatal[0])
	}
	for _, fault := range faults(opsUnder(e.Func.Body, true)) {
		g.warn(fault.Pos, fault.Remedy, fault.Message+", so a call that gets here fails")
	}
}

// alwaysRun returns the ops that run whenever r does. It takes no loop or branch to be sure to.
func alwaysRun(r *ir.Region, seen map[*ir.Region]bool) (ops []*ir.Op) {
	if seen[r] {
		return nil
	}
	seen[r] = true
	for _, op := range r.Ops {
		ops = append(ops, op)
		if ir.Is(ir.Call, ir.JVP, ir.VJP, ir.CustomJVP, ir.CustomVJP)(op) || op.Kind == ir.Vmap && hasElements(op.Sizes) {
			ops = append(ops, alwaysRun(op.Runs()[0], seen)...)
		}
	}
	return ops
}
