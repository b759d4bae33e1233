package deriv

import (
	"slices"

	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/passes/internal/flow"
)

// JVP expands a JVP op whose region holds no JVP, VJP or Vmap.
func JVP(b *ir.Builder, op *ir.Op, args []*ir.Value) []*ir.Value {
	operands, captures := op.Split(args)
	n := len(operands) / 2
	y, dy := pushForward(b, op.Regions[0], slices.Concat(operands[:n], captures), operands[n:])
	return slices.Concat(y, orZeros(b, dy, y))
}

// pushForward copies r, with tangents for as many of its first parameters as are
// given, and returns its results and their tangents.
func pushForward(b *ir.Builder, r *ir.Region, args, tangents []*ir.Value) (y, dy []*ir.Value) {
	f := forward{flow.Derivatives(r).Between(given(r.Params, tangents), slices.Concat(r.Results, judged(r))), ir.Env{}}
	return f.region(b, r, args, tangents)
}

// given returns the floats among values whose match in others is not nil.
func given(values, others []*ir.Value) []*ir.Value {
	var chosen []*ir.Value
	for i, other := range others {
		if other != nil && values[i].DType.IsFloat() {
			chosen = append(chosen, values[i])
		}
	}
	return chosen
}

type forward struct {
	active  flow.Set
	tangent ir.Env
}

func (f forward) set(values, tangents []*ir.Value) {
	for i, t := range tangents {
		if f.active[values[i]] {
			f.tangent[values[i]] = t
		}
	}
}

func (f forward) region(b *ir.Builder, r *ir.Region, args, tangents []*ir.Value) (y, dy []*ir.Value) {
	f.set(r.Params, tangents)
	y = b.InlineWith(r, args, func(b *ir.Builder, op *ir.Op, args []*ir.Value) []*ir.Value {
		if op.Kind == ir.Worst {
			return worst(b, op, args, f.tangent.Get(op.Args))
		}
		if !f.active.Any(op.Results) {
			return ir.Copy(b, op, args)
		}
		y, dy := f.op(b, op, args, f.tangent.Get(op.Args))
		f.set(op.Results, dy)
		return y
	})
	return y, f.tangent.Get(r.Results)
}

func (f forward) op(b *ir.Builder, op *ir.Op, args, tangents []*ir.Value) (y, dy []*ir.Value) {
	switch op.Kind {
	case ir.Scan, ir.While:
		return f.loop(b, op, args, tangents)
	case ir.Switch, ir.Sized:
		return f.branch(b, op, args, tangents)
	case ir.Call:
		return f.call(b, op, args, tangents)
	case ir.Callback, ir.Replay:
		panic(noRule(op))
	default:
		y = ir.Copy(b, op, args)
		b.Pos = b.Pos.DerivativeOf(op)
		return y, f.tangents(b, op, args, y, tangents)
	}
}

// tangents returns those of y, the results of an op whose value is computed apart from them.
func (f forward) tangents(b *ir.Builder, op *ir.Op, args, y, tangents []*ir.Value) (dy []*ir.Value) {
	switch op.Kind {
	case ir.CustomJVP:
		checkCaptures(op, f.active)
		x, captures := op.Split(args)
		asDerivative(b, func() { dy = applyRule(b, op.Regions[1], x, y, tangents[:len(x)], captures) })
	case ir.Root:
		dy = []*ir.Value{newRoot(op, y[0], args).forward(b, tangents[1:])}
	case ir.Adaptive:
		asDerivative(b, func() { dy = f.adaptive(b, op, args, y, tangents) })
	case ir.Builtin:
		needFourier(op)
		dy = ir.Copy(b, op, orZeros(b, tangents, args))
	case ir.AsLinear:
		asDerivative(b, func() { dy = ir.Copy(b, op, onTangents(b, op, args, tangents)) })
	case ir.Missing:
		dy = missing(b, op, slices.Concat(args, tangents), op.Results)
	case ir.CustomVJP:
		if !op.Transposable {
			panic(noRule(op))
		}
		asPullback(b, op, func() { dy = transposed(b, op, args, tangents) })
	default:
		if len(given(args, tangents)) > 0 {
			dy = []*ir.Value{tangentOf(b, op, args, y[0], tangents)}
		}
	}
	return dy
}

