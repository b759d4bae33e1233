package ldl

// substitute returns the solution of LDLᵀx = b.
func substitute(slot, start, slotOf []int, l []strip, b []float64) []float64 {
	panels := len(start) - 1
	bySlot := make([]float64, panels*width)
	for i, s := range slot {
		bySlot[s] = b[i]
	}
	for p := range panels {
		forward(l, slotOf, start[p], start[p+1], p*width, bySlot)
	}
	for p := panels - 1; p >= 0; p-- {
		backward(l, slotOf, start[p], start[p+1], p*width, bySlot)
	}
	x := make([]float64, len(slot))
	for i, s := range slot {
		x[i] = bySlot[s]
	}
	return x
}

// forward is one panel's part in dividing x by LD. The panel has the rows from top to end, and the slots from first.
func forward(l []strip, slotOf []int, top, end, first int, x []float64) {
	var y strip
	for i := range width {
		y[i] = x[first+i]
		for c := range i {
			y[i] -= l[top+i][c] * y[c]
		}
		x[first+i] = y[i] / l[top+i][i]
	}
	for r := top + width; r < end; r++ {
		x[slotOf[r]] -= l[r][0]*y[0] + l[r][1]*y[1] + (l[r][2]*y[2] + l[r][3]*y[3])
	}
}

// backward is one panel's part in dividing x by Lᵀ.
func backward(l []strip, slotOf []int, top, end, first int, x []float64) {
	var y strip
	for c := range width {
		y[c] = x[first+c]
	}
	for r := end - 1; r >= top+width; r-- {
		for c := range width {
			y[c] -= l[r][c] * x[slotOf[r]]
		}
	}
	for i := width - 1; i >= 0; i-- {
		x[first+i] = y[i]
		for c := range i {
			y[c] -= l[top+i][c] * y[i]
		}
	}
}
