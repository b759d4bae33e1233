package ptx

import (
	"fmt"

	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/ir/loop"
)

func (k *kernel) offset(t ir.DType, pointer, n string) string {
	return k.op(ir.I64, "add.s64", pointer, k.times(ir.I64, n, t.Bytes()))
}

// An address is a register, and some bytes that the access itself adds to it.
type address struct {
	register string
	bytes    int64
}

func (a address) String() string { return fmt.Sprintf("[%s+%d]", a.register, a.bytes) }

// An element is what one of a thread's offsets leads to.
type element struct {
	pointer, offsets *loop.Instr
	lane             int
}

// address returns that of a gathered or scattered element. What all the lanes add is added last, so that accesses
// which differ only in that share the rest. ptxas does not reorder 64-bit sums in this way.
//
//	p + (v + s + 4) * 8  =>  [(p + v*8) + s*8 + 32]
func (k *kernel) address(pointer, offsets *loop.Instr, lane int) address {
	key, t := element{pointer, offsets, lane}, pointer.Type.DType
	a, known := k.addresses[key]
	switch sum := offsets.Kind == loop.Apply && offsets.Fn == ir.Add && k.isOwn(offsets); {
	case known:
	case pointer.Kind == loop.Offset && pointer.Args[0].Type == pointer.Type && isNear(pointer.Args[1]) && k.isOwn(pointer):
		a = k.address(pointer.Args[0], offsets, lane)
		a.bytes += int64(pointer.Args[1].Data[0]) * int64(t.Bytes())
	case sum && isNear(offsets.Args[1]):
		a = k.address(pointer, offsets.Args[0], lane)
		a.bytes += int64(offsets.Args[1].Data[0]) * int64(t.Bytes())
	case sum && offsets.Args[1].Kind == loop.Splat:
		a = k.address(pointer, offsets.Args[0], lane)
		a.register = k.offset(t, a.register, k.value(offsets.Args[1])[0])
	default:
		a.register = k.offset(t, k.value(pointer)[0], k.value(offsets).at(lane))
	}
	k.addresses[key] = a
	return a
}

// isOwn reports whether k has the operands of an instruction, and not only its value from the host or another kernel.
func (k *kernel) isOwn(in *loop.Instr) bool {
	return k.values[in.Args[0]] != nil && (k.values[in.Args[1]] != nil || in.Args[1].Kind == loop.Const)
}

// isNear reports whether n is a constant so small that a sum of many stays within an access's 32 bits.
func isNear(n *loop.Instr) bool { return n.Kind == loop.Const && n.Data[0] < 1<<16 }
