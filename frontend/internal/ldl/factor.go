package ldl

// A strip is a row of a panel, and a block is the square at its top, or any other of that size.
type (
	strip = [width]float64
	block = [width]strip
)

// factorise returns the panels of L, with the pivots on their diagonals, and the pivot of each row of the matrix.
// It finishes one panel at a time, by subtracting from it what each earlier one contributes.
func factorise(slot, start, slotOf, place, firstUpdate []int, update [][2]int, values, diagonal []float64) (l []strip, d []float64) {
	l = assemble(slot, start, place, values, diagonal, len(slotOf))
	panels := len(start) - 1
	rowOf := make([]int, panels*width) // each slot, in the panel at hand
	for p := range panels {
		top, end := start[p], start[p+1]
		for r := top; r < end; r++ {
			rowOf[slotOf[r]] = r
		}
		for _, u := range update[firstUpdate[p]:firstUpdate[p+1]] {
			source, from := u[0], u[1]
			w := weights(l, slotOf, start[source], from, p)
			for r, end := from, start[source+1]; r < end; r++ {
				subtract(l, rowOf[slotOf[r]], l[r], w)
			}
		}
		eliminate(l, top, end)
	}
	d = make([]float64, len(slot))
	for i, s := range slot {
		d[i] = l[start[s/width]+s%width][s%width]
	}
	return l, d
}

// assemble returns the matrix in the form of L. A slot that is not used has a row of the identity.
func assemble(slot, start, place []int, values, diagonal []float64, rows int) []strip {
	l := make([]strip, rows)
	for _, top := range start[:len(start)-1] {
		for c := range width {
			l[top+c][c] = 1
		}
	}
	for i, s := range slot {
		l[start[s/width]+s%width][s%width] = diagonal[i]
	}
	for k, at := range place {
		l[at/width][at%width] += values[k]
	}
	return l
}

// weights returns the block of DLᵀ whose rows are the columns of the panel that starts at top, and whose columns are those of the target.
// The first panel has the target's slots from a row on, if it has them at all.
func weights(l []strip, slotOf []int, top, from, target int) (w block) {
	var pivots strip
	for k := range width {
		pivots[k] = l[top+k][k]
	}
	r := from
	for c := range width {
		// A row past the panel's end is the first of the next, whose slot is no later column's.
		x, has := l[r], 0
		if slotOf[r] == target*width+c {
			has = 1
		}
		for k := range width {
			w[k][c] = x[k] * float64(has) * pivots[k]
		}
		r += has
	}
	return w
}

// subtract takes the product of a strip and a block from row r.
func subtract(l []strip, r int, x strip, w block) {
	y := l[r]
	for c := range width {
		y[c] -= x[0]*w[0][c] + x[1]*w[1][c] + (x[2]*w[2][c] + x[3]*w[3][c])
	}
	l[r] = y
}

// eliminate factorises the panel of the rows from top to end, which has had all its updates.
func eliminate(l []strip, top, end int) {
	var scaled block // the top of the panel in LD
	var reciprocal strip
	for i := range width {
		x := l[top+i]
		for c := range i {
			scaled[i][c] = x[c]
			x[c] *= reciprocal[c]
			for k := c + 1; k <= i; k++ {
				x[k] -= x[c] * scaled[k][c]
			}
		}
		l[top+i], reciprocal[i] = x, 1/x[i]
	}
	for r := top + width; r < end; r++ {
		x := l[r]
		for c := range width {
			x[c] *= reciprocal[c]
			for k := c + 1; k < width; k++ {
				x[k] -= x[c] * scaled[k][c]
			}
		}
		l[r] = x
	}
}
