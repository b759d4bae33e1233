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

// The limits are for each row of the matrix. The last three are a tenth above what an order gives whose fill is within 4% of
// CasADi's AMD, or below it. The natural order has three to five times the fill. The random matrix's cliques have to be compacted.
func TestTheOrderKeepsTheFactorSparse(t *testing.T) {
	long := testkit.Amount(20_000, 1_000_000)
	for name, c := range map[string]struct {
		*matrix
		rowsOfPanels float64
	}{
		"empty":       {ofSize(0), 0},
		"one row":     {arrowhead(1, 0), 4},
		"diagonal":    {arrowhead(long, 0), 1},
		"chain":       {grid(long), 1.3},
		"arrowhead":   {arrowhead(long, 2), 1.6},
		"small parts": {scattered(1, 10, 20, long/10), 2},
		"dense":       {arrowhead(200, 200), 25.5},
		"square":      {grid(60, 60), 6.2},
		"cube":        {grid(14, 14, 14), 18.6},
		"random":      {scattered(2, 5000, 12000, 1), 59},
	} {
		t.Run(name, func(t *testing.T) {
			if rows := len(checkSolves(t, c.matrix).slotOf); float64(rows) > c.rowsOfPanels*float64(len(c.diagonal)) {
				t.Errorf("the panels have %d rows for the matrix's %d, want at most %v times as many", rows, len(c.diagonal), c.rowsOfPanels)
			}
		})
	}
}

func TestDenseRowsGoLast(t *testing.T) {
	m := arrowhead(1000, 2)
	if last := fillReducingOrder(1000, m.row, m.col)[998:]; !slices.Equal(last, []int{1, 0}) {
		t.Errorf("the last rows are %v", last)
	}
}

// These are as an interior-point method has them near its end, with pivots from 1e-8 to 1e10.
func TestRefinementUndoesTheGrowth(t *testing.T) {
	for _, m := range []*matrix{plate(20), cartPole(200)} {
		p, n := analyse(m), len(m.diagonal)
		l, d := p.factor(m)
		if negatives(d) != negatives(m.diagonal) {
			t.Errorf("%d pivots are negative, want %d", negatives(d), negatives(m.diagonal))
		}
		b, scale := m.times(wave(n))
		x, residual := make([]float64, n), slices.Clone(b)
		for range 3 {
			for i, step := range p.solve(l, residual) {
				x[i] += step
			}
			product, _ := m.times(x)
			for i := range residual {
				residual[i] = b[i] - product[i]
			}
		}
		for i, r := range residual {
			if !(math.Abs(r) < 1e-14*scale[i]) {
				t.Fatalf("row %d of %d has the residual %v, from terms of %v", i, n, r, scale[i])
			}
		}
	}
}

func TestABreakdownShowsInThePivots(t *testing.T) {
	hasBrokenDown := func(m *matrix) bool {
		_, d := analyse(m).factor(m)
		return slices.ContainsFunc(d, func(pivot float64) bool { return pivot == 0 || math.IsNaN(pivot) || math.IsInf(pivot, 0) })
	}
	if !hasBrokenDown(&matrix{[]int{1}, []int{0}, []float64{2}, []float64{1, 4}}) || !hasBrokenDown(ofSize(3)) {
		t.Error("a singular matrix has sound pivots")
	}
	m := scattered(1, 20, 40, 2)
	if hasBrokenDown(m) {
		t.Fatal("a dominant matrix has broken down")
	}
	for _, numbers := range [][]float64{m.values, m.diagonal} {
		for i, was := range numbers {
			for _, numbers[i] = range []float64{math.NaN(), math.Inf(1)} {
				if !hasBrokenDown(m) {
					t.Errorf("%v as number %d of %d does not show", numbers[i], i, len(numbers))
				}
			}
			numbers[i] = was
		}
	}
}
