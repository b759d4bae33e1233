package arrayfile

// tile is the side of the squares that are transposed at a time. A row of one fills two to four
// lines of the cache, and all its rows fit there even when their addresses are a large power of two apart.
const tile = 32

// rowMajor reorders elements whose first index varies fastest. The shape has two axes or more, and is not empty.
func rowMajor[T Element](data []T, shape []int) []T {
	out := make([]T, len(data))
	rows, middle, cols := shape[0], shape[1:len(shape)-1], shape[len(shape)-1]
	// Each index of the middle axes picks a plane, which is a matrix to be transposed.
	planes := len(data) / rows / cols
	for plane := range planes {
		from, to := data[plane*rows:], out[rowMajorOffset(plane, middle)*cols:]
		transpose(to, planes*cols, from, planes*rows, rows, cols)
	}
	return out
}

// rowMajorOffset returns where an element goes, given its offset in Fortran order.
func rowMajorOffset(from int, shape []int) (to int) {
	for _, size := range shape {
		to, from = to*size+from%size, from/size
	}
	return to
}

// transpose copies a matrix whose columns are colStride apart to one whose rows are rowStride apart.
func transpose[T Element](to []T, rowStride int, from []T, colStride, rows, cols int) {
	for top := 0; top < rows; top += tile {
		for left := 0; left < cols; left += tile {
			for i := top; i < min(top+tile, rows); i++ {
				for j := left; j < min(left+tile, cols); j++ {
					to[i*rowStride+j] = from[j*colStride+i]
				}
			}
		}
	}
}
