package weights_test

import (
	"archive/zip"
	"bytes"
	"embed"
	"encoding/binary"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/aotc/aotc/internal/test/fuzzkit"
	"github.com/aotc/aotc/runtime/tensor"
	"github.com/aotc/aotc/runtime/weights"
)

type layer = struct{ Weight []float32 }

// model is the struct for the tree in testdata/reference/weight_files.py.
//
//nolint:revive // These are the names that Python's keys give.
type model struct {
	Dense_0 struct {
		Kernel tensor.Matrix[float32]
		Bias   []float64
	}
	Mlp___linear_0 struct{ W tensor.Dense[float32] }
	Layers         []layer
	State          struct {
		Item0 struct {
			Step int
			Mu   []float32
		}
		Item1 struct{}
		Item2 []bool
	}
	X0     tensor.Matrix[float32]
	X_it_s float32
}

func wantedModel() (m model) {
	m.Dense_0.Kernel = tensor.Matrix[float32]{Rows: 2, Cols: 3, Stride: 3, Data: []float32{0, 1, 2, 3, 4, 5}}
	m.Dense_0.Bias = []float64{6, 7, 8}
	m.Mlp___linear_0.W = tensor.Dense[float32]{Shape: []int{2, 1, 2}, Data: []float32{9, 10, 11, 12}}
	m.Layers = []layer{{[]float32{13}}, {[]float32{14, 15}}}
	m.State.Item0.Step, m.State.Item0.Mu, m.State.Item2 = 7, []float32{16}, []bool{true, false}
	m.X0 = tensor.Matrix[float32]{Cols: 3, Stride: 3, Data: []float32{}}
	m.X_it_s = 2.5
	return m
}

var modelFiles = []string{"weights/slashes.npz", "weights/keystr.npz", "weights/dots.safetensors"}

func TestAModelInEachSpelling(t *testing.T) {
	for _, name := range modelFiles {
		// The files in a zip file can be read only in order.
		packed := zipped(name, zip.Deflate, fixture(name))
		for where, source := range map[string]struct {
			fs.FS
			name string
		}{
			"a folder":            {fixtures, name},
			"a zip file":          {must(zip.NewReader(bytes.NewReader(packed), int64(len(packed)))), name},
			"a name ending .npz":  {holding("w.npz", fixture(name)), "w.npz"},
			"the other extension": {holding("w.safetensors", fixture(name)), "w.safetensors"},
		} {
			var got model
			if err := weights.Load(source.FS, source.name, &got); err != nil || !reflect.DeepEqual(got, wantedModel()) {
				t.Errorf("%s, from %s: got %+v, %v", name, where, got, err)
			}
		}
	}
}

//go:embed testdata/line.safetensors
var embedded embed.FS

func ExampleLoad() {
	var p struct { // as aotc build generates it
		W []float32
		B float32
	}
	err := weights.Load(embedded, "testdata/line.safetensors", &p)
	fmt.Println(p, err)
	// Output: {[1 2] 0.5} <nil>
}

func TestNamesFindTheirFields(t *testing.T) {
	type pair = struct{ A, B int32 }
	//nolint:revive // These are the names that Python's keys give.
	type nested = struct {
		A_b struct{ C int32 }
		A   struct{ B_c int32 }
	}
	for _, c := range []struct {
		names string
		into  any
		want  string
	}{
		{"b a", new(pair), "&{2 1}"},
		{"DENSE/KERNEL", new(struct{ Dense struct{ Kernel int32 } }), "&{{1}}"},
		{"wQ wq", new(struct{ Wq, WQ int32 }), "&{2 1}"},
		{"[1].a [1].b [0].a [0].b", new([2]pair), "&[{3 4} {1 2}]"},
		{"1/a 1/b 0/a 0/b", new([]pair), "&[{3 4} {1 2}]"},
		{"s.1 s.0", new(struct{ S []float32 }), "&{[2 1]}"},
		{"s.1.0 s.0.1 s.0.0", new(struct{ S [][]int }), "&{[[3 2] [1]]}"},
		{"0 1 2 3 4 5 6 7 8 9 10", new([11]int), "&[1 2 3 4 5 6 7 8 9 10 11]"},
		{"a/b_c a_b/c", new(nested), "&{{2} {1}}"},
		{"a/b-c a-b/c", new(nested), "&{{2} {1}}"},
		{"['a']['b.c'] ['a.b']['c']", new(nested), "&{{2} {1}}"},
		{"a", &struct {
			A     int32
			Nones []struct{}
			note  string
		}{Nones: make([]struct{}, 2), note: "kept"}, "&{1 [{} {}] kept}"},
		{"", new(struct{}), "&{}"},
	} {
		if err := load(scalars(strings.Fields(c.names)...), c.into); err != nil || fmt.Sprint(c.into) != c.want {
			t.Errorf("%s: got %v, %v; want %s", c.names, c.into, err, c.want)
		}
	}
}

