package translate

import (
	"maps"
	"slices"

	"github.com/aotc/aotc/ir"
)

// A binding makes a size of an integer that is data, for the rest of a region. When the region is
// finished, its ops from there on move into a Sized op.
type binding struct {
	name  string
	count *ir.Value
	first int // of those ops
	at    ir.Pos
}

// escape returns the error for a slice of this length that leaves its region.
func (b binding) escape() *ir.Error {
	return &ir.Error{
		Pos: b.at, Message: "the length of this slice depends on data or on a loop's step, so it cannot leave the loop or branch that makes it",
		Remedy: "make it as long as it can be, from constants and the lengths of the arguments, and use a part; an int argument can be given as an aot.Dim",
	}
}

// asSize returns an integer as a size, if it is one. It may be negative.
func (t *translator) asSize(v *ir.Value) (ir.Size, bool) {
	n := t.formula(v)
	for b := t.b; b != nil && hasData(n); b = b.Parent {
		for _, bound := range t.bindings[b.Region] {
			if rest := n.Sub(t.formula(bound.count)); !hasData(rest) {
				return ir.Name(bound.name).Add(rest), true
			}
		}
	}
	return n, !hasData(n)
}

// upperBound returns a size that an integer does not exceed, if one is known. The last value of a
// loop's counter may be far above most, so those bounds are used only if they are needed.
func (t *translator) upperBound(v *ir.Value, counters bool) (ir.Size, bool) {
	if n, known := t.atMost[v]; known {
		return n, true
	}
	if n, known := t.countsTo[v]; known && counters {
		return n, true
	}
	op := v.From(ir.Elementwise)
	if !hasData(t.formula(v)) || op == nil || op.Fn != ir.Add && op.Fn != ir.Sub {
		return t.formula(v), !hasData(t.formula(v))
	}
	x, known := t.upperBound(op.Args[0], counters)
	if y := t.formula(op.Args[1]); op.Fn == ir.Sub {
		return x.Sub(y), known && !hasData(y)
	} else if !known {
		return y, false
	}
	y, known := t.upperBound(op.Args[1], counters)
	return x.Add(y), known
}

// sizeFor returns a size for an integer that has been checked not to be negative.
func (t *translator) sizeFor(v *ir.Value) ir.Size {
	if n, known := t.asSize(v); known {
		return n.Max(ir.Size{}) // the verifier does not know of the check
	}
	bound := binding{t.b.FreshSize(), v, len(t.b.Region.Ops), t.b.Pos}
	t.bindings[t.b.Region] = append(t.bindings[t.b.Region], bound)
	return ir.Name(bound.name)
}

// isBindingName reports whether a size is one that a binding has made.
func (s sizes) isBindingName(name string) bool {
	return slices.ContainsFunc(slices.Concat(slices.Collect(maps.Values(s.bindings))...), func(b binding) bool { return b.name == name })
}

// boundIn returns the binding in b's region that keeps an array of this shape from leaving it, if there is one.
func (s sizes) boundIn(b *ir.Builder, shape ir.Shape) (binding, bool) {
	for _, bound := range s.bindings[b.Region] {
		if shape.Mentions(bound.name) {
			return bound, true
		}
	}
	return binding{}, false
}

// seal emits the Sized ops for b's bindings, and returns what then stands for some results.
func (t *translator) seal(b *ir.Builder, results []*ir.Value) []*ir.Value {
	for _, bound := range slices.Backward(t.bindings[b.Region]) {
		inner := b.Nest()
		for _, op := range b.Region.Ops[bound.first:] {
			inner.Append(op)
		}
		b.Region.Ops = b.Region.Ops[:bound.first]
		results = b.Branch(ir.Attrs{Kind: ir.Sized, Names: []string{bound.name}}, []*ir.Value{bound.count}, inner.Return(results...))
	}
	delete(t.bindings, b.Region)
	return results
}

// adopt moves the ops of a region that is still open to the end of the current one.
func (t *translator) adopt(b *ir.Builder) {
	for _, bound := range t.bindings[b.Region] {
		bound.first += len(t.b.Region.Ops)
		t.bindings[t.b.Region] = append(t.bindings[t.b.Region], bound)
	}
	for _, op := range b.Region.Ops {
		t.b.Append(op)
	}
}
