package colouring_test

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/aotc/aotc/frontend/internal/colouring"
)

// A pattern lists the entries of a matrix.
type pattern struct {
	rows, columns int
	row, col      []int
}

// where returns the pattern of the entries for which has is true.
func where(rows, columns int, has func(i, j int) bool) pattern {
	p := pattern{rows: rows, columns: columns}
	for j := range columns {
		for i := range rows {
			if has(i, j) {
				p.add(i, j)
			}
		}
	}
	return p
}

func (p *pattern) add(i, j int) { p.row, p.col = append(p.row, i), append(p.col, j) }

func (p pattern) lower() pattern {
	half := pattern{rows: p.rows, columns: p.columns}
	for e, i := range p.row {
		if i >= p.col[e] {
			half.add(i, p.col[e])
		}
	}
	return half
}

// random returns a pattern of any density, with a few dense rows and columns.
func random(r *rand.Rand, rows, columns int) pattern {
	density := r.Float64() * r.Float64() * r.Float64() * 2
	denseRows, denseColumns := r.Perm(rows)[:min(rows, r.IntN(3))], r.Perm(columns)[:min(columns, r.IntN(3))]
	return where(rows, columns, func(i, j int) bool {
		return r.Float64() < density || slices.Contains(denseRows, i) || slices.Contains(denseColumns, j)
	})
}

// randomSide is often past the colours of one round, and sometimes 0.
func randomSide(r *rand.Rand) int { return r.IntN(1 + []int{3, 12, 150}[r.IntN(3)]) }

func colours(colour []int) int { return slices.Max(append([]int{colouring.None}, colour...)) + 1 }

// checkProducts fails unless each entry stands by itself in the product that it is read from. The rows' vertices start at firstRow.
func checkProducts(t *testing.T, p pattern, firstRow int, colour, rank []int) {
	t.Helper()
	type place struct{ colour, vertex int }
	terms := map[place]int{}
	for e, v := range p.col {
		w := firstRow + p.row[e]
		if terms[place{colour[v], w}]++; w != v {
			terms[place{colour[w], v}]++
		}
	}
	for e, v := range p.col {
		w := firstRow + p.row[e]
		if rank[w] < rank[v] {
			v, w = w, v
		}
		if n := terms[place{colour[v], w}]; n != 1 || colour[v] == colouring.None {
			t.Fatalf("entry (%d, %d) of %d by %d is read from colour %d, where it is one of %d terms", p.row[e], p.col[e], p.rows, p.columns, colour[v], n)
		}
	}
}

func TestEachEntryCanBeRead(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for range 300 {
		p := random(r, randomSide(r), randomSide(r))
		colour, rank := colouring.Find(p.columns+p.rows, p.columns, p.row, p.col, colouring.ByColumns+colouring.ByRows)
		checkProducts(t, p, p.columns, colour, rank)
		both := colours(colour[:p.columns]) + colours(colour[p.columns:])
		for _, side := range []colouring.Sides{colouring.ByColumns, colouring.ByRows} {
			colour, rank = colouring.Find(p.columns+p.rows, p.columns, p.row, p.col, side)
			checkProducts(t, p, p.columns, colour, rank)
			unused := colour[p.columns:]
			if side == colouring.ByRows {
				unused = colour[:p.columns]
			}
			if colours(unused) > 0 || side == colouring.ByColumns && len(p.row) > 0 && colours(colour) < both {
				t.Fatalf("side %d has %d colours, and the other %d; both together took %d", side, colours(colour), colours(unused), both)
			}
		}
		p = random(r, p.rows, p.rows).lower()
		colour, rank = colouring.Find(p.rows, p.rows, p.row, p.col, colouring.ByColumns)
		checkProducts(t, p, 0, colour, rank)
	}
}

func TestColumnsLeavesOutRows(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 4))
	for range 200 {
		p := random(r, randomSide(r), randomSide(r))
		ignored := make([]bool, p.rows)
		for i := range ignored {
			ignored[i] = r.IntN(4) == 0
		}
		// Each column in turn takes the least colour that none of its rows has.
		want, inRow := slices.Repeat([]int{colouring.None}, p.columns), make([][]int, p.rows)
		rowsOf := make([][]int, p.columns)
		for e, i := range p.row {
			if !ignored[i] {
				rowsOf[p.col[e]] = append(rowsOf[p.col[e]], i)
			}
		}
		for j, rows := range rowsOf {
			for c := 0; len(rows) > 0 && want[j] == colouring.None; c++ {
				if !slices.ContainsFunc(rows, func(i int) bool { return slices.Contains(inRow[i], c) }) {
					want[j] = c
				}
			}
			for _, i := range rows {
				inRow[i] = append(inRow[i], want[j])
			}
		}
		if got, n := colouring.Columns(p.columns, ignored, p.row, p.col); !slices.Equal(got, want) || n != colours(want) {
			t.Fatalf("got %d colours %v, want %v", n, got, want)
		}
	}
}

