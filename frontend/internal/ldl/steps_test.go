package ldl

import (
	"math"
	"slices"
	"testing"

	"github.com/aotc/aotc/internal/test/testkit"
)

// These tests run the plain Go as Go.

// A goPlan is a Plan that Go has made.
type goPlan struct {
	slot, start, slotOf, place, firstUpdate []int
	update                                  [][2]int
}

func analyse(m *matrix) (p goPlan) {
	slot, parent, height, panels, rows, updates := arrange(len(m.diagonal), m.row, m.col)
	p.slot = slot
	p.start, p.slotOf, p.place, p.firstUpdate, p.update = layOut(m.row, m.col, slot, parent, height, panels, rows, updates)
	return p
}

func (p goPlan) factor(m *matrix) (l []strip, d []float64) {
	return factorise(p.slot, p.start, p.slotOf, p.place, p.firstUpdate, p.update, m.values, m.diagonal)
}

func (p goPlan) solve(l []strip, b []float64) []float64 {
	return substitute(p.slot, p.start, p.slotOf, l, b)
}

func wave(n int) []float64 {
	x := make([]float64, n)
	for i := range x {
		x[i] = math.Sin(float64(i + 1))
	}
	return x
}

func negatives(x []float64) int {
	return len(slices.DeleteFunc(slices.Clone(x), func(v float64) bool { return v >= 0 }))
}

// checkSolves checks the inertia of a dominant matrix, and a solution that is known.
func checkSolves(t *testing.T, m *matrix) goPlan {
	t.Helper()
	p, want := analyse(m), wave(len(m.diagonal))
	l, d := p.factor(m)
	if negatives(d) != negatives(m.diagonal) {
		t.Fatalf("%d pivots are negative, want %d", negatives(d), negatives(m.diagonal))
	}
	b, _ := m.times(want)
	for i, x := range p.solve(l, b) {
		if !(math.Abs(x-want[i]) < 1e-11) {
			t.Fatalf("x[%d] = %v, want %v", i, x, want[i])
		}
	}
	return p
}

func TestRandomPatterns(t *testing.T) {
	for seed := range testkit.Amount(1000, 10000) {
		n := 1 + seed%97
		checkSolves(t, scattered(uint64(seed), n, n*(seed%13)/3, 1+seed%3))
	}
}
