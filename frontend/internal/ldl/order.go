package ldl

import "math"

// This file chooses the order of elimination, by the approximate minimum degree of Amestoy, Davis and Duff (1996).
//
// To eliminate a row joins all its neighbours to each other, and those new edges are the fill of L. So the row with the fewest
// neighbours goes next. The edges are never made. The row's node stays in the graph as a clique, which lists its members, and
// which takes the place of the cliques that the row was in. This quotient graph needs no more memory than the matrix's own.

// A node is at first a row. It is then merged into another row, or else becomes a clique until a later clique absorbs it.
type node struct {
	// Of a row:
	weight int // how many rows it stands for; 0 once it is not a row
	degree int // at least the weight of the rows that it is joined to
	newest int // the last clique that it has joined
	hash   int // of its neighbours

	// Of a clique:
	size     int // the weight of its members; 0 unless it is a clique
	from, to int // where they are listed
	outside  int // the weight of those that are not in the clique seenBy
	seenBy   int
}

// A quotient graph links each row to the cliques that it is in, and to the rows that it is joined to in no clique.
// A list may also name nodes that have gone, until it is next pruned.
type quotient struct {
	graph
	nodes   []node
	members []int // of the cliques, in the order in which those were made
	queue   queue
	// The rows that a node stands for form a ring, which follows leads round.
	follows []int
	// These serve mergeTwins: lists of rows by hash, and a mark for each node.
	withHash, sameHash, marks []int
}

// fillReducingOrder returns the rows of a matrix, in an order of elimination that keeps L sparse.
func fillReducingOrder(n int, row, col []int) []int {
	q := quotient{
		graph: newGraph(n, row, col), nodes: make([]node, n), queue: newQueue(n), follows: make([]int, n),
		// The cliques never have more members than the graph had links. A quarter more makes it rare to compact them.
		members:  make([]int, 5*len(row)/2+2*n),
		withHash: filled(n, none), sameHash: make([]int, n), marks: filled(n, none),
	}
	order := make([]int, n)
	sparse := q.setDenseAside(order)
	done, used, least := 0, 0, 0
	for done < sparse {
		for q.queue.first[least] == none {
			least++
		}
		pivot := q.queue.first[least]
		if used+n > len(q.members) {
			used = q.compact(order[:done])
		}
		rows := q.nodes[pivot].weight
		q.formClique(pivot, used)
		q.measureOverlaps(pivot)
		rows += q.pruneMembers(pivot)
		q.mergeTwins(pivot)
		for v, end := pivot, done+rows; done < end; done++ {
			order[done], v = v, q.follows[v]
		}
		least = min(least, q.requeue(pivot, sparse-done))
		used = q.nodes[pivot].to
	}
	return order
}

// denseDegree is the degree above which a row is left to the end. Its list would be read again for each of its neighbours,
// which takes quadratic time. The figure is the method's authors'.
func denseDegree(n int) int { return int(10 * math.Sqrt(float64(n))) }

// setDenseAside puts the dense rows at the end of the order, and queues the others. It returns how many those are.
func (q quotient) setDenseAside(order []int) (sparse int) {
	sparse = len(order)
	for v := range q.nodes {
		q.nodes[v], q.follows[v] = node{weight: 1, newest: none, seenBy: none}, v
		if q.end[v]-q.start[v] > denseDegree(len(order)) {
			sparse--
			q.nodes[v].weight, order[sparse] = 0, v
		}
	}
	for v := range q.nodes {
		if q.nodes[v].weight > 0 {
			degree := 0
			for _, u := range q.neighbours(v) {
				degree += q.nodes[u].weight
			}
			q.nodes[v].degree = degree
			q.queue.add(v, degree)
		}
	}
	return sparse
}

func (q quotient) membersOf(clique int) []int {
	return q.members[q.nodes[clique].from:q.nodes[clique].to]
}

// compact closes the gaps that absorbed cliques have left among the members, and returns where those now end.
func (q quotient) compact(eliminated []int) (used int) {
	for _, c := range eliminated {
		if q.nodes[c].size > 0 {
			from, to := q.nodes[c].from, q.nodes[c].to
			q.nodes[c].from = used
			for at := from; at < to; at++ {
				q.members[used] = q.members[at]
				used++
			}
			q.nodes[c].to = used
		}
	}
	return used
}

// formClique makes the pivot a clique of all the rows that it is joined to, and lists them from a place on.
func (q quotient) formClique(pivot, from int) {
	q.queue.remove(pivot, q.nodes[pivot].degree)
	q.nodes[pivot].weight = 0
	to := from
	for _, u := range q.neighbours(pivot) {
		if q.nodes[u].size == 0 {
			to = q.enlist(u, pivot, to)
			continue
		}
		for at, end := q.nodes[u].from, q.nodes[u].to; at < end; at++ {
			to = q.enlist(q.members[at], pivot, to)
		}
		q.nodes[u].size = 0
	}
	q.nodes[pivot].from, q.nodes[pivot].to = from, to
}