func TestAMismatchNamesItsPaths(t *testing.T) {
	type dense = struct{ Kernel, Bias float32 }
	type net = struct{ Dense dense }
	type list = struct{ L []dense }
	type loop struct{ Next []loop }
	for _, c := range []struct {
		names string
		into  any
		want  string
	}{
		{"dense/kernel", new(net), "weights: cannot load w: it has no member for Dense.Bias\n"},
		{"dense/kernel dense/bias step", new(net), `the struct has no place for "step"`},
		{"dense/kernel dense/b", new(net), `it has no member for Dense.Bias; the struct has no place for "dense/b"`},
		{"dense", new(net), `Dense.Kernel, Dense.Bias; the struct has no place for "dense"`},
		{"dense_kernel dense_bias", new(net), "it has no member for Dense.Kernel"},
		{"params/dense/kernel params/dense/bias", new(net), `its names start with "params", and the struct's do not`},
		{"['state']['params']['dense']['bias']", new(net), "has yours as its field State.Params"},
		{"kernel bias", new(net), "its names do not start with Dense, and the struct's do: load into that part, as with &p.Dense"},
		{"kernel Kernel bias", new(dense), `the members "Kernel" and "kernel" would both fill Kernel`},
		{"dense.bias dense/bias", new(net), "would both fill Dense.Bias"},
		{"kernel kernel", new(dense), `it has "kernel" twice`},
		{"a/b.c", new(struct {
			A   struct{ B_c int } //nolint:revive // as from the key b.c
			A_b struct{ C int }   //nolint:revive // as from the key a/b
		}), "could fill either A.B_c or A_b.C"},
		{"WQX", new(struct{ Wqx, WQx int32 }), `the member "WQX" could fill either Wqx or WQx`},
		{"", new(list), "it has no member for L[0].Kernel, L[0].Bias\n"},
		{"l.0.kernel l.0.bias l.2.kernel", new(list), `it has no member for L[1].Kernel, L[1].Bias; the struct has no place for "l.2.kernel"`},
		{"l.2000000000.bias l.99999999999999999999.bias", new(list), "it has no member for L[0].Kernel"},
		{"0 1 2", new([2]int), `the struct has no place for "2"`},
		{"0", new([20]int), "[7], [8] and 11 more"},
		{"v", new(struct{ V []float32 }), `member "v": it has shape [], but V is a vector`},
		{"m", new(struct{ M tensor.Matrix[float32] }), "M is a matrix"},
		{"d", new(struct{ D tensor.Dense[float32] }), "D is an array of three axes or more"},
		{"a", nil, "of type <nil>, does not point to a struct"},
		{"a", dense{}, "does not point to a struct"},
		{"a", (*dense)(nil), "does not point to a struct"},
		{"a", new([]float32), "does not point to a struct"},
		{"a", new(struct{ A struct{ Name string } }), "A.Name is of type string, which no member can fill"},
		{"a", new(loop), "holds itself"},
	} {
		if got := message(load(scalars(strings.Fields(c.names)...), c.into)); !strings.Contains(got, c.want) {
			t.Errorf("%s: got %s\nwant %s", c.names, got, c.want)
		}
	}
}

