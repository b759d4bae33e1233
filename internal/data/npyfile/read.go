// Package npyfile reads and writes NumPy's .npy and .npz files.
package npyfile

import (
	"fmt"
	"io"

	"github.com/aotc/aotc/ir/interp"
)

// Magic starts every .npy file.
const Magic = "\x93NUMPY"

const saveAgain = "\n\tsave it again with numpy.save"

// Read reads a whole .npy file, into row-major order. The element type is the narrowest that
// holds all values of the file's. It allocates in proportion to the bytes that r really has.
func Read(r io.Reader) (interp.Array, error) {
	h, err := readHeader(r)
	if err != nil {
		return interp.Array{}, err
	}
	n, err := count(h.shape)
	if err != nil {
		return interp.Array{}, err
	}
	need := int64(n) * int64(h.width)
	data, err := io.ReadAll(io.LimitReader(r, need+1))
	switch got := int64(len(data)); {
	case err != nil:
		return interp.Array{}, fmt.Errorf("%w%s", err, saveAgain)
	case got < need:
		return interp.Array{}, fmt.Errorf("it is cut short: shape %v needs %d bytes, and there are %d%s", h.shape, need, got, saveAgain)
	case got > need:
		return interp.Array{}, fmt.Errorf("there is more after its array of shape %v\n\tsave one array to a file, or use numpy.savez", h.shape)
	}
	a := interp.Array{Shape: h.shape, Data: h.bits(data)}
	a.DType = widen(a.Data, h.kind, h.width)
	if h.fortran {
		a.Data = rowMajor(a.Data, a.Shape)
	}
	return a, nil
}
