package colouring

import "math"

// rowCost is that of a product with the transpose, where one with the matrix costs 1. Reverse mode
// keeps more in memory, and adds up where forward mode only reads.
const rowCost = 2

// search tries several rankings, and returns the one whose colours cost least. The first so many vertices are columns.
//
// No one order suits all matrices. Largest first is best for random graphs, smallest last for trees and for bands in disorder, and the given
// order often for the stages of a trajectory. In each, the vertices above some degree may stay in front. Of the others, one side goes before the other.
func search(g graph, columns int, sides Sides) (colour, rank []int) {
	n := g.vertices()
	sorted := byDegree(g)
	const orderCount = 3
	orders := make([]int, orderCount*n)
	copy(orders, sorted)
	copy(orders[n:], smallestLast(g, sorted))
	for v := range n {
		orders[2*n+v] = v
	}
	colour, rank = make([]int, n), make([]int, n)
	// The first ranking has every dense vertex in front. It is never far from the best, and so cuts short those that are.
	least := math.MaxInt
	for dense := n; dense > 0; {
		if dense = denser(g, sorted, dense); sides != ByColumns+ByRows {
			dense = 0
		}
		for attempt := range 2 * orderCount {
			first, k := ByColumns+Sides(attempt/orderCount), attempt%orderCount
			if sides&first == 0 {
				continue
			}
			order := arrange(g, orders[k*n:(k+1)*n], g.degree(sorted[dense]), columns, first == ByRows)
			newRank := inverse(order)
			newColour := firstFit(g, order, newRank, least-1)
			if c := cost(count(newColour[:columns]), count(newColour[columns:])); c < least {
				least = c
				copy(colour, newColour)
				copy(rank, newRank)
			}
		}
	}
	return colour, rank
}

// cost estimates the work for so many colours of columns and of rows. Each side that has any evaluates the function too.
// It is more than either number, so a colouring that firstFit gave up on is never the best.
func cost(columns, rows int) int { return columns + rowCost*rows + min(columns, 1) + min(rows, 1) }

// denser returns how many of the first vertices, sorted by degree, have more than twice the degree of the last of them.
func denser(g graph, sorted []int, first int) int {
	limit := 2 * g.degree(sorted[first-1])
	for first > 0 && g.degree(sorted[first-1]) <= limit {
		first--
	}
	return first
}

// arrange sorts an order into three groups: the vertices above some degree, the others of one side, and those of the other side.
func arrange(g graph, base []int, degree, columns int, rowsFirst bool) []int {
	order, next := make([]int, len(base)), 0
	for group := range 3 {
		for _, v := range base {
			own := 2
			if g.degree(v) > degree {
				own = 0
			} else if (v >= columns) == rowsFirst {
				own = 1
			}
			if own == group {
				order[next] = v
				next++
			}
		}
	}
	return order
}
