package arrayfile

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
)

// A .safetensors file is the length of its header, the header as JSON, and then the members' bytes with no gaps:
//
//	{"w": {"dtype": "F32", "shape": [2, 3], "data_offsets": [0, 24]}, "__metadata__": {"format": "pt"}}

const (
	lengthBytes = 8
	// maxJSON is room for about 100,000 members. The format allows 100 MB, which could take gigabytes to decode.
	maxJSON = 16 << 20
	maxName = 65_535 // as in a zip file
)

const saveTensorsAgain = "\n\tsave it again with safetensors.numpy.save_file"

var tensorTypes = map[string]element{
	"BOOL": {bools, 1},
	"I8":   {signed, 1}, "I16": {signed, 2}, "I32": {signed, 4}, "I64": {signed, 8},
	"U8": {unsigned, 1}, "U16": {unsigned, 2}, "U32": {unsigned, 4}, "U64": {unsigned, 8},
	"F16": {floats, 2}, "BF16": {bfloats, 2}, "F32": {floats, 4}, "F64": {floats, 8},
}

// An entry is what the header says of one member.
type entry struct {
	name    string
	DType   string  `json:"dtype"`
	Shape   []int   `json:"shape"`
	Offsets []int64 `json:"data_offsets"` // of its start and its end, from the end of the header
}

func (e entry) start() int64 { return e.Offsets[0] }
func (e entry) end() int64   { return e.Offsets[1] }

func badJSON(format string, args ...any) error {
	return fmt.Errorf("its header is damaged: %w%s", fmt.Errorf(format, args...), saveTensorsAgain)
}

// openSafetensors reads the header.
func openSafetensors(file *io.SectionReader) (*Archive, error) {
	header, err := readJSON(file)
	if err != nil {
		return nil, err
	}
	entries, err := parseEntries(header)
	if err != nil {
		return nil, err
	}
	dataStart := int64(lengthBytes + len(header))
	data := io.NewSectionReader(file, dataStart, file.Size()-dataStart)
	a := &Archive{members: map[string]func() (*Array, error){}}
	for _, e := range entries {
		if a.members[e.name] != nil {
			return nil, fmt.Errorf("it has %.200q twice%s", e.name, saveTensorsAgain)
		}
		a.members[e.name] = func() (*Array, error) { return e.array(data) }
	}
	return a, checkOffsets(entries, data.Size())
}

func readJSON(file *io.SectionReader) ([]byte, error) {
	start, err := readStart(file)
	if err != nil {
		return nil, err
	}
	if len(start) < lengthBytes {
		return nil, errors.New("it is cut short in its header" + copyAgain)
	}
	switch length := binary.LittleEndian.Uint64([]byte(start)); {
	case length > maxJSON && !startsAsSafetensors(start):
		return nil, fmt.Errorf("it does not start as a .safetensors file does, but with %.16q%s", start, convertIt)
	case length > maxJSON:
		return nil, badJSON("it claims %d bytes, and the most is %d", length, maxJSON)
	case int64(length) > file.Size()-lengthBytes:
		return nil, fmt.Errorf("it is cut short in its header, which claims %d bytes%s", length, copyAgain)
	default:
		header := make([]byte, length)
		_, err := io.ReadFull(io.NewSectionReader(file, lengthBytes, int64(length)), header)
		return header, err
	}
}

// parseEntries takes the members one at a time, because decoding into a map would hide one that is there twice.
func parseEntries(header []byte) ([]entry, error) {
	if err := json.Unmarshal(header, &struct{}{}); err != nil {
		return nil, badJSON("it is not a JSON object: %w", err)
	}
	d := json.NewDecoder(bytes.NewReader(header))
	if open, err := d.Token(); err != nil || open != json.Delim('{') {
		return nil, badJSON("it is not a JSON object")
	}
	var entries []entry
	for d.More() {
		key, err := d.Token()
		if err != nil {
			return nil, badJSON("%w", err)
		}
		e := entry{name: fmt.Sprint(key)}
		if len(e.name) > maxName {
			return nil, badJSON("a name has %d bytes, and the most is %d", len(e.name), maxName)
		}
		if e.name == "__metadata__" {
			if err := d.Decode(new(json.RawMessage)); err != nil {
				return nil, badJSON("%w", err)
			}
			continue
		}
		if err := d.Decode(&e); err != nil || !e.wellFormed() {
			return nil, badJSON("%.200q needs a dtype, a shape of sizes, and two data_offsets in order", e.name)
		}
		entries = append(entries, e)
	}
	return entries, nil
}

func (e entry) wellFormed() bool {
	negative := func(size int) bool { return size < 0 }
	return e.DType != "" && e.Shape != nil && !slices.ContainsFunc(e.Shape, negative) &&
		len(e.Offsets) == 2 && 0 <= e.start() && e.start() <= e.end()
}

// checkOffsets requires, as the format does, that each byte of the data belongs to one member.
func checkOffsets(entries []entry, size int64) error {
	slices.SortStableFunc(entries, func(a, b entry) int { return cmp.Or(cmp.Compare(a.start(), b.start()), cmp.Compare(a.end(), b.end())) })
	var end int64
	for i, e := range entries {
		switch {
		case e.start() < end:
			return badJSON("%.200q overlaps %.200q", e.name, entries[i-1].name)
		case e.end() > size:
			return fmt.Errorf("it is cut short: %.200q ends at byte %d of the data, and there are %d%s", e.name, e.end(), size, copyAgain)
		case e.start() > end:
			return badJSON("the %d bytes before %.200q belong to no member", e.start()-end, e.name)
		}
		end = e.end()
	}
	if end < size {
		return fmt.Errorf("there are %d bytes after its last member%s", size-end, copyAgain)
	}
	return nil
}

func (e entry) array(data io.ReaderAt) (*Array, error) {
	stored, ok := tensorTypes[e.DType]
	if !ok {
		return nil, fmt.Errorf("its elements are of type %.40q\n\tconvert them to bools, integers, or floats of 16 bits or more", e.DType)
	}
	n, err := count(e.Shape)
	if err != nil {
		return nil, fmt.Errorf("%w%s", err, saveTensorsAgain)
	}
	size := e.end() - e.start()
	a := &Array{Shape: e.Shape, stored: dtype{stored, binary.LittleEndian}, count: n, open: section(data, e.start(), size)}
	if a.bytes() != size {
		return nil, badJSON("%s of shape %v needs %d bytes, and its data_offsets give %d", e.DType, e.Shape, a.bytes(), size)
	}
	return a, nil
}