// enlist adds v to the members of the pivot's clique, if it is a row that is not yet one. It takes and returns where they end.
func (q quotient) enlist(v, pivot, end int) int {
	if q.nodes[v].weight == 0 || q.nodes[v].newest == pivot {
		return end
	}
	q.queue.remove(v, q.nodes[v].degree)
	q.nodes[v].newest, q.members[end] = pivot, v
	return end + 1
}

// measureOverlaps finds how much lies outside the pivot's clique of each other that shares a row with it.
func (q quotient) measureOverlaps(pivot int) {
	for _, v := range q.membersOf(pivot) {
		for _, c := range q.neighbours(v) {
			outside := q.nodes[c].outside // of a node that is no clique this means nothing, but a test would cost more
			if q.nodes[c].seenBy != pivot {
				outside = q.nodes[c].size
			}
			q.nodes[c].outside, q.nodes[c].seenBy = outside-q.nodes[v].weight, pivot
		}
	}
}

// pruneMembers brings up to date the lists of the members of the pivot's clique. Those with no neighbours
// beyond it make no more fill, so they are eliminated with the pivot. It returns their weight.
func (q quotient) pruneMembers(pivot int) (eliminated int) {
	for _, v := range q.membersOf(pivot) {
		beyond, sum := q.prune(v, pivot)
		if beyond == 0 {
			eliminated += q.nodes[v].weight
			q.merge(pivot, v)
			continue
		}
		q.link(v, pivot) // in the room of the pivot's row, or of a clique that the pivot has absorbed
		hash := int(uint(sum) % uint(len(q.nodes)))
		q.nodes[v].degree, q.nodes[v].hash = min(q.nodes[v].degree, beyond), hash
		q.withHash[hash], q.sameHash[v] = v, q.withHash[hash]
	}
	return eliminated
}

// prune keeps in v's list only what leads beyond the pivot's clique. It returns the weight of the rows
// that those nodes lead to, of which some may be counted twice, and the sum of their numbers.
func (q quotient) prune(v, pivot int) (beyond, sum int) {
	from, to := q.start[v], q.end[v]
	kept := from
	for at := from; at < to; at++ {
		u := q.links[at]
		reach := q.nodes[u].weight
		if q.nodes[u].newest == pivot {
			reach = 0
		}
		if q.nodes[u].size > 0 {
			reach = q.nodes[u].outside
		}
		if reach == 0 {
			q.nodes[u].size = 0 // a clique within the pivot's is absorbed too
			continue
		}
		q.links[kept] = u
		kept, beyond, sum = kept+1, beyond+reach, sum+u
	}
	q.end[v] = kept
	return beyond, sum
}

// merge has the rows that v stands for be eliminated with those of another node.
func (q quotient) merge(into, v int) {
	q.follows[into], q.follows[v] = q.follows[v], q.follows[into]
	q.nodes[v].weight = 0
}

// mergeTwins makes one node of the members of the pivot's clique that have the same neighbours.
func (q quotient) mergeTwins(pivot int) {
	for _, member := range q.membersOf(pivot) {
		hash := q.nodes[member].hash
		for v := q.withHash[hash]; v != none && q.sameHash[v] != none; v = q.sameHash[v] {
			q.mergeTwinsOf(v, pivot*len(q.nodes)+v)
		}
		q.withHash[hash] = none
	}
}

// mergeTwinsOf looks for v's twins among the later rows with its hash, and takes them off that list. The mark is one that has not been used.
func (q quotient) mergeTwinsOf(v, mark int) {
	for _, u := range q.neighbours(v) {
		q.marks[u] = mark
	}
	for before, other := v, q.sameHash[v]; other != none; other = q.sameHash[other] {
		if q.isTwin(other, v, mark) {
			q.nodes[v].weight += q.nodes[other].weight
			q.merge(v, other)
			q.sameHash[before] = q.sameHash[other]
		} else {
			before = other
		}
	}
}

// isTwin reports whether a row has just the neighbours of v, which have the mark.
func (q quotient) isTwin(other, v, mark int) bool {
	at, end := q.start[other], q.end[other]
	if end-at != q.end[v]-q.start[v] {
		return false
	}
	for at < end && q.marks[q.links[at]] == mark {
		at++
	}
	return at == end
}

// requeue finishes the pivot's clique, and queues its members by their new degrees, of which it returns the least.
func (q quotient) requeue(pivot, rowsLeft int) (least int) {
	from, to := q.nodes[pivot].from, q.nodes[pivot].to
	size, kept := 0, from
	for at := from; at < to; at++ {
		v := q.members[at]
		q.members[kept] = v
		size, kept = size+q.nodes[v].weight, kept+min(q.nodes[v].weight, 1)
	}
	q.nodes[pivot].size, q.nodes[pivot].to = size, kept
	least = rowsLeft
	for _, v := range q.membersOf(pivot) {
		degree := min(q.nodes[v].degree+size, rowsLeft) - q.nodes[v].weight
		q.nodes[v].degree, least = degree, min(least, degree)
		q.queue.add(v, degree)
	}
	return least
}
