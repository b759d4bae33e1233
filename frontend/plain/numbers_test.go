package plain_test

import (
	"cmp"
	"math"
	"math/bits"
	"slices"
	"testing"
	"time"
)

func d1(s, k, r, v, t float64) float64 { return (math.Log(s/k) + (r+v*v/2)*t) / (v * math.Sqrt(t)) }

func integers(a, b int) (int, int, int, int, int, bool) {
	return a/b + a%b, a&b | a ^ b&^3, -a + ^b, a<<3 + a>>1, min(a, b, 4) * max(a, b), a < b != (a == 2)
}

func shifts(x int32, u uint64, n int) (int32, int32, uint64, uint64) {
	return x << n, x >> n, u << n, u >> uint(n)
}

func narrow(a int8, b uint8, c int16) (int8, uint8, int16, int, uint16) {
	a *= 3
	b -= 200
	c <<= 9
	return -a / -1, ^b + b>>1, c, int(int8(b)) + int(uint8(a)), uint16(a) * 999
}

func conversions(x float64, n int64, u uint32) (int, float32, float64, uint32, int32, float64) {
	return int(x), float32(x) / 3, float64(n) + float64(u), uint32(n), int32(u), float64(uint64(n))
}

type phase int

const (
	solid phase = iota
	liquid
	gas
)

func constants(x float32) (float32, uint64, phase, float64) {
	const big = 1 << 70
	return x*0.1 + big/(1<<69), math.MaxUint64, gas - liquid + solid, math.Pi + 'a' + float64(len("four"))
}

func hash(seed uint64, rounds int) uint64 {
	for range rounds {
		seed += 0x9e3779b97f4a7c15
		hi, lo := bits.Mul64(seed^seed>>30, 0xbf58476d1ce4e5b9)
		seed = bits.RotateLeft64(hi^lo, 17) + uint64(bits.OnesCount64(lo))
	}
	return seed
}

func wraps(n int) (int, bool) {
	h := n
	for range 3 {
		h = h*6364136223846793005 + 1442695040888963407
	}
	return h * n * n * n * n, h < 0
}

func otherPackages(x []float64, d int64) (float64, int, float64) {
	return slices.Max(x) - slices.Min(x), cmp.Compare(x[0], x[1]) + slices.Index(x, 2), time.Duration(d).Seconds()
}

func TestNumbers(t *testing.T) {
	agree(t,
		try(d1, args{100.0, 95.0, 0.05, 0.2, 0.5}).compile(),
		try(integers, args{7, 2}, args{-7, 2}, args{2, -3}, args{math.MinInt64, -1}, args{1, 0}).compile(),
		try(shifts, args{-77, uint64(1<<63 + 5), 3}, args{-77, uint64(9), 32}, args{77, uint64(9), 64}, args{1, uint64(1), 1 << 32}, args{1, uint64(1), -1}),
		try(narrow, args{100, 7, 321}, args{-128, 255, -1}, args{-43, 0, 64}),
		try(conversions, args{-2.75, -5, 1 << 31}, args{1e9 + 0.5, 1<<53 + 1, 3}).withKinks(),
		try(constants, args{2.5}),
		try(hash, args{uint64(1), 5}, args{uint64(2), -1}),
		try(wraps, args{3}, args{1 << 20}),
		try(otherPackages, args{floats{1, 5, 2}, 1500000000}, args{floats{}, 1}),
	)
}
