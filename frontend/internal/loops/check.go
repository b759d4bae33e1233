package loops

import (
	"slices"

	"github.com/aotc/aotc/ir"
)

// An affine index is in range throughout if it is at the first step and the last. So a loop whose steps run
// together checks only those two, beforehand. If some steps skip the check, one that fails there proves nothing:
// the checks of all the steps are then made, in a branch that a correct program seldom takes.
//
//	for i := range n { if i != k { use(x[i]) } }   =>   if n > len(x) { for i := range n { if i != k { check(i) } } }

// isInterval reports whether the steps at which a condition holds have no gap.
func (l *loop) isInterval(condition *ir.Value) bool {
	switch fn, x, y := arithmetic(condition); {
	case !l.varies[condition]:
		return true
	case fn == ir.And:
		return l.isInterval(x) && l.isInterval(y)
	case fn == ir.Or:
		return !l.varies[x] && l.isInterval(y)
	case fn != ir.Lt && fn != ir.Le:
		return false
	case x.DType == ir.U64: // the check of an index, which takes in the negative ones
		converts, index, _ := arithmetic(x)
		return converts == ir.Convert && index.DType == ir.I64 && l.isAffine(index) && !l.varies[y]
	default:
		return x.DType == ir.I64 && l.isAffine(x) && l.isAffine(y)
	}
}

// isExact reports whether op is a check that passes in all steps just if it does in the first and the last.
func (l *loop) isExact(op *ir.Op) bool { return op.Kind == ir.Assert && l.isInterval(op.Args[0]) }

// assurance returns a condition on which op only makes checks that pass, and which holds in all steps if it does at the ends. It is nil if there is none.
func (l *loop) assurance(op *ir.Op) (safe *ir.Value) {
	switch {
	case op.Kind == ir.Assert:
		safe = op.Args[0]
		for fn, _, ok := arithmetic(safe); fn == ir.Or && !l.isInterval(safe); fn, _, ok = arithmetic(safe) {
			safe = ok
		}
	case op.Kind == ir.Switch && len(op.Results) == 0 && len(op.Regions[1].Ops) == 0: // as an inner loop has left
		_, safe, _ = arithmetic(op.Args[0])
	}
	if safe == nil || safe.DType != ir.Bool || !l.isInterval(safe) || slices.ContainsFunc(needed(l.body, op.Args, never), hasRegions) {
		return nil
	}
	return safe
}

// stridesByData reports whether op multiplies an index by a number that is not a size.
func (l *loop) stridesByData(op *ir.Op) bool {
	return op.Fn == ir.Mul && l.anyVaries(op.Args) && slices.ContainsFunc(op.Args, func(v *ir.Value) bool {
		from := l.outside(v).Op
		return !l.varies[v] && (from == nil || !from.Kind.Has(ir.Source))
	})
}

func never(*ir.Op) bool { return false }

func hasRegions(op *ir.Op) bool { return len(op.Regions) > 0 }

// checkEnds emits, before the loop, the checks that have an assurance.
func (l *loop) checkEnds() {
	defer func(pos ir.Pos) { l.b.Pos = pos }(l.b.Pos)
	b, safe := l.b, l.b.Full(ir.Type{DType: ir.Bool}, 1)
	empty := b.Apply(ir.Not, l.hasSteps())
	var doubtful []*ir.Op
	for _, op := range l.live {
		assurance := l.assurance(op)
		if assurance == nil {
			continue
		}
		b.Pos = op.Pos
		ends := []*ir.Value{b.Int(0), l.lastStep()}
		if !l.varies[assurance] {
			ends = ends[:1]
		} else if slices.ContainsFunc(needed(l.body, []*ir.Value{assurance}, never), l.stridesByData) {
			ends = append(ends, b.Apply(ir.Min, b.Int(1), l.lastStep())) // a huge stride could wrap round into range by the last
		}
		for _, step := range ends {
			if l.isExact(op) {
				args := l.at(step, op.Args...)
				args[0] = b.Apply(ir.Or, empty, args[0])
				b.Emit(op.Attrs, args, nil)
			} else {
				safe, doubtful = b.Apply(ir.And, safe, l.at(step, assurance)[0]), append(doubtful, op)
			}
		}
	}
	if doubtful == nil {
		return
	}
	checks := needed(l.body, nil, func(op *ir.Op) bool { return slices.Contains(doubtful, op) })
	b.If(b.Apply(ir.Or, empty, safe), func(*ir.Builder) []*ir.Value { return nil }, func(b *ir.Builder) []*ir.Value {
		return b.Scan(l.n, nil, nil, func(b *ir.Builder, step *ir.Value, _, _ []*ir.Value) []*ir.Value {
			l.copyOps(b, checks, step, l.inits, ir.Copy)
			return nil
		})
	})
}
