package llvmir

// This file moves the first few lanes of a vector, as the end of a row needs. Where their number is not a constant, it is
// written in assembly. Such moves are everywhere, and LLVM's time for a function grows with its branches times its values.

import (
	"fmt"
	"strings"

	ll "github.com/llir/llvm/ir"
	"github.com/llir/llvm/ir/enum"
	"github.com/llir/llvm/ir/types"
	"github.com/llir/llvm/ir/value"

	"github.com/aotc/aotc/ir"
)

// storeLeading stores the first n lanes of x, in pieces whose lengths are powers of two.
func (f *function) storeLeading(n int, t ir.DType, to, x value.Value) {
	for length, done := int(x.Type().(*types.VectorType).Len), 0; length > 0; length /= 2 {
		if done+length <= n {
			piece := f.part(x, done, length)
			place := f.at.NewGetElementPtr(stored(t), to, i64(int64(done)))
			f.at.NewStore(piece, f.cast(place, types.NewPointer(piece.Type()))).Align = ll.Align(t.Bytes())
			done += length
		}
	}
}

// copyLeading copies the leading lanes of a vector in memory, which are not all of them. A negative number counts as none.
func (f *function) copyLeading(s laneSet, t ir.DType, to, from value.Value) {
	lines, changed := copyOnAMD64(s.lanes, t.Bytes())
	if f.Arch == ARM64 {
		lines, changed = copyOnARM64(t.Bytes())
	}
	signature := types.NewFunc(types.Void, to.Type(), from.Type(), types.I64)
	assembly := ll.NewInlineAsm(types.NewPointer(signature), strings.Join(lines, "\n"), "r,r,r,~{memory},"+changed)
	assembly.SideEffect = true
	f.at.NewCall(assembly, to, from, f.at.NewSelect(f.at.NewICmp(enum.IPredSLT, s.leading, i64(0)), i64(0), s.leading))
}

// copyOnAMD64 returns assembly that copies $2 elements from $1 to $0, and the registers that it changes. It moves a piece for
// each bit of the number. So no piece straddles two registers of a vector that has just been stored, which would stall.
func copyOnAMD64(lanes, bytes int) (lines []string, changed string) {
	const widest = 16
	moves := map[int][2]string{
		1: {"vpbroadcastb %s, %%xmm15", "vpextrb $$0, %%xmm15, %s"},
		2: {"vpbroadcastw %s, %%xmm15", "vpextrw $$0, %%xmm15, %s"},
		4: {"vmovss %s, %%xmm15", "vmovss %%xmm15, %s"},
		8: {"vmovsd %s, %%xmm15", "vmovsd %%xmm15, %s"},

		widest: {"vmovups %s, %%xmm15", "vmovups %%xmm15, %s"},
	}
	lines = []string{"xorl %eax, %eax"}
	for length := lanes / 2; length > 0; length /= 2 {
		lines = append(lines, fmt.Sprintf("testb $$%d, ${2:b}", length), "jz 1f")
		size := length * bytes
		for at := 0; at < size; at += widest {
			move := moves[min(size, widest)]
			lines = append(lines, fmt.Sprintf(move[0], fmt.Sprint(at, "($1,%rax)")), fmt.Sprintf(move[1], fmt.Sprint(at, "($0,%rax)")))
		}
		lines = append(lines, fmt.Sprintf("addl $$%d, %%eax", size), "1:")
	}
	return lines, "~{rax},~{xmm15},~{flags}"
}

// copyOnARM64 is the same for arm64, where it is a loop. Loads need it too, so short code matters more.
func copyOnARM64(bytes int) (lines []string, changed string) {
	move := map[int]string{1: "b w17, [%s, x16]", 4: " w17, [%s, x16, lsl #2]", 8: " x17, [%s, x16, lsl #3]"}[bytes]
	return []string{
		"mov x16, $2",
		"1: subs x16, x16, #1",
		"b.lt 2f",
		"ldr" + fmt.Sprintf(move, "$1"),
		"str" + fmt.Sprintf(move, "$0"),
		"b 1b",
		"2:",
	}, "~{x16},~{x17},~{cc}"
}
