package ldl

import (
	"math"
	"math/rand/v2"
)

// A matrix is what Analyse and Factor take. All those here are simulated.
type matrix struct {
	row, col         []int
	values, diagonal []float64
}

func ofSize(n int) *matrix { return &matrix{diagonal: make([]float64, n)} }

func (m *matrix) add(i, j int, v float64) {
	m.row, m.col, m.values = append(m.row, i), append(m.col, j), append(m.values, v)
}

// times returns m x, and the same product of magnitudes.
func (m *matrix) times(x []float64) (y, scale []float64) {
	y, scale = make([]float64, len(x)), make([]float64, len(x))
	term := func(i int, v float64) { y[i], scale[i] = y[i]+v, scale[i]+math.Abs(v) }
	for i, v := range m.diagonal {
		term(i, v*x[i])
	}
	for k, v := range m.values {
		i, j := m.row[k], m.col[k]
		if term(i, v*x[j]); i != j {
			term(j, v*x[i])
		}
	}
	return y, scale
}

// dominant returns a matrix with random values at the places that a function gives. Its diagonal outweighs
// them, so it has as many negative eigenvalues as negative numbers there, which is every third.
func dominant(n int, places func(put func(i, j int))) *matrix {
	m, r := ofSize(n), rand.New(rand.NewPCG(1, uint64(n)))
	places(func(i, j int) {
		m.add(i, j, 2*r.Float64()-1)
		m.diagonal[i]++
		m.diagonal[j]++
	})
	for i := range m.diagonal {
		if m.diagonal[i]++; i%3 == 2 {
			m.diagonal[i] *= -1
		}
	}
	return m
}

// grid has a row for each point of a box, joined to those beside it.
func grid(sides ...int) *matrix {
	n := 1
	for _, side := range sides {
		n *= side
	}
	return dominant(n, func(put func(i, j int)) {
		stride := 1
		for _, side := range sides {
			for i := range n {
				if i/stride%side > 0 {
					put(i, i-stride)
				}
			}
			stride *= side
		}
	})
}

// arrowhead has some full rows, which come first.
func arrowhead(n, full int) *matrix {
	return dominant(n, func(put func(i, j int)) {
		for i := range full {
			for j := i + 1; j < n; j++ {
				put(i, j)
			}
		}
	})
}

// scattered has entries in both triangles and on the diagonal, with repeats, within each of some parts.
func scattered(seed uint64, n, entries, parts int) *matrix {
	r := rand.New(rand.NewPCG(seed, 2))
	return dominant(n*parts, func(put func(i, j int)) {
		for k := range entries * parts {
			put(r.IntN(n)*parts+k%parts, r.IntN(n)*parts+k%parts)
		}
	})
}

// shift is what an interior-point method adds to one block of the diagonal, and takes from the other.
const shift = 1e-8

// kkt returns the diagonal of such a method's matrix. The unknowns come first.
func kkt(unknowns, equations int) *matrix {
	m := ofSize(unknowns + equations)
	for i := range m.diagonal {
		m.diagonal[i] = math.Copysign(shift, float64(unknowns-1-i))
	}
	return m
}

// barrier returns the curvature that a bound adds late in a solve: huge if it is active, as one in five is, and otherwise tiny.
func barrier(r *rand.Rand) float64 {
	if r.IntN(5) == 0 {
		return math.Pow(10, 6+4*r.Float64())
	}
	return math.Pow(10, -6-4*r.Float64())
}

// plate is the matrix for heating a square plate to a temperature, with a control at each point.
func plate(side int) *matrix {
	n, h, r := side*side, 1/float64(side+1), rand.New(rand.NewPCG(3, 4))
	m := kkt(2*n, n)
	for i := range n {
		y, u, equation := i, n+i, 2*n+i
		m.add(y, y, 1)
		m.add(u, u, 1e-4)
		m.diagonal[y+n*r.IntN(2)] += barrier(r)
		m.add(equation, y, 4+3*h*h*r.Float64())
		m.add(equation, u, -h*h)
		for _, step := range []int{1, side} {
			if i/step%side > 0 {
				m.add(equation, y-step, -1)
				m.add(equation-step, y, -1)
			}
		}
	}
	return m
}

// cartPole is the matrix for a trajectory whose knots have two positions, their speeds and a control. The cart's speed has no curvature.
func cartPole(intervals int) *matrix {
	const x, angle, speed, spin, force, perKnot = 0, 1, 2, 3, 4, 5
	unknowns, h, r := perKnot*(intervals+1), 2/float64(intervals), rand.New(rand.NewPCG(5, 6))
	m := kkt(unknowns, 4*intervals+8)
	for k := range intervals + 1 {
		at, t := perKnot*k, float64(k)*h
		m.add(at+angle, at+angle, 20*h)
		m.add(at+spin, at+spin, h)
		m.add(at+force, at+force, 2*h)
		m.add(at+spin, at+angle, h*math.Sin(t))
		m.add(at+force, at+angle, h*math.Cos(t))
		m.diagonal[at+x] += 1e-10
		m.diagonal[at+force] += barrier(r)
		for side, sign := range []float64{-1, 1} {
			if k-side < 0 || k-side == intervals {
				continue
			}
			equation := unknowns + 4*(k-side)
			for state := range 4 {
				m.add(equation+state, at+state, sign)
			}
			m.add(equation+x, at+speed, -h/2)
			m.add(equation+angle, at+spin, -h/2)
			for j, by := range []int{angle, spin, force} {
				m.add(equation+speed, at+by, h*math.Cos(t+float64(j)))
				m.add(equation+spin, at+by, 5*h*math.Sin(2*t+float64(j)))
			}
		}
	}
	for state := range 4 {
		m.add(unknowns+4*intervals+state, state, 1)
		m.add(unknowns+4*intervals+4+state, perKnot*intervals+state, 1)
	}
	return m
}
