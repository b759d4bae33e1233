package arrayfile

import (
	"archive/zip"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"path"
	"strings"
)

const (
	// maxShrinkage is the most that deflate can shrink anything by: 258 bytes to two bits.
	maxShrinkage = 1032
	// usualShrinkage is more than numbers shrink by, unless they repeat. Those that do are quick to inflate twice.
	usualShrinkage = 4

	// Parsing takes up to a microsecond a byte, and a long header can deflate to almost nothing. So what goes
	// beyond usualHeader, which has room for 64 axes, is bounded for the whole file.
	usualHeader = 320
	maxVerbose  = 256 << 10
)

const saveArchiveAgain = "\n\tsave it again with numpy.savez"

// openNPZ reads the list of members of a zip file of .npy files.
func openNPZ(file *io.SectionReader) (*Archive, error) {
	z, err := zip.NewReader(file, file.Size())
	if _, unreadable := errors.AsType[*fs.PathError](err); unreadable {
		return nil, err
	}
	// A name such as /w is no danger, as nothing is written.
	if err != nil && !errors.Is(err, zip.ErrInsecurePath) {
		return nil, errors.New("it is cut short, or is not a .npz file" + saveArchiveAgain)
	}
	if err := checkRoom(z.File, file.Size()); err != nil {
		return nil, err
	}
	a := &Archive{members: map[string]func() (*Array, error){}}
	add := func(name string, f *zip.File) { a.members[name] = func() (*Array, error) { return a.openZipped(f) } }
	for _, f := range z.File {
		name, ok := strings.CutSuffix(f.Name, ".npy")
		switch {
		case ok && a.members[name] != nil:
			return nil, fmt.Errorf("it has %.200q twice%s", name, saveArchiveAgain)
		case ok:
			add(name, f)
		default:
			a.others = append(a.others, f)
		}
	}
	if len(a.members) == 0 {
		// NumPy also knows a member by its first bytes. Beside members that are named as usual, these are passed over.
		for _, f := range a.others {
			if startsAsArray(f) {
				add(f.Name, f)
			}
		}
		a.others = nil
	}
	if len(a.members) == 0 {
		return nil, noArrays(z.File)
	}
	return a, nil
}

// checkRoom refuses members that could not all be in the file, as when a zip bomb has them share their bytes.
func checkRoom(members []*zip.File, size int64) error {
	room := uint64(size)
	for _, f := range members {
		if f.CompressedSize64 > room {
			return fmt.Errorf("it is damaged: its members overlap, or claim more than its %d bytes%s", size, copyAgain)
		}
		room -= f.CompressedSize64
	}
	return nil
}

// PassedOver returns the arrays in a .npz file that are not members, because the other names end in .npy and theirs do not.
func (a *Archive) PassedOver() (names []string) {
	for _, f := range a.others {
		if startsAsArray(f) {
			names = append(names, f.Name)
		}
	}
	return names
}

func startsAsArray(f *zip.File) bool {
	r, err := f.Open()
	if err != nil {
		return false
	}
	start, err := io.ReadAll(io.LimitReader(r, int64(len(Magic))))
	return errors.Join(err, r.Close()) == nil && string(start) == Magic
}

func noArrays(members []*zip.File) error {
	for _, f := range members {
		if path.Base(f.Name) == "data.pkl" {
			return errors.New("it is a PyTorch pickle, and nothing is ever unpickled\n\tsave the state_dict with safetensors.torch.save_file")
		}
	}
	return errors.New("it is a zip file with no NumPy arrays in it\n\tsave arrays with numpy.savez, and a spreadsheet as CSV")
}

// openZipped reads the header of a member.
func (a *Archive) openZipped(f *zip.File) (*Array, error) {
	packed, size := f.CompressedSize64, f.UncompressedSize64
	switch encrypted := f.Flags&1 != 0; {
	case encrypted:
		return nil, errors.New("it is encrypted" + saveArchiveAgain)
	case f.Method != zip.Store && f.Method != zip.Deflate:
		return nil, fmt.Errorf("it is compressed by zip's method %d, and not by deflate%s", f.Method, saveArchiveAgain)
	case f.Method == zip.Store && size != packed, size/maxShrinkage > packed, size > math.MaxInt64:
		return nil, fmt.Errorf("it claims %d bytes, which its %d in the file cannot hold%s", size, packed, copyAgain)
	}
	r, err := f.Open()
	if err != nil {
		return nil, unreadable(err)
	}
	array, start, err := readHeader(r, int64(size))
	if err := errors.Join(err, r.Close()); err != nil {
		return nil, err
	}
	if a.verbose += max(array.headerText-usualHeader, 0); a.verbose > maxVerbose {
		return nil, fmt.Errorf("the headers of the members are longer than any array needs, by more than %d bytes in all%s", maxVerbose, saveArchiveAgain)
	}
	array.doubtful = size/usualShrinkage > packed
	array.open = func() (io.ReadCloser, error) {
		r, err := f.Open()
		if err != nil {
			return nil, err
		}
		if _, err := io.CopyN(io.Discard, r, start); err != nil {
			return nil, errors.Join(err, r.Close())
		}
		return r, nil
	}
	return array, nil
}
