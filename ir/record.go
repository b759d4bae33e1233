package ir

import "slices"

// Recorded makes r safe to evaluate many times, as derivatives do. If r runs
// callbacks, Recorded emits one run of it on args that logs their results, and
// returns a region that replays the log instead, with the arguments to give it:
// args and then the log's start. That one run also makes r's Prints.
//
//	y = callback x; z = mul y, w   =>   at = record { callback x }
//	                                    { at1, y = replay at, x; z = mul y, w }
func (b *Builder) Recorded(r *Region, args []*Value) (*Region, []*Value) {
	if !r.Contains(Is(Callback)) {
		return r, args
	}
	run := b.Block(func(b *Builder) []*Value {
		b.Inline(r, args)
		return nil
	})
	args = slices.Concat(args, b.Emit(Attrs{Kind: Record}, nil, []Type{i64Scalar}, run))

	// The replay is a closed region, so it is kept from any rewriting that looks outside it.
	detached := &Builder{Context: &Context{Pos: b.Pos}, Region: new(Region)}
	params := detached.Params(Types(args)...)
	last := len(params) - 1
	return detached.Return(replayed(detached, b.Silenced(r), params[:last], params[last])[1:]...), args
}

// replayed copies r with callbacks read from the log at cursor. It returns the
// next place in the log, then r's results.
func replayed(b *Builder, r *Region, args []*Value, cursor *Value) []*Value {
	results := b.InlineWith(r, args, func(b *Builder, op *Op, args []*Value) []*Value {
		if !op.Contains(Is(Callback)) {
			return Copy(b, op, args)
		}
		var results []*Value
		results, cursor = replayOp(b, op, args, cursor)
		return results
	})
	return slices.Insert(results, 0, cursor)
}

// replayOp copies an op that has callbacks in it. The cursor becomes one more result, or a
// loop's last carry, and next is its value after the op.
func replayOp(b *Builder, op *Op, args []*Value, cursor *Value) (results []*Value, next *Value) {
	operands, captures := op.Split(args)
	types := slices.Insert(Types(op.Results), 0, i64Scalar)
	threaded := func(r *Region) *Region {
		return b.Body(Types(op.Own(r)), func(b *Builder, params []*Value) []*Value {
			return replayed(b, r, slices.Concat(params, captures), cursor)
		})
	}
	switch op.Kind {
	case Callback:
		results = b.Emit(Attrs{Kind: Replay, Index: op.Index, Sizes: op.Sizes}, slices.Concat([]*Value{cursor}, args), types)
	case Record:
		// The inner log is a run of the outer one.
		return []*Value{cursor}, replayed(b, op.Regions[0], captures, cursor)[0]
	case Scan, While:
		n := op.Carries
		carries := slices.Concat(operands[:n], []*Value{cursor})
		results = b.Loop(op.Attrs, carries, operands[n:], func(b *Builder, step *Value, carries, rows []*Value) []*Value {
			out := replayed(b, op.Regions[0], slices.Concat([]*Value{step}, carries[:n], rows, captures), carries[n])
			return slices.Concat(out[1:n+1], out[:1], out[n+1:])
		})
		return slices.Concat(results[:n], results[n+1:]), results[n]
	case CustomJVP: // the rule passes over the cursor, whose tangent is 0
		x := Types(operands)
		rule := b.Body(slices.Concat(x, types, x), func(b *Builder, params []*Value) []*Value {
			dy := b.Inline(op.Regions[1], params[:len(x)], params[len(x)+1:], captures)
			return slices.Insert(dy, 0, b.Int(0))
		})
		results = b.Emit(op.Attrs, operands, types, threaded(op.Regions[0]), rule)
	case CustomVJP:
		x, y := len(operands), len(types)
		rule := b.Body(slices.Concat(Types(operands), types, types), func(b *Builder, params []*Value) []*Value {
			return b.Inline(op.Regions[1], params[:x], params[x+1:x+y], params[x+y+1:], captures)
		})
		results = b.Emit(op.Attrs, operands, types, threaded(op.Regions[0]), rule)
	case Vmap: // its callbacks are interleaved, so they have logged nothing
		return withoutCallbacks(b, op, args), cursor
	case Adaptive:
		return replayAdaptive(b, op, args, cursor)
	default:
		results = b.Emit(op.Attrs, operands, types, Map(op.Regions, threaded)...)
	}
	return results[1:], results[0]
}
