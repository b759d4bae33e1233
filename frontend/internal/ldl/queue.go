package ldl

// A queue has a doubly linked list of rows for each degree. The row that was added last comes first.
type queue struct{ first, next, previous []int }

func newQueue(n int) queue { return queue{filled(n, none), make([]int, n), make([]int, n)} }

func (q queue) add(v, degree int) {
	after := q.first[degree]
	q.first[degree], q.next[v], q.previous[v] = v, after, none
	if after != none {
		q.previous[after] = v
	}
}

func (q queue) remove(v, degree int) {
	before, after := q.previous[v], q.next[v]
	if before == none {
		q.first[degree] = after
	} else {
		q.next[before] = after
	}
	if after != none {
		q.previous[after] = before
	}
}
