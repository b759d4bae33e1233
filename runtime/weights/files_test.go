package weights_test

import (
	"archive/zip"
	"bytes"
	"encoding/binary"
	"fmt"
	"io/fs"
	"os"
	"strings"
	"testing/fstest"

	"github.com/aotc/aotc/runtime/weights"
)

// fixtures has files that NumPy and safetensors wrote.
var fixtures = os.DirFS("../../testdata")

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func fixture(name string) []byte { return must(fs.ReadFile(fixtures, name)) }

func holding(name string, file []byte) fstest.MapFS { return fstest.MapFS{name: {Data: file}} }

// load reads a file whose name says nothing of its format.
func load(file []byte, into any) error { return weights.Load(holding("w", file), "w", into) }

func message(err error) string { return fmt.Sprint(err) }

func safetensors(header string, data []byte) []byte {
	return append(append(binary.LittleEndian.AppendUint64(nil, uint64(len(header))), header...), data...)
}

// scalars returns a .safetensors file in which the named members are 1, 2 and so on.
func scalars(names ...string) []byte {
	var entries []string
	var data []byte
	for i, name := range names {
		entries = append(entries, fmt.Sprintf(`%q: {"dtype": "U8", "shape": [], "data_offsets": [%d, %d]}`, name, i, i+1))
		data = append(data, byte(i+1))
	}
	return safetensors("{"+strings.Join(entries, ",")+"}", data)
}

func npy(descr, fortran, shape string, data []byte) []byte {
	text := fmt.Sprintf("{'descr': '%s', 'fortran_order': %s, 'shape': (%s)}\n", descr, fortran, shape)
	return fmt.Appendf(nil, "\x93NUMPY\x01\x00%c\x00%s%s", len(text), text, data)
}

// zipped returns a zip file of one member.
func zipped(name string, method uint16, contents []byte) []byte {
	var file bytes.Buffer
	z := zip.NewWriter(&file)
	must(must(z.CreateHeader(&zip.FileHeader{Name: name, Method: method})).Write(contents))
	must(0, z.Close())
	return file.Bytes()
}

// lying returns a zip file of one member, after the lie has changed what the file says of it.
func lying(honest []byte, lie func(*zip.FileHeader)) []byte {
	member := must(zip.NewReader(bytes.NewReader(honest), int64(len(honest)))).File[0]
	header := member.FileHeader
	lie(&header)
	var file, packed bytes.Buffer
	must(packed.ReadFrom(must(member.OpenRaw())))
	z := zip.NewWriter(&file)
	must(must(z.CreateRaw(&header)).Write(packed.Bytes()))
	must(0, z.Close())
	return file.Bytes()
}
