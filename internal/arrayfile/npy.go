package arrayfile

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
)

// maxHeader is a bound that NumPy's own headers are well within.
const maxHeader = 60_000

func damaged(why string) error { return errors.New("its header is damaged: " + why + saveAgain) }

// OpenArray reads the header of a .npy file.
func OpenArray(file *io.SectionReader) (*Array, error) {
	a, start, err := readHeader(io.NewSectionReader(file, 0, file.Size()), file.Size())
	if err != nil {
		return nil, err
	}
	a.open = section(file, start, a.bytes())
	return a, nil
}

// readHeader reads all that comes before the elements, in a file of the given size, and returns where they start.
func readHeader(r io.Reader, size int64) (_ *Array, start int64, err error) {
	rest := &io.LimitedReader{R: r, N: size}
	text, err := readHeaderText(rest)
	if err != nil {
		return nil, 0, err
	}
	a, err := parseHeader(text)
	if err != nil {
		return nil, 0, err
	}
	switch a.count, err = count(a.Shape); {
	case err != nil:
		return nil, 0, fmt.Errorf("%w%s", err, saveAgain)
	case rest.N < a.bytes():
		return nil, 0, fmt.Errorf("it is cut short: shape %v needs %d bytes, and there are %d%s", a.Shape, a.bytes(), rest.N, saveAgain)
	case rest.N > a.bytes():
		return nil, 0, fmt.Errorf("there is more after its array of shape %v\n\tsave one array to a file, or use numpy.savez", a.Shape)
	}
	a.headerText = len(strings.TrimSpace(text))
	return &a, size - rest.N, nil
}

func readHeaderText(r io.Reader) (string, error) {
	var start struct {
		Magic        [len(Magic)]byte
		Major, Minor byte
	}
	switch err := binary.Read(r, binary.LittleEndian, &start); {
	case err != nil && !ended(err):
		return "", unreadable(err)
	case err != nil || string(start.Magic[:]) != Magic:
		return "", errors.New("it does not start as a .npy file does" + saveAgain)
	case start.Major < 1 || start.Major > 3:
		return "", fmt.Errorf("version %d of the .npy format is not known%s", start.Major, saveAgain)
	}
	var field [4]byte
	fieldBytes := 4
	if start.Major == 1 {
		fieldBytes = 2
	}
	_, err := io.ReadFull(r, field[:fieldBytes])
	length := binary.LittleEndian.Uint32(field[:])
	if length > maxHeader {
		return "", damaged(fmt.Sprintf("it claims %d bytes, and the most is %d", length, maxHeader))
	}
	text := make([]byte, length)
	if err == nil {
		_, err = io.ReadFull(r, text)
	}
	if ended(err) {
		return "", errors.New("it is cut short in its header" + saveAgain)
	}
	// Version 3 differs from 2 only in its text being UTF-8, which only the names of fields need.
	return string(text), unreadable(err)
}

// parseHeader reads a text such as {'descr': '<f8', 'fortran_order': False, 'shape': (2, 3), }.
func parseHeader(text string) (a Array, err error) {
	value, ok := parseLiteral(text)
	if !ok || value.kind != dict {
		return a, damaged(fmt.Sprintf("%.80q is not a Python dict of strings, bools and 64-bit integers", text))
	}
	fields := map[string]literal{}
	for entry := range slices.Chunk(value.items, 2) {
		key := entry[0].text
		if key != "descr" && key != "fortran_order" && key != "shape" {
			return a, damaged(fmt.Sprintf("it has the unknown key %.40q", key))
		}
		fields[key] = entry[1]
	}
	order := fields["fortran_order"]
	if order.kind != boolean {
		return a, damaged("fortran_order is not True or False")
	}
	a.fortran = order.text == "True"
	if a.Shape, ok = parseShape(fields["shape"]); !ok {
		return a, damaged("shape is not a tuple of sizes")
	}
	a.stored, err = parseDType(fields["descr"])
	return a, err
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
