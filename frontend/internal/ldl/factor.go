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
				to := rowOf[slotOf[r]]
				l[to] = minusProduct(l[to], l[r], w)
			}
		}
		scaled, reciprocal := factoriseTop(l, top)
		for r := top + width; r < end; r++ {
			l[r] = divided(l[r], scaled, reciprocal)
		}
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

// diagonalAt returns the diagonal of the panel that starts at a row.
func diagonalAt(l []strip, top int) (d strip) {
	for c := range width {
		d[c] = l[top+c][c]
	}
	return d
}

// weights returns the block of DLᵀ whose rows are the columns of the panel that starts at top, and whose columns are those of the
// target. The first panel has the target's slots from a row on, if at all.
func weights(l []strip, slotOf []int, top, from, target int) (w block) {
	pivots, r := diagonalAt(l, top), from
	for c := range width {
		// A branch here could not be predicted. A row past the panel's end is the first of the next, whose slot is no later column's.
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

// minusProduct returns y - xw.
func minusProduct(y, x strip, w block) strip {
	for c := range width {
		y[c] -= x[0]*w[0][c] + x[1]*w[1][c] + (x[2]*w[2][c] + x[3]*w[3][c])
	}
	return y
}

// factoriseTop factorises the block at the top of a panel that has had all its updates. It returns that block of LD, and one over each pivot.
func factoriseTop(l []strip, top int) (scaled block, reciprocal strip) {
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
	return scaled, reciprocal
}

// divided returns the row of L for a row x below a panel's top.
func divided(x strip, scaled block, reciprocal strip) strip {
	for c := range width {
		x[c] *= reciprocal[c]
		for k := c + 1; k < width; k++ {
			x[k] -= x[c] * scaled[k][c]
		}
	}
	return x
}
