// Package sorting has the kernels that sort. Both come down to one merge sort of floats, which compares whole vectors
// and has no branch that depends on the data.
package sorting

import (
	"math"

	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/passes/internal/lower/code"
	"github.com/aotc/aotc/passes/internal/tuning"
)

func each(b code.Batch, t ir.DType, body func(from code.Matrix, to, spare, n code.Num)) {
	size := b.Dims(0)[0]
	b.Each(size.Mul(ir.Int(tuning.PassesCost)), func() func(code.Item) {
		spare := b.Take(t, spareFor(size))
		return func(item code.Item) { body(item[0], item[1].Start, spare, b.Dim(size)) }
	})
}

// eachVector reads the elements of a matrix's first row, a vector at a time if they are consecutive.
func eachVector(from code.Matrix, n code.Num, lanes int, body func(i, x code.Num, only code.Mask)) {
	if !from.Across.Is(1) {
		lanes = 1
	}
	n.Writer().Vectors(n, lanes, func(i code.Num, only code.Mask) { body(i, only.Load(from.Address(i.Like(0), i)), only) })
}

// Sort is the kernel for [ir.Sort]. It sorts NaN as infinity and -0 as 0, and then puts those back in their order.
func Sort(b code.Batch) {
	each(b, b.DType(), func(from code.Matrix, to, spare, n code.Num) {
		changed := b.Var(b.Bool(false))
		eachVector(from, n, b.Lanes(to.DType().Bytes()), func(i, x code.Num, only code.Mask) {
			plain := x.IsNaN().Choose(x.Like(math.Inf(1)), x.Add(x.Like(0)))
			changed.Set(changed.Get().Or(bitsOf(plain).Ne(bitsOf(x)).Fold(ir.Or)))
			only.Store(to.Move(i), plain)
		})
		sortFloats(to, spare, n)
		b.If(changed.Get(), func() { restore(to, from, n) })
	})
}

// bitsOf returns a number's bits as a signed integer.
func bitsOf(x code.Num) code.Num {
	if x.DType().Bytes() == ir.I32.Bytes() {
		return x.Bits(ir.I32)
	}
	return x.Bits(ir.I64)
}

// restore writes the zeros and the NaNs of a row over what stood for them in the sort.
func restore(sorted code.Num, from code.Matrix, n code.Num) {
	w := n.Writer()
	zero, nan := w.Var(w.Int(0)), w.Var(n)
	w.For(w.Int(0), n, func(i code.Num) {
		x := from.At(w.Int(0), i)
		zero.Add(x.Lt(x.Like(0)).As(ir.I64))
		nan.Add(x.IsNaN().As(ir.I64).Neg())
	})
	w.For(w.Int(0), n, func(i code.Num) {
		x := from.At(w.Int(0), i)
		put := func(next code.Var) func() {
			return func() {
				sorted.Set(next.Get(), x)
				next.Add(w.Int(1))
			}
		}
		w.If(x.IsZero(), put(zero))
		w.If(x.IsNaN(), put(nan))
	})
}

// A word has an element's index in its low bits, and above those a digit of its key: as many bits as there is room for.
// The marker makes it a normal f64, and those are in the same order as their bits.
const (
	wordBits = 61
	marker   = 0x1p61
	keyBits  = 64
)

// ArgSort is the kernel for [ir.ArgSort]. It sorts words by the first digit of the keys, and then each run of ties by the next digit.
// For a million f64 a digit is 41 bits, so there are few such runs.
func ArgSort(b code.Batch) {
	each(b, ir.F64, func(from code.Matrix, order, spare, n code.Num) {
		indexBits := b.Var(b.Int(0))
		b.While(func() code.Num { return b.Int(1).Shl(indexBits.Get()).Lt(n) }, func() { indexBits.Add(b.Int(1)) })
		s := wordSort{from, order, spare, n, indexBits.Get()}
		lanes, digit := b.Lanes(ir.I64.Bytes()), b.Int(wordBits).Sub(s.indexBits)
		eachVector(from, n, lanes, func(i, x code.Num, only code.Mask) {
			only.Store(order.Move(i), s.word(x, b.Count(ir.I64, only.Lanes).Add(i), b.Int(0)))
		})
		sortFloats(order.PointerTo(ir.F64), spare, n)
		b.For(b.Int(1), b.Int(8*b.DType().Bytes()).CeilDiv(digit), func(round code.Num) { s.breakTies(round.Mul(digit)) })
		b.Vectors(n, lanes, func(i code.Num, only code.Mask) { only.Store(order.Move(i), s.index(only.Load(order.Move(i)))) })
	})
}

type wordSort struct {
	from                       code.Matrix
	words, spare, n, indexBits code.Num
}

// key returns a u64 that is in the same order as x. One of 32 bits is in the upper half.
func key(x code.Num) code.Num {
	w, width := x.Writer(), 8*x.DType().Bytes()
	sign := w.Float(ir.U64, 0x1p63)
	aligned := func(x code.Num) code.Num { return bitsOf(x).As(ir.I64).Shl(w.Int(keyBits - width)) }
	switch {
	case x.DType().IsFloat():
		bits := aligned(x.Add(x.Like(0)))
		ordered := bits.Xor(bits.Shr(w.Int(keyBits - 1))).Bits(ir.U64).And(sign.Not()).Or(bits.Not().Bits(ir.U64).And(sign))
		return x.IsNaN().Choose(sign.Like(0).Not(), ordered)
	case x.DType().IsSigned():
		return aligned(x).Bits(ir.U64).Xor(sign)
	}
	return aligned(x).Bits(ir.U64)
}

// word returns that of an element, with the digit that comes after so many bits of its key.
func (s wordSort) word(x, index, skipped code.Num) code.Num {
	digit := key(x).Shl(skipped).Shr(s.indexBits.Plus(keyBits - wordBits)).Bits(ir.I64)
	return digit.Shl(s.indexBits).Or(index).Or(index.Like(marker))
}

func (s wordSort) index(word code.Num) code.Num {
	return word.And(word.Like(1).Shl(s.indexBits).Plus(-1))
}

func (s wordSort) element(i code.Num) code.Num { return s.from.At(i.Like(0), s.index(s.words.At(i))) }

// breakTies sorts each run of words whose keys start with the same so many bits.
func (s wordSort) breakTies(known code.Num) {
	w := known.Writer()
	first := w.Var(w.Int(0))
	w.For(w.Int(1), s.n.Plus(1), func(i code.Num) {
		last, next := i.Plus(-1), i.Min(s.n.Plus(-1))
		tied := w.Var(i.Lt(s.n).And(s.words.At(last).Xor(s.words.At(next)).Shr(s.indexBits).IsZero()))
		// Only the latest digit is in the words. After the first, equal ones may follow different earlier ones.
		w.If(tied.Get().And(known.Add(s.indexBits).AtLeast(wordBits+1)), func() {
			tied.Set(key(s.element(last)).Xor(key(s.element(next))).Shr(w.Int(keyBits).Sub(known)).IsZero())
		})
		w.If(tied.Get().Not(), func() {
			w.If(first.Get().Lt(last), func() {
				w.For(first.Get(), i, func(j code.Num) { s.words.Set(j, s.word(s.element(j), s.index(s.words.At(j)), known)) })
				sortFloats(s.words.Move(first.Get()).PointerTo(ir.F64), s.spare, i.Sub(first.Get()))
			})
			first.Set(i)
		})
	})
}
