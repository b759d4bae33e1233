package arrayfile

import (
	"encoding/binary"
	"fmt"
	"regexp"
	"strings"
)

// aliases holds NumPy's other names for each type. Those for C's long and for a pointer are taken to be of
// 8 bytes. Where the writer's had 4, the file has too few bytes for its shape, and so is not misread.
var aliases = map[string]string{
	"b1": "? bool bool_ bool8",
	"i1": "b int8 byte",
	"u1": "B uint8 ubyte",
	"i2": "h int16 short",
	"u2": "H uint16 ushort",
	"i4": "i int32 intc",
	"u4": "I uint32 uintc",
	"i8": "l q n p int64 int int_ intp int0 long longlong",
	"u8": "L Q N P uint64 uint uintp uint0 ulong ulonglong",
	"f2": "e float16 half",
	"V2": "bfloat16",
	"f4": "f float32 single",
	"f8": "d float64 float float_ double",
}

// spelling splits a type's name into its byte order and the rest. A subarray of one
// element, as in (1,)f4, is stored as that element is.
var spelling = regexp.MustCompile(`^(?s)([<>=|]?)(?:(?:1|\([1, ]*\)) *([<>=|]?))?(.*)$`)

// padded matches a kind and a width between which NumPy lets there be a sign, spaces or zeros.
var padded = regexp.MustCompile(`^([biuf])\s*\+?0*(\d)$`)

// parseDType reads the value of a header's descr.
func parseDType(descr literal) (dtype, error) {
	switch {
	case descr.kind == list:
		return dtype{}, unsupported("[")
	case descr.kind == tuple && len(descr.items) == 2: // a type, and the shape of a subarray
		shape, ok := parseShape(descr.items[1])
		if n, err := count(shape); !ok || err != nil || n != 1 {
			return dtype{}, unsupported("(")
		}
		return parseDType(descr.items[0])
	case descr.kind != str:
		return dtype{}, damaged("descr is not a type such as '<f8'")
	}
	parts := spelling.FindStringSubmatch(descr.text)
	mark, name := parts[1]+parts[2], padded.ReplaceAllString(parts[3], "$1$2")
	var order binary.ByteOrder = binary.NativeEndian
	switch little, big := strings.Contains(mark, "<"), strings.Contains(mark, ">"); {
	case little && big:
		return dtype{}, damaged("descr has two byte orders")
	case little:
		order = binary.LittleEndian
	case big:
		order = binary.BigEndian
	}
	for code, others := range aliases {
		for other := range strings.FieldsSeq(code + " " + others) {
			if name == other {
				return dtype{element{class(code[0]), int(code[1] - '0')}, order}, nil
			}
		}
	}
	return dtype{}, unsupported(descr.text)
}

const toNumbers = "convert them to numbers first, as with a.astype(float)"

// refusals says what the types are that aotc has no values for.
var refusals = []struct {
	name         *regexp.Regexp
	what, remedy string
}{
	{regexp.MustCompile(`^\(`), "arrays", "save them as one array with more axes"},
	{regexp.MustCompile(`^\[|,`), "structured", "save each field as an array, as with numpy.savez(file, x=a['x'])"},
	{regexp.MustCompile(`^(c.|[FDG]$)`), "complex", "save a.real and a.imag as arrays of their own"},
	{regexp.MustCompile(`^(O|object)`), "Python objects",
		"nothing is ever unpickled: if they are dicts, save each array in them by its own name, as with flax.traverse_util.flatten_dict; if not, " + toNumbers},
	{regexp.MustCompile(`^[Vf]1$`), "of 8 bits or fewer, in a format that the file does not name", "convert them first, as with a.astype('float32')"},
	{regexp.MustCompile(`^([USTc]|str|bytes|unicode)`), "strings", toNumbers},
	{regexp.MustCompile(`^(g|f12|f16|float96|float128|longdouble)$`), "long doubles, whose format depends on the machine", toNumbers},
}

func unsupported(descr string) error {
	for _, r := range refusals {
		if r.name.MatchString(strings.TrimLeft(descr, "<>=|")) {
			return fmt.Errorf("its elements are %s\n\t%s", r.what, r.remedy)
		}
	}
	return fmt.Errorf("its elements are of type %.40q\n\t%s", descr, toNumbers)
}
