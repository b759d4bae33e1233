// Package running finds the loops that only keep running totals, as CumSum and its gradient do. The order in which
// their terms are grouped does not matter beyond rounding, so a GPU computes all their steps at once.
//
// Products are not among them. Grouped differently, 0 × 1e200 × 1e200 would be NaN.
package running

import (
	"slices"

	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/passes/internal/axes"
	"github.com/aotc/aotc/passes/internal/flow"
	"github.com/aotc/aotc/passes/internal/tuning"
)

// A Total is a Scan that does nothing but combine the rows of one array, and stack its carry.
type Total struct {
	Fn ir.Fn
	// Exclusive says that each row of the result leaves out its own term.
	Exclusive bool
}

// Of reports whether op is a Total, and which.
func Of(op *ir.Op) (Total, bool) {
	if op.Kind != ir.Scan || op.Carries != 1 || len(op.Args) != 2 || len(op.Operands()) != 2 || len(op.Results) != 2 || isShort(op) {
		return Total{}, false
	}
	body := op.Regions[0]
	carry, next, stacked := body.Params[1], body.Results[0], body.Results[1]
	fn, term := update(carry, next)
	return Total{fn, stacked == carry}, term == body.Params[2] && fn != ir.Sub && (stacked == carry || stacked == next)
}

// Is reports whether op is a Total.
func Is(op *ir.Op) bool {
	_, is := Of(op)
	return is
}

func isShort(op *ir.Op) bool { return axes.Within(op.Sizes[0], tuning.ShortTotal) }

// update returns the function and the term by which a carry becomes next. The term is nil if it does so in another way.
func update(carry, next *ir.Value) (fn ir.Fn, term *ir.Value) {
	op := next.From(ir.Elementwise)
	switch {
	case op == nil || !slices.Contains([]ir.Fn{ir.Add, ir.Sub, ir.Max, ir.Min, ir.And, ir.Or}, op.Fn):
	case op.Args[0] == carry:
		return op.Fn, op.Args[1]
	case op.Args[1] == carry && op.Fn != ir.Sub:
		return op.Fn, op.Args[0]
	}
	return ir.NoFn, nil
}

// Separable reports whether op is a Scan that can be taken apart into Totals, and work in which no step waits for another.
// It must stack something as large as each carry, so that keeping the carries of all its steps takes no more memory.
func Separable(op *ir.Op) bool {
	if op.Kind != ir.Scan || op.Carries == 0 || isShort(op) {
		return false
	}
	body, waits := op.Regions[0], flow.Set{}
	carries := body.Params[1 : 1+op.Carries]
	for _, v := range carries {
		waits[v] = true
	}
	for _, inner := range body.Ops {
		if !inner.Kind.Has(ir.Fusible) {
			return false
		}
		waits[inner.Results[0]] = waits.Any(inner.Args)
	}
	for i, carry := range carries {
		holds := func(v *ir.Value) bool { return waits[v] && carry.Shape.Elements().AtMost(v.Shape.Elements()) }
		if _, term := update(carry, body.Results[i]); term == nil || waits[term] || !slices.ContainsFunc(body.Results[op.Carries:], holds) {
			return false
		}
	}
	return true
}

// Separate takes each such Scan apart. It leaves Vmap ops.
//
//	scan(s; x) { s += f(x); stack g(s, x) }  =>  vmap g (total(s; vmap f (x)), x)
func Separate(f *ir.Func) *ir.Func {
	var rule ir.Rule
	rule = func(b *ir.Builder, op *ir.Op, args []*ir.Value) []*ir.Value {
		switch {
		case op.IsMap(): // its steps may run in lanes, which have no room for long arrays
			return ir.Copy(b, op, args)
		case Separable(op) && !Is(op):
			return separate(b, op, args)
		}
		return b.CopyWith(op, args, rule)
	}
	return f.Transform(rule)
}

func separate(b *ir.Builder, op *ir.Op, args []*ir.Value) []*ir.Value {
	operands, captures := op.Split(args)
	body, n := op.Regions[0], op.Carries
	starts, rows := operands[:n], slices.Concat([]*ir.Value{b.Iota(op.Sizes[0])}, operands[n:])
	// step copies the body for one row. What is known stands for some of the values that it would compute.
	step := func(b *ir.Builder, row, carries []*ir.Value, known ir.Env) ir.Env {
		return b.Replace(body, slices.Concat(row[:1], carries, row[1:], captures), func(b *ir.Builder, inner *ir.Op, args []*ir.Value) []*ir.Value {
			if v := known[inner.Results[0]]; v != nil {
				return []*ir.Value{v}
			}
			return ir.Copy(b, inner, args)
		})
	}
	var finals, before, after []*ir.Value
	for i, start := range starts {
		fn, term := update(body.Params[1+i], body.Results[i])
		terms := b.Vmap(rows, func(b *ir.Builder, row []*ir.Value) []*ir.Value { return []*ir.Value{step(b, row, starts, nil)[term]} })[0]
		if fn == ir.Sub {
			fn, terms = ir.Add, b.Apply(ir.Neg, terms)
		}
		inclusive := Total{Fn: fn}.emit(b, op, start, terms)
		finals, after = append(finals, inclusive[0]), append(after, inclusive[1])
		before = append(before, Total{fn, true}.emit(b, op, start, terms)[1])
	}
	return append(finals, b.Vmap(slices.Concat(before, after, rows), func(b *ir.Builder, row []*ir.Value) []*ir.Value {
		nexts := ir.Env{}
		nexts.Set(body.Results[:n], row[n:2*n])
		return step(b, row[2*n:], row[:n], nexts).Get(body.Results[n:])
	})...)
}

// emit builds t with the length and the direction of another Scan.
func (t Total) emit(b *ir.Builder, like *ir.Op, start, terms *ir.Value) []*ir.Value {
	attrs := ir.Attrs{Kind: ir.Scan, Sizes: like.Sizes, Reverse: like.Reverse}
	return b.Loop(attrs, []*ir.Value{start}, []*ir.Value{terms}, func(b *ir.Builder, _ *ir.Value, carries, rows []*ir.Value) []*ir.Value {
		next := b.Apply(t.Fn, carries[0], rows[0])
		if t.Exclusive {
			return []*ir.Value{next, carries[0]}
		}
		return []*ir.Value{next, next}
	})
}
