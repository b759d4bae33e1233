package arrayfile_test

import (
	"archive/zip"
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/aotc/aotc/internal/arrayfile"
	"github.com/aotc/aotc/internal/test/fuzzkit"
)

func file(version byte, header, data string) []byte {
	start := binary.LittleEndian.AppendUint32(append([]byte(arrayfile.Magic), version, 0), uint32(len(header)))
	if version == 1 {
		start = start[:len(start)-2]
	}
	return append(start, header+data...)
}

func read(version byte, header, data string) string {
	return show(readNPY(file(version, header, data)))
}

const six = "\x00\x00\x01\x00\x02\x00\x03\x00\x04\x00\x05\x00" // as <i2

func TestHeadersOfOtherWriters(t *testing.T) {
	for _, header := range []string{
		`{"descr": "<i2", "fortran_order": False, "shape": (2, 3)}`,
		`{'shape': (2, 3), 'fortran_order': False, 'descr': '<i2'}`,
		`{'descr':'<i2','fortran_order':False,'shape':(2,3,),}`,
		`{u'descr': u'<i2', u'fortran_order': False, u'shape': (2L, 3L), }`,
		" \t{ 'descr' : '<i2' ,\r\n\t'fortran_order' : False , # it's C\n 'shape' : ( 2 , \\\n 3 ) }  # end\n\n",
		`({'de' "scr": '''<i2''', r'fortran_order': (False), """shape""": ((0x2), +0b1_1)})`,
		`{'descr': '\x3ci\062', 'shape': None, 'fortran_order': False, 'shape': (2, 3)}`,
		`{'descr': ('<i2', ()), 'fortran_order': False, 'shape': (2, 3)}`,
		`{'descr': '(1,)<h', 'fortran_order': False, 'shape': (2, 3)}`,
		`{'descr': '<i2', 'fortran_order': False, 'shape': (02,, 3)}`, // NumPy refuses this one
	} {
		for version := byte(1); version <= 3; version++ {
			if got := read(version, header, six); got != "i32 [2 3] [0 1 2 3 4 5]" {
				t.Errorf("version %d, %s: got %s", version, header, got)
			}
		}
	}
	for header, want := range map[string]string{
		`{"shape": (2L, 3L), "fortran_order": True, "descr": "<h"}`: "i32 [2 3] [0 2 4 1 3 5]",
		`{'descr': '<i2', 'fortran_order': False, 'shape': (6)}`:    "i32 [6] [0 1 2 3 4 5]",
	} {
		if got := read(1, header, six); got != want {
			t.Errorf("%s: got %s, want %s", header, got, want)
		}
	}
}

func TestSpellingsOfTypes(t *testing.T) {
	native, little, big := binary.NativeEndian, binary.LittleEndian, binary.BigEndian
	for _, c := range []struct {
		names string
		order binary.ByteOrder
		value any
		want  string
	}{
		{"=f4 |f4 f4 f =f float32 single f04", native, float32(-1.5), "f32 [] [-1.5]"},
		{"f8 d float float64 double", native, -1.5, "f64 [] [-1.5]"},
		{"<f8 <d", little, -1.5, "f64 [] [-1.5]"},
		{">f8 >d", big, -1.5, "f64 [] [-1.5]"},
		{"e half float16", native, uint16(0xbe00), "f32 [] [-1.5]"},
		{"? |? b1 <b1 bool", native, true, "bool [] [true]"},
		{"b i1 >i1 int8 byte", native, int8(-2), "i32 [] [-2]"},
		{"B u1 uint8", native, uint8(254), "u32 [] [254]"},
		{">H >u2", big, uint16(65534), "u32 [] [65534]"},
		{"i intc int32", native, int32(-2), "i32 [] [-2]"},
		{"I uint32", native, uint32(7), "u32 [] [7]"},
		{"l q int int64 longlong", native, int64(-2), "i64 [] [-2]"},
		{"L Q uint uint64", native, uint64(7), "u64 [] [7]"},
	} {
		data, err := binary.Append(nil, c.order, c.value)
		for name := range strings.FieldsSeq(c.names) {
			if got := read(1, "{'descr': '"+name+"', 'fortran_order': False, 'shape': ()}", string(data)); got != c.want || err != nil {
				t.Errorf("%s: got %s, %v; want %s", name, got, err, c.want)
			}
		}
	}
}

func TestFaultyHeadersNameTheirFault(t *testing.T) {
	defer fuzzkit.Bound(t, 64<<20)()
	with := func(descr, order, shape string) string {
		return fmt.Sprintf("{'descr': %s, 'fortran_order': %s, 'shape': %s}", descr, order, shape)
	}
	for header, want := range map[string]string{
		"":                                     "is not a Python dict",
		"{'descr'}":                            "is not a Python dict",
		"{'descr': }":                          "is not a Python dict",
		strings.Repeat("(", 50_000):            "is not a Python dict",
		strings.Repeat("''' ", 14_999):         "is not a Python dict",
		with("'<i2'", "False", "(6,)") + "x":   "is not a Python dict",
		with("'<i2'", "False", "(2 3)"):        "is not a Python dict",
		with("'<i2'", "False", "(2*3,)"):       "is not a Python dict",
		with("'<i2'", "False", "(6.0,)"):       "is not a Python dict",
		with("open('x')", "False", "(6,)"):     "is not a Python dict",
		with("'<i2'", "False", "(6,), 'x': 1"): `unknown key "x"`,
		"{'descr': '<i2', 'shape': (6,)}":      "fortran_order is not True or False",
		with("'<i2'", "'False'", "(6,)"):       "fortran_order is not True or False",
		with("'<i2'", "False", "[6]"):          "shape is not a tuple of sizes",
		with("'<i2'", "False", "(-2, -3)"):     "shape is not a tuple of sizes",
		with("2", "False", "(6,)"):             "descr is not a type",
		with("'<1>i2'", "False", "(6,)"):       "two byte orders",
		with("'<i3'", "False", "(4,)"):         `of type "<i3"`,
		with("'i2,i2'", "False", "(3,)"):       "structured",
		with("('<i2', (2,))", "False", "(3,)"): "elements are arrays",
		with("'D'", "False", "(1,)"):           "complex",
		with("'l'", "False", "(3,)"):           "needs 24 bytes, and there are 12",

		with("'<i2'", "False", "("+strings.Repeat("1,", 20_000)+")"): "20000 axes",
	} {
		if got := read(2, header, six); !strings.Contains(got, want) || !strings.Contains(got, "\n\t") || len(got) > 300 {
			t.Errorf("%.80s: got %.400s, want %s", header, got, want)
		}
	}
}

func TestMembersOfOtherWriters(t *testing.T) {
	for _, member := range []string{"x.npy", "x"} {
		var data bytes.Buffer
		z := zip.NewWriter(&data)
		_, noteErr := z.Create("notes.txt")
		w, err := z.Create(member)
		if err == nil {
			_, err = w.Write(file(3, `{"shape": (6,), "descr": "<h", "fortran_order": False}`, six))
		}
		if err := errors.Join(noteErr, err, z.Close()); err != nil {
			t.Fatal(err)
		}
		a, err := arrayfile.OpenArchive(sized(data.Bytes()), "a.npz")
		if err != nil {
			t.Fatal(err)
		}
		if got := fmt.Sprint(a.Names(), show(values(a.Member("x")))); got != "[x]i32 [6] [0 1 2 3 4 5]" {
			t.Errorf("%s: got %s", member, got)
		}
	}
}
