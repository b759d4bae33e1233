package sim

import (
	"math"
	"math/rand/v2"
	"testing"
)

func TestAWideFormIsItsLanes(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	// These make a sum that is rounded wrongly if it is rounded twice.
	near, tiny := uint64(math.Float32bits(1+0x1p-12)), uint64(math.Float32bits(0x1p-70))
	for name, m := range models {
		for round := 0; m.wide != nil && round < 200; round++ {
			var got lanes
			var sources [3]lanes
			for i, c := range m.classes[1:] {
				for lane := range warpSize {
					sources[i][lane] = rng.Uint64() >> map[class]int{pred: 63, b32: 32, f32: 32}[c]
				}
				if c == f32 {
					sources[i][0] = []uint64{near, near, tiny}[i]
				}
			}
			m.wide(&got, &sources[0], &sources[1], &sources[2])
			for lane, x := range got {
				want := m.eval(sources[0][lane], sources[1][lane], sources[2][lane])
				isNaN := m.classes[0] == f32 && math.IsNaN(float64(toFloat[float32](want))) || m.classes[0] == f64 && math.IsNaN(toFloat[float64](want))
				if x != want && !isNaN {
					t.Fatalf("%s of %#x, %#x and %#x is %#x, want %#x", name, sources[0][lane], sources[1][lane], sources[2][lane], x, want)
				}
			}
		}
	}
}
