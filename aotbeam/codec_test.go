package aotbeam

import (
	"bytes"
	"encoding/binary"
	"encoding/gob"
	"fmt"
	"math"
	"reflect"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
)

// These are declared as runtime/tensor and generated packages declare them.
type (
	Matrix[T any] = struct {
		Rows, Cols int
		Data       []T
		Stride     int
	}
	Dense[T any] struct {
		Shape []int
		Data  []T
	}
	Layer struct {
		W Matrix[float32]
		B []float32
	}
	Unnamed = struct {
		Layers []Layer
		Loss   float64
	}
)

type (
	celsius    float32
	everything struct {
		ID       string
		F64      []float64
		F32      []float32
		Zero     float64
		Quiet    celsius
		U64      uint64
		I32      []int32
		Int      int
		Bools    []bool
		Bytes    []byte
		Nil, Nix []float64
		Pair     [2]Unnamed
		Cube     Dense[int64]
		Nothings []struct{}
		Labels   map[string][]int
		Some, No *Layer
		When     time.Time
	}
)

func init() {
	Register[everything]()
	Register[Unnamed]()
	Register[Matrix[float64]]()
	Register[[]Layer]()
}

const (
	signalling32 = 0x7f800123
	signalling64 = 0xfff0000000000456
)

func sample() everything {
	layer := Layer{Matrix[float32]{2, 1, []float32{1, 2}, 1}, []float32{3}}
	return everything{
		ID:       "é\xff\x00",
		F64:      []float64{math.Inf(-1), math.SmallestNonzeroFloat64, 0.1},
		F32:      []float32{math.MaxFloat32, 0.1},
		U64:      math.MaxUint64,
		I32:      []int32{math.MinInt32, -1},
		Int:      math.MinInt,
		Bools:    []bool{true, false},
		Bytes:    []byte{0, 255},
		Nix:      []float64{},
		Pair:     [2]Unnamed{{[]Layer{layer, {}}, 1}, {nil, 2}},
		Cube:     Dense[int64]{[]int{1, 2, 1}, []int64{math.MaxInt64, -5}},
		Nothings: make([]struct{}, 3),
		Labels:   map[string][]int{"a": {1}, "b": nil, "c": {}, "d": {2, 3}},
		Some:     &layer,
		When:     time.Date(2020, 2, 29, 1, 2, 3, 4, time.FixedZone("", -3600)),
	}
}

// travel sends x through the coder that Beam chooses for it.
func travel[T any](t testing.TB, x T) T {
	t.Helper()
	var wire bytes.Buffer
	if err := beam.NewElementEncoder(reflect.TypeFor[T]()).Encode(x, &wire); err != nil {
		t.Fatal(err)
	}
	got, err := beam.NewElementDecoder(reflect.TypeFor[T]()).Decode(&wire)
	if err != nil {
		t.Fatal(err)
	}
	return got.(T)
}

func equal[T any](t *testing.T, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got  %#v\nwant %#v", got, want)
	}
}

func TestValuesTravel(t *testing.T) {
	x := sample()
	equal(t, travel(t, x), x)
	equal(t, travel(t, everything{}), everything{})
	equal(t, travel(t, x.Pair[0]), x.Pair[0])
	equal(t, travel(t, x.Pair[0].Layers), x.Pair[0].Layers)
}

func TestBitsTravel(t *testing.T) {
	got := travel(t, everything{
		F64:   []float64{math.Float64frombits(signalling64)},
		F32:   []float32{math.Float32frombits(signalling32)},
		Quiet: celsius(math.Float32frombits(signalling32)),
		Zero:  math.Copysign(0, -1),
	})
	equal(t, math.Float64bits(got.F64[0]), signalling64)
	equal(t, math.Float32bits(got.F32[0]), signalling32)
	equal(t, math.Float32bits(float32(got.Quiet)), signalling32)
	equal(t, math.Signbit(got.Zero), true)
}

func TestPaddingStaysBehind(t *testing.T) {
	type m = Matrix[float64]
	for _, c := range []struct{ sent, want m }{
		{m{2, 2, []float64{1, 2, 9, 3, 4}, 3}, m{2, 2, []float64{1, 2, 3, 4}, 2}},
		{m{1, 2, []float64{1, 2, 9}, 0}, m{1, 2, []float64{1, 2}, 0}},
		{m{2, 0, []float64{9, 9}, 2}, m{2, 0, []float64{}, 0}},
	} {
		equal(t, travel(t, c.sent), c.want)
	}
	// A malformed one must arrive as it is, to be named in a Failure.
	for _, bad := range []m{{2, 2, []float64{1, 2, 9, 3}, 3}, {-1, 2, []float64{1}, 0}, {1, 2, []float64{1, 2, 3}, 1}, {math.MaxInt, 2, []float64{1, 2, 3}, math.MaxInt}} {
		equal(t, travel(t, bad), bad)
	}
}

