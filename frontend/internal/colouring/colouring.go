// Package colouring finds how to read all the entries of a sparse matrix from a few of its products with vectors.
//
// Columns that share no row can have one colour. The product with a vector that is 1 at the columns of a colour then holds all their
// entries, each by itself. Rows can be coloured in the same way, for products with the transpose.
//
// Both are cases of one rule. The matrix is a graph, with a vertex for each column and row, and an edge for each entry.
// The vertices are ranked, and an entry is read from the product for its end of lower rank. So that end's colour must be
// that of no other neighbour of the far end. If the columns all rank before the rows, only they need colours. If a dense
// row ranks first, it takes one product, and no longer keeps the columns apart. In a symmetric matrix, a row and its column are one vertex.
//
// The functions are in the subset of Go that package plain translates.
package colouring

import "math"

// None is the colour of a column or row from whose product no entry is read.
const None = -1

// Columns colours the columns of a matrix, so that two of one colour have no entry in the same row. The rows that are marked in
// ignored, which has an element for each, do not count. A column with no entry in any other has the colour [None].
// The entries may come in any order.
func Columns(columns int, ignored []bool, row, col []int) (colour []int, colours int) {
	g := link(columns+len(ignored), columns, row, col)
	// The rows that are ignored rank first. They get no colours, so what is theirs is never read.
	order, rank := make([]int, columns), make([]int, g.vertices())
	for j := range columns {
		order[j], rank[j] = j, j
	}
	for i, ignore := range ignored {
		if rank[columns+i] = columns; ignore {
			rank[columns+i] = -1
		}
	}
	all := firstFit(g, order, rank, math.MaxInt)
	return all[:columns], count(all)
}

// Symmetric ranks and colours the columns of a symmetric matrix of side n, given the entries of one triangle.
func Symmetric(n int, row, col []int) (colour, rank []int) {
	g := link(n, 0, row, col)
	order := byDegree(g)
	rank = inverse(order)
	return firstFit(g, order, rank, math.MaxInt), rank
}

// OneSide ranks and colours the columns of a matrix and then its rows, so that all entries are read from the rows' products, or from the columns'.
func OneSide(columns, rows int, row, col []int, byRows bool) (colour, rank []int) {
	g := link(columns+rows, columns, row, col)
	order := sideFirst(byDegree(g), 0, columns, byRows)
	rank = inverse(order)
	return firstFit(g, order, rank, math.MaxInt), rank
}

// BothSides is OneSide that tries several rankings, and keeps the one that costs least. Each starts with the
// vertices above some degree. The other columns follow and then the other rows, or the reverse.
func BothSides(columns, rows int, row, col []int) (colour, rank []int) {
	g := link(columns+rows, columns, row, col)
	sorted := byDegree(g)
	colour, rank = make([]int, columns+rows), make([]int, columns+rows)
	// The first ranking puts every dense vertex first. It is never far from the best, and so cuts short those that are.
	least := math.MaxInt
	for dense := len(sorted); dense > 0; {
		dense = denser(g, sorted, dense)
		for side := range 2 {
			order := sideFirst(sorted, dense, columns, side == 1)
			newRank := inverse(order)
			newColour := firstFit(g, order, newRank, least)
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
func cost(columns, rows int) int { return columns + rows + min(columns, 1) + min(rows, 1) }

// count returns the number of colours in use.
func count(colour []int) (colours int) {
	for _, c := range colour {
		colours = max(colours, c+1)
	}
	return colours
}
