package plain_test

import (
	"math"
	"testing"

	"github.com/aotc/aotc/frontend/aot"
	"github.com/aotc/aotc/frontend/plain"
	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/passes"
)

// The steps of these loops are independent.

func moments(x []float64) (sum, squares, top float64, positive int, found bool) {
	top = math.Inf(-1)
	for _, v := range x {
		sum -= v
		top = max(top, v)
		if v > 1.9 {
			found = true
		}
		if v <= 0 {
			continue
		}
		squares += math.Log(v)
		positive++
	}
	return
}

func best(x []float64) (least float64, at, lastTop int, top float64) {
	least, at, lastTop = 1, -1, -1
	for i := range x {
		if i != 3 && x[i] < least {
			least, at = x[i], i
		}
	}
	for i, v := range x {
		if v >= top {
			top, lastTop = v, i
		}
	}
	return least, at, lastTop, top
}

func nearest(points, centres []float64, d int) (cost float64) {
	for i := range len(points) / d {
		least := math.Inf(1)
		for j := 0; j < len(centres)/d; j++ {
			distance := 0.0
			for k, p := range points[i*d : (i+1)*d] {
				distance += (p - centres[j*d+k]) * (p - centres[j*d+k])
			}
			if distance < least {
				least = distance
			}
		}
		cost += least
	}
	return cost
}

func nearestRow(point []float64, rows [][]float64) float64 {
	least := math.Inf(1)
	for _, row := range rows {
		if d := dot(row, point); d < least {
			least = d
		}
	}
	return least
}

func farthestPair(x []float64) (far float64, a, b int) {
	for i := range x {
		for j := range x {
			if d := x[i] - x[j]; d > far {
				far, a, b = d, i, j
			}
		}
	}
	return far, a, b
}

func product(a, b []float64, n int) []float64 {
	c := make([]float64, n*n)
	for i := range n {
		for j := range n {
			for k := range n {
				c[i*n+j] += a[i*n+k] * b[k*n+j]
			}
		}
	}
	return c
}

func inPlace(x, y []float64) ([]float64, []float64) {
	var last float64
	for i := range x {
		last = x[i]
		x[i] = 2*x[i] + y[i]
		x[i] *= x[i]
		if y[i] > 0 {
			y[i] = math.Exp(y[i])
		}
	}
	y[0] += last
	return x, y
}

func histogram(x []float64, bins []int) ([]float64, []float64, []float64) {
	sums, latest, pairs := make([]float64, 3), make([]float64, 20), make([]float64, 2*len(x)+1)
	k := 0
	for i, v := range x {
		sums[bins[i]] += v
		sums[0] -= v * v
		if v > 0 {
			latest[bins[i]] = v
		}
		pairs[k], pairs[k+1], pairs[k+2] = v, -v, 7
		k += 2
	}
	return sums, latest, pairs
}

func withScratch(x []float64, n int) (sum float64) {
	scratch := make([]float64, len(x))
	for i := range n {
		for j, v := range x {
			scratch[j] = math.Sin(v * float64(i))
		}
		sum += dot(scratch, scratch)
	}
	return sum + scratch[0]
}

func pairs(x, y []float64) (energy float64) {
	for i := range x {
		for j := range x {
			if i == j || x[j] < -5 {
				continue
			}
			energy += y[j] * math.Exp(-math.Abs(x[i]-x[j]))
		}
	}
	return energy
}

func readsAhead(x []float64) []float64 {
	for i := range len(x) - 2 {
		x[i] *= x[i+1]
		x[i] += x[i+2]
	}
	for i := len(x) - 1; i > 0; i-- {
		x[i] -= x[i-1]
	}
	return x
}

// Those of these are not.

func readsBehind(x []float64) []float64 {
	for i := len(x) - 2; i >= 0; i-- {
		x[i] -= x[i+1]
	}
	return x
}

func runningSum(x []float64) []float64 {
	sum := 0.0
	for i, v := range x {
		sum += v
		x[i] = sum
	}
	return x
}

func recurrence(x []float64) []float64 {
	for i := 1; i < len(x); i++ {
		x[i] += x[i-1] / 2
	}
	return x
}

func compensated(x []float64) float64 {
	var sum, lost float64
	for _, v := range x {
		y := v - lost
		next := sum + y
		sum, lost = next, next-sum-y
	}
	return sum
}

func records(x []float64) (top float64, count int) {
	for _, v := range x {
		if v > top {
			top = v
			count++
		}
	}
	return top, count
}

func flipped(x []float64) (s float64) {
	for _, v := range x {
		s = v - s
	}
	return s
}

func reset(x []float64) (s float64) {
	for _, v := range x {
		if s += v; v < 0 {
			s = 0
		}
	}
	return s
}

