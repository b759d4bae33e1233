package export

import (
	"encoding/json"
	"errors"
	"slices"

	"github.com/aotc/aotc/ir"
)

// Constant is a large constant array. To the passes it is one more argument, so its
// elements are in no program's text, and compiled code serves whatever values it has.
type Constant struct {
	Pos  ir.Pos // where it was first made
	Type ir.Type
	*ir.Blob
}

// Blobs returns the elements of the exports' large constants, each once, in order of first use.
func Blobs(exports ...*Export) (blobs []*ir.Blob) {
	seen := map[ir.Digest]bool{}
	for _, e := range exports {
		for _, c := range e.Constants {
			if !seen[c.Digest] {
				seen[c.Digest], blobs = true, append(blobs, c.Blob)
			}
		}
	}
	return blobs
}

// WithConstants returns f, which is e's function at some stage, with Const ops in place of
// the parameters for e's large constants. That is for the interpreter.
func (e *Export) WithConstants(f *ir.Func) *ir.Func {
	if len(e.Constants) == 0 {
		return f
	}
	own := len(f.Body.Params) - len(e.Constants)
	whole := f.Rebuild(func(b *ir.Builder, params []*ir.Value) []*ir.Value {
		return b.Inline(f.Body, params[:own], ir.Map(e.Constants, func(c Constant) *ir.Value {
			b.Pos = c.Pos
			return b.SpellOut(c.Type, c.Blob)
		}))
	})
	whole.Body.Params = whole.Body.Params[:own]
	return whole
}

// Encode returns r as a line of JSON, followed by the bytes of its exports' [Blobs].
func (r Response) Encode() ([]byte, error) {
	line, err := json.Marshal(r)
	parts := [][]byte{line, []byte("\n")}
	for _, blob := range Blobs(r.Exports...) {
		parts = append(parts, blob.Bytes)
	}
	return slices.Concat(parts...), err
}

// attachBlobs gives each constant its part of what follows the JSON. It copies nothing.
func (r Response) attachBlobs(rest []byte) error {
	found := map[ir.Digest][]byte{}
	for _, e := range r.Exports {
		for _, c := range e.Constants {
			if found[c.Digest] == nil {
				elements, _ := c.Type.Shape.Elements().Static()
				n := elements * int64(c.DType.Bytes())
				if n > int64(len(rest)) {
					return errors.New("its constants are cut short")
				}
				found[c.Digest], rest = rest[:n:n], rest[n:]
			}
			c.Bytes = found[c.Digest]
		}
	}
	return nil
}
