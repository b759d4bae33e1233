package aot

import (
	"slices"

	"github.com/aotc/aotc/ir"
	"github.com/aotc/aotc/ir/export"
)

// largeConstants are those that a trace has made parameters of its function, after the export's own.
type largeConstants struct {
	top    *ir.Builder // of the function's body
	blobs  map[ir.Digest]*ir.Blob
	params map[constantKey]*ir.Value
	bytes  int64 // of the blobs
}

// A constantKey tells apart equal elements in different shapes, which share a blob but not a parameter.
type constantKey struct {
	digest ir.Digest
	shape  string
}

// largeConstant returns the parameter that stands for a large constant. Equal constants have the same one.
func (g *Graph) largeConstant(b *ir.Builder, t ir.Type, blob *ir.Blob) *ir.Value {
	l := &g.large
	if l.blobs[blob.Digest] == nil {
		g.needRoom(int64(len(blob.Bytes)))
		l.blobs[blob.Digest] = blob
		l.bytes += int64(len(blob.Bytes))
	}
	key := constantKey{blob.Digest, t.Shape.String()}
	if l.params[key] == nil {
		l.params[key] = l.top.Params(t)[0]
		g.export.Constants = append(g.export.Constants, export.Constant{Pos: b.Pos, Type: t, Blob: l.blobs[blob.Digest]})
	}
	return l.params[key]
}

// elements returns those of v if it is a large constant, and otherwise nil.
func (l *largeConstants) elements(v *ir.Value) []ir.Scalar {
	if v.Owner != l.top.Region {
		return nil
	}
	for key, param := range l.params {
		if param == v {
			return v.DType.Decode(l.blobs[key.digest].Bytes)
		}
	}
	return nil
}

// dropUnusedConstants keeps out of the generated package the large constants that the finished trace never reads.
func (g *Graph) dropUnusedConstants() {
	e, body := g.export, g.export.Func.Body
	if len(e.Constants) == 0 {
		return
	}
	read := map[*ir.Value]bool{}
	for _, v := range slices.Concat(append(ir.Map(body.Ops, func(op *ir.Op) []*ir.Value { return op.Args }), body.Results)...) {
		read[v] = true
	}
	own := len(body.Params) - len(e.Constants)
	params, constants := body.Params[own:], e.Constants
	body.Params, e.Constants = body.Params[:own:own], nil
	for i, v := range params {
		if read[v] {
			body.Params, e.Constants = append(body.Params, v), append(e.Constants, constants[i])
		}
	}
}
