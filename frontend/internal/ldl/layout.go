package ldl

// layOut lists the rows and the updates that countRows has counted, and finds where each entry of the matrix goes. [Plan] describes its results.
func layOut(row, col, slot, parent, height []int, panels, rows, updates int) (start, slotOf, place, firstUpdate []int, update [][2]int) {
	t := newTriangle(slot, row, col)
	start, slotOf, place = make([]int, panels+1), make([]int, rows), make([]int, len(row))
	firstUpdate, update = make([]int, panels+1), make([][2]int, updates)
	last := make([]int, panels) // the row that each panel has gained last
	for p := range panels {
		start[p+1], last[p] = start[p]+height[p], start[p]-1
	}
	listed := 0
	for s, i := range inverse(slot, panels*width) {
		own := s / width
		last[own]++
		slotOf[last[own]] = s
		k := none
		if i != none {
			k = t.first[i]
		}
		for ; k != none; k = t.next[k] {
			column := slot[t.col[k]]
			for p := column / width; slotOf[last[p]] != s; p = parent[p] {
				if slotOf[last[p]]/width != own {
					update[listed] = [2]int{p, last[p] + 1}
					listed++
				}
				last[p]++
				slotOf[last[p]] = s
			}
			place[k] = last[column/width]*width + column%width
		}
		firstUpdate[own+1] = listed
	}
	return start, slotOf, place, firstUpdate, update
}
