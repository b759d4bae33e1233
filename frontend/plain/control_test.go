package plain_test

import (
	"fmt"
	"math"
	"testing"
)

func piecewise(x float64) float64 {
	if x < 0 {
		return math.Exp(x)
	} else if y := x * x; y < 4 {
		x = math.Sqrt(x) + y
	}
	if x > 5 {
		return math.Log(x)
	}
	return x
}

func switches(x float64, n int) (y float64) {
	switch m := n % 5; m {
	case 0, 10 / n:
		y = x
	default: //nolint:gocritic // it may be anywhere
		y = -x
		fallthrough
	case 2:
		if x > 1 {
			break
		}
		y += 3 * x
	case 3:
		return x * x
	}
	switch {
	case y > 2:
		y /= x
	case y < -2:
	}
	return
}

func shortCircuits(x []float64, i int) (bool, bool) { return i < len(x) && x[i] > 0, i == 0 || 6/i > 2 }

func newton(a float64) (x float64, steps int) {
	x = a
	for math.Abs(x*x-a) > 1e-13*a {
		x -= (x*x - a) / (2 * x)
		steps++
	}
	return x, steps
}

func forever(x float64) float64 {
	for {
		if x *= 1.5; x > 20 {
			return x
		}
	}
}

func labels(x float64, n int) float64 {
	sum := 0.0
outer:
	for i := range n {
		for j := i; ; j++ {
			switch {
			case j > 2*i:
				continue outer
			case j == 3:
				continue
			case sum > 30:
				break outer
			}
			sum += x * float64(j)
		}
	}
	return sum
}

func counters(x float64, n int) (sum float64, last int) {
	for i := n; i >= 0; i -= 3 {
		sum = sum*x + float64(i)
	}
	for last = 1; last+1 <= n; last += 2 {
		sum += x / float64(last)
	}
	for i := 1; i < n; i *= 2 {
		sum -= x
	}
	for i := range int32(n) {
		sum *= 1 + x/float64(i+9)
	}
	return sum, last
}

func movingBound(n int) (steps int) {
	for i := 0; i < n; i++ {
		n = 5
		steps++
	}
	for i := 0; i < n; i++ {
		if i%2 == 0 {
			i++
		}
		steps += 10
	}
	for i := range n {
		i += 2
		steps += 100 * i
	}
	return steps
}

func farApart(from, to int) (steps int) {
	for i := from; i < to; i++ {
		steps++
	}
	return steps
}

func delayLine(x float64, n int) float64 {
	var a, b, c, d float64
	for range n {
		a, b, c, d = b, c, d, x+a
	}
	return a
}

func search(x []float64, limit float64) (int, float64) {
	for i, v := range x {
		for k := 1; k < 3; k++ {
			if v*float64(k) > limit {
				return i, v * limit
			}
		}
	}
	return -1, 0
}

func mustBePositive(x float64) float64 {
	if x <= 0 {
		panic(fmt.Sprintf("%g is not positive", x))
	}
	return math.Log(x)
}

func panics(x float64, n int) float64 {
	for i := range n {
		x = mustBePositive(x) + 1/float64(i+4)
	}
	if n < 9 {
		return x
	}
	panic("too many steps")
}

const verbose = false

func quiet(x float64) float64 {
	if verbose {
		fmt.Println(x)
	}
	return x
}

func deepNest(x float64, n int) float64 {
	for range n {
		for range n {
			for range n {
				for range n {
					for range n {
						for range n {
							for range n {
								x = math.Sin(x) + 0.5
							}
						}
					}
				}
			}
		}
	}
	return x
}

func TestControlFlow(t *testing.T) {
	agree(t,
		try(piecewise, args{-1.0}, args{1.5}, args{1.99}, args{3.0}, args{7.0}),
		try(switches, args{0.5, 5}, args{0.5, 1}, args{3.0, 1}, args{0.7, 2}, args{1.5, 8}, args{1.0, 0}, args{0.9, 6}),
		try(shortCircuits, args{floats{1, -1}, 0}, args{floats{1, -1}, 1}, args{floats{1}, 5}, args{floats{1}, -1}),
		try(newton, args{2.0}, args{81.0}).compile(),
		try(forever, args{1.0}, args{100.0}),
		try(labels, args{0.3, 5}, args{2.0, 9}, args{1.0, 0}).compile(),
		try(counters, args{0.5, 10}, args{0.5, 9}, args{0.5, 1}, args{0.5, 0}, args{0.5, -4}),
		try(movingBound, args{1}, args{9}, args{0}),
		try(farApart, args{2, 9}, args{9, 2}, args{5, math.MinInt64 + 1}, args{math.MaxInt64 - 2, math.MaxInt64}),
		try(delayLine, args{1.5, 3}, args{1.5, 9}),
		try(search, args{floats{1, 2, 5}, 3.0}, args{floats{1, 2}, 9.0}, args{floats{}, 0.0}),
		try(panics, args{9.0, 2}, args{2.0, 5}, args{-1.0, 0}, args{1e300, 9}),
		try(quiet, args{1.0}),
		try(deepNest, args{1.0, 2}).withKinks(),
	)
}
