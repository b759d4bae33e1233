package emit

import (
	"math"

	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/ir/loop"
	"github.com/aotc/aotc/passes/internal/tuning"
)

// Size computes n.
func (s Scope) Size(n ir.Size) *loop.Instr { return polynomial(s.B, n, s.Named, isNatural) }

func isNatural(n ir.Size) bool { return ir.Size{}.AtMost(n) }

// Index computes n from the values of its names, which may be vectors, and unlike those of a size may be negative.
func Index(b *loop.Builder, n ir.Size, value func(name string) *loop.Instr) *loop.Instr {
	return polynomial(b, n, value, func(ir.Size) bool { return false })
}

func polynomial(b *loop.Builder, n ir.Size, value func(name string) *loop.Instr, natural func(ir.Size) bool) *loop.Instr {
	scalars, vectors := b.Int(0), b.Int(0)
	for _, t := range n.Terms() {
		product := b.Int(t.Coef)
		for _, a := range t.Atoms {
			var factor *loop.Instr
			if a.Fn == ir.NoFn {
				factor = value(a.Name)
			} else if x, y := polynomial(b, a.X, value, natural), polynomial(b, a.Y, value, natural); a.Fn == ir.Div && !natural(a.Size()) {
				factor = floorDiv(b, x, y)
			} else {
				factor = b.Apply(a.Fn, x, y)
			}
			product = b.Apply(ir.Mul, product, factor)
		}
		if product.Type.Lanes == 1 {
			scalars = b.Apply(ir.Add, scalars, product)
		} else {
			vectors = b.Apply(ir.Add, vectors, product)
		}
	}
	return b.Apply(ir.Add, scalars, vectors)
}

func floorDiv(b *loop.Builder, x, y *loop.Instr) *loop.Instr {
	q := b.Apply(ir.Div, x, y)
	rest, zero := b.Apply(ir.Sub, x, b.Apply(ir.Mul, q, y)), b.Int(0)
	signsDiffer := b.Apply(ir.Lt, b.Apply(ir.Xor, rest, y), zero)
	inexact := b.Apply(ir.And, b.Apply(ir.Ne, rest, zero), b.Apply(ir.Ne, y, zero))
	return b.Apply(ir.Sub, q, b.Convert(b.Apply(ir.And, inexact, signsDiffer), ir.I64))
}

// CeilDiv divides x >= 0 by y > 0 and rounds up. It cannot overflow.
func CeilDiv(b *loop.Builder, x, y *loop.Instr) *loop.Instr {
	q := b.Apply(ir.Div, x, y)
	return b.Apply(ir.Add, q, b.Convert(b.Apply(ir.Ne, x, b.Apply(ir.Mul, q, y)), ir.I64))
}

// Log2 returns the logarithm of a positive f64, rounded down, less a constant. It is read from the exponent, which a GPU's host can do too.
func Log2(b *loop.Builder, x *loop.Instr, less int) *loop.Instr {
	const fractionBits, bias = 52, 1023
	return b.Apply(ir.Sub, b.Apply(ir.Shr, b.Cast(ir.Bitcast, ir.I64, x), b.Int(fractionBits)), b.Int(int64(bias+less)))
}

// Digits returns the digits of i in a mixed base, the last fastest. The first has no bound.
func Digits(b *loop.Builder, i *loop.Instr, bases []*loop.Instr) []*loop.Instr {
	digits := make([]*loop.Instr, len(bases))
	for at := len(bases) - 1; at > 0; at-- {
		rest := b.Apply(ir.Div, i, bases[at])
		digits[at], i = b.Apply(ir.Sub, i, b.Apply(ir.Mul, rest, bases[at])), rest
	}
	digits[0] = i
	return digits
}

// Product multiplies some counts.
func Product(b *loop.Builder, counts []*loop.Instr) *loop.Instr {
	total := b.Int(1)
	for _, n := range counts {
		total = b.Apply(ir.Mul, total, n)
	}
	return total
}

// A magnitude is a term whose coefficient is not negative, and cannot wrap.
type magnitude struct {
	Coef  float64
	Atoms []*ir.Atom
}

// magnitudes returns those of the terms of some sizes, with the ones that are alike added up.
func magnitudes(sizes []ir.Size) (sums []magnitude) {
	places := map[string]int{}
	for _, n := range sizes {
		for _, t := range n.Terms() {
			key := ir.Term{Coef: 1, Atoms: t.Atoms}.Size().String()
			if _, known := places[key]; !known {
				places[key], sums = len(sums), append(sums, magnitude{Atoms: t.Atoms})
			}
			sums[places[key]].Coef += math.Abs(float64(t.Coef))
		}
	}
	return sums
}

// Estimate computes an upper bound on the sum of some sizes' magnitudes in f64, which cannot wrap.
// A name that is not bound yet, such as a While's length, is taken to be typical.
func (s Scope) Estimate(sizes ...ir.Size) *loop.Instr {
	b := s.B
	return total(b, ir.Map(magnitudes(sizes), func(t magnitude) *loop.Instr {
		product := b.Float(ir.F64, t.Coef)
		for _, a := range t.Atoms {
			factor := b.Float(ir.F64, tuning.TypicalTrips)
			if s.Binds(a.Size()) {
				factor = b.Convert(s.Size(a.Size()), ir.F64)
			}
			if a.Name == "" { // it may be negative, or have wrapped
				factor = b.Apply(ir.Abs, factor)
			}
			product = b.Apply(ir.Mul, product, factor)
		}
		return product
	}))
}

func total(b *loop.Builder, terms []*loop.Instr) *loop.Instr {
	if len(terms) == 0 {
		return b.Float(ir.F64, 0)
	}
	sum := terms[0]
	for _, x := range terms[1:] {
		sum = b.Apply(ir.Add, sum, x)
	}
	return sum
}

// Binds reports whether n can be computed here.
func (s Scope) Binds(n ir.Size) bool {
	for _, name := range n.Names() {
		if s.names[name] == nil {
			return false
		}
	}
	return true
}
