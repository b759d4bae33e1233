package ptx

import (
	"slices"

	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/ir/loop"
	"github.com/aotc/aotc/runtime/cuda/plan"
)

// A placement says where each instruction outside the Parallels runs. The host works out
// sizes and addresses, and runs the loops and branches that launch kernels. Whatever
// depends on data stays on the device, so the host waits only for what decides its path.
type placement struct {
	hosted map[*loop.Instr]bool // must be on the host, or holds something that must
	device map[*loop.Instr]bool // is on the device; all the rest is on the host
	used   map[*loop.Instr]bool // has an effect, or is needed by something that has
	// repeatable holds the length of each device value that any kernel can compute for itself.
	repeatable map[*loop.Instr]int
}

// maxRepeat bounds the instructions that are computed again in each kernel to spare a launch.
const maxRepeat = 200

func place(body *loop.Block) placement {
	p := placement{
		hosted: map[*loop.Instr]bool{}, device: map[*loop.Instr]bool{},
		used: map[*loop.Instr]bool{}, repeatable: map[*loop.Instr]int{},
	}
	p.findHosted(body)
	// A variable that moves to the device takes its earlier uses along, so one pass may not be enough.
	for moved := true; moved; {
		before := len(p.device)
		p.spread(body)
		moved = len(p.device) > before
	}
	body.Walk(func(in *loop.Instr) {
		if in.Kind.Has(loop.Pure) {
			p.measure(in)
		} else {
			p.use(in)
		}
	})
	return p
}

// walk visits in and everything in its blocks.
func walk(in *loop.Instr, visit func(*loop.Instr)) {
	(&loop.Block{Instrs: []*loop.Instr{in}}).Walk(visit)
}

// measure notes a pure instruction as repeatable, if it is on the device and is short enough.
func (p placement) measure(in *loop.Instr) {
	length := 1
	for _, arg := range in.Args {
		if p.device[arg] && p.repeatable[arg] == 0 {
			return
		}
		length += p.repeatable[arg]
	}
	if p.device[in] && length <= maxRepeat {
		p.repeatable[in] = length
	}
}

func (p placement) use(in *loop.Instr) {
	if !p.used[in] {
		p.used[in] = true
		for _, arg := range in.Args {
			p.use(arg)
		}
	}
}

// findHosted fills p.hosted, and reports whether b has any such thing.
func (p placement) findHosted(b *loop.Block) (found bool) {
	for _, in := range b.Instrs {
		hosted := in.Kind.Has(loop.Hosted)
		for _, inner := range in.Blocks {
			if in.Kind != loop.Parallel && p.findHosted(inner) {
				hosted = true
			}
		}
		if hosted {
			p.hosted[in], found = true, true
		}
	}
	return found
}

// spread moves to the device what depends on it, and reports whether b has any such thing.
func (p placement) spread(b *loop.Block) (found bool) {
	for _, in := range b.Instrs {
		if in.Kind == loop.Parallel {
			continue
		}
		moves := p.device[in] || !p.hosted[in] && p.needsDevice(in)
		for _, inner := range in.Blocks {
			if p.spread(inner) && !p.hosted[in] {
				moves = true
			}
		}
		if moves {
			found = true
			walk(in, func(in *loop.Instr) {
				p.device[in] = true
				if in.Kind == loop.Get || in.Kind == loop.Set {
					p.device[in.Args[0]] = true
				}
			})
		}
	}
	return found
}

func (p placement) needsDevice(in *loop.Instr) bool {
	switch in.Kind {
	case loop.Exit, loop.Poll, loop.TooLarge:
		return false // they go where the code around them does
	case loop.Apply:
		if _, ok := hostOp(in); !ok {
			return true
		}
	case loop.Const, loop.Param, loop.Processors, loop.Offset, loop.Address, loop.Var, loop.Get, loop.Set, loop.For, loop.Repeat, loop.Switch:
	default:
		return true
	}
	return in.Type.Lanes > 1 || slices.ContainsFunc(in.Args, func(arg *loop.Instr) bool { return p.device[arg] })
}

var (
	integerOps = map[ir.Fn]plan.Op{
		ir.Add: plan.Add, ir.Sub: plan.Sub, ir.Mul: plan.Mul, ir.Div: plan.Div, ir.Rem: plan.Rem, ir.Min: plan.Min, ir.Max: plan.Max,
		ir.And: plan.And, ir.Or: plan.Or, ir.Xor: plan.Xor, ir.Shl: plan.Shl, ir.Shr: plan.Shr,
		ir.Eq: plan.Eq, ir.Ne: plan.Ne, ir.Lt: plan.Lt, ir.Le: plan.Le,
		ir.Not: plan.Xor, ir.Neg: plan.Sub, ir.Abs: plan.Max,
	}
	floatOps = map[ir.Fn]plan.Op{ir.Add: plan.FloatAdd, ir.Mul: plan.FloatMul, ir.Abs: plan.FloatAbs, ir.Lt: plan.FloatLt, ir.Le: plan.FloatLe}
)

// hostOp returns the step for an Apply, if the host has one. For Not, Neg and Abs, host.apply adds the operand that is missing.
func hostOp(in *loop.Instr) (op plan.Op, ok bool) {
	switch from, to := in.Args[len(in.Args)-1].Type.DType, in.Type.DType; {
	case in.Fn == ir.Select:
		return plan.Select, true
	case in.Fn == ir.Bitcast, in.Fn == ir.Convert && from == ir.Bool && to == ir.I64:
		return plan.Move, true
	case in.Fn == ir.Convert:
		return plan.ToFloat, from == ir.I64 && to == ir.F64
	case in.Fn == ir.Not && from == ir.Bool:
		return plan.Eq, true
	case from == ir.F64:
		op, ok = floatOps[in.Fn]
	case from == ir.I64, from == ir.Bool:
		op, ok = integerOps[in.Fn]
	}
	return op, ok
}