func near(i, j, width int) bool { return max(i-j, j-i) <= width }

// stencil is the five-point one, on a square of a given side.
func stencil(side int) pattern {
	return where(side*side, side*side, func(i, j int) bool { return near(i, j, 1) && i/side == j/side || i-j == side || j-i == side })
}

func TestFewColours(t *testing.T) {
	const n, side = 400, 20
	for name, c := range map[string]struct {
		pattern
		most int
	}{
		"diagonal":               {where(n, n, func(i, j int) bool { return i == j }), 1},
		"band":                   {where(n, n, func(i, j int) bool { return near(i, j, 3) }), 7},
		"stencil":                {stencil(side), 7},
		"band and a dense row":   {where(n, n, func(i, j int) bool { return near(i, j, 1) || i == 7 }), 4},
		"arrowhead":              {where(n, n, func(i, j int) bool { return i == j || i == n-1 || j == n-1 }), 3},
		"sums along both axes":   {where(2*side, n, func(i, j int) bool { return i == j/side || i-side == j%side }), 2},
		"sums that share a term": {where(side, n+1, func(i, j int) bool { return i == j/side || j == n }), 3},
		"shuffled band":          {where(n, n, func(i, j int) bool { return near(i*171%n, j*171%n, 2) }), 5},
		"stages of a trajectory": {where(4*50, 5*51, func(i, j int) bool {
			return j == i/4*5+5+i%4 || j/5 == i/4 && (j%5 == i%4 || j%5%2 == 1 || j%5 == 4 || i%4 == 0)
		}), 7},
		"nearly dense":   {where(70, n, func(i, j int) bool { return i+j > 0 }), 70},
		"dense and wide": {where(70, n, func(_, _ int) bool { return true }), 70},
		"dense and tall": {where(n, 70, func(_, _ int) bool { return true }), 70},
	} {
		colour, rank := colouring.Find(c.columns+c.rows, c.columns, c.row, c.col, colouring.ByColumns+colouring.ByRows)
		checkProducts(t, c.pattern, c.columns, colour, rank)
		if got := colours(colour[:c.columns]) + colours(colour[c.columns:]); got > c.most {
			t.Errorf("%s takes %d colours, want at most %d", name, got, c.most)
		}
	}
}

func TestFewColoursBySymmetry(t *testing.T) {
	const n = 400
	for name, c := range map[string]struct {
		pattern
		most int
	}{
		"diagonal":            {where(n, n, func(i, j int) bool { return i == j }), 1},
		"pairs":               {where(n, n, func(i, j int) bool { return i == j+n/2 }), 1},
		"band":                {where(n, n, func(i, j int) bool { return near(i, j, 1) }), 3},
		"stencil":             {stencil(20), 7},
		"arrowhead":           {where(n, n, func(i, j int) bool { return i == j || i == n-1 }), 2},
		"three shared terms":  {where(n, n, func(i, j int) bool { return i == j || i >= n-2 || j == 5 || i == 5 }), 4},
		"shuffled band":       {where(n, n, func(i, j int) bool { return near(i*171%n, j*171%n, 2) }), 5},
		"groups under a root": {where(n, n, func(i, j int) bool { return i == j || j == i/40*40 || j == 1 && i%40 == 0 }), 4},
		"dense":               {where(70, 70, func(_, _ int) bool { return true }), 70},
		"small stars":         {where(n, n, func(i, j int) bool { return i == j || i == j/4*4+3 }), 2},
	} {
		p := c.lower()
		colour, rank := colouring.Find(p.rows, p.rows, p.row, p.col, colouring.ByColumns)
		checkProducts(t, p, 0, colour, rank)
		if got := colours(colour); got > c.most {
			t.Errorf("%s takes %d colours, want at most %d", name, got, c.most)
		}
	}
}
