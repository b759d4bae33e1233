package lower

import (
	"slices"

	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/ir/kernel"
	"github.com/aotc/aotc/ir/loop"
	"github.com/aotc/aotc/passes/internal/flow"
	"github.com/aotc/aotc/passes/internal/lower/buffer"
	"github.com/aotc/aotc/passes/internal/lower/emit"
	"github.com/aotc/aotc/passes/internal/running"
	"github.com/aotc/aotc/passes/internal/tuning"
)

func (g *block) control(s *kernel.Step) {
	op := s.Op()
	captures := ir.Map(op.Captured(), g.lookUp)
	switch op.Kind {
	case ir.Scan, ir.While:
		if g.HasWarps() && !g.InLane && running.Is(op) {
			g.runningTotal(op)
			return
		}
		g.loop(s, captures)
	case ir.Switch, ir.Sized:
		g.branch(s, captures)
	case ir.Tile:
		g.tile(s, captures)
	case ir.Record:
		start := g.B.Add(&loop.Instr{Kind: loop.Record, Type: loop.Scalar(ir.I64)})
		lowerBlock(g.Scope, s.Blocks[0], captures, nil)
		g.B.Do(loop.Recorded, 0)
		g.Set(op.Results[0], buffer.Binding{Scalar: start})
		if g.logged == nil {
			g.logged = start
		}
	default:
		panic(ir.NoRule("lowering", op.Kind))
	}
}

// state holds the values that cross the edge of a block: variables for the scalars, and memory for the arrays.
type state struct {
	vars  []*loop.Instr
	views []*buffer.View
}

func newState(n int) state { return state{make([]*loop.Instr, n), make([]*buffer.View, n)} }

func (st state) get(b *loop.Builder) []buffer.Binding {
	bindings := ir.Map(st.views, func(v *buffer.View) buffer.Binding { return buffer.Binding{Array: v} })
	for i, v := range st.vars {
		if v != nil {
			bindings[i].Scalar = b.Get(v)
		}
	}
	return bindings
}

func (st state) set(b *loop.Builder, scalars []*loop.Instr) {
	for i, v := range st.vars {
		if v != nil {
			b.Set(v, scalars[i])
		}
	}
}

// scalars reads the variables. It has nil for each array.
func (st state) scalars(b *loop.Builder) []*loop.Instr {
	return ir.Map(st.get(b), func(x buffer.Binding) *loop.Instr { return x.Scalar })
}

// finish says where some results are: each is among the scalars or among the views.
func (g *block) finish(results []*ir.Value, scalars []*loop.Instr, views []*buffer.View) {
	for i, view := range views {
		g.Set(results[i], buffer.Binding{Scalar: scalars[i], Array: view})
	}
}

// A loopBody builds step i of a loop.
type loopBody func(s emit.Scope, i *loop.Instr)

func (g *block) loop(step *kernel.Step, captures []buffer.Binding) {
	op := step.Op()
	n := op.Carries
	xs := ir.Map(op.Operands()[n:], g.lookUp)
	g.startVersions(step)
	views := ir.Map(op.Results[:n], func(v *ir.Value) *buffer.View { return g.Of(v).Array })
	ys := ir.Map(op.Results[n:], g.place)
	run := func(s emit.Scope) []*loop.Instr {
		carries := state{make([]*loop.Instr, n), views}
		for i, v := range op.Args[:n] {
			if v.Rank() == 0 {
				carries.vars[i] = s.B.Var(g.Of(v).Scalar)
			}
		}
		twins := g.twins(s, step, views)
		g.steps(s, op, carries, func(s emit.Scope, i *loop.Instr) {
			if s.InStep = true; s.Depth > 0 || op.Kind == ir.While {
				s.Depth++
			}
			current, next := twins.turn(s.B, views)
			rows := ir.Map(xs, func(x buffer.Binding) buffer.Binding { return readRow(s, x.Array, i, op.Reverse) })
			outs := slices.Concat(next, ir.Map(ys, func(y *buffer.View) *buffer.View { return s.Row(y, i) }))
			scalars := lowerBlock(s, step.Blocks[0], slices.Concat([]buffer.Binding{{Scalar: i}}, state{carries.vars, current}.get(s.B), rows, captures), outs)
			carries.set(s.B, scalars)
			storeScalars(s, scalars[n:], outs[n:])
		})
		g.settle(s, op, twins, views)
		return carries.scalars(s.B)
	}
	if !op.IsMap() && g.mayBeOneKernel(op) {
		g.finish(op.Results, g.onWarpOrHost(op, run), views)
	} else {
		g.finish(op.Results, run(g.Scope), views)
	}
}

