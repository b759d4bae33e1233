package structure_test

import (
	"maps"
	"math/rand/v2"
	"testing"

	"github.com/aotc/aotc/frontend/aot"
	"github.com/aotc/aotc/frontend/internal/structure"
	"github.com/aotc/aotc/frontend/plain"
	"github.com/aotc/aotc/internal/test/testkit"
)

// A drawing is a pattern, which one program can have whatever it is.
type drawing struct {
	rows, columns int
	row, col      []int
}

// draw returns a band, some entries at random, and some rows and columns that have every hundredth entry.
func draw(rows, columns, scattered, dense int) drawing {
	d, r := drawing{rows: rows, columns: columns}, rand.New(rand.NewPCG(uint64(rows), uint64(columns)))
	add := func(i, j int) { d.row, d.col = append(d.row, i), append(d.col, j) }
	for i := range min(rows, columns) {
		add(i, i)
		add(i, (i+1)%columns)
	}
	for range scattered {
		add(r.IntN(rows), r.IntN(columns))
	}
	for range dense {
		i, j := r.IntN(rows), r.IntN(columns)
		for k := r.IntN(100); k < max(rows, columns); k += 100 {
			add(i, k%columns)
			add(k%rows, j)
		}
	}
	return d
}

func TestASearchFindsAnyPattern(t *testing.T) {
	t.Parallel()
	p := testkit.Trace(t, "x:f64[n] y:f64[m] row:i64[k] col:i64[k]", func(x, y, row, col array) (found [4]array) {
		found[0], found[1] = structure.Jacobian(x, func(x array) array { return y.AddAt(x.At(col), row) })
		found[2], found[3] = structure.Hessian(x, func(x array) array { return x.At(col).Dot(x.At(row.Rem(x.Dim(0)))) })
		return found
	})
	p.Archs = nil
	// The sizes lie each side of the widths of blocks. The dense rows need none, one or several sweeps in reverse, or are too many to set aside.
	for _, d := range []drawing{
		draw(0, 0, 0, 0), draw(3, 0, 0, 0), draw(0, 3, 0, 0), draw(1, 1, 0, 0), draw(64, 64, 500, 0), draw(70, 65, 20, 1), draw(5, 4097, 100, 0),
		draw(4096, 4096, 9000, 3), draw(9000, 8000, 0, 130), draw(3000, 2000, 0, 400), draw(200, 262145+64, 3000, 2),
	} {
		jacobian, hessian := map[[2]int]bool{}, map[[2]int]bool{}
		for e, i := range d.row {
			j := d.col[e]
			jacobian[[2]int{i, j}], hessian[[2]int{max(i%d.columns, j), min(i%d.columns, j)}] = true, true
		}
		args := []any{make([]float64, d.columns), make([]float64, d.rows), d.row, d.col}
		found, err := p.Native(0, args...)
		if err != nil {
			t.Fatal(err)
		}
		if d.rows == 70 && testkit.IsLong() {
			found = p.Run(args...)
		}
		if !maps.Equal(listed(t, found[0], found[1]), jacobian) || !maps.Equal(listed(t, found[2], found[3]), hessian) {
			t.Errorf("for %d rows and %d columns, the patterns have %d and %d entries, want other ones, or %d and %d",
				d.rows, d.columns, len(found[0].Data), len(found[2].Data), len(jacobian), len(hessian))
		}
	}
}

// The work is counted, not timed.
func TestASearchTakesLinearWork(t *testing.T) {
	testkit.Long(t)
	t.Parallel()
	for name, c := range map[string]struct {
		n int
		f func(array) array
	}{
		"arrowhead":      {30_000, func(x array) array { return aot.Concat(0, x.Mul(shifted(x)).Mul(x.At(0)), x.Exp().Sum().Reshape(1)) }},
		"branches in Go": {30_000, func(x array) array { return plain.Call(upwind, x, x)[0].Add(plain.Call(reusesScratch, x)[0]) }},
		"updates in branches": {3000, func(x array) array {
			return plain.Call(updatesInABranch, x)[0].Add(plain.Call(addsInABranch, x)[0]).Add(choosesAnUpdate(x, x, x))
		}},
	} {
		n, f := c.n, c.f
		p := testkit.Trace(t, "x:f64[n]", func(x array) (found [4]array) {
			found[0], found[1] = structure.Jacobian(x, f)
			found[2], found[3] = structure.Hessian(x, func(x array) array { return f(x).Sum() })
			return found
		})
		const times = 10
		small, err := p.Measure(testkit.Cost{Work: 1 << 20, Memory: 1 << 30}, make([]float64, n))
		if err != nil {
			t.Fatal(name, err)
		}
		large, err := p.Measure(small.Times(2*times, 2*times), make([]float64, n*times))
		if err != nil {
			t.Errorf("%s costs %+v, and at %d times the size: %v", name, small, times, err)
		}
		t.Log(name, small, large)
	}
}
