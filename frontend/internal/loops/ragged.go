package loops

import (
	"slices"

	"github.com/aotc/aotc/ir"
)

// An inner loop is ragged if its count is read from a table, as that over a row of a sparse matrix is. Such rows are mostly short,
// and vector code takes some 30 ns to start. It does not make that up if it must fetch or store its elements one at a time.
//
//	for k := start[j]; k < start[j+1]; k++ { y[row[k]] += a[k] * x[j] }

// Ragged is For for such a loop. It runs in order, unless its steps have much arithmetic or touch only consecutive elements.
func Ragged(b *ir.Builder, mark Mark, n ir.Size, inits []*ir.Value, step Step) []*ir.Value {
	l := newLoop(b, mark, n, inits, step)
	if slices.ContainsFunc(l.live, l.skipsAbout) && !slices.ContainsFunc(l.live, isHeavy) {
		return l.inOrderWithSums()
	}
	return l.emit(true)
}

// inOrderWithSums keeps in a variable what the steps add to one element of an array, so that each need not wait for the last one's store.
//
//	for k := ... { y[i] += f(k) }   =>   sum := 0; for k := ... { sum += f(k) }; y[i] += sum
func (l *loop) inOrderWithSums() []*ir.Value {
	starts, sums := slices.Clone(l.inits), make([]*ir.Op, len(l.inits))
	for k, init := range l.inits {
		if writes, reads := l.writes(k); len(writes) == 1 && len(reads) == 0 && l.addsToOneElement(writes[0]) {
			starts[k], sums[k] = l.nothing(ir.Add, init.DType), writes[0]
		}
	}
	last := l.b.Scan(l.n, starts, nil, func(b *ir.Builder, step *ir.Value, carries, _ []*ir.Value) []*ir.Value {
		return l.copyOps(b, l.live, step, carries, func(b *ir.Builder, op *ir.Op, args []*ir.Value) []*ir.Value {
			if slices.Contains(sums, op) {
				return []*ir.Value{b.Apply(ir.Add, args[0], args[1])}
			}
			return ir.Copy(b, op, args)
		}).Get(l.body.Results)
	})
	for k, write := range sums {
		if write != nil {
			last[k] = l.b.Scatter(ir.Add, l.inits[k], last[k], l.at(l.b.Int(0), write.Args[2:]...)...)
		}
	}
	return last
}

func (l *loop) addsToOneElement(write *ir.Op) bool {
	return write.Fn == ir.Add && write.Args[1].Rank() == 0 && !l.anyVaries(write.Args[2:])
}

// skipsAbout reports whether op reads or writes elements that are not next to those of the step before.
func (l *loop) skipsAbout(op *ir.Op) bool {
	var indices []*ir.Value
	switch op.Kind {
	case ir.Gather:
		indices = op.Args[1:]
	case ir.Scatter:
		_, indices = guard(op)
	default:
		return false
	}
	for axis, index := range indices {
		if slope, exact, affine := l.slope(index, 0); l.varies[index] && (!affine || !exact || slope != 1 || axis < op.Args[0].Rank()-1) {
			return true
		}
	}
	return false
}

// isHeavy reports whether op has work enough for vectors to pay, however its operands are fetched.
func isHeavy(op *ir.Op) bool {
	return op.Contains(func(op *ir.Op) bool { return op.Fn.IsElementary() || op.Kind == ir.Vmap })
}