// steps builds the loop itself.
func (g *block) steps(s emit.Scope, op *ir.Op, carries state, body loopBody) {
	switch {
	case op.Kind == ir.While:
		repeatWhile(s, carries.vars[0], body)
	case op.IsMap() && !s.InLane:
		g.mapped(op, body)
	case op.Reverse:
		backward(s, s.Size(op.Sizes[0]), body)
	default:
		s.For(s.B.Int(0), s.Size(op.Sizes[0]), 1, body)
	}
}

// readRow returns row i of x. If the rows do not follow each other in memory, it says how to prefetch one.
func readRow(s emit.Scope, x *buffer.View, i *loop.Instr, reverse bool) buffer.Binding {
	row, ahead := s.Row(x, i), tuning.PrefetchRows
	if reverse {
		ahead = -ahead
	}
	if !x.Strides[0].Equal(row.Shape.Elements()) {
		row.Ahead = x.Strides[0].Mul(ir.Int(ahead))
	}
	return s.Read(row)
}

// repeatWhile runs body for as long as a variable is true.
func repeatWhile(s emit.Scope, more *loop.Instr, body loopBody) {
	steps := s.B.Var(s.B.Int(0))
	s.B.Repeat(func(b *loop.Builder) {
		b.Do(loop.Exit, 0, b.Apply(ir.Not, b.Get(more)))
		i := b.Get(steps)
		body(s.In(b), i)
		b.Set(steps, b.Apply(ir.Add, i, b.Int(1)))
	})
}

// backward runs body for i = n-1, ..., 0. Lanes with fewer steps start late, so that all
// are at the same step, and read their tapes as one vector.
func backward(s emit.Scope, n *loop.Instr, body loopBody) {
	most := s.Most(n)
	s.For(s.B.Int(0), most, 1, func(s emit.Scope, done *loop.Instr) {
		i := s.B.Apply(ir.Sub, s.B.Apply(ir.Sub, most, s.B.Int(1)), done)
		if most == n {
			body(s, i)
		} else {
			s.If(s.B.Apply(ir.Lt, i, n), func(s emit.Scope) { body(s, i) })
		}
	})
}

func (g *block) branch(step *kernel.Step, captures []buffer.Binding) {
	op := step.Op()
	results := newState(len(op.Results))
	for i, v := range op.Results {
		if v.Rank() > 0 {
			results.views[i] = g.placeResult(step, i)
		}
	}
	cases := func(leave func(emit.Scope, []*loop.Instr)) {
		g.cases(op, func(s emit.Scope, i int) { leave(s, lowerBlock(s, step.Blocks[i], captures, results.views)) })
	}
	if g.HasWarps() && !g.Confined() && op.Kind == ir.Switch && flow.BySizes(op.Args[0]) && op.Contains(givesArrays) {
		g.finish(op.Results, g.throughMemory(op.Results, cases), results.views)
		return
	}
	for i, v := range op.Results {
		if v.Rank() == 0 {
			results.vars[i] = g.B.Var(g.B.Const(loop.Scalar(v.DType), 0))
		}
	}
	cases(func(s emit.Scope, scalars []*loop.Instr) { results.set(s.B, scalars) })
	g.finish(op.Results, results.scalars(g.B), results.views)
}

func givesArrays(op *ir.Op) bool {
	return slices.ContainsFunc(op.Results, func(v *ir.Value) bool { return v.Rank() > 0 })
}

// cases builds the choice that a Switch makes among its regions, or the entry to the one region of a Sized.
func (g *block) cases(op *ir.Op, run func(s emit.Scope, i int)) {
	operand := g.Of(op.Args[0]).Scalar
	if op.Kind == ir.Sized {
		if g.HasWarps() && !g.Confined() && op.Contains(givesArrays) { // or each launch would wait for the card, to learn its own size
			operand = g.B.Add(&loop.Instr{Kind: loop.Fetch, Type: operand.Type, Args: []*loop.Instr{operand}})
		}
		s := g.Bind(op.Names[0], g.B.Apply(ir.Max, operand, g.B.Int(0)))
		s.WithInnerFrame("the computed size "+op.Names[0], func(s emit.Scope) { run(s, 0) })
		return
	}
	g.B.Switch(operand, len(op.Regions), func(b *loop.Builder, i int) {
		// Other branches share the frame, so that a warm call has the memory for any of them.
		if s := g.In(b); flow.BySizes(op.Args[0]) {
			s.WithInnerFrame("a branch that the sizes choose", func(s emit.Scope) { run(s, i) })
		} else {
			run(s, i)
		}
	})
}