// tangentOf returns the tangent of y, the result of an array op.
func tangentOf(b *ir.Builder, op *ir.Op, args []*ir.Value, y *ir.Value, tangents []*ir.Value) (sum *ir.Value) {
	switch {
	case op.Kind == ir.Elementwise && op.Fn == ir.Select:
		t := orZeros(b, tangents[1:], args[1:])
		return b.Apply(ir.Select, args[0], t[0], t[1])
	case op.Kind == ir.Elementwise:
		for i, t := range tangents {
			if t != nil {
				p := partialOf(b, op.Fn, args, y, i)
				sum = plus(b, sum, masked(b, p.mask, p.scale(b.Convert(t, y.DType))))
			}
		}
		return sum
	case op.Kind == ir.Reduce && op.Fn != ir.Add:
		p := extremePartial(b, op, args[0], y)
		return b.Reduce(ir.Add, masked(b, p.mask, p.scale(tangents[0])), op.Axes)
	case op.Kind == ir.Dot:
		if tangents[0] != nil {
			sum = b.Dot(tangents[0], args[1])
		}
		if tangents[1] != nil {
			sum = plus(b, sum, b.Dot(args[0], tangents[1]))
		}
		return sum
	case !op.Kind.Has(ir.Linear):
		panic(ir.NoRule("forward derivative", op.Kind))
	}
	needLinear(op)
	linear := slices.Clone(tangents)
	for i, x := range args {
		if !x.DType.IsFloat() {
			linear[i] = x
		}
	}
	return ir.Copy(b, op, orZeros(b, linear, args))[0]
}

// applyRule inlines the rule of a CustomJVP. It must be given a real zero for a missing tangent, so its products with
// that are left out, as those of a built-in op are. They would take time, and make a NaN of an infinite slope.
func applyRule(b *ir.Builder, rule *ir.Region, x, y, tangents, captures []*ir.Value) []*ir.Value {
	dx, missing := orZeros(b, tangents, x), flow.Set{}
	for i, t := range tangents {
		missing[dx[i]] = t == nil && dx[i].DType.IsFloat()
	}
	return b.InlineWith(rule, slices.Concat(x, y, dx, captures), func(b *ir.Builder, op *ir.Op, args []*ir.Value) []*ir.Value {
		scales := op.Kind == ir.Elementwise && (op.Fn == ir.Mul && missing.Any(args) || op.Fn == ir.Div && missing[args[0]])
		results := ir.Copy(b, op, args)
		if !scales && (op.Kind != ir.Broadcast || !missing[args[0]]) {
			return results
		}
		zeros := b.Zeros(results[0].Type)
		missing[zeros] = true
		return []*ir.Value{zeros}
	})
}

// realAt returns the tangents at the given places, with symbolic zeros made real.
func realAt(b *ir.Builder, tangents, values []*ir.Value, places []int) []*ir.Value {
	return orZeros(b, flow.Pick(tangents, places), flow.Pick(values, places))
}

// loop carries, reads and stacks a tangent beside each active value.
//
//	(c, x) -> (c, y)  =>  (c, dc, x, dx) -> (c, dc, y, dy)
func (f forward) loop(b *ir.Builder, op *ir.Op, args, tangents []*ir.Value) (y, dy []*ir.Value) {
	body, n := op.Regions[0], op.Carries
	operands, captures := op.Split(args)
	_, dcaptures := op.Split(tangents)
	xs := operands[n:]
	carried := f.active.Indices(body.Params[1 : 1+n])
	read := f.active.Indices(body.Params[1+n : 1+len(operands)])
	stacked := f.active.Indices(op.Results[n:])
	out := b.Loop(op.Attrs,
		slices.Concat(operands[:n], realAt(b, tangents, args, carried)),
		slices.Concat(xs, realAt(b, tangents[n:], xs, read)),
		func(b *ir.Builder, step *ir.Value, carries, rows []*ir.Value) []*ir.Value {
			y, dy := f.region(b, body,
				slices.Concat([]*ir.Value{step}, carries[:n], rows[:len(xs)], captures),
				slices.Concat([]*ir.Value{nil}, flow.Spread(n, carried, carries[n:]), flow.Spread(len(xs), read, rows[len(xs):]), dcaptures))
			return slices.Concat(y[:n], realAt(b, dy, y, carried), y[n:], realAt(b, dy[n:], y[n:], stacked))
		})
	ys, m := out[n+len(carried):], len(op.Results)-n
	return slices.Concat(out[:n], ys[:m]), slices.Concat(flow.Spread(n, carried, out[n:]), flow.Spread(m, stacked, ys[m:]))
}

func (f forward) branch(b *ir.Builder, op *ir.Op, args, tangents []*ir.Value) (y, dy []*ir.Value) {
	active, n := f.active.Indices(op.Results), len(op.Results)
	out := b.Branch(op.Attrs, args[:1], ir.Map(op.Regions, func(r *ir.Region) *ir.Region {
		return b.Block(func(b *ir.Builder) []*ir.Value {
			y, dy := f.region(b, r, args[1:], tangents[1:])
			return slices.Concat(y, realAt(b, dy, y, active))
		})
	})...)
	return out[:n], flow.Spread(n, active, out[n:])
}

// checkCaptures refuses a custom rule whose result varies with a value that its rule knows nothing of.
func checkCaptures(op *ir.Op, active flow.Set) {
	if f := op.Regions[0]; active.Any(f.Params[len(op.Own(f)):]) {
		panic(&ir.Error{
			Pos: op.Pos, Message: "a function with a custom derivative captures a value that is being differentiated, and the rule gives no derivative for it",
			Remedy: "pass that value as part of x, or wrap it in aot.StopGradient",
		})
	}
}
