// Package nonzero has the kernels for [ir.Nonzero]. Each writes only within its result, whatever the mask holds.
package nonzero

import (
	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/passes/internal/lower/code"
)

// A block is the bools that one test of a vector can pass over. It is read in runs, whose steps are unrolled.
const (
	block = 64
	run   = 8
)

// OnCPU passes over each block that is all false. In the others it writes every place, and moves on only
// from those that are true, since a branch on each would be mispredicted.
func OnCPU(b code.Batch) {
	b.Each(b.Dims(0)[0], func() func(code.Item) {
		return func(item code.Item) {
			l := list{item[0], item[2].Start, b.Dim(b.Dims(2)[0]), b.Var(b.Int(0))}
			n := b.Dim(b.Dims(0)[0])
			whole := n.RoundDown(block)
			b.Steps(b.Int(0), whole, block, func(from code.Num) {
				b.If(l.anyTrue(from), func() {
					b.IfElse(l.length.Get().Plus(block).Le(l.room), func() { l.addBlock(from) }, func() { l.addCarefully(from, from.Plus(block)) })
				})
			})
			l.addCarefully(whole, n)
			b.For(l.length.Get(), l.room, func(i code.Num) { l.places.Set(i, b.Int(0)) })
		}
	})
}

// A list holds the places at which a mask has been found to be true so far.
type list struct {
	mask         code.Matrix
	places, room code.Num
	length       code.Var
}

func (l list) at(i code.Num) code.Num { return l.mask.At(i.Like(0), i) }

// anyTrue reports whether a block may hold a true.
func (l list) anyTrue(from code.Num) code.Num {
	w := from.Writer()
	if !l.mask.Across.Is(1) || w.Lanes(1) < block {
		return w.Bool(true)
	}
	return l.mask.Start.Move(from).Load(block).Fold(ir.Or)
}

// addBlock needs room for a whole block.
func (l list) addBlock(from code.Num) {
	from.Writer().Steps(from, from.Plus(block), run, func(first code.Num) {
		length := l.length.Get()
		for i := range run {
			l.places.Set(length, first.Plus(i))
			length = length.Add(l.at(first.Plus(i)).As(ir.I64))
		}
		l.length.Set(length)
	}).Short()
}

func (l list) addCarefully(from, to code.Num) {
	w := from.Writer()
	w.For(from, to, func(i code.Num) {
		w.If(l.at(i).And(l.length.Get().Lt(l.room)), func() {
			l.places.Set(l.length.Get(), i)
			l.length.Add(w.Int(1))
		})
	}).Short()
}
