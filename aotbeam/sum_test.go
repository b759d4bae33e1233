package aotbeam

import (
	"math"
	"reflect"
	"strings"
	"testing"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
)

type gradient struct {
	Layers []Layer
	Cube   Dense[float64]
	Pair   [2]float64
	Count  int
	Hits   []uint32
	Flags  [2]bool
}

func init() { Register[gradient]() }

// sumOf adds the records as a runner would, in bundles of that size, and codes what passes between them.
func sumOf[T any](t *testing.T, size int, records ...T) (sum T, err error) {
	t.Helper()
	fn := newSumFn(reflect.TypeFor[T]())
	all := fn.CreateAccumulator()
	for start := 0; start < len(records); start += size {
		p := fn.CreateAccumulator()
		for _, record := range records[start:min(start+size, len(records))] {
			if p, err = fn.AddInput(p, record); err != nil {
				return sum, err
			}
		}
		for _, p := range []partial{travel(t, p), fn.CreateAccumulator()} {
			if all, err = fn.MergeAccumulators(all, p); err != nil {
				return sum, err
			}
		}
	}
	result, err := fn.ExtractOutput(all)
	if err != nil {
		return sum, err
	}
	return result.(T), nil
}

// sums checks the sum in bundles of several sizes.
func sums[T any](t *testing.T, want T, records ...T) {
	t.Helper()
	for _, size := range []int{max(1, len(records)/3), len(records)} {
		got, err := sumOf(t, size, records...)
		if err != nil {
			t.Fatal(err)
		}
		equal(t, got, want)
	}
}

// refuses checks that the fault is found both in adding and in merging.
func refuses[T any](t *testing.T, want string, records ...T) {
	t.Helper()
	for _, size := range []int{1, len(records)} {
		if _, err := sumOf(t, size, records...); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("in bundles of %d: got %v, want %q", size, err, want)
		}
	}
}

func times(k float32) gradient {
	return gradient{
		Layers: []Layer{{Matrix[float32]{0, 3, []float32{}, 3}, []float32{}}, {Matrix[float32]{2, 2, []float32{k, 2 * k, 3 * k, 4 * k}, 2}, []float32{-k}}},
		Cube:   Dense[float64]{[]int{1, 2, 1}, []float64{float64(k), 0}},
		Pair:   [2]float64{0, float64(k)},
		Count:  -int(k),
		Hits:   []uint32{uint32(k)},
		Flags:  [2]bool{false, k > 1},
	}
}

func TestSumOfTrees(t *testing.T) {
	padded := times(2)
	padded.Layers[1].W = Matrix[float32]{2, 2, []float32{2, 4, 99, 6, 8}, 3}
	plain := times(4)
	plain.Layers[1].W.Stride = 0
	first := times(1)
	sums(t, times(7), first, padded, plain)
	equal(t, first, times(1))

	sums(t, 3.0, 1, 2)
	sums(t, [][]int64{{4}, {6, 0}}, [][]int64{{1}, {2, -1}}, [][]int64{{3}, {4, 1}})
}

func TestMergeLeavesItsInputAlone(t *testing.T) {
	fn := newSumFn(reflect.TypeFor[gradient]())
	input, err := fn.AddInput(fn.CreateAccumulator(), times(1))
	if err != nil {
		t.Fatal(err)
	}
	before, all := travel(t, input), fn.CreateAccumulator()
	for range 2 {
		if all, err = fn.MergeAccumulators(all, input); err != nil {
			t.Fatal(err)
		}
	}
	equal(t, encoded(t, input), encoded(t, before))
}

func TestShapesThatDiffer(t *testing.T) {
	for want, spoil := range map[string]func(*gradient){
		"Layers: it has the shape [2] in one record, and [1] in another":          func(g *gradient) { g.Layers = g.Layers[:1] },
		"Layers: it has the shape [2] in one record, and [3] in another":          func(g *gradient) { g.Layers = append(g.Layers, Layer{}) },
		"Layers[1].B: it has the shape [1] in one record, and [0] in another":     func(g *gradient) { g.Layers[1].B = nil },
		"Layers[1].W: it has the shape [2 2] in one record, and [4 1] in another": func(g *gradient) { w := &g.Layers[1].W; w.Rows, w.Cols, w.Stride = 4, 1, 1 },
		"Cube: it has the shape [1 2 1] in one record, and [2 1 1] in another":    func(g *gradient) { g.Cube.Shape = []int{2, 1, 1} },
		"Layers[1].W: it has 4 elements, which do not make 3 rows":                func(g *gradient) { g.Layers[1].W.Rows = 3 },
		"Cube: it has 2 elements, which do not make the shape [2 2 1]":            func(g *gradient) { g.Cube.Shape[0] = 2 },
	} {
		spoilt := times(1)
		spoil(&spoilt)
		refuses(t, "cannot sum "+want, times(1), spoilt)
	}
}

func TestSumKeepsItsDigits(t *testing.T) {
	const n = 3_000_000
	tenths := make([]float32, n)
	for i := range tenths {
		tenths[i] = 0.1
	}
	sums(t, float32(n*float64(tenths[0])), tenths...)
	sums(t, 2.0, 1, 1e100, 1, -1e100)
	sums[float32](t, math.MaxFloat32, math.MaxFloat32, math.MaxFloat32, -math.MaxFloat32)

	sums(t, math.Inf(1), 1, math.Inf(1), 1)
	sums(t, math.Inf(-1), -math.MaxFloat64, -math.MaxFloat64)
	for _, terms := range [][]float64{{1, math.NaN(), 1}, {math.Inf(1), math.Inf(-1)}} {
		if got, err := sumOf(t, 1, terms...); err != nil || !math.IsNaN(got) {
			t.Errorf("the sum of %v is %v, %v", terms, got, err)
		}
	}
}

func TestIntegersAreExact(t *testing.T) {
	sums[int64](t, math.MaxInt64-1, math.MaxInt64, math.MaxInt64, math.MinInt64)
	sums[uint64](t, math.MaxUint64, math.MaxUint64-1, 1)
	refuses[int64](t, "overflows int64", math.MinInt64, -1)
	refuses[uint64](t, "overflows uint64", math.MaxUint64, 1)
	refuses(t, "the sum of Hits overflows uint32", gradient{Hits: []uint32{math.MaxUint32}}, gradient{Hits: []uint32{1}})
}

func TestWhatCannotBeSummed(t *testing.T) {
	type unregistered struct{ X float64 }
	_, s := beam.NewPipelineWithRoot()
	panics(t, "ID is a string", func() { Sum(s, beam.Create(s, everything{})) })
	panics(t, "call aotbeam.Register", func() { Sum(s, beam.Create(s, unregistered{})) })
	panics(t, "use SumPerKey", func() { Sum(s, beam.AddFixedKey(s, beam.Create(s, 1.0))) })
	panics(t, "which has no keys", func() { SumPerKey(s, beam.Create(s, 1.0)) })
	groups := beam.GroupByKey(s, beam.AddFixedKey(s, beam.Create(s, 1.0)))
	panics(t, "in place of GroupByKey", func() { Sum(s, groups) })
	panics(t, "in place of GroupByKey", func() { SumPerKey(s, groups) })
}
