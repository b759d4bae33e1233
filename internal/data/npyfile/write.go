package npyfile

import (
	"archive/zip"
	"bytes"
	"encoding/binary"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/aotc/aotc/internal/arrayfile"
	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/ir/interp"
)

var codes = [...]string{ir.Bool: "|b1", ir.I32: "<i4", ir.I64: "<i8", ir.U32: "<u4", ir.U64: "<u8", ir.F32: "<f4", ir.F64: "<f8"}

// Encode returns a .npy file.
func Encode(a interp.Array) []byte {
	shape := strings.Join(ir.Map(a.Shape, strconv.Itoa), ", ")
	if len(a.Shape) == 1 {
		shape += ","
	}
	file := preamble(codes[a.DType], shape)
	for _, x := range a.Data {
		file = binary.LittleEndian.AppendUint64(file, uint64(x))[:len(file)+a.DType.Bytes()]
	}
	return file
}

// preamble returns all that comes before the elements, which start at a multiple of 64 bytes.
func preamble(descr, shape string) []byte {
	const start = arrayfile.Magic + "\x01\x00"
	text := fmt.Sprintf("{'descr': '%s', 'fortran_order': False, 'shape': (%s), }", descr, shape)
	text += strings.Repeat(" ", 63-(len(start)+2+len(text))%64) + "\n"
	return append(binary.LittleEndian.AppendUint16([]byte(start), uint16(len(text))), text...)
}

// EncodeArchive returns a .npz file. The same arrays always give the same bytes.
func EncodeArchive(names []string, arrays []interp.Array) ([]byte, error) {
	var file bytes.Buffer
	z := zip.NewWriter(&file)
	for i, name := range names {
		w, err := z.CreateHeader(&zip.FileHeader{Name: name + ".npy", Modified: time.Date(1980, 1, 1, 0, 0, 0, 0, time.UTC)})
		if err == nil {
			_, err = w.Write(Encode(arrays[i]))
		}
		if err != nil {
			return nil, err
		}
	}
	err := z.Close()
	return file.Bytes(), err
}
