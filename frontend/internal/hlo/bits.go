package hlo

import (
	"math"
	"slices"

	"github.com/aotc/aotc/ir"
)

func width(v *ir.Value) int { return 8 * v.DType.Bytes() }

// reinterpret gives the bits of v another type of the same width.
func (e emitter) reinterpret(v *ir.Value, t ir.DType) *ir.Value {
	if v.DType.IsInt() && t.IsInt() || v.DType == t {
		return e.Convert(v, t)
	}
	return e.Emit(ir.Attrs{Kind: ir.Elementwise, Fn: ir.Bitcast}, []*ir.Value{v}, []ir.Type{{DType: t, Shape: v.Shape}})[0]
}

func (e emitter) unsigned(v *ir.Value) *ir.Value {
	return e.reinterpret(v, map[int]ir.DType{32: ir.U32, 64: ir.U64}[width(v)])
}

func (e emitter) signed(v *ir.Value) *ir.Value {
	return e.reinterpret(v, map[int]ir.DType{32: ir.I32, 64: ir.I64}[width(v)])
}

func (e emitter) shifted(fn ir.Fn, v *ir.Value, count int) *ir.Value {
	return e.Apply(fn, v, e.scalar(v, float64(count)))
}

// ordered returns integers that are in the total order of v's elements.
func (e emitter) ordered(v *ir.Value) *ir.Value {
	if v.DType == ir.Bool {
		return e.Convert(v, ir.I32)
	}
	if !v.DType.IsFloat() {
		return v
	}
	// The bits of negative floats count the wrong way, so all but their sign are flipped.
	bits := e.signed(v)
	return e.Apply(ir.Xor, bits, e.Apply(ir.And, e.shifted(ir.Shr, bits, width(v)-1), e.word(bits, uint64(bits.DType.Highest()))))
}

func (s site) onIntegers(x, y *ir.Value) *ir.Value {
	switch s.op.Name {
	case "divide":
		return s.unlessZero(y, s.Apply(ir.Div, x, y), s.word(x, math.MaxUint64))
	case "remainder":
		return s.unlessZero(y, s.Apply(ir.Rem, x, y), x)
	case "power":
		return s.integerPower(x, y)
	case "sign":
		return s.Apply(ir.Max, s.Apply(ir.Min, x, s.scalar(x, 1)), s.scalar(x, -1))
	case "shift_left":
		return s.shiftOut(ir.Shl, x, y)
	case "shift_right_logical":
		return s.shiftOut(ir.Shr, x, y)
	case "shift_right_arithmetic":
		count := s.unsigned(y)
		count = s.Apply(ir.Min, count, s.scalar(count, float64(width(x)-1)))
		return s.reinterpret(s.Apply(ir.Shr, s.signed(x), s.signed(count)), x.DType)
	case "popcnt":
		return s.countOnes(x)
	case "count_leading_zeros":
		bits := s.unsigned(x)
		for step := 1; step < width(x); step *= 2 {
			bits = s.Apply(ir.Or, bits, s.shifted(ir.Shr, bits, step))
		}
		return s.reinterpret(s.countOnes(s.Apply(ir.Not, bits)), x.DType)
	}
	s.malformed("it is given %s", x.Type)
	return nil
}

// unlessZero returns the result of a division, or what XLA gives for a divisor of 0.
func (e emitter) unlessZero(divisor, result, otherwise *ir.Value) *ir.Value {
	if c, known := uniform(divisor); known && c != 0 {
		return result
	}
	return e.Apply(ir.Select, e.Apply(ir.Eq, divisor, e.scalar(divisor, 0)), otherwise, result)
}

// shiftOut shifts in zeros. Unlike the IR's shifts, it gives 0 for a count that is negative or beyond the width.
func (e emitter) shiftOut(fn ir.Fn, x, y *ir.Value) *ir.Value {
	bits, count := e.unsigned(x), e.unsigned(y)
	result := e.Apply(fn, bits, count)
	if c, known := uniform(count); !known || c >= ir.Scalar(width(x)) {
		result = e.Apply(ir.Select, e.Apply(ir.Lt, count, e.scalar(count, float64(width(x)))), result, e.scalar(result, 0))
	}
	return e.reinterpret(result, x.DType)
}

// countOnes adds up neighbouring bits, then pairs, then halves of bytes, and lets a product add up the bytes.
func (e emitter) countOnes(x *ir.Value) *ir.Value {
	bits := e.unsigned(x)
	for i, mask := range []uint64{0x5555555555555555, 0x3333333333333333, 0x0f0f0f0f0f0f0f0f} {
		low := e.word(bits, mask)
		bits = e.Apply(ir.Add, e.Apply(ir.And, bits, low), e.Apply(ir.And, e.shifted(ir.Shr, bits, 1<<i), low))
	}
	return e.reinterpret(e.shifted(ir.Shr, e.Apply(ir.Mul, bits, e.word(bits, 0x0101010101010101)), width(x)-8), x.DType)
}

