package gpucheck

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/ir/interp"
)

// An allowance says how far floats may be from those wanted, as a part of the largest in their array.
// It is never less than what a sum loses by being taken in another order.
type allowance struct {
	relative float64
	absolute bool // the largest counts as at least 1
}

// compare returns the largest error that it found in a float, in the allowance's units.
func compare(got, want []interp.Array, a allowance) (worst float64, err error) {
	err = eachResult(got, want, func(want interp.Array) func(x, y ir.Scalar) bool {
		t, scale, allowed := want.DType, math.SmallestNonzeroFloat64, max(a.relative, 1e-8)
		if t == ir.F32 {
			allowed = max(allowed, 2e-4)
		}
		if a.absolute {
			scale = 1
		}
		for _, bits := range want.Data {
			if y := math.Abs(t.Float(bits)); y < math.Inf(1) {
				scale = max(scale, y)
			}
		}
		return func(got, want ir.Scalar) bool {
			x, y := t.Float(got), t.Float(want)
			if got == want || math.IsNaN(x) && math.IsNaN(y) {
				return true
			}
			off := math.Abs(x-y) / scale
			worst = max(worst, off)
			return t.IsFloat() && off <= allowed
		}
	})
	return worst, err
}

func sameBits(got, want []interp.Array) error {
	return eachResult(got, want, func(interp.Array) func(x, y ir.Scalar) bool { return func(x, y ir.Scalar) bool { return x == y } })
}

// eachResult compares elements, by a test that may depend on the array that is wanted.
func eachResult(got, want []interp.Array, test func(want interp.Array) func(x, y ir.Scalar) bool) (err error) {
	for i := range want {
		if !slices.Equal(got[i].Shape, want[i].Shape) {
			return fmt.Errorf("result %d has shape %v, want %v", i, got[i].Shape, want[i].Shape)
		}
		m, agree := &mismatch{result: i, got: got[i], want: want[i]}, test(want[i])
		for at, y := range want[i].Data {
			if !agree(got[i].Data[at], y) {
				m.add(at)
			}
		}
		if m.count > 0 {
			err = errors.Join(err, m)
		}
	}
	return err
}

// A mismatch is the wrong elements of one result.
type mismatch struct {
	result    int
	got, want interp.Array
	count     int
	places    []int // of the first few, and of the last
}

func (m *mismatch) add(at int) {
	const shown = 12
	m.count++
	m.places = append(m.places[:min(len(m.places), shown-1)], at)
}

func (m *mismatch) Error() string {
	var text strings.Builder
	t := m.want.DType
	fmt.Fprintf(&text, "result %d, of %s%v, has %d wrong elements", m.result, t, m.want.Shape, m.count)
	for _, at := range m.places {
		index, rest := make([]int, len(m.want.Shape)), at
		for axis, size := range slices.Backward(m.want.Shape) {
			index[axis], rest = rest%size, rest/size
		}
		x, y := m.got.Data[at], m.want.Data[at]
		fmt.Fprintf(&text, "\n\t%v is %s (%#x), want %s (%#x)", index, t.Format(x), uint64(x), t.Format(y), uint64(y))
	}
	return text.String()
}

// sameError allows compiled code to add to what a reference says.
func sameError(got, want error, reference string) error {
	if want == nil {
		return got
	}
	if text := fmt.Sprint(got); got == nil || !strings.HasPrefix(text, want.Error()) {
		return fmt.Errorf("the error is %q, but that of %s is: %w", text, reference, want)
	}
	return nil
}
