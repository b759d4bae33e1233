package translate

import (
	"cmp"
	"slices"

	"github.com/aotc/aotc/frontend/internal/loops"
	"github.com/aotc/aotc/ir"
)

// branch runs then if a condition is true, and otherwise if it is not.
func (t *translator) branch(condition *ir.Value, then, otherwise func()) {
	if holds, known := condition.Uniform(); known && holds != 0 {
		then()
		return
	} else if known {
		otherwise()
		return
	}
	var sides [2]side
	for i, translate := range []func(){then, otherwise} {
		b := t.b.Nest()
		sides[i] = side{t.within(b, t.state, translate), b, t.factsIf(condition, i == 0)}
	}
	if failing := slices.IndexFunc(sides[:], func(s side) bool { return s.hasPanicked() }); failing >= 0 {
		// What the other side does need not be in a branch, as the call goes on only if it is taken.
		var bare [2]side
		bare[failing], bare[1-failing] = sides[failing], side{b: t.b.Nest()}
		t.choose(condition, bare, nil)
		t.adopt(sides[1-failing].b)
		t.state = sides[1-failing].state
		return
	}
	joined := t.join(sides, nil)
	t.state = joined.replaced(joined.placeholders(), t.choose(condition, sides, joined.phis))
}

// choose emits the code of two sides, and returns the value of each phi.
func (t *translator) choose(condition *ir.Value, sides [2]side, phis []phi) []*ir.Value {
	var pairs [][2]*ir.Value
	writes := ir.Map(phis, func(p phi) *lateWrite {
		write := t.postpone(sides, p)
		if write == nil {
			pairs = append(pairs, p.from)
		} else {
			pairs = append(pairs, write.args...)
		}
		return write
	})
	for i, s := range sides {
		if len(t.bindings[s.b.Region]) == 0 { // which count its ops
			s.b.Region.Ops = loops.Live(s.b.Region, sideOf(pairs, i))
		}
	}
	var chosen []*ir.Value
	if t.isCheap(sides, pairs) {
		chosen = t.speculate(condition, sides, pairs)
	} else {
		chosen = t.switchOn(condition, sides, pairs)
	}
	return ir.Map(writes, func(write *lateWrite) (v *ir.Value) {
		if write == nil {
			v, chosen = chosen[0], chosen[1:]
			return v
		}
		args := chosen[:len(write.args)]
		chosen = chosen[len(args):]
		return t.b.Scatter(write.fn, write.array, args[0], args[1:]...)
	})
}

func sideOf(pairs [][2]*ir.Value, i int) []*ir.Value {
	return ir.Map(pairs, func(pair [2]*ir.Value) *ir.Value { return pair[i] })
}

// switchOn emits a branch, and returns the chosen value of each pair. One of values from outside needs none.
func (t *translator) switchOn(condition *ir.Value, sides [2]side, pairs [][2]*ir.Value) []*ir.Value {
	outside := ir.Map(pairs, func(pair [2]*ir.Value) bool { return isInt(pair[0]) && t.isInScope(pair[0]) && t.isInScope(pair[1]) })
	var regions [2]*ir.Region
	for i, s := range sides {
		regions[i] = s.b.Return(t.seal(s.b, sideOf(pairs, i))...)
	}
	chosen := t.b.Branch(ir.Attrs{Kind: ir.Switch}, []*ir.Value{t.b.Convert(condition, ir.I64)}, regions[1], regions[0])
	for i, pair := range pairs {
		if outside[i] {
			chosen[i] = t.apply(ir.Select, condition, pair[0], pair[1])
		}
	}
	return chosen
}

// A lateWrite is a write of one element that is made after a branch and not in it, so that the branch chooses
// only scalars. A side that does not write gives an index that is out of range, which a Scatter passes over.
//
//	if c { y[i] = f(x) }   =>   v, j = if c { f(x), i } else { 0, -1 }; y = scatter y v j
type lateWrite struct {
	fn    ir.Fn
	array *ir.Value
	args  [][2]*ir.Value // the update and the indices, on each side
}

// postpone finds the sides' writes to a phi's array, if each has at most one. Otherwise it returns nil.
func (t *translator) postpone(sides [2]side, p phi) *lateWrite {
	writes, arrays := [2]*ir.Op{}, p.from
	for i, s := range sides {
		if writes[i] = loneWrite(s, p.from[i]); writes[i] != nil {
			arrays[i] = writes[i].Args[0]
		}
	}
	one, other := cmp.Or(writes[0], writes[1]), cmp.Or(writes[1], writes[0])
	if one == nil || arrays[0] != arrays[1] || one.Fn != other.Fn {
		return nil
	}
	if t.b.ForPattern && p.from[0].DType.IsFloat() { // an index that the condition chose would pass for structure
		return nil
	}
	late := &lateWrite{one.Fn, arrays[0], make([][2]*ir.Value, len(one.Args)-1)}
	for i, write := range writes {
		for k, arg := range one.Args[1:] {
			switch {
			case write != nil:
				late.args[k][i] = write.Args[1+k]
			case k == 1:
				late.args[k][i] = t.b.Int(-1)
			case k > 0 && t.isInScope(arg):
				late.args[k][i] = arg
			default:
				late.args[k][i] = t.b.Zeros(arg.Type)
			}
		}
	}
	return late
}

// loneWrite returns the op that makes v, if that is a side's write of one element to an array that it then has no use for.
func loneWrite(s side, v *ir.Value) *ir.Op {
	write := v.From(ir.Scatter)
	if write == nil || v.Owner != s.b.Region || write.Args[1].Rank() > 0 ||
		slices.ContainsFunc(s.b.Region.Ops, func(op *ir.Op) bool { return slices.Contains(op.Args, v) }) {
		return nil
	}
	return write
}