// integerPower squares and multiplies. A negative power is 0, unless it is of 1 or -1.
func (e emitter) integerPower(x, y *ir.Value) *ir.Value {
	power := e.Scan(ir.Int(width(x)), []*ir.Value{e.Full(x.Type, 1), x, y}, nil, func(b *ir.Builder, _ *ir.Value, c, _ []*ir.Value) []*ir.Value {
		e := e.in(b)
		odd := e.Convert(e.Apply(ir.And, c[2], e.scalar(y, 1)), ir.Bool)
		return []*ir.Value{e.Apply(ir.Select, odd, e.Apply(ir.Mul, c[0], c[1]), c[0]), e.Apply(ir.Mul, c[1], c[1]), e.shifted(ir.Shr, c[2], 1)}
	})[0]
	vanishes := e.Apply(ir.And, e.Apply(ir.Lt, y, e.scalar(y, 0)), e.Apply(ir.Ne, e.Apply(ir.Abs, x), e.scalar(x, 1)))
	return e.Apply(ir.Select, vanishes, e.scalar(x, 0), power)
}

// reducePrecision rounds to the nearest number of a narrower float that has no subnormals.
func (e emitter) reducePrecision(x *ir.Value, exponentBits, mantissaBits int) *ir.Value {
	ownMantissa := map[ir.DType]int{ir.F32: 23, ir.F64: 52}[x.DType]
	rounded := x
	if dropped := ownMantissa - mantissaBits; dropped > 0 {
		// Adding just under a half, and the last bit that is kept, sends a tie to even.
		bits := e.unsigned(x)
		last := e.Apply(ir.And, e.shifted(ir.Shr, bits, dropped), e.word(bits, 1))
		bits = e.Apply(ir.Add, e.Apply(ir.Add, bits, last), e.word(bits, 1<<(dropped-1)-1))
		rounded = e.reinterpret(e.Apply(ir.And, bits, e.word(bits, math.MaxUint64<<dropped)), x.DType)
	}
	if exponentBits < width(x)-1-ownMantissa {
		bias, size := 1<<(exponentBits-1)-1, e.Apply(ir.Abs, rounded)
		overflows, underflows := e.Apply(ir.Le, e.scalar(x, math.Ldexp(1, bias+1)), size), e.Apply(ir.Lt, size, e.scalar(x, math.Ldexp(1, 1-bias)))
		rounded = e.Apply(ir.Mul, rounded, e.Apply(ir.Select, overflows, e.scalar(x, math.Inf(1)), e.Convert(e.Apply(ir.Not, underflows), x.DType)))
	}
	return e.Apply(ir.Select, e.Apply(ir.Ne, x, x), x, rounded)
}

// bitcast may also split each element in two along a new last axis, or join two. The low half comes first.
func (s site) bitcast() value {
	x, to := s.args[0].Value, s.resultType()
	switch {
	case s.op.Operands[0].Type.Element == bitCountType, s.args[0].isComplex() || to.isComplex || (x.DType == ir.Bool) != (to.part == ir.Bool):
		s.lacks(otherWay, "a bitcast from %s to %s", s.op.Operands[0].Type, s.op.Results[0].Type)
	case x.DType.Bytes() > to.part.Bytes():
		low, high := s.halves(s.unsigned(x))
		x = s.stack(low, high)
	case x.DType.Bytes() < to.part.Bytes():
		words, last := s.unsigned(x), x.Rank()-1
		half := func(i int) *ir.Value { return s.Reshape(s.slice(words, last, ir.Int(i), one), x.Shape[:last]) }
		x = s.joined(half(0), half(1))
	}
	return plain(s.reinterpret(x, to.part))
}

func (e emitter) halves(v *ir.Value) (low, high *ir.Value) {
	return e.Convert(v, ir.U32), e.Convert(e.shifted(ir.Shr, v, 32), ir.U32)
}

func (e emitter) joined(low, high *ir.Value) *ir.Value {
	return e.Apply(ir.Add, e.Convert(low, ir.U64), e.shifted(ir.Shl, e.Convert(high, ir.U64), 32))
}

// stack joins arrays along a new last axis.
func (e emitter) stack(arrays ...*ir.Value) *ir.Value {
	return e.Concat(arrays[0].Rank(), ir.Map(arrays, func(v *ir.Value) *ir.Value { return e.Reshape(v, slices.Concat(v.Shape, ir.Shape{one})) })...)
}
