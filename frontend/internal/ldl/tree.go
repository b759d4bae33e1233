package ldl

// This file groups the columns of L into panels, and finds how many rows each has.

// width is the number of columns in a panel. The 16 factors of an update then stay in registers, and plain unrolls a loop of so few steps.
const width = 4

// arrange gives each row of a matrix its slot. It returns for each panel its parent and its number
// of rows, in slices that have room to spare, and how many panels, rows and updates there are in all.
func arrange(n int, row, col []int) (slot, parent, height []int, panels, rows, updates int) {
	order := fillReducingOrder(n, row, col)
	t := newTriangle(inverse(order, n), row, col)
	slot, parent, panels = groupColumns(order, eliminationTree(order, t))
	renumberDepthFirst(slot, parent[:panels])
	height, rows, updates = countRows(t, slot, parent, panels)
	return slot, parent, height, panels, rows, updates
}

// inverse returns the index at which s has each number below n, or none.
func inverse(s []int, n int) []int {
	at := filled(n, none)
	for i, v := range s {
		at[v] = i
	}
	return at
}

// eliminationTree returns the parent of each column: the first row below the diagonal in which that column of L has an entry.
// A column has entries only in the rows of its ancestors, so any order that has children before their parents gives the same factors.
func eliminationTree(order []int, t triangle) []int {
	parent := filled(len(order), none)
	shortcut := filled(len(order), none) // to the highest ancestor that is known
	for _, i := range order {
		for k := t.first[i]; k != none; k = t.next[k] {
			for j := t.col[k]; j != i; {
				above := shortcut[j]
				if shortcut[j] = i; above == none {
					parent[j], above = i, i
				}
				j = above
			}
		}
	}
	return parent
}

// groupColumns cuts the tree into panels, from the roots down. A column joins its parent if there is room, which adds no
// row to that panel. A twig, which is a subtree that one panel can hold, is kept whole, or most panels would have one leaf
// and little else. It may share a panel with other twigs that hang from the same one.
//
// It returns the slot of each column, and the parent of each panel, which comes before its children.
func groupColumns(order, columnParent []int) (slot, parent []int, panels int) {
	n := len(order)
	family := filled(n, 1) // the size of each subtree
	for _, j := range order {
		if above := columnParent[j]; above != none {
			family[above] += family[j]
		}
	}
	slot, parent = make([]int, n), make([]int, n)
	// Each panel has some slots that are empty, of which some are not yet promised to a twig.
	// These are indexed by a panel plus one, so that none has a place too.
	empty, free, forTwigs := filled(n+1, width), make([]int, n+1), filled(n+1, none)
	for k := n - 1; k >= 0; k-- {
		j, above := order[k], none
		if columnParent[j] != none {
			above = slot[columnParent[j]] / width
		}
		isTwig, needed := family[j] <= width, slotsNeeded(j, columnParent, family)
		p := above
		if isTwig && free[p+1] < needed {
			p = forTwigs[above+1]
		}
		if free[p+1] < needed {
			p = panels
			parent[p], free[p+1] = above, width
			panels++
			if isTwig {
				forTwigs[above+1] = p
			}
		}
		free[p+1] -= needed
		empty[p+1]--
		slot[j] = p*width + empty[p+1]
	}
	return slot, parent, panels
}

// slotsNeeded returns how many free slots column j must find. The top of a twig finds them for all of it.
func slotsNeeded(j int, parent, family []int) int {
	switch {
	case family[j] > width:
		return 1
	case parent[j] != none && family[parent[j]] <= width:
		return 0
	}
	return family[j]
}

// renumberDepthFirst has each panel come just after its descendants, so that what it needs of them is still in the cache.
func renumberDepthFirst(slot, parent []int) {
	panels := len(parent)
	family := filled(panels, 1) // the size of each subtree
	for p := panels - 1; p >= 0; p-- {
		if above := parent[p]; above != none {
			family[above] += family[p]
		}
	}
	// Each subtree takes the highest numbers that its parent has left.
	number, left, leftForRoots := make([]int, panels), make([]int, panels), panels
	renumbered := filled(panels, none)
	for p, above := range parent {
		if above == none {
			number[p] = leftForRoots - 1
			leftForRoots -= family[p]
		} else {
			number[p] = left[above] - 1
			left[above] -= family[p]
			renumbered[number[p]] = number[above]
		}
		left[p] = number[p]
	}
	copy(parent, renumbered)
	for j, s := range slot {
		slot[j] = number[s/width]*width + s%width
	}
}

// countRows returns the number of rows in each panel and in all, and the number of updates. A row of L has entries
// in the panels where the matrix's row has, and in their ancestors up to its own.
func countRows(t triangle, slot, parent []int, panels int) (height []int, rows, updates int) {
	height, rows = filled(len(slot), width), panels*width
	last := filled(panels, -width) // the row that each panel has gained last
	for s, i := range inverse(slot, panels*width) {
		if i == none {
			continue
		}
		for k := t.first[i]; k != none; k = t.next[k] {
			for p := slot[t.col[k]] / width; p != s/width && last[p] != s; p = parent[p] {
				if last[p]/width != s/width {
					updates++
				}
				last[p] = s
				height[p]++
				rows++
			}
		}
	}
	return height, rows, updates
}
