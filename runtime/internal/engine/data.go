package engine

import (
	"encoding/binary"
	"fmt"
	"slices"
	"strings"
	"sync"
	"unsafe"
)

// Data is the file that holds the large constants of a generated package. Its elements are little-endian.
type Data struct {
	Name     string // of the file, for messages
	Contents string
	// The file that was generated has this many bytes, and ends with Stamp.
	Size  int
	Stamp string
	// Its elements of 8 bytes end at End8. Those of 4 bytes follow, up to End4.
	End8, End4 int

	once   sync.Once
	usable []byte // Contents, or a copy if this machine cannot read them where they are
}

// CheckedBytes returns d's contents, which are read-only, if they are the file that was generated. It reads only
// the stamp: a checksum would bring the whole file into memory, and hold up the first call.
func CheckedBytes(d *Data) ([]byte, error) {
	var fault string
	switch {
	case strings.HasPrefix(d.Contents, "version https://git-lfs"):
		fault = "is a Git LFS pointer; run git lfs pull"
	case len(d.Contents) != d.Size:
		fault = fmt.Sprintf("has %d bytes and should have %d; restore it or run aotc build", len(d.Contents), d.Size)
	case !strings.HasSuffix(d.Contents, d.Stamp):
		fault = "is not the one that was generated with this code; restore it or run aotc build"
	default:
		return unsafe.Slice(unsafe.StringData(d.Contents), d.Size), nil
	}
	return nil, fmt.Errorf("the file of constants, %s, %s, and then build this program again", d.Name, fault)
}

// address returns where compiled code finds the start of the file.
func (d *Data) address() (uintptr, error) {
	file, err := CheckedBytes(d)
	if err != nil {
		return 0, err
	}
	d.once.Do(func() { d.usable = d.adapted(file) })
	return uintptr(unsafe.Pointer(&d.usable[0])), nil
}

// adapted returns file itself, unless its elements are in the wrong byte order or misaligned.
// Go's linker aligns an embedded file to 8 bytes or more, but does not promise to.
func (d *Data) adapted(file []byte) []byte {
	bigEndian := binary.NativeEndian.Uint16([]byte{0, 1}) == 1
	if !bigEndian && uintptr(unsafe.Pointer(&file[0]))%8 == 0 {
		return file
	}
	words := make([]uint64, len(file)/8+1)
	own := unsafe.Slice((*byte)(unsafe.Pointer(&words[0])), len(file))
	copy(own, file)
	if bigEndian {
		reverseEach(own[:d.End8], 8)
		reverseEach(own[d.End8:d.End4], 4)
	}
	return own
}

func reverseEach(elements []byte, width int) {
	for element := range slices.Chunk(elements, width) {
		slices.Reverse(element)
	}
}
