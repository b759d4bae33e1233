package emit

import (
	"math/bits"

	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/ir/loop"
	"github.com/aotc/aotc/passes/internal/tuning"
)

// insertPolls makes every loop count its work, so that native code returns to Go often enough
// to be cancelled and to let the garbage collector run. A unit is about half a nanosecond.
func insertPolls(p *loop.Program, warps bool) {
	c := counter{map[*loop.Func]int64{}, warps}
	for _, f := range p.Funcs {
		c.uncounted[f] = c.block(f.Body)
	}
	c.block(p.Body)
}

type counter struct {
	uncounted map[*loop.Func]int64 // the work that each function does outside its loops, which its callers count
	warps     bool                 // each lane is a thread, so a gather or a division does not take them in turn
}

// block returns the work that it leaves uncounted.
func (c counter) block(block *loop.Block) (cost int64) {
	b := loop.NewBuilder()
	for _, in := range block.Instrs {
		b.Add(in)
		cost += c.instrCost(in) + c.uncounted[in.Callee]
		var inner int64
		for _, nested := range in.Blocks {
			inner = max(inner, c.block(nested))
		}
		switch {
		case in.Short:
			// Steps are powers of two.
			trips := b.Apply(ir.Shr, b.Apply(ir.Sub, in.Args[1], in.Args[0]), b.Int(int64(bits.TrailingZeros64(uint64(in.N)))))
			b.Do(loop.Poll, 0, b.Apply(ir.Mul, trips, b.Int(inner+1)))
		case in.Kind == loop.For, in.Kind == loop.Repeat:
			end := loop.NewBuilder()
			end.Block = in.Blocks[0]
			end.Do(loop.Poll, 0, end.Int(inner+1))
		default:
			cost += inner
		}
	}
	block.Instrs = b.Block.Instrs
	return cost
}

func (c counter) instrCost(in *loop.Instr) int64 {
	inTurn := func(vector *loop.Instr) int64 {
		if c.warps {
			return 1
		}
		return int64(vector.Type.Lanes)
	}
	switch {
	case in.Kind == loop.Gather, in.Kind == loop.Scatter:
		return 8 * inTurn(in.Args[1])
	case in.Kind == loop.Load, in.Kind == loop.Store:
		return 4
	case in.Kind != loop.Apply:
		return 0
	case (in.Fn == ir.Div || in.Fn == ir.Rem) && in.Type.DType.IsInt():
		return 20 * inTurn(in)
	}
	return int64(FnCost(in.Fn))
}

// FnCost is the rough cost of fn, where an addition costs 1.
func FnCost(fn ir.Fn) int {
	switch {
	case fn.IsElementary():
		return tuning.ElementaryCost
	case fn == ir.Div, fn == ir.Rem, fn == ir.Sqrt:
		return tuning.DivisionCost
	}
	return 1
}
