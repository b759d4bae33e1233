// Package wrong has a mistake on each line that wants a warning.
package wrong

import (
	"reflect"
	"slices"

	"github.com/aotc/aotc/frontend/aot"
	"github.com/aotc/aotc/frontend/linalg"
	"github.com/aotc/aotc/internal/build/shapevet/testdata/helper"
)

const width = 3

type layer struct {
	aot.Array
	shape []aot.Size
}

func isThree(n aot.Size) bool {
	return n == 3 // want n == 3 is always false
}

func has(x aot.Array, want ...aot.Size) bool {
	return slices.Equal(x.Shape(), want) // want slices.Equal is always false
}

func both(x aot.Array) (rows, columns aot.Size) {
	s := x.Shape()
	return s[0], s[1]
}

//aotc:export x:f64[3,3]
func F(x aot.Array) aot.Array {
	list, k := []float64{1}, 3
	_ = x.Shape()[0] == 3                 // want x.Shape()[0] == 3 is always false
	_ = 3 != x.Shape()[0]                 // want is always true
	_ = (x.Shape()[0]) == width           // want always false
	_ = x.Shape()[0] == k                 // want always false
	_ = x.Shape()[0] == len(list)         // want always false
	_ = x.Shape()[0] == x.Rank()          // want always false
	_ = x.Shape()[1:][0] == int64(3)      // want always false
	_ = x.Shape()[0] == aot.Size(3)       // want always false
	_ = linalg.Inverse(x).Shape()[0] == 3 // want always false
	_ = aot.Array.Shape(x)[0] == 3        // want always false
	_ = helper.Rows(x) == 3               // want always false

	s := x.Shape()
	n := s[len(s)-1]
	_, _ = x.Reshape(append(s, 1)...), helper.Count(s)
	_ = s[0] == 3               // want always false
	_ = n == 3                  // want always false
	_ = slices.Clone(s)[0] == 3 // want always false
	_ = aot.Vmap(x, func(row aot.Array) aot.Array {
		var inner = row.Shape()
		_ = inner[0] == 3 // want always false
		return row
	})
	for i, size := range s {
		_ = size == 1              // want always false
		_ = s[i] != []int{3, 3}[i] // want always true
	}
	rows, _ := both(x)
	_ = rows == 3 // want always false
	l := layer{x, x.Shape()}
	_ = l.shape[0] == 3   // want always false
	_ = l.Shape()[0] == 3 // want always false

	switch x.Shape()[0] {
	case x.Dim(1):
	case 2, 3: // want case 2 is never taken
	}
	switch v := s[0].(type) {
	case int: // want case int is never taken
		_ = v
	}
	_, _ = s[0].(int) // want s[0].(int) always fails

	mixed := []aot.Size{x.Dim(0), 3}
	_ = slices.Equal(x.Shape(), []aot.Size{3, 3}) // want slices.Equal is always false
	_ = slices.Equal([]aot.Size{x.Dim(0), 3}, s)  // want slices.Equal is always false
	_ = slices.Equal(s, mixed)                    // want slices.Equal is always false
	_ = reflect.DeepEqual(x.Shape(), []int{3, 3}) // want reflect.DeepEqual is always false
	_ = slices.Contains(s, 1)                     // want slices.Contains is always false
	_ = slices.Index(s, 1)                        // want slices.Index is always -1
	_, _ = isThree(s[0]), has(x, 3, 3)
	return x
}
