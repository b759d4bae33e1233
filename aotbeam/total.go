package aotbeam

import (
	"fmt"
	"math"
	"math/bits"
	"reflect"
	"slices"
)

// A total is the running sum of one leaf. It is wider than the leaf, so that the order of the records hardly matters.
type total struct {
	Name  string
	Shape []int
	// Each float's sum is that of Floats, and of what rounding has Lost from it.
	Floats, Lost []float64
	// Each integer's, or bool's, has 128 bits, so only the final sum can overflow.
	Integers []wide
}

// A wide is an integer in two's complement.
type wide struct {
	High int64
	Low  uint64
}

func (w *wide) add(x wide) {
	var carry uint64
	w.Low, carry = bits.Add64(w.Low, x.Low, 0)
	w.High += x.High + int64(carry)
}

func widen(v reflect.Value) wide {
	switch {
	case v.CanInt():
		return wide{v.Int() >> 63, uint64(v.Int())}
	case v.CanUint():
		return wide{Low: v.Uint()}
	case v.Bool():
		return wide{Low: 1}
	}
	return wide{}
}

// narrow sets v to w, and reports whether that fits.
func (w wide) narrow(v reflect.Value) bool {
	switch {
	case v.CanInt():
		v.SetInt(int64(w.Low))
	case v.CanUint():
		v.SetUint(w.Low)
	default:
		v.SetBool(w != wide{})
		return true
	}
	return widen(v) == w
}

// scalars returns the kind and the number of a leaf's elements, as form.read gives them.
func scalars(elements reflect.Value) (reflect.Kind, int) {
	switch elements.Kind() {
	case reflect.Invalid:
		return reflect.Invalid, 0
	case reflect.Slice:
		return elements.Type().Elem().Kind(), elements.Len()
	}
	return elements.Kind(), 1
}

func scalarAt(elements reflect.Value, i int) reflect.Value {
	if elements.Kind() == reflect.Slice {
		return elements.Index(i)
	}
	return elements
}

// newTotal returns a total of zero, with room for such elements.
func newTotal(name string, shape []int, elements reflect.Value) total {
	t := total{Name: name, Shape: slices.Clone(shape)}
	if kind, n := scalars(elements); kind == reflect.Float32 || kind == reflect.Float64 {
		t.Floats, t.Lost = make([]float64, n), make([]float64, n)
	} else {
		t.Integers = make([]wide, n)
	}
	return t
}

// zero returns a total of zero, like t.
func (t *total) zero() total {
	return total{t.Name, slices.Clone(t.Shape), make([]float64, len(t.Floats)), make([]float64, len(t.Lost)), make([]wide, len(t.Integers))}
}

func (t *total) count() int { return len(t.Floats) + len(t.Integers) }

func (t *total) match(shape []int, count int) error {
	if !slices.Equal(t.Shape, shape) || t.count() != count {
		return fmt.Errorf("aotbeam: cannot sum %s: it has the shape %v in one record, and %v in another", t.Name, t.Shape, slices.Clone(shape))
	}
	return nil
}

func (t *total) add(shape []int, elements reflect.Value) error {
	kind, n := scalars(elements)
	if err := t.match(shape, n); err != nil {
		return err
	}
	switch kind {
	case reflect.Float32:
		addFloats(t, view[float32](elements))
	case reflect.Float64:
		addFloats(t, view[float64](elements))
	default:
		for i := range t.Integers {
			t.Integers[i].add(widen(scalarAt(elements, i)))
		}
	}
	return nil
}

// addFloats is Neumaier's compensated summation.
func addFloats[T float32 | float64](t *total, terms []T) {
	sums, lost := t.Floats[:len(terms)], t.Lost[:len(terms)]
	for i, term := range terms {
		large, small := sums[i], float64(term)
		if math.Abs(large) < math.Abs(small) {
			large, small = small, large
		}
		sums[i] = large + small
		lost[i] += small - (sums[i] - large)
	}
}

func (t *total) merge(other *total) error {
	if err := t.match(other.Shape, other.count()); err != nil {
		return err
	}
	addFloats(t, other.Floats)
	for i, lost := range other.Lost {
		t.Lost[i] += lost
	}
	for i, w := range other.Integers {
		t.Integers[i].add(w)
	}
	return nil
}

// store rounds the sums into elements.
func (t *total) store(elements reflect.Value) error {
	for i, sum := range t.Floats {
		if !math.IsInf(sum, 0) { // which makes Lost NaN
			sum += t.Lost[i]
		}
		scalarAt(elements, i).SetFloat(sum)
	}
	for i, w := range t.Integers {
		if v := scalarAt(elements, i); !w.narrow(v) {
			return fmt.Errorf("aotbeam: the sum of %s overflows %v\n\tuse a wider type", t.Name, v.Type())
		}
	}
	return nil
}
