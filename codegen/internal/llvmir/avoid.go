package llvmir

// This file keeps code away from two mistakes of LLVM's, both seen in version 14.

import (
	"math"

	ll "github.com/llir/llvm/ir"
	"github.com/llir/llvm/ir/enum"
	"github.com/llir/llvm/ir/value"

	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/ir/loop"
)

// choose returns x if p, and otherwise y. LLVM makes a minimum or maximum of a choice by a comparison
// with zero, which changes the sign of a zero: on arm64 of any, and on amd64 of a constant -0. Such a
// comparison is made again, with the nearest other number.
func (f *function) choose(t loop.Type, p, x, y value.Value) *ll.InstSelect {
	is := func(v value.Value, bits ir.Scalar) bool { return v.Ident() == filled(t, bits).Ident() }
	minus := t.DType.FromFloat(math.Copysign(0, -1))
	isZero := func(v value.Value) bool { _, ok := v.(literal); return ok && (is(v, 0) || is(v, minus)) }
	risky := func(v value.Value) bool { return isZero(v) && (f.Arch == ARM64 || is(v, minus)) }
	if less, ok := p.(*ll.InstFCmp); ok && less.Pred == enum.FPredOLT && less.X.Type().Equal(x.Type()) && (risky(x) || risky(y)) {
		const least = 1
		if isZero(less.X) {
			p = f.at.NewFCmp(enum.FPredOLE, filled(t, least), less.Y)
		} else if isZero(less.Y) {
			p = f.at.NewFCmp(enum.FPredOLE, less.X, filled(t, minus|least))
		}
	}
	return f.at.NewSelect(p, x, y)
}

// roundToOdd returns a 64-bit integer that an f64 holds exactly, and that rounds to the f32 that x does.
// For arm64 LLVM converts vectors through f64, and so would round twice.
func (f *function) roundToOdd(x value.Value, t loop.Type) value.Value {
	const lost, exact ir.Scalar = 1<<11 - 1, 1 << 53
	sticky := f.at.NewAdd(f.at.NewAnd(x, filled(t, lost)), filled(t, lost))
	odd := f.at.NewAnd(f.at.NewOr(x, sticky), filled(t, ^lost))
	return f.at.NewSelect(f.at.NewICmp(enum.IPredULT, f.integer(ir.Abs, t, x, x), filled(t, exact)), x, odd)
}
