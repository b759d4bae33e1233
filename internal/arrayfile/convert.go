package arrayfile

import (
	"math"
	"reflect"
)

// number is the set of types in which stored elements are held while they are converted.
type number interface {
	int8 | int16 | int32 | int64 | uint8 | uint16 | uint32 | uint64 | float32 | float64
}

func elementOf[T number | bool]() element {
	zero := reflect.Zero(reflect.TypeFor[T]())
	e := element{bools, int(zero.Type().Size())}
	switch {
	case zero.CanFloat():
		e.class = floats
	case zero.CanInt():
		e.class = signed
	case zero.CanUint():
		e.class = unsigned
	}
	return e
}

// convert sets the first len(from) elements of to. It stops at a value that T cannot hold, and returns how many it has set.
func convert[S number, T Element](to []T, from []S) int {
	switch to := any(to).(type) {
	case []float32:
		return toFloats(to, from)
	case []float64:
		return toFloats(to, from)
	case []int32:
		return toIntegers(to, from)
	case []int64:
		return toIntegers(to, from)
	case []uint32:
		return toIntegers(to, from)
	case []uint64:
		return toIntegers(to, from)
	case []bool:
		return toBools(to, from)
	}
	panic("arrayfile: an Element has no conversion")
}

// Go leaves the result open when a float is converted to an integer type that cannot hold it, and
// machines differ. So each function here tests the range before it tests a round trip.

func toFloats[S number, T float32 | float64](to []T, from []S) int {
	source, target := elementOf[S](), elementOf[T]()
	switch {
	case source.class != floats:
		_, high := source.bounds()
		for i, x := range from {
			if to[i] = T(x); float64(to[i]) >= high || S(to[i]) != x {
				return i
			}
		}
	case source.width > target.width:
		for i, x := range from {
			if to[i] = T(x); math.IsInf(float64(to[i]), 0) && !math.IsInf(float64(x), 0) {
				return i
			}
		}
	default:
		for i, x := range from {
			to[i] = T(x)
		}
	}
	return len(from)
}

func toIntegers[S number, T int32 | int64 | uint32 | uint64](to []T, from []S) int {
	fromFloat := elementOf[S]().class == floats
	low, high := elementOf[T]().bounds()
	for i, x := range from {
		if fromFloat && !(low <= float64(x) && float64(x) < high) {
			return i
		}
		if to[i] = T(x); S(to[i]) != x || (to[i] < 0) != (x < 0) {
			return i
		}
	}
	return len(from)
}

func toBools[S number](to []bool, from []S) int {
	for i, x := range from {
		if x != 0 && x != 1 {
			return i
		}
		to[i] = x == 1
	}
	return len(from)
}
