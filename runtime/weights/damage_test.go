package weights_test

import (
	"archive/zip"
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/aotc/aotc/internal/test/fuzzkit"
	"github.com/aotc/aotc/runtime/weights"
)

type vector struct{ W []float32 }

// refuses checks that a file is refused in little memory, with its cause and a remedy.
func refuses(t *testing.T, name string, file []byte, want string) {
	t.Helper()
	defer fuzzkit.Bound(t, 4<<20)()
	got := message(weights.Load(holding(name, file), name, new(vector)))
	if !strings.Contains(got, want) || !strings.Contains(got, "\n\t") || len(got) > 600 {
		t.Errorf("%s: got %.700s\nwant %s", name, got, want)
	}
}

func TestOtherKindsOfFile(t *testing.T) {
	for want, file := range map[string][]byte{
		"Git LFS pointer":    []byte("version https://git-lfs.github.com/spec/v1\noid sha256:4d7a\nsize 12345\n"),
		"it is empty":        nil,
		"web page":           []byte("<!DOCTYPE html><title>Sign in</title>"),
		"Python pickle":      []byte("\x80\x04\x95\x05\x00\x00\x00\x00\x00\x00\x00}\x94."),
		"PyTorch pickle":     zipped("model/data.pkl", zip.Store, []byte("\x80\x02}q\x00.")),
		"no NumPy arrays":    zipped("notes.txt", zip.Store, nil),
		"it is a .npy file":  fixture("numpy/matrix.npy"),
		"Flax's MessagePack": []byte("\x81\xa6params\x80"),
	} {
		for _, name := range []string{"w.npz", "w.safetensors", "w.bin"} {
			refuses(t, name, file, want)
		}
	}
	text := []byte(`{"weight_map": {}}`)
	refuses(t, "w.json", text, "neither a .npz nor a .safetensors file")
	refuses(t, "w.safetensors", text, "does not start as a .safetensors file does")
	refuses(t, "w.npz", text, "is not a .npz file")
}

func TestElementsThatAreNotNumbers(t *testing.T) {
	refuses(t, "w", fixture("weights/pickled.npz"), "member \"Dense_0\": its elements are Python objects\n\tnothing is ever unpickled")
	refuses(t, "w", fixture("weights/float8.npz"), `member "w": its elements are of 8 bits or fewer`)
	refuses(t, "w", fixture("weights/float8.safetensors"), `member "w": its elements are of type "F8_E4M3"`)
}

func TestDamagedSafetensors(t *testing.T) {
	entry := func(name, shape, offsets string) string {
		return fmt.Sprintf(`%q: {"dtype": "F32", "shape": %s, "data_offsets": %s}`, name, shape, offsets)
	}
	for entries, want := range map[string]string{
		entry("w", "[3]", "[0, 12]"):                                    `cut short: "w" ends at byte 12 of the data, and there are 8`,
		entry("w", "[1]", "[0, 4]"):                                     "4 bytes after its last member",
		entry("w", "[1]", "[4, 8]"):                                     `the 4 bytes before "w" belong to no member`,
		entry("v", "[2]", "[0, 8]") + "," + entry("w", "[1]", "[4, 8]"): `"w" overlaps "v"`,
		entry("w", "[2]", "[0, 9223372036854775807]"):                   "cut short",
		entry("w", "[2]", "[0, 18446744073709551616]"):                  `"w" needs a dtype`,
		entry("w", "[2]", "[8, 0]"):                                     `"w" needs a dtype`,
		entry("w", "[2]", "[-8, 0]"):                                    `"w" needs a dtype`,
		entry("w", "[2]", "[0]"):                                        `"w" needs a dtype`,
		entry("w", "[-1, -2]", "[0, 8]"):                                `"w" needs a dtype`,
		entry("w", "null", "[0, 8]"):                                    `"w" needs a dtype`,
		entry(strings.Repeat("w", 10_000), "2", "[0, 8]"):               "needs a dtype",
		entry(strings.Repeat("w", 70_000), "[2]", "[0, 8]"):             "a name has 70000 bytes",
		entry("w", "[1000000000]", "[0, 8]"):                            "needs 4000000000 bytes, and its data_offsets give 8",
		entry("w", "[2097152, 2097152, 4194304]", "[0, 8]"):             "too large",
		entry("w", "["+strings.Repeat("1,", 64)+"2]", "[0, 8]"):         "65 axes",
		entry("w", "[2]", "[0, 8]") + "} {":                             "not a JSON object",
		`"__metadata__": ` + strings.Repeat("[", 100_000):               "not a JSON object",
	} {
		refuses(t, "w", safetensors("{"+entries+"}", make([]byte, 8)), want)
	}
	refuses(t, "w.safetensors", safetensors("null", nil), "not a JSON object")
	refuses(t, "w", []byte("\xff\xff\xff\xff\x00\x00\x00\x00{}"), "it claims 4294967295 bytes, and the most is 16777216")
	refuses(t, "w", []byte("\x00\x00\xff\x00\x00\x00\x00\x00{}"), "cut short in its header")
}

