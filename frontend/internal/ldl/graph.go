package ldl

// none stands for no row, entry or panel, as at the end of a list.
const none = -1

// filled returns n copies of a number.
func filled(n, with int) []int {
	s := make([]int, n)
	for i := range s {
		s[i] = with
	}
	return s
}

// offsets returns where each of some lists starts if they are laid end to end, and last where they all end.
func offsets(lengths []int) []int {
	start := make([]int, len(lengths)+1)
	for i, length := range lengths {
		start[i+1] = start[i] + length
	}
	return start
}

// A graph has a node for each row of a symmetric matrix, and an edge for each entry off its diagonal.
// The neighbours of v are links[start[v]:end[v]].
type graph struct{ start, end, links []int }

func newGraph(n int, row, col []int) graph {
	room := make([]int, n)
	for k, i := range row {
		room[i]++
		room[col[k]]++
	}
	g := graph{start: offsets(room), end: make([]int, n), links: make([]int, 2*len(row))}
	copy(g.end, g.start)
	for k, i := range row {
		if j := col[k]; i != j {
			g.link(i, j)
			g.link(j, i)
		}
	}
	g.dropRepeats()
	return g
}

// link adds a neighbour to v's list, which must have room.
func (g graph) link(v, neighbour int) {
	g.links[g.end[v]] = neighbour
	g.end[v]++
}

func (g graph) neighbours(v int) []int { return g.links[g.start[v]:g.end[v]] }

func (g graph) dropRepeats() {
	seenBy := filled(len(g.end), none)
	for v := range g.end {
		from, to := g.start[v], g.end[v]
		kept := from
		for at := from; at < to; at++ {
			if u := g.links[at]; seenBy[u] != v {
				seenBy[u], g.links[kept] = v, u
				kept++
			}
		}
		g.end[v] = kept
	}
}

// A triangle lists a matrix's entries by row, with each on the side of the diagonal where its row is eliminated after its column.
// Row i has the entries first[i], next[first[i]] and so on.
type triangle struct{ first, next, col []int }

// newTriangle takes the rank of each row in the order of elimination.
func newTriangle(rank, row, col []int) triangle {
	t := triangle{first: filled(len(rank), none), next: make([]int, len(row)), col: make([]int, len(row))}
	for k, i := range row {
		j := col[k]
		if rank[i] < rank[j] {
			i, j = j, i
		}
		t.first[i], t.next[k], t.col[k] = k, t.first[i], j
	}
	return t
}
