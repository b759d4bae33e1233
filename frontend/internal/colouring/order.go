package colouring

// byDegree lists the vertices from the highest degree down. Those of one degree stay in their order, which suits a band.
func byDegree(g graph) []int {
	n := g.vertices()
	// No vertex has more than n neighbours, unless entries repeat.
	next := make([]int, n+2)
	for v := range n {
		next[max(n-g.degree(v), 0)+1]++
	}
	for k := range n {
		next[k+1] += next[k]
	}
	order := make([]int, n)
	for v := range n {
		k := max(n-g.degree(v), 0)
		order[next[k]] = v
		next[k]++
	}
	return order
}

// denser returns how many of the first vertices, sorted by degree, have more than twice the degree of the last of them.
func denser(g graph, sorted []int, first int) int {
	limit := 2 * g.degree(sorted[first-1])
	for first > 0 && g.degree(sorted[first-1]) <= limit {
		first--
	}
	return first
}

// sideFirst keeps the first few vertices of an order in their places. Of the others it puts the rows before the columns, or after.
func sideFirst(sorted []int, kept, columns int, rowsFirst bool) []int {
	order := make([]int, len(sorted))
	early, late := 0, kept
	for _, v := range sorted[kept:] {
		if (v >= columns) == rowsFirst {
			late++
		}
	}
	for k, v := range sorted {
		if k < kept || (v >= columns) == rowsFirst {
			order[early] = v
			early++
		} else {
			order[late] = v
			late++
		}
	}
	return order
}

// inverse returns the place of each vertex in an order.
func inverse(order []int) []int {
	rank := make([]int, len(order))
	for k, v := range order {
		rank[v] = k
	}
	return rank
}
