package arrayfile

import (
	"errors"
	"io"
	"path"
	"strings"
)

// Magic starts every .npy file.
const Magic = "\x93NUMPY"

const zipMagic = "PK\x03\x04"

// A Format is a kind of file.
type Format int

// The formats.
const (
	Unknown Format = iota
	NPY
	NPZ
	Safetensors
)

// Identify tells a file's format by its first bytes or, failing that, by its name.
func Identify(file io.ReaderAt, name string) (Format, error) {
	start, err := readStart(file)
	switch {
	case err != nil:
		return Unknown, err
	case strings.HasPrefix(start, Magic):
		return NPY, nil
	case strings.HasPrefix(start, zipMagic):
		return NPZ, nil
	case startsAsSafetensors(start):
		return Safetensors, nil
	}
	format := extensions[strings.ToLower(path.Ext(name))]
	if format == Unknown {
		return Unknown, nil
	}
	return format, mistaken(start)
}

var extensions = map[string]Format{".npy": NPY, ".npz": NPZ, ".safetensors": Safetensors}

// OpenArchive reads the list of members of a .npz or .safetensors file.
func OpenArchive(file *io.SectionReader, name string) (*Archive, error) {
	switch format, err := Identify(file, name); {
	case err != nil:
		return nil, err
	case format == NPZ:
		return openNPZ(file)
	case format == Safetensors:
		return openSafetensors(file)
	case format == NPY:
		return nil, errors.New("it is a .npy file, whose one array has no name\n\tsave the arrays with numpy.savez")
	}
	start, err := readStart(file)
	if err == nil {
		err = mistaken(start)
	}
	if err == nil {
		err = errors.New("it is neither a .npz nor a .safetensors file" + convertIt)
	}
	return nil, err
}

// readStart returns enough of a file to know it by.
func readStart(file io.ReaderAt) (string, error) {
	start, err := io.ReadAll(io.NewSectionReader(file, 0, 64))
	return string(start), err
}

// startsAsSafetensors looks for a 64-bit length that is under 4 GiB, and then for JSON. No text has those four zeros.
func startsAsSafetensors(start string) bool {
	return len(start) > 4 && strings.HasPrefix(start[4:], "\x00\x00\x00\x00{")
}

const convertIt = "\n\tload it in Python, and save its arrays with numpy.savez or safetensors.numpy.save_file"

// lookalikes are what people have when they think that they have a file of arrays.
var lookalikes = []struct {
	starts []string
	cause  string
}{
	{[]string{"version https://git-lfs"}, "it is a Git LFS pointer, and not the file itself\n\tfetch the file with git lfs pull"},
	{[]string{"<!DOCTYPE", "<!doctype", "<html", "<?xml"}, "it is a web page\n\tdownload the file itself, and not the page about it"},
	{[]string{"\x1f\x8b\x08"}, "it is compressed with gzip\n\tunpack it with gunzip"},
	{[]string{"\x80\x02", "\x80\x03", "\x80\x04", "\x80\x05"}, "it is a Python pickle, and nothing is ever unpickled" + convertIt},
	{[]string{"\x81\xa6params"}, "it is Flax's MessagePack" + convertIt},
	{[]string{"\x89HDF"}, "it is an HDF5 file" + convertIt},
	{[]string{"GGUF"}, "it is a GGUF file" + convertIt},
}

// mistaken says what a file is that starts as no format of ours does, if that is plain.
func mistaken(start string) error {
	if start == "" {
		return errors.New("it is empty" + copyAgain)
	}
	for _, other := range lookalikes {
		for _, magic := range other.starts {
			if strings.HasPrefix(start, magic) {
				return errors.New(other.cause)
			}
		}
	}
	return nil
}
