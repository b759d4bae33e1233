package datafile

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/aotc/aotc/cache"
	"github.com/aotc/aotc/internal/data/jsondata"
	"github.com/aotc/aotc/internal/data/npyfile"
	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/ir/export"
	"github.com/aotc/aotc/ir/interp"
)

// Output is the path of a file for results, whose extension gives the format.
type Output string

// Extensions returns those that an Output may have.
func Extensions() []string { return []string{".npz", ".npy", ".json", ".csv"} }

// Extension returns o's, in lower case.
func (o Output) Extension() string { return strings.ToLower(filepath.Ext(string(o))) }

// target follows links, so that they are not replaced.
func (o Output) target() string {
	if path, err := filepath.EvalSymlinks(string(o)); err == nil {
		return path
	}
	return string(o)
}

// Check reports why the results could not be written, before they have been computed.
func (o Output) Check(results []export.Tree) error {
	leaves := export.Leaves(results...)
	switch extension := o.Extension(); {
	case (extension == ".npy" || extension == ".csv") && len(leaves) != 1:
		return fmt.Errorf("%s can hold one array, but the results are %d: %s\n\twrite a .npz or .json file", o, len(leaves), list(paths(leaves)))
	case extension == ".csv" && leaves[0].Type.Rank() > 2:
		return fmt.Errorf("%s can hold two axes, but %s is %s\n\twrite a .npy or .json file", o, leaves[0].Name, leaves[0].Type)
	}
	const remedy = "\n\tchoose another file with -o"
	if info, err := os.Stat(string(o)); err == nil && !info.Mode().IsRegular() {
		return fmt.Errorf("cannot write %s: it is not a regular file%s", o, remedy)
	} else if err == nil && info.Mode().Perm()&0o222 == 0 {
		return fmt.Errorf("cannot write %s: it is read-only%s", o, remedy)
	}
	dir := filepath.Dir(o.target())
	probe, err := os.CreateTemp(dir, ".tmp-")
	if cause, ok := errors.AsType[*fs.PathError](err); ok {
		return fmt.Errorf("cannot write %s: %s: %w%s", o, dir, cause.Err, remedy)
	} else if err != nil {
		return err
	}
	return errors.Join(probe.Close(), os.Remove(probe.Name()))
}

// Write replaces the file in one step. The results have passed Check, and have an array for each leaf.
func (o Output) Write(results []export.Tree, arrays []interp.Array) (err error) {
	var data []byte
	switch o.Extension() {
	case ".npz":
		data, err = npyfile.EncodeArchive(paths(export.Leaves(results...)), arrays)
	case ".npy":
		data = npyfile.Encode(arrays[0])
	case ".csv":
		data = encodeCSV(arrays[0])
	default:
		data = jsondata.Results(results, arrays)
	}
	if err == nil {
		err = cache.WriteFile(o.target(), data)
	}
	if err != nil {
		return fmt.Errorf("cannot write %s: %w", o, err)
	}
	return nil
}

// encodeCSV writes a line for each row, with no header, as numpy.loadtxt expects.
func encodeCSV(a interp.Array) (text []byte) {
	width := 1
	if len(a.Shape) == 2 {
		width = a.Shape[1]
	}
	t := a.DType
	if t == ir.Bool {
		t = ir.U32
	}
	for i, x := range a.Data {
		number := t.Format(x)
		text = append(text, number...)
		// With points, 1.0,5.0 cannot be taken for one number or for a header.
		if t.IsFloat() && !strings.ContainsAny(number, ".eIN") {
			text = append(text, ".0"...)
		}
		if (i+1)%width == 0 {
			text = append(text, '\n')
		} else {
			text = append(text, ',')
		}
	}
	return text
}