func TestARankThatIsTooHigh(t *testing.T) {
	for shape, into := range map[string]any{
		"1,": new(struct{ W float32 }), "1, 1": new(struct{ W []float32 }), "1, 1, 1": new(struct{ W tensor.Matrix[float32] }),
	} {
		if got := message(load(zipped("w.npy", zip.Store, npy("|u1", "False", shape, []byte{1})), into)); !strings.Contains(got, `member "w": it has shape [1`) {
			t.Errorf("%s: got %s", shape, got)
		}
	}
}

func TestEveryStoredType(t *testing.T) {
	var got struct {
		Uint8, Uint16, Uint32, Uint64                                  tensor.Matrix[float64]
		Int8, Int16, Int32, Int64, Float16, Bfloat16, Float32, Float64 tensor.Matrix[float64]
	}
	if err := weights.Load(fixtures, "weights/types.safetensors", &got); err != nil {
		t.Fatal(err)
	}
	for field, value := range reflect.ValueOf(got).Fields() {
		want := "{2 3 [-2 -1 0 1 2 3] 3}"
		if strings.HasPrefix(field.Name, "Uint") {
			want = "{2 3 [0 1 2 3 4 5] 3}"
		}
		if fmt.Sprint(value) != want {
			t.Errorf("%s: got %v, want %s", field.Name, value, want)
		}
	}
}

func TestHalvesAreWidenedAsNumPyDoes(t *testing.T) {
	var got struct {
		Float16, Bfloat16 struct{ Half, Wide []float32 }
	}
	if err := weights.Load(fixtures, "weights/halves.npz", &got); err != nil {
		t.Fatal(err)
	}
	same := func(x, y float32) bool {
		return math.Float32bits(x) == math.Float32bits(y) || math.IsNaN(float64(x)) && math.IsNaN(float64(y))
	}
	for name, c := range map[string]struct{ Half, Wide []float32 }{"f16": got.Float16, "bf16": got.Bfloat16} {
		if len(c.Half) != 1025 || !slices.EqualFunc(c.Half, c.Wide, same) {
			t.Errorf("%s: got %v, want %v", name, c.Half, c.Wide)
		}
	}
	// NumPy drops the byte order when it saves again what it has loaded.
	for descr, order := range map[string]binary.AppendByteOrder{">V2": binary.BigEndian, "|V2": binary.NativeEndian} {
		var got struct{ W float32 }
		if err := load(zipped("w.npy", zip.Store, npy(descr, "False", "", order.AppendUint16(nil, 0xbfc0))), &got); err != nil || got.W != -1.5 {
			t.Errorf("%s: got %v, %v", descr, got.W, err)
		}
	}
}

// converted returns what a value becomes in a field of type T, or the error.
func converted[T any](descr string, value any) string {
	var got struct{ W T }
	if err := load(zipped("w.npy", zip.Store, npy("<"+descr, "False", "", must(binary.Append(nil, binary.LittleEndian, value)))), &got); err != nil {
		return err.Error()
	}
	return fmt.Sprint(got.W)
}

