package colouring

import "math"

// rowCost is that of a product with the transpose, where one with the matrix costs 1. Reverse mode
// keeps more in memory, and adds up where forward mode only reads.
const rowCost = 2

// The orders from which rankings are made, the cheapest to find first.
const (
	givenOrder = iota
	sortedOrder
	peeledOrder
	orderCount
)

// mostFronts is enough since the degree doubles from one to the next.
const mostFronts = 64

// search tries several rankings, and returns the one whose colours cost least. The first so many vertices are columns.
//
// No one order suits all matrices. Largest first is best for random graphs, smallest last for trees and for bands in disorder, and the given
// order often for the stages of a trajectory. In each, the vertices above some degree may stay in front. Of the others, one side goes before the other.
//
// A ranking is not tried if a bound shows that it cannot be the best.
func search(g graph, columns int, sides Sides) (colour, rank []int) {
	n, sorted, bound := g.vertices(), byDegree(g), boundsOf(g, columns)
	colour, rank = make([]int, n), make([]int, n)
	peeled, isPeeled := make([]int, n), false
	fronts, frontCount := frontsToTry(g, sorted, sides, bound)
	least := math.MaxInt
	for level := range frontCount {
		dense := fronts[level]
		for attempt := range 2 * orderCount {
			first, k := ByColumns+Sides(attempt/orderCount), attempt%orderCount
			// A symmetric matrix has no front. Largest first must then cut the others short, or a dense column that comes last would take n colours.
			if columns == n && k != peeledOrder {
				k = givenOrder + sortedOrder - k
			}
			if sides&first == 0 || least <= bound.cost(g, sorted, dense, first) {
				continue
			}
			if k == peeledOrder && !isPeeled {
				copy(peeled, smallestLast(g, sorted))
				isPeeled = true
			}
			order := arrange(g, k, sorted, peeled, g.degree(sorted[dense]), columns, first == ByRows)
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

// frontsToTry lists the numbers of vertices to keep in front. The first is never far from the best, and so cuts short those that are.
// It is none if no row is dense, and otherwise every dense vertex.
func frontsToTry(g graph, sorted []int, sides Sides, b bounds) (fronts [mostFronts]int, n int) {
	if sides != ByColumns+ByRows {
		return fronts, 1
	}
	noneFirst := cost(b.longestRow, 0) <= 2*b.costWith(0, 0)
	if noneFirst {
		n++
	}
	for dense := denser(g, sorted, len(sorted)); dense > 0; dense = denser(g, sorted, dense) {
		fronts[n] = dense
		n++
	}
	if !noneFirst {
		n++
	}
	return fronts, n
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

// arrange sorts one of the orders into three groups: the vertices above some degree, the others of one side, and those of the other side.
func arrange(g graph, which int, sorted, peeled []int, degree, columns int, rowsFirst bool) []int {
	front, second, last := 0, 0, 0 // the next place in each group
	for v := range sorted {
		if g.degree(v) > degree {
			second++
		}
		if g.degree(v) > degree || (v >= columns) == rowsFirst {
			last++
		}
	}
	order := make([]int, len(sorted))
	for v := range sorted {
		switch which {
		case sortedOrder:
			v = sorted[v]
		case peeledOrder:
			v = peeled[v]
		}
		switch {
		case g.degree(v) > degree:
			order[front] = v
			front++
		case (v >= columns) == rowsFirst:
			order[second] = v
			second++
		default:
			order[last] = v
			last++
		}
	}
	return order
}
