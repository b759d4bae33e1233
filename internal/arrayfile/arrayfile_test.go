package arrayfile_test

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/aotc/aotc/internal/arrayfile"
	"github.com/aotc/aotc/internal/data/npyfile"
	"github.com/aotc/aotc/internal/test/fuzzkit"
	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/ir/interp"
)

// fixture returns a file that NumPy wrote.
func fixture(t testing.TB, name string) []byte {
	data, err := os.ReadFile("../../testdata/numpy/" + name)
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func sized(data []byte) *io.SectionReader {
	return io.NewSectionReader(bytes.NewReader(data), 0, int64(len(data)))
}

func archive(t *testing.T, name string) *arrayfile.Archive {
	a, err := arrayfile.OpenArchive(sized(fixture(t, name)), name)
	if err != nil {
		t.Fatal(err)
	}
	return a
}

// values reads an array as the narrowest type that holds all values of the file's.
func values(a *arrayfile.Array, err error) (interp.Array, error) {
	if err != nil {
		return interp.Array{}, err
	}
	return npyfile.Read(a, map[string]ir.DType{
		"bool": ir.Bool, "i8": ir.I32, "i16": ir.I32, "i32": ir.I32, "i64": ir.I64, "u8": ir.U32, "u16": ir.U32, "u32": ir.U32, "u64": ir.U64,
		"f16": ir.F32, "bf16": ir.F32, "f32": ir.F32, "f64": ir.F64,
	}[a.Stored()])
}

func readNPY(file []byte) (interp.Array, error) { return values(arrayfile.OpenArray(sized(file))) }

func show(a interp.Array, err error) string {
	if err != nil {
		return err.Error()
	}
	return fmt.Sprint(a.DType, a.Shape, ir.Map(a.Data, a.DType.Format))
}

func TestEveryTypeAndLayout(t *testing.T) {
	z := archive(t, "layouts.npz")
	if len(z.Names()) != 22 {
		t.Fatalf("got %v", z.Names())
	}
	for _, name := range z.Names() {
		from := -5
		if strings.Contains(name, "_u") {
			from = 0
		}
		if got := show(values(z.Member(name))); !strings.HasSuffix(got, fmt.Sprint([]int{2, 3, 4}, ir.Range(from, from+24))) {
			t.Errorf("%s: got %s", name, got)
		}
	}
}

func TestCorners(t *testing.T) {
	z := archive(t, "corners.npz")
	for name, want := range map[string]string{
		"scalar": "f64 [] [2.5]", "empty": "f32 [0 3] []", "bool": "bool [3] [false true true]",
		"half": "f32 [5] [5.9604645e-08 -0 65504 -Inf NaN]", "extremes": "i64 [2] [-9223372036854775808 9223372036854775807]",
		"complex": "its elements are complex", "object": "its elements are Python objects", "structured": "its elements are structured",
		"string": "its elements are strings", "date": `its elements are of type "<M8[D]"`,
	} {
		if got, _, _ := strings.Cut(show(values(z.Member(name))), "\n"); got != want {
			t.Errorf("%s: got %s, want %s", name, got, want)
		}
	}
}

func TestEncodeWritesWhatNumPyDoes(t *testing.T) {
	a := interp.Array{DType: ir.F64, Shape: []int{2, 2}, Data: ir.Map([]float64{1.5, 2, 3, 4}, ir.F64.FromFloat)}
	if got, want := npyfile.Encode(a), fixture(t, "matrix.npy"); !bytes.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func claiming(descr, shape, data string) []byte {
	text := fmt.Sprintf("{'descr': '%s', 'fortran_order': True, 'shape': (%s), }\n", descr, shape)
	return fmt.Appendf(nil, "%s\x01\x00%c\x00%s%s", arrayfile.Magic, len(text), text, data)
}

func TestDamageIsRefused(t *testing.T) {
	defer fuzzkit.Bound(t, 64<<20)()
	whole := fixture(t, "matrix.npy")
	for n := range whole {
		if _, err := readNPY(whole[:n]); err == nil {
			t.Errorf("accepted the first %d bytes", n)
		}
	}
	for _, c := range []struct {
		file []byte
		want string
	}{
		{slices.Concat(whole, whole), "more after its array"},
		{claiming("<f8", "100000000000,", "12345678"), "needs 800000000000 bytes, and there are 8"},
		{claiming("<f8", "4294967296, 4294967296", ""), "too large"},
		{claiming("<f8", "1000000000000, 0", ""), "too large"},
		{claiming("<f8", "99999999999999999999,", ""), "header is damaged"},
		{claiming("<f8", "-1,", ""), "header is damaged"},
		{claiming("<f16", "", ""), "long doubles"},
		{[]byte(arrayfile.Magic + "\x02\x00\xff\xff\xff\xff"), "header is damaged"},
		{[]byte(arrayfile.Magic + "\x09\x00"), "version 9"},
	} {
		if got := show(readNPY(c.file)); !strings.Contains(got, c.want) {
			t.Errorf("%q: got %s, want %s", c.file, got, c.want)
		}
	}
}

func TestFlippedBitInAnArchiveIsNoticed(t *testing.T) {
	a := interp.Array{DType: ir.U64, Shape: []int{1}, Data: []ir.Scalar{0x4141414141414141}}
	file, err := npyfile.EncodeArchive([]string{"a"}, []interp.Array{a})
	if err != nil {
		t.Fatal(err)
	}
	z, err := arrayfile.OpenArchive(sized(bytes.Replace(file, []byte("AAAAAAAA"), []byte("AAAAAAAC"), 1)), "a.npz")
	if err != nil {
		t.Fatal(err)
	}
	if got := show(values(z.Member("a"))); !strings.Contains(got, "checksum") {
		t.Errorf("got %s", got)
	}
}

func FuzzRead(f *testing.F) {
	for _, seed := range [][]byte{
		fixture(f, "matrix.npy"), fixture(f, "corners.npz"), fixture(f, "../weights/types.safetensors"),
		claiming(">f2", "2, 1, 2", "abcdefgh"), claiming("|b1", "", "2"), claiming("<i1", "3, 0", ""),
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, file []byte) {
		defer fuzzkit.Bound(t, 4<<20+100_000*len(file))() // deflate shrinks by at most about 1000
		check := func(a interp.Array, err error) {
			if fuzzkit.Explains(t, err); err != nil {
				return
			}
			if again, err := readNPY(npyfile.Encode(a)); err != nil || !reflect.DeepEqual(again, a) {
				t.Errorf("%s reads back as %s", show(a, nil), show(again, err))
			}
		}
		check(readNPY(file))
		if z, err := arrayfile.OpenArchive(sized(file), "a.npz"); err == nil {
			for _, name := range z.Names() {
				check(values(z.Member(name)))
			}
		}
	})
}
