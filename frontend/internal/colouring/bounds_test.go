package colouring

import (
	"math"
	"math/rand/v2"
	"testing"
)

func TestBoundsHoldAndAreOftenMet(t *testing.T) {
	r := rand.New(rand.NewPCG(5, 6))
	tried, met := 0, 0
	for range 1000 {
		columns, rows, density, symmetric := 1+r.IntN(12), 1+r.IntN(12), r.Float64(), r.IntN(3) == 0
		vertices, firstRow := columns+rows, columns
		if symmetric {
			rows, vertices, firstRow = columns, columns, 0
		}
		var row, col []int
		for e := range rows * columns {
			if i, j := e%rows, e/rows; r.Float64() < density && (i >= j || !symmetric) {
				row, col = append(row, i), append(col, j)
			}
		}
		g := link(vertices, firstRow, row, col)
		sorted, b := byDegree(g), boundsOf(g, columns)
		for dense := vertices; dense > 0; {
			dense = denser(g, sorted, dense)
			first := ByColumns + Sides(r.IntN(2))
			order := arrange(g, r.IntN(orderCount), sorted, smallestLast(g, sorted), g.degree(sorted[dense]), columns, first == ByRows)
			colour := firstFit(g, order, inverse(order), math.MaxInt)
			got, least := cost(count(colour[:columns]), count(colour[columns:])), b.cost(g, sorted, dense, first)
			if tried++; got == least {
				met++
			} else if got < least {
				t.Fatalf("rows %v and columns %v, with %d in front of side %d, cost %d: below the bound of %d", row, col, dense, first, got, least)
			}
		}
	}
	if 3*met < tried {
		t.Errorf("only %d of %d rankings meet their bound", met, tried)
	}
}
