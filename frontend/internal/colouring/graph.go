package colouring

// A graph lists the neighbours of each vertex v, as to[start[v]:start[v+1]].
type graph struct{ start, to []int }

func (g graph) vertices() int { return len(g.start) - 1 }

func (g graph) degree(v int) int { return g.start[v+1] - g.start[v] }

// link returns the graph with an edge for each entry. A column's vertex is its number, and the rows' start at firstRow.
func link(vertices, firstRow int, row, col []int) graph {
	// Each list is filled from its end, which leaves start at its beginning.
	start := make([]int, vertices+1)
	for e, v := range col {
		start[v]++
		if w := firstRow + row[e]; w != v {
			start[w]++
		}
	}
	for v := range vertices {
		start[v+1] += start[v]
	}
	to := make([]int, 2*len(col))
	for e, v := range col {
		w := firstRow + row[e]
		start[v]--
		to[start[v]] = w
		if w != v {
			start[w]--
			to[start[w]] = v
		}
	}
	return graph{start, to}
}
