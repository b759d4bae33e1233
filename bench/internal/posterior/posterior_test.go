package posterior_test

import (
	"errors"
	"io/fs"
	"math"
	"strings"
	"testing"

	"github.com/aotc/aotc/bench/internal/posterior"
	"github.com/aotc/aotc/runtime/tensor"
)

func TestDrawsAreHeldToTheReference(t *testing.T) {
	reference := posterior.Reference{Names: []string{"a", "b"}, Mean: []float64{0, 10}, SD: []float64{1, 2}}
	for _, c := range []struct {
		mean, deviation float64
		right           bool
	}{{10.29, 2.19, true}, {9.71, 1.81, true}, {10.31, 2, false}, {9.69, 2, false}, {10, 2.21, false}, {10, 1.79, false}, {math.NaN(), 2, false}} {
		draws := tensor.Dense[float64]{Shape: []int{1, 3, 2}, Data: []float64{-1, c.mean - c.deviation, 0, c.mean, 1, c.mean + c.deviation}}
		if err := reference.Check([]posterior.Run{{Quantities: draws}}); (err == nil) != c.right || err != nil && !strings.HasPrefix(err.Error(), "b is") {
			t.Errorf("%g ± %g gave the error %v", c.mean, c.deviation, err)
		}
	}
}

func TestAbsentDataIsToldApart(t *testing.T) {
	if _, err := posterior.Models[0].Load(t.TempDir()); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("got the error %v", err)
	}
}
