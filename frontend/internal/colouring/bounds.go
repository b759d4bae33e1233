package colouring

// bounds has the figures of a graph that limit how few colours it can take. Only the vertices that have an edge count.
type bounds struct {
	firstRow                  int
	entries, columns, rows    int
	longestColumn, longestRow int
	shortestColumn            int
}

// boundsOf measures a graph whose first so many vertices are columns.
func boundsOf(g graph, columns int) bounds {
	b := bounds{firstRow: columns, entries: len(g.to) / 2, shortestColumn: g.vertices()}
	for v := range columns {
		if d := g.degree(v); d > 0 {
			b.columns++
			b.longestColumn, b.shortestColumn = max(b.longestColumn, d), min(b.shortestColumn, d)
		}
	}
	for v := columns; v < g.vertices(); v++ {
		b.rows += min(g.degree(v), 1)
		b.longestRow = max(b.longestRow, g.degree(v))
	}
	return b
}

// cost returns no more than that of any ranking with so many of the sorted vertices in front, and then the rest of one side.
// It rests on two facts. The neighbours that rank before a vertex all differ in colour, and each element of a product gives at most one entry.
func (b bounds) cost(g graph, sorted []int, dense int, first Sides) int {
	switch {
	case b.entries == 0:
		return 0
	case b.rows == 0: // the matrix is symmetric, and some vertex ranks after all its neighbours
		return cost(max(b.shortestColumn, ceilDiv(b.entries, b.columns)), 0)
	case dense == 0 && first == ByColumns:
		return cost(b.longestRow, 0)
	case dense == 0:
		return cost(0, b.longestColumn)
	}
	// A vertex in the last group ranks after all its neighbours.
	k := dense
	for k < len(sorted)-1 && (sorted[k] >= b.firstRow) == (first == ByRows) {
		k++
	}
	columns, rows := 0, 0
	switch isRow := sorted[k] >= b.firstRow; {
	case isRow && first == ByColumns:
		columns = g.degree(sorted[k])
	case !isRow && first == ByRows:
		rows = g.degree(sorted[k])
	}
	return b.costWith(columns, rows)
}

// costWith returns no more than the cost of any colouring with at least so many colours of columns and of rows.
func (b bounds) costWith(columns, rows int) int {
	least := cost(b.longestRow, rows)
	for r := max(rows, 1); r <= b.longestColumn; r++ {
		// The columns need none only if every column's rows can all differ.
		c := max(columns, min(b.longestColumn-r, 1), ceilDiv(b.entries-r*b.columns, b.rows))
		least = min(least, cost(c, r))
	}
	return least
}

func ceilDiv(x, y int) int { return (x + y - 1) / y }
