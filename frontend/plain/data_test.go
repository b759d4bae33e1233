package plain_test

import (
	"math"
	"testing"
)

type vec struct{ X, Y, Z float64 }

func (a vec) plus(b vec) vec      { return vec{a.X + b.X, a.Y + b.Y, a.Z + b.Z} }
func (a vec) times(k float64) vec { a.X, a.Y, a.Z = a.X*k, a.Y*k, a.Z*k; return a }
func (a vec) norm() float64       { return math.Sqrt(a.X*a.X + a.Y*a.Y + a.Z*a.Z) }

type body struct {
	vec
	speed [2]vec
	mass  float64
}

func structs(x []float64) (float64, bool) {
	bodies := make([]body, len(x))
	for i, v := range x {
		bodies[i] = body{vec: vec{Y: v, X: 1}, mass: v * v}
		bodies[i].speed[i%2].Z += v
	}
	var total vec
	for _, b := range bodies {
		b.mass++ // of a copy
		total = total.plus(b.times(b.mass)).plus(vec.times(b.speed[1], 2))
	}
	return total.norm() + bodies[0].mass + body.norm(bodies[0]), total == vec{} || bodies[0] != body{}
}

func arrays(a [2][3]float64, v [3]float64, i int) ([2]float64, [3]float64, bool) {
	var y [2]float64
	for r, row := range a {
		for c := range row {
			y[r] += row[c] * v[c]
		}
	}
	w := v
	w[i] = y[0]
	for k, old := range w { // over a copy
		w[2-k] = old * v[i]
	}
	table := [...]float64{2: 1.5, 4, 0: v[0]}
	y[1] *= table[i+1]
	return y, w, w == v
}

func windows(x []float64, k int) (float64, int) {
	var buffer [4]float64
	n := copy(buffer[1:], x)
	head := [2]float64(x[k:])
	copy(x[1:], x)
	clear(x[:k])
	return dot(buffer[:], buffer[:]) + head[1] + dot(x[k:][:1], x[:k][k-1:k+1]), n + cap(x[k:]) + len(x[k:len(x):len(x)])
}

func dot(x, y []float64) (sum float64) {
	for i := range x {
		sum += x[i] * y[i]
	}
	return sum
}

func fill(y []float64, v float64) []float64 {
	for i := range y {
		y[i] += v
	}
	return y
}

func bump(x []float64) float64 { x[0]++; return x[0] }

func sharedWithCallee(x []float64) ([]float64, float64) {
	fill(x, 1)
	x = fill(x, x[0])
	for i, v := range x { // which sees the writes
		if i+1 < len(x) {
			x[i+1] += v
		}
	}
	return x, x[0] + 10*bump(x)
}

func heat(u0 []float64, steps int) []float64 {
	u, next := make([]float64, len(u0)), make([]float64, len(u0))
	copy(u, u0)
	for range steps {
		for i := 1; i < len(u)-1; i++ {
			next[i] = u[i] + 0.25*(u[i-1]-2*u[i]+u[i+1])
		}
		u, next = next, u
	}
	return u
}

func untilSteady(u []float64) []float64 {
	next := make([]float64, len(u))
	for range 9 {
		if u[0] < 0.1 {
			return u
		}
		for i, v := range u {
			next[i] = v / 2
		}
		u, next = next, u
	}
	return next
}

func smoothed(u []float64) []float64 {
	next := make([]float64, len(u))
	for i := range u {
		next[i] = (u[max(i-1, 0)] + math.Sin(u[i])) / 2
	}
	return next
}

func freshEachStep(x []float64, steps int) ([]float64, float64) {
	u := x
	for range steps {
		u = smoothed(u)
	}
	return u, dot(u, x)
}

func differences(x []float64) []float64 {
	if len(x) < 2 {
		return nil
	}
	d := make([]float64, len(x)-1)
	for i := range d {
		d[i] = x[i+1] - x[i]
	}
	return d
}

func halves(x []float64) ([]float64, []float64, []float64) {
	return x[:len(x)/2], x[len(x)/2:], make([]float64, len(x)-1)
}

func eitherSlice(x, y []float64, first bool) float64 {
	var z []float64
	if first {
		z = x
	} else if len(y) > 1 {
		z = smoothed(y)
	}
	return dot(z, z) + float64(len(z))
}

func powers(x float64, n int) []float64 {
	p := make([]float64, n+1)
	p[0] = 1
	for i := 1; i <= n; i++ {
		p[i] = p[i-1] * x
	}
	return p
}

func lengthIsData(x float64, n int) (sum float64) {
	for k := range n {
		p := powers(x, k)
		sum += dot(p, p)
	}
	return sum + dot(powers(x, n), powers(2, n))
}

func insertionSort(x []float64) []float64 {
	for i := 1; i < len(x); i++ {
		for j := i; j > 0 && x[j] < x[j-1]; j-- {
			x[j], x[j-1] = x[j-1], x[j]
		}
	}
	return x
}

type matrix struct {
	cols int
	data []float64
}

func (m matrix) row(i int) []float64 { return m.data[i*m.cols : (i+1)*m.cols] }

