package engine

import (
	"strings"
	"testing"
	"unsafe"
)

func TestDataIsCopiedOnlyIfItIsMisaligned(t *testing.T) {
	if *(*byte)(unsafe.Pointer(new(uint16(1)))) == 0 {
		t.Skip("a big-endian machine always copies")
	}
	const file = "elements and stamp"
	words := make([]uint64, 4)
	memory := unsafe.Slice((*byte)(unsafe.Pointer(&words[0])), 32)
	for shift := range 8 {
		copy(memory[shift:], file)
		d := Data{Contents: unsafe.String(&memory[shift], len(file)), Size: len(file), Stamp: "stamp"}
		address, err := d.address()
		inPlace := address == uintptr(unsafe.Pointer(&memory[shift]))
		if err != nil || address%8 != 0 || inPlace != (shift == 0) || string(d.usable) != file {
			t.Errorf("at %d past a word: %q at %#x, %v", shift, d.usable, address, err)
		}
	}
}

func TestDataThatIsNotWhatWasGenerated(t *testing.T) {
	for contents, want := range map[string]string{
		"":             "has 0 bytes and should have 10",
		"data \rstamp": "has 11 bytes and should have 10",
		"data other":   "is not the one that was generated",
		"version https://git-lfs.github.com/spec/v1\n": "is a Git LFS pointer",
	} {
		d := Data{Name: "gen/file", Contents: contents, Size: 10, Stamp: "stamp"}
		if _, err := d.address(); err == nil || !strings.Contains(err.Error(), "gen/file, "+want) {
			t.Errorf("%q gives %v, want %q", contents, err, want)
		}
	}
}