func oneElement(x []float64, k int) []float64 {
	for i := range x {
		x[i*k] = 2*x[i*k] + 1
	}
	return x
}

// These have inner loops whose counts are looked up.

func sparseProduct(start, col []int, a, x []float64) []float64 {
	y := make([]float64, max(len(start)-1, 0))
	for i := range y {
		for k := start[i]; k < start[i+1]; k++ {
			y[i] += a[k] * x[col[k]]
		}
	}
	return y
}

func sparseSubstitution(start, col []int, a, x []float64) []float64 {
	for i := range len(start) - 1 {
		sum := 0.0
		for k := start[i]; k < start[i+1]; k++ {
			sum += a[k] * x[col[k]]
		}
		x[i] -= sum
	}
	return x
}

func heavySubstitution(start, col []int, a, x []float64) []float64 {
	for i := range len(start) - 1 {
		sum := 0.0
		for k := start[i]; k < start[i+1]; k++ {
			sum += math.Sin(a[k] * x[col[k]])
		}
		x[i] -= sum
	}
	return x
}

func segmentSums(start, _ []int, a, x []float64) []float64 {
	for i := range len(start) - 1 {
		sum := 0.0
		for _, v := range a[start[i]:start[i+1]] {
			sum += v * x[0]
		}
		x[i] -= sum
	}
	return x
}

func TestRaggedLoops(t *testing.T) {
	a, x := floats{0.5, -1.25, 2, 3}, floats{1.5, 0.1, -0.3}
	calls := []args{{ints{0, 1, 1, 4}, ints{2, 0, 1, 0}, a, x}, {ints{0, 1, 1, 4}, ints{2, 0, 3, 0}, a, x}, {ints{0}, ints{}, a, x}}
	agree(t, try(sparseProduct, calls...).compile())
	for want, trials := range map[bool][]trial{
		false: {try(sparseSubstitution, calls...).compile()},
		true:  {try(heavySubstitution, calls...), try(segmentSums, calls...)},
	} {
		agree(t, trials...)
		for _, c := range trials {
			p := traced(t, c.f, true, func(args []aot.Operand) []aot.Array { return plain.Call(c.f, args...) })
			if vectors := p.At(passes.Simplified).Body.Contains(ir.Is(ir.Reduce)); vectors != want {
				t.Errorf("%s has an inner loop of vectors: %v, want %v", nameOf(c.f), vectors, want)
			}
		}
	}
}

func TestLoops(t *testing.T) {
	x, y, none := floats{0.5, -1.25, 2, -7, 3, 0.25}, floats{1.5, 0.1, -0.3, 1, -2, 4}, floats{}
	ties, nan := floats{math.NaN(), 0, 4, -1, 0, 4}, floats{math.NaN()}
	for want, trials := range map[bool][]trial{
		false: {
			try(moments, args{x}, args{none}).compile(),
			try(best, args{x}, args{ties}, args{nan}, args{floats{5, 6}}, args{floats{-1}}, args{none}).compile(),
			try(nearest, args{x, y, 2}, args{x, y, 3}, args{none, y, 1}, args{x, y, 0}),
			try(nearestRow, args{x[:2], [][]float64{{1, 2}, {3, -4}, {0, 5}}}),
			try(farthestPair, args{x}, args{ties}, args{none}),
			try(inPlace, args{x, y}, args{x[:2], y}, args{none, y}),
			try(histogram, args{x, ints{0, 1, 2, 1, 0, 0}}, args{x, ints{0, 1, 3, 1, 0, 0}}, args{none, ints{}}),
			try(pairs, args{x, y}, args{x[:4], y[:3]}, args{x[:1], none}, args{x, y[:3]}).compile(),
			try(readsAhead, args{x}, args{none}),
			try(withScratch, args{x, 3}, args{x, 0}),
		},
		true: {
			try(product, args{x, y, 2}, args{x, y, 0}, args{x, y, 3}).withSizes(), // its outermost loop
			try(runningSum, args{x}), try(recurrence, args{x}), try(compensated, args{x}), try(records, args{x}),
			try(readsBehind, args{x}), try(flipped, args{x}), try(reset, args{x}), try(oneElement, args{x, 0}, args{x, 1}),
		},
	} {
		agree(t, trials...)
		for _, c := range trials {
			p := traced(t, c.f, true, func(args []aot.Operand) []aot.Array { return plain.Call(c.f, args...) })
			if inOrder := p.At(passes.Simplified).Body.Contains(func(op *ir.Op) bool { return op.Carries > 0 }); inOrder != want {
				t.Errorf("%s has a loop that runs in order: %v, want %v", nameOf(c.f), inOrder, want)
			}
		}
	}
}