func TestZipFilesThatLie(t *testing.T) {
	const elements = 16 << 20
	noise := make([]byte, 100_000)
	must(rand.NewChaCha8([32]byte{}).Read(noise))
	member := npy("<f4", "False", fmt.Sprint(elements), noise)
	claimed := uint64(len(member) - len(noise) + 4*elements)
	size := func(n uint64) func(*zip.FileHeader) { return func(h *zip.FileHeader) { h.UncompressedSize64 = n } }
	stored, deflated := zipped("w.npy", zip.Store, member), zipped("w.npy", zip.Deflate, member)

	refuses(t, "w", deflated, "needs 67108864 bytes, and there are 100000")
	refuses(t, "w", lying(deflated, size(claimed)), "it has fewer bytes than it claims")
	refuses(t, "w", lying(deflated, size(math.MaxUint64)), "cannot hold")
	refuses(t, "w", lying(stored, size(claimed)), "cannot hold")
	refuses(t, "w", lying(stored, func(h *zip.FileHeader) { h.CompressedSize64, h.UncompressedSize64 = claimed, claimed }), "members overlap, or claim more")
	refuses(t, "w", lying(stored, func(h *zip.FileHeader) { h.Method = 12 }), "method 12")
	refuses(t, "w", lying(stored, func(h *zip.FileHeader) { h.Flags |= 1 }), "encrypted")

	small := npy("<f4", "False", "1,", make([]byte, 4))
	bomb := zipped("w.npy", zip.Deflate, append(small, make([]byte, 8<<20)...))
	refuses(t, "w", bomb, "more after its array")
	refuses(t, "w", lying(bomb, size(uint64(len(small)))), "it is damaged")
}

func TestHeadersThatInflate(t *testing.T) {
	header := fmt.Sprintf("%-59998s}\n", "{'descr': '|u1', 'fortran_order': False, 'shape': (0,)")
	var file bytes.Buffer
	z := zip.NewWriter(&file)
	for i := range 10 {
		must(fmt.Fprint(must(z.Create(fmt.Sprintf("%d.npy", i))), "\x93NUMPY\x01\x00\x60\xea", header))
	}
	must(0, z.Close())
	if got := message(load(file.Bytes(), new([][]float32))); !strings.Contains(got, `member "4": the headers of the members are longer than any array needs`) {
		t.Errorf("got %s", got)
	}
}

func TestZip64(t *testing.T) {
	// A zip file with this many members has the 64-bit form of its directory.
	var file bytes.Buffer
	z := zip.NewWriter(&file)
	for range 1 << 16 {
		must(z.Create("notes/"))
	}
	must(must(z.Create("w.npy")).Write(npy("|u1", "False", "2,", []byte{3, 4})))
	must(0, z.Close())
	var got vector
	if err := load(file.Bytes(), &got); err != nil || !slices.Equal(got.W, []float32{3, 4}) || !bytes.Contains(file.Bytes(), []byte("PK\x06\x06")) {
		t.Errorf("got %v, %v", got, err)
	}
}

// A vast file system has one file of the given size. A read past the bytes that it really has gives an error.
type vast struct {
	fs.File
	fs.FileInfo
	start []byte
	size  int64
}

var errDisk = &fs.PathError{Op: "read", Path: "w", Err: errors.New("input/output error")}

func newVast(start []byte, size int64) vast {
	file := must(holding("w", nil).Open("w"))
	return vast{file, must(file.Stat()), start, size}
}

