package colouring

import "slices"

// byDegree lists the vertices from the highest degree down. Those of one degree stay in their order, which suits a band.
func byDegree(g graph) []int {
	n := g.vertices()
	// No vertex has more than n neighbours.
	next := make([]int, n+2)
	for v := range n {
		next[n-g.degree(v)+1]++
	}
	for k := range n {
		next[k+1] += next[k]
	}
	order := make([]int, n)
	for v := range n {
		k := n - g.degree(v)
		order[next[k]] = v
		next[k]++
	}
	return order
}

// smallestLast takes the vertices out of the graph, each when it has the fewest neighbours left, and lists them
// from the last to go. Few neighbours of a vertex then come before it, so few colours are claimed there.
func smallestLast(g graph, sorted []int) []int {
	n := g.vertices()
	// The vertices that are left are order[:k], sorted by the degree that they have left. Those of degree d or more end at end[d], or at k.
	order, left, end := slices.Clone(sorted), make([]int, n), make([]int, n+2)
	place := inverse(sorted)
	for k, v := range sorted {
		left[v] = g.degree(v)
		end[left[v]] = k + 1
	}
	for d := n; d >= 0; d-- {
		end[d] = max(end[d], end[d+1])
	}
	for k := n - 1; k >= 0; k-- {
		v := order[k]
		for e := g.start[v]; e < g.start[v+1]; e++ {
			if w := g.to[e]; place[w] < k {
				// It changes places with the last of its degree, and becomes the first of the next.
				last := min(end[left[w]], k) - 1
				other := order[last]
				order[place[w]], place[other] = other, place[w]
				order[last], place[w] = w, last
				end[left[w]] = last
				left[w]--
			}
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
