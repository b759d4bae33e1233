package fourier

import (
	"slices"

	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/passes/internal/lower/code"
)

// A team is the threads of a block, or of one warp, and room in which they transform some interleaved signals.
// The room has two halves. A stage reads one and writes the other, as a pass of passes.go does.
type team struct {
	room    pair
	half    code.Num // the offset of the second
	thread  code.Num // each lane's number, in the type of all the indices
	threads int
	place   func(index code.Num) code.Num // of an element within a half
	wait    func()                        // for all the team's accesses so far
}

func (t team) index(n code.Num) code.Num { return n.As(t.thread.DType()) }

// each deals out the indices below n.
func (t team) each(n code.Num, body func(i, inside code.Num)) {
	w := n.Writer()
	w.Steps(w.Int(0), n.As(ir.I64), t.threads, func(first code.Num) {
		i := t.thread.Add(t.index(first))
		body(i, i.Lt(t.index(n)))
	})
}

func (t team) read(half, i, where code.Num) pair {
	return dense(t.room).gather(t.place(i).Add(half).As(ir.I64), where)
}

func (t team) write(half, i code.Num, value pair, where code.Num) {
	t.room.scatter(t.place(i).Add(half).As(ir.I64), value, where)
}

// radicesFor returns those that lengths with some prime factors need, in the order in which they are taken out.
func radicesFor(primes []int, largest int) (radices []int) {
	for radix := largest; radix >= 2 && slices.Contains(primes, 2); radix /= 2 {
		radices = append(radices, radix)
	}
	return append(radices, slices.DeleteFunc(slices.Clone(primes), func(p int) bool { return p == 2 })...)
}

// transform takes so many signals of length n in the first half, and returns the offset of the half that has their transforms.
func (t team) transform(signals, n code.Num, radices []int) code.Num {
	w := n.Writer()
	length, stride, from := w.Var(t.index(n)), w.Var(t.index(signals)), w.Var(t.thread.Like(0))
	t.wait()
	for _, radix := range radices {
		w.While(func() code.Num { return divides(radix, length.Get()) }, func() {
			length.Set(length.Get().Over(radix))
			t.stage(from.Get(), radix, length.Get(), stride.Get())
			t.wait()
			stride.Set(stride.Get().Times(radix))
			from.Set(t.half.Sub(from.Get()))
		})
	}
	return from.Get()
}

// stage takes stride signals, and leaves radix times as many, of the given length. A thread does a butterfly at a time.
func (t team) stage(from code.Num, radix int, length, stride code.Num) {
	w, butterflies := from.Writer(), length.Mul(stride)
	roots := rootsOf(length.Times(radix).As(ir.F64), t.room.re.DType())
	t.each(butterflies, func(b, inside code.Num) {
		i := b.Div(stride)
		terms := butterfly(ir.Map(ir.Range(0, radix), func(k int) pair { return t.read(from, b.Add(butterflies.Times(k)), inside) }))
		res, ims := ir.Map(terms, func(y pair) code.Var { return w.Var(y.re) }), ir.Map(terms, func(y pair) code.Var { return w.Var(y.im) })
		w.If(length.AtLeast(2), func() {
			for k, twiddle := range roots.powers(i.As(ir.F64), radix-1) {
				y := terms[k+1].mul(twiddle)
				res[k+1].Set(y.re)
				ims[k+1].Set(y.im)
			}
		})
		first := b.Add(i.Mul(stride).Times(radix - 1))
		for k := range terms {
			t.write(t.half.Sub(from), first.Add(stride.Times(k)), pair{res[k].Get(), ims[k].Get()}, inside)
		}
	})
}

// powers returns the roots for k, 2k and so on. Most are products of others, in f64. Squaring
// doubles an error, so if they are to stay in f64, those for a power of two times k are worked out afresh.
func (r roots) powers(k code.Num, count int) []pair {
	wide := r
	wide.result = ir.F64
	powers, last := make([]pair, count+1), 1
	for i := 1; i <= count; i++ {
		switch {
		case i&(i-1) != 0:
			powers[i] = powers[last].mul(powers[i-last])
		case i == 1 || r.result == ir.F64:
			powers[i], last = wide.at(k.Times(i)), i
		default:
			powers[i], last = powers[last].mul(powers[last]), i
		}
	}
	return ir.Map(powers[1:], func(x pair) pair { return pair{x.re.As(r.result), x.im.As(r.result)} })
}

// inTask does the job on one warp, whose room is scratch memory.
func (j job) inTask() {
	const largestRadix = 4 // which keeps the code short
	w, to, from := j.n.Writer(), j.to(), j.from()
	withPairs(j.dtype, 1, j.n.Times(2), func(rooms []pair) {
		t := team{rooms[0], j.n, w.Lane(), w.Warp, func(i code.Num) code.Num { return i }, func() {}}
		w.For(w.Int(0), j.items, func(item code.Num) {
			first := item.Mul(j.n)
			t.each(j.n, func(i, inside code.Num) { t.write(w.Int(0), i, from.gather(i.Add(first), inside), inside) })
			half := t.transform(w.Int(1), j.n, radicesFor(j.primes, largestRadix))
			t.each(j.n, func(i, inside code.Num) { to.scatter(i.Add(first), t.read(half, i, inside), inside) })
		})
	})
}
