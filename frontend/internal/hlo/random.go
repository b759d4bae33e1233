package hlo

import (
	"github.com/aotc/aotc/ir"
)

// randomBits is XLA's own generator. JAX's default keys do not use it, but spell out their hash.
func (s site) randomBits() []value {
	const threefry = 1
	state, t := s.args[0].Value, s.op.Results[1].Type
	if s.number("rng_algorithm") != threefry || t.Element != "u64" || !state.Equal(ir.Type{DType: ir.U64, Shape: ir.Shape{ir.Int(2)}}) {
		s.lacks("make the keys with JAX's default, jax.random.key(seed, impl=\"threefry2x32\")", "the op rng_bit_generator, other than for 64-bit words of Threefry")
	}
	shape, key, counter := staticShape(t), s.element(state, 0), s.element(state, 1)
	bits := s.threefry(key, s.Apply(ir.Add, counter, s.Convert(s.Iota(shape.Elements()), ir.U64)))
	next := s.Apply(ir.Add, counter, s.Convert(s.DimValue(shape.Elements()), ir.U64))
	return reals([]*ir.Value{s.stack(key, next), s.Reshape(bits, shape)})
}

// threefry is Threefry-2x32 of 20 rounds, on the halves of 64-bit words.
func (e emitter) threefry(key, counters *ir.Value) *ir.Value {
	const parity = 0x1BD11BDA
	rotations := [2][4]int{{13, 15, 26, 6}, {17, 29, 16, 24}}
	k0, k1 := e.halves(key)
	keys := [3]*ir.Value{k0, k1, e.Apply(ir.Xor, e.Apply(ir.Xor, k0, k1), e.word(k0, parity))}
	x, y := e.halves(counters)
	x, y = e.Apply(ir.Add, x, k0), e.Apply(ir.Add, y, k1)
	for group := range 5 {
		for _, r := range rotations[group%2] {
			x = e.Apply(ir.Add, x, y)
			y = e.Apply(ir.Xor, x, e.Apply(ir.Or, e.shifted(ir.Shl, y, r), e.shifted(ir.Shr, y, 32-r)))
		}
		x, y = e.Apply(ir.Add, x, keys[(group+1)%3]), e.Apply(ir.Add, e.Apply(ir.Add, y, keys[(group+2)%3]), e.word(y, uint64(group+1)))
	}
	return e.joined(x, y)
}
