package inplace

import (
	"slices"

	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/passes/internal/flow"
	"github.com/aotc/aotc/passes/internal/tuning"
)

// rotateRoles rewrites a loop whose indexed carries change places at each step, as two buffers
// do. The arrays stay where they are, and a phase says which plays which part.
//
//	scan(a, b) { f(b), a }  =>  scan(a, b, phase) { switch phase { a, f(b), 1 } { f(a), b, 0 } }
func rotateRoles(f subject) *ir.Func {
	cycles := map[*ir.Op][]int{}
	f.Body.Walk(func(op *ir.Op) {
		for i := 0; i < op.Carries && cycles[op] == nil; i++ {
			cycle := cycleFrom(op, i)
			if slices.ContainsFunc(cycle, func(i int) bool { return f.versions().indexes(operandParam(op, i), flow.Set{}) }) {
				cycles[op] = cycle
			}
		}
	})
	return rewrite(f.Func, cycles, withPhase)
}

// cycleFrom returns carries of a loop, starting with first, each of which a step makes from
// the next and the last from the first. It returns nil unless there are several.
func cycleFrom(loop *ir.Op, first int) (cycle []int) {
	body := loop.Regions[0]
	for i := first; len(cycle) < tuning.MaxRotation; {
		from := origins(body.Results[i])
		if cycle = append(cycle, i); len(from) != 1 || !from[0].Equal(body.Results[i].Type) {
			return nil
		}
		switch i = slices.Index(body.Params[1:1+loop.Carries], from[0]); {
		case i == first && len(cycle) > 1:
			return cycle
		case i < 0 || slices.Contains(cycle, i):
			return nil
		}
	}
	return nil
}

func withPhase(b *ir.Builder, op *ir.Op, args []*ir.Value, cycle []int, rule ir.Rule) []*ir.Value {
	operands, captures := op.Split(args)
	n, k := op.Carries, len(cycle)
	// turned moves the values at the cycle's places back along it.
	turned := func(values []*ir.Value, by int) []*ir.Value {
		moved := slices.Clone(values)
		for m, i := range cycle {
			moved[i] = values[cycle[(m+by)%k]]
		}
		return moved
	}
	inEachPhase := func(b *ir.Builder, phase *ir.Value, build func(b *ir.Builder, phase int) []*ir.Value) []*ir.Value {
		return b.Branch(ir.Attrs{Kind: ir.Switch}, []*ir.Value{phase}, ir.Map(ir.Range(0, k), func(phase int) *ir.Region {
			return b.Block(func(b *ir.Builder) []*ir.Value { return build(b, phase) })
		})...)
	}
	out := b.Loop(op.Attrs, append(operands[:n:n], b.Int(0)), operands[n:], func(b *ir.Builder, step *ir.Value, carries, rows []*ir.Value) []*ir.Value {
		return inEachPhase(b, carries[n], func(b *ir.Builder, phase int) []*ir.Value {
			next := b.InlineWith(op.Regions[0], slices.Concat([]*ir.Value{step}, turned(carries[:n], phase), rows, captures), rule)
			following := (phase + 1) % k
			return slices.Insert(turned(next, k-following), n, b.Int(int64(following)))
		})
	})
	last := inEachPhase(b, out[n], func(_ *ir.Builder, phase int) []*ir.Value { return turned(out[:n], phase) })
	return slices.Concat(last, out[n+1:])
}
