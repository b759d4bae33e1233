package npyfile

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
)

// Bounds that NumPy's own files are well within.
const (
	maxHeader = 60_000
	maxRank   = 64
	maxEmpty  = 1 << 24 // the product of an empty array's other sizes, which no data vouches for
)

// A header describes the elements that follow it.
type header struct {
	dtype
	shape   []int
	fortran bool // the first index varies fastest
}

func damaged(why string) error { return errors.New("its header is damaged: " + why + saveAgain) }

// readHeader reads all that comes before the elements.
func readHeader(r io.Reader) (header, error) {
	var start struct {
		Magic        [len(Magic)]byte
		Major, Minor byte
	}
	if binary.Read(r, binary.LittleEndian, &start) != nil || string(start.Magic[:]) != Magic {
		return header{}, errors.New("it does not start as a .npy file does" + saveAgain)
	}
	if start.Major < 1 || start.Major > 3 {
		return header{}, fmt.Errorf("version %d of the .npy format is not known%s", start.Major, saveAgain)
	}
	var field [4]byte
	fieldBytes := 4
	if start.Major == 1 {
		fieldBytes = 2
	}
	_, err := io.ReadFull(r, field[:fieldBytes])
	length := binary.LittleEndian.Uint32(field[:])
	if length > maxHeader {
		return header{}, damaged(fmt.Sprintf("it claims %d bytes, and the most is %d", length, maxHeader))
	}
	text := make([]byte, length)
	if _, short := io.ReadFull(r, text); err != nil || short != nil {
		return header{}, errors.New("it is cut short in its header" + saveAgain)
	}
	// Version 3 differs from 2 only in its text being UTF-8, which only the names of fields need.
	return parseHeader(string(text))
}

// parseHeader reads a text such as {'descr': '<f8', 'fortran_order': False, 'shape': (2, 3), }.
func parseHeader(text string) (h header, err error) {
	value, ok := parseLiteral(text)
	if !ok || value.kind != dict {
		return h, damaged(fmt.Sprintf("%.80q is not a Python dict of strings, bools and 64-bit integers", text))
	}
	fields := map[string]literal{}
	for entry := range slices.Chunk(value.items, 2) {
		key := entry[0].text
		if key != "descr" && key != "fortran_order" && key != "shape" {
			return h, damaged(fmt.Sprintf("it has the unknown key %.40q", key))
		}
		fields[key] = entry[1]
	}
	order := fields["fortran_order"]
	if order.kind != boolean {
		return h, damaged("fortran_order is not True or False")
	}
	h.fortran = order.text == "True"
	if h.shape, ok = parseShape(fields["shape"]); !ok {
		return h, damaged("shape is not a tuple of sizes")
	}
	h.dtype, err = parseDType(fields["descr"])
	return h, err
}

// parseShape also takes a lone size, since some writers leave the comma out of (3,).
func parseShape(value literal) (shape []int, ok bool) {
	sizes := value.items
	if value.kind != tuple {
		sizes = []literal{value}
	}
	shape = make([]int, len(sizes))
	for i, size := range sizes {
		if size.kind != integer || size.integer < 0 {
			return nil, false
		}
		shape[i] = size.integer
	}
	return shape, true
}

// count returns the number of elements of a shape that may be anything.
func count(shape []int) (int, error) {
	n, most := 1, math.MaxInt/16
	empty := slices.Contains(shape, 0)
	if empty {
		most = maxEmpty
	}
	if len(shape) > maxRank {
		return 0, damaged(fmt.Sprintf("its shape has %d axes, and the most is %d", len(shape), maxRank))
	}
	for _, size := range shape {
		if size > most/n {
			return 0, fmt.Errorf("its header claims the shape %v, which is too large%s", shape, saveAgain)
		}
		n *= max(size, 1)
	}
	if empty {
		return 0, nil
	}
	return n, nil
}
