package translate

import (
	"slices"

	"github.com/aotc/aotc/frontend/internal/loops"
	"github.com/aotc/aotc/ir"
)

// A loop is counted if it ends only when a counter passes a bound. It then becomes a Scan and not a While, so a
// gradient need not run it once just to count its steps, and its steps may turn out to be independent.
//
//	for i := 1; i < n; i += 2 { f(i) }   =>   scan n/2 { step -> f(1 + 2*step) }

// stride returns what each step adds to a carry, if that is a size. Such a carry is an induction variable.
func (t *translator) stride(carry, next *ir.Value) (ir.Size, bool) {
	if !isInt(carry) {
		return ir.Size{}, false
	}
	stride := t.formula(next).Sub(t.formula(carry))
	return stride, !hasData(stride)
}

// testAtStart translates a loop's test as each step would find it, in a region of its own. It returns the op, if that is < or <= of integers.
func (t *translator) testAtStart(l loop, try trial) (test *ir.Op, scratch *ir.Builder) {
	scratch = try.b.Nest()
	t.within(scratch, try.start, func() { test = l.test().From(ir.Elementwise) })
	if test == nil || test.Fn != ir.Lt && test.Fn != ir.Le || !isInt(test.Args[0]) {
		return nil, scratch
	}
	return test, scratch
}

// boundCounter notes what a loop's test says of its counter, in every step.
func (t *translator) boundCounter(l loop, try trial) {
	test, _ := t.testAtStart(l, try)
	if test == nil || !slices.Contains(try.carries, test.Args[0]) {
		return
	}
	if bound, known := t.upperBound(test.Args[1], true); known && test.Fn == ir.Lt {
		t.countsTo[test.Args[0]] = bound.Sub(ir.Int(1))
	} else if known {
		t.countsTo[test.Args[0]] = bound
	}
}

// count returns the number of steps of a counted loop, and nil for any other.
func (t *translator) count(l loop, try trial, inits, nexts []*ir.Value) *ir.Value {
	if try.leaves {
		return nil
	}
	test, scratch := t.testAtStart(l, try)
	// What the test works out afresh, but from nothing that changes, can be worked out before the loop.
	for _, op := range scratch.Region.Ops {
		if op.Kind.Has(ir.OneArray) && len(t.bindings[scratch.Region]) == 0 && !slices.ContainsFunc(op.Args, func(v *ir.Value) bool { return !t.isInScope(v) }) {
			t.b.Append(op)
		}
	}
	if test == nil {
		return nil
	}
	for k, carry := range try.carries {
		if gap, closing := t.gap(test, carry, inits[k], nexts[k]); gap != nil {
			if test.Fn == ir.Le {
				gap = t.apply(ir.Add, gap, t.b.Int(1))
			}
			return t.apply(ir.Div, t.apply(ir.Add, gap, t.b.Int(closing-1)), t.b.Int(closing))
		}
	}
	return nil
}

// gap returns by how much the right side of a test is above the left at first, and by how much each step brings them closer.
// The gap is nil unless one side is the carry, give or take a size, and the other is fixed.
func (t *translator) gap(test *ir.Op, carry, init, next *ir.Value) (gap *ir.Value, closing int64) {
	stride, induces := t.stride(carry, next)
	step, constant := stride.Static()
	if !induces || !constant || step == 0 {
		return nil, 0
	}
	moving, bound := test.Args[0], test.Args[1]
	if step < 0 {
		moving, bound = bound, moving
	}
	offset, follows := t.stride(carry, moving)
	if !follows || !t.isInScope(bound) {
		return nil, 0
	}
	low, high := t.apply(ir.Add, init, t.b.DimValue(offset)), bound
	if step < 0 {
		low, high = high, low
	}
	if gap = t.apply(ir.Sub, high, low); hasData(t.formula(gap)) && !isZero(low) {
		gap = t.apply(ir.Select, t.apply(ir.Le, low, high), gap, t.b.Int(-1)) // the difference could wrap
	}
	return gap, max(step, -step)
}

// emitCounted emits a loop of count steps, or none if that is negative, and returns its last carries.
func (t *translator) emitCounted(count *ir.Value, try trial, inits, nexts []*ir.Value) []*ir.Value {
	strides := map[int]ir.Size{}
	var others []int
	for k, carry := range try.carries {
		if stride, induces := t.stride(carry, nexts[k]); induces {
			strides[k] = stride
		} else {
			others = append(others, k)
		}
	}
	pick := func(values []*ir.Value) []*ir.Value {
		return ir.Map(others, func(k int) *ir.Value { return values[k] })
	}
	body := try.b.Return(t.seal(try.b, pick(nexts))...)
	captures := body.Close()
	try.discard()

	// after returns all the carries after some steps, given those that are not induction variables.
	after := func(b *ir.Builder, steps *ir.Value, rest []*ir.Value) (all []*ir.Value) {
		t.within(b, &state{}, func() {
			for k, init := range inits {
				if stride, induces := strides[k]; induces {
					all = append(all, t.apply(ir.Add, init, t.apply(ir.Mul, steps, b.DimValue(stride))))
				} else {
					all, rest = append(all, rest[0]), rest[1:]
				}
			}
		})
		return all
	}
	emit := loops.For
	if t.isInnerLoop() && t.isLookedUp(count, 0) {
		emit = loops.Ragged
	}
	run := func(b *ir.Builder, n ir.Size) []*ir.Value {
		return emit(b, t.trace.Mark, n, pick(inits), func(b *ir.Builder, step *ir.Value, carries []*ir.Value) []*ir.Value {
			return b.Inline(body, []*ir.Value{step}, after(b, step, carries), captures)
		})
	}
	steps := t.apply(ir.Max, count, t.b.Int(0))
	if n, known := t.asSize(count); known {
		return after(t.b, steps, run(t.b, n.Max(ir.Size{})))
	}
	return after(t.b, steps, t.b.Sized(count, run))
}

// isInnerLoop reports whether the loop that was entered last is within another, of this function or of a caller.
func (t *translator) isInnerLoop() bool {
	depth := 0
	for f := t.frame; f != nil; f = f.caller {
		for _, to := range f.targets {
			if to.isLoop {
				depth++
			}
		}
	}
	return depth > 1
}

// maxCountDepth bounds the search through a loop's count, which takes about five ops to work out from its bounds.
const maxCountDepth = 8

// isLookedUp reports whether an integer is worked out from an element that data chooses.
func (t *translator) isLookedUp(v *ir.Value, depth int) bool {
	if read := v.From(ir.Gather); read != nil {
		return slices.ContainsFunc(read.Args[1:], func(index *ir.Value) bool { return hasData(t.formula(index)) })
	}
	op := v.From(ir.Elementwise)
	return op != nil && depth < maxCountDepth && slices.ContainsFunc(op.Args, func(arg *ir.Value) bool { return t.isLookedUp(arg, depth+1) })
}
