package codegen

import (
	"crypto/sha256"
	"fmt"
	"slices"

	"github.com/aotc/aotc/codegen/internal/llvmir"
	"github.com/aotc/aotc/ir"
)

// Go's linker cannot be given LLVM's objects: in a static binary it leaves their relocations unapplied,
// and says nothing. So they are linked here, into images that Go's assembler takes as plain bytes.

// CodeAlignment is the alignment that an Image needs.
const CodeAlignment = llvmir.Alignment

// JumpBytes is the room for one jump to another image.
const JumpBytes = 8

// An Image is position-independent code with its constants, in one read-only block. A call starts at its first byte.
type Image struct {
	Bytes []byte
	// Digest identifies the code, and all that it calls.
	Digest [sha256.Size]byte
	// Jumps are the other images that it calls. Whoever writes it out puts a jump to each, in order, from JumpsAt on.
	// They take the place of the bytes up to the next multiple of CodeAlignment.
	Jumps   []*Image
	JumpsAt int

	offsets map[*node]int // of what it holds
}

// Image links c by itself, so the image has no jumps.
func (c *Code) Image() (*Image, error) {
	entries, _, err := Link([]*Code{c})
	if err != nil {
		return nil, err
	}
	return entries[0], nil
}

// Link returns the image in which each of some codes starts, and the others that those call. A function that several
// images call has one of its own, and any other is in its caller's. So each function is there once, and yet a profile
// can name each export, and Go's linker can drop those that are not used.
func Link(codes []*Code) (entries, shared []*Image, err error) {
	g := graph{byDigest: map[[sha256.Size]byte]*node{}}
	roots := ir.Map(codes, g.add)
	for _, n := range roots {
		n.home = n
	}
	for _, n := range slices.Backward(g.nodes) { // callers first
		for _, callee := range n.imports {
			switch {
			case callee.home == nil:
				callee.home = n.home
			case callee.home != n.home:
				callee.home = callee
			}
		}
	}
	for _, n := range g.nodes { // callees first
		if n.home != n || n.isTable() {
			continue
		}
		if n.image, err = n.link(codes[0].Arch); err != nil {
			return nil, nil, err
		}
		if !slices.Contains(roots, n) {
			shared = append(shared, n.image)
		}
	}
	return ir.Map(roots, func(n *node) *Image { return n.image }), shared, nil
}

// A graph holds each distinct object of some codes, after those that it imports.
type graph struct {
	nodes    []*node
	byDigest map[[sha256.Size]byte]*node
}

type node struct {
	*Object
	imports []*node
	digest  [sha256.Size]byte
	home    *node  // the one that starts the image that this is in
	image   *Image // if that is this one
}

// add returns the entry of c.
func (g *graph) add(c *Code) *node {
	nodes := make([]*node, len(c.Objects))
	for i, o := range c.Objects {
		n := &node{Object: o, imports: ir.Map(c.Imports[i], func(j int) *node { return nodes[j] })}
		text := fmt.Append(nil, o.Frame, o.References, len(o.Bytes))
		for _, callee := range n.imports {
			text = append(text, callee.digest[:]...)
		}
		if n.digest = sha256.Sum256(append(text, o.Bytes...)); g.byDigest[n.digest] == nil {
			g.byDigest[n.digest], g.nodes = n, append(g.nodes, n)
		}
		nodes[i] = g.byDigest[n.digest]
	}
	return nodes[len(nodes)-1]
}

// link makes the image that starts with n. A table cannot be reached by a jump, so each image has its own copy.
func (n *node) link(arch string) (*Image, error) {
	var members, outside []*node
	var gather func(m *node)
	gather = func(m *node) {
		switch {
		case slices.Contains(members, m), slices.Contains(outside, m):
		case m.home != n && !m.isTable():
			outside = append(outside, m)
		default:
			members = append(members, m)
			for _, callee := range m.imports {
				gather(callee)
			}
		}
	}
	gather(n)

	var code text
	image, offsets := &Image{Digest: n.digest}, map[*node]int{}
	for _, m := range members {
		offsets[m] = code.place(m.Bytes, CodeAlignment)
	}
	image.JumpsAt = code.place(make([]byte, JumpBytes*len(outside)), CodeAlignment)
	for i, m := range outside {
		offsets[m], image.Jumps = image.JumpsAt+JumpBytes*i, append(image.Jumps, m.image)
	}
	code.place(nil, CodeAlignment)
	for _, m := range members {
		for _, r := range m.References {
			if err := code.relocate(arch, r.Type, offsets[m]+r.At, offsets[m.imports[r.Import]]+r.Addend); err != nil {
				return nil, err
			}
		}
	}
	code.place(nil, CodeAlignment)
	image.Bytes, image.offsets = code, offsets
	return image, nil
}
