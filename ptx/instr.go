package ptx

import (
	"fmt"
	"slices"

	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/ir/loop"
)

const allLanes = "0xffffffff"

func (k *kernel) block(b *loop.Block) {
	for _, in := range b.Instrs {
		if k.host.used[in] && in.Kind != loop.Const {
			k.values[in] = k.instr(in)
		}
	}
}

// each makes a value of type t, one register at a time.
func each(t loop.Type, register func(i int) string) value {
	return ir.Map(ir.Range(0, perThread(t)), register)
}

func (k *kernel) instr(in *loop.Instr) value {
	args, t := ir.Map(in.Args, k.value), held(in.Type)
	switch in.Kind {
	case loop.Const:
		return value{k.constant(t, in.Data[0])}
	case loop.Table:
		return value{k.op(t, "mov.u64", k.host.tables.name(in.Type.DType, in.Data))}
	case loop.Apply:
		return each(in.Type, func(i int) string { return k.apply(in, ir.Map(args, func(v value) string { return v.at(i) })) })
	case loop.Splat, loop.Address:
		return args[0]
	case loop.Count:
		first := k.op(ir.I64, "mul.lo.s64", k.lane, fmt.Sprint(perThread(in.Type)))
		return each(in.Type, func(i int) string { return k.fromWord(t, k.op(ir.I64, "add.s64", first, fmt.Sprint(i))) })
	case loop.Part:
		return value{k.part(in, args[0])}
	case loop.Permute:
		return value{k.shuffle(in.Args[0].Type, args[0], args[1][0])}
	case loop.Zip:
		return slices.Concat(args...)
	case loop.Unzip:
		return value{args[0].at(int(in.N))}
	case loop.Any:
		some := args[0][0]
		for _, x := range args[0][1:] {
			some = k.op(t, "or.pred", some, x)
		}
		return value{k.op(t, "vote.sync.any.pred", some, allLanes)}
	case loop.Offset:
		k.shared[in] = k.shared[in.Args[0]]
		return value{k.offset(in.Args[0].Type.DType, args[0][0], args[1][0])}
	case loop.Var:
		return each(in.Type, func(int) string { return k.register(t) })
	case loop.Get:
		return each(in.Type, func(i int) string { return k.op(t, "mov."+bits(t), args[0][i]) })
	case loop.Set:
		for i, to := range args[0] {
			k.do("mov."+bits(held(in.Args[0].Type)), to, args[1].at(i))
		}
	case loop.Load, loop.Store, loop.Gather, loop.Scatter:
		return k.access(in, args)
	case loop.Exit:
		k.when(args[0][0], "bra", k.exit)
	case loop.For, loop.Repeat, loop.Switch:
		k.within(in, func() { k.control(in, args) })
	default:
		return k.service(in, args)
	}
	return nil
}

// part takes some lanes of a vector that is no wider than a warp.
func (k *kernel) part(in *loop.Instr, x value) string {
	own := k.op(ir.I64, "and.b64", k.lane, fmt.Sprint(in.Type.Lanes-1))
	return k.shuffle(in.Args[0].Type, x, k.op(ir.I64, "add.s64", own, fmt.Sprint(in.N)))
}

// shuffle gives each thread the x of the lane that it names.
func (k *kernel) shuffle(vector loop.Type, x value, lane string) string {
	if perThread(vector) > 1 {
		panic("ptx: cannot move the lanes of " + vector.String())
	}
	source := k.fromWord(ir.U32, lane)
	shuffle := func(x string) string { return k.op(ir.U32, "shfl.sync.idx.b32", x, source, "31", allLanes) }
	switch t := vector.DType; t.Bytes() {
	case 1:
		return k.op(t, "setp.ne.s32", shuffle(k.op(ir.U32, "selp.b32", "1", "0", x[0])), "0")
	case 4:
		return shuffle(x[0])
	default:
		half := func(x string) string { return k.toWord(ir.U32, shuffle(k.fromWord(ir.U32, x))) }
		return k.op(t, "or.b64", half(x[0]), k.op(t, "shl.b64", half(k.op(t, "shr.u64", x[0], "32")), "32"))
	}
}

// count runs body while the register i, which goes up by step, is below end.
func (k *kernel) count(i, end, step string, body func()) {
	top, after := k.fresh("L"), k.fresh("L")
	k.label(top)
	k.when(k.op(ir.Bool, "setp.le.s64", end, i), "bra", after)
	body()
	k.do("add.s64", i, i, step)
	k.do("bra", top)
	k.label(after)
}

func (k *kernel) control(in *loop.Instr, args []value) {
	switch in.Kind {
	case loop.For:
		k.values[in] = value{k.op(ir.I64, "mov.b64", args[0][0])}
		k.count(k.values[in][0], args[1][0], fmt.Sprint(in.N), func() { k.block(in.Blocks[0]) })
	case loop.Repeat:
		outer, top := k.exit, k.fresh("L")
		k.exit = k.fresh("L")
		k.label(top)
		k.block(in.Blocks[0])
		k.do("bra", top)
		k.label(k.exit)
		k.exit = outer
	default: // a Switch
		after, choice := k.fresh("L"), k.toWord(in.Args[0].Type.DType, args[0][0])
		for i, b := range in.Blocks[:len(in.Blocks)-1] {
			next := k.fresh("L")
			k.when(k.op(ir.Bool, "setp.ne.s64", choice, fmt.Sprint(i)), "bra", next)
			k.block(b)
			k.do("bra", after)
			k.label(next)
		}
		k.block(in.Blocks[len(in.Blocks)-1])
		k.label(after)
	}
}