var everythingType = reflect.TypeFor[everything]()

func encoded(t testing.TB, x beam.T) []byte {
	t.Helper()
	data, err := encode(reflect.TypeOf(x), x)
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func TestEqualValuesHaveEqualBytes(t *testing.T) {
	for range 20 {
		equal(t, encoded(t, sample()), encoded(t, sample()))
	}
}

func TestDamage(t *testing.T) {
	whole := encoded(t, sample())
	for n := range whole {
		if _, err := decode(everythingType, whole[:n]); err == nil {
			t.Errorf("the first %d of %d bytes were taken for the whole", n, len(whole))
		}
	}
	if _, err := decode(everythingType, append(whole, 0)); err == nil {
		t.Error("a byte too many was not noticed")
	}

	// Wherever a length is, make it a billion.
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	refused := 0
	for n := range whole {
		if _, err := decode(everythingType, append(binary.AppendUvarint(bytes.Clone(whole[:n]), 1e9), whole[n+1:]...)); err != nil {
			refused++
		}
	}
	runtime.ReadMemStats(&after)
	if allocated := after.TotalAlloc - before.TotalAlloc; allocated > 10e6 || refused < len(whole)/2 {
		t.Errorf("%d of %d were refused, and %d bytes were allocated", refused, len(whole), allocated)
	}
}

func FuzzDecode(f *testing.F) {
	f.Add(encoded(f, sample()))
	f.Fuzz(func(t *testing.T, data []byte) {
		x, err := decode(everythingType, data)
		if err != nil {
			return
		}
		equal(t, encoded(t, travel(t, x.(everything))), encoded(t, x))
	})
}

// panics checks that f panics with a message that has the text.
func panics(t *testing.T, text string, f func()) {
	t.Helper()
	defer func() {
		t.Helper()
		if message := fmt.Sprint(recover()); !strings.Contains(message, text) {
			t.Errorf("got the panic %q, want %q", message, text)
		}
	}()
	f()
}

func TestTypesThatAreRefused(t *testing.T) {
	type (
		secret struct{ Inner []struct{ A, b int } }
		pipe   struct{ C chan int }
		boxed  struct{ Values map[string]error }
		list   struct{ Next *list }
		vector []float64
	)
	panics(t, "the field Inner[].b is not exported", Register[secret])
	panics(t, "C is a chan int", Register[pipe])
	panics(t, "Values[] is a error", Register[boxed])
	panics(t, "it is a complex128", Register[complex128])
	panics(t, "may not contain itself", Register[list])
	panics(t, "put it in a struct", Register[vector])
	panics(t, "which has no name", Register[struct{ Layers [2]Layer }])
}

// BenchmarkCoder sends a gradient of 1,000 numbers there and back.
func BenchmarkCoder(b *testing.B) {
	type unregistered Unnamed
	x := Unnamed{Layers: []Layer{{Matrix[float32]{30, 32, make([]float32, 960), 32}, make([]float32, 40)}}}
	byBeam := func(x beam.T) func(*testing.B) {
		return func(b *testing.B) {
			var wire bytes.Buffer
			encoder, decoder := beam.NewElementEncoder(reflect.TypeOf(x)), beam.NewElementDecoder(reflect.TypeOf(x))
			for b.Loop() {
				if err := encoder.Encode(x, &wire); err != nil {
					b.Fatal(err)
				}
				if _, err := decoder.Decode(&wire); err != nil {
					b.Fatal(err)
				}
			}
		}
	}
	b.Run("aotbeam", byBeam(x))
	b.Run("schema", byBeam(unregistered(x)))
	b.Run("gob", func(b *testing.B) {
		var wire bytes.Buffer
		for b.Loop() {
			if err := gob.NewEncoder(&wire).Encode(x); err != nil {
				b.Fatal(err)
			}
			if err := gob.NewDecoder(&wire).Decode(new(Unnamed)); err != nil {
				b.Fatal(err)
			}
		}
	})
}
