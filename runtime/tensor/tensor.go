// Package tensor holds the types in which generated code takes and returns arrays
// of two or more axes.
package tensor

// Element is the set of element types.
type Element interface {
	bool | int32 | int64 | uint32 | uint64 | float32 | float64
}

// Matrix is a row-major matrix: element (i, j) is Data[i*Stride+j]. A Stride of 0
// means Cols. The result of gonum's RawMatrix is assignable to a Matrix[float64].
type Matrix[T Element] = struct {
	Rows, Cols int
	Data       []T
	Stride     int
}

// Dense is an array of three or more axes, in row-major order.
type Dense[T Element] struct {
	Shape []int
	Data  []T
}
