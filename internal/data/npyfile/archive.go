package npyfile

import (
	"archive/zip"
	"bytes"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/aotc/aotc/ir/interp"
)

// Archive is a .npz file. A member is read only when it is asked for, so others may be of any type.
type Archive struct{ members map[string]*zip.File }

// OpenArchive reads the list of members.
func OpenArchive(data []byte) (*Archive, error) {
	z, err := zip.NewReader(bytes.NewReader(data), int64(len(data)))
	if err != nil {
		return nil, errors.New("it is cut short, or is not a .npz file\n\tsave it again with numpy.savez")
	}
	a := &Archive{map[string]*zip.File{}}
	for _, f := range z.File {
		name, ok := strings.CutSuffix(f.Name, ".npy")
		switch {
		case ok && a.members[name] != nil:
			return nil, fmt.Errorf("it has %q twice\n\tsave it again with numpy.savez", name)
		case ok:
			a.members[name] = f
		}
	}
	if len(a.members) == 0 {
		// NumPy also knows a member by its first bytes. Beside members that are named as usual, these are passed over.
		for _, f := range z.File {
			if startsAsArray(f) {
				a.members[f.Name] = f
			}
		}
	}
	if len(a.members) == 0 {
		return nil, errors.New("it is a zip file with no NumPy arrays in it\n\tsave arrays with numpy.savez, and a spreadsheet as CSV")
	}
	return a, nil
}

func startsAsArray(f *zip.File) bool {
	r, err := f.Open()
	if err != nil {
		return false
	}
	start, err := io.ReadAll(io.LimitReader(r, int64(len(Magic))))
	return errors.Join(err, r.Close()) == nil && string(start) == Magic
}

// Names returns the names of the members, sorted.
func (a *Archive) Names() []string { return slices.Sorted(maps.Keys(a.members)) }

// Read returns a member, whose name is one of [Archive.Names].
func (a *Archive) Read(name string) (interp.Array, error) {
	r, err := a.members[name].Open()
	if err != nil {
		return interp.Array{}, fmt.Errorf("%w\n\tsave it again with numpy.savez", err)
	}
	array, err := Read(r)
	return array, errors.Join(err, r.Close())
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