func TestConversionsAreExactOrFloatToFloat(t *testing.T) {
	const refused = "which is not a value of type"
	for i, c := range []struct{ got, want string }{
		{converted[float32]("f8", 0.1), "0.1"},
		{converted[float32]("f8", math.Inf(-1)), "-Inf"},
		{converted[float32]("f8", 1e-300), "0"},
		{converted[float32]("f8", 1e300), `member "w": it is 1e+300, which is not a value of type f32`},
		{converted[float64]("f4", float32(0.1)), "0.10000000149011612"},
		{converted[int32]("f8", -0x1p31), "-2147483648"},
		{converted[int32]("f4", float32(0x1p31)), refused},
		{converted[int32]("f8", 3.5), refused},
		{converted[int64]("f8", 0x1p63), refused},
		{converted[int64]("f8", math.NaN()), refused},
		{converted[uint64]("f8", 0x1p63), "9223372036854775808"},
		{converted[uint64]("f8", 0x1p64), refused},
		{converted[uint32]("f8", -1.0), refused},
		{converted[int32]("i8", int64(math.MaxInt32)), "2147483647"},
		{converted[int32]("i8", int64(math.MaxInt32+1)), refused},
		{converted[int32]("u4", uint32(1<<31)), refused},
		{converted[uint64]("i1", int8(-1)), refused},
		{converted[float32]("i4", int32(1<<24)), "1.6777216e+07"},
		{converted[float32]("i4", int32(1<<24+1)), refused},
		{converted[float32]("i4", int32(math.MaxInt32)), refused},
		{converted[float64]("i8", int64(math.MinInt64)), "-9.223372036854776e+18"},
		{converted[float64]("i8", int64(math.MaxInt64)), refused},
		{converted[float64]("u8", uint64(math.MaxUint64)), refused},
		{converted[bool]("b1", uint8(2)), "true"},
		{converted[int32]("b1", uint8(2)), "1"},
		{converted[bool]("u1", uint8(2)), refused},
		{converted[int]("i4", int32(-1)), "a size cannot be -1"},
	} {
		if isError := strings.Contains(c.want, " "); c.got != c.want && (!isError || !strings.Contains(c.got, c.want)) {
			t.Errorf("case %d: got %s, want %s", i, c.got, c.want)
		}
	}
}

// The array is longer than a chunk, and its first and last axes are no multiple of a tile.
func TestALargeArrayInEachLayout(t *testing.T) {
	const shape, n = "45, 3, 7, 70", 45 * 3 * 7 * 70
	inC, inFortran, want := make([]int32, n), make([]int32, n), make([]float32, n)
	for i := range int32(n) {
		a, b, c, d := i/(3*7*70), i/(7*70)%3, i/70%7, i%70
		inC[i], inFortran[a+45*(b+3*(c+7*d))], want[i] = i, i, float32(i)
	}
	for fortran, values := range map[string][]int32{"False": inC, "True": inFortran} {
		for descr, order := range map[string]binary.ByteOrder{"<i4": binary.LittleEndian, ">i4": binary.BigEndian} {
			file := func() []byte {
				return zipped("w.npy", zip.Store, npy(descr, fortran, shape, must(binary.Append(nil, order, values))))
			}
			var same struct{ W tensor.Dense[int32] }
			var other struct{ W tensor.Dense[float32] }
			err := errors.Join(load(file(), &same), load(file(), &other))
			if err != nil || !slices.Equal(same.W.Data, inC) || !slices.Equal(other.W.Data, want) {
				t.Errorf("%s, Fortran order %s: wrong values, %v", descr, fortran, err)
			}
			at := slices.Index(values, n-2)
			values[at] = 1<<24 + 1
			if got := message(load(file(), &other)); !strings.Contains(got, "its element [44][2][6][68] is 16777217") {
				t.Errorf("%s, Fortran order %s: got %s", descr, fortran, got)
			}
			values[at] = n - 2
		}
	}
}

func TestLoadingMakesNoCopy(t *testing.T) {
	const n = 1 << 20
	header := func(dtype string, size int) string {
		return fmt.Sprintf(`{"w": {"dtype": %q, "shape": [%d], "data_offsets": [0, %d]}}`, dtype, n, size)
	}
	ones := bytes.Repeat([]byte{0, 0, 0x80, 0x3f}, n)
	member := npy("<f4", "False", fmt.Sprint(n), ones)
	for name, file := range map[string][]byte{
		"f32": safetensors(header("F32", 4*n), ones), "bf16": safetensors(header("BF16", 2*n), bytes.Repeat(ones[2:4], n)),
		"stored": zipped("w.npy", zip.Store, member), "deflated": zipped("w.npy", zip.Deflate, member),
	} {
		t.Run(name, func(t *testing.T) {
			defer fuzzkit.Bound(t, 5*n)()
			var got struct{ W []float32 }
			if err := load(file, &got); err != nil || len(got.W) != n || slices.Min(got.W) != 1 || slices.Max(got.W) != 1 {
				t.Errorf("got %d elements, %v", len(got.W), err)
			}
		})
	}
}
