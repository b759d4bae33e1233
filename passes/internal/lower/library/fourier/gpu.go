package fourier

import (
	"cmp"
	"slices"

	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/passes/internal/lower/code"
)

// primes are those that a GPU has a butterfly for.
var primes = []int{7, 5, 3, 2}

// A source is some signals that lie end to end. A part that is not stored is all zeros.
type source struct{ start, stored pair }

func dense(start pair) source {
	yes := start.re.Writer().Bool(true)
	return source{start, pair{yes, yes}}
}

func (s source) gather(offsets, where code.Num) pair {
	return pair{s.start.re.Gather(offsets, where.And(s.stored.re)), s.start.im.Gather(offsets, where.And(s.stored.im))}
}

func (x pair) scatter(offsets code.Num, value pair, where code.Num) {
	x.re.Scatter(offsets, value.re, where)
	x.im.Scatter(offsets, value.im, where)
}

// either is Choose that keeps what is known at build time.
func either(p code.Num, then, otherwise pair) pair {
	choose := func(then, otherwise code.Num) code.Num {
		if then.Is(1) && otherwise.Is(1) {
			return then
		}
		return p.Choose(then, otherwise)
	}
	return pair{choose(then.re, otherwise.re), choose(then.im, otherwise.im)}
}

func eitherSource(p code.Num, then, otherwise source) source {
	return source{either(p, then.start, otherwise.start), either(p, then.stored, otherwise.stored)}
}

// withPairs runs body with room for some arrays of n complex numbers. Each part starts at a cache line.
func withPairs(t ir.DType, count int, n code.Num, body func(rooms []pair)) {
	const lineBytes = 128
	n = n.RoundUp(lineBytes / t.Bytes())
	n.Writer().WithScratch(t, n.Times(2*count), func(room code.Num) {
		body(ir.Map(ir.Range(0, count), func(i int) pair { return pair{room.Move(n.Times(2 * i)), room.Move(n.Times(2*i + 1))} }))
	})
}

// A job is the transforms of some signals whose length has only primes among its factors.
type job struct {
	// These are called within a kernel. A pointer may be known only on the card, and to choose it beforehand would take a launch.
	to   func() pair
	from func() source

	dtype    ir.DType
	items, n code.Num
	primes   []int
}

// OnGPU is a GPU's kernel for [ir.Fourier]. Its arrays are dense, except that an operand with no pointer stands for zeros.
func OnGPU(b code.Batch) {
	part := func(i int) code.Num { return b.Wrap(cmp.Or(b.Arrays[i].Pointer, b.Arrays[2].Pointer)) }
	stored := func(i int) code.Num { return b.Bool(b.Arrays[i].Pointer != nil) }
	n := b.Dim(b.Dims(0)[0])
	to, from := pair{part(2), part(3)}, source{pair{part(0), part(1)}, pair{stored(0), stored(1)}}
	j := job{func() pair { return to }, func() source { return from }, to.re.DType(), b.Items(), n, primes}
	b.If(n.AtLeast(1).And(j.items.AtLeast(1)), func() {
		smooth := isSmooth(n)
		if length, known := n.Static(); known && smooth.Is(1) {
			j.primes = slices.DeleteFunc(slices.Clone(primes), func(p int) bool { return length%p != 0 })
			j.run()
		} else {
			j.runAnyLength(smooth)
		}
	})
}

// isSmooth reports whether a positive n has no other prime factors.
func isSmooth(n code.Num) code.Num {
	w := n.Writer()
	if rest, known := n.Static(); known {
		for _, p := range primes {
			for rest%p == 0 {
				rest /= p
			}
		}
		return w.Bool(rest == 1)
	}
	rest := w.Var(n)
	for _, p := range primes {
		w.While(func() code.Num { return divides(p, rest.Get()) }, func() { rest.Set(rest.Get().Over(p)) })
	}
	return rest.Get().AtMost(1)
}

func divides(factor int, n code.Num) code.Num { return n.Rem(n.Like(float64(factor))).IsZero() }

func (j job) run() {
	if j.n.Writer().Confined() {
		j.inTask()
	} else {
		j.inSweeps()
	}
}

// runAnyLength does the job as a convolution, as bluestein.go does, unless its length is smooth.
// The filter goes through the first transform as one more signal. One loop runs both transforms, or the only one, so that there is one copy of their code.
func (j job) runAnyLength(smooth code.Num) {
	w, rough := j.n.Writer(), smooth.Not()
	length := smooth.Choose(j.n, convolutionLength(j.n))
	withPairs(j.dtype, 2, smooth.Choose(w.Int(0), j.items.Plus(1).Mul(length)), func(rooms []pair) {
		c := convolution{j, length, rooms[0], rooms[1]}
		w.If(rough, c.spread)
		w.For(w.Int(0), rough.As(ir.I64).Plus(1), func(round code.Num) {
			forward, own := round.IsZero(), j
			w.If(forward.Not(), c.filter)
			own.from = func() source {
				return eitherSource(smooth, j.from(), dense(either(forward, c.signals, c.spectra.swapped())))
			}
			own.to = func() pair { return either(smooth, j.to(), either(forward, c.spectra, c.signals.swapped())) }
			own.items, own.n = j.items.Add(rough.And(forward).As(ir.I64)), length
			own.run()
		})
		w.If(rough, c.finish)
	})
}

// A convolution has a signal and a spectrum of its length for each of a job's items, and then those of the filter.
type convolution struct {
	job
	length           code.Num
	signals, spectra pair
}

// eachElement gives a lane to each element of some signals, and tells it which that is.
func eachElement(items, length code.Num, body func(element, item, k, inside code.Num)) {
	w, total := items.Writer(), items.Mul(length)
	w.Launch(total.CeilOver(w.Warp), func(task code.Num) {
		element := w.Thread(task)
		place := code.Digits(element, items, length)
		body(element, place[0], place[1], element.Lt(total))
	})
}

func (c convolution) chirp(k code.Num) pair {
	period := c.n.Times(2)
	return rootsOf(period.As(ir.F64), c.dtype).at(k.Square().Rem(period).As(ir.F64))
}

// spread writes each signal times the chirp, and the filter, with zeros between their ends.
func (c convolution) spread() {
	eachElement(c.items.Plus(1), c.length, func(element, item, k, inside code.Num) {
		isFilter := item.Eq(c.items)
		k = isFilter.Choose(k.Min(c.length.Sub(k)), k)
		x := c.from().gather(item.Mul(c.n).Add(k), item.Lt(c.items).And(k.Lt(c.n)))
		chirp, zero := c.chirp(k.Min(c.n)), x.re.Like(0)
		scale := c.n.Like(1).As(ir.F64).Div(c.length.As(ir.F64)).As(zero.DType()) // that of the inverse transform
		filter := either(k.Lt(c.n), pair{chirp.re.Mul(scale), chirp.im.Mul(scale).Neg()}, pair{zero, zero})
		c.signals.scatter(element, either(isFilter, filter, x.mul(chirp)), inside)
	})
}

func (c convolution) filter() {
	spectra := dense(c.spectra)
	eachElement(c.items, c.length, func(element, _, k, inside code.Num) {
		c.spectra.scatter(element, spectra.gather(element, inside).mul(spectra.gather(c.items.Mul(c.length).Add(k), inside)), inside)
	})
}

func (c convolution) finish() {
	eachElement(c.items, c.n, func(element, item, k, inside code.Num) {
		c.to().scatter(element, dense(c.signals).gather(item.Mul(c.length).Add(k), inside).mul(c.chirp(k)), inside)
	})
}
