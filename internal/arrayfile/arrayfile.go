// Package arrayfile reads .npy, .npz and .safetensors files, for aotc run and for runtime/weights.
// The second ends up in users' programs, so this package imports only the standard library.
//
// Opening a file reads only its headers, and checks them against its size. [Read] then
// puts one array's elements straight into the slice that it returns.
package arrayfile

import (
	"archive/zip"
	"errors"
	"fmt"
	"io"
	"maps"
	"math"
	"slices"
)

// Bounds that real files are well within.
const (
	maxRank  = 64      // as in NumPy
	maxEmpty = 1 << 24 // the product of an empty array's other sizes, which no data vouches for

)

const (
	saveAgain = "\n\tsave it again with numpy.save"
	copyAgain = "\n\tcopy or download it again"
)

// An Array is one whose header has been read, and whose elements have not.
type Array struct {
	Shape      []int
	stored     dtype
	fortran    bool // the first index varies fastest
	count      int  // of its elements
	headerText int  // the bytes of its NumPy header, without the padding

	// open returns the bytes of the elements.
	open func() (io.ReadCloser, error)
	// doubtful says that the file is too small to vouch for the array's size.
	doubtful bool
}

// Len returns the number of elements.
func (a *Array) Len() int { return a.count }

func (a *Array) bytes() int64 { return int64(a.count) * int64(a.stored.width) }

// section returns an Array's open, for elements that lie in a file as they are.
func section(file io.ReaderAt, offset, size int64) func() (io.ReadCloser, error) {
	return func() (io.ReadCloser, error) { return io.NopCloser(io.NewSectionReader(file, offset, size)), nil }
}

// An Archive is a .npz or .safetensors file. A member is looked at only when it is asked for, so others may be of any type.
type Archive struct {
	members map[string]func() (*Array, error)
	others  []*zip.File // what else a .npz file holds
	verbose int         // by how many bytes the NumPy headers so far have been longer than usual
}

// Names returns the names of the members, sorted.
func (a *Archive) Names() []string { return slices.Sorted(maps.Keys(a.members)) }

// Member returns the array whose name is one of [Archive.Names].
func (a *Archive) Member(name string) (*Array, error) { return a.members[name]() }

// count returns the number of elements of a shape that may be anything.
func count(shape []int) (int, error) {
	n, most := 1, min(math.MaxInt, math.MaxInt64/16) // so that a number of bytes cannot overflow
	empty := slices.Contains(shape, 0)
	if empty {
		most = maxEmpty
	}
	if len(shape) > maxRank {
		return 0, fmt.Errorf("its header is damaged: its shape has %d axes, and the most is %d", len(shape), maxRank)
	}
	for _, size := range shape {
		if size > most/n {
			return 0, fmt.Errorf("its header claims the shape %v, which is too large", shape)
		}
		n *= max(size, 1)
	}
	if empty {
		return 0, nil
	}
	return n, nil
}

// ended reports whether a read failed because there was no more to read.
func ended(err error) bool { return errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) }
