package colouring

import "math"

// roundColours is the number of colours that a word has bits for.
const roundColours = 64

// firstFit gives each waiting vertex in turn, which is by rank, the least colour that it can have. It
// gives up once it has used limit colours, and leaves the rest of the vertices with none. It overwrites waiting.
//
// A vertex claims its colour at the far end of each edge that is read from its product, and may have none that is claimed at a neighbour.
// The claims at a vertex are the bits of one word, so an edge takes one step, however many others meet it. The vertices
// that find all those colours taken wait for a further round.
func firstFit(g graph, waiting, rank []int, limit int) []int {
	colour, claimed := make([]int, g.vertices()), make([]uint64, g.vertices())
	for v := range colour {
		colour[v] = None
	}
	left := len(waiting)
	for first := 0; left > 0; first += roundColours {
		clear(claimed)
		turns := left
		left = 0
		for k := range turns {
			v := waiting[k]
			if first == 0 && !isRead(g, rank, v) {
				continue
			}
			c := leastFree(g, claimed, v)
			if c == roundColours {
				waiting[left] = v
				left++
				continue
			}
			if colour[v] = first + c; colour[v]+1 >= limit {
				return colour
			}
			for e := g.start[v]; e < g.start[v+1]; e++ {
				if w := g.to[e]; rank[w] >= rank[v] {
					claimed[w] |= 1 << c
				}
			}
		}
	}
	return colour
}

// isRead reports whether any entry is read from v's product.
func isRead(g graph, rank []int, v int) bool {
	for e := g.start[v]; e < g.start[v+1]; e++ {
		if rank[g.to[e]] >= rank[v] {
			return true
		}
	}
	return false
}

// leastFree returns the least colour of this round that no neighbour of v has a claim on, or roundColours.
func leastFree(g graph, claimed []uint64, v int) (c int) {
	var taken uint64
	for e := g.start[v]; e < g.start[v+1]; e++ {
		if taken |= claimed[g.to[e]]; taken == math.MaxUint64 {
			return roundColours // in a dense block the first neighbour shows this, which keeps the rounds cheap
		}
	}
	for taken>>c&1 == 1 {
		c++
	}
	return c
}
