package weights

import (
	"fmt"
	"maps"
	"math"
	"reflect"

	"github.com/aotc/aotc/internal/arrayfile"
	"github.com/aotc/aotc/runtime/tensor"
)

// A leaf is a Go type that one member fills.
type leaf struct {
	rank  int   // the number of its axes, or the least if it is denseRank
	width int64 // of an element, in bytes
	read  func(*arrayfile.Array) (reflect.Value, error)
}

// denseRank is the rank from which all arrays have one Go type.
const denseRank = 3

func (l leaf) takes(shape []int) bool { return min(len(shape), denseRank) == l.rank }

func (l leaf) String() string {
	return [...]string{"a scalar", "a vector", "a matrix", "an array of three axes or more"}[l.rank]
}

// leaves has each type that a generated struct may have for an array or a size.
var leaves = func() map[reflect.Type]leaf {
	all := map[reflect.Type]leaf{reflect.TypeFor[int](): {width: 8, read: readSize}}
	for _, some := range []map[reflect.Type]leaf{
		leavesOf[bool](), leavesOf[int32](), leavesOf[int64](), leavesOf[uint32](), leavesOf[uint64](), leavesOf[float32](), leavesOf[float64](),
	} {
		maps.Copy(all, some)
	}
	return all
}()

func leavesOf[T tensor.Element]() map[reflect.Type]leaf {
	of := func(rank int, build func(data []T, shape []int) reflect.Value) leaf {
		return leaf{rank, int64(reflect.TypeFor[T]().Size()), func(a *arrayfile.Array) (reflect.Value, error) {
			data, err := arrayfile.Read[T](a)
			if err != nil {
				return reflect.Value{}, err
			}
			return build(data, a.Shape), nil
		}}
	}
	return map[reflect.Type]leaf{
		reflect.TypeFor[T]():   of(0, func(data []T, _ []int) reflect.Value { return reflect.ValueOf(data[0]) }),
		reflect.TypeFor[[]T](): of(1, func(data []T, _ []int) reflect.Value { return reflect.ValueOf(data) }),
		reflect.TypeFor[tensor.Matrix[T]](): of(2, func(data []T, shape []int) reflect.Value {
			return reflect.ValueOf(tensor.Matrix[T]{Rows: shape[0], Cols: shape[1], Data: data, Stride: shape[1]})
		}),
		reflect.TypeFor[tensor.Dense[T]](): of(denseRank, func(data []T, shape []int) reflect.Value {
			return reflect.ValueOf(tensor.Dense[T]{Shape: shape, Data: data})
		}),
	}
}

// readSize reads the int that stands for an aot.Dim.
func readSize(a *arrayfile.Array) (reflect.Value, error) {
	data, err := arrayfile.Read[int64](a)
	if err != nil {
		return reflect.Value{}, err
	}
	if n := data[0]; n < 0 || n > math.MaxInt {
		return reflect.Value{}, fmt.Errorf("a size cannot be %d", n)
	}
	return reflect.ValueOf(int(data[0])), nil
}
