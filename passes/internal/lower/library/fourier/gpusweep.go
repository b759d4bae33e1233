package fourier

import (
	"math/bits"

	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/passes/internal/lower/code"
	"github.com/aotc/aotc/passes/internal/tuning"
)

// A sweep is one launch, and one pass over memory. It is a pass of passes.go with a radix of up to some thousands: its
// butterflies are short transforms, of which each block does some neighbouring ones in shared memory.
type sweep struct {
	job
	radix, length, stride code.Num
}

func isPowerOfTwo(n code.Num) code.Num { return n.And(n.Plus(-1)).IsZero() }

// capacity returns the number of complex numbers that a block transforms at once.
func (j job) capacity() int { return tuning.FourierBytes / (2 * j.dtype.Bytes()) }

// inSweeps launches a sweep for each radix. They write the results and scratch memory by turns,
// except that the last can stay in the results, since each of its blocks writes where it has read.
func (j job) inSweeps() {
	w := j.n.Writer()
	short := j.n.AtMost(j.capacity())
	limit := short.Choose(j.n, j.largestRadix())
	withPairs(j.dtype, 1, short.Choose(w.Int(0), j.items.Mul(j.n)), func(spare []pair) {
		rest, stride, inResults := w.Var(j.n), w.Var(w.Int(1)), w.Var(w.Bool(false))
		w.While(func() code.Num { return stride.Get().Lt(j.n).Or(inResults.Get().Not()) }, func() { // a length of 1 is copied
			s := sweep{job: j, radix: j.factorUpTo(rest.Get(), limit), stride: stride.Get()}
			s.length = rest.Get().Div(s.radix)
			fromResults := inResults.Get()
			later, toResults := s.stride.AtLeast(2), fromResults.Not().Or(s.length.AtMost(1))
			s.from = func() source { return eitherSource(later, dense(either(fromResults, j.to(), spare[0])), j.from()) }
			s.to = func() pair { return either(toResults, j.to(), spare[0]) }
			inResults.Set(toResults)
			s.launch()
			rest.Set(s.length)
			stride.Set(s.stride.Mul(s.radix))
		})
	})
}

// largestRadix returns that for a long signal, which leaves a block room for runs of two sectors. Those of a power of two are aligned,
// so one sector is enough, if that saves a sweep. Its radices are as even as can be, which gives the most blocks.
func (j job) largestRadix() code.Num {
	w, most := j.n.Writer(), j.capacity()/code.SectorLength(j.dtype)
	log := j.n.CeilLog2().Max(w.Int(1))
	sweeps := log.CeilOver(bits.TrailingZeros(uint(most)))
	return isPowerOfTwo(j.n).Choose(log.CeilDiv(sweeps).TwoTo(), w.Int(most/2))
}

// factorUpTo returns a large factor of n that is within a limit.
func (j job) factorUpTo(n, limit code.Num) code.Num {
	w := n.Writer()
	factor := w.Var(w.Int(1))
	for _, p := range j.primes {
		w.While(func() code.Num {
			larger := factor.Get().Times(p)
			return larger.Le(limit).And(n.Rem(larger).IsZero())
		}, func() { factor.Set(factor.Get().Times(p)) })
	}
	return factor.Get()
}

// A tile is the short transforms that a block does.
type tile struct {
	count    code.Num
	from, to layout
	// Result k of transform t is multiplied by the root for k times place, or times place+t in the first sweep.
	place code.Num
}

// A layout says where a tile is. If it is whole, its transforms lie end to end. Otherwise
// element k of each of them makes a run, and the runs start a distance apart.
type layout struct{ start, whole, apart code.Num }

// launch gives each block some short transforms that are neighbours: whole signals if this is the only sweep, else
// places within a signal if it is the first, and else the signals that earlier sweeps have interleaved.
func (s sweep) launch() {
	w := s.n.Writer()
	first, last := s.stride.AtMost(1), s.length.AtMost(1)
	only, columns := first.And(last), s.length.Mul(s.stride)
	row := only.Choose(s.items, first.Choose(s.length, s.stride)) // so many transforms are neighbours
	rows := s.items.Mul(columns).Div(row)
	width := s.tileWidth(rows.Mul(row), only)
	across := row.CeilDiv(width)
	w.LaunchResident(rows.Mul(across), tuning.FourierWarps, tuning.FourierBlocks, func(task, warp code.Num) {
		place := code.Digits(task, rows, across)
		left := place[1].Mul(width)
		place = code.Digits(place[0].Mul(row).Add(left), s.items, s.length, s.stride)
		start, i, signal := place[0].Mul(s.n), place[1], place[2]
		w.Apart(func() {
			s.transform(warp, tile{
				count: width.Min(row.Sub(left)), place: i,
				from: layout{start.Add(i.Mul(s.stride)).Add(signal), only, columns},
				to:   layout{start.Add(i.Mul(s.radix).Mul(s.stride)).Add(signal), first, s.stride},
			})
		})
	})
}

