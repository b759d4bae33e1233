package schedule

import (
	"math"

	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/passes/internal/simplify"
)

// DomainTests spares a derivative the logarithm that it computes only to see if that is NaN, as a backward
// loop would in each step. It comes after all derivatives, since the next one would lose the NaN.
//
//	y = log x; select (eq y, y), a, y  =>  select (le 0, x), a, NaN
func DomainTests(f *ir.Func) *ir.Func {
	if !f.Body.Contains(testsLogarithm) {
		return f
	}
	var rule ir.Rule
	rule = func(b *ir.Builder, op *ir.Op, args []*ir.Value) []*ir.Value {
		switch {
		case testsLogarithm(op):
			log, least := args[0].Op, 0.0
			if log.Fn == ir.Log1p {
				least = -1
			}
			return []*ir.Value{b.Apply(ir.Le, b.Full(args[0].Type, least), log.Args[0])}
		case op.Fn == ir.Select && testsLogarithm(op.Args[0].Op) && op.Args[0].Op.Args[0] == op.Args[2]:
			args[2] = b.Full(args[2].Type, math.NaN())
		}
		return b.CopyWith(op, args, rule)
	}
	return simplify.Func(f.Transform(rule))
}

// testsLogarithm reports whether op, which may be nil, compares a logarithm with itself.
func testsLogarithm(op *ir.Op) bool {
	if op == nil || op.Fn != ir.Eq || op.Args[0] != op.Args[1] {
		return false
	}
	log := op.Args[0].From(ir.Elementwise)
	return log != nil && (log.Fn == ir.Log || log.Fn == ir.Log1p)
}
