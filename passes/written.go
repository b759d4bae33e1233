package passes

import (
	"slices"

	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/passes/internal/simplify"
)

// AsWritten expands a traced function for the interpreter, and keeps it as near to its source as it can. So an op's
// line, its elements' indices and the steps of the loops around it are those that the program wrote. The result may be slow.
//
// Each call has its own copy of its callee, a Vmap is a Mapped loop, and no loop is cut into blocks. Nothing is folded or hoisted.
func AsWritten(f *ir.Func) (written *ir.Func, err error) {
	err = ir.Guard("expand as written", func() error {
		t := Target{machine: CPU.machine, asWritten: true}
		written = simplify.WithinLines(t.expand(f.Relative().Transform(ir.Deep(literally))))
		return written.Verify()
	})
	return written, err
}

func literally(b *ir.Builder, op *ir.Op, args []*ir.Value) []*ir.Value {
	operands, captures := op.Split(args)
	attrs := op.Attrs
	attrs.Checkpoint = false
	switch {
	case op.Kind == ir.Call:
		return b.InlineCall(op, args, literally)
	case op.Kind == ir.Vmap:
		return b.Loop(ir.Attrs{Kind: ir.Scan, Sizes: op.Sizes, Mapped: true}, nil, operands, func(b *ir.Builder, _ *ir.Value, _, rows []*ir.Value) []*ir.Value {
			return b.InlineWith(op.Regions[0], slices.Concat(rows, captures), literally)
		})
	case skipped(op) >= 0:
		return withSkippedSteps(b, op, args)
	}
	return b.Retype(op, attrs, args, func(v *ir.Value) ir.Type { return v.Type }, literally)
}

// A For that is Reversed and has MaxSteps does not get back to its first steps. It is traced as a shorter loop that adds their number to its own step.
//
//	scan[n] reverse { i -> j = add i, k; ... }  =>  scan[n+k] reverse { j -> if k <= j { i = sub j, k; ... } }

// skipped returns the place of k among the arguments of such a loop, and -1 for any other op.
func skipped(op *ir.Op) int {
	if op.Kind != ir.Scan || !op.Reverse || len(op.Operands()) != op.Carries || len(op.Results) != op.Carries || len(op.Regions[0].Ops) == 0 {
		return -1
	}
	body := op.Regions[0]
	first := body.Ops[0]
	if first.Pos != op.Pos || first.Kind != ir.Elementwise || first.Fn != ir.Add || first.Args[0] != body.Params[0] {
		return -1
	}
	if param := slices.Index(body.Params, first.Args[1]); param > op.Carries {
		return param - 1
	}
	return -1
}

func withSkippedSteps(b *ir.Builder, op *ir.Op, args []*ir.Value) []*ir.Value {
	starts, captures := op.Split(args)
	return b.Sized(args[skipped(op)], func(b *ir.Builder, k ir.Size) []*ir.Value {
		attrs := ir.Attrs{Kind: ir.Scan, Sizes: ir.Shape{op.Sizes[0].Add(k)}, Reverse: true}
		return b.Loop(attrs, starts, nil, func(b *ir.Builder, j *ir.Value, carries, _ []*ir.Value) []*ir.Value {
			return b.If(b.Apply(ir.Le, b.DimValue(k), j), func(b *ir.Builder) []*ir.Value {
				return b.InlineWith(op.Regions[0], slices.Concat([]*ir.Value{b.Apply(ir.Sub, j, b.DimValue(k))}, carries, captures), literally)
			}, func(*ir.Builder) []*ir.Value { return carries })
		})
	})
}
