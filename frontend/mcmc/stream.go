package mcmc

import (
	"github.com/aotc/aotc/frontend/aot"
	"github.com/aotc/aotc/frontend/random"
)

// A stream makes the random choices along a path, one for each step. It is Steele, Lea and Flood's SplitMix64, whose
// number takes ten instructions. One from package random takes a hundred, which is as many as a small density.
type stream struct{ counter aot.Array }

func newStream(key aot.Array) stream { return stream{random.Bits(key, aot.U64)} }

// uniform returns the stream moved on, and an f64 from 0 up to, but not including, 1.
func (s stream) uniform() (stream, aot.Array) {
	s.counter = s.counter.Add(uint64(0x9e3779b97f4a7c15))
	z := s.counter.Xor(s.counter.Shr(30)).Mul(uint64(0xbf58476d1ce4e5b9))
	z = z.Xor(z.Shr(27)).Mul(uint64(0x94d049bb133111eb))
	return s, z.Xor(z.Shr(31)).Shr(11).As(aot.I64).As(aot.F64).Mul(0x1p-53)
}
