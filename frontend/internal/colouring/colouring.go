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

// Sides says which of a matrix's columns and rows may have colours.
type Sides int

// The sides. They may be added.
const (
	ByColumns Sides = 1
	ByRows    Sides = 2
)

// Find colours and ranks the columns of a matrix, and then its rows, which have colours of their own. No entry may be repeated.
// A symmetric matrix is given as one triangle, with only its columns as vertices, and is coloured [ByColumns].
func Find(vertices, columns int, row, col []int, sides Sides) (colour, rank []int) {
	rows, firstRow := vertices-columns, columns
	all := rows * columns
	if rows == 0 {
		firstRow, all = 0, columns*(columns+1)/2
	}
	if len(row) == all {
		return full(vertices, columns, sides == ByRows || sides != ByColumns && rows < columns)
	}
	return search(link(vertices, firstRow, row, col), columns, sides)
}

// full gives each column, or each row, a colour of its own.
func full(vertices, columns int, byRows bool) (colour, rank []int) {
	colour, rank = make([]int, vertices), make([]int, vertices)
	for v := range vertices {
		switch {
		case byRows && v >= columns:
			colour[v], rank[v] = v-columns, v-columns
		case !byRows && v < columns:
			colour[v], rank[v] = v, v
		default:
			colour[v], rank[v] = None, vertices+v
		}
	}
	return colour, rank
}

// count returns the number of colours in use.
func count(colour []int) (colours int) {
	for _, c := range colour {
		colours = max(colours, c+1)
	}
	return colours
}
