package lower

import (
	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/passes/internal/lower/emit"
	"github.com/aotc/aotc/passes/internal/tuning"
)

// work estimates the work of op, which decides whether it is shared among threads.
func work(op *ir.Op) ir.Size {
	var inside ir.Size
	for _, r := range op.Runs() {
		for _, inner := range r.Ops {
			inside = inside.Add(work(inner))
		}
	}
	total := inside.Add(ir.Int(tuning.OpOverhead))
	switch op.Kind {
	case ir.Call:
		with := op.Callee.Binding(op.Sizes)
		for _, name := range inside.Names() {
			if _, parameter := with[name]; !parameter { // the callee binds it
				with[name] = ir.Int(tuning.TypicalTrips)
			}
		}
		return inside.Subst(with)
	case ir.Scan:
		return total.Mul(op.Sizes[0])
	case ir.While:
		return total.Mul(ir.Int(tuning.TypicalTrips))
	case ir.Tile:
		return total.Subst(map[string]ir.Size{op.Names[1]: op.Sizes[0]})
	case ir.Dot, ir.AddDot:
		right := op.Args[len(op.Args)-1]
		return total.Add(op.Results[0].Shape.Elements().Mul(right.Shape[right.Rank()-2]))
	case ir.Builtin:
		operand := op.Args[0].Shape
		if len(operand)-len(op.Batch()) == 1 {
			return total.Add(operand.Elements().Mul(ir.Int(tuning.PassesCost)))
		}
		return total.Add(operand.Elements().Mul(operand[len(operand)-1].Add(ir.Int(tuning.MoveCost))))
	case ir.Reduce:
		return total.Add(op.Args[0].Shape.Elements())
	case ir.Scatter:
		return total.Add(op.Args[1].Shape.Elements())
	default:
		for _, v := range op.Results {
			total = total.Add(v.Shape.Elements().Mul(ir.Int(emit.FnCost(op.Fn))))
		}
		return total
	}
}
