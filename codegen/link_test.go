package codegen_test

import (
	"debug/elf"
	"encoding/binary"
	"slices"
	"testing"

	"github.com/aotc/aotc/codegen"
)

// calling returns an object whose first byte is a tag, followed by the distance to each of n imports.
func calling(tag byte, n int) *codegen.Object {
	o := &codegen.Object{Bytes: append([]byte{tag}, make([]byte, 4*n)...), Frame: 1000}
	for i := range n {
		o.References = append(o.References, codegen.Reference{At: 1 + 4*i, Import: i, Type: uint32(elf.R_X86_64_PC32)})
	}
	return o
}

// follow returns the offset of import i of the object at an offset.
func follow(image *codegen.Image, object, i int) int {
	at := object + 1 + 4*i
	return at + int(int32(binary.LittleEndian.Uint32(image.Bytes[at:])))
}

func TestExportsShareOnlyWhatTheyBothCall(t *testing.T) {
	// Each export has a table, a function of its own, and a kernel that calls a helper.
	export := func(tag byte) *codegen.Code {
		return &codegen.Code{
			Arch:    codegen.AMD64,
			Objects: []*codegen.Object{{Bytes: []byte{'t'}}, calling('h', 0), calling('k', 1), calling(tag+1, 0), calling(tag, 3)},
			Imports: [][]int{nil, nil, {1}, nil, {0, 3, 2}},
		}
	}
	entries, shared, err := codegen.Link([]*codegen.Code{export('A'), export('M'), export('A')})
	if err != nil || len(shared) != 1 || entries[0] != entries[2] {
		t.Fatalf("got %v, %v, %v", entries, shared, err)
	}
	if kernel := shared[0]; kernel.Bytes[0] != 'k' || kernel.Bytes[follow(kernel, 0, 0)] != 'h' || len(kernel.Jumps) > 0 {
		t.Errorf("the kernel is %q", kernel.Bytes)
	}
	for _, e := range entries {
		if e.Bytes[follow(e, 0, 0)] != 't' || e.Bytes[follow(e, 0, 1)] != e.Bytes[0]+1 || follow(e, 0, 2) != e.JumpsAt || !slices.Equal(e.Jumps, shared) {
			t.Errorf("an export is %q, with jumps at %d", e.Bytes, e.JumpsAt)
		}
	}
	alone, err := export('A').Image()
	if err != nil || len(alone.Jumps) > 0 || alone.Bytes[follow(alone, follow(alone, 0, 2), 0)] != 'h' {
		t.Errorf("alone, it is %v: %v", alone, err)
	}
	if stack := export('A').Stack(); stack < 3000 || stack >= 4000 {
		t.Errorf("three frames of 1000 bytes take %d", stack)
	}
}
