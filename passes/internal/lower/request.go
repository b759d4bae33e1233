package lower

import (
	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/ir/loop"
	"github.com/aotc/aotc/passes/internal/lower/buffer"
)

// request lowers an op that the runtime serves.
func (g *block) request(op *ir.Op) {
	switch op.Kind {
	case ir.Assert:
		values := ir.Map(op.Args, func(v *ir.Value) *loop.Instr { return g.Of(v).Scalar })
		g.B.If(g.B.Apply(ir.Not, values[0]), func(b *loop.Builder) { b.Do(loop.Fail, op.Index, values[1:]...) })
		if !g.InLane && !g.HasWarps() { // where the code goes on though no lane is running, or before a failure is known
			g.B.Assume(values[0])
		}
	case ir.Callback:
		// The host is given copies of the inputs, so that one that writes to them does no harm.
		inputs := ir.Map(op.Args, func(v *ir.Value) *loop.Instr { return g.denseCopy(v, op.Pos).Pointer })
		g.announce(op)
		g.ask(&loop.Instr{Kind: loop.Callback, N: int64(op.Index), Args: inputs}, op.Results)
	case ir.Replay:
		replay := &loop.Instr{Kind: loop.Replay, N: int64(op.Index), Type: loop.Scalar(ir.I64), Args: []*loop.Instr{g.Of(op.Args[0]).Scalar}}
		g.Set(op.Results[0], buffer.Binding{Scalar: replay})
		g.announce(op)
		g.ask(replay, op.Results[1:])
	case ir.Print:
		var words []*loop.Instr
		for _, v := range op.Args {
			words = append(append(words, ir.Map(v.Shape, g.Size)...), g.denseCopy(v, op.Pos).Pointer)
		}
		g.B.Do(loop.Print, op.Index, words...)
	case ir.Give:
		// A fused operand is computed straight into the result's memory.
		v := op.Args[0]
		to := g.B.Add(&loop.Instr{Kind: loop.Place, N: int64(op.Index), Type: loop.Pointer(v.DType), Args: ir.Map(op.Sizes, g.Size)})
		g.copy(op.Pos, move{buffer.Dense(to, v.Shape), v})
	default:
		panic(ir.NoRule("lowering", op.Kind))
	}
}

// announce tells the runtime the computed sizes of a callback's arrays, if there are any.
func (g *block) announce(op *ir.Op) {
	if len(op.Sizes) > 0 {
		g.B.Do(loop.Announce, op.Index, ir.Map(op.Sizes, g.Size)...)
	}
}

// ask makes a request whose last operands are the addresses for its results, which the host needs dense.
func (g *block) ask(request *loop.Instr, results []*ir.Value) {
	g.leave(results, func(outs []*buffer.View) {
		request.Args = append(request.Args, ir.Map(outs, func(v *buffer.View) *loop.Instr { return v.Pointer })...)
		g.B.Add(request)
	}, g.PlaceInScratch)
}