// tileWidth returns how many of some transforms a block does: all that fit, unless that leaves the card idle. Runs are whole sectors.
func (s sweep) tileWidth(transforms, whole code.Num) code.Num {
	w, sector := s.n.Writer(), code.SectorLength(s.dtype)
	most, fair := w.Int(s.capacity()).Div(s.radix), transforms.Div(w.FullCard().Over(tuning.FourierWarps*tuning.IdleCard).Max(w.Int(tuning.LeastFullCard/tuning.FourierWarps)))
	least := isPowerOfTwo(s.n).Choose(w.Int(sector), w.Int(2*sector))
	return whole.Choose(fair.Max(w.Int(1)).Min(most), fair.Max(least).Min(most).RoundDown(sector))
}

// transform does a tile. In shared memory its signals are interleaved.
func (s sweep) transform(warp code.Num, at tile) {
	w, dtype, source := s.n.Writer(), s.dtype, s.from()
	// Leaving a gap after each row of banks spreads a stride that is a power of two over them.
	const bankBytes = 128
	banks := bankBytes / dtype.Bytes()
	half := s.capacity() + s.capacity()/banks
	t := team{
		room: pair{w.Shared(dtype, 2*half), w.Shared(dtype, 2*half)}, half: w.Float(ir.U32, float64(half)),
		thread: warp.As(ir.U32).Times(w.Warp).Add(w.Count(ir.U32, w.Warp)), threads: tuning.FourierWarps * w.Warp,
		place: func(i code.Num) code.Num { return i.Add(i.Over(banks)) }, wait: w.Barrier,
	}
	total, from := at.count.Mul(s.radix), s.walk(at.from, at.count)
	w.Steps(w.Int(0), total, tuning.FourierLoads*t.threads, func(first code.Num) {
		indices := ir.Map(ir.Range(0, tuning.FourierLoads), func(i int) code.Num { return t.thread.Add(t.index(first)).Plus(i * t.threads) })
		loaded := ir.Map(indices, func(i code.Num) pair { return source.gather(from(i).offset, i.Lt(t.index(total))) })
		for n, i := range indices {
			t.write(t.half.Like(0), from(i).index, loaded[n], i.Lt(t.index(total)))
		}
	})

	results := t.transform(at.count, s.radix, radicesFor(s.primes, s.capacity()/t.threads))

	target, to, roots := s.to(), s.walk(at.to, at.count), rootsOf(s.length.Mul(s.radix).As(ir.F64), dtype)
	w.IfElse(s.length.AtMost(1), func() {
		t.each(total, func(i, inside code.Num) { target.scatter(to(i).offset, t.read(results, to(i).index, inside), inside) })
	}, func() {
		t.each(total, func(i, inside code.Num) {
			e := to(i)
			place := at.place.Add(at.to.whole.Choose(e.transform, e.transform.Like(0)).As(ir.I64))
			twiddle := roots.at(place.Mul(e.k.As(ir.I64)).As(ir.F64))
			target.scatter(e.offset, t.read(results, e.index, inside).mul(twiddle), inside)
		})
	})
	w.Barrier()
}

// An element is term k of one of a tile's transforms. It has an index in shared memory, and an offset in its array.
type element struct{ k, transform, index, offset code.Num }

// walk returns what finds each element of a tile of so many transforms, in the order in which they lie in their array.
func (s sweep) walk(l layout, count code.Num) func(i code.Num) element {
	// Indices and runs have at most 11 bits each, so a product with a reciprocal of 22 bits divides them exactly.
	const fraction = 22
	count, apart := count.As(ir.U32), l.whole.Choose(s.radix, l.apart)
	run := l.whole.Choose(s.radix.As(ir.U32), count)
	reciprocal := run.Like(1 << fraction).CeilDiv(run).As(ir.U64)
	return func(i code.Num) element {
		slow := i.As(ir.U64).Mul(reciprocal).Over(1 << fraction).As(ir.U32)
		fast := i.Sub(slow.Mul(run))
		k, transform := l.whole.Choose(fast, slow), l.whole.Choose(slow, fast)
		return element{k, transform, k.Mul(count).Add(transform), slow.As(ir.I64).Mul(apart).Add(fast.As(ir.I64)).Add(l.start)}
	}
}
