// Package random makes random numbers from explicit keys, with the Threefry-2x32
// counter-based generator of Salmon, Moraes, Dror and Shaw.
//
// A key is a u32[2] array. The same key always gives the same numbers, on every target
// and for any number of threads, so use each key once: [Split] or [Fold] it to get more.
// NewKey, Split, Fold, Bits and Uniform give the same values as JAX's.
package random

import (
	"math"
	"slices"

	"github.com/aotc/aotc/frontend/aot"
	"github.com/aotc/aotc/frontend/internal/common"
)

// threefry enciphers each counter, an integer, and returns the two words of each result.
func threefry(key, counter aot.Array) (high, low aot.Array) {
	if key.String() != "u32[2]" {
		remedy := "make one from a seed with random.NewKey(g, seed)"
		if key.DType() == aot.U32 && key.Rank() > 1 {
			remedy = "take one of several keys with At, or use aot.Vmap over them"
		}
		common.Refuse(remedy, "random: a key must be u32[2], not %s", key)
	}
	if slices.ContainsFunc(counter.Shape(), isLong) { // its rounds are then fused with whatever reads the numbers
		return encipher(key, counter)
	}
	// A sampler splits keys and draws scalars in dozens of places, which can share these hundred ops.
	pair := aot.Call([2]aot.Array{key, counter}, func(x [2]aot.Array) (words [2]aot.Array) {
		words[0], words[1] = encipher(x[0], x[1])
		return words
	})
	return pair[0], pair[1]
}

// isLong reports whether an axis may have more elements than a program has names for.
func isLong(n aot.Size) bool {
	const few = 8
	length, constant := n.(aot.Dim).Static()
	return !constant || length > few
}

// encipher is rounds, whose ops are most of the trace of a sampler.
func encipher(key, counter aot.Array) (high, low aot.Array) {
	common.Tracer.AtOneLine(key.Graph(), func() { high, low = rounds(key, counter) })
	return high, low
}

func rounds(key, counter aot.Array) (high, low aot.Array) {
	keys := [3]aot.Array{key.At(0), key.At(1), key.At(0).Xor(key.At(1)).Xor(0x1bd11bda)}
	high, low = words(counter)
	high, low = high.Add(keys[0]), low.Add(keys[1])
	for group := range 5 {
		for _, turn := range [2][4]int{{13, 15, 26, 6}, {17, 29, 16, 24}}[group%2] {
			high = high.Add(low)
			low = low.Shl(turn).Or(low.Shr(32 - turn)).Xor(high)
		}
		high, low = high.Add(keys[(group+1)%3]), low.Add(keys[(group+2)%3].Add(group+1))
	}
	return high, low
}

// words splits integers into their high and low 32 bits.
func words(n aot.Array) (high, low aot.Array) {
	n = n.Shr(0).As(aot.U64) // the shift refuses a float
	return n.Shr(32).As(aot.U32), n.As(aot.U32)
}

// NewKey returns the key for a seed, which is an integer: a Go one, or an Array.
func NewKey(g *aot.Graph, seed aot.Operand) aot.Array { return join(words(integer(g, seed))) }

func integer(g *aot.Graph, n aot.Operand) aot.Array {
	switch n := n.(type) {
	case aot.Array:
		return n
	case aot.Dim:
		return g.Full(aot.I64, n)
	}
	return g.Const(n)
}

func join(high, low aot.Array) aot.Array { return aot.Stack(-1, high, low) }

// Fold returns a new key from a key and an integer, such as the number of a step.
// For an array of integers it returns a key for each, along a new last axis.
func Fold(key aot.Array, n aot.Operand) aot.Array {
	return join(threefry(key, integer(key.Graph(), n)))
}

// Split returns n new keys as the rows of a matrix. Row i is Fold(key, i).
func Split(key aot.Array, n aot.Size) aot.Array { return Fold(key, key.Graph().Iota(aot.I64, n)) }

// Bits returns uniformly random integers of type U32 or U64.
func Bits(key aot.Array, t aot.DType, shape ...aot.Size) aot.Array {
	g := key.Graph()
	high, low := threefry(key, g.Iota(aot.I64, g.Zeros(aot.Bool, shape...).Reshape(-1).Dim(0)).Reshape(shape...))
	if t == aot.U32 {
		return high.Xor(low)
	}
	if t != aot.U64 {
		common.Refuse("ask for U32 or U64", "Bits: cannot make %s", t)
	}
	return high.As(t).Shl(32).Or(low.As(t))
}

func needFloatType(name string, t aot.DType) {
	if t != aot.F32 && t != aot.F64 {
		common.Refuse("the element type comes before the sizes: ask for aot.F32 or aot.F64, or use random.Integers", "%s: needs floats, not %s", name, t)
	}
}

// Uniform returns floats that are uniform from 0 up to, but not including, 1.
func Uniform(key aot.Array, t aot.DType, shape ...aot.Size) aot.Array {
	if needFloatType("Uniform", t); t == aot.F32 {
		return Bits(key, aot.U32, shape...).Shr(9).As(aot.I32).As(t).Mul(0x1p-23)
	}
	return Bits(key, aot.U64, shape...).Shr(12).As(aot.I64).As(t).Mul(0x1p-52)
}

// Normal returns floats from the standard normal distribution, by the Box-Muller transform.
func Normal(key aot.Array, t aot.DType, shape ...aot.Size) aot.Array {
	needFloatType("Normal", t)
	// The radius takes 52 bits in either type, so that the tails reach 8.5.
	radius := aot.Sub(1, Uniform(Fold(key, 0), aot.F64, shape...)).As(t).Log().Mul(-2).Sqrt()
	return radius.Mul(Uniform(Fold(key, 1), t, shape...).Mul(2 * math.Pi).Cos())
}

// Integers returns I64 values that are exactly uniform from low up to, but not
// including, high. These are integers, or arrays of them that broadcast to the shape.
// The call fails unless low < high.
func Integers(key aot.Array, low, high aot.Operand, shape ...aot.Size) aot.Array {
	type state struct{ tries, bits aot.Array }
	g := key.Graph()
	from, to := integer(g, low).Shr(0).As(aot.I64), integer(g, high).Shr(0).As(aot.I64)
	aot.Assert(from.Lt(to), "random.Integers needs low < high")
	width := aot.Maximum(to.Sub(from).As(aot.U64), 1)
	// Values below 2^64 mod width would make the smaller remainders more likely, and are drawn again.
	least := width.Neg().Rem(width)
	bits := aot.While(state{g.Zeros(aot.I64), g.Zeros(aot.U64, shape...)},
		func(s state) aot.Array { return s.tries.Eq(0).Or(s.bits.Lt(least).Any()) },
		func(s state) state {
			return state{s.tries.Add(1), aot.Where(s.tries.Eq(0).Or(s.bits.Lt(least)), Bits(Fold(key, s.tries), aot.U64, shape...), s.bits)}
		}).bits
	return bits.Rem(width).As(aot.I64).Add(from)
}

// Permutation returns 0, 1, ..., n-1 as I64, in a random order.
func Permutation(key aot.Array, n aot.Size) aot.Array { return Bits(key, aot.U64, n).ArgSort(0) }