func (v vast) Open(string) (fs.File, error) { return v, nil }
func (v vast) Stat() (fs.FileInfo, error)   { return v, nil }
func (v vast) Size() int64                  { return v.size }

func (v vast) ReadAt(p []byte, offset int64) (int, error) {
	if offset+int64(len(p)) > int64(len(v.start)) {
		return 0, errDisk
	}
	return copy(p, v.start[offset:]), nil
}

func TestMoreThanMemoryHolds(t *testing.T) {
	defer fuzzkit.Bound(t, 4<<20)()
	const n = min(1<<50, math.MaxInt)
	start := safetensors(fmt.Sprintf(`{"w": {"dtype": "U8", "shape": [%d], "data_offsets": [0, %[1]d]}}`, n), nil)
	got := message(weights.Load(newVast(start, int64(len(start))+n), "w", new(vector)))
	if want := fmt.Sprintf("would take %d bytes of memory", int64(4*n)); !strings.Contains(got, want) {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestErrorsOfTheFileSystem(t *testing.T) {
	for _, name := range modelFiles {
		file := fixture(name)
		for _, readable := range []int{0, 100, len(file) - 1} {
			if err := weights.Load(newVast(file[:readable], int64(len(file))), "w", new(model)); !errors.Is(err, errDisk) {
				t.Errorf("%s, failing after %d bytes: got %v", name, readable, err)
			}
		}
	}
	if err := weights.Load(fixtures, "absent.npz", new(model)); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("got %v", err)
	}
	for want, err := range map[string]error{
		"cannot start with /, ./ or ../": weights.Load(fixtures, "./weights/slashes.npz", new(model)),
		"it is a folder":                 weights.Load(fixtures, "weights", new(model)),
		"not a regular file":             weights.Load(fstest.MapFS{"w": {Mode: fs.ModeNamedPipe}}, "w", new(model)),
		"the file system is nil":         weights.Load(nil, "w", new(model)),
	} {
		if !strings.Contains(message(err), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

// oldModel differs from what the files hold, in slices that are long enough to be written over.
func oldModel() model {
	m := wantedModel()
	clear(m.Dense_0.Kernel.Data)
	m.Layers = []layer{{[]float32{-1}}, {[]float32{-2, -3}}, {}}
	m.X_it_s = -4
	return m
}

// loadOver loads a file over an old model, and checks that an error leaves that as it was.
func loadOver(t *testing.T, file []byte) (model, error) {
	t.Helper()
	m := oldModel()
	err := load(file, &m)
	if fuzzkit.Explains(t, err); err != nil && !reflect.DeepEqual(m, oldModel()) {
		t.Errorf("after the error %q, the struct is %+v", err, m)
	}
	return m, err
}

func TestEachTruncationIsRefused(t *testing.T) {
	for _, name := range modelFiles {
		file := fixture(name)
		for n := range file {
			if _, err := loadOver(t, file[:n]); err == nil {
				t.Errorf("accepted the first %d bytes of %s", n, name)
			}
		}
	}
}

// A .safetensors file has no checksum, so nothing can notice a change to its elements.
func TestAChangedByteInAZipFileNeverChangesTheResult(t *testing.T) {
	for _, name := range []string{"weights/slashes.npz", "weights/keystr.npz"} {
		file := fixture(name)
		for i := range file {
			file[i] ^= 4
			if got, err := loadOver(t, file); err == nil && !reflect.DeepEqual(got, wantedModel()) {
				t.Errorf("%s, changed at byte %d: got %+v", name, i, got)
			}
			file[i] ^= 4
		}
	}
}

func FuzzLoad(f *testing.F) {
	for _, name := range modelFiles {
		f.Add(fixture(name))
	}
	f.Add(scalars("params/layers/0/weight", "['state'][2][0]", "Layers[1].Weight[0]"))
	f.Fuzz(func(t *testing.T, file []byte) {
		defer fuzzkit.Bound(t, 4<<20+20_000*len(file))() // a byte may inflate to 1032 elements, of 8 bytes and in two orders
		m, err := loadOver(t, file)
		if kernel := m.Dense_0.Kernel; err == nil && len(kernel.Data) != kernel.Rows*kernel.Cols {
			t.Errorf("got the matrix %+v", kernel)
		}
	})
}