func flatRows(a, x []float64, n int) []float64 {
	m, y := matrix{len(x), a}, make([]float64, n)
	for i := range y {
		row := m.row(i)
		fill(row, 1)
		y[i] = dot(row, x) + a[0]
	}
	return y
}

func warping(x, y []float64) float64 {
	cost := make([][]float64, len(x)+1)
	for i := range cost {
		cost[i] = make([]float64, len(y)+1)
		for j := range cost[i] {
			cost[i][j] = 9
		}
	}
	cost[0][0] = 0
	for i, a := range x {
		for j, b := range y {
			cost[i+1][j+1] = (a-b)*(a-b) + min(cost[i][j], cost[i][j+1], cost[i+1][j])
		}
	}
	return cost[len(x)][len(y)]
}

func eliminate(a [][]float64) ([][]float64, float64) {
	det := 1.0
	for k := range a {
		pivot := k
		for i := k + 1; i < len(a); i++ {
			if math.Abs(a[i][k]) > math.Abs(a[pivot][k]) {
				pivot = i
			}
		}
		if pivot != k {
			a[k], a[pivot] = a[pivot], a[k]
			det = -det
		}
		det *= a[k][k]
		for _, row := range a[k+1:] {
			axpy(-row[k]/a[k][k], a[k], row)
		}
	}
	return a, det
}

func axpy(k float64, x, y []float64) {
	for i, v := range x {
		y[i] += k * v
	}
}

type layer struct {
	weights []float64
	bias    float64
}

func jagged(x, y []float64, i int) float64 {
	layers := []layer{{x, 1}, {y, 2}, {bias: 3}}
	rows := make([][]float64, 3)
	rows[1] = smoothed(x)
	rows[1] = fill(rows[1], 1)
	rows[1][0]++
	return dot(layers[i].weights, layers[i].weights) + layers[i].bias + dot(rows[i], rows[i]) + layers[i].weights[1]
}

type float interface{ ~float32 | ~float64 }

func square[T float](x T) T { return x * x * 1.5 }

func total[S ~[]E, E float](first E, rest S) E {
	for _, x := range rest {
		first += square(x)
	}
	return first
}

type pair[T any] struct{ a, b T }

func (p pair[T]) swapped() pair[T] { return pair[T]{p.b, p.a} }

func length[V interface{ norm() float64 }](v V) float64 { return v.norm() }

func mean(xs ...float64) float64 { return total(0, xs) / float64(len(xs)) }

func both(x float64) (float64, float64) { return x, 2 * x }

func generics(x []float64, y float32) (float64, float32) {
	p := pair[[]float64]{x, x[1:]}.swapped()
	return mean(p.a...) + mean(1, x[0]) + mean(both(x[1])) + length(body{vec: vec{1, x[0], 2}}), total[[]float32](y, nil) + square[float32](y)
}

func TestData(t *testing.T) {
	x, y := floats{0.5, -1.25, 2, 0.75, 3}, floats{1.5, 0.1, -0.3}
	agree(t,
		try(structs, args{x}, args{floats{}}).compile(),
		try(arrays, args{[2][3]float64{{1, 2, 3}, {4, 5, 6}}, [3]float64{0.5, -1, 2}, 1}, args{[2][3]float64{}, [3]float64{}, 0}, args{[2][3]float64{}, [3]float64{}, 3}),
		try(windows, args{x, 2}, args{y, 1}, args{y, 2}, args{y, 4}, args{y, 0}),
		try(dot, args{y, x}, args{x, y}, args{floats{}, floats{}}),
		try(sharedWithCallee, args{x}, args{floats{}}),
		try(heat, args{x, 3}, args{x, 4}, args{x, 0}, args{floats{1}, 2}, args{floats{}, 1}).compile(),
		try(untilSteady, args{x}, args{y}, args{floats{999}}),
		try(freshEachStep, args{x, 3}, args{x, 0}),
		try(differences, args{x}, args{floats{1}}, args{floats{}}),
		try(halves, args{x}, args{floats{1}}, args{floats{}}),
		try(eitherSlice, args{x, y, true}, args{x, y, false}, args{y, x, false}, args{x, floats{1}, false}),
		try(powers, args{1.5, 4}, args{1.5, 0}).withSizes(),
		try(lengthIsData, args{0.7, 4}, args{0.7, 0}, args{0.7, -1}, args{0.7, -2}).compile(),
		try(insertionSort, args{x}, args{floats{}}),
		try(flatRows, args{append(x, 7), y, 2}, args{x, y, 2}).withSizes(),
		try(warping, args{x, y}, args{floats{}, y}),
		try(eliminate, args{[][]float64{{1, 2, 3}, {4, 5, 7}, {-6, 1, 2}}}, args{[][]float64{{1}, {2}}}).compile(),
		try(jagged, args{x, y, 0}, args{x, y, 1}, args{y, x, 1}, args{x, y, 2}),
		try(generics, args{x, 1.5}),
		try(total[[]float32], args{1, []float32{2, 3}}),
		try(mean, args{x}),
	)
}
