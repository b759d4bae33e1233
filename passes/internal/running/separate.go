package running

import (
	"slices"

	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/passes/internal/flow"
)

// Separable reports whether op is a Scan that can be taken apart into Totals, and work in which no step waits for another.
// It must read or stack rows as large as all that a step makes, so that making that for all its steps takes no more memory.
func Separable(op *ir.Op) bool {
	if op.Kind != ir.Scan || op.Carries == 0 || isShort(op) {
		return false
	}
	body := op.Regions[0]
	if slices.ContainsFunc(body.Ops, func(inner *ir.Op) bool { return !inner.Kind.Has(ir.Fusible) }) {
		return false
	}
	carries := body.Params[1 : 1+op.Carries]
	waits, rows := dependents(body, carries...), slices.Concat(op.Own(body)[1+op.Carries:], body.Results[op.Carries:])
	fitsRow := func(v *ir.Value) bool {
		return slices.ContainsFunc(rows, func(row *ir.Value) bool { return v.Shape.Elements().AtMost(row.Shape.Elements()) })
	}
	for i, carry := range carries {
		if _, term := update(carry, body.Results[i]); term == nil || waits[term] || !fitsRow(carry) {
			return false
		}
	}
	moves := dependents(body, op.Own(body)...)
	return !slices.ContainsFunc(body.Ops, func(inner *ir.Op) bool { return moves.Any(inner.Results) && !fitsRow(inner.Results[0]) })
}

// dependents returns some values of a region, and all that its ops compute from them.
func dependents(r *ir.Region, values ...*ir.Value) flow.Set {
	all := flow.Set{}
	for _, v := range values {
		all[v] = true
	}
	for _, op := range r.Ops {
		all[op.Results[0]] = all.Any(op.Results) || all.Any(op.Args)
	}
	return all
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
	moving := dependents(body, slices.Concat(body.Params[:1], op.Own(body)[1+n:])...)
	var finals, before, after []*ir.Value
	for i, start := range starts {
		fn, term := update(body.Params[1+i], body.Results[i])
		c, subtracts := course{op, i, fn, start}, fn == ir.Sub
		if subtracts {
			c.fn = ir.Add
		}
		termOf := func(b *ir.Builder, row []*ir.Value) []*ir.Value {
			x := step(b, row, starts, nil)[term]
			if subtracts {
				x = b.Apply(ir.Neg, x)
			}
			return []*ir.Value{x}
		}
		var last, own, next *ir.Value
		if moving[term] {
			last, own, next = c.byTotals(b, b.Vmap(rows, termOf)[0])
		} else {
			last, own, next = c.bySteadyTerm(b, termOf(b, ir.Map(rows, func(v *ir.Value) *ir.Value { return b.Zeros(v.Row()) }))[0])
		}
		finals, before, after = append(finals, last), append(before, own), append(after, next)
	}
	if len(op.Results) == n {
		return finals
	}
	return append(finals, b.Vmap(slices.Concat(before, after, rows), func(b *ir.Builder, row []*ir.Value) []*ir.Value {
		nexts := ir.Env{}
		nexts.Set(body.Results[:n], row[n:2*n])
		return step(b, row[2*n:], row[:n], nexts).Get(body.Results[n:])
	})...)
}

// A course is what becomes of one carry of a Scan. Its methods return the last value, and those before and after each step.
type course struct {
	scan  *ir.Op
	place int
	fn    ir.Fn
	start *ir.Value
}

func (c course) byTotals(b *ir.Builder, terms *ir.Value) (last, before, after *ir.Value) {
	inclusive := Total{Fn: c.fn}.emit(b, c.scan.Attrs, c.start, terms, terms.DType)
	exclusive := Total{Fn: c.fn, Exclusive: true}.emit(b, c.scan.Attrs, c.start, terms, terms.DType)
	// The last value comes from a loop that is needed anyway, if there is one.
	body := c.scan.Regions[0]
	switch stacked := body.Results[c.scan.Carries:]; {
	case dependents(body, body.Results[c.place]).Any(stacked):
		last = inclusive[0]
	case dependents(body, body.Params[1+c.place]).Any(stacked):
		last = exclusive[0]
	default:
		last = b.Apply(c.fn, c.start, b.Reduce(c.fn, terms, []int{0}))
	}
	return last, exclusive[1], inclusive[1]
}

// bySteadyTerm is for a term that is the same in each step, and so needs no loop at all.
func (c course) bySteadyTerm(b *ir.Builder, term *ir.Value) (last, before, after *ir.Value) {
	valueAfter := func(b *ir.Builder, steps *ir.Value) *ir.Value {
		all := term
		if c.fn == ir.Add {
			all = b.Apply(ir.Mul, b.Convert(steps, term.DType), term)
		}
		return b.Apply(ir.Select, b.Apply(ir.Eq, steps, b.Int(0)), c.start, b.Apply(c.fn, c.start, all))
	}
	n := c.scan.Sizes[0]
	done := b.Iota(n)
	if c.scan.Reverse {
		done = b.Apply(ir.Sub, b.Apply(ir.Sub, b.DimValue(n), b.Int(1)), done)
	}
	both := b.Vmap([]*ir.Value{done}, func(b *ir.Builder, done []*ir.Value) []*ir.Value {
		return []*ir.Value{valueAfter(b, done[0]), valueAfter(b, b.Apply(ir.Add, done[0], b.Int(1)))}
	})
	return valueAfter(b, b.DimValue(n)), both[0], both[1]
}
