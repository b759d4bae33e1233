package arrayfile

import (
	"archive/zip"
	"cmp"
	"compress/flate"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"unsafe"
)

// Element is the set of types that an array can be read as.
type Element interface {
	bool | int32 | int64 | uint32 | uint64 | float32 | float64
}

// chunk is how many elements are read at a time. They stay in a core's cache while they are
// checksummed and converted, and are enough to hide the cost of a system call.
const chunk = 32 << 10

// Read returns the elements of a, in row-major order. A float is rounded to a narrower float, unless it would
// overflow; any other conversion must keep each value exactly.
//
// Besides the result it allocates a chunk or two, and for Fortran order one copy. Before it
// allocates far more than the file has bytes, it makes sure that the elements are really there.
func Read[T Element](a *Array) ([]T, error) {
	if a.doubtful {
		if err := a.scan(a.skip); err != nil {
			return nil, err
		}
	}
	data := make([]T, a.count)
	if err := a.scan(func(r io.Reader) error { return decode(data, r, a) }); err != nil {
		return nil, err
	}
	if a.fortran && len(a.Shape) > 1 && a.count > 0 {
		return rowMajor(data, a.Shape), nil
	}
	return data, nil
}

// scan has read take all the bytes of the elements, and then looks for their end, which is where a zip file's checksum is tested.
func (a *Array) scan(read func(io.Reader) error) error {
	r, err := a.open()
	if err != nil {
		return unreadable(err)
	}
	if err = read(r); err == nil {
		_, err = io.Copy(io.Discard, r)
	}
	return unreadable(cmp.Or(err, r.Close()))
}

func (a *Array) skip(r io.Reader) error {
	_, err := io.CopyN(io.Discard, r, a.bytes())
	return err
}

// unreadable explains an error that is the fault of the file's bytes, and returns any other as it is.
func unreadable(err error) error {
	_, corrupt := errors.AsType[flate.CorruptInputError](err)
	switch {
	case ended(err):
		return errors.New("it is cut short: it has fewer bytes than it claims" + copyAgain)
	case corrupt || errors.Is(err, zip.ErrChecksum) || errors.Is(err, zip.ErrFormat):
		return fmt.Errorf("it is damaged: %w%s", err, copyAgain)
	}
	return err
}

// decode fills data, in the file's order.
func decode[T Element](data []T, r io.Reader, a *Array) error {
	// A bool that is stored as 2 must become 1.
	if a.stored.element == elementOf[T]() && a.stored.class != bools {
		for part := range slices.Chunk(data, chunk) {
			if err := readStored(part, r, a.stored); err != nil {
				return err
			}
		}
		return nil
	}
	switch a.stored.element {
	case element{bools, 1}:
		return decodeFrom(data, a, readBools(r))
	case element{signed, 1}:
		return decodeFrom(data, a, readNumbers[int8](r, a.stored))
	case element{signed, 2}:
		return decodeFrom(data, a, readNumbers[int16](r, a.stored))
	case element{signed, 4}:
		return decodeFrom(data, a, readNumbers[int32](r, a.stored))
	case element{signed, 8}:
		return decodeFrom(data, a, readNumbers[int64](r, a.stored))
	case element{unsigned, 1}:
		return decodeFrom(data, a, readNumbers[uint8](r, a.stored))
	case element{unsigned, 2}:
		return decodeFrom(data, a, readNumbers[uint16](r, a.stored))
	case element{unsigned, 4}:
		return decodeFrom(data, a, readNumbers[uint32](r, a.stored))
	case element{unsigned, 8}:
		return decodeFrom(data, a, readNumbers[uint64](r, a.stored))
	case element{floats, 2}, element{bfloats, 2}:
		return decodeFrom(data, a, readHalves(r, a.stored, min(chunk, len(data))))
	case element{floats, 4}:
		return decodeFrom(data, a, readNumbers[float32](r, a.stored))
	default:
		return decodeFrom(data, a, readNumbers[float64](r, a.stored))
	}
}

// A source fills a slice with the next elements of a file.
type source[S number] func([]S) error

// decodeFrom fills data by converting a chunk at a time.
func decodeFrom[S number, T Element](data []T, a *Array, next source[S]) error {
	buffer := make([]S, min(chunk, len(data)))
	for start := 0; start < len(data); start += chunk {
		values := buffer[:min(chunk, len(data)-start)]
		if err := next(values); err != nil {
			return err
		}
		if done := convert(data[start:], values); done < len(values) {
			return fmt.Errorf("%s is %v, which is not a value of type %s\n\tconvert it with astype before saving it, or change the parameter's type",
				a.describe(start+done), values[done], elementOf[T]())
		}
	}
	return nil
}

// describe names the element at a place in the file's order.
func (a *Array) describe(offset int) string {
	if len(a.Shape) == 0 {
		return "it"
	}
	indices := make([]string, len(a.Shape))
	axes := slices.Backward(a.Shape)
	if a.fortran {
		axes = slices.All(a.Shape)
	}
	for axis, size := range axes {
		indices[axis], offset = fmt.Sprintf("[%d]", offset%size), offset/size
	}
	return "its element " + strings.Join(indices, "")
}

func readNumbers[S number](r io.Reader, stored dtype) source[S] {
	return func(values []S) error { return readStored(values, r, stored) }
}

func readBools(r io.Reader) source[uint8] {
	return func(values []uint8) error {
		_, err := io.ReadFull(r, values)
		for i, x := range values {
			values[i] = min(x, 1)
		}
		return err
	}
}

// readHalves widens floats of 16 bits, up to most at a time.
func readHalves(r io.Reader, stored dtype, most int) source[float32] {
	buffer := make([]uint16, most)
	return func(values []float32) error {
		halves := buffer[:len(values)]
		err := readStored(halves, r, stored)
		// There are two loops so that each function is inlined.
		if stored.class == bfloats {
			for i, bits := range halves {
				values[i] = fromBFloat16(bits)
			}
		} else {
			for i, bits := range halves {
				values[i] = fromFloat16(bits)
			}
		}
		return err
	}
}

// readStored reads values straight into their memory. S has the width of the stored type.
func readStored[S number | bool](values []S, r io.Reader, stored dtype) error {
	raw := unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(values))), len(values)*stored.width)
	_, err := io.ReadFull(r, raw)
	if stored.swapped() {
		swapBytes(raw, stored.width)
	}
	return err
}

func swapBytes(raw []byte, width int) {
	for ; len(raw) > 0; raw = raw[width:] {
		switch width {
		case 2:
			binary.BigEndian.PutUint16(raw, binary.LittleEndian.Uint16(raw))
		case 4:
			binary.BigEndian.PutUint32(raw, binary.LittleEndian.Uint32(raw))
		default:
			binary.BigEndian.PutUint64(raw, binary.LittleEndian.Uint64(raw))
		}
	}
}
