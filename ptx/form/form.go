// Package form lists the PTX instruction forms that aotc may print. The printer refuses
// any other, and the executor models each, so what is tested is all that reaches a GPU.
// It is part of the compiler and is not offered to programs.
//
// Besides instructions, a module has only these lines:
//
//	.version 6.3
//	.target sm_75
//	.address_size 64
//	.global .align 16 .b64 table0[2] = {0x1, 0x2};   // or .b8 or .b32
//	.visible .entry k0(.param .u64 p0, .param .u64 p1) .reqntid 128 .minnctapersm 2 {   // or only the first, or neither
//	.reg .pred %p<3>;                                // and .b32 %r<n>, .b64 %d<n>
//	.shared .align 16 .b8 shared0[1024];
//	L1:
//	}
//
// An instruction may have a guard, @%p1 or @!%p1. An operand is a register, an integer
// in decimal or hexadecimal (never for a float), an address such as [%d1] or [%d1+8], or
// a list such as {%d1, %d2}. Only mov.u32 reads %tid.x, %ctaid.x and %nctaid.x; only mov.u64
// takes the address of a table or of shared memory; and ld.param reads [p0].
package form

import (
	"slices"
	"strings"
)

// Header starts every module.
const Header = ".version 6.3\n.target sm_75\n.address_size 64\n"

// Each line stands for every way to pick one of the words between its bars.
var families = []string{
	"mov . pred|b32|b64|u32|u64",
	"selp . b32|b64",
	"and|or|xor|not . pred|b32|b64",
	"shl . b32|b64",
	"shr|div|rem|min|max . s32|u32|s64|u64",
	"add|sub|mul.lo|neg|abs . s32|s64",
	"setp . eq|ne|lt|le . s32|u32|s64|u64",

	// Without .rn, ptxas would fuse multiplies and adds on its own.
	"add|sub|mul|div|fma|sqrt . rn . f32|f64",
	"neg|abs . f32|f64",
	"setp . eq|neu|lt|le . f32|f64",

	"cvt . s64.s32|u64.u32|u32.u64|f64.f32|rn.f32.f64",
	"cvt . rmi|rni . f32.f32|f64.f64",
	"cvt.rzi . s32|u32|s64|u64 . f32|f64",
	"cvt.rn . f32|f64 . s32|u32|s64|u64",

	"ld.param|ld.relaxed.cta.global|ld.volatile.global|st.volatile.global|red.global.min . u64",
	"ld|st . global . u8|b32|b64|v4.b32|v2.b64",
	"ld|st . shared . b32|b64|v4.b32|v2.b64",

	// The member mask is always all lanes.
	"shfl.sync.idx.b32|vote.sync.any.pred|bar.warp.sync|bar.sync|bar.red.or.pred|bra|ret",
}

// All returns every form, in order.
func All() (forms []string) {
	for _, family := range families {
		made := []string{""}
		for _, part := range strings.Split(family, " . ") {
			var longer []string
			for _, start := range made {
				for word := range strings.SplitSeq(part, "|") {
					longer = append(longer, strings.TrimPrefix(start+"."+word, "."))
				}
			}
			made = longer
		}
		forms = append(forms, made...)
	}
	slices.Sort(forms)
	return forms
}
