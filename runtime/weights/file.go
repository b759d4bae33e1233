package weights

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"

	"github.com/aotc/aotc/runtime/internal/engine"
)

func open(fsys fs.FS, name string) (fs.File, error) {
	if fsys == nil {
		return nil, errors.New("the file system is nil\n\tpass one such as os.DirFS(\".\")")
	}
	file, err := fsys.Open(name)
	if err != nil && !fs.ValidPath(name) {
		return nil, fmt.Errorf("%w\n\ta name in an fs.FS cannot start with /, ./ or ../; give the folder to os.DirFS, and only the rest as the name", err)
	}
	return file, err
}

// randomAccess returns the contents of a file. Those of os.DirFS and embed.FS are read where they
// are. One that can only be read in order is copied, since a zip file's list of members is at its end.
func randomAccess(file fs.File) (*io.SectionReader, error) {
	info, err := file.Stat()
	switch {
	case err != nil:
		return nil, err
	case info.IsDir():
		return nil, errors.New("it is a folder\n\tname a .npz or .safetensors file; restore an Orbax checkpoint in Python, and save it as one")
	case !info.Mode().IsRegular() || info.Size() < 0:
		return nil, errors.New("it is not a regular file\n\tcopy it to one")
	}
	if r, ok := file.(io.ReaderAt); ok {
		return io.NewSectionReader(r, 0, info.Size()), nil
	}
	if err := checkMemory(info.Size()); err != nil {
		return nil, err
	}
	// With MinRead to spare, ReadFrom meets the end of the file without growing the buffer.
	whole := bytes.NewBuffer(make([]byte, 0, info.Size()+bytes.MinRead))
	n, err := whole.ReadFrom(io.LimitReader(file, info.Size()+1))
	if err == nil && n != info.Size() {
		err = fmt.Errorf("it does not have the %d bytes that its file system says", info.Size())
	}
	return io.NewSectionReader(bytes.NewReader(whole.Bytes()), 0, n), err
}

// checkMemory refuses what cannot fit, because Go cannot recover from an allocation that fails.
func checkMemory(bytes int64) error {
	if limit, ok := engine.FitsProcess(bytes); !ok {
		return fmt.Errorf("loading it would take %d bytes of memory, and this process may have %d", bytes, limit)
	}
	return nil
}
