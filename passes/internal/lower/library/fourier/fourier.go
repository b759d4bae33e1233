// Package fourier has the kernel of the discrete Fourier transform.
//
//	passes.go     transforms one signal in each lane of a vector, in the cache
//	signal.go     takes a long signal as a matrix, and transforms its columns and then its rows in that way
//	bluestein.go  turns a length with a large prime factor into a convolution of a longer, smooth one
//	roots.go      computes the roots of unity, afresh in each call
//
// A GPU has the same butterflies and roots, and its own loops around them. It keeps no table of roots.
//
//	gpu.go        turns a length with a prime factor above 7 into a convolution
//	gpusweep.go   makes one launch for a signal that fits shared memory, and one for each 7 or 8 bits of a longer one's length
//	gpustage.go   transforms the short signals of a block, or all those of a warp's task
package fourier

import (
	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/passes/internal/lower/code"
	"github.com/aotc/aotc/passes/internal/tuning"
)

// A pair is the same thing for the real and the imaginary part: two numbers, or two addresses.
type pair struct{ re, im code.Num }

func (x pair) add(y pair) pair { return pair{x.re.Add(y.re), x.im.Add(y.im)} }
func (x pair) sub(y pair) pair { return pair{x.re.Sub(y.re), x.im.Sub(y.im)} }

func (x pair) mul(y pair) pair {
	return pair{x.re.Mul(y.re).LessProduct(y.im, x.im), x.re.MulAdd(y.im, x.im.Mul(y.re))}
}

// turned is x times -i.
func (x pair) turned() pair { return pair{x.im, x.re.Neg()} }

// swapped exchanges the parts. Before and after a transform, that makes it the inverse one, but for its scale.
func (x pair) swapped() pair { return pair{x.im, x.re} }

func (x pair) move(n code.Num) pair     { return pair{x.re.Move(n), x.im.Move(n)} }
func (x pair) load(only code.Mask) pair { return pair{only.Load(x.re), only.Load(x.im)} }
func (x pair) at(i code.Num) pair       { return pair{x.re.At(i), x.im.At(i)} }

func (x pair) store(value pair, only code.Mask) {
	only.Store(x.re, value.re)
	only.Store(x.im, value.im)
}

func (x *pair) passTo(f code.Function) code.Function { return f.With(&x.re, &x.im) }

func lanesOf(x code.Num) int { return x.Writer().Lanes(x.DType().Bytes()) }

// A pool hands out parts of some scratch memory. Without any, it only counts them.
type pool struct{ start, used code.Num }

// take returns room for n complex numbers, and for the rest of their last vector.
func (p *pool) take(n code.Num) pair {
	n = n.RoundUp(lanesOf(p.start)).Plus(lanesOf(p.start)) // the spare vector keeps the parts from lying a power of two apart
	room := p.start.Move(p.used)
	p.used = p.used.Add(n.Times(2))
	return pair{room, room.Move(n)}
}

// withPool calls carve twice: to count the memory that it takes, and with that memory. It then runs body.
func withPool(like code.Num, carve func(*pool), body func()) {
	w := like.Writer()
	counter := pool{like, w.Int(0)}
	carve(&counter)
	w.WithScratch(like.DType(), counter.used, func(room code.Num) {
		carve(&pool{room, w.Int(0)})
		body()
	})
}

// Transform is the kernel for [ir.Fourier]. Its operands have a stride of 1 along their last axis.
func Transform(b code.Batch) {
	size := b.Dims(0)[0]
	n, work := b.Dim(size), size.Mul(ir.Int(tuning.PassesCost))
	b.If(n.AtLeast(1), func() {
		smooth := factorise(n).smooth
		b.IfElse(b.FillsLanes().And(n.AtMost(tuning.LaneSignal)).And(smooth), func() { inLanes(b, n, work) }, func() {
			b.EachWithin(work, func(items func(body func(code.Item))) {
				var p plan
				var c chirp
				length := smooth.Choose(n, convolutionLength(n))
				shape := factorise(length)
				withPool(b.Wrap(b.Arrays[0].Pointer), func(room *pool) {
					p, c = newPlan(room, shape), newChirp(room, smooth.Choose(b.Int(0), n), smooth.Choose(b.Int(0), length))
				}, func() {
					p.fill()
					b.If(smooth.Not(), func() { c.fill(p) })
					items(func(item code.Item) {
						from, to := pair{item[0].Start, item[1].Start}, pair{item[2].Start, item[3].Start}
						b.IfElse(smooth, func() { p.transform(to, from) }, func() { c.transform(p, to, from) })
					})
				})
			})
		})
	})
}

// inLanes gives each signal of a batch a lane.
func inLanes(b code.Batch, n code.Num, work ir.Size) {
	b.InLanes(work, func() func(code.Group) {
		rooms := ir.Map(ir.Range(0, 4), func(i int) code.Matrix { return b.Interleaved(i, tuning.LaneSignal) })
		table := func() code.Num { return b.Take(b.DType(), ir.Int(tuning.LaneSignal)) }
		roots := pair{table(), table()}
		fillRoots(roots, n, b.Int(1), n)
		return func(g code.Group) {
			g.Read(0, rooms[0])
			g.Read(1, rooms[1])
			transformLanes(pair{rooms[0].Start, rooms[1].Start}, pair{rooms[2].Start, rooms[3].Start}, roots, n)
			g.Write(2, rooms[0])
			g.Write(3, rooms[1])
		}
	})
}
