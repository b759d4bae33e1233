package mcmc

import (
	"math"

	"github.com/aotc/aotc/frontend/aot"
	"github.com/aotc/aotc/frontend/random"
)

// A stream gives a chain its random numbers. It is Steele, Lea and Flood's SplitMix64, whose number takes ten instructions.
// One from package random takes a hundred, and its key as many again, which is more than a small density does.
type stream struct{ counter aot.Array }

const stride uint64 = 0x9e3779b97f4a7c15

func newStream(key aot.Array) stream { return stream{random.Bits(key, aot.U64)} }

// fraction returns an f64 for each counter, from 0 up to, but not including, 1.
func fraction(counter aot.Array) aot.Array {
	z := counter.Xor(counter.Shr(30)).Mul(uint64(0xbf58476d1ce4e5b9))
	z = z.Xor(z.Shr(27)).Mul(uint64(0x94d049bb133111eb))
	return z.Xor(z.Shr(31)).Shr(11).As(aot.I64).As(aot.F64).Mul(0x1p-53)
}

// uniform returns the stream moved on, and a fraction.
func (s stream) uniform() (stream, aot.Array) {
	s.counter = s.counter.Add(stride)
	return s, fraction(s.counter)
}

// normal returns the stream moved on, and n standard normal f64s.
func (s stream) normal(n aot.Dim) (stream, aot.Array) {
	g := s.counter.Graph()
	u := fraction(s.counter.Add(g.Iota(aot.I64, n).Add(1).As(aot.U64).Mul(stride)))
	s.counter = s.counter.Add(g.Full(aot.U64, n).Mul(stride))
	return s, u.Mul(2).Sub(1 - 0x1p-53).ErfInv().Mul(math.Sqrt2) // which is exact, and symmetric about 0
}
